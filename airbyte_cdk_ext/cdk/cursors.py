"""The CDK's datetime cursors, made to pass no unread record, and to cost less for each record."""

import re
from datetime import datetime, timezone
from functools import cached_property
from typing import Any, TypeVar

from airbyte_cdk.sources.declarative.datetime.datetime_parser import DatetimeParser
from airbyte_cdk.sources.declarative.incremental import ConcurrentPerPartitionCursor
from airbyte_cdk.sources.streams.concurrent.cursor import ConcurrentCursor
from airbyte_cdk.sources.streams.concurrent.state_converters import datetime_stream_state_converter
from airbyte_cdk.sources.types import Record

from ..pipeline.datetimes import compile_formats
from ..runtime import adapter
from ..runtime.known_code import may_replace
from ..runtime.losses import Warnings
from ..runtime.values import Json

T = TypeVar("T")
_stock_parse = DatetimeParser().parse
# The CDK cannot save an earlier year in a state. So a cursor that starts here filters nothing, not
# even the year 1 that some APIs give to a record that never changed.
EARLIEST_START = datetime(1000, 1, 1, tzinfo=timezone.utc)
_END_OF_TIME = datetime.max.replace(tzinfo=timezone.utc)
_FUTURE_STATE = (
    "The saved state lies in the future, so it does not show which records have been read. The "
    "stream is read from its start."
)


def never_past_the_start(cursor: T, began: datetime, warnings: Warnings, has_end: bool = True) -> T:
    """A cursor whose state is never later than the moment when the sync began.

    A row may be edited after it was read. If a row that is read later has a later time, stock's
    state passes that edit for good. And one row dated in the future stops the stream until then.
    """
    stock: Any = cursor
    parts: dict[str, Any] = {}
    if isinstance(cursor, ConcurrentCursor):
        if stock.start > max(began, stock._start or began):
            parts["start"], parts["_concurrent_state"] = stock._get_concurrent_state({})
    elif _as_time(stock, stock._global_cursor, began) > began:
        parts = {"_global_cursor": {}, "_new_global_cursor": None}
    if parts:
        warnings.once("future state", _FUTURE_STATE)
    return adapter.with_mixin(cursor, _NeverPastTheStart, _began=began, _has_end=has_end, **parts)


def _as_time(cursor: Any, state: Json, default: datetime) -> Any:
    value = (state or {}).get(cursor.cursor_field.cursor_field_key)
    return default if value is None else cursor._connector_state_converter.parse_value(value)


class _NeverPastTheStart:
    """A mixin that comes before a cursor's own class."""

    # The CDK may build a copy of a cursor from its class. Such a copy saves no state.
    _began = _END_OF_TIME
    _has_end = True

    @property
    def state(self) -> Json:
        stock: Any = super()
        state = stock.state
        if isinstance(self, ConcurrentCursor):
            return self._capped(state)
        return {**state, "state": self._capped(state["state"])} if "state" in state else state

    def should_be_synced(self, record: Record) -> Any:
        stock: Any = super()
        if not self._has_end and getattr(self, "start", None) == EARLIEST_START:
            return True
        return (stock if self._has_end else self._without_end).should_be_synced(record)

    @cached_property
    def _without_end(self) -> Any:
        return adapter.recast(self, ConcurrentCursor, _end_provider=lambda: _END_OF_TIME)

    def _capped(self, state: Json) -> Json:
        cursor: Any = self
        if _as_time(cursor, state, self._began) <= self._began:
            return state
        began = cursor._connector_state_converter.output_format(self._began)
        return {**state, cursor.cursor_field.cursor_field_key: began}


def with_cheaper_parts(cursor: T) -> T:
    stock: Any = cursor
    converter = getattr(cursor, "_connector_state_converter", None)
    is_stocks = type(cursor) in (ConcurrentCursor, ConcurrentPerPartitionCursor)
    if not (is_stocks and type(converter) is _Converter.__base__ and may_replace("cursors")):
        return cursor
    parts: dict[str, Any] = {"_connector_state_converter": adapter.recast(converter, _Converter)}
    if type(cursor) is ConcurrentCursor:
        parts["_most_recent_cursor_value_per_partition"] = _BySlice()
    else:
        parts["_partition_serializer"] = _KeyOfLastPartition(stock._partition_serializer)
    return adapter.copy_with(cursor, **parts)


def in_microseconds(time: Json) -> Json:
    """Python reads at most six decimals of a second, and some APIs send seven or nine."""
    return re.sub(r"(:\d\d\.\d{6})\d+", r"\1", time) if isinstance(time, str) else time


class _Converter(datetime_stream_state_converter.CustomFormatConcurrentStreamStateConverter):
    def parse_timestamp(self, timestamp: str) -> Any:
        try:
            parsed = compile_formats(tuple(self._input_datetime_formats), _stock_parse)(timestamp)
        except Exception:
            parsed = None
        return parsed or super().parse_timestamp(in_microseconds(timestamp))


class _BySlice:
    """A mapping from slices to values that remembers the last slice.

    Hashing a slice computes a SHA-256 of its JSON, and many records in a row have the same slice.
    """

    def __init__(self) -> None:
        # Each holds its slice's value, or is empty.
        self._cells: dict[object, list[object]] = {}
        self._last: tuple[object, list[object]] = object(), []

    def _cell(self, stream_slice: object) -> list[object]:
        known, cell = self._last
        if known is not stream_slice:
            cell = self._cells.setdefault(stream_slice, [])
            self._last = stream_slice, cell
        return cell

    def get(self, key: object) -> object:
        return next(iter(self._cell(key)), None)

    __getitem__ = get

    def __setitem__(self, key: object, value: object) -> None:
        self._cell(key)[:] = [value]

    def __contains__(self, key: object) -> bool:
        return bool(self._cell(key))


class _KeyOfLastPartition:
    """A serialiser that remembers the last partition's key.

    A key is the partition's JSON, and many records in a row have the same partition.
    """

    def __init__(self, stock: Any) -> None:
        self._stock, self.to_partition = stock, stock.to_partition
        self._last: tuple[Any, str] = object(), ""

    def to_partition_key(self, partition: Any) -> str:
        known, key = self._last
        if known is not partition:
            key = self._stock.to_partition_key(partition)
            self._last = partition, key
        return key
