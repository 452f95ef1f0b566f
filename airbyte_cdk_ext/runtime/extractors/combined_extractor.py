"""CombinedExtractor, and how each of its modes reads the branches."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace
from itertools import chain

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from ...models import CombineMode
from .. import adapter
from ..component import ExtractorTraits, Surroundings, as_member
from ..decoding.decoders import is_streaming
from ..messages import MAX_NESTING, STREAMING_GUARD, TOO_DEEP, DefinitionError, Problem, counted
from ..page import Batches, BranchCounts, Counts, Page
from ..paths import Parameters
from ..paths.path import overlaps_a_later_group
from ..values import BORROWED, MAPPINGS, OWNED, Json, JsonObject, Ownership
from .base import (
    BaseExtractor,
    WrapperExtractor,
    paths_read_by,
    reader_of,
    traits_of,
    with_stream_decoder,
)
from .plan import CustomReader, Reader, first_filled


@dataclass
class CombinedExtractor(WrapperExtractor):
    """For an API that spreads its records over several paths, or whose responses differ in shape.

    `mode` says which of the extractors give records, and `docs/reference.md` describes the fields.
    Stock's `count_dropped_empty_records` has no effect here, since dropped records always count.
    """

    ENUMS = BaseExtractor.ENUMS | {"mode": CombineMode}

    extractors: Sequence[RecordExtractor]
    parameters: InitVar[Mapping[str, Json]]
    mode: CombineMode = CombineMode.union
    skip_empty_records: bool = False
    count_dropped_empty_records: bool = False
    branch_field: str | None = field(default=None, kw_only=True)
    branch_labels: Sequence[str | int] | None = field(default=None, kw_only=True)

    def __post_init__(self, parameters: Parameters) -> None:
        as_member(CombineMode, self.mode, "mode")  # Unlike other options, it cannot be None.
        if self.decoder is not None:
            self.extractors = [with_stream_decoder(each, self.decoder) for each in self.extractors]
        # Stored, so that nested CombinedExtractors do not each visit every innermost extractor.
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
        branches = (with_stream_decoder(each, decoder) for each in self.extractors)
        return self if self.decoder is decoder else adapter.copy_with(self, extractors=[*branches])

    def extractor_traits(self) -> ExtractorTraits:
        return self._own_traits().merged_with_children(map(traits_of, self.extractors))

    def own_reader(self, around: Surroundings) -> Reader:
        around = replace(around, has_several_readers=True, documents=BORROWED)
        is_read_later = overlaps_a_later_group(list(map(paths_read_by, self.extractors)))
        labels, branches = self.branch_labels or range(len(self.extractors)), []
        for number, extractor in enumerate(self.extractors):
            try:
                branch = reader_of(extractor, around)
            except DefinitionError:
                # As in stock, the error matters only if this branch runs, and is raised again then.
                branch = CustomReader(extractor, has_several_readers=True)
            label = {} if self.branch_field is None else {self.branch_field: labels[number]}
            takes = OWNED.unless(self.mode is CombineMode.union and is_read_later[number])
            if label or takes is BORROWED or self.skip_empty_records:
                branch = _ChangedBranch(branch, label, takes, self.skip_empty_records)
            branches.append(branch)
        return _CombinedReader(self, branches)

    def _own_traits(self) -> ExtractorTraits:
        is_union = self.mode is CombineMode.union
        return ExtractorTraits(decoders=(self.decoder,), combines=True, has_union=is_union)


@dataclass(frozen=True)
class _CombinedReader:
    extractor: CombinedExtractor
    branches: Sequence[Reader]

    def read(self, page: Page) -> tuple[Counts, Batches]:
        counts = BranchCounts(is_union=self.extractor.mode is CombineMode.union)
        return counts, self._batches(page, counts)

    def is_present(self, page: Page, skip_empty: bool) -> bool:
        return any(branch.is_present(page, skip_empty) for branch in self.branches)

    def _batches(self, page: Page, counts: BranchCounts) -> Batches:
        mode, branches = self.extractor.mode, list(enumerate(self.branches))
        if mode is CombineMode.first_present:
            counts.winner = next((n for n, each in branches if each.is_present(page, False)), None)
            branches = branches if counts.winner is None else [branches[counts.winner]]
        for number, branch in branches:
            counts.branches[number], batches = branch.read(page)
            if mode is CombineMode.first_match and (first := first_filled(batches)):
                counts.winner = number
                yield first
            if counts.is_union or counts.winner == number:
                yield from batches
                counts.dropped += counts.branches[number].dropped
            else:
                # A branch that is not present still runs, so that a message can say why.
                deque(chain.from_iterable(batches), maxlen=0)
            if counts.winner == number:
                break
        if self.extractor.skip_empty_records:
            self._warn_of_empty_records(counts)

    def _warn_of_empty_records(self, counts: BranchCounts) -> None:
        skips = [
            f"{counted(branch.skipped_as_empty, 'empty record')} from sub-extractor {number} "
            f"({type(self.extractor.extractors[number]).__name__})"
            for number, branch in counts.branches.items()
            if branch.skipped_as_empty
        ]
        if skips:
            self.extractor.stream_context.warnings.emit(
                f"skip_empty_records dropped {' and '.join(skips)}. If that is unexpected, look "
                "for an error field in the response."
            )


@dataclass(frozen=True)
class _ChangedBranch:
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
        for record in records:
            if self.skips_empty and not record:
                counts.skipped_as_empty += 1
                counts.dropped += 1
            else:
                is_labelled = self.label and isinstance(record, MAPPINGS)
                yield self.takes.owned({**record, **self.label} if is_labelled else record)
