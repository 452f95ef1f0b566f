"""The CDK's record selector, made to count every page, run compiled steps and pass only objects."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any, NamedTuple

import requests
from airbyte_cdk.sources.declarative import extractors
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.types import Record, StreamSlice, StreamState

from ..pipeline.fields import transformed
from ..runtime import adapter
from ..runtime.component import BuildContext
from ..runtime.extractors.base import (
    counted_records,
    is_ours,
    makes_an_object,
    not_an_object,
    truthy,
    with_count_for_stock,
    without_nulls,
)
from ..runtime.known_code import may_replace
from ..runtime.losses import Warnings
from ..runtime.page import OnParent, page_of
from ..runtime.values import MAPPINGS, Json
from .batches import Courier
from .normalization import Normalizers
from .parents import PageMarks, ParentWatch
from .steps import StepArguments, compile_transformation, filtered
from .stream_facts import StreamFacts


class WayToLoad(NamedTuple):
    courier: Courier
    facts: StreamFacts
    watch: ParentWatch | None


class RecordSelector(extractors.RecordSelector):
    _warnings: Warnings
    # For messages. An async stream's records come from its download_extractor.
    _download_extractor: RecordExtractor | None
    _normalizers: Normalizers
    _to_load: WayToLoad | None

    @classmethod
    def from_stock(
        cls,
        stock: extractors.RecordSelector,
        context: BuildContext,
        download_extractor: RecordExtractor | None = None,
        to_load: WayToLoad | None = None,
    ) -> "RecordSelector":
        return adapter.recast(
            stock,
            cls,
            _warnings=context.warnings,
            _download_extractor=download_extractor,
            _normalizers=Normalizers(),
            _to_load=to_load,
        )

    def select_records(
        self,
        response: requests.Response,
        stream_state: StreamState,
        records_schema: Mapping[str, Json],
        stream_slice: StreamSlice | None = None,
        next_page_token: Mapping[str, Json] | None = None,
    ) -> Iterable[Record]:
        load = self._to_load if self._to_load and self._to_load.courier.can_send else None
        marks = PageMarks(load.watch, load.courier) if load and load.watch else None
        on_parent = marks.note_parent if marks else None
        with open_records(self.extractor, response, self._warnings, on_parent) as extracted:
            given = marks.noting_keys(extracted) if marks else extracted
            arguments = stream_state, records_schema, stream_slice, next_page_token
            if load and load.facts.takes_batches and self._may_send_batches(records_schema):
                yield from self._in_batches(load, given, *arguments)
            else:
                yield from self.filter_and_transform(given, *arguments)
            # A custom filter may stop early, and the whole page must still be counted.
            deque(given, maxlen=0)
        if marks:
            marks.send(has_errors=page_of(response).reported_errors is not None)

    def filter_and_transform(
        self,
        all_data: Iterable[Json],
        stream_state: StreamState,
        records_schema: Mapping[str, Json],
        stream_slice: StreamSlice | None = None,
        next_page_token: Mapping[str, Json] | None = None,
    ) -> Iterable[Record]:
        kept = without_nulls(all_data, self._source, self._warnings) if records_schema else all_data
        stock = super().filter_and_transform
        return map(truthy, stock(kept, stream_state, records_schema, stream_slice, next_page_token))

    def _may_send_batches(self, schema: Json) -> bool:
        """Without a schema a record may be any value, and a user's extractor is not counted."""
        return bool(schema) and is_ours(self.extractor) and may_replace("selector")

    def _in_batches(
        self,
        load: WayToLoad,
        records: Iterable[Json],
        stream_state: StreamState,
        schema: Json,
        stream_slice: StreamSlice | None,
        next_page_token: Mapping[str, Json] | None,
    ) -> Iterator[Record]:
        """The steps of `filter_and_transform`, in stock's order."""
        records = without_nulls(records, self._source, self._warnings)
        if self.transform_before_filtering:
            records = self._transform(records, stream_state, stream_slice)
        if self.record_filter:
            records = self._filter(records, stream_state, stream_slice, next_page_token)
        if not self.transform_before_filtering:
            records = self._transform(records, stream_state, stream_slice)
        records = self._normalized(records, schema)
        for data in load.courier.all_but_a_few(self.name, records, load.facts.cursor_field):
            yield truthy(Record(data, self.name, stream_slice))

    def _filter(self, records: Iterable[Json], *arguments: Any, **named: Any) -> Iterable[Json]:
        if not (self.record_filter and may_replace("selector")):
            return super()._filter(records, *arguments, **named)
        given = zip(("stream_state", "stream_slice", "next_page_token"), arguments, strict=True)
        return filtered(self.record_filter, records, **dict(given))

    def _transform(self, records: Iterable[Json], *arguments: Any, **named: Any) -> Iterable[Json]:
        def by_stock(record: Json) -> None:
            try:
                deque(super(RecordSelector, self)._transform([record], *arguments, **named), 0)
            except Exception as error:
                if isinstance(record, MAPPINGS):
                    raise
                raise not_an_object(self._source, record) from error

        if not may_replace("selector"):
            return transformed(records, [by_stock], by_stock)
        given = StepArguments(self.config, *arguments)
        compiled = [t for step in self.transformations for t in compile_transformation(step, given)]
        return transformed(records, compiled, by_stock) if compiled else records

    def _normalize_by_schema(self, records: Iterable[Json], schema: Json) -> Iterable[Json]:
        if schema and may_replace("selector"):
            return self._normalized(records, schema)
        return super()._normalize_by_schema(
            map(self._object, records) if schema else records, schema
        )

    def _normalized(self, records: Iterable[Json], schema: Json) -> Iterator[Json]:
        normalize = self._normalizers.for_page(self.schema_normalization, schema)
        for data in records:
            data = data.copy() if type(data) is dict else dict(self._object(data))
            if normalize:
                normalize(data)
            yield data

    def _object(self, record: Json) -> Json:
        if not makes_an_object(record):
            raise not_an_object(self._source, record)
        return record

    @property
    def _source(self) -> RecordExtractor:
        return self._download_extractor or self.extractor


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
        yield with_count_for_stock(chain.from_iterable(batches), response)
