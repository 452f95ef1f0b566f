"""Making a retriever safe to use from several fetch threads at once.

The CDK builds a retriever for one request after another. Concurrent fetches need these changes:

- The authenticator is used by one thread at a time, so that the fetches log in once.
- Each fetch has cookies of its own, so that one fetch cannot change the session of another.
- No request is sent after the fetches have been stopped.
"""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, NamedTuple, TypeVar

import requests
from requests.auth import AuthBase
from requests.cookies import RequestsCookieJar

from ..support import adapter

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
