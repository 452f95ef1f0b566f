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
from dataclasses import dataclass
from functools import wraps
from time import monotonic
from typing import Any, NamedTuple, TypeVar

import requests
from airbyte_cdk.models import FailureType
from requests.auth import AuthBase
from requests.cookies import RequestsCookieJar

from .. import adapter
from ..component import Cleanups
from ..page import Batches
from ..support import MAPPINGS, ExtractionError, Json
from .inheritance import Fields, Writers
from .items import Expansion, LevelPaths, ParentGroup, Progress
from .levels import Level
from .truncation import FetchedLists

T = TypeVar("T")
# The methods through which the CDK asks an authenticator for a token.
_METHODS_THAT_MAY_LOG_IN = (
    "__call__",
    "get_auth_header",
    "get_request_params",
    "get_request_body_data",
    "get_request_body_json",
    "refresh_and_set_access_token",
)
# A fetch waits when it holds this many items that have not been read yet.
_MOST_ITEMS_HELD = 500
# A request cannot be interrupted. Past this many seconds, its thread is left to end by itself.
_LONGEST_WAIT_AT_THE_END = 10
# This limit keeps a streamed page out of memory when few of its parents need a fetch.
_MOST_PARENTS_AHEAD = 1000


class FetchThread(NamedTuple):
    # Raises when the fetches have been stopped.
    check_not_stopped: Callable[[], None]
    # By the id of a session.
    cookies: dict[int, RequestsCookieJar]


# Set on the thread of each concurrent fetch.
fetch_thread: ContextVar[FetchThread | None] = ContextVar(__name__, default=None)


def check_not_stopped() -> None:
    if thread := fetch_thread.get():
        thread.check_not_stopped()


def for_several_threads(retriever: T) -> T:
    """A copy of the retriever. One without the CDK's HTTP client is returned as it is."""
    session = adapter.session_of(retriever)
    if session is None:
        return retriever
    adapter.keep_more_connections(session)
    session = adapter.with_mixin(
        session, _FetchSession, auth=_for_one_thread_at_a_time(session.auth)
    )
    return adapter.with_session(retriever, session)


class _FetchSession(requests.Session):
    @property
    def cookies(self) -> RequestsCookieJar:  # type: ignore[override]
        first_cookies: RequestsCookieJar = vars(self)["cookies"]
        thread = fetch_thread.get()
        if thread is None:
            return first_cookies
        return thread.cookies.setdefault(id(self), first_cookies.copy())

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


def fetching_ahead(level: Level, cleanups: Cleanups) -> Expansion:
    """Looks for the first level that fetches, from this level inwards.

    If those fetches are concurrent, the result starts them ahead. Otherwise it is the level itself.
    """
    inner: Expansion | None = level
    while isinstance(inner, Level):
        if isinstance(inner.items, FetchedLists):
            is_concurrent = inner.items.fetching.most_at_once > 1
            return FetchingAhead(level, inner.items, cleanups) if is_concurrent else level
        # A fetch is found again by the identity of its parent, which a copy would not have.
        inner = None if inner.rules.needs_copies else inner.inner
    return level


@dataclass(frozen=True)
class FetchingAhead(Expansion):
    level: Level
    # The lists to fetch. They belong to `level`, or to a level inside it.
    lists: FetchedLists
    cleanups: Cleanups

    @property
    def paths(self) -> LevelPaths:
        return self.level.paths

    @property
    def paged_levels(self) -> int:
        return self.level.paged_levels

    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        self.level.count(parents, progress)

    def expand(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        return self.expand_groups([(parents, shared)], writers, progress)

    def expand_groups(
        self, groups: Iterable[ParentGroup], writers: Writers, progress: Progress
    ) -> Batches:
        pool = FetchPool(self.lists.fetching.most_at_once)
        with self.cleanups.until_done(pool.close):
            delayed = self._after_starting_fetches(groups, pool, progress)
            yield from self.level.expand_groups(delayed, writers, progress)

    def _after_starting_fetches(
        self, groups: Iterable[ParentGroup], pool: FetchPool, progress: Progress
    ) -> Iterator[ParentGroup]:
        """The same parents, one in each group. Each is held back until the pool has enough work."""
        held: deque[ParentGroup] = deque()
        uncounted = progress.uncounted()
        try:
            for parents, shared in groups:
                for parent in parents:
                    held.append(([parent], shared))
                    self._start_fetches(parent, pool, uncounted)
                    while held and (pool.has_enough or len(held) > _MOST_PARENTS_AHEAD):
                        yield held.popleft()
        except Exception:
            # The parents before the error give their records first, as they do one by one.
            yield from held
            raise
        yield from held

    def _start_fetches(self, parent: Json, pool: FetchPool, progress: Progress) -> None:
        for truncated in self._truncated_parents(self.level, parent, progress):
            if id(truncated) not in progress.fetches:
                fetch = self.lists.fetch_for(truncated)
                progress.fetches[id(truncated)] = fetch._replace(items=pool.add(fetch.items))

    def _truncated_parents(
        self, level: Expansion | None, parent: Json, progress: Progress
    ) -> Iterator[Json]:
        """The objects that need a fetch: this parent, or the items at some depth inside it."""
        if not isinstance(level, Level) or not isinstance(parent, MAPPINGS):
            return
        if level.items is self.lists:
            if self.lists.is_truncated(parent):
                yield parent
            return
        for _, items in level.items.lists_in(parent, progress):
            for item in items:
                yield from self._truncated_parents(level.inner, item, progress)
