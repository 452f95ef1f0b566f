"""The CDK's datetime cursors, with cheaper parts for what they do with every record."""

from typing import Any, TypeVar

from airbyte_cdk.sources.declarative.datetime.datetime_parser import DatetimeParser
from airbyte_cdk.sources.declarative.incremental import ConcurrentPerPartitionCursor
from airbyte_cdk.sources.streams.concurrent.cursor import ConcurrentCursor
from airbyte_cdk.sources.streams.concurrent.state_converters import datetime_stream_state_converter

from ..pipeline.datetimes import compile_formats
from ..runtime.support import adapter
from ..runtime.support.known_code import may_replace

T = TypeVar("T")
_stock_parse = DatetimeParser().parse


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


class _Converter(datetime_stream_state_converter.CustomFormatConcurrentStreamStateConverter):
    def parse_timestamp(self, timestamp: str) -> Any:
        try:
            parsed = compile_formats(tuple(self._input_datetime_formats), _stock_parse)(timestamp)
        except Exception:
            parsed = None
        return parsed or super().parse_timestamp(timestamp)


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
