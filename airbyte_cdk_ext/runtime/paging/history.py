"""What the previous page of the slice being read was like.

The CDK passes only a token from one page to the next, and a strategy serves many slices at once.
But one thread reads a slice from its first page to its last, so the memory is the thread's.
"""

import threading
import zlib
from typing import Any, NamedTuple

import requests

from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.misses import report_empty_page
from airbyte_cdk_ext.runtime.page import state_of


class PreviousPage(NamedTuple):
    # The token that it gave, by which the next page knows that it is the next.
    token: Any
    digest: tuple[int, int] | None = None
    # Several parents gave more records than the page_size, and the records were counted.
    overshot: bool = False
    had_page_items: bool = False
    # When the API began to repeat this page, by the monotonic clock.
    repeats_since: float | None = None


class _ByStrategy(threading.local):
    def __init__(self) -> None:
        self.pages: dict[int, PreviousPage] = {}


_this_thread = _ByStrategy()


def take_previous(strategy: object, token: Any) -> PreviousPage | None:
    """The page that gave the token which the present page was requested with."""
    previous = _this_thread.pages.pop(id(strategy), None)
    return previous if previous and previous.token == token else None


def remember(strategy: object, page: PreviousPage) -> None:
    if page.token is not None:
        _this_thread.pages[id(strategy)] = page


def digest_of(response: requests.Response) -> tuple[int, int] | None:
    """The body's size and checksum. None for a stream that a user's decoder has read."""
    if not adapter.is_buffered(response):
        return state_of(response).streamed_digest
    body = response.content
    return (len(body), zlib.crc32(body)) if isinstance(body, bytes) else None


def check_later_page(response: requests.Response, token: Any, initial_token: Any) -> None:
    if token is None or token == initial_token or response.status_code != 200:
        return
    state = state_of(response)
    is_buffered = adapter.is_buffered(response)
    if not response.content if is_buffered else state.streamed_digest == (0, 0):
        report_empty_page(state)
