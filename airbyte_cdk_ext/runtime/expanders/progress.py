"""The interface of a chain of levels, and what is counted while a page passes through it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..losses import Loss, LossPolicy, SliceState
from ..page import Batches, Page
from ..paths import Path, PathResult
from ..support import Json, adapter
from .inheritance import Fields, Writers

# For each level, the name of its field and its path.
LevelPaths = Sequence[tuple[str, Path]]
# Some parents, and the fields that the outer levels attach to all of their records.
ParentGroup = tuple[Iterable[Json], Fields]


class Fetch(NamedTuple):
    """The fetch of one parent's list. No request is made until `items` is read."""

    items: Iterator[Json]
    state: SliceState


class Progress:
    """`page` is None when an expander is called on its own, through `expand_record`."""

    def __init__(self, paths: LevelPaths, page: Page | None = None) -> None:
        self._paths, self._page = paths, page
        # For each level, by depth: what the level's path found, and how many parents the level has
        # had.
        self.results = [PathResult(*each) for each in paths]
        self.parents = [0] * len(paths)
        self.slice = page.slice if page else SliceState()
        self.on_childless_parent = self.slice.on_childless_parent
        self.on_parent = page.on_parent if page else None
        # The ids of the parents whose fetch has just ended with items missing.
        self.short_fetches: set[int] = set()
        # By the id of the parent, the fetches that were started ahead.
        self.fetches: dict[int, Fetch] = {}

    def report(self, loss: Loss, policy: LossPolicy) -> None:
        if self._page:
            self._page.report(loss, policy)
        else:
            policy.report(loss, self.slice)

    def uncounted(self) -> "Progress":
        """A copy for fetched items, which must not be added to the page's counts."""
        return adapter.copy_with(self, results=[PathResult(*each) for each in self._paths])


class Expansion(ABC):
    """The plan of one expander, together with the expanders nested in it.

    It never yields an empty batch.
    """

    @property
    @abstractmethod
    def paths(self) -> LevelPaths: ...

    @property
    def paged_levels(self) -> int:
        """How many levels, from this one inwards, may hold the list that the API pages."""
        return 0

    @abstractmethod
    def expand(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        """The records of these parents. `shared` and `writers` are what outer levels attach."""

    def expand_groups(
        self, groups: Iterable[ParentGroup], writers: Writers, progress: Progress
    ) -> Batches:
        for parents, shared in groups:
            yield from self.expand(parents, shared, writers, progress)

    @abstractmethod
    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        """Counts the items that these parents embed, without emitting them."""
