"""The plan of one expander.

`Level` handles every case, `DirectLevel` and `KeyedLevel` are faster forms for common cases, and
`CustomLevel` runs a user's own expander.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...models import OnNoRecords
from ..page import Batches
from ..paths import Location, Path, compile_path, follow
from ..support import BORROWED, MAPPINGS, OWNED, Json, Ownership
from .inheritance import (
    DEFAULT_VALUE_FIELD,
    Fields,
    ParentCopier,
    ValueField,
    Writers,
    attach,
    inherit,
)
from .items import EmbeddedItems, Expansion, Items, LevelPaths, Progress


@dataclass(frozen=True)
class ItemRules:
    """What becomes of each item of a list."""

    key_field: str | None
    index_field: str | None
    value_field: ValueField
    skips_nulls: bool
    # The ownership of the items, and the ownership that their records must have.
    takes: Ownership
    gives: Ownership

    @cached_property
    def needs_copies(self) -> bool:
        return self.takes is BORROWED and self.gives is OWNED

    def labelled(
        self, path: Path, location: Location, items: Iterable[Json]
    ) -> Iterator[tuple[list[Json], Fields]]:
        """Groups of items to emit.

        Each group comes with the key field and index field that its records get.
        """
        key = {} if self.key_field is None else {self.key_field: path.wildcard_key(location)}
        if type(items) is list and self.index_field is None and not self.needs_copies:
            kept = [item for item in items if item is not None] if self.skips_nulls else items
            if kept:
                yield kept, key
            return
        for index, item in enumerate(items):
            if item is not None or not self.skips_nulls:
                labels = key if self.index_field is None else {**key, self.index_field: index}
                yield [self.takes.owned(item) if self.gives is OWNED else item], labels


@dataclass(frozen=True)
class Level(Expansion):
    items: EmbeddedItems
    rules: ItemRules
    copiers: tuple[ParentCopier, ...]
    inner: Expansion | None
    on_no_records: OnNoRecords
    # The field that wraps a parent which is not an object, when the parent itself is emitted.
    parent_value_field: ValueField

    @property
    def paths(self) -> LevelPaths:
        below = self.inner.paths if self.inner else ()
        return [("expand_records_from_field", self.items.path), *below]

    @property
    def paged_levels(self) -> int:
        # With a truncation path, or on_truncation: ignore, the author has said how the list ends.
        if not self.items.looks_for_signs:
            return 0
        return 1 + (self.inner.paged_levels if self.inner else 0)

    def expand(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        for parent in self._each_parent(parents, shared, writers, progress):
            yield from self.expand_one(parent, shared, writers, progress)

    def _each_parent(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Iterable[Json]:
        parents = self.items.checked_for_signs(parents, progress)
        return self._told_of(parents, shared, writers, progress) if progress.on_parent else parents

    def _told_of(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Iterator[Json]:
        assert progress.on_parent is not None
        for parent in parents:
            # Now, since the steps that follow may change the parent.
            fields = self._parent_fields(parent, (), shared, writers)
            is_whole = isinstance(parent, MAPPINGS) and self.items.gives_whole_list(parent)
            yield parent
            if id(parent) in progress.short_fetches:
                is_whole = False
                progress.short_fetches.remove(id(parent))
            progress.on_parent(fields, is_whole, self.items.depth)

    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        for parent in parents:
            if not isinstance(parent, MAPPINGS):
                continue
            for _, items in self.items.lists_in(parent, progress):
                if self.inner:
                    self.inner.count(items, progress)

    def expand_one(
        self, parent: Json, shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        if isinstance(parent, MAPPINGS):
            items = self.items.of(parent, progress)
        elif self.items.depth == 0:
            yield (parent,)
            return
        else:
            items = Items((), (), progress)
            progress.results[self.items.depth].note_no_match([parent])
        gave_records = False
        if items.lists:
            for batch in self._records(parent, items, shared, writers):
                gave_records = True
                yield batch
        if not gave_records:
            yield from self._in_place_of_records(parent, items, shared, writers)

    def _records(self, parent: Json, items: Items, shared: Fields, writers: Writers) -> Batches:
        shared, writers = inherit(self.copiers, parent, items.locations, shared, writers)
        groups = (
            (group, shared | labels)
            for location, one_list in items.lists
            for group, labels in self.rules.labelled(self.items.path, location, one_list)
        )
        if self.inner is not None:
            return self.inner.expand_groups(groups, writers, items.progress)
        return (attach(group, fields, writers, self.rules.value_field) for group, fields in groups)

    def _in_place_of_records(
        self, parent: Json, items: Items, shared: Fields, writers: Writers
    ) -> Batches:
        if self.on_no_records is OnNoRecords.emit_parent:
            yield attach([parent], shared, writers, self.parent_value_field)
        elif self.on_no_records is OnNoRecords.emit_parent_fields:
            yield [self._parent_fields(parent, items.locations, shared, writers)]
        elif note := items.progress.on_childless_parent:
            note(self._parent_fields(parent, items.locations, shared, writers))

    def _parent_fields(
        self, parent: Json, lists_at: Sequence[Location], shared: Fields, writers: Writers
    ) -> Json:
        """A record of only the fields that this level and the outer levels attach."""
        source = parent if isinstance(parent, MAPPINGS) else {}
        shared, writers = inherit(self.copiers, source, lists_at, shared, writers)
        return next(iter(attach([{}], shared, writers, None))) if writers else shared


@dataclass(frozen=True)
class DirectLevel(Level):
    """A faster Level for the usual case, a list under plain keys.

    A parent of any other shape is handled by the general code of Level.
    """

    keys: tuple[str, ...]

    def expand(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        result, keys, inner = progress.results[self.items.depth], self.keys, self.inner
        skips_empty = self.on_no_records is OnNoRecords.skip and not progress.on_childless_parent
        for parent in self._each_parent(parents, shared, writers, progress):
            items = follow(parent, keys)
            if type(items) is not list or not (items or skips_empty):
                yield from self.expand_one(parent, shared, writers, progress)
                continue
            result.found = True
            if items:
                result.count += len(items)
                fields, writes = inherit(self.copiers, parent, (), shared, writers)
                if inner is None:
                    yield attach(items, fields, writes, self.rules.value_field, self.rules.takes)
                else:
                    yield from inner.expand(items, fields, writes, progress)


@dataclass(frozen=True)
class KeyedLevel(Level):
    """A faster Level for an object whose values are the items. The items must be plain JSON."""

    keys: tuple[str, ...]

    def expand(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        result = progress.results[self.items.depth]
        for parent in self._each_parent(parents, shared, writers, progress):
            holder = follow(parent, self.keys) if type(parent) is dict else None
            fields, writes = (
                inherit(self.copiers, parent, (), shared, writers) if holder else ({}, ())
            )
            records = self._keyed(holder, fields) if type(holder) is dict and not writes else ()
            if not records:
                yield from self.expand_one(parent, shared, writers, progress)
                continue
            result.count_entries([parent], reads_keys=True)
            result.found = True
            result.count += len(records)
            yield records

    def _keyed(self, holder: Fields, shared: Fields) -> list[Fields]:
        key_field, value_field = self.rules.key_field, self.rules.value_field
        if key_field is None or not isinstance(value_field, str | None):
            return []
        name = DEFAULT_VALUE_FIELD if value_field is None else value_field
        if not shared:
            return [
                {**value, key_field: key} if type(value) is dict else {name: value, key_field: key}
                for key, value in holder.items()
                if value is not None
            ]
        return [
            {**value, **shared, key_field: key}
            if type(value) is dict
            else {name: value, **shared, key_field: key}
            for key, value in holder.items()
            if value is not None
        ]


@dataclass(frozen=True)
class CustomLevel(Expansion):
    """Runs stock's expander, or an expander whose `expand_record` is overridden.

    Its items are counted as it yields them.
    """

    class_name: str
    expand_record: Callable[[Json], Iterable[Json]]
    depth: int
    value_field: ValueField

    @property
    def paths(self) -> LevelPaths:
        return [(self.class_name, compile_path(()))]

    def expand(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        for parent in parents:
            if self.depth == 0 or isinstance(parent, MAPPINGS):
                for item in self.expand_record(parent):
                    progress.results[self.depth].count += 1
                    yield attach([item], shared, writers, self.value_field)

    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        """Counts nothing, because running the user's code only to count could make requests."""
