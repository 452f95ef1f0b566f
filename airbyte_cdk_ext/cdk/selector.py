"""The CDK's record selector, made to count every page, run compiled steps and pass only objects."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import requests
from airbyte_cdk.sources.declarative import extractors
from airbyte_cdk.sources.types import Record, StreamSlice, StreamState

from airbyte_cdk_ext.cdk.normalization import Normalizers
from airbyte_cdk_ext.cdk.steps import StepArguments, compile_transformation, filtered
from airbyte_cdk_ext.pipeline.fields import transformed
from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.context import BuildContext, Warnings
from airbyte_cdk_ext.runtime.errors import ExtractionError
from airbyte_cdk_ext.runtime.extractors.base import reader_of
from airbyte_cdk_ext.runtime.known_code import may_replace
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS
from airbyte_cdk_ext.runtime.records import (
    TruthyRecord,
    counted_records,
    makes_an_object,
    not_an_object,
    null_dropped,
    truthy,
)
from airbyte_cdk_ext.runtime.traits import ExtractorTraits


class RecordSelector(extractors.RecordSelector):
    _warnings: Warnings
    # For messages. An async stream's records come from its download_extractor.
    _download_extractor: Any
    _normalizers: Normalizers

    @classmethod
    def from_stock(
        cls, stock: extractors.RecordSelector, context: BuildContext, download_extractor: Any = None
    ) -> "RecordSelector":
        return adapter.recast(
            stock,
            cls,
            _warnings=context.warnings,
            _download_extractor=download_extractor,
            _normalizers=Normalizers(),
        )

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
        if may_replace("selector"):
            arguments = StepArguments(self.config, stream_state, stream_slice)
            data = self._compiled_steps(kept, arguments, next_page_token)
            return self._finished(data, records_schema, stream_slice)
        stock = super().filter_and_transform
        return map(truthy, stock(kept, stream_state, records_schema, stream_slice, next_page_token))

    def _compiled_steps(
        self, records: Iterable[Any], arguments: StepArguments, next_page_token: Any
    ) -> Iterable[Any]:
        if self.transform_before_filtering:
            records = self._compiled_transformations(records, arguments)
        if self.record_filter:
            records = filtered(
                self.record_filter,
                records,
                stream_state=arguments.stream_state,
                stream_slice=arguments.stream_slice,
                next_page_token=next_page_token,
            )
        if not self.transform_before_filtering:
            records = self._compiled_transformations(records, arguments)
        return records

    def _compiled_transformations(
        self, records: Iterable[Any], arguments: StepArguments
    ) -> Iterable[Any]:
        if not self.transformations:
            return records
        compiled = [
            t for step in self.transformations for t in compile_transformation(step, arguments)
        ]
        return transformed(
            records, compiled, lambda one: list(self._transform([one], *arguments[1:]))
        )

    def _finished(
        self, records: Iterable[Any], schema: Mapping[str, Any], stream_slice: StreamSlice | None
    ) -> Iterator[Record]:
        name, uploader = self.name, self.file_uploader
        normalize = (
            self._normalizers.for_page(self.schema_normalization, schema) if schema else None
        )
        for data in records:
            if schema:
                data = data.copy() if type(data) is dict else dict(self._object(data))
                if normalize:
                    normalize(data)
            is_truthy = type(data) is dict and data
            record = (Record if is_truthy else TruthyRecord)(data, name, stream_slice)
            if uploader:
                uploader.upload(record)
            yield record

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
        return super()._normalize_by_schema(
            map(self._object, records) if schema else records, schema
        )

    def _object(self, record: Any) -> Any:
        if not makes_an_object(record):
            raise self._not_an_object(record)
        return record

    def _not_an_object(self, record: Any) -> ExtractionError:
        return ExtractionError(not_an_object(self._source(), record))

    def _source(self) -> ExtractorTraits:
        return reader_of(self._download_extractor or self.extractor).extractor_traits()
