"""Warnings for a page on which the paginator may have counted the wrong list."""

from typing import cast

import requests

from ..page import Counts, Page, page_of
from ..support import Json, counted
from .history import PreviousPage, digest_of

SET_PAGE_ITEMS_PATH = "Set page_items_path on the extractor to the list that the API pages."
# The key of one warning that both building and reading can give: it is unclear which list is paged.
UNCLEAR_LEVEL = "unclear level"
_CAPPED = (
    "A page held fewer parents than the page_size of {}, yet another followed, so the API caps its "
    "pages and records may have been skipped. Lower page_size. " + SET_PAGE_ITEMS_PATH
)
_UNCLEAR = (
    "With a page_size that is unset or 1, the paginator cannot tell whether the API pages the "
    "records or what holds them, and may skip records. " + SET_PAGE_ITEMS_PATH
)
_REPEATED = (
    "Paging stopped at a page that had no records and was the same as the one before. "
    + SET_PAGE_ITEMS_PATH
)


def warn_of_page_items(page: Page, counts: Counts, size: int) -> None:
    items = page.page_items
    if items is None:
        return
    if items.missed and (size or counts.innermost):
        remedy = "The path was not used, and the page's size was inferred. Correct the path."
        page.warn("page_items_path absent", f"{items.describe_miss()} {remedy}")
    # XML cannot tell a list of one parent from a lone object.
    is_only_parent = items.path.under_xml and any(
        part.levels and part.levels[0].path.texts == items.path.texts for part in counts.walk()
    )
    if items.selected_a_lone_object and counts.innermost > 1 and not is_only_parent:
        page.warn(
            "lone object",
            f"page_items_path {items.path} found one object on a page of "
            f"{counted(counts.innermost, 'record')}, so the page counts as 1. Point it at "
            'the list that the API pages, or end it with "*" for that object\'s values.',
        )


def warn_and_summarize(
    response: requests.Response,
    token: Json,
    size: int,
    page_size: int | None,
    previous: PreviousPage | None,
) -> PreviousPage:
    """Warns about a page whose size had to be inferred, and returns what the next page must know of
    it.

    A result without a token ends the paging.
    """
    page = page_of(response)
    counts = cast(Counts, page.counts)
    outer = counts.outer_levels()
    # A page with more items than page_size but fewer parents should be the last. If another page
    # follows, the API limits the size of its pages.
    overshot = bool(page_size) and size > (page_size or 0) and max(outer, default=0) > 1
    outer += [counts.parents] if counts.is_union and page_size and size < page_size else []
    if page_size and max(outer, default=0) > page_size:
        page.warn(
            "overfull page",
            f"A page holds {counted(max(outer), 'parent')}, more than the page_size of "
            f"{page_size}, so the paginator may count the wrong level. {SET_PAGE_ITEMS_PATH}",
        )
    if previous and previous.overshot and counts.innermost:
        page.warn("capped page", _CAPPED.format(page_size))
    # Above an expander, building has warned of this already, unless it trusted page_items_path.
    is_unwarned = page.page_items is not None or not page.rules.traits.expands
    if (page_size or 0) < 2 and is_unwarned and any(count not in (0, size) for count in outer):
        page.warn(UNCLEAR_LEVEL, _UNCLEAR)
    digest = (
        digest_of(response) if token is not None and _only_envelopes(counts, page_size) else None
    )
    if digest and previous and digest == previous.digest:
        page.warn("repeated page", _REPEATED)
        return PreviousPage(None)
    return PreviousPage(token, digest, overshot)


def _only_envelopes(counts: Counts, page_size: int | None) -> bool:
    """Whether the page had exactly `page_size` objects and no record.

    Nulls do not count as such objects: a null is an item that failed.
    """
    empty = (part for part in counts.walk() if not part.innermost and not part.has_only_nulls())
    return any(page_size in part.possible_sizes() for part in empty)
