"""Several extractors on one response."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from airbyte_cdk_ext.models import CombineMode
from airbyte_cdk_ext.runtime import adapter, decoding, paths
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.errors import Problem, refuse
from airbyte_cdk_ext.runtime.extractors.base import Reader, reader_of
from airbyte_cdk_ext.runtime.extractors.holding import HoldingExtractor, inheriting
from airbyte_cdk_ext.runtime.options import MAX_NESTING, TOO_DEEP, as_member
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS
from airbyte_cdk_ext.runtime.reading import Batches, Page
from airbyte_cdk_ext.runtime.traits import ExtractorTraits
from airbyte_cdk_ext.runtime.wording import counted


@dataclass
class CombinedExtractor(HoldingExtractor):
    """For an API that spreads its records over several paths, or answers in several shapes.

    It runs several extractors on one response, and `mode` says which of them give records.
    `docs/reference.md` describes the fields. `count_dropped_empty_records` is accepted as stock
    accepts it, and has no effect: dropped records always count, and nothing stands in for them.
    """

    extractors: Sequence[RecordExtractor]
    parameters: InitVar[Mapping[str, Any]]
    mode: CombineMode = CombineMode.union
    skip_empty_records: bool = False
    count_dropped_empty_records: bool = False
    branch_field: str | None = field(default=None, kw_only=True)
    branch_labels: Sequence[str | int] | None = field(default=None, kw_only=True)

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        self.prepare_options(parameters)
        self.mode = as_member(CombineMode, self.mode, "mode")
        if self.decoder is not None:
            self.extractors = [inheriting(each, self.decoder) for each in self.extractors]
        # Kept so that checking a tree of these does not visit each leaf once for every level.
        self._traits_when_built = self._own_traits().holding(
            getattr(each, "_traits_when_built", None) or reader_of(each).extractor_traits()
            for each in self.extractors or ()
        )
        refuse(self._definition_problems(self._traits_when_built))

    def _definition_problems(self, traits: ExtractorTraits) -> Iterator[Problem]:
        if any(map(decoding.streams, {id(each): each for each in traits.decoders}.values())):
            yield decoding.STREAMING_GUARD
        if not self.extractors:
            yield Problem("extractors cannot be empty.", "List at least one.", ("extractors",))
        if traits.depth > MAX_NESTING:
            yield TOO_DEEP.under("extractors")
        if self.branch_labels is None:
            return
        if self.branch_field is None:
            remedy = "Set branch_field to the field that takes the label."
            yield Problem("branch_labels has no effect alone.", remedy, ("branch_labels",))
        if len(self.branch_labels) != len(self.extractors):
            labels = counted(len(self.branch_labels), "label")
            cause = f"branch_labels has {labels} for {counted(len(self.extractors), 'extractor')}."
            yield Problem(cause, "Give one label for each branch.", ("branch_labels",))

    def held_extractors(self) -> Sequence[RecordExtractor]:
        return self.extractors

    def with_decoder(self, decoder: Decoder) -> "CombinedExtractor":
        if self.decoder is decoder:
            return self
        branches = [inheriting(each, decoder) for each in self.extractors]
        return adapter.recast(self, type(self), extractors=branches)

    def extractor_traits(self) -> ExtractorTraits:
        branches = (reader_of(each).extractor_traits() for each in self.extractors)
        return self._own_traits().holding(branches)

    def _own_traits(self) -> ExtractorTraits:
        return ExtractorTraits(decoders=(self.decoder,), has_union=self.mode is CombineMode.union)

    def is_present_on(self, page: Page, skip_empty: bool) -> bool:
        skip_empty = skip_empty or self.skip_empty_records
        return any(reader_of(e).is_present_on(page, skip_empty) for e in self.extractors)

    def select_batches(self, page: Page, counts: PageCounts) -> Batches:
        page.is_read_again = True
        branches = [_Branch(self, number, page) for number in range(len(self.extractors))]
        counts.branches = [branch.counts for branch in branches]
        yield from _MODES[as_member(CombineMode, self.mode, "mode")](branches, counts)
        for branch in branches:
            if counts.is_union or counts.winner == branch.number:
                counts.dropped += branch.counts.dropped + branch.skipped
        if self.skip_empty_records:
            self._warn_of_skipped(branches)

    def _warn_of_skipped(self, branches: Sequence["_Branch"]) -> None:
        if skips := [branch.describe_skipped() for branch in branches if branch.skipped]:
            self.stream_context.warnings.emit(
                f"skip_empty_records dropped {' and '.join(skips)}. If that is unexpected, look "
                "for an error field in the response."
            )


class _Branch:
    """One branch at work on one page."""

    def __init__(self, owner: CombinedExtractor, number: int, page: Page) -> None:
        self._owner, self.number, self._page = owner, number, page
        self.reader: Reader = reader_of(owner.extractors[number])
        self.counts = PageCounts()
        self.skipped = 0

    def is_present(self) -> bool:
        return self.reader.is_present_on(self._page, self._owner.skip_empty_records)

    def records(self) -> Iterator[Any]:
        self.counts.ran = True
        records: Iterator[Any] = chain.from_iterable(
            self.reader.read_batches(self._page, self.counts)
        )
        if self._owner.skip_empty_records:
            records = self._without_empty(records)
        if self._owner.branch_field is not None:
            records = self._labelled(records, self._owner.branch_field)
        return records

    def describe_skipped(self) -> str:
        kind = type(self._owner.extractors[self.number]).__name__
        return f"{counted(self.skipped, 'empty record')} from sub-extractor {self.number} ({kind})"

    def _without_empty(self, records: Iterable[Any]) -> Iterator[Any]:
        for record in records:
            if record:
                yield record
            else:
                self.skipped += 1

    def _labelled(self, records: Iterable[Any], name: str) -> Iterator[Any]:
        labels = self._owner.branch_labels
        label = self.number if labels is None else labels[self.number]
        for record in records:
            yield {**record, name: label} if isinstance(record, MAPPINGS) else record


def _union(branches: Sequence[_Branch], counts: PageCounts) -> Batches:
    counts.is_union = True
    read_later = _read_by_a_later_branch(
        tuple([tuple(branch.reader.paths_read()) for branch in branches])
    )
    for branch, is_read_later in zip(branches, read_later, strict=True):
        yield map(copy_json, branch.records()) if is_read_later else branch.records()


_read_by_a_later_branch = lru_cache(maxsize=1024)(paths.overlaps_a_later_group)


def _first_match(branches: Sequence[_Branch], counts: PageCounts) -> Batches:
    for branch in branches:
        records = branch.records()
        if first := list(islice(records, 1)):
            counts.winner = branch.number
            yield chain(first, records)
            break


def _first_present(branches: Sequence[_Branch], counts: PageCounts) -> Batches:
    winner = next((branch for branch in branches if branch.is_present()), None)
    if winner:
        counts.winner = winner.number
        yield winner.records()
    else:
        # They select nothing but nulls. Running them says how many, and where each path stopped.
        for branch in branches:
            for _ in branch.records():
                pass


_MODES = {
    CombineMode.union: _union,
    CombineMode.first_match: _first_match,
    CombineMode.first_present: _first_present,
}
