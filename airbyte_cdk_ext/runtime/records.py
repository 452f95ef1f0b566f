"""From what an extractor yields to what a stream may emit: counted, and objects only."""

from collections.abc import Iterator
from numbers import Number
from typing import Any

import requests
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.types import Record

from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.context import Warnings
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor, counting
from airbyte_cdk_ext.runtime.page import state_of
from airbyte_cdk_ext.runtime.paths.steps import SEQUENCES
from airbyte_cdk_ext.runtime.traits import ExtractorTraits
from airbyte_cdk_ext.runtime.wording import TEXT_HINT, kind_of, looks_like_json


def counted_records(
    extractor: RecordExtractor, response: requests.Response, warnings: Warnings
) -> Iterator[Any]:
    """Any extractor's records. Once they are all read, the page's state holds their count."""
    state, seen = state_of(response), PageCounts()
    state.counts = None
    yield from counting(extractor.extract_records(response), seen)
    # A user's extractor may call one of ours, whose findings then describe something else.
    if not isinstance(extractor, BaseExtractor):
        state.counts, state.on_missing_path = None, OnMissingPath.ignore
    state.stock_count = seen.opaque + (state.counts.dropped if state.counts else 0)
    state.counts, state.warnings = state.counts or seen, warnings
    adapter.leave_stock_count(response, state.stock_count)


def null_dropped(source: ExtractorTraits) -> str:
    return (
        f"A null from {source.label} was dropped, since a record must be an object. If the API "
        "sends nulls for failures, look for an error field in the response."
    )


def not_an_object(source: ExtractorTraits, record: Any) -> str:
    bare_value = (
        "item_value_field wraps only the items of the list that expand_records_from_field names, "
        "so name the list there and end field_path at the object that holds it."
        if source.has_value_field
        else "To keep a bare value, set item_value_field on a record_expander."
    )
    as_text = f" {TEXT_HINT}" if looks_like_json(record) else ""
    return (
        f"A record must be an object, but {source.label} gave {kind_of(record)}. To make each "
        f'item of a list a record, end the path with "*". {bare_value}{as_text}'
    )


def makes_an_object(record: Any) -> bool:
    if isinstance(record, SEQUENCES):
        return bool(record) and all(map(_is_pair, record))
    return not isinstance(record, str | bytes | Number)


def _is_pair(item: Any) -> bool:
    return isinstance(item, SEQUENCES) and len(item) == 2 and not isinstance(item[0], list | dict)


class TruthyRecord(Record):
    """A record that the CDK cannot mistake for none.

    It tests records for truth, so it takes `{}` for the end of the sync and drops all after it.
    Older releases also crash on the null or the number that a download may hold.
    """

    def __bool__(self) -> bool:
        return True


def truthy(record: Record) -> Record:
    is_truthy = type(record.data) is dict and record.data
    return record if is_truthy else adapter.recast(record, TruthyRecord)
