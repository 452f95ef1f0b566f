"""The CDK's HTTP client, made to ask the other streams before it calls the API.

The client asks before it retries or uses the API budget, so a shared response uses up neither.
"""

import hashlib
import pickle
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from email.message import Message
from functools import partial
from http.cookiejar import CookieJar
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

import requests
from airbyte_cdk.sources.streams.http import HttpClient
from airbyte_cdk.sources.streams.http.error_handlers import ErrorHandler, ResponseAction

from .series import SharedRead

# All of a response except its request and its redirects, which hold the credentials.
_KEPT = ("_content", "status_code", "reason", "headers", "url", "encoding", "cookies", "elapsed")
_SHARED_ACTIONS = (ResponseAction.SUCCESS, ResponseAction.IGNORE)

# The slice or fetch that is being read, and the client that makes its requests. Other clients may
# send requests in between, such as the one that logs in.
current_shared_read: ContextVar[tuple[HttpClient, SharedRead] | None] = ContextVar(
    __name__, default=None
)


class SharingClient(HttpClient):
    # Stands for the definitions of the authenticator and the error handler.
    group: str

    def _send_with_retry(  # type: ignore[override]
        self, request: requests.PreparedRequest, request_kwargs: Mapping[str, Any], **options: Any
    ) -> requests.Response:
        send = partial(super()._send_with_retry, request, request_kwargs, **options)
        current = current_shared_read.get()
        if current is None or current[0] is not self or request_kwargs.get("stream"):
            return send()
        call = _HttpCall(request, send, self.group, self._session.cookies, self._error_handler)
        return current[1].response_for(call)


class _HttpCall:
    """The `Call` of `series.py`, for one HTTP request."""

    def __init__(
        self,
        request: requests.PreparedRequest,
        send: Callable[[], requests.Response],
        group: str,
        cookies: CookieJar,
        error_handler: ErrorHandler,
    ) -> None:
        self._request, self._send = request, send
        self._cookies, self._error_handler = cookies, error_handler
        self._statuses: list[int] = []
        headers = dict(sorted(request.headers.lower_items()))
        # The whole jar counts too, since a redirect may send cookies that this request does not.
        jar = sorted((each.domain, each.path, each.name, str(each.value)) for each in cookies)
        cookie_header = headers.pop("cookie", None)
        self.key_without_cookies = _digest(
            group, request.method, request.url, headers, request.body
        )
        self.key = _digest(self.key_without_cookies, cookie_header, jar)
        self.mentions_scroll = "scroll" in f"{request.url} {request.body!r}".lower()

    def make(self) -> requests.Response:
        self._request.register_hook("response", self._note_status)  # type: ignore[no-untyped-call]
        return self._send()

    def was_refused(self) -> bool:
        return bool(self._statuses) and all(
            300 <= status < 500 or status == 503 for status in self._statuses
        )

    def pack(self, response: requests.Response | None) -> bytes | None:
        if response is None or not 200 <= response.status_code < 300:
            return None
        if self._error_handler.interpret_response(response).response_action not in _SHARED_ACTIONS:
            return None
        fields = {name: getattr(response, name) for name in _KEPT}
        cookies = [(each.url, _set_cookie_lines(each)) for each in (*response.history, response)]
        return pickle.dumps((fields, cookies))

    def unpack(self, content: bytes) -> requests.Response:
        fields, cookies = pickle.loads(content)
        for url, lines in cookies:
            self._set_cookies(url, lines)
        response = requests.Response()
        vars(response).update(fields, request=self._request, _content_consumed=True)
        return response

    def _note_status(self, response: requests.Response, **options: object) -> None:
        self._statuses.append(response.status_code)

    def _set_cookies(self, url: str, lines: list[str]) -> None:
        """From the header lines, since a response's own jar does not show a deleted cookie."""
        headers = Message()
        for line in lines:
            headers["Set-Cookie"] = line
        response: Any = SimpleNamespace(info=lambda: headers)
        self._cookies.extract_cookies(response, Request(url))


def _set_cookie_lines(response: requests.Response) -> list[str]:
    headers = getattr(response.raw, "headers", None)
    return list(headers.getlist("Set-Cookie")) if hasattr(headers, "getlist") else []  # type: ignore[union-attr]


def _digest(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).digest()
