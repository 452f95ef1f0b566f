"""OffsetIncrement and PageIncrement, changed to count the items that the API pages."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, cast

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.decoders.noop_decoder import NoopDecoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.declarative.requesters.paginators import strategies
from airbyte_cdk.sources.declarative.requesters.paginators.strategies import pagination_strategy
from airbyte_cdk.sources.types import Record, StreamSlice

from . import adapter
from .adapter import is_overridden
from .conventions import SignKind, id_of
from .cursor_paging import (
    SIGNS_WITHOUT_TOKENS,
    PageTurn,
    begin_slice,
    has_same_body,
    paginators_decoder,
)
from .losses import Loss, LossKind, PreviousPage
from .messages import DefinitionError, Problem, counted
from .page import Counts, Page, page_of
from .values import Json

SET_PAGE_ITEMS_PATH = "Set page_items_path on the extractor to the list that the API pages."
# The key of one warning that both building and reading can give: it is unclear which list is paged.
UNCLEAR_LEVEL = "unclear level"
UNION_GUARD = Problem(
    headline='CombinedExtractor mode "union" is not supported with an OffsetIncrement paginator.',
    cause="The offset would advance by the sum of all branches, past records that were never read.",
    remedy="Set page_items_path to the list that the API pages, or use mode first_match.",
)


class _CountingStrategy(pagination_strategy.PaginationStrategy):
    """Gives a stock strategy the right page size. The signs then say which page is the last."""

    # Whether the token moves by the count, so that a wrong count skips records.
    _IS_AN_OFFSET: ClassVar[bool] = False

    @property
    def initial_token(self) -> Any:
        begin_slice(self)
        return cast(Any, super()).initial_token

    def next_page_token(
        self,
        response: requests.Response,
        last_page_size: int,
        last_record: Record | None,
        last_page_token_value: Any = None,
        page_size_override: int | None = None,
        stream_slice: StreamSlice | None = None,
    ) -> Any:
        turn = PageTurn(self, response, last_page_token_value)
        page = turn.page
        turn.report_if_empty(was_promised_by_a_token=False)
        asked = page_size_override or self._requested_page_size(response, page)
        page_size = asked if isinstance(asked, int) else None
        # A user's subclass may go on where we would stop, and stop where we would go on.
        is_ours = not is_overridden(self, "next_page_token", _CountingStrategy.next_page_token)
        if is_ours and turn.previous and _is_a_repeat(turn, turn.previous, last_record):
            return self._after_repeat(turn, turn.previous, page_size)
        size, overshot = last_page_size, False
        if page.counts:
            size, overshot = self._size_of(turn, page.counts, page_size)
            adapter.leave_stock_count(response, size)
        turn.count_items(None if page.rules.total_path else size)
        stock: Any = super()
        newer = adapter.given(page_size_override=page_size_override)
        token = stock.next_page_token(response, size, last_record, last_page_token_value, **newer)
        if is_ours and page.counts:
            token = self._as_signs_say(turn, token, last_page_token_value, size)
        if token is None:
            return turn.end([SignKind.flag] if is_ours else ())
        # A null is an item that failed, so two pages of nulls may be two pages.
        may_repeat = is_ours and not _has_only_nulls(page)
        is_repeated_by = partial(has_same_body, response) if may_repeat else None
        previous = PreviousPage(response, token, size, last_record, is_repeated_by, overshot)
        return turn.go_on(previous)

    def _as_signs_say(self, turn: PageTurn, token: Json, last_token: Json, size: int) -> Json:
        if token is None and not size:
            longer = _length_of_other_list(turn)
            return self._token_after(last_token, longer) if longer else None
        if token is None:
            # The server may send smaller pages than were asked for.
            return self._token_after(last_token, size) if turn.says_more() else None
        if _has_reached_the_total(turn, size):
            return None
        # An API that has no flag on its first page has none on later ones, so those cost nothing.
        if turn.previous is None or turn.state.has_flags:
            flags = turn.page.envelope.own_flags()
            turn.state.note_flags(bool(flags))
            if any(flag.ends_the_list for flag in flags) and not turn.says_more():
                return None
        return token

    def _size_of(self, turn: PageTurn, counts: Counts, page_size: int | None) -> tuple[int, bool]:
        """The page's size, and whether an offset that moves by that size may skip parents."""
        page, size = turn.page, turn.page.size(page_size)
        if page.page_items is not None:
            check_page_items(page, counts)
            # An API may leave the list out of the empty page that follows its last.
            is_left_out = page.has_found(page.page_items.path) and page.page_items.missed
            return 0 if is_left_out and not counts.innermost else size, False
        most = max(outer := counts.outer_levels(), default=0)
        _warn_if_unclear(page, counts, outer, size, page_size)
        if most and page_size and page_size != most and _pages_the_parents(turn, size == page_size):
            return page.envelope.length, False
        if self._IS_AN_OFFSET and turn.previous and turn.previous.overshot and counts.innermost:
            _report_miscount(
                page,
                f"A page held fewer parents than the page_size of {page_size}, yet another "
                "followed. So the API limits its pages, and the offset has skipped parents.",
            )
        if self._IS_AN_OFFSET and not page_size and 1 < most < size:
            _report_miscount(
                page,
                f"A page holds {counted(most, 'parent')} and {counted(size, 'record')}. With no "
                "page_size the offset moves by the records, which may skip parents.",
            )
        return size, bool(page_size and size > page_size and most > 1)

    def _after_repeat(self, turn: PageTurn, previous: PreviousPage, page_size: int | None) -> Json:
        """Some servers answer every page past the end with the last one."""
        counts, is_first = page_of(previous.response).counts, turn.state.pages_read == 1
        seen = "The API has more pages, which are not read: it sent the same page twice, and"
        if sign := turn.sign_on_previous_page():
            seen = f"{seen} that page says at {sign} that there is more."
        elif is_first and previous.size == page_size and (counts is None or counts.innermost):
            seen = f"{seen} that page is the first, and is full. So the token had no effect."
        elif is_first and previous.token == 1 and not self._IS_AN_OFFSET:
            # The API may count its pages from 1, so that page 2 is the next.
            return turn.go_on(previous._replace(token=2))
        else:
            return turn.end()
        remedy = "Check the paginator's page_token_option, and the number of the API's first page."
        return turn.end_at_a_repeat(seen, remedy)

    @abstractmethod
    def _token_after(self, last_token: Json, size: int) -> Json: ...

    @abstractmethod
    def _requested_page_size(self, response: requests.Response, page: Page) -> object: ...


@dataclass
class OffsetIncrement(_CountingStrategy, strategies.OffsetIncrement):
    # Older CDKs require it.
    extractor: RecordExtractor | None = None
    _IS_AN_OFFSET: ClassVar[bool] = True

    def __post_init__(self, parameters: Mapping[str, Json]) -> None:
        super().__post_init__(parameters)
        self.decoder = decoder_for_page_size(self)

    def _token_after(self, last_token: Json, size: int) -> Json:
        return (last_token or 0) + size

    def _requested_page_size(self, response: requests.Response, page: Page) -> object:
        # Building refuses this already, wherever it can see the extractor and the paginator.
        is_union = page.counts and any(part.is_union for part in page.counts.walk())
        if is_union and page.page_items is None:
            raise DefinitionError(UNION_GUARD, stream=page.rules.context.warnings.stream)
        if isinstance(self.page_size, int):
            return self.page_size
        return adapter.offset_page_size(self, next(self.decoder.decode(response), {}))


def decoder_for_page_size(strategy: strategies.OffsetIncrement) -> Decoder:
    """Older CDKs decode each page for the page_size, whether or not it reads the response."""
    reads_it = "response" in str(strategy.page_size)
    return paginators_decoder(strategy.decoder) if reads_it else NoopDecoder()


@dataclass
class PageIncrement(_CountingStrategy, strategies.PageIncrement):
    def _token_after(self, last_token: Json, size: int) -> Json:
        return (self.start_from_page if last_token is None else last_token) + 1

    def _requested_page_size(self, response: requests.Response, page: Page) -> object:
        return self.get_page_size()


def _is_a_repeat(turn: PageTurn, previous: PreviousPage, last_record: Record | None) -> bool:
    """The same body, or the same items in a body that differs by a time or a page's number."""
    if _has_only_nulls(page := turn.page):
        return False
    if turn.repeats_the_body:
        return True
    before, last_before = page_of(previous.response), getattr(previous.last_record, "data", None)
    ends_alike = last_record is not None and last_record.data == last_before
    if not (ends_alike and page.counts and before.counts):
        return False
    # Records that have no id may be equal by chance.
    return _have_ids(page.envelope.lists) and page.envelope.lists == before.envelope.lists


def _has_reached_the_total(turn: PageTurn, size: int) -> bool:
    """A later page must be short too, since some APIs cap their total at a round number."""
    state, page = turn.state, turn.page
    if state.total != state.items_read or (turn.previous and size >= turn.previous.size):
        return False
    return page.own_lists == page.envelope.lists and not turn.says_more()


def _length_of_other_list(turn: PageTurn) -> int:
    """A list beside an empty page_items_path goes on, if it has new items that are wanted."""
    page = turn.page
    before = page_of(turn.previous.response) if turn.previous else None
    if page.page_items is None or not (page.counts and before and before.counts):
        return 0
    paged = [name for name in page.page_items.path.names if name != "*"]
    ways = ([name for name in way if name != "*"] for way in page.rules.traits.record_ways)
    if not any(way[: len(paged)] == paged[: len(way)] for way in ways):
        now, earlier = page.own_lists, before.own_lists
    elif turn.says_more():
        now, earlier = page.envelope.lists_beside(), before.envelope.lists_beside()
    else:
        return 0
    known = [_identity(item) for items in earlier for item in items]
    new = (items for items in now if any(_identity(item) not in known for item in items))
    return max(map(len, new), default=0)


def _identity(item: Json) -> Json:
    return (type(item) is dict and id_of(item)) or item


def _has_only_nulls(page: Page) -> bool:
    return page.counts is not None and any(part.has_only_nulls() for part in page.counts.walk())


def _pages_the_parents(turn: PageTurn, records_fill_the_page: bool) -> bool:
    """A sign beside the parents, or a total, says that the parents are what the API pages."""
    envelope = turn.page.envelope
    if records_fill_the_page and not _have_ids(envelope.lists):
        return False  # The parents may be only groups of the paged records.
    more = envelope.sign_of_more(turn.state.items_read, SIGNS_WITHOUT_TOKENS)
    return turn.state.total is not None or (more is not None and not more.is_inside_parent)


def _have_ids(lists: list[list[Json]]) -> bool:
    return any(type(items[0]) is dict and id_of(items[0]) is not None for items in lists)


def check_page_items(page: Page, counts: Counts) -> None:
    items = page.page_items
    if items is None or not counts.innermost:
        return
    # XML cannot tell a list of one parent from a lone object.
    is_only_parent = items.path.under_xml and any(
        part.levels and part.levels[0].path.texts == items.path.texts for part in counts.walk()
    )
    if items.missed:
        _report_miscount(page, f"A page has records, but {items.describe_miss()}")
    elif items.selected_a_lone_object and counts.innermost > 1 and not is_only_parent:
        _report_miscount(
            page,
            f"page_items_path {items.path} found one object on a page of "
            f"{counted(counts.innermost, 'record')}, so the page counts as 1. To count that "
            'object\'s values, end the path with "*".',
        )


def _report_miscount(page: Page, seen: str) -> None:
    page.report(Loss(LossKind.miscounted_page, "miscounted page", seen, SET_PAGE_ITEMS_PATH))


def _warn_if_unclear(
    page: Page, counts: Counts, outer: list[int], size: int, page_size: int | None
) -> None:
    if counts.is_union and page_size and size < page_size:
        outer = [*outer, counts.parents]
    if page_size and max(outer, default=0) > page_size:
        page.warn(
            "overfull page",
            f"A page holds {counted(max(outer), 'parent')}, more than the page_size of "
            f"{page_size}, so the paginator may count the wrong level. {SET_PAGE_ITEMS_PATH}",
        )
    # Above an expander, building has warned of this already.
    is_unwarned = (page_size or 0) < 2 and not page.rules.traits.expands
    if is_unwarned and any(count not in (0, size) for count in outer):
        page.warn(
            UNCLEAR_LEVEL,
            "With a page_size that is unset or 1, the paginator cannot tell whether the API pages "
            f"the records or what holds them. {SET_PAGE_ITEMS_PATH}",
        )
