"""The plan of one expander: `Level`, its two faster forms, and that of a user's own expander."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...models import OnNoRecords
from ..page import Batches
from ..paths import Location, Path, follow
from ..values import BORROWED, MAPPINGS, OWNED, Json, JsonObject, Ownership, copy_json
from .inheritance import DEFAULT_VALUE_FIELD, Inherited, ParentCopier, ValueField, attach, inherit
from .items import EmbeddedItems, Expansion, Items, ParentGroup, Progress


class LevelPlace(NamedTuple):
    """Where an expander stands in a chain of levels."""

    depth: int = 0
    # The ownership of the parents.
    takes: Ownership = BORROWED
    # OWNED when the records must share nothing with a parent that is BORROWED.
    gives: Ownership = BORROWED
    # The field for an item that is not an object, as an outer level has set it.
    value_field: ValueField = None
    # True when no outer level starts this level's fetches ahead, so that this level must do it.
    looks_ahead: bool = True

    @property
    def needs_copies(self) -> bool:
        return self.takes is BORROWED and self.gives is OWNED


@dataclass
class Level(Expansion):
    items: EmbeddedItems
    place: LevelPlace
    copiers: Sequence[ParentCopier]
    inner: Expansion | None
    on_no_records: OnNoRecords
    key_field: str | None
    index_field: str | None
    value_field: ValueField
    skips_nulls: bool

    def __post_init__(self) -> None:
        below = self.inner.paths if self.inner else ()
        self.paths = [("expand_records_from_field", self.items.path), *below]
        if self.items.looks_for_signs:
            self.paged_levels = 1 + (self.inner.paged_levels if self.inner else 0)

    def expand(self, groups: Iterable[ParentGroup], progress: Progress) -> Batches:
        for parents, outer in groups:
            for parent in self._each_parent(parents, outer, progress):
                yield from self._expand_one(parent, outer, progress)

    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        for parent in (each for each in parents if isinstance(each, MAPPINGS)):
            for _, items in self.items.lists_in(parent, progress):
                if self.inner:
                    self.inner.count(items, progress)

    def _each_parent(self, parents: Json, outer: Inherited, progress: Progress) -> Iterable[Json]:
        checked = self.items.checked_for_signs(parents, progress)
        return self._told_of(checked, outer, progress) if progress.on_parent else checked

    def _told_of(self, parents: Json, outer: Inherited, progress: Progress) -> Iterator[Json]:
        assert progress.on_parent is not None
        for parent in parents:
            # Now, since the steps that follow may change the parent.
            fields = self._parent_fields(parent, (), outer)
            is_whole = isinstance(parent, MAPPINGS) and self.items.gives_whole_list(parent)
            yield parent
            is_whole = is_whole and id(parent) not in progress.short_fetches
            progress.short_fetches.discard(id(parent))
            progress.on_parent(fields, is_whole, self.place.depth)

    def _expand_one(self, parent: Json, outer: Inherited, progress: Progress) -> Batches:
        if isinstance(parent, MAPPINGS):
            items = self.items.of(parent, progress)
        elif self.place.depth == 0:
            yield (parent,)
            return
        else:
            items = Items((), (), progress)
            progress.results[self.place.depth].note_no_match([parent])
        batch = None
        for batch in self._records(parent, items, outer) if items.lists else ():
            yield batch
        if batch is not None:
            return
        if self.on_no_records is OnNoRecords.emit_parent:
            yield attach([parent], outer, self.place.value_field)
        elif self.on_no_records is OnNoRecords.emit_parent_fields:
            yield [self._parent_fields(parent, items.locations, outer)]
        elif note := progress.slice.on_childless_parent:
            note(self._parent_fields(parent, items.locations, outer))

    def _records(self, parent: Json, items: Items, outer: Inherited) -> Batches:
        shared, writers = inherit(self.copiers, parent, items.locations, outer)
        labelled = (each for at, one_list in items.lists for each in self._labelled(at, one_list))
        groups = ((some, (shared | labels, writers)) for some, labels in labelled)
        if self.inner is not None:
            return self.inner.expand(groups, items.progress)
        return (attach(some, given, self.value_field) for some, given in groups)

    def _labelled(
        self, at: Location, items: Iterable[Json]
    ) -> Iterator[tuple[list[Json], JsonObject]]:
        """Groups of items to emit, each with the key field and index field that its records get."""
        key = {} if self.key_field is None else {self.key_field: self.items.path.wildcard_key(at)}
        if type(items) is list and self.index_field is None and not self.place.needs_copies:
            if kept := [item for item in items if item is not None] if self.skips_nulls else items:
                yield kept, key
            return
        for index, item in enumerate(items):
            if item is not None or not self.skips_nulls:
                labels = key if self.index_field is None else {**key, self.index_field: index}
                yield [copy_json(item) if self.place.needs_copies else item], labels

    def _parent_fields(self, parent: Json, lists_at: Sequence[Location], outer: Inherited) -> Json:
        """A record of only the fields that this level and the outer levels attach."""
        source = parent if isinstance(parent, MAPPINGS) else {}
        shared, writers = given = inherit(self.copiers, source, lists_at, outer)
        return next(iter(attach([{}], given, None))) if writers else shared


class DirectLevel(Level):
    """A faster Level for a list under plain keys. Any other parent goes to the general code."""

    def expand(self, groups: Iterable[ParentGroup], progress: Progress) -> Batches:
        result, keys, inner = progress.results[self.place.depth], self.items.path.texts, self.inner
        is_quiet = self.on_no_records is OnNoRecords.skip and not progress.slice.on_childless_parent
        for parents, outer in groups:
            for parent in self._each_parent(parents, outer, progress):
                items = follow(parent, keys)
                if type(items) is not list or not (items or is_quiet):
                    yield from self._expand_one(parent, outer, progress)
                    continue
                result.found, result.count = True, result.count + len(items)
                given = inherit(self.copiers, parent, (), outer) if items else None
                if given and inner:
                    yield from inner.expand([(items, given)], progress)
                elif given:
                    yield attach(items, given, self.value_field, self.place.takes is OWNED)


class KeyedLevel(Level):
    """A faster Level for an object whose values are the items. The items must be plain JSON."""

    def expand(self, groups: Iterable[ParentGroup], progress: Progress) -> Batches:
        result, keys = progress.results[self.place.depth], self.items.path.texts[:-1]
        for parents, outer in groups:
            for parent in self._each_parent(parents, outer, progress):
                holder = follow(parent, keys) if type(parent) is dict else None
                if type(holder) is dict and (records := self._keyed(parent, holder, outer)):
                    result.note_keyed_items(len(holder), len(records))
                    yield records
                else:
                    yield from self._expand_one(parent, outer, progress)

    def _keyed(self, parent: Json, holder: JsonObject, outer: Inherited) -> list[JsonObject]:
        shared, writers = inherit(self.copiers, parent, (), outer)
        name = DEFAULT_VALUE_FIELD if self.value_field is None else self.value_field
        if writers or (key := self.key_field) is None or not isinstance(name, str):
            return []
        if not shared:  # Unpacking nothing would cost a twentieth of the page.
            return [
                {**item, key: at} if type(item) is dict else {name: item, key: at}
                for at, item in holder.items()
                if item is not None
            ]
        return [
            {**item, **shared, key: at} if type(item) is dict else {name: item, **shared, key: at}
            for at, item in holder.items()
            if item is not None
        ]


@dataclass
class CustomLevel(Expansion):
    """Runs stock's expander, or one whose `expand_record` is overridden, and counts its items."""

    paths: Sequence[tuple[str, Path]]
    expand_record: Callable[[Json], Iterable[Json]]
    place: LevelPlace

    def expand(self, groups: Iterable[ParentGroup], progress: Progress) -> Batches:
        for parent, outer in ((each, outer) for parents, outer in groups for each in parents):
            if self.place.depth == 0 or isinstance(parent, MAPPINGS):
                for item in self.expand_record(parent):
                    progress.results[self.place.depth].count += 1
                    yield attach([item], outer, self.place.value_field)

    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        """Counts nothing, because running the user's code only to count could make requests."""
