"""What our selector does for a stream, done before stock's selector, which a bundle must keep."""

from collections.abc import Iterator
from typing import Any, NoReturn

import requests
from airbyte_cdk.sources.declarative.extractors import RecordSelector
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.context import Warnings
from airbyte_cdk_ext.runtime.copying import with_numbers_changed
from airbyte_cdk_ext.runtime.errors import ExtractionError
from airbyte_cdk_ext.runtime.extractors.base import reader_of
from airbyte_cdk_ext.runtime.page import state_of
from airbyte_cdk_ext.runtime.records import (
    counted_records,
    makes_an_object,
    not_an_object,
    null_dropped,
    truthy,
)

_EMPTY_DROPPED = (
    "An empty record, {}, was dropped, because this CDK would take it for the end of the sync. To "
    "keep such records, give them a field with AddFields and make the bundle again."
)


def fit_for_stock(
    extractor: RecordExtractor, response: requests.Response, warnings: Warnings, keeps_empty: bool
) -> Iterator[Any]:
    dropped = 0
    for record in counted_records(extractor, response, warnings):
        if type(record) is dict and (record or keeps_empty):
            yield record
        elif record is None:
            dropped += 1
            warnings.once("null record", null_dropped(reader_of(extractor).extractor_traits()))
        elif record == {} and not keeps_empty:
            dropped += 1
            warnings.once("empty record", _EMPTY_DROPPED)
        else:
            yield record if makes_an_object(record) else _marked(record, extractor)
    # Stock's selector counts these for a user's own strategy, and then removes them.
    if adapter.PLACEHOLDER is not None:
        counts = state_of(response).counts
        yield from [adapter.PLACEHOLDER()] * (dropped + (counts.dropped if counts else 0))


def with_64_bit_numbers(record: Any) -> Any:
    """The Builder cannot send a longer integer, so it gets the float that stock would show."""
    return with_numbers_changed(
        record, int, lambda n: n if -(2**63) <= n < 2**64 else float(str(n))
    )


def taking_any_value(component: Any) -> Any:
    """A stock retriever whose items may be bare numbers or nulls. Anything else is unchanged."""
    selector = getattr(component, "record_selector", None)
    if type(selector) is not RecordSelector:
        return component
    selector = adapter.recast(selector, _TruthySelector)
    return adapter.recast(component, type(component), record_selector=selector)


class _TruthySelector(RecordSelector):
    def filter_and_transform(self, *arguments: Any, **named: Any) -> Iterator[Any]:
        return map(truthy, super().filter_and_transform(*arguments, **named))


def _marked(record: Any, extractor: RecordExtractor) -> Any:
    """The same value to a filter, which may yet drop it. Used as an object, it fails clearly."""
    if type(record) not in (str, int, float, list):
        return record

    def refuse_it(*arguments: Any) -> NoReturn:
        raise ExtractionError(not_an_object(reader_of(extractor).extractor_traits(), record))

    methods = {"keys": refuse_it, "__setitem__": refuse_it}
    return type(type(record).__name__, (type(record),), methods)(record)
