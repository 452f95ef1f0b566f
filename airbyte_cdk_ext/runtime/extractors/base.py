"""The base of our extractors, and of those that wrap other extractors."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import partial
from itertools import chain
from numbers import Number
from typing import ClassVar, TypeGuard

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.types import Config, Record

from ...models import OnLoss
from .. import adapter
from ..adapter import is_overridden
from ..component import (
    BuildContext,
    Component,
    ExtractorTraits,
    PathOption,
    PlanCache,
    Surroundings,
)
from ..decoding.decoders import JsonDecoder, is_plain_json
from ..losses import Warnings
from ..messages import TEXT_HINT, ExtractionError, kind_of
from ..page import Counts, DocumentSource, Page, PageRules, page_of
from ..paths import Parameters, Path, Segments
from ..paths.path import overlaps_a_later_group
from ..stages.field_move import FieldMove
from ..stages.json_text import JSON_TEXT_PATHS, JsonText
from ..stages.record_lookup import RecordLookup
from ..values import SEQUENCES, Json, followed_by, looks_like_json
from .plan import CustomReader, Plan, Reader, StagedReader

_PAGE_ITEMS = PathOption("page_items_path")
_PAGE_TOTAL = PathOption("page_total_path", one_place=True, may_be_empty=False)
LOSS_OPTIONS = ("on_missing_path", "on_reported_errors", "on_unread_pages")
_NULL_DROPPED = (
    "was dropped, since a record must be an object. If the API sends nulls for failures, look for "
    "an error field in the response."
)


@dataclass
class BaseExtractor(Component, PlanCache[Plan], RecordExtractor, ABC):
    PATHS: ClassVar[tuple[PathOption, ...]] = (_PAGE_ITEMS, _PAGE_TOTAL, JSON_TEXT_PATHS)
    ENUMS: ClassVar[dict[str, type[Enum]]] = dict.fromkeys(LOSS_OPTIONS, OnLoss)

    page_items_path: Segments | None = field(default=None, kw_only=True)
    page_total_path: Segments | None = field(default=None, kw_only=True)
    on_missing_path: OnLoss | None = field(default=None, kw_only=True)
    on_reported_errors: OnLoss | None = field(default=None, kw_only=True)
    on_unread_pages: OnLoss | None = field(default=None, kw_only=True)
    json_text_paths: Sequence[Segments] | None = field(default=None, kw_only=True)
    lookups: Sequence[RecordLookup] | None = field(default=None, kw_only=True)
    field_moves: Sequence[FieldMove] | None = field(default=None, kw_only=True)

    @abstractmethod
    def own_reader(self, around: Surroundings) -> Reader:
        """The reader for the extractor's own work, without `lookups` and `field_moves`."""

    @abstractmethod
    def record_roots(self) -> list[Path]:
        """Every record comes from under one of these paths."""

    @abstractmethod
    def extractor_traits(self) -> ExtractorTraits: ...

    def extract_records(self, response: requests.Response) -> Iterable[Json]:
        return chain.from_iterable(self.current_plan().batches(response))

    def make_plan(self, around: Surroundings) -> Plan:
        decoder, context = self.page_decoder(), self.stream_context
        around = replace(around, decoder=decoder)
        source, texts = DocumentSource(decoder, around), around.paths(self, JSON_TEXT_PATHS)
        items = None if self.page_items_path is None else around.path(self, _PAGE_ITEMS)
        rules = PageRules(
            context=context,
            choices={name: getattr(self, name) for name in LOSS_OPTIONS},
            total_path=around.path(self, _PAGE_TOTAL) or None,
            document_stages=(JsonText(texts, context.warnings),) if texts else (),
            page_items_path=items,
            traits=self.extractor_traits(),
        )
        return Plan(rules, self.reader(around), source, items is not None or is_ours(self))

    def record_stages(self) -> list[RecordLookup | FieldMove]:
        return [*(self.lookups or ()), *(self.field_moves or ())]

    def reader(self, around: Surroundings) -> Reader:
        around = replace(around, decoder=(decoder := self.page_decoder()))
        if not (options := self.record_stages()):
            return self.own_reader(around)
        if also_read := self.read_by_stages():
            is_shared = overlaps_a_later_group([also_read, self.record_roots()])[0]
            documents = around.documents.unless(is_shared)
            around = replace(around, follows_documents=True, documents=documents)
        source, traits = DocumentSource(decoder, around), self.extractor_traits()
        stages = [each.stage(around) for each in options]
        takes = source.ownership.unless(traits.combines or traits.runs_other_code)
        return StagedReader(self.own_reader(around), stages, source if also_read else None, takes)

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


def reader_of(extractor: RecordExtractor, around: Surroundings) -> Reader:
    if is_ours(extractor):
        return extractor.reader(around)
    return CustomReader(extractor, around.has_several_readers)


def paths_read_by(extractor: RecordExtractor) -> list[Path]:
    """Everything that the extractor reads from the documents lies under one of these paths."""
    return extractor.record_roots() + extractor.read_by_stages() if is_ours(extractor) else []


def traits_of(extractor: RecordExtractor) -> ExtractorTraits:
    return extractor.extractor_traits() if is_ours(extractor) else _custom_traits(extractor)


def _custom_traits(extractor: RecordExtractor) -> ExtractorTraits:
    name, decoder = type(extractor).__name__, getattr(extractor, "decoder", None)
    own = ExtractorTraits((("the extractor", name),), (decoder,), runs_other_code=True)
    branches = getattr(extractor, "extractors", None)
    return own.merged_with_children(map(_custom_traits, branches if type(branches) is list else ()))


@dataclass
class WrapperExtractor(BaseExtractor):
    # When unset, these come from the first inner extractor that has them.
    config: Config | None = field(default=None, kw_only=True)
    decoder: Decoder | None = field(default=None, kw_only=True)

    @abstractmethod
    def held_extractors(self) -> Sequence[RecordExtractor]: ...

    def page_decoder(self) -> Decoder:
        if self.decoder is None and (first := self._first_of_ours()):
            return first.page_decoder()
        return self.decoder or JsonDecoder({})

    def template_inputs(self) -> tuple[Config, Parameters]:
        if self.config is None and (first := self._first_of_ours()):
            return first.template_inputs()[0], self._path_parameters
        return super().template_inputs()

    def record_roots(self) -> list[Path]:
        return [path for held in self.held_extractors() for path in paths_read_by(held)]

    def _first_of_ours(self) -> BaseExtractor | None:
        return next((e for e in self.held_extractors() or () if isinstance(e, BaseExtractor)), None)


def with_stream_decoder(extractor: RecordExtractor, decoder: Decoder | None) -> RecordExtractor:
    """The CDK builds the extractors inside a user's subclass without the stream's decoder."""
    if decoder is None or not isinstance(extractor, BaseExtractor):
        return extractor
    return extractor.with_decoder(decoder)


def counted_records(
    extractor: RecordExtractor, response: requests.Response, warnings: Warnings
) -> Iterator[Json]:
    """Any extractor's records. Once they are all read, the response's page holds their count."""
    if is_ours(extractor):
        return with_count_for_stock(extractor.extract_records(response), response)
    return with_count_for_stock(_custom_records(extractor, response, warnings), response)


def with_count_for_stock(records: Iterable[Json], response: requests.Response) -> Iterator[Json]:
    leave = partial(adapter.leave_stock_count, response)
    return followed_by(records, lambda: leave(page_of(response).record_count or 0))


def _custom_records(
    extractor: RecordExtractor, response: requests.Response, warnings: Warnings
) -> Iterator[Json]:
    counts = Counts()
    yield from counts.counting(extractor.extract_records(response))
    # When a subclass of our extractor called our `extract_records`, the page's counts are still
    # valid. Any other extractor may have used our code in any way, so we count again.
    inner = page_of(response)
    if isinstance(extractor, BaseExtractor) and inner.record_count is not None:
        inner.recount(counts, counts.innermost)
    else:
        Page(response, PageRules(BuildContext(warnings))).finish(counts, counts.innermost)


def without_nulls(records: Iterable[Json], source: RecordExtractor, to: Warnings) -> Iterator[Json]:
    """Other values that are not objects pass, since a filter may still drop them."""
    for record in records:
        if record is not None:
            yield record
        else:
            to.once("null record", f"A null from {traits_of(source).label} {_NULL_DROPPED}")


def not_an_object(extractor: RecordExtractor, record: Json) -> ExtractionError:
    source = traits_of(extractor)
    bare_value = (
        "item_value_field wraps only the items of the list that expand_records_from_field names, "
        "so name the list there and end field_path at the object that holds it."
        if source.has_value_field
        else "To keep a bare value, set item_value_field on a record_expander."
    )
    as_text = f" {TEXT_HINT}" if looks_like_json(record) else ""
    return ExtractionError(
        f"A record must be an object, but {source.label} gave {kind_of(record)}. To make each "
        f'item of a list a record, end the path with "*". {bare_value}{as_text}'
    )


def makes_an_object(record: Json) -> bool:
    if not isinstance(record, SEQUENCES):
        return not isinstance(record, str | bytes | Number)
    pairs = (each for each in record if isinstance(each, SEQUENCES) and len(each) == 2)
    return 0 < len(record) == sum(not isinstance(key, list | dict) for key, _ in pairs)


class TruthyRecord(Record):
    """The CDK takes a false record, such as `{}`, for the end of the sync. This one is true."""

    def __bool__(self) -> bool:
        return True


def truthy(record: Record) -> Record:
    is_truthy = type(record.data) is dict and record.data
    return record if is_truthy else adapter.recast(record, TruthyRecord)
