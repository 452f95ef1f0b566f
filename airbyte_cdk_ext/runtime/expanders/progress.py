"""A chain of levels, and one page's way through it."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from ..page import Batches
from ..paths import Path, PathResult
from ..support import Json
from .inheritance import Fields, Writers

# For each level, the name of its field and its path.
LevelPaths = Sequence[tuple[str, Path]]


class Progress:
    def __init__(self, paths: LevelPaths) -> None:
        self._paths = paths
        self.results = [PathResult(*each) for each in paths]

    def uncounted(self) -> "Progress":
        """For fetched items, which are no part of the page's count."""
        return Progress(self._paths)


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
