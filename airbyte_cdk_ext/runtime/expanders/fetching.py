"""Fetching the rest of several lists at once: the threads, their pool, and the look ahead.

The CDK builds a retriever for one request after another. Concurrent fetches need these changes:

- The authenticator is used by one thread at a time, so that the fetches log in once.
- Each fetch has cookies of its own, so that one fetch cannot change the session of another.
- No request is sent after the fetches have been stopped.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from time import monotonic
from typing import Any, TypeVar

import requests
from airbyte_cdk.models import FailureType
from requests.auth import AuthBase
from requests.cookies import RequestsCookieJar

from .. import adapter
from ..component import Cleanups
from ..messages import ExtractionError
from ..page import Batches
from ..values import MAPPINGS, Json
from .items import Expansion, Fetch, ParentGroup, Progress
from .levels import Level
from .truncation import FetchedLists

T = TypeVar("T")
# The methods through which the CDK asks an authenticator for a token.
_METHODS_THAT_MAY_LOG_IN = (
    *("__call__", "get_auth_header", "refresh_and_set_access_token"),
    *("get_request_params", "get_request_body_data", "get_request_body_json"),
)
# A fetch waits when it holds this many items that have not been read yet.
_MOST_ITEMS_HELD = 500
# A request cannot be interrupted. Past this many seconds, its thread is left to end by itself.
_LONGEST_WAIT_AT_THE_END = 10
# This limit keeps a streamed page out of memory when few of its parents need a fetch.
_MOST_PARENTS_AHEAD = 1000


@dataclass
class _PooledFetch:
    source: Iterable[Json]
    pool_is_closed: threading.Event
    # By the id of a session.
    cookies: dict[int, RequestsCookieJar] = field(default_factory=dict)
    items: list[Json] = field(default_factory=list)
    is_done: bool = False
    error: BaseException | None = None


# Set on the thread of each concurrent fetch.
fetch_thread: ContextVar[_PooledFetch | None] = ContextVar(__name__, default=None)


def check_not_stopped(fetch: _PooledFetch | None = None) -> None:
    if (fetch := fetch or fetch_thread.get()) and fetch.pool_is_closed.is_set():
        message = "The read was stopped while lists were being fetched."
        raise ExtractionError(message, FailureType.transient_error)


def for_several_threads(retriever: T) -> T:
    """A copy of the retriever. One without the CDK's HTTP client is returned as it is."""
    if (session := adapter.session_of(retriever)) is None:
        return retriever
    adapter.keep_more_connections(session)
    auth = _for_one_thread_at_a_time(session.auth)
    return adapter.with_session(retriever, adapter.with_mixin(session, _FetchSession, auth=auth))


class _FetchSession(requests.Session):
    @property
    def cookies(self) -> RequestsCookieJar:  # type: ignore[override]
        first: RequestsCookieJar = vars(self)["cookies"]
        fetch = fetch_thread.get()
        return fetch.cookies.setdefault(id(self), first.copy()) if fetch else first

    def get_adapter(self, url: str) -> Any:
        # This runs before each attempt and each redirect, and after any wait for the API budget.
        check_not_stopped()
        return super().get_adapter(url)


def _for_one_thread_at_a_time(authenticator: object) -> object:
    if not isinstance(authenticator, AuthBase):
        return authenticator
    lock, own_class = threading.RLock(), type(authenticator)

    def with_lock(method: Callable[..., T]) -> Callable[..., T]:
        @wraps(method)
        def locked(*arguments: object, **named: object) -> T:
            with lock:
                return method(*arguments, **named)

        return locked

    names = [name for name in _METHODS_THAT_MAY_LOG_IN if name in dir(own_class)]
    methods = {name: with_lock(getattr(own_class, name)) for name in names}
    return adapter.recast(authenticator, type(own_class.__name__, (own_class,), methods))


class FetchPool:
    def __init__(self, size: int) -> None:
        self._size, self._changed, self._closed = size, threading.Condition(), threading.Event()
        self._waiting: deque[_PooledFetch] = deque()
        self._threads: list[threading.Thread] = []
        # The fetches that still make requests, and those whose items have not all been read.
        self._running = self._open = 0

    @property
    def has_enough(self) -> bool:
        """Whether another fetch would only have to wait in the queue."""
        return bool(self._waiting) and self._open + len(self._waiting) >= 2 * self._size

    def add(self, source: Iterable[Json]) -> Iterator[Json]:
        """Reads `source` on another thread. The result gives its items, and then any error."""
        fetch = _PooledFetch(source, self._closed)
        with self._changed:
            self._waiting.append(fetch)
            self._start_more()
        return self._items_of(fetch)

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
        deadline = monotonic() + _LONGEST_WAIT_AT_THE_END
        for thread in self._threads:
            # The garbage collector may call `close` on any thread, which cannot wait for itself.
            if thread is not threading.current_thread():
                thread.join(max(0, deadline - monotonic()))

    def _start_more(self) -> None:
        """Twice the pool's size may be open, so that one slow fetch does not hold up the rest."""
        while self._waiting and self._running < self._size and self._open < 2 * self._size:
            if self._closed.is_set():
                return
            self._running, self._open = self._running + 1, self._open + 1
            fetch = self._waiting.popleft()
            thread = threading.Thread(target=self._run, args=[fetch], name="fetch", daemon=True)
            thread.start()
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def _run(self, fetch: _PooledFetch) -> None:
        fetch_thread.set(fetch)
        try:
            for item in fetch.source:
                with self._changed:
                    fetch.items.append(item)
                    self._changed.notify_all()
                    while len(fetch.items) >= _MOST_ITEMS_HELD and not self._closed.is_set():
                        self._changed.wait()
                    if self._closed.is_set():
                        return
        except BaseException as error:
            fetch.error = error
        with self._changed:
            fetch.is_done, self._running = True, self._running - 1
            self._start_more()
            self._changed.notify_all()

    def _items_of(self, fetch: _PooledFetch) -> Iterator[Json]:
        is_done, is_closed = False, self._closed.is_set
        while not is_done:
            with self._changed:
                self._changed.wait_for(lambda: fetch.items or fetch.is_done or is_closed())
                check_not_stopped(fetch)
                items, fetch.items, is_done = fetch.items, [], fetch.is_done
                if is_done:
                    self._open -= 1
                    self._start_more()
                self._changed.notify_all()
            yield from items
        if fetch.error is not None:
            raise fetch.error


def fetching_ahead(level: Level, cleanups: Cleanups) -> Expansion:
    """The level, made to start fetches ahead if the first level that fetches is concurrent."""
    inner: Expansion | None = level
    while isinstance(inner, Level):
        if isinstance(inner.items, FetchedLists):
            is_concurrent = inner.items.most_at_once > 1
            return FetchingAhead(level, inner.items, cleanups) if is_concurrent else level
        # A fetch is found again by the identity of its parent, which a copy would not have.
        inner = None if inner.place.needs_copies else inner.inner
    return level


@dataclass
class FetchingAhead(Expansion):
    level: Level
    # The lists to fetch. They belong to `level`, or to a level inside it.
    lists: FetchedLists
    cleanups: Cleanups

    def __post_init__(self) -> None:
        self.paths, self.paged_levels = self.level.paths, self.level.paged_levels

    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        self.level.count(parents, progress)

    def expand(self, groups: Iterable[ParentGroup], progress: Progress) -> Batches:
        pool = FetchPool(self.lists.most_at_once)
        with self.cleanups.until_done(pool.close):
            yield from self.level.expand(self._after_starting(groups, pool, progress), progress)

    def _after_starting(
        self, groups: Iterable[ParentGroup], pool: FetchPool, progress: Progress
    ) -> Iterator[ParentGroup]:
        """The same parents, one in each group. Each is held back until the pool has enough work."""
        held, uncounted = deque[ParentGroup](), progress.uncounted()
        try:
            for parent, outer in ((each, outer) for parents, outer in groups for each in parents):
                held.append(([parent], outer))
                for truncated in self._truncated_parents(self.level, parent, uncounted):
                    if id(truncated) not in progress.fetches:
                        items, state = self.lists.fetch_for(truncated)
                        progress.fetches[id(truncated)] = Fetch(pool.add(items), state)
                while held and (pool.has_enough or len(held) > _MOST_PARENTS_AHEAD):
                    yield held.popleft()
        except Exception:
            # The parents before the error give their records first, as they do one by one.
            yield from held
            raise
        yield from held

    def _truncated_parents(self, level: object, parent: Json, progress: Progress) -> Iterator[Json]:
        """The objects that need a fetch: this parent, or the items at some depth inside it."""
        if not isinstance(level, Level) or not isinstance(parent, MAPPINGS):
            return
        if level.items is not self.lists:
            for item in (e for _, some in level.items.lists_in(parent, progress) for e in some):
                yield from self._truncated_parents(level.inner, item, progress)
        elif self.lists.is_truncated(parent):
            yield parent
