"""The counting strategies, given the number of things that the API paged."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.decoders.noop_decoder import NoopDecoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.declarative.requesters.paginators import strategies
from airbyte_cdk.sources.declarative.requesters.paginators.strategies.pagination_strategy import (
    PaginationStrategy,
)
from airbyte_cdk.sources.types import Record, StreamSlice

from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.errors import DefinitionError, Problem
from airbyte_cdk_ext.runtime.page import state_of
from airbyte_cdk_ext.runtime.paging.cursor_strategy import paginators_decoder
from airbyte_cdk_ext.runtime.paging.doubts import (
    SET_PAGE_ITEMS_PATH,
    doubts_about_inference,
    doubts_about_page_items,
    overshoots,
)
from airbyte_cdk_ext.runtime.paging.history import (
    PreviousPage,
    check_later_page,
    digest_of,
    remember,
    take_previous,
)

UNION_GUARD = Problem(
    headline='CombinedExtractor mode "union" is not supported with an OffsetIncrement paginator.',
    cause="The offset would advance by the sum of all branches, past records that were never read.",
    remedy="Set page_items_path to the list that the API pages, or use mode first_match.",
)


class _CountingStrategy(PaginationStrategy):
    """Goes before a stock strategy, which still does the arithmetic."""

    def next_page_token(
        self,
        response: requests.Response,
        last_page_size: int,
        last_record: Record | None,
        last_page_token_value: Any = None,
        page_size_override: int | None = None,
        stream_slice: StreamSlice | None = None,
    ) -> Any:
        def stock_token(size: int) -> Any:
            # Older CDKs neither take nor pass an override.
            more = {} if page_size_override is None else {"page_size_override": page_size_override}
            stock: Any = super(_CountingStrategy, self)
            return stock.next_page_token(response, size, last_record, last_page_token_value, **more)

        check_later_page(response, last_page_token_value, self.initial_token)
        counts = state_of(response).counts
        if counts is None:
            return stock_token(last_page_size)
        previous = take_previous(self, last_page_token_value)
        page_size = page_size_override or self._requested_page_size(response, counts)
        page = _CountedPage(response, counts, page_size, previous)
        adapter.leave_stock_count(response, page.size)
        remember(self, this := page.giving(stock_token(page.size)))
        return this.token

    @abstractmethod
    def _requested_page_size(self, response: requests.Response, counts: PageCounts) -> Any: ...


class _CountedPage:
    def __init__(
        self,
        response: requests.Response,
        counts: PageCounts,
        page_size: Any,
        previous: PreviousPage | None,
    ) -> None:
        self._response, self._counts, self._previous = response, counts, previous
        self._state = state_of(response)
        self._page_size = page_size if isinstance(page_size, int) else None
        items = counts.page_items
        # An API may leave the list out of the empty page that follows its last.
        is_past_the_end = bool(previous and previous.had_page_items) and not counts.innermost
        self._is_exact = items is not None and (not items.missed or is_past_the_end)
        self.size = items.count if items and self._is_exact else counts.size(self._page_size)

    def giving(self, token: Any) -> PreviousPage:
        """This page as the next will know it. Its token is None if paging must end here."""
        counts, size, page_size = self._counts, self.size, self._page_size
        doubts = list(doubts_about_page_items(counts, size, self._state.under_xml))
        if not self._is_exact:
            doubts += doubts_about_inference(counts, size, page_size, self._previous)
        for key, message in doubts:
            self._state.warn(key, message)
        if self._is_exact or token is None:
            return PreviousPage(token, had_page_items=self._is_exact)
        digest = digest_of(self._response) if counts.may_be_only_envelopes(page_size) else None
        if digest and self._previous and digest == self._previous.digest:
            self._state.warn(
                "repeated page",
                "Paging stopped at a page that had no records and was the same as the one before. "
                + SET_PAGE_ITEMS_PATH,
            )
            return PreviousPage(None)
        return PreviousPage(token, digest, overshoots(counts, size, page_size))


@dataclass
class OffsetIncrement(_CountingStrategy, strategies.OffsetIncrement):
    # Older CDKs require it.
    extractor: RecordExtractor | None = None

    @classmethod
    def from_stock(cls, stock: strategies.OffsetIncrement) -> "OffsetIncrement":
        return adapter.recast(stock, cls, decoder=_decoder_for_page_size(stock))

    def __post_init__(self, parameters: Any) -> None:
        super().__post_init__(parameters)
        self.decoder = _decoder_for_page_size(self)

    def _requested_page_size(self, response: requests.Response, counts: PageCounts) -> Any:
        # Building refuses this already, wherever it can see the extractor and the paginator.
        if counts.page_items is None and any(part.is_union for part in counts.walk()):
            warnings = state_of(response).warnings
            raise DefinitionError(UNION_GUARD, stream=warnings.stream if warnings else None)
        if isinstance(self.page_size, int):
            return self.page_size
        return adapter.offset_page_size(self, next(self.decoder.decode(response), {}))


def _decoder_for_page_size(strategy: strategies.OffsetIncrement) -> Decoder:
    """Older CDKs decode each page for the page_size, whether or not it reads the response."""
    if "response" not in str(strategy.page_size):
        return NoopDecoder()
    return paginators_decoder(strategy.decoder)


@dataclass
class PageIncrement(_CountingStrategy, strategies.PageIncrement):
    def _requested_page_size(self, response: requests.Response, counts: PageCounts) -> Any:
        return self.get_page_size()
