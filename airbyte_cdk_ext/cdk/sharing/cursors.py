"""The changes that sharing needs in the CDK's datetime cursors."""

import math
from collections.abc import Callable, Iterable, Mapping
from time import monotonic
from typing import Any

from airbyte_cdk.sources.declarative.incremental import ConcurrentPerPartitionCursor
from airbyte_cdk.sources.declarative.incremental.concurrent_partition_cursor import Timer
from airbyte_cdk.sources.streams.concurrent.cursor import ConcurrentCursor
from airbyte_cdk.sources.types import StreamSlice

from ...runtime import adapter
from ...runtime.values import Json
from .definitions import identity_of


class SliceWithCursor(StreamSlice):
    """A slice that tells the retriever which cursor it came from."""

    # A function, so that a deep copy of the slice does not copy the cursor.
    cursor: Callable[[], Any]


def _with_cursor(slices: Iterable[StreamSlice], cursor: object) -> Iterable[StreamSlice]:
    return (adapter.recast(each, SliceWithCursor, cursor=lambda: cursor) for each in slices)


class _CursorWithSharedEnd(ConcurrentCursor):
    _shared_end: Json

    def stream_slices(self) -> Iterable[StreamSlice]:
        # Only the slices end at the shared time. A filter on the cursor still reads the clock.
        stock = adapter.recast(self, ConcurrentCursor, _end_provider=lambda: self._shared_end)
        return _with_cursor(stock.stream_slices(), self)


class _PartitionedCursor(ConcurrentPerPartitionCursor):
    def stream_slices(self) -> Iterable[StreamSlice]:
        return _with_cursor(super().stream_slices(), self)


def with_shared_end(cursor: Any, definition: Mapping[str, Json], ends: dict[str, Json]) -> Any:
    """Gives cursors that define their end in the same way one "now", so that they ask alike.

    `ends` holds each end by its definition. The first cursor fills it, before any request is made.
    """
    if type(cursor) is not ConcurrentCursor:
        return cursor
    names = ["clamping"]
    if definition.get("end_datetime") or definition.get("clamping"):
        names += [
            "end_datetime",
            "datetime_format",
            "cursor_granularity",
            "parameters",
            "$parameters",
        ]
    key = identity_of({name: definition.get(name) for name in names})
    end = ends.setdefault(key, cursor._end_provider())
    return adapter.recast(cursor, _CursorWithSharedEnd, _shared_end=end)


def for_sharing_partitions(cursor: Any) -> Any:
    if type(cursor) is not ConcurrentPerPartitionCursor:
        return cursor
    # The CDK makes a partition's cursor late. Making one now sets the shared end in time.
    cursor._cursor_factory.create(stream_state={}, runtime_lookback_window=None)
    return adapter.recast(cursor, _PartitionedCursor)


def with_lookback_for_age(cursor: Any, oldest_taken: Callable[[], float | None]) -> Any:
    """The CDK saves the duration of a partitioned stream as the lookback of its next sync.

    A stream that took stored responses read the API as it was when the oldest was asked for.
    `oldest_taken` gives that time, by the monotonic clock.
    """
    if not isinstance(getattr(cursor, "_timer", None), Timer):
        return cursor
    return adapter.copy_with(cursor, _timer=_TimerFromOldestResponse(oldest_taken))


class _TimerFromOldestResponse(Timer):
    def __init__(self, oldest_taken: Callable[[], float | None]) -> None:
        super().__init__()
        self._oldest_taken = oldest_taken

    def finish(self) -> int:
        oldest = self._oldest_taken()
        return max(super().finish(), 0 if oldest is None else math.ceil(monotonic() - oldest))
