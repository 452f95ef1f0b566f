"""Several extractors on one response."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from ...models import CombineMode
from ..component import ExtractorTraits, Planning
from ..decoding.decoders import STREAMING_GUARD, is_streaming
from ..paths import Parameters, overlaps_a_later_group
from ..support import (
    BORROWED,
    MAX_NESTING,
    OWNED,
    TOO_DEEP,
    DefinitionError,
    Json,
    Problem,
    adapter,
    as_member,
    counted,
)
from .base import BaseExtractor, paths_read_by, reader_of, traits_of
from .branches import READER_OF_MODE, ChangedBranch
from .plan import CustomReader, Reader
from .wrapper import WrapperExtractor, with_stream_decoder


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

    def own_reader(self, planning: Planning) -> Reader:
        planning = replace(planning, has_several_readers=True, documents=BORROWED)
        mode = as_member(CombineMode, self.mode, "mode")
        is_read_later = overlaps_a_later_group(list(map(paths_read_by, self.extractors)))
        labels = self.branch_labels or range(len(self.extractors))
        branches = []
        for number, extractor in enumerate(self.extractors):
            branch = _branch_reader(extractor, planning)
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


def _branch_reader(extractor: RecordExtractor, planning: Planning) -> Reader:
    try:
        return reader_of(extractor, planning)
    except DefinitionError:
        # As in stock, the error matters only if this branch runs. CustomReader then raises it
        # again.
        return CustomReader(extractor, has_several_readers=True)
