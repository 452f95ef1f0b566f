"""A faster way to turn a record from a reading thread into its protocol message."""

import time
from collections.abc import Iterable
from typing import Any

from airbyte_cdk.models import AirbyteMessage, AirbyteRecordMessage, Type
from airbyte_cdk.sources.concurrent_source.concurrent_source import ConcurrentSource
from airbyte_cdk.sources.types import Record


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
