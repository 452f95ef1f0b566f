"""What every extractor of ours does with a page, whatever it takes from it."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, Protocol, cast

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime import adapter, decoding, paths
from airbyte_cdk_ext.runtime.context import Component
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.misses import report_misses
from airbyte_cdk_ext.runtime.options import as_member, is_overridden
from airbyte_cdk_ext.runtime.page import state_of
from airbyte_cdk_ext.runtime.reading import Batches, Page
from airbyte_cdk_ext.runtime.stages.field_move import FieldMove
from airbyte_cdk_ext.runtime.stages.json_text import json_text_reader
from airbyte_cdk_ext.runtime.stages.record_lookup import RecordLookup
from airbyte_cdk_ext.runtime.stages.reshaping import Reshaping
from airbyte_cdk_ext.runtime.traits import ExtractorTraits


class Reader(Protocol):
    """An extractor, ours or a user's, as the extractor that holds it sees it."""

    def read_batches(self, page: Page, counts: PageCounts) -> Batches: ...

    def is_present_on(self, page: Page, skip_empty: bool) -> bool: ...

    def paths_read(self) -> list[paths.Path]:
        """All that it reads of the page's shared documents lies under one of these paths."""

    def extractor_traits(self) -> ExtractorTraits: ...


@dataclass
class BaseExtractor(Component, RecordExtractor, ABC):
    """A subclass supplies the abstract methods, and calls `prepare_options` when it is built."""

    page_items_path: Sequence[paths.Segment] | None = field(default=None, kw_only=True)
    on_missing_path: OnMissingPath | None = field(default=None, kw_only=True)
    json_text_paths: Sequence[Sequence[paths.Segment]] | None = field(default=None, kw_only=True)
    lookups: Sequence[RecordLookup] | None = field(default=None, kw_only=True)
    field_moves: Sequence[FieldMove] | None = field(default=None, kw_only=True)

    # A user's subclass may have a constructor that never sets these.
    _page_items_path = None
    _json_text_paths = None

    @abstractmethod
    def select_batches(self, page: Page, counts: PageCounts) -> Batches:
        """The extractor's own work. It notes in `counts` what it finds."""

    @abstractmethod
    def is_present_on(self, page: Page, skip_empty: bool) -> bool:
        """Whether it would win a `first_present`."""

    @abstractmethod
    def record_roots(self) -> list[paths.Path]:
        """Every record comes from under one of these paths."""

    @abstractmethod
    def extractor_traits(self) -> ExtractorTraits: ...

    def extract_records(self, response: requests.Response) -> Iterable[Any]:
        return chain.from_iterable(self._read_response(response))

    def read_batches(self, page: Page, counts: PageCounts) -> Batches:
        if not (self.lookups or self.field_moves):
            return self.select_batches(page, counts)
        reshaping = Reshaping(page, self.decoder_and_config()[0], self.lookups, self.field_moves)
        return reshaping.of(partial(self.select_batches, page, counts), self.record_roots())

    def paths_read(self) -> list[paths.Path]:
        if not self.lookups:
            return self.record_roots()
        return [*self.record_roots(), *(lookup.candidates_path() for lookup in self.lookups)]

    def decoder_and_config(self) -> tuple[Decoder, Config]:
        return self.decoder, self.config  # type: ignore[attr-defined]

    def with_decoder(self, decoder: Decoder) -> "BaseExtractor":
        """A copy that reads with this decoder, unless the extractor was given one of its own."""
        own = self.decoder_and_config()[0]
        if decoding.is_plain_json(decoder) or not decoding.is_plain_json(own):
            return self
        return adapter.recast(self, type(self), decoder=decoder)

    def prepare_options(self, parameters: Mapping[str, Any] | None) -> None:
        if self.on_missing_path is not None:
            self.on_missing_path = as_member(OnMissingPath, self.on_missing_path, "on_missing_path")
        if self.page_items_path is not None:
            self._page_items_path = paths.as_templates(
                self.page_items_path, parameters, "page_items_path"
            )
        if self.json_text_paths is not None:
            self._json_text_paths = paths.each_as_templates(
                self.json_text_paths, parameters, "json_text_paths"
            )

    def _read_response(self, response: requests.Response) -> Batches:
        context, counts = self.stream_context, PageCounts()
        decoder, config = self.decoder_and_config()
        items = self._page_items_path
        items_path = None if items is None else paths.resolve(items, config)
        texts = self._json_text_paths
        prepare = json_text_reader(texts, config, context) if texts else None
        page = Page(response, context.paginator_templates, prepare, items_path)
        yield from self.read_batches(page, counts)
        if items is not None and page.page_items is None:
            # Only users' extractors ran, and they decode for themselves.
            deque(page.documents(decoder), maxlen=0)
        counts.page_items = page.page_items
        state = state_of(response)
        # An override may reshape the records, so only an explicit count still holds for it.
        if items is not None or extracts_as_usual(self):
            state.counts = counts
        state.warnings = context.warnings
        state.on_missing_path = self.on_missing_path or context.on_missing_path
        state.under_xml = page.json is None and decoding.is_xml(decoder)
        if decoding.is_success(response):
            report_misses(page, counts, state, is_default=self.on_missing_path is None)


_EXTRACT_RECORDS = BaseExtractor.extract_records


def extracts_as_usual(extractor: object) -> bool:
    """False for a user's own extractor, and for a subclass of ours with its own method."""
    return not is_overridden(extractor, "extract_records", _EXTRACT_RECORDS)


@dataclass(frozen=True)
class UsersExtractor:
    """An extractor whose `extract_records` is not ours. It is counted as it yields."""

    extractor: RecordExtractor

    def read_batches(self, page: Page, counts: PageCounts) -> Batches:
        yield counting(self._records(page), counts)

    def _records(self, page: Page, peek: bool = False) -> Iterable[Any]:
        page.refuse_if_streamed(getattr(self.extractor, "decoder", None))
        return page.records_of(self.extractor, peek=peek)

    def is_present_on(self, page: Page, skip_empty: bool) -> bool:
        records = counting(self._records(page, peek=True), PageCounts())
        return any(record or not skip_empty for record in records)

    def paths_read(self) -> list[paths.Path]:
        return []  # It decodes for itself.

    def extractor_traits(self) -> ExtractorTraits:
        own = ExtractorTraits(
            sources=(("the extractor", type(self.extractor).__name__),),
            decoders=(getattr(self.extractor, "decoder", None),),
            runs_other_code=True,
        )
        branches = getattr(self.extractor, "extractors", None)
        inner = map(UsersExtractor, branches) if isinstance(branches, list) else ()
        return own.holding(branch.extractor_traits() for branch in inner)


def counting(records: Iterable[Any], counts: PageCounts) -> Iterator[Any]:
    for record in records:
        counts.opaque += 1
        if type(record) is adapter.PLACEHOLDER:
            counts.dropped += 1
        else:
            yield record


def reader_of(extractor: RecordExtractor) -> Reader:
    if extracts_as_usual(extractor):
        return cast(BaseExtractor, extractor)
    return UsersExtractor(extractor)
