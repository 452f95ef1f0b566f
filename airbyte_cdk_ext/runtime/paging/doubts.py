"""Warnings for a page whose count may not be of what the API pages."""

from collections.abc import Iterator

from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.paging.history import PreviousPage
from airbyte_cdk_ext.runtime.wording import counted

SET_PAGE_ITEMS_PATH = "Set page_items_path on the extractor to the list that the API pages."
# Building and reading can both find that no count will tell the level; one warning is enough.
UNCLEAR_LEVEL = "unclear level"
LONE_OBJECT = "lone object"
Doubts = Iterator[tuple[str, str]]


def doubts_about_page_items(counts: PageCounts, size: int, under_xml: bool) -> Doubts:
    items = counts.page_items
    if items is None:
        return
    if items.missed and (size or counts.innermost):
        passed_over = "It was passed over, and the page's size was inferred. Correct the path."
        yield "page_items_path absent", f"{items.describe_miss()} {passed_over}"
    # XML cannot tell a list of one parent from a lone object.
    is_only_parent = under_xml and any(
        part.levels and part.levels[0].path.texts == items.path.texts for part in counts.walk()
    )
    if items.selected_a_lone_object and counts.innermost > 1 and not is_only_parent:
        yield (
            LONE_OBJECT,
            (
                f"page_items_path {items.path} found one object on a page of "
                f"{counted(counts.innermost, 'record')}, so the page counts as 1. Point it at "
                'the list that the API pages, or end it with "*" for that object\'s values.'
            ),
        )


def doubts_about_inference(
    counts: PageCounts, size: int, page_size: int | None, previous: PreviousPage | None
) -> Doubts:
    outer = counts.all_outer_levels()
    if counts.is_union and page_size and size < page_size:
        outer.append(counts.parents)
    if page_size and max(outer, default=0) > page_size:
        yield (
            "overfull page",
            (
                f"A page holds {counted(max(outer), 'parent')}, more than the page_size of "
                f"{page_size}, so the paginator may count the wrong level. {SET_PAGE_ITEMS_PATH}"
            ),
        )
    if previous and previous.overshot and counts.innermost:
        yield (
            "capped page",
            (
                f"A page held fewer parents than the page_size of {page_size}, yet another "
                "followed, so the API caps its pages and records may have been skipped. Lower "
                "page_size. " + SET_PAGE_ITEMS_PATH
            ),
        )
    # Above an expander, building has warned of this already, unless it trusted page_items_path.
    is_unwarned = counts.page_items is not None or not any(part.expands for part in counts.walk())
    if (page_size or 0) < 2 and is_unwarned and any(count not in (0, size) for count in outer):
        yield (
            UNCLEAR_LEVEL,
            (
                "With a page_size that is unset or 1, the paginator cannot tell whether the API "
                "pages the records or what holds them, and may skip records. " + SET_PAGE_ITEMS_PATH
            ),
        )


def overshoots(counts: PageCounts, size: int, page_size: int | None) -> bool:
    """Whether the page is the last, unless the API sends fewer parents than it is asked for."""
    if not page_size or size <= page_size:
        return False
    return any(count > 1 for count in counts.all_outer_levels())
