"""The only module of `suggest` that calls the API. It holds every limit on those calls."""

import json
import threading
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import requests
import urllib3

from ..cdk.offline import page_through
from ..manifest.files import MAX_DATA_BYTES, MEGABYTE
from ..runtime.values import JsonObject
from .request import Request, origin_of
from .responses import TRANSPORT_HEADERS, CannotSuggest, Response, refusal_of
from .writing import plain

MOST_TRIAL_CALLS = 10
# For one response, and for all the pages that are learnt from.
MOST_BYTES = MAX_DATA_BYTES
# In seconds: without any byte from the server, for a whole response, and for a Retry-After.
LONGEST_SILENCE, LONGEST_RESPONSE, LONGEST_WAIT = 20, 120, 120
# Where the API asks for no particular wait, the waits are 0, 2 and 4 times this many seconds.
BACKOFF = 0.5
_MOST_RETRIES, _MOST_REDIRECTS = 3, 5
_PASSING = (408, 429, 500, 502, 503, 504)
_CAUSES = {
    requests.exceptions.SSLError: "The TLS connection failed. Check the server's certificate.",
    requests.exceptions.ChunkedEncodingError: "The connection closed before the response's end.",
    requests.ConnectionError: "The server cannot be reached, or closed the connection.",
    ValueError: "A URL is not valid: yours, or one that the API gave in a redirect or a link.",
}
_QUIET = dict.fromkeys(("on_missing_path", "on_reported_errors", "on_unread_pages"), "ignore")
Send = Callable[[requests.PreparedRequest], requests.Response]


class LeadsElsewhere(CannotSuggest):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} leads to another scheme, host or port, and suggest calls only the one that "
            "you gave. If you trust the other address, give that as the URL."
        )


class NoAnswer(CannotSuggest):
    """A call failed for a passing reason, each time. That proves nothing about the call."""


class OutOfTrialCalls(Exception):
    pass


class EnoughPages(Exception):
    """Raised by a `send` function, to end the CDK's loop over the pages."""


class _Retry(urllib3.Retry):
    def get_retry_after(self, response: Any) -> float | None:
        with suppress(urllib3.exceptions.InvalidHeader):
            if (wait := super().get_retry_after(response)) and wait > LONGEST_WAIT:
                raise NoAnswer(
                    f"The response has status {response.status}, and asks to wait {wait:.0f} "
                    f"seconds. suggest waits {LONGEST_WAIT} at most. Try again later."
                )
            return wait
        return None


class Caller:
    """Calls one endpoint, and remembers each response."""

    def __init__(
        self, request: Request, session: requests.Session, show_progress: Callable[[str], None]
    ) -> None:
        """A `session` that has an `auth` logs in by itself, in place of the authenticator."""
        self._request, self._session, self._show_progress = request, session, show_progress
        self._responses: dict[tuple[str, int], Response] = {}
        # The calls that tested a guess, and did not turn out to be pages.
        self._trials: set[tuple[str, int]] = set()

    @property
    def trial_calls_left(self) -> int:
        return MOST_TRIAL_CALLS - len(self._trials)

    def call(self, request: Request, is_trial: bool = True, repeat: int = 0) -> Response:
        responses: list[Response] = []

        def send(prepared: requests.PreparedRequest) -> requests.Response:
            responses.append(self.response_to(prepared, repeat, is_trial))
            raise EnoughPages

        self.send_pages(request, {}, [], send)
        return responses[0]

    def send_pages(self, request: Request, fields: JsonObject, path: list[str], send: Send) -> None:
        """Runs the CDK's own retriever, so that what is tested is what the manifest will send."""
        extractor = {"type": "DpathExtractor", "field_path": path, "page_items_path": path}
        requester = request.requester()
        if self._session.auth:
            del requester["authenticator"]
        selector = {"type": "RecordSelector", "extractor": extractor | _QUIET}
        retriever = {"type": "SimpleRetriever", "requester": requester, "record_selector": selector}
        with suppress(EnoughPages):
            page_through(plain(retriever | fields), request.login.config, request.partition, send)

    def response_to(
        self, request: requests.PreparedRequest, repeat: int, is_trial: bool
    ) -> Response:
        """`repeat` counts earlier identical requests of the same read, as a scroll makes them."""
        key = identity_of(request), repeat
        if not is_trial:
            self._trials.discard(key)
        if key not in self._responses:
            if is_trial and self.trial_calls_left <= 0:
                raise OutOfTrialCalls
            self._trials |= {key} if is_trial else set()
            kind = "testing a guess" if is_trial else "reading a page"
            self._show_progress(f"Request {len(self._responses) + 1}: {kind}")
            response = self.send(request, is_repeatable=bool(self._responses) or not request.body)
            if response.status in _PASSING:
                raise NoAnswer(f"The API did not answer a request. {refusal_of(response.status)}")
            self._responses[key] = response
        return self._responses[key]

    def send(self, request: requests.PreparedRequest, is_repeatable: bool = True) -> Response:
        """On a thread, since a server that sends a byte now and then never meets a timeout."""
        retries = 0 if self._request.is_mutation else _MOST_RETRIES
        # A POST that the server may have acted on is not sent again.
        retry = _Retry(
            retries,
            connect=1,
            read=int(is_repeatable),
            other=0,
            allowed_methods=None,
            status_forcelist=_PASSING if is_repeatable else (429,),
            backoff_factor=BACKOFF,
            raise_on_status=False,
        )
        adapter: Any = self._session.get_adapter(self._request.address)
        adapter.max_retries = retry
        result: futures.Future[Response] = futures.Future()

        def call() -> None:
            try:
                result.set_result(self._following_redirects(request.copy()))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        try:
            return result.result(LONGEST_RESPONSE + retries * LONGEST_WAIT)
        except futures.TimeoutError:
            raise NoAnswer("The response did not end, so suggest gave up.") from None
        except (requests.RequestException, ValueError) as error:
            # The error's own text has the URL in it, and the URL may hold a secret.
            if "timed out" in str(error):
                raise NoAnswer(f"The server sent nothing for {LONGEST_SILENCE} seconds.") from None
            causes = (text for kind, text in _CAUSES.items() if isinstance(error, kind))
            raise NoAnswer(next(causes, f"The request failed ({type(error).__name__}).")) from None

    def _following_redirects(self, request: requests.PreparedRequest) -> Response:
        session, what = self._session, "A link"
        request.prepare_cookies(session.cookies)
        settings: Any = session.merge_environment_settings(request.url, {}, True, None, None)
        settings["allow_redirects"] = False
        for _ in range(_MOST_REDIRECTS + 1):
            if origin_of(request.url or "") != origin_of(self._request.address):
                raise LeadsElsewhere(what)
            request = session.auth(request) if callable(session.auth) else request
            with session.send(request, timeout=LONGEST_SILENCE, **settings) as sent:
                if sent.next is None:
                    return _read(sent, is_redirected=what != "A link")
            what, body, request = f"A redirect (status {sent.status_code})", request.body, sent.next
            if body and sent.status_code == 301:
                # The library, and so a sync too, would go on without the body.
                headers = {**request.headers, "Content-Type": "application/json"}
                request.prepare("POST", request.url, headers)
                request.prepare_body(body, None)
        raise CannotSuggest(f"The API redirects more than {_MOST_REDIRECTS} times. Check the URL.")


def identity_of(request: requests.PreparedRequest) -> str:
    """Equal for requests that differ only in the order of their parameters or fields."""
    url = urlsplit(request.url or "")
    query = sorted(parse_qsl(url.query, keep_blank_values=True))
    return json.dumps([url[:3], query, json.loads(request.body or "{}")], sort_keys=True)


def _read(response: requests.Response, is_redirected: bool) -> Response:
    body = bytearray()
    for chunk in response.iter_content(MEGABYTE):
        body += chunk
        if len(body) > MOST_BYTES:
            limit = f"larger than the limit, {MOST_BYTES // MEGABYTE} MB"
            raise CannotSuggest(f"The response is {limit}. Ask the API for smaller pages.")
    headers = {k: v for k, v in response.headers.items() if k.lower() not in TRANSPORT_HEADERS}
    by_any_case = requests.structures.CaseInsensitiveDict(headers)
    return Response(response.status_code, by_any_case, bytes(body), response.request, is_redirected)
