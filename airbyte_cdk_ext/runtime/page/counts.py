"""What an extractor found on one page, level by level and branch by branch."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType

from ..paths import Path, PathResult
from ..support import Json, adapter


class Counts(ABC):
    """What an extractor found on a page.

    Most pages set few attributes, so the defaults are class attributes, here and in the subclasses.
    """

    # One for each path on the way to the records, outermost first.
    levels: Sequence[PathResult] = ()
    # By their numbers, the branches that ran.
    branches: Mapping[int, "Counts"] = MappingProxyType({})
    is_union = False
    # The records that went into a collection.
    collected: int | None = None
    # The names in a table's header row.
    header: frozenset[str] | None = None
    is_table = False
    # How many of `levels` may lead to the list that the API pages. None stands for all.
    paged_levels: int | None = None
    # Empty records that were dropped, and that stock would count.
    dropped = 0
    # Of a branch: its empty records that the CombinedExtractor around it has dropped.
    skipped_as_empty = 0

    @property
    @abstractmethod
    def innermost(self) -> int: ...

    @property
    def parents(self) -> int:
        """What the outermost path ranged over, or else what it selected."""
        return self.innermost

    @property
    def missed(self) -> bool:
        return False

    def possible_sizes(self) -> list[int]:
        """The counts that could be the number of items that the API put on this page."""
        return []

    def outer_levels(self) -> list[int]:
        """The number of objects at each level above the records, in every branch."""
        return [count for branch in self.branches.values() for count in branch.outer_levels()]

    def has_only_nulls(self) -> bool:
        return False

    def unnamed_cells(self) -> list[PathResult]:
        """Of a table that has rows: the paths to its names or its cells that found nothing."""
        return []

    def paths_to_paged_list(self) -> list[Path]:
        return [level.path for level in self.levels[: self.paged_levels]]

    def rows_selected_by(self, items: PathResult) -> int | None:
        """The number of a table's rows without its header, if `items` selected those rows.

        Otherwise None.
        """
        return None

    def walk(self) -> Iterator["Counts"]:
        yield self
        for branch in self.branches.values():
            yield from branch.walk()

    def that_gave_records(self) -> Iterator["Counts"]:
        """Like `walk`, without the branches that lost."""
        yield self

    def release_documents(self) -> None:
        """Call it when no message will ask why a branch found nothing.

        Until then such a branch keeps the page's documents, to find where its path stopped.
        """
        for branch in self.branches.values():
            for level in branch.levels:
                level.release_origins()

    def first_miss(self) -> PathResult | None:
        for result in self.levels:
            if not result.found and result.missed:
                return result
        return None


class LevelCounts(Counts):
    """The counts of an extractor that reads the documents itself."""

    # The number of documents: the elements of a top-level array, or else 1.
    documents = 0
    is_array = False
    has_only_null_documents = False
    # The nodes of a tree, which are more than its roots.
    nodes: int | None = None

    levels: list[PathResult]

    def __init__(self, levels: list[PathResult]) -> None:
        self.levels = levels

    @property
    def innermost(self) -> int:
        return self.levels[-1].count

    @property
    def parents(self) -> int:
        return next(iter(self.levels[0].entries.values()), self.levels[0].count)

    @property
    def missed(self) -> bool:
        return self.first_miss() is not None

    def possible_sizes(self) -> list[int]:
        return [*self.outer_levels(), self.innermost]

    def outer_levels(self) -> list[int]:
        *outer, last = self.levels
        counts = [n for level in outer for n in (*level.entries.values(), level.count)]
        # A last wildcard whose entries are the items themselves is the innermost level.
        end = len(last.path) - 1
        counts += [n for at, n in last.entries.items() if at != end or n != last.count]
        is_level = self.is_array or self.documents > 1
        if is_level and (outer or last.path or self.documents != last.count):
            counts.append(self.documents)
        return counts

    def has_only_nulls(self) -> bool:
        filled = [level for level in self.levels if level.count or level.entries]
        return filled[-1].has_only_nulls if filled else self.has_only_null_documents


class BranchCounts(Counts):
    """The counts of an extractor that runs other extractors.

    A CollectedExtractor has one branch, which always wins.
    """

    winner: int | None = None
    branches: dict[int, Counts]

    def __init__(self, is_union: bool = False) -> None:
        self.branches, self.is_union = {}, is_union

    @property
    def innermost(self) -> int:
        return self._total([branch.innermost for branch in self._deciding()])

    @property
    def parents(self) -> int:
        return self._total([branch.parents for branch in self._deciding()])

    @property
    def missed(self) -> bool:
        return all(branch.missed for branch in self._deciding())

    def possible_sizes(self) -> list[int]:
        selected = (b.levels[0].count if b.levels else b.parents for b in self.branches.values())
        return [self.parents, sum(selected)] if self.is_union else []

    def that_gave_records(self) -> Iterator[Counts]:
        for branch in self._deciding():
            yield from branch.that_gave_records()

    def _deciding(self) -> Iterable[Counts]:
        return self.branches.values() if self.winner is None else (self.branches[self.winner],)

    def _total(self, counts: list[int]) -> int:
        return sum(counts) if self.is_union else max(counts)


class CustomCounts(Counts):
    """The counts of an extractor whose `extract_records` is not ours.

    Its records are counted as it yields them.
    """

    custom_extractor_records = 0

    @property
    def innermost(self) -> int:
        return self.custom_extractor_records

    def counting(self, records: Iterable[Json]) -> Iterator[Json]:
        for record in records:
            self.custom_extractor_records += 1
            if type(record) is adapter.PLACEHOLDER:
                self.dropped += 1
            else:
                yield record
