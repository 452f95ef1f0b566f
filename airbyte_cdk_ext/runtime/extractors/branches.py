"""Running the branches of a CombinedExtractor on a page. Each mode has a reader of its own."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

from ...models import CombineMode
from ..losses import Warnings
from ..page import Batches, BranchCounts, Counts, Page
from ..support import MAPPINGS, Json, JsonObject, Ownership, counted
from .plan import Reader, first_filled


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
