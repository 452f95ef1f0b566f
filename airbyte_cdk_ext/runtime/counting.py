"""What an extractor found on one page, and from that, how many items the API paged."""

from collections.abc import Iterator, Sequence
from typing import cast

from airbyte_cdk_ext.runtime.paths import Path, PathResult


class PageCounts:
    """One extractor's findings. A combined extractor's has one of these for each branch."""

    # Most pages set few of these, so the defaults live on the class.
    expands = False
    # The elements of a top-level array, or else one.
    documents = 0
    is_array = False
    has_only_null_documents = False
    # Records from a user's own extractor.
    opaque = 0
    branches: Sequence["PageCounts"] = ()
    is_union = False
    winner: int | None = None
    # False for a branch that the mode never ran.
    ran = False
    # Empty records that were dropped, and that stock would count.
    dropped = 0
    page_items: PathResult | None = None
    # The records that were made of the innermost items, where there is not one for each.
    regrouped: int | None = None
    # How a table's column_names_path and values_path fared.
    columns: Sequence[PathResult] = ()

    def __init__(self) -> None:
        # One for each path, outermost first. The last counts the innermost items.
        self.levels: list[PathResult] = []

    def add_level(self, field_name: str, path: Path) -> PathResult:
        self.levels.append(PathResult(field_name, path))
        return self.levels[-1]

    def walk(self) -> Iterator["PageCounts"]:
        yield self
        for branch in self.branches:
            yield from branch.walk()

    @property
    def missed(self) -> bool:
        if self.winner is not None:
            return self.branches[self.winner].missed
        if self.branches:
            return all(branch.missed for branch in self.branches)
        return self.first_miss() is not None

    def first_miss(self) -> PathResult | None:
        for result in (*self.levels, *self.columns):
            if not result.found and result.missed:
                return result
        return None

    @property
    def innermost(self) -> int:
        if self.branches:
            return self._over_branches([branch.innermost for branch in self.branches])
        return self.levels[-1].count if self.levels else self.opaque

    @property
    def parents(self) -> int:
        """What the outermost path ranged over, or else what it selected."""
        if self.branches:
            return self._over_branches([branch.parents for branch in self.branches])
        if not self.levels:
            return self.opaque
        return next(iter(self.levels[0].entries.values()), self.levels[0].count)

    def _over_branches(self, counts: list[int]) -> int:
        if self.winner is not None:
            return counts[self.winner]
        return sum(counts) if self.is_union else max(counts)

    def outer_levels(self) -> list[int]:
        """How many things lay at each level on this extractor's own way to its records."""
        if not self.levels:
            return []
        *outer, last = self.levels
        counts = [n for level in outer for n in (*level.entries.values(), level.count)]
        # A last wildcard whose entries are the items themselves is the innermost level.
        end = len(last.path) - 1
        counts += [n for at, n in last.entries.items() if at != end or n != last.count]
        is_level = self.is_array or self.documents > 1
        if is_level and (outer or last.path or self.documents != last.count):
            counts.append(self.documents)
        return counts

    def all_outer_levels(self) -> list[int]:
        return [count for part in self.walk() for count in part.outer_levels()]

    def candidates(self) -> list[int]:
        """The counts here that may be what the API paged."""
        if self.is_union:
            selected = (b.levels[0].count if b.levels else b.parents for b in self.branches)
            return [self.parents, sum(selected)]
        return [*self.outer_levels(), self.innermost] if self.levels else []

    def size(self, page_size: int | None) -> int:
        """How many of the things that the API pages were on this page."""
        if self.page_items is not None and not self.page_items.missed:
            return self.page_items.count
        is_telling = page_size is not None and page_size >= 2
        if is_telling and any(page_size in part.candidates() for part in self.walk()):
            return cast(int, page_size)
        return self.innermost

    def may_be_only_envelopes(self, page_size: int | None) -> bool:
        """Whether exactly `page_size` objects gave no record. Nulls are items that failed."""
        return any(
            not part.innermost and page_size in part.candidates() and not part._has_only_nulls()
            for part in self.walk()
        )

    def _has_only_nulls(self) -> bool:
        filled = [level for level in self.levels if level.count or level.entries]
        return filled[-1].has_only_nulls if filled else self.has_only_null_documents
