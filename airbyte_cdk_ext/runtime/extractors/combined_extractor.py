"""CombinedExtractor, and how each of its modes reads the branches."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace
from itertools import chain
from typing import ClassVar

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from ...models import CombineMode
from .. import adapter
from ..component import ExtractorTraits, Surroundings
from ..decoding.decoders import STREAMING_GUARD, is_streaming
from ..losses import Warnings
from ..page import Batches, BranchCounts, Counts, Page
from ..paths import Parameters, overlaps_a_later_group
from ..support import (
    BORROWED,
    MAPPINGS,
    MAX_NESTING,
    OWNED,
    TOO_DEEP,
    DefinitionError,
    Json,
    JsonObject,
    Ownership,
    Problem,
    as_member,
    counted,
)
from .base import (
    BaseExtractor,
    WrapperExtractor,
    paths_read_by,
    reader_of,
    traits_of,
    with_stream_decoder,
)
from .plan import CustomReader, Reader, first_filled


@dataclass(frozen=True)
class ChangedBranch:
    """A branch whose records are labelled or copied, or whose empty records are dropped."""

    reader: Reader
    # The field that each object record gets, if any.
    label: JsonObject
    # The ownership of the reader's records. BORROWED when a later branch reads the same values.
    takes: Ownership
    skips_empty: bool

    def read(self, page: Page) -> tuple[Counts, Batches]:
        counts, batches = self.reader.read(page)
        return counts, iter([self._changed(chain.from_iterable(batches), counts)])

    def is_present(self, page: Page, skip_empty: bool) -> bool:
        return self.reader.is_present(page, skip_empty or self.skips_empty)

    def _changed(self, records: Iterable[Json], counts: Counts) -> Iterator[Json]:
        label = self.label
        for record in records:
            if self.skips_empty and not record:
                counts.skipped_as_empty += 1
                counts.dropped += 1
                continue
            labelled = {**record, **label} if label and isinstance(record, MAPPINGS) else record
            yield self.takes.owned(labelled)


@dataclass(frozen=True)
class CombinedReader(ABC):
    IS_UNION: ClassVar[bool] = False

    branches: Sequence[Reader]
    # The class of each branch's extractor, for messages.
    class_names: Sequence[str]
    skips_empty: bool
    warnings: Warnings

    def read(self, page: Page) -> tuple[Counts, Batches]:
        counts = BranchCounts(self.IS_UNION)
        batches = self._batches(page, counts)
        return counts, self._then_warning(batches, counts) if self.skips_empty else batches

    def is_present(self, page: Page, skip_empty: bool) -> bool:
        return any(branch.is_present(page, skip_empty) for branch in self.branches)

    @abstractmethod
    def _batches(self, page: Page, counts: BranchCounts) -> Batches: ...

    def _then_warning(self, batches: Batches, counts: BranchCounts) -> Batches:
        """The same batches. After the last one, it warns of the empty records that were dropped."""
        yield from batches
        skips = [
            f"{counted(branch.skipped_as_empty, 'empty record')} from sub-extractor {number} "
            f"({self.class_names[number]})"
            for number, branch in counts.branches.items()
            if branch.skipped_as_empty
        ]
        if skips:
            self.warnings.emit(
                f"skip_empty_records dropped {' and '.join(skips)}. If that is unexpected, look "
                "for an error field in the response."
            )


class _UnionReader(CombinedReader):
    IS_UNION = True

    def _batches(self, page: Page, counts: BranchCounts) -> Batches:
        for number, branch in enumerate(self.branches):
            counts.branches[number], batches = branch.read(page)
            yield from batches
            counts.dropped += counts.branches[number].dropped


class _FirstMatchReader(CombinedReader):
    def _batches(self, page: Page, counts: BranchCounts) -> Batches:
        for number, branch in enumerate(self.branches):
            counts.branches[number], batches = branch.read(page)
            if first := first_filled(batches):
                counts.winner = number
                yield first
                yield from batches
                counts.dropped += counts.branches[number].dropped
                return


class _FirstPresentReader(CombinedReader):
    def _batches(self, page: Page, counts: BranchCounts) -> Batches:
        present = (n for n, each in enumerate(self.branches) if each.is_present(page, False))
        counts.winner = next(present, None)
        if counts.winner is not None:
            counts.branches[counts.winner], batches = self.branches[counts.winner].read(page)
            yield from batches
            counts.dropped += counts.branches[counts.winner].dropped
        else:
            # The branches can select only nulls. They are run anyway, so that a warning can say
            # where each path stopped.
            for number, branch in enumerate(self.branches):
                counts.branches[number], batches = branch.read(page)
                deque(chain.from_iterable(batches), maxlen=0)


READER_OF_MODE: dict[CombineMode, type[CombinedReader]] = {
    CombineMode.union: _UnionReader,
    CombineMode.first_match: _FirstMatchReader,
    CombineMode.first_present: _FirstPresentReader,
}


@dataclass
class CombinedExtractor(WrapperExtractor):
    """For an API that spreads its records over several paths, or whose responses have several
    shapes.

    It runs several extractors on one response, and `mode` says which of them give records.
    `docs/reference.md` describes the fields. `count_dropped_empty_records` is accepted as stock
    accepts it, and has no effect: dropped records always count, and nothing stands in for them.
    """

    extractors: Sequence[RecordExtractor]
    parameters: InitVar[Mapping[str, Json]]
    mode: CombineMode = CombineMode.union
    skip_empty_records: bool = False
    count_dropped_empty_records: bool = False
    branch_field: str | None = field(default=None, kw_only=True)
    branch_labels: Sequence[str | int] | None = field(default=None, kw_only=True)

    def __post_init__(self, parameters: Parameters) -> None:
        self.mode = as_member(CombineMode, self.mode, "mode")
        if self.decoder is not None:
            self.extractors = [with_stream_decoder(each, self.decoder) for each in self.extractors]
        # The traits are stored, so that checking nested CombinedExtractors does not visit each
        # innermost extractor once for every level.
        self._traits_when_built = self._own_traits().merged_with_children(
            getattr(each, "_traits_when_built", None) or traits_of(each)
            for each in self.extractors or ()
        )
        super().__post_init__(parameters)

    def definition_problems(self) -> Iterator[Problem]:
        traits = self._traits_when_built
        if any(map(is_streaming, {id(each): each for each in traits.decoders}.values())):
            yield STREAMING_GUARD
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

    def with_decoder(self, decoder: Decoder) -> BaseExtractor:
        if self.decoder is decoder:
            return self
        return adapter.copy_with(
            self, extractors=[with_stream_decoder(e, decoder) for e in self.extractors]
        )

    def extractor_traits(self) -> ExtractorTraits:
        return self._own_traits().merged_with_children(map(traits_of, self.extractors))

    def own_reader(self, around: Surroundings) -> Reader:
        around = replace(around, has_several_readers=True, documents=BORROWED)
        mode = as_member(CombineMode, self.mode, "mode")
        is_read_later = overlaps_a_later_group(list(map(paths_read_by, self.extractors)))
        labels = self.branch_labels or range(len(self.extractors))
        branches = []
        for number, extractor in enumerate(self.extractors):
            branch = _branch_reader(extractor, around)
            label = {} if self.branch_field is None else {self.branch_field: labels[number]}
            takes = OWNED.unless(mode is CombineMode.union and is_read_later[number])
            if label or takes is BORROWED or self.skip_empty_records:
                branch = ChangedBranch(branch, label, takes, self.skip_empty_records)
            branches.append(branch)
        class_names = [type(each).__name__ for each in self.extractors]
        warnings = self.stream_context.warnings
        return READER_OF_MODE[mode](branches, class_names, self.skip_empty_records, warnings)

    def _own_traits(self) -> ExtractorTraits:
        is_union = self.mode is CombineMode.union
        return ExtractorTraits(decoders=(self.decoder,), combines=True, has_union=is_union)


def _branch_reader(extractor: RecordExtractor, around: Surroundings) -> Reader:
    try:
        return reader_of(extractor, around)
    except DefinitionError:
        # As in stock, the error matters only if this branch runs. CustomReader then raises it
        # again.
        return CustomReader(extractor, has_several_readers=True)
