"""The work of our selector, for a bundle.

A bundle must keep stock's selector, so this runs before that.
"""

from collections.abc import Iterator
from typing import Any, NoReturn

import requests
from airbyte_cdk.sources.declarative.extractors import RecordSelector
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from ..extractors.records import (
    counted_records,
    makes_an_object,
    not_an_object,
    truthy,
    without_nulls,
)
from ..losses import Warnings
from ..page import page_of
from ..support import Json, adapter, with_numbers_changed

_EMPTY_DROPPED = (
    "An empty record, {}, was dropped, because this CDK would take it for the end of the sync. To "
    "keep such records, give them a field with AddFields and make the bundle again."
)


def fit_for_stock(
    extractor: RecordExtractor, response: requests.Response, warnings: Warnings, keeps_empty: bool
) -> Iterator[Any]:
    passed = 0
    for record in without_nulls(
        counted_records(extractor, response, warnings), extractor, warnings
    ):
        if record == {} and not keeps_empty:
            warnings.once("empty record", _EMPTY_DROPPED)
            continue
        passed += 1
        is_fit = type(record) is dict or makes_an_object(record)
        yield record if is_fit else _fails_when_used_as_object(record, extractor)
    # Stock's selector counts these for a user's own strategy, and then removes them.
    if adapter.PLACEHOLDER is not None:
        yield from [adapter.PLACEHOLDER()] * ((page_of(response).record_count or 0) - passed)


def with_64_bit_numbers(record: Json) -> Any:
    """The Builder cannot send a longer integer, so it gets the float that stock would show."""
    return with_numbers_changed(
        record, int, lambda n: n if -(2**63) <= n < 2**64 else float(str(n))
    )


def allow_falsy_records(component: object) -> object:
    """A stock retriever whose items may be bare numbers or nulls. Anything else is unchanged."""
    selector = getattr(component, "record_selector", None)
    if type(selector) is not RecordSelector:
        return component
    selector = adapter.recast(selector, _TruthySelector)
    return adapter.copy_with(component, record_selector=selector)


class _TruthySelector(RecordSelector):
    def filter_and_transform(self, *arguments: Any, **named: Any) -> Iterator[Any]:
        return map(truthy, super().filter_and_transform(*arguments, **named))


def _fails_when_used_as_object(record: Json, extractor: RecordExtractor) -> Any:
    """A value that looks unchanged to a filter, which may still drop it.

    If the value is later used as an object, it raises our clear error.
    """
    if type(record) not in (str, int, float, list):
        return record

    def refuse_it(*arguments: object) -> NoReturn:
        raise not_an_object(extractor, record)

    methods = {"keys": refuse_it, "__setitem__": refuse_it}
    return type(type(record).__name__, (type(record),), methods)(record)
