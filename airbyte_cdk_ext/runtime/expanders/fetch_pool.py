"""Running fetches ahead, each on its own thread. Their items are read in the original order."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from time import monotonic

from airbyte_cdk.models import FailureType

from ..support import ExtractionError, Json
from .fetch_threads import FetchThread, fetch_thread

# A fetch waits when it holds this many items that have not been read yet.
_MOST_ITEMS_HELD = 500
# A request cannot be interrupted. Past this many seconds, its thread is left to end by itself.
_LONGEST_WAIT_AT_THE_END = 10


class _PooledFetch:
    def __init__(self, source: Iterable[Json]) -> None:
        self.source = source
        self.items: list[Json] = []
        self.is_done = False
        self.error: BaseException | None = None


class FetchPool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._changed = threading.Condition()
        self._waiting: deque[_PooledFetch] = deque()
        self._threads: list[threading.Thread] = []
        # `_running` counts the fetches that are still making requests. `_open` also counts the
        # finished fetches whose items have not all been read.
        self._running = self._open = 0
        self._is_closed = False

    @property
    def has_enough(self) -> bool:
        """Whether another fetch would only have to wait in the queue."""
        return bool(self._waiting) and self._open + len(self._waiting) >= 2 * self._size

    def add(self, source: Iterable[Json]) -> Iterator[Json]:
        """Reads `source` on another thread. The result gives its items, and then any error."""
        fetch = _PooledFetch(source)
        with self._changed:
            self._waiting.append(fetch)
            self._start_more()
        return self._items_of(fetch)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        deadline = monotonic() + _LONGEST_WAIT_AT_THE_END
        for thread in self._threads:
            # The garbage collector may call `close` on any thread, and a thread cannot wait for
            # itself.
            if thread is not threading.current_thread():
                thread.join(max(0, deadline - monotonic()))

    def _check_not_closed(self) -> None:
        if self._is_closed:
            message = "The read was stopped while lists were being fetched."
            raise ExtractionError(message, FailureType.transient_error)

    def _start_more(self) -> None:
        """Up to twice the pool's size may be open, so that one slow fetch does not hold up the
        rest.
        """
        while self._waiting and self._running < self._size and self._open < 2 * self._size:
            if self._is_closed:
                return
            self._running, self._open = self._running + 1, self._open + 1
            fetch = self._waiting.popleft()
            thread = threading.Thread(target=self._run, args=[fetch], name="fetch", daemon=True)
            thread.start()
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def _run(self, fetch: _PooledFetch) -> None:
        fetch_thread.set(FetchThread(self._check_not_closed, cookies={}))
        try:
            for item in fetch.source:
                with self._changed:
                    fetch.items.append(item)
                    self._changed.notify_all()
                    while len(fetch.items) >= _MOST_ITEMS_HELD and not self._is_closed:
                        self._changed.wait()
                    if self._is_closed:
                        return
        except BaseException as error:
            fetch.error = error
        with self._changed:
            fetch.is_done, self._running = True, self._running - 1
            self._start_more()
            self._changed.notify_all()

    def _items_of(self, fetch: _PooledFetch) -> Iterator[Json]:
        is_done = False
        while not is_done:
            with self._changed:
                self._changed.wait_for(lambda: fetch.items or fetch.is_done or self._is_closed)
                self._check_not_closed()
                items, fetch.items, is_done = fetch.items, [], fetch.is_done
                if is_done:
                    self._open -= 1
                    self._start_more()
                self._changed.notify_all()
            yield from items
        if fetch.error is not None:
            raise fetch.error
