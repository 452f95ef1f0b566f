"""Records at one path."""

from collections.abc import Iterator, Mapping
from dataclasses import InitVar, dataclass, field
from itertools import chain

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from ..component import ExtractorTraits, PathOption, Surroundings
from ..decoding.decoders import JsonDecoder
from ..expanders.fetching import FetchingAhead
from ..expanders.inheritance import NOTHING_INHERITED
from ..expanders.items import Expansion, Progress
from ..expanders.levels import LevelPlace
from ..expanders.record_expander import RecordExpander, expander_traits, expansion_of
from ..messages import MAX_NESTING, TOO_DEEP, Problem
from ..page import Batches, Counts, DocumentSource, LevelCounts, Page
from ..paths import Path, PathResult, Segments
from ..values import BORROWED, OWNED, Json, Ownership
from .base import BaseExtractor
from .plan import Reader

_FIELD_PATH = PathOption("field_path", kept_as="_field_path")


@dataclass
class DpathExtractor(BaseExtractor):
    """The usual extractor: the records at `field_path`, expanded. See `docs/reference.md`."""

    PATHS = (*BaseExtractor.PATHS, _FIELD_PATH)

    field_path: Segments
    config: Config
    parameters: InitVar[Mapping[str, Json]]
    decoder: Decoder = field(default_factory=lambda: JsonDecoder(parameters={}))
    record_expander: RecordExpander | None = None

    def definition_problems(self) -> Iterator[Problem]:
        if expander_traits(self.record_expander).depth >= MAX_NESTING:
            yield TOO_DEEP.under("record_expander")

    def own_reader(self, around: Surroundings) -> Reader:
        source = DocumentSource(self.decoder, around)
        path, place = around.path(self, _FIELD_PATH), LevelPlace(takes=source.ownership)
        if (expansion := expansion_of(self.record_expander, around, place)) is None:
            return PathReader(path, source)
        # A user's expander may write to a parent, whatever the parent's ownership.
        is_users = expander_traits(self.record_expander).runs_other_code
        return _ExpandingReader(path, source, expansion, around.documents if is_users else OWNED)

    def record_roots(self) -> list[Path]:
        return [_FIELD_PATH.as_written(self)]

    def extractor_traits(self) -> ExtractorTraits:
        path, below = _FIELD_PATH.as_written(self), expander_traits(self.record_expander)
        own = ExtractorTraits.of_path(path, self.decoder)
        whole = own.merged_with_children([below]) if self.record_expander else own
        return whole._replace(record_ways=below.ways_after(path))


@dataclass(frozen=True)
class PathReader:
    """What a `field_path` selects."""

    path: Path
    source: DocumentSource

    def read(self, page: Page) -> tuple[Counts, Batches]:
        counts = LevelCounts([PathResult("field_path", self.path)])
        return counts, self.batches(page, counts)

    def is_present(self, page: Page, skip_empty: bool) -> bool:
        return any(map(self.path.is_present, page.documents(self.source)))

    def batches(self, page: Page, counts: LevelCounts) -> Batches:
        result = counts.levels[0]
        for documents in page.documents(self.source):
            records = result.select(documents)
            if not self.path.texts:
                result.count += page.empty_slots(documents)
                result.has_only_nulls |= not records
            counts.documents += len(documents)
            counts.is_array = page.body.is_array
            if not records:
                counts.has_only_null_documents = documents.count(None) == len(documents)
            else:
                # Only `**` can match one value inside another.
                yield BORROWED.each_owned(records) if self.path.descends else records


@dataclass(frozen=True)
class _ExpandingReader(PathReader):
    expansion: Expansion
    # BORROWED when the parents must be copied for a user's code. Our own levels need no copies.
    parents: Ownership

    def batches(self, page: Page, counts: LevelCounts) -> Batches:
        progress = Progress(self.expansion.paths, page)
        counts.levels += progress.results
        counts.paged_levels = 1 + self.expansion.paged_levels
        selected = super().batches(page, counts)
        if isinstance(self.expansion, FetchingAhead) and not self.source.one_at_a_time:
            # One batch, so that fetching can look ahead past one line of JSONL.
            selected = iter([chain.from_iterable(selected)])
        for own in map(self.parents.each_owned, selected):
            yield from self.expansion.expand([(own, NOTHING_INHERITED)], progress)
