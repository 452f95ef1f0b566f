"""Running the branches of a CombinedExtractor on a page."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from ...models import CombineMode
from ..component import Warnings
from ..page import Batches, BranchCounts, Counts, Page
from ..support import BORROWED, MAPPINGS, Json, JsonObject, Ownership, counted
from .plan import Reader, first_filled


class Branch(NamedTuple):
    reader: Reader
    # The extractor's class, for messages.
    kind: str
    # The field that each object record gets, if any.
    label: JsonObject
    # The ownership of the reader's records. BORROWED when a later branch reads the same values.
    takes: Ownership


@dataclass(frozen=True)
class CombinedReader:
    branches: Sequence[Branch]
    mode: CombineMode
    skips_empty: bool
    warnings: Warnings

    def read(self, page: Page) -> tuple[Counts, Batches]:
        counts = BranchCounts(self.mode is CombineMode.union)
        return counts, self._batches(page, counts)

    def is_present(self, page: Page, skip_empty: bool) -> bool:
        skip_empty = skip_empty or self.skips_empty
        return any(branch.reader.is_present(page, skip_empty) for branch in self.branches)

    def _batches(self, page: Page, counts: BranchCounts) -> Batches:
        # For each branch, the number of empty records that were dropped.
        skipped: dict[int, int] = {}
        if self.mode is CombineMode.first_present:
            counts.winner = self._first_present(page)
        for number in range(len(self.branches)) if counts.winner is None else [counts.winner]:
            reader, _, label, takes = self.branches[number]
            counts.branches[number], batches = reader.read(page)
            if self.skips_empty or label or takes is BORROWED:
                batches = iter([self._changed(chain.from_iterable(batches), number, skipped)])
            if self.mode is CombineMode.first_match and (first := first_filled(batches)):
                counts.winner = number
                yield first
            if counts.is_union or counts.winner == number:
                yield from batches
                counts.dropped += counts.branches[number].dropped + skipped.get(number, 0)
                if not counts.is_union:
                    break
            elif self.mode is CombineMode.first_present:
                # No branch is present, so this branch can select only nulls. It is run anyway, so
                # that a warning can say where its path stopped.
                deque(chain.from_iterable(batches), maxlen=0)
        if skipped:
            self._warn_of(skipped)

    def _first_present(self, page: Page) -> int | None:
        readers = enumerate(branch.reader for branch in self.branches)
        return next((n for n, each in readers if each.is_present(page, self.skips_empty)), None)

    def _changed(
        self, records: Iterable[Json], number: int, skipped: dict[int, int]
    ) -> Iterator[Json]:
        _, _, label, takes = self.branches[number]
        for record in records:
            if self.skips_empty and not record:
                skipped[number] = skipped.get(number, 0) + 1
                continue
            labelled = {**record, **label} if label and isinstance(record, MAPPINGS) else record
            yield takes.owned(labelled)

    def _warn_of(self, skipped: dict[int, int]) -> None:
        skips = (
            f"{counted(count, 'empty record')} from sub-extractor {n} ({self.branches[n].kind})"
            for n, count in skipped.items()
        )
        self.warnings.emit(
            f"skip_empty_records dropped {' and '.join(skips)}. If that is unexpected, look "
            "for an error field in the response."
        )
