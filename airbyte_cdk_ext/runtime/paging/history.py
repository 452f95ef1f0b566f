"""What the previous page of the slice being read was like.

The CDK passes only a token from one page to the next, and a strategy serves many slices at once.
But one thread reads a slice from its first page to its last, so the memory is the thread's.
"""

import threading
import zlib
from typing import NamedTuple

import requests

from ..page import page_of, report_empty_page
from ..support import Json, adapter


class PreviousPage(NamedTuple):
    # The token that it gave, by which the next page knows that it is the next.
    token: Json
    digest: tuple[int, int] | None = None
    # Several parents gave more records than the page_size, and the records were counted.
    overshot: bool = False
    had_page_items: bool = False
    # When the API began to repeat this page, by the monotonic clock.
    repeats_since: float | None = None


# By the id of a strategy, its last page.
_this_thread = threading.local()


def take_previous(strategy: object, token: Json) -> PreviousPage | None:
    """The page that gave the token which the present page was requested with."""
    previous: PreviousPage | None = vars(_this_thread).pop(str(id(strategy)), None)
    return previous if previous and previous.token == token else None


def remember(strategy: object, page: PreviousPage) -> None:
    if page.token is not None:
        vars(_this_thread)[str(id(strategy))] = page


def digest_of(response: requests.Response) -> tuple[int, int] | None:
    """The body's size and checksum. None for a stream that a user's decoder has read."""
    if not adapter.is_buffered(response):
        return page_of(response).body.digest
    body = response.content
    return (len(body), zlib.crc32(body)) if isinstance(body, bytes) else None


def check_later_page(response: requests.Response, token: Json, initial_token: Json) -> None:
    if token is None or token == initial_token or response.status_code != 200:
        return
    is_buffered = adapter.is_buffered(response)
    if not response.content if is_buffered else digest_of(response) == (0, 0):
        report_empty_page(page_of(response))
