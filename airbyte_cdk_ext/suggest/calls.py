"""The only module of `suggest` that calls the API. It holds every limit on those calls."""

import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures import TimeoutError as Unfinished
from contextlib import suppress
from datetime import datetime, timezone
from email.utils import parsedate_to_datetime
from urllib.parse import parse_qsl, urljoin, urlsplit

import requests

from ..manifest.files import MAX_DATA_BYTES, MEGABYTE
from .endpoint import origin_of
from .exchange import TRANSPORT_HEADERS, CannotSuggest, Response

MOST_TRIAL_CALLS = 10
# For one response, and for all the pages that are learnt from.
MOST_BYTES = MAX_DATA_BYTES
# In seconds: without any byte from the server, for a whole response, and for a Retry-After.
LONGEST_SILENCE, LONGEST_RESPONSE, LONGEST_WAIT = 20, 120, 120
_MOST_RETRIES, _MOST_REDIRECTS = 3, 5


class LeadsElsewhere(CannotSuggest):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} leads to another scheme, host or port, and suggest calls only the one that "
            "you gave. If you trust the other address, give that as the URL."
        )


class OutOfTrialCalls(Exception):
    pass


class Caller:
    """Calls one API, in one session, and remembers each response."""

    def __init__(self, url: str, may_retry: bool, show_progress: Callable[[str], None]) -> None:
        self._origin, self._may_retry, self._show_progress = (
            origin_of(url),
            may_retry,
            show_progress,
        )
        self._session = requests.Session()
        self._responses: dict[str, list[Response]] = {}
        self._calls = 0
        # The calls that tested a guess, and did not turn out to be pages.
        self._trials: set[tuple[str, int]] = set()

    @property
    def trial_calls_left(self) -> int:
        return MOST_TRIAL_CALLS - len(self._trials)

    @staticmethod
    def identity_of(request: requests.PreparedRequest) -> str:
        """Equal for requests that differ only in the order of their parameters or fields."""
        url = urlsplit(request.url or "")
        query = sorted(parse_qsl(url.query, keep_blank_values=True))
        return json.dumps([url[:3], query, json.loads(request.body or "{}")], sort_keys=True)

    def response_to(
        self, request: requests.PreparedRequest, repeat: int, is_trial: bool
    ) -> Response:
        """`repeat` counts earlier identical requests of the same read, as a scroll makes them."""
        identity = self.identity_of(request)
        known = self._responses.setdefault(identity, [])
        if not is_trial:
            self._trials.discard((identity, repeat))
        if repeat >= len(known):
            if is_trial and not self.trial_calls_left:
                raise OutOfTrialCalls
            if is_trial:
                self._trials.add((identity, repeat))
            self._calls += 1
            kind = "testing a guess" if is_trial else "reading a page"
            self._show_progress(f"Request {self._calls}: {kind}")
            known.append(self._with_retries(request))
        return known[repeat]

    def _with_retries(self, request: requests.PreparedRequest) -> Response:
        response = self._within_time(request)
        for _ in range(_MOST_RETRIES if self._may_retry else 0):
            wait = _retry_after(response)
            if wait is None:
                break
            if wait > LONGEST_WAIT:
                raise CannotSuggest(
                    f"The response has status {response.status}, and asks to wait {wait:.0f} "
                    f"seconds. suggest waits {LONGEST_WAIT} at most. Try again later."
                )
            self._show_progress(f"Request {self._calls}: the API asks to wait {wait:.0f} s")
            time.sleep(wait)
            response = self._within_time(request)
        return response

    def _within_time(self, request: requests.PreparedRequest) -> Response:
        """On a thread, since a server that sends a byte now and then never meets a timeout."""
        result: Future[Response] = Future()

        def call() -> None:
            try:
                result.set_result(self._following_redirects(request.copy()))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        try:
            return result.result(LONGEST_RESPONSE)
        except Unfinished:
            raise CannotSuggest(
                f"The response did not end within {LONGEST_RESPONSE} seconds."
            ) from None
        except requests.RequestException as error:
            # The error's own text has the URL in it, and the URL may hold a secret.
            raise CannotSuggest(_cause_of(error)) from None

    def _following_redirects(self, request: requests.PreparedRequest) -> Response:
        if origin_of(request.url or "") != self._origin:
            raise LeadsElsewhere("A link")
        request.prepare_cookies(self._session.cookies)
        settings = self._session.merge_environment_settings(request.url, {}, True, None, None)
        for _ in range(_MOST_REDIRECTS + 1):
            sent = self._session.send(
                request, timeout=LONGEST_SILENCE, allow_redirects=False, **settings
            )
            with sent:
                if sent.next is None:
                    return _read(sent)
            if origin_of(urljoin(sent.url, sent.next.url)) != self._origin:
                raise LeadsElsewhere(f"A redirect (status {sent.status_code})")
            request = sent.next
        raise CannotSuggest(f"The API redirects more than {_MOST_REDIRECTS} times. Check the URL.")


def _read(response: requests.Response) -> Response:
    too_large = CannotSuggest(
        f"The response is larger than the limit, {MOST_BYTES // MEGABYTE} MB. Ask the API for "
        "smaller pages."
    )
    length = response.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > MOST_BYTES:
        raise too_large
    body = bytearray()
    for chunk in response.iter_content(MEGABYTE):
        body += chunk
        if len(body) > MOST_BYTES:
            raise too_large
    headers = {k: v for k, v in response.headers.items() if k.lower() not in TRANSPORT_HEADERS}
    return Response(
        response.status_code, requests.structures.CaseInsensitiveDict(headers), bytes(body)
    )


def _retry_after(response: Response) -> float | None:
    """In seconds. None when the response does not ask for a retry."""
    text = response.headers.get("Retry-After", "").strip() if response.status >= 400 else ""
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(text) - datetime.now(timezone.utc)).total_seconds())
    return None


def _cause_of(error: requests.RequestException) -> str:
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        return f"The server sent nothing for {LONGEST_SILENCE} seconds, so suggest gave up."
    if isinstance(error, requests.exceptions.SSLError):
        return "The TLS connection failed. Check the server's certificate, and the URL's scheme."
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "The response was cut short: the connection closed before its end."
    if isinstance(error, requests.ConnectionError):
        return (
            "The server cannot be reached, or closed the connection. Check the host and the port."
        )
    return f"The request failed ({type(error).__name__}). Check the URL and the headers."
