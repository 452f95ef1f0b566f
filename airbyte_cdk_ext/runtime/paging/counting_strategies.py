"""OffsetIncrement and PageIncrement, changed to count the items that the API pages."""

from abc import abstractmethod
from collections.abc import Mapping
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

from ..page import Page, page_of, report_unread_pages
from ..support import DefinitionError, Json, Problem, adapter, is_overridden
from .count_warnings import warn_and_summarize, warn_of_page_items
from .cursor_strategy import paginators_decoder
from .history import PreviousPage, check_page, remember, take_previous

UNION_GUARD = Problem(
    headline='CombinedExtractor mode "union" is not supported with an OffsetIncrement paginator.',
    cause="The offset would advance by the sum of all branches, past records that were never read.",
    remedy="Set page_items_path to the list that the API pages, or use mode first_match.",
)


class _CountingStrategy(PaginationStrategy):
    """A mixin that comes before a stock strategy.

    It gives the right page size to the stock strategy, which then computes the token.
    """

    def next_page_token(
        self,
        response: requests.Response,
        last_page_size: int,
        last_record: Record | None,
        last_page_token_value: Any = None,
        page_size_override: int | None = None,
        stream_slice: StreamSlice | None = None,
    ) -> Any:
        def stock_token(size: int) -> Json:
            stock: Any = super(_CountingStrategy, self)
            newer = adapter.given(page_size_override=page_size_override)
            return stock.next_page_token(
                response, size, last_record, last_page_token_value, **newer
            )

        check_page(self, response, last_page_token_value)
        page = page_of(response)
        if page.counts is None:
            return self._after_page(page, response, stock_token(last_page_size))
        previous = take_previous(self, last_page_token_value)
        asked = page_size_override or self._requested_page_size(response, page)
        page_size, items = asked if isinstance(asked, int) else None, page.page_items
        # An API may leave the list out of the empty page that follows its last.
        is_past_the_end = previous and previous.had_page_items and not page.counts.innermost
        is_exact = items is not None and bool(is_past_the_end or not items.missed)
        size = items.count if items and is_exact else page.size(page_size)
        adapter.leave_stock_count(response, size)
        this = PreviousPage(stock_token(size), had_page_items=is_exact)
        warn_of_page_items(page, page.counts, size)
        if not is_exact:
            this = warn_and_summarize(response, this.token, size, page_size, previous)
        remember(self, this)
        return self._after_page(page, response, this.token)

    def _after_page(self, page: Page, response: requests.Response, token: Json) -> Json:
        if token is not None:
            page.hand_over_to_next_page()
        # A user's subclass may go on where we would stop.
        elif not is_overridden(self, "next_page_token", _CountingStrategy.next_page_token):
            report_unread_pages(page, response)
        return token

    @abstractmethod
    def _requested_page_size(self, response: requests.Response, page: Page) -> object: ...


@dataclass
class OffsetIncrement(_CountingStrategy, strategies.OffsetIncrement):
    # Older CDKs require it.
    extractor: RecordExtractor | None = None

    def __post_init__(self, parameters: Mapping[str, Json]) -> None:
        super().__post_init__(parameters)
        self.decoder = decoder_for_page_size(self)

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
    if "response" not in str(strategy.page_size):
        return NoopDecoder()
    return paginators_decoder(strategy.decoder)


@dataclass
class PageIncrement(_CountingStrategy, strategies.PageIncrement):
    def _requested_page_size(self, response: requests.Response, page: Page) -> object:
        return self.get_page_size()
