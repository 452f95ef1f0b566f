"""A page's records as one message, for `load`.

The CDK spends far longer on carrying a record to its reader than we spend on finding it. But the
CDK needs only two records of a page: the newest, for the cursor, and the last, for the paginator.
So those two go the CDK's way, and the others travel together, in the same queue and the same order.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from queue import Queue
from typing import Any

from airbyte_cdk.models import AirbyteMessage, Type

from ..runtime.values import JsonObject

_MOST_RECORDS = 2000
# The CDK's queue counts messages, whatever their size.
_MOST_BATCHES_QUEUED = 8


@dataclass
class Batch(AirbyteMessage):
    stream: str = ""
    records: Sequence[JsonObject] = ()
    # What `parents.py` tells. Each of `whole` has the fields of the key that name one parent, and
    # the cursor if that is the parent's.
    whole: Sequence[JsonObject] = ()
    # The rows that have these fields must stay: their list was not whole, or a filter hid them.
    kept: Sequence[JsonObject] = ()


class Courier:
    """Puts batches among a source's messages. Make it on the thread that reads those."""

    def __init__(self, queue: "Queue[Any]") -> None:
        self._queue, self._reader = queue, threading.current_thread()
        self._room = threading.Semaphore(_MOST_BATCHES_QUEUED)

    @property
    def can_send(self) -> bool:
        """Older CDKs read some streams on the reader's own thread, without the queue."""
        return threading.current_thread() is not self._reader

    def send(self, stream: str, **content: Any) -> None:
        self._room.acquire()
        self._queue.put(Batch(Type.TRACE, stream=stream, **content))

    def note_delivered(self) -> None:
        self._room.release()

    def all_but_a_few(
        self, stream: str, records: Iterable[JsonObject], cursor_field: str | None
    ) -> Iterator[JsonObject]:
        """Yields the records that the CDK needs, and sends the others."""
        remaining = iter(records)
        while some := list(islice(remaining, _MOST_RECORDS)):
            start = 0
            for position in sorted({*_newest_in(some, cursor_field), len(some) - 1}):
                if position > start:
                    self.send(stream, records=some[start:position])
                yield some[position]
                start = position + 1


def _newest_in(records: list[JsonObject], cursor_field: str | None) -> Iterable[int]:
    """Its position. Where text does not sort as the times do, the state only stays further back."""
    values = [each.get(cursor_field) for each in records] if cursor_field else []
    try:
        newest = max((each for each in values if each is not None), default=None)
    except TypeError:
        return range(len(records))
    return () if newest is None else (values.index(newest),)
