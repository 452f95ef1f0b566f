"""A page's records as one record."""

from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass
from itertools import chain

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from .. import adapter
from ..component import ExtractorTraits, PathOption, Surroundings
from ..losses import IGNORE, Loss, LossKind, LossPolicy
from ..messages import MAX_NESTING, TOO_DEEP, ExtractionError, Problem, counted
from ..page import Batches, BranchCounts, Counts, DocumentSource, Page
from ..paths import Parameters, Path, Segments, write_field
from ..values import Json, JsonObject, key_text
from .base import BaseExtractor, WrapperExtractor, reader_of, traits_of, with_stream_decoder
from .plan import OuterReader, Reader

_TARGET = PathOption("record_path", one_place=True)
_KEY = PathOption("collect_key_path", one_place=True, may_miss=True)


@dataclass(kw_only=True)
class CollectedExtractor(WrapperExtractor):
    """For a response whose items are the parts of one thing, such as the fields of a schema.

    It gathers a page's records into a list, or into an object by key. See `docs/reference.md`.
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
            needs = "CollectedExtractor needs record_path or collect_key_path"
            remedy = "Name a field for the list, as in record_path: [items]."
            yield Problem(f"{needs}: a record must be an object.", remedy)
        if self.extractor_traits().depth > MAX_NESTING:
            yield TOO_DEEP.under("extractor")

    def held_extractors(self) -> Sequence[RecordExtractor]:
        return [self.extractor]

    def with_decoder(self, decoder: Decoder) -> BaseExtractor:
        return adapter.copy_with(self, extractor=with_stream_decoder(self.extractor, decoder))

    def extractor_traits(self) -> ExtractorTraits:
        return ExtractorTraits(regroups=True).merged_with_children([traits_of(self.extractor)])

    def own_reader(self, around: Surroundings) -> Reader:
        reader, target = reader_of(self.extractor, around), around.path(self, _TARGET)
        key_path = None if self.collect_key_path is None else around.path(self, _KEY)
        source = DocumentSource(self.page_decoder(), around) if around.follows_documents else None
        return _CollectingReader(reader, self, target, key_path, source)


@dataclass(frozen=True)
class _CollectingReader(OuterReader):
    extractor: CollectedExtractor
    target: Path
    key_path: Path | None
    # Set when a lookup on an outer extractor needs the document that the collection comes from.
    source: DocumentSource | None

    def read(self, page: Page) -> tuple[Counts, Batches]:
        counts = BranchCounts()
        counts.winner, (counts.branches[0], batches) = 0, self.reader.read(page)
        return counts, self._collected(page, chain.from_iterable(batches), counts)

    def _collected(self, page: Page, found: Iterator[Json], counts: BranchCounts) -> Batches:
        records = list(_of_one_document(found, page, self.source) if self.source else found)
        counts.collected, path = len(records), self.key_path
        collection = records if path is None else self._by_key(page, path, records)
        if collection or (self.extractor.emit_empty_collection and not records):
            record: JsonObject = {}
            if self.target:
                write_field(record, self.target, collection)
            yield [record or collection]

    def _by_key(self, page: Page, path: Path, records: list[Json]) -> dict[str | None, Json]:
        keys = list(map(key_text, path.first_of_each(records)))
        by_key = dict(zip(keys, records, strict=True))
        by_key.pop(None, None)
        lost = len(keys) - len(by_key)
        if lost and (None in keys or records != list(map(by_key.get, keys))):
            which = "without that key" if None in keys else "whose key a later one repeats"
            left_out = f"{counted(keys.count(None) or lost, 'record')} {which}"
            seen = f"collect_key_path {path} leaves out {left_out}."
            remedy = "Choose a key that is unique, or collect a list with record_path alone."
            choice = {"allow_repeated_keys": IGNORE} if self.extractor.allow_repeated_keys else {}
            policy = LossPolicy(self.extractor.stream_context.warnings, choice)
            page.report(Loss(LossKind.repeated_collect_key, path, seen, remedy), policy)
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
