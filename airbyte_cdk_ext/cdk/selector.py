"""The CDK's record selector, made to count every page and to pass on only objects."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Number
from typing import Any

import requests
from airbyte_cdk.sources.types import Record, StreamSlice, StreamState

from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.runtime import decoding
from airbyte_cdk_ext.runtime.errors import ExtractionError, Warnings, kind_of
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor, counting, reader_of
from airbyte_cdk_ext.runtime.page import PageCounts, counts_on, leave_counts
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS, SEQUENCES


class _TruthyRecord(Record):
    """The CDK tests records for truth. It takes `{}` for the end of the sync, and drops all after
    it; older releases crash on the null or the number that a download may hold."""

    def __bool__(self) -> bool:
        return True


class RecordSelector(versions.SelectorHooks):
    _stream_warnings: Warnings
    # The factory knows of nothing past this selector that could write into a record.
    _is_last_to_write = False
    # An async stream's records come from its download_extractor.
    _records_come_from: Any = None

    def select_records(
        self,
        response: requests.Response,
        stream_state: StreamState,
        records_schema: Mapping[str, Any],
        stream_slice: StreamSlice | None = None,
        next_page_token: Mapping[str, Any] | None = None,
    ) -> Iterable[Record]:
        if records_schema and self._leaves_body_unchanged():
            decoding.share_body(response)
        extracted = self._extract(response)
        yield from self.filter_and_transform(
            extracted, stream_state, records_schema, stream_slice, next_page_token
        )
        # A custom filter may stop early, and the whole page must still be counted.
        for _ in extracted:
            pass

    def filter_and_transform(
        self,
        all_data: Iterable[Any],
        stream_state: StreamState,
        records_schema: Mapping[str, Any],
        stream_slice: StreamSlice | None = None,
        next_page_token: Mapping[str, Any] | None = None,
    ) -> Iterable[Record]:
        stock = super().filter_and_transform

        def in_full(some: Iterable[Any]) -> Iterator[Record]:
            kept = self._without_nulls(some) if records_schema else some
            for record in stock(kept, stream_state, records_schema, stream_slice, next_page_token):
                is_truthy = type(record.data) is dict and record.data
                yield record if is_truthy else versions.recast(record, _TruthyRecord)

        if not records_schema or not self._has_no_steps():
            yield from in_full(all_data)
            return
        # The CDK's chain of idle steps would cost more than extracting the record did.
        name = self.name
        for data in all_data:
            if type(data) is dict and data:
                yield Record(data.copy(), name, stream_slice)
            else:
                yield from in_full((data,))

    def _has_no_steps(self) -> bool:
        has_steps = self.transformations or self.record_filter or self.file_uploader
        return not has_steps and not versions.normalizes(self)

    def _leaves_body_unchanged(self) -> bool:
        """Whether the paginator may read the very objects that the records came from."""
        return (
            self._is_last_to_write
            and self._has_no_steps()
            and not reader_of(self.extractor).extractor_traits().runs_other_code
        )

    def _extract(self, response: requests.Response) -> Iterator[Any]:
        leave_counts(response, None)
        seen = PageCounts()
        yield from counting(self.extractor.extract_records(response), seen)
        # A user's extractor may call one of ours, whose count then describes something else.
        counts = counts_on(response) if isinstance(self.extractor, BaseExtractor) else None
        leave_counts(response, counts or seen)
        versions.leave_stock_count(response, seen.opaque + (counts.dropped if counts else 0))

    def _without_nulls(self, records: Iterable[Any]) -> Iterator[Any]:
        for record in records:
            if record is not None:
                yield record
            else:
                self._stream_warnings.once("null record", null_dropped(self._source()))

    def _transformed(
        self, records: Iterable[Any], transform: Callable[[Iterable[Any]], Iterable[Any]]
    ) -> Iterable[Any]:
        return self._transform_each(records, transform) if self.transformations else records

    def _transform_each(
        self, records: Iterable[Any], transform: Callable[[Iterable[Any]], Iterable[Any]]
    ) -> Iterator[Any]:
        for record in records:
            try:
                transformed = list(transform((record,)))
            except Exception as error:
                if isinstance(record, MAPPINGS):
                    raise
                raise self._not_an_object(record) from error
            yield from transformed

    def _objects(self, records: Iterable[Any]) -> Iterator[Any]:
        for record in records:
            if type(record) is not dict and not makes_an_object(record):
                raise self._not_an_object(record)
            yield record

    def _not_an_object(self, record: Any) -> ExtractionError:
        return ExtractionError(not_an_object(self._source(), record))

    def _source(self) -> str:
        return reader_of(self._records_come_from or self.extractor).extractor_traits().label


def null_dropped(source: str) -> str:
    return (
        f"A null from {source} was dropped, since a record must be an object. If the API sends "
        "nulls for failures, look for an error field in the response."
    )


def not_an_object(source: str, record: Any) -> str:
    return (
        f"A record must be an object, but {source} gave {kind_of(record)}. To make each item of a "
        'list a record, end the path with "*". To keep a bare value, set item_value_field on a '
        "record_expander."
    )


def makes_an_object(record: Any) -> bool:
    if isinstance(record, SEQUENCES):
        return bool(record) and all(map(_is_pair, record))
    return not isinstance(record, str | bytes | Number)


def _is_pair(item: Any) -> bool:
    return isinstance(item, SEQUENCES) and len(item) == 2 and not isinstance(item[0], list | dict)
