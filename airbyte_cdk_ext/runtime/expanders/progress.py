"""A chain of levels, and one page's way through it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ..page import Batches
from ..paths import Path, PathResult
from ..support import Json, adapter
from .inheritance import Fields, Writers
from .signs import Sign

# For each level, the name of its field and its path.
LevelPaths = Sequence[tuple[str, Path]]


@dataclass
class SignsSeen:
    parents: int = 0
    # Those that have not been reported yet.
    signs: set[Sign] = field(default_factory=set)


class Progress:
    def __init__(self, paths: LevelPaths) -> None:
        self._paths = paths
        # By the depth of the level.
        self.results = [PathResult(*each) for each in paths]
        self.signs: dict[int, SignsSeen] = defaultdict(SignsSeen)
        # By the id of the parent, the fetches that were started ahead.
        self.fetches: dict[int, Iterator[Json]] = {}

    def uncounted(self) -> "Progress":
        """For fetched items, which are no part of the page's count."""
        return adapter.copy_with(self, results=[PathResult(*each) for each in self._paths])


class Expansion(Protocol):
    """A level, with those inside it. No batch that it yields is empty."""

    @property
    def paths(self) -> LevelPaths: ...

    def expand(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        """The records of these parents, with what the outer levels attach."""

    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        """Counts what these parents embed, and emits nothing."""
