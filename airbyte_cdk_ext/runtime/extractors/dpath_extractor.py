"""Records at one path."""

from collections.abc import Iterator, Mapping
from dataclasses import InitVar, dataclass, field
from itertools import chain

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from ..component import ExtractorTraits, PathOption, Segments, Surroundings, flattening
from ..decoding.decoders import JsonDecoder
from ..expanders.fetching import FetchingAhead
from ..expanders.items import Expansion, Progress
from ..expanders.record_expander import LevelPlace, RecordExpander, expander_traits, expansion_of
from ..page import Batches, Counts, DocumentSource, LevelCounts, Page
from ..paths import Path, PathResult
from ..support import BORROWED, MAX_NESTING, TOO_DEEP, Json, Ownership, Problem
from .base import BaseExtractor
from .plan import Reader

_FIELD_PATH = PathOption("field_path", kept_as="_field_path")


@dataclass
class DpathExtractor(BaseExtractor):
    """The usual extractor: takes the records at `field_path`, and expands each if told to.

    `docs/reference.md` describes the fields.
    """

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
        selection = PathReader(around.path(self, _FIELD_PATH), source)
        place = LevelPlace(takes=source.ownership)
        expansion = expansion_of(self.record_expander, around, place)
        if expansion is None:
            return selection
        # A user's expander may write to a parent, whatever the parent's ownership.
        is_users = expander_traits(self.record_expander).runs_other_code
        for_users_code = around.documents if is_users else None
        return _ExpandingReader(selection.path, source, expansion, for_users_code)

    def record_roots(self) -> list[Path]:
        return [_FIELD_PATH.as_written(self)]

    def extractor_traits(self) -> ExtractorTraits:
        path, below = _FIELD_PATH.as_written(self), expander_traits(self.record_expander)
        own = ExtractorTraits((("field_path", path),), (self.decoder,), flattening(path))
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
    # The ownership of the parents, if a user's code gets them. Our own levels need no copies.
    for_users_code: Ownership | None

    def batches(self, page: Page, counts: LevelCounts) -> Batches:
        progress = Progress(self.expansion.paths, page)
        counts.levels += progress.results
        counts.paged_levels = 1 + self.expansion.paged_levels
        selected = super().batches(page, counts)
        if isinstance(self.expansion, FetchingAhead) and not self.source.one_at_a_time:
            # One batch, so that fetching can look ahead past one line of JSONL.
            selected = iter([chain.from_iterable(selected)])
        for parents in selected:
            own = self.for_users_code.each_owned(parents) if self.for_users_code else parents
            yield from self.expansion.expand(own, {}, (), progress)
