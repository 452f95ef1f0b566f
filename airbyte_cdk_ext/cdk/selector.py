"""The CDK's record selector, made to count every page and to pass on only objects."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import requests
from airbyte_cdk.sources.declarative import extractors
from airbyte_cdk.sources.types import Record, StreamSlice, StreamState

from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.context import BuildContext, Warnings
from airbyte_cdk_ext.runtime.errors import ExtractionError
from airbyte_cdk_ext.runtime.extractors.base import reader_of
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS
from airbyte_cdk_ext.runtime.records import (
    counted_records,
    makes_an_object,
    not_an_object,
    null_dropped,
)
from airbyte_cdk_ext.runtime.traits import ExtractorTraits


class _TruthyRecord(Record):
    """A record that the CDK cannot mistake for none.

    It tests records for truth, so it takes `{}` for the end of the sync and drops all after it.
    Older releases also crash on the null or the number that a download may hold.
    """

    def __bool__(self) -> bool:
        return True


class RecordSelector(extractors.RecordSelector):
    _warnings: Warnings
    # For messages. An async stream's records come from its download_extractor.
    _download_extractor: Any

    @classmethod
    def from_stock(
        cls, stock: extractors.RecordSelector, context: BuildContext, download_extractor: Any = None
    ) -> "RecordSelector":
        state = {"_warnings": context.warnings, "_download_extractor": download_extractor}
        return adapter.recast(stock, cls, **state)

    def select_records(
        self,
        response: requests.Response,
        stream_state: StreamState,
        records_schema: Mapping[str, Any],
        stream_slice: StreamSlice | None = None,
        next_page_token: Mapping[str, Any] | None = None,
    ) -> Iterable[Record]:
        extracted = counted_records(self.extractor, response, self._warnings)
        yield from self.filter_and_transform(
            extracted, stream_state, records_schema, stream_slice, next_page_token
        )
        # A custom filter may stop early, and the whole page must still be counted.
        deque(extracted, maxlen=0)

    def filter_and_transform(
        self,
        all_data: Iterable[Any],
        stream_state: StreamState,
        records_schema: Mapping[str, Any],
        stream_slice: StreamSlice | None = None,
        next_page_token: Mapping[str, Any] | None = None,
    ) -> Iterable[Record]:
        kept = self._without_nulls(all_data) if records_schema else all_data
        for record in super().filter_and_transform(
            kept, stream_state, records_schema, stream_slice, next_page_token
        ):
            is_truthy = type(record.data) is dict and record.data
            yield record if is_truthy else adapter.recast(record, _TruthyRecord)

    def _without_nulls(self, records: Iterable[Any]) -> Iterator[Any]:
        for record in records:
            if record is not None:
                yield record
            else:
                self._warnings.once("null record", null_dropped(self._source()))

    def _transform(self, records: Iterable[Any], *args: Any, **kwargs: Any) -> Iterable[Any]:
        for record in records:
            try:
                transformed = list(super()._transform((record,), *args, **kwargs))
            except Exception as error:
                if isinstance(record, MAPPINGS):
                    raise
                raise self._not_an_object(record) from error
            yield from transformed

    def _normalize_by_schema(self, records: Iterable[Any], schema: Any) -> Iterable[Any]:
        return super()._normalize_by_schema(self._objects(records) if schema else records, schema)

    def _objects(self, records: Iterable[Any]) -> Iterator[Any]:
        for record in records:
            if type(record) is not dict and not makes_an_object(record):
                raise self._not_an_object(record)
            yield record

    def _not_an_object(self, record: Any) -> ExtractionError:
        return ExtractionError(not_an_object(self._source(), record))

    def _source(self) -> ExtractorTraits:
        return reader_of(self._download_extractor or self.extractor).extractor_traits()
