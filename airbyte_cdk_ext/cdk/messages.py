"""A cheaper way for a record from a reading thread to its protocol message."""

import threading
import time
from collections.abc import Iterable
from queue import Full, SimpleQueue
from typing import Any

from airbyte_cdk.models import AirbyteMessage, AirbyteRecordMessage, Type
from airbyte_cdk.sources.concurrent_source.concurrent_source import ConcurrentSource
from airbyte_cdk.sources.types import Record

# Compiled steps can outrun the output, so fewer records may wait than the CDK's 10,000.
_MOST_RECORDS = 1000


class RecordQueue:
    """The part of `queue.Queue` that the CDK uses. It takes a lock only when it is full."""

    def __init__(self, maxsize: int) -> None:
        self.maxsize = maxsize
        self._items: SimpleQueue[Any] = SimpleQueue()
        self.empty, self.qsize = self._items.empty, self._items.qsize
        self._room, self._is_awaited = threading.Condition(), False

    def put(self, item: Any, block: bool = True) -> None:
        if self.qsize() >= _MOST_RECORDS:
            self._wait_for_room(_MOST_RECORDS if isinstance(item, Record) else self.maxsize, block)
        self._items.put(item)

    def get(self) -> Any:
        item = self._items.get()
        if self._is_awaited and self.qsize() <= _MOST_RECORDS // 2:
            with self._room:
                self._is_awaited = False
                self._room.notify_all()
        return item

    def _wait_for_room(self, limit: int, block: bool) -> None:
        with self._room:
            # Set before looking, or the reader could drain the queue in between and wake no one.
            self._is_awaited = True
            while self.qsize() >= limit:
                if not block:
                    raise Full
                self._room.wait()
                self._is_awaited = True


class DirectMessages(ConcurrentSource):
    """Makes the message of an ordinary record itself, and leaves every other item to stock."""

    def _consume_from_queue(
        self, queue: Any, concurrent_stream_processor: Any
    ) -> Iterable[AirbyteMessage]:
        processor = concurrent_stream_processor
        counts, repository = processor._record_counter, processor._message_repository
        while True:
            item = queue.get()
            # A stream's first record also changes its status.
            if type(item) is Record and type(item._data) is dict and counts.get(item.stream_name):
                counts[item.stream_name] += 1
                record = AirbyteRecordMessage(
                    item.stream_name,
                    item._data.copy(),
                    time.time_ns() // 1_000_000,
                    file_reference=item._file_reference,
                )
                yield AirbyteMessage(_RECORD, record=record)
                yield from repository.consume_queue()
                continue
            if not item:
                return
            yield from self._handle_item(item, processor)
            if queue.empty() and processor.is_done():
                return


_RECORD = Type.RECORD
