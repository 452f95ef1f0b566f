"""The counting strategies, given the number of things that the API paged."""

from dataclasses import dataclass
from typing import Any

import requests
from airbyte_cdk.sources.declarative.decoders.noop_decoder import NoopDecoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.declarative.requesters.paginators import strategies
from airbyte_cdk.sources.types import Record, StreamSlice

from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.runtime.errors import DefinitionError, Problem, counted
from airbyte_cdk_ext.runtime.page import PageCounts, counts_on

UNION_GUARD = Problem(
    headline='CombinedExtractor mode "union" is not supported with an OffsetIncrement paginator.',
    cause="The offset would advance by the sum of all branches, past records that were never read.",
    remedy="Set page_items_path to the list that the API pages, or use mode first_match.",
)
SET_PAGE_ITEMS_PATH = "Set page_items_path on the extractor to the list that the API pages."


class _TokenAfterBarrenPage(int):
    """A token that remembers its page, since a strategy serves many slices and must not."""

    digest: int


class _CountingStrategy:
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
            override = (
                {} if page_size_override is None else {"page_size_override": page_size_override}
            )
            stock: Any = super(_CountingStrategy, self)
            return stock.next_page_token(
                response, size, last_record, last_page_token_value, **override
            )

        counts = counts_on(response)
        if counts is None:
            return stock_token(last_page_size)
        page_size = self._checked_page_size(counts, response, page_size_override)
        size = counts.size(page_size)
        versions.leave_stock_count(response, size)
        token = stock_token(size)
        if token is None or not _may_be_only_envelopes(counts, page_size):
            return token
        return _unless_repeated(token, last_page_token_value, counts, response)

    def _checked_page_size(
        self, counts: PageCounts, response: requests.Response, override: int | None
    ) -> int | None:
        """The size that this page asked for, when the count depends on it."""
        outer_counts = [count for part in counts.walk() for count in part.outer_counts]
        if counts.page_items is not None or not outer_counts:
            return None
        page_size = self._requested_page_size(response) if override is None else override
        if not isinstance(page_size, int) or not page_size:
            return None
        if max(outer_counts) > page_size:
            counts.warnings.once(
                "overfull page",
                f"A page holds {counted(max(outer_counts), 'parent')}, more than the page_size of "
                f"{page_size}, so the paginator may count the wrong level. {SET_PAGE_ITEMS_PATH}",
            )
        return page_size

    def _requested_page_size(self, response: requests.Response) -> Any:
        raise NotImplementedError


def _may_be_only_envelopes(counts: PageCounts, page_size: int | None) -> bool:
    return any(
        part.has_objects and not part.innermost and page_size in part.outer_counts
        for part in counts.walk()
    )


def _unless_repeated(
    token: int, previous: Any, counts: PageCounts, response: requests.Response
) -> Any:
    digest = hash(response.content) if counts.streamed_digest is None else counts.streamed_digest
    if isinstance(previous, _TokenAfterBarrenPage) and previous.digest == digest:
        counts.warnings.once(
            "repeated page",
            "Paging stopped at a page that had no records and was the same as the one before. "
            + SET_PAGE_ITEMS_PATH,
        )
        return None
    marked = _TokenAfterBarrenPage(token)
    marked.digest = digest
    return marked


@dataclass
class OffsetIncrement(_CountingStrategy, strategies.OffsetIncrement):
    # Older CDKs require it.
    extractor: RecordExtractor | None = None

    def __post_init__(self, parameters: Any) -> None:
        super().__post_init__(parameters)
        self._skip_needless_decoding()

    def _skip_needless_decoding(self) -> None:
        if "response" not in str(self.page_size):
            self.decoder = NoopDecoder()

    def _checked_page_size(
        self, counts: PageCounts, response: requests.Response, override: int | None
    ) -> int | None:
        # Building refuses this already, wherever it can see the extractor and the paginator.
        if counts.page_items is None and any(part.is_union for part in counts.walk()):
            raise DefinitionError(UNION_GUARD, stream=counts.warnings.stream)
        return super()._checked_page_size(counts, response, override)

    def _requested_page_size(self, response: requests.Response) -> Any:
        return versions.offset_page_size(self, next(self.decoder.decode(response)))


@dataclass
class PageIncrement(_CountingStrategy, strategies.PageIncrement):
    def _requested_page_size(self, response: requests.Response) -> Any:
        return self.get_page_size()
