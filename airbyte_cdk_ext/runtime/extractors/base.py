"""What every extractor of ours offers, whatever it takes from a page."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import chain
from typing import ClassVar, TypeGuard

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from ...models import OnLoss
from ..component import Component, ExtractorTraits, PathOption, Planned, Planning, Segments
from ..decoding.decoders import is_plain_json
from ..page import DocumentSource, DocumentStage, PageRules
from ..paths import Path, overlaps_a_later_group
from ..stages.field_move import FieldMove
from ..stages.json_text import JSON_TEXT_PATHS, JsonText
from ..stages.record_lookup import RecordLookup
from ..support import Json, adapter, as_member, is_overridden
from .plan import CustomReader, Plan, Reader, StagedReader

_PAGE_ITEMS = PathOption("page_items_path")
_PAGE_TOTAL = PathOption("page_total_path", one_place=True, may_be_empty=False)
_LOSS_OPTIONS = ("on_missing_path", "on_reported_errors", "on_unread_pages")


@dataclass
class BaseExtractor(Component, Planned[Plan], RecordExtractor, ABC):
    PATHS: ClassVar[tuple[PathOption, ...]] = (_PAGE_ITEMS, _PAGE_TOTAL, JSON_TEXT_PATHS)
    ENUMS: ClassVar[tuple[tuple[str, type[Enum]], ...]] = tuple((n, OnLoss) for n in _LOSS_OPTIONS)

    page_items_path: Segments | None = field(default=None, kw_only=True)
    page_total_path: Segments | None = field(default=None, kw_only=True)
    on_missing_path: OnLoss | None = field(default=None, kw_only=True)
    on_reported_errors: OnLoss | None = field(default=None, kw_only=True)
    on_unread_pages: OnLoss | None = field(default=None, kw_only=True)
    json_text_paths: Sequence[Segments] | None = field(default=None, kw_only=True)
    lookups: Sequence[RecordLookup] | None = field(default=None, kw_only=True)
    field_moves: Sequence[FieldMove] | None = field(default=None, kw_only=True)

    @abstractmethod
    def own_reader(self, planning: Planning) -> Reader:
        """The reader for the extractor's own work, without `lookups` and `field_moves`."""

    @abstractmethod
    def record_roots(self) -> list[Path]:
        """Every record comes from under one of these paths."""

    @abstractmethod
    def extractor_traits(self) -> ExtractorTraits: ...

    def extract_records(self, response: requests.Response) -> Iterable[Json]:
        return chain.from_iterable(self.current_plan().batches(response))

    def make_plan(self, planning: Planning) -> Plan:
        decoder, context, traits = self.page_decoder(), self.stream_context, self.extractor_traits()
        planning = replace(planning, decoder=decoder)
        source = DocumentSource(decoder, planning)
        chosen = {name: getattr(self, name) for name in _LOSS_OPTIONS}
        items = None if self.page_items_path is None else planning.path(self, _PAGE_ITEMS)
        rules = PageRules(
            context=context,
            choices={name: each and as_member(OnLoss, each, name) for name, each in chosen.items()},
            total_path=planning.path(self, _PAGE_TOTAL) or None,
            document_stages=tuple(self._document_stages(planning)),
            page_items_path=items,
            traits=traits,
        )
        return Plan(rules, self.reader(planning), source, items is not None or is_ours(self))

    def _document_stages(self, planning: Planning) -> Iterable[DocumentStage]:
        if self.json_text_paths:
            yield JsonText(planning.paths(self, JSON_TEXT_PATHS), self.stream_context.warnings)

    def record_stages(self) -> list[RecordLookup | FieldMove]:
        return [*(self.lookups or ()), *(self.field_moves or ())]

    def reader(self, planning: Planning) -> Reader:
        decoder = self.page_decoder()
        planning = replace(planning, decoder=decoder)
        if not (options := self.record_stages()):
            return self.own_reader(planning)
        if also_read := self.read_by_stages():
            is_shared = overlaps_a_later_group([also_read, self.record_roots()])[0]
            documents = planning.documents.unless(is_shared)
            planning = replace(planning, follows_documents=True, documents=documents)
        source, traits = DocumentSource(decoder, planning), self.extractor_traits()
        stages = tuple(each.stage(planning) for each in options)
        return StagedReader(
            reader=self.own_reader(planning),
            stages=stages,
            source=source if also_read else None,
            takes=source.ownership.unless(traits.combines or traits.runs_other_code),
        )

    def page_decoder(self) -> Decoder:
        return self.decoder  # type: ignore[attr-defined,no-any-return]

    def with_decoder(self, decoder: Decoder) -> "BaseExtractor":
        """A copy that reads with this decoder, unless the extractor was given one of its own."""
        if is_plain_json(decoder) or not is_plain_json(self.page_decoder()):
            return self
        return adapter.copy_with(self, decoder=decoder)

    def read_by_stages(self) -> list[Path]:
        return [lookup.candidates_path() for lookup in self.lookups or ()]


_EXTRACT_RECORDS = BaseExtractor.extract_records


def is_ours(extractor: RecordExtractor) -> TypeGuard[BaseExtractor]:
    """False for a user's own extractor, and for a subclass of ours with its own method."""
    return not is_overridden(extractor, "extract_records", _EXTRACT_RECORDS)


def reader_of(extractor: RecordExtractor, planning: Planning) -> Reader:
    if is_ours(extractor):
        return extractor.reader(planning)
    return CustomReader(extractor, planning.has_several_readers)


def paths_read_by(extractor: RecordExtractor) -> list[Path]:
    """Everything that the extractor reads from the documents lies under one of these paths."""
    return extractor.record_roots() + extractor.read_by_stages() if is_ours(extractor) else []


def traits_of(extractor: RecordExtractor) -> ExtractorTraits:
    return extractor.extractor_traits() if is_ours(extractor) else _custom_traits(extractor)


def _custom_traits(extractor: RecordExtractor) -> ExtractorTraits:
    own = ExtractorTraits(
        sources=(("the extractor", type(extractor).__name__),),
        decoders=(getattr(extractor, "decoder", None),),
        runs_other_code=True,
    )
    branches = getattr(extractor, "extractors", None)
    return own.merged_with_children(map(_custom_traits, branches if type(branches) is list else ()))
