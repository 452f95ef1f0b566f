"""Starting the fetches of later parents while the records of earlier parents are emitted."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..component import Cleanups
from ..page import Batches
from ..support import MAPPINGS, Json
from .fetch_pool import FetchPool
from .inheritance import Fields, Writers
from .levels import Level
from .progress import Expansion, LevelPaths, ParentGroup, Progress
from .truncation import FetchedLists

# This limit keeps a streamed page out of memory when few of its parents need a fetch.
_MOST_PARENTS_AHEAD = 1000


def fetching_ahead(level: Level, cleanups: Cleanups) -> Expansion:
    """Looks for the first level that fetches, from this level inwards.

    If those fetches are concurrent, the result starts them ahead. Otherwise it is the level itself.
    """
    inner: Expansion | None = level
    while isinstance(inner, Level):
        if isinstance(inner.items, FetchedLists):
            is_concurrent = inner.items.fetching.most_at_once > 1
            return FetchingAhead(level, inner.items, cleanups) if is_concurrent else level
        # A fetch is found again by the identity of its parent, which a copy would not have.
        inner = None if inner.rules.needs_copies else inner.inner
    return level


@dataclass(frozen=True)
class FetchingAhead(Expansion):
    level: Level
    # The lists to fetch. They belong to `level`, or to a level inside it.
    lists: FetchedLists
    cleanups: Cleanups

    @property
    def paths(self) -> LevelPaths:
        return self.level.paths

    @property
    def paged_levels(self) -> int:
        return self.level.paged_levels

    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        self.level.count(parents, progress)

    def expand(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        return self.expand_groups([(parents, shared)], writers, progress)

    def expand_groups(
        self, groups: Iterable[ParentGroup], writers: Writers, progress: Progress
    ) -> Batches:
        pool = FetchPool(self.lists.fetching.most_at_once)
        with self.cleanups.until_done(pool.close):
            delayed = self._after_starting_fetches(groups, pool, progress)
            yield from self.level.expand_groups(delayed, writers, progress)

    def _after_starting_fetches(
        self, groups: Iterable[ParentGroup], pool: FetchPool, progress: Progress
    ) -> Iterator[ParentGroup]:
        """The same parents, one in each group. Each is held back until the pool has enough work."""
        held: deque[ParentGroup] = deque()
        uncounted = progress.uncounted()
        try:
            for parents, shared in groups:
                for parent in parents:
                    held.append(([parent], shared))
                    self._start_fetches(parent, pool, uncounted)
                    while held and (pool.has_enough or len(held) > _MOST_PARENTS_AHEAD):
                        yield held.popleft()
        except Exception:
            # The parents before the error give their records first, as they do one by one.
            yield from held
            raise
        yield from held

    def _start_fetches(self, parent: Json, pool: FetchPool, progress: Progress) -> None:
        for truncated in self._truncated_parents(self.level, parent, progress):
            if id(truncated) not in progress.fetches:
                fetch = self.lists.fetch_for(truncated)
                progress.fetches[id(truncated)] = fetch._replace(items=pool.add(fetch.items))

    def _truncated_parents(
        self, level: Expansion | None, parent: Json, progress: Progress
    ) -> Iterator[Json]:
        """The objects that need a fetch: this parent, or the items at some depth inside it."""
        if not isinstance(level, Level) or not isinstance(parent, MAPPINGS):
            return
        if level.items is self.lists:
            if self.lists.is_truncated(parent):
                yield parent
            return
        for _, items in level.items.lists_in(parent, progress):
            for item in items:
                yield from self._truncated_parents(level.inner, item, progress)
