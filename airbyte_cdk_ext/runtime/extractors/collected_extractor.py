"""A page's records as one record."""

from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass
from itertools import chain
from typing import cast

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from ...models import OnLoss
from .. import adapter
from ..component import ExtractorTraits, PathOption, Segments, Surroundings
from ..losses import Loss, LossKind, LossPolicy
from ..page import Batches, BranchCounts, Counts, DocumentSource, Page
from ..paths import Parameters, Path, write_field
from ..stages.record_lookup import key_text
from ..support import MAX_NESTING, TOO_DEEP, ExtractionError, Json, JsonObject, Problem, counted
from .base import BaseExtractor, WrapperExtractor, reader_of, traits_of, with_stream_decoder
from .plan import Reader

_TARGET = PathOption("record_path", one_place=True)
_KEY = PathOption("collect_key_path", one_place=True, may_miss=True)


@dataclass(kw_only=True)
class CollectedExtractor(WrapperExtractor):
    """For a response whose items are the parts of one thing, such as the fields of a schema.

    It gathers all that `extractor` gives on a page into a list, or into an object by key.
    `docs/reference.md` describes the fields.
    """

    PATHS = (*BaseExtractor.PATHS, _TARGET, _KEY)

    extractor: RecordExtractor
    record_path: Segments = ()
    collect_key_path: Segments | None = None
    allow_repeated_keys: bool = False
    emit_empty_collection: bool = False
    parameters: InitVar[Parameters] = None

    def __post_init__(self, parameters: Parameters) -> None:
        self.extractor = with_stream_decoder(self.extractor, self.decoder)
        super().__post_init__(parameters)

    def definition_problems(self) -> Iterator[Problem]:
        if not self.record_path and self.collect_key_path is None:
            cause = (
                "CollectedExtractor needs record_path or collect_key_path: a record must be an "
                "object."
            )
            yield Problem(cause, "Name a field for the list, as in record_path: [items].")
        if self.extractor_traits().depth > MAX_NESTING:
            yield TOO_DEEP.under("extractor")

    def held_extractors(self) -> Sequence[RecordExtractor]:
        return [self.extractor]

    def with_decoder(self, decoder: Decoder) -> BaseExtractor:
        return adapter.copy_with(self, extractor=with_stream_decoder(self.extractor, decoder))

    def extractor_traits(self) -> ExtractorTraits:
        return ExtractorTraits(regroups=True).merged_with_children([traits_of(self.extractor)])

    def own_reader(self, around: Surroundings) -> Reader:
        on_repeats = OnLoss.ignore if self.allow_repeated_keys else None
        return _CollectingReader(
            reader_of(self.extractor, around),
            around.path(self, _TARGET),
            None if self.collect_key_path is None else around.path(self, _KEY),
            self.emit_empty_collection,
            DocumentSource(self.page_decoder(), around) if around.follows_documents else None,
            LossPolicy(self.stream_context.warnings, choices={"allow_repeated_keys": on_repeats}),
        )


@dataclass(frozen=True)
class _CollectingReader:
    reader: Reader
    target: Path
    key_path: Path | None
    emits_empty: bool
    # Set when a lookup on an outer extractor needs the document that the collection comes from.
    source: DocumentSource | None
    policy: LossPolicy

    def read(self, page: Page) -> tuple[Counts, Batches]:
        counts = BranchCounts()
        counts.winner, (counts.branches[0], batches) = 0, self.reader.read(page)
        return counts, self._collected(page, batches, counts)

    def is_present(self, page: Page, skip_empty: bool) -> bool:
        return self.reader.is_present(page, skip_empty)

    def _collected(self, page: Page, batches: Batches, counts: BranchCounts) -> Batches:
        found = chain.from_iterable(batches)
        records = list(_of_one_document(found, page, self.source) if self.source else found)
        counts.collected = len(records)
        collection = records if self.key_path is None else self._by_key(page, records)
        if collection or (self.emits_empty and not records):
            record: JsonObject = {}
            if self.target:
                write_field(record, self.target, collection)
            yield [record or collection]

    def _by_key(self, page: Page, records: list[Json]) -> dict[str | None, Json]:
        first = cast(Path, self.key_path).first
        keys = [key_text(first(record)) for record in records]
        by_key = dict(zip(keys, records, strict=True))
        by_key.pop(None, None)
        if lost := len(keys) - len(by_key):
            which = "without that key" if None in keys else "whose key a later one repeats"
            lost = keys.count(None) or lost
            repeats = (record != by_key.get(key) for key, record in zip(keys, records, strict=True))
            if None in keys or any(repeats):
                left_out = f"{counted(lost, 'record')} {which}"
                seen = f"collect_key_path {self.key_path} leaves out {left_out}."
                remedy = "Choose a key that is unique, or collect a list with record_path alone."
                loss = Loss(LossKind.repeated_collect_key, self.key_path, seen, remedy)
                page.report(loss, self.policy)
        return by_key


def _of_one_document(records: Iterator[Json], page: Page, source: DocumentSource) -> Iterator[Json]:
    documents: list[Json] = []
    for record in records:
        documents = documents or [page.current_document(source)]
        if page.current_document(source) is not documents[0]:
            raise ExtractionError(
                "lookups cannot join a collection whose records come from several documents, as "
                "those of a top-level array or of JSONL do. Put them on the extractor inside the "
                "CollectedExtractor."
            )
        yield record
    page.return_to(documents)
