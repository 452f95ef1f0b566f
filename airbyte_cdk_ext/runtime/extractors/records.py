"""Preparing an extractor's records for a stream: counting them, and letting only objects pass."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from numbers import Number

import requests
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.types import Record

from ..component import BuildContext
from ..losses import Warnings
from ..page import CustomCounts, OnParent, Page, PageRules, page_of
from ..support import SEQUENCES, TEXT_HINT, ExtractionError, Json, adapter, kind_of, looks_like_json
from .base import BaseExtractor, is_ours, traits_of


def counted_records(
    extractor: RecordExtractor, response: requests.Response, warnings: Warnings
) -> Iterator[Json]:
    """Any extractor's records. Once they are all read, the response's page holds their count."""
    if is_ours(extractor):
        return chain(extractor.extract_records(response), _count_for_stock(response))
    return chain(_custom_records(extractor, response, warnings), _count_for_stock(response))


@contextmanager
def open_records(
    extractor: RecordExtractor,
    response: requests.Response,
    warnings: Warnings,
    on_parent: OnParent | None,
) -> Iterator[Iterator[Json]]:
    """Like `counted_records`. Leaving the block stops the fetches that are running ahead.

    The CDK keeps a stream's error until the sync ends, and the error keeps the generators alive.
    """
    if not is_ours(extractor):
        yield counted_records(extractor, response, warnings)
        return
    with closing(extractor.current_plan().batches(response, on_parent)) as batches:
        yield chain(chain.from_iterable(batches), _count_for_stock(response))


def _count_for_stock(response: requests.Response) -> Iterator[Json]:
    """Runs when the records have ended, and adds none."""
    adapter.leave_stock_count(response, page_of(response).record_count or 0)
    yield from ()


def _custom_records(
    extractor: RecordExtractor, response: requests.Response, warnings: Warnings
) -> Iterator[Json]:
    counts = CustomCounts()
    yield from counts.counting(extractor.extract_records(response))
    # When a subclass of our extractor called our `extract_records`, the page's counts are still
    # valid. Any other extractor may have used our code in any way, so we count again.
    inner = page_of(response)
    if isinstance(extractor, BaseExtractor) and inner.record_count is not None:
        inner.recount(inner.counts or counts, counts.innermost)
    else:
        Page(response, PageRules(BuildContext(warnings))).finish(counts, counts.innermost)


def without_nulls(
    records: Iterable[Json], extractor: RecordExtractor, warnings: Warnings
) -> Iterator[Json]:
    """Drops nulls before filters and transformations run.

    Other values that are not objects pass, since a filter may still drop them.
    """
    for record in records:
        if record is not None:
            yield record
        else:
            warnings.once(
                "null record",
                f"A null from {traits_of(extractor).label} was dropped, since a record must be an "
                "object. If the API sends nulls for failures, look for an error field in the "
                "response.",
            )


def not_an_object(extractor: RecordExtractor, record: Json) -> ExtractionError:
    source = traits_of(extractor)
    bare_value = (
        "item_value_field wraps only the items of the list that expand_records_from_field names, "
        "so name the list there and end field_path at the object that holds it."
        if source.has_value_field
        else "To keep a bare value, set item_value_field on a record_expander."
    )
    as_text = f" {TEXT_HINT}" if looks_like_json(record) else ""
    return ExtractionError(
        f"A record must be an object, but {source.label} gave {kind_of(record)}. To make each "
        f'item of a list a record, end the path with "*". {bare_value}{as_text}'
    )


def makes_an_object(record: Json) -> bool:
    if isinstance(record, SEQUENCES):
        return bool(record) and all(map(_is_pair, record))
    return not isinstance(record, str | bytes | Number)


def _is_pair(item: Json) -> bool:
    return isinstance(item, SEQUENCES) and len(item) == 2 and not isinstance(item[0], list | dict)


class TruthyRecord(Record):
    """A Record that is always true, so that the CDK cannot mistake it for "no record".

    The CDK tests records for truth. It therefore takes `{}` for the end of the sync, and drops
    every later record. Older releases also crash on the null or the number that a download may
    hold.
    """

    def __bool__(self) -> bool:
        return True


def truthy(record: Record) -> Record:
    is_truthy = type(record.data) is dict and record.data
    return record if is_truthy else adapter.recast(record, TruthyRecord)
