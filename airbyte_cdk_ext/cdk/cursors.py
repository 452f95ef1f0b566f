"""The CDK's datetime cursors, with cheaper parts for what they do with every record."""

from collections.abc import Iterator, MutableMapping
from typing import Any, TypeVar

from airbyte_cdk.sources.declarative.datetime.datetime_parser import DatetimeParser
from airbyte_cdk.sources.declarative.incremental import ConcurrentPerPartitionCursor
from airbyte_cdk.sources.streams.concurrent.cursor import ConcurrentCursor
from airbyte_cdk.sources.streams.concurrent.state_converters import datetime_stream_state_converter

from airbyte_cdk_ext.pipeline.datetimes import compile_formats
from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.known_code import may_replace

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
    return adapter.recast(cursor, type(cursor), **parts)


class _Converter(datetime_stream_state_converter.CustomFormatConcurrentStreamStateConverter):
    def parse_timestamp(self, timestamp: str) -> Any:
        try:
            parsed = compile_formats(tuple(self._input_datetime_formats), _stock_parse)(timestamp)
        except Exception:
            parsed = None
        return parsed or super().parse_timestamp(timestamp)


class _HashedSlice:
    __slots__ = ("_hash", "stream_slice")

    def __init__(self, stream_slice: Any) -> None:
        self.stream_slice, self._hash = stream_slice, hash(stream_slice)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        return bool(
            self.stream_slice is other.stream_slice or self.stream_slice == other.stream_slice
        )


class _BySlice(MutableMapping[Any, Any]):
    """A slice's hash is a SHA-256 of its JSON, and a run of records all have the same slice."""

    def __init__(self) -> None:
        self._values: dict[_HashedSlice, Any] = {}
        self._last = _HashedSlice(None)

    def _key(self, stream_slice: Any) -> _HashedSlice:
        key = self._last
        if key.stream_slice is not stream_slice:
            key = self._last = _HashedSlice(stream_slice)
        return key

    def get(self, key: Any, default: Any = None) -> Any:
        return self._values.get(self._key(key), default)

    def __getitem__(self, key: Any) -> Any:
        return self._values[self._key(key)]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._values[self._key(key)] = value

    def __delitem__(self, key: Any) -> None:
        del self._values[self._key(key)]

    def __iter__(self) -> Iterator[Any]:
        return (key.stream_slice for key in self._values)

    def __len__(self) -> int:
        return len(self._values)


class _KeyOfLastPartition:
    """A partition's key is its JSON, and a run of records all have the same partition."""

    def __init__(self, stock: Any) -> None:
        self._stock, self.to_partition = stock, stock.to_partition
        self._last: tuple[Any, str] = object(), ""

    def to_partition_key(self, partition: Any) -> str:
        known, key = self._last
        if known is not partition:
            key = self._stock.to_partition_key(partition)
            self._last = partition, key
        return key
