"""What the previous page of the slice being read was like.

The CDK passes only a token from one page to the next, and a strategy serves many slices at once.
But one thread reads a slice from its first page to its last, so the memory is the thread's.
"""

import threading
import zlib
from typing import NamedTuple

import requests
from airbyte_cdk.sources.declarative.requesters.paginators.strategies.pagination_strategy import (
    PaginationStrategy,
)

from ..page import Page, page_of, report_empty_page
from ..support import Json, adapter


class PreviousPage(NamedTuple):
    # The token that the page gave. The next page is recognised by being requested with this token.
    token: Json
    digest: tuple[int, int] | None = None
    # Several parents gave more records than the page_size, and the records were counted.
    overshot: bool = False
    had_page_items: bool = False
    # When the API began to repeat this page, by the monotonic clock.
    repeats_since: float | None = None


# For each strategy, by its id: the previous page, and the table header of the slice's first page.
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


def check_page(strategy: PaginationStrategy, response: requests.Response, token: Json) -> None:
    """Checks for the faults that only a later page can have.

    `token` is the token that requested this page.
    """
    page, is_first = page_of(response), token is None or token == strategy.initial_token
    _check_header(page, f"header of {id(strategy)}", is_first)
    is_buffered = adapter.is_buffered(response)
    is_empty = not response.content if is_buffered else page.body.digest == (0, 0)
    if is_empty and not is_first and response.status_code == 200:
        report_empty_page(page)


def _check_header(page: Page, key: str, is_first: bool) -> None:
    if is_first:
        vars(_this_thread).pop(key, None)
    headers = (part.header for part in page.counts.that_gave_records()) if page.counts else ()
    header = next(filter(None, headers), None)
    if header and vars(_this_thread).setdefault(key, header) != header:
        # They may be a record's values, so the names are not shown.
        page.warn(
            "other header",
            "A later page's table starts with other names than the first page's. If only the first "
            "page has a header row, a row was just taken for one: name the columns with "
            "column_names in table_columns, and filter the header out.",
        )
