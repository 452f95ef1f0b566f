"""Starting the fetches of the parents to come, while the records of earlier ones go out."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from ..component import Cleanups
from ..page import Batches
from ..support import MAPPINGS, Json
from .fetch_pool import FetchPool
from .inheritance import Fields, Writers
from .levels import Level
from .progress import Expansion, LevelPaths, Progress
from .truncation import FetchedLists

# A streamed page is never held whole, however far apart its truncated parents lie.
_MOST_PARENTS_AHEAD = 1000


def fetching_ahead(level: Level, cleanups: Cleanups) -> Expansion:
    """Serves the first level from this one inwards that fetches, if it does so concurrently."""
    inner: Expansion | None = level
    while isinstance(inner, Level):
        if isinstance(inner.items, FetchedLists):
            is_concurrent = inner.items.fetching.most_at_once > 1
            return FetchingAhead(level, inner.items, cleanups) if is_concurrent else level
        inner = None if inner.rules.copies else inner.inner
    return level


@dataclass(frozen=True)
class FetchingAhead:
    level: Level
    lists: FetchedLists
    cleanups: Cleanups

    @property
    def paths(self) -> LevelPaths:
        return self.level.paths

    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        self.level.count(parents, progress)

    def expand(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        pool = FetchPool(self.lists.fetching.most_at_once)
        with self.cleanups.until_done(pool.close):
            yield from self.level.expand(
                self._ahead(parents, pool, progress), shared, writers, progress
            )

    def _ahead(
        self, parents: Iterable[Json], pool: FetchPool, progress: Progress
    ) -> Iterator[Json]:
        window: deque[Json] = deque()
        scratch = progress.uncounted()
        try:
            for parent in parents:
                window.append(parent)
                for each in self._truncated_in(self.level, parent, scratch):
                    if id(each) not in progress.fetches:
                        progress.fetches[id(each)] = pool.add(partial(self.lists.read, each))
                while window and (pool.has_enough or len(window) > _MOST_PARENTS_AHEAD):
                    yield window.popleft()
        except Exception:
            # As without looking ahead, the parents before a fault come first.
            yield from window
            raise
        yield from window

    def _truncated_in(
        self, level: Expansion | None, parent: Json, scratch: Progress
    ) -> Iterator[Json]:
        if not isinstance(level, Level) or not isinstance(parent, MAPPINGS):
            return
        if level.items is self.lists:
            yield from [parent] * self.lists.is_truncated(parent)
            return
        for _, items in level.items.lists_in(parent, scratch):
            for item in items:
                yield from self._truncated_in(level.inner, item, scratch)
