"""One expander at work on one page. No batch that a level yields is empty."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol, cast

from airbyte_cdk_ext.models import OnNonList, OnNoRecords
from airbyte_cdk_ext.runtime.context import Warnings
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.expanders.inheritance import (
    DEFAULT_VALUE_FIELD,
    Fields,
    Step,
    ValueField,
    Writers,
    attach,
    inherit,
)
from airbyte_cdk_ext.runtime.expanders.truncation import Truncation
from airbyte_cdk_ext.runtime.paths import Location, PathResult
from airbyte_cdk_ext.runtime.paths.path import follow
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS
from airbyte_cdk_ext.runtime.reading import Batches
from airbyte_cdk_ext.runtime.wording import TEXT_HINT, kind_of, looks_like_json

Lists = list[tuple[Location, list[Any]]]


class Expansion(Protocol):
    def expand(self, parents: Iterable[Any], shared: Fields, writers: Writers) -> Batches:
        """The records of these parents, with what the outer levels attach."""

    def count(self, parents: Iterable[Any]) -> None:
        """Count what these parents embed, and emit nothing."""


@dataclass
class Level:
    result: PathResult
    inner: Expansion | None
    # Gives the inner levels anew, since fetched items are no part of the page's count.
    bind_for_fetched: Callable[[], Expansion | None]
    is_outermost: bool
    # Every option in use is one that `_expand_directly` supports.
    has_only_direct_options: bool
    steps: tuple[Step, ...]
    key_field: str | None
    index_field: str | None
    value_field: ValueField
    # What a parent that is not an object is wrapped in, when it is emitted itself.
    parent_value_field: ValueField
    each_match_is_item: bool
    skips_nulls: bool
    # Items may lie inside one another, or belong to the caller.
    copies_items: bool
    # Nothing else will read the items, so they may become the records.
    owns_items: bool
    on_no_records: OnNoRecords
    on_non_list: OnNonList | None
    truncation: Truncation | None
    warnings: Warnings

    def expand(self, parents: Iterable[Any], shared: Fields, writers: Writers) -> Batches:
        keys = self.result.path.direct_keys
        if self.has_only_direct_options and keys is not None and not self.result.path.wildcards:
            return self._expand_directly(keys, parents, shared, writers)
        return chain.from_iterable(self._expand_one(parent, shared, writers) for parent in parents)

    def count(self, parents: Iterable[Any]) -> None:
        for parent in parents:
            if isinstance(parent, MAPPINGS):
                self._count_below(self._lists_in(parent))

    def _expand_directly(
        self, keys: tuple[str, ...], parents: Iterable[Any], shared: Fields, writers: Writers
    ) -> Batches:
        """The usual case, a list under plain keys. Any other parent goes the general way."""
        result, steps, inner, value_field = self.result, self.steps, self.inner, self.value_field
        skips_childless = self.on_no_records is OnNoRecords.skip
        for parent in parents:
            items = follow(parent, keys)
            if type(items) is not list or not (items or skips_childless):
                yield from self._expand_one(parent, shared, writers)
                continue
            result.found = True
            if items:
                result.count += len(items)
                fields, writes = inherit(steps, parent, (), shared, writers)
                if inner is None:
                    yield attach(items, fields, writes, value_field, self.owns_items)
                else:
                    yield from inner.expand(items, fields, writes)

    def _expand_one(self, parent: Any, shared: Fields, writers: Writers) -> Batches:
        is_object = isinstance(parent, MAPPINGS)
        if self.is_outermost and not is_object:
            yield (parent,)
            return
        if is_object:
            lists = self._lists_in(parent)
        else:
            lists = []
            self.result.note_no_match([parent])
        gave_records = False
        for batch in self._expand_lists(parent, lists, shared, writers) if is_object else ():
            gave_records = True
            yield batch
        if not gave_records:
            yield from self._in_place_of_records(parent, lists, shared, writers)

    def _expand_lists(self, parent: Any, lists: Lists, shared: Fields, writers: Writers) -> Batches:
        truncation = (
            self.truncation if self.truncation and self.truncation.applies_to(parent) else None
        )
        embedded = sum(len(items) for _, items in lists)
        if not embedded and not truncation:
            return
        shared, writers = inherit(self.steps, parent, [at for at, _ in lists], shared, writers)
        if truncation:
            fetched = truncation.fetch(parent, embedded)
            for first in fetched:
                self.result.found = True
                self._count_below(lists)
                items = chain([first], fetched)
                yield from self._emit((), items, self.bind_for_fetched(), shared, writers)
                return
        for location, items_there in lists:
            yield from self._emit(location, items_there, self.inner, shared, writers)

    def _emit(
        self,
        location: Location,
        items: Iterable[Any],
        inner: Expansion | None,
        shared: Fields,
        writers: Writers,
    ) -> Batches:
        for some, labels in self._labelled(location, items):
            if inner is None:
                yield attach(some, shared | labels, writers, self.value_field)
            else:
                yield from inner.expand(some, shared | labels, writers)

    def _labelled(
        self, location: Location, items: Iterable[Any]
    ) -> Iterator[tuple[list[Any], Fields]]:
        """Runs of items that are to be emitted, each with the key and index that it carries."""
        key = {} if self.key_field is None else {self.key_field: self._key_at(location)}
        if type(items) is list and self.index_field is None and not self.copies_items:
            kept = [item for item in items if item is not None] if self.skips_nulls else items
            if kept:
                yield kept, key
            return
        for index, item in enumerate(items):
            if item is not None or not self.skips_nulls:
                labels = key if self.index_field is None else {**key, self.index_field: index}
                yield [copy_json(item) if self.copies_items else item], labels

    def _key_at(self, location: Location) -> Any:
        return self.result.path.wildcard_key(location)

    def _in_place_of_records(
        self, parent: Any, lists: Lists, shared: Fields, writers: Writers
    ) -> Batches:
        if self.on_no_records is OnNoRecords.emit_parent:
            yield attach([parent], shared, writers, self.parent_value_field)
        elif self.on_no_records is OnNoRecords.emit_parent_fields:
            source = parent if isinstance(parent, MAPPINGS) else {}
            shared, writers = inherit(self.steps, source, [at for at, _ in lists], shared, writers)
            yield attach([{}], shared, writers, None)

    def _lists_in(self, parent: Any) -> Lists:
        if self.result.path.wildcards:
            self._count_entries(parent)
        matches = self.result.path.locate(parent)
        if matches:
            self.result.found = True
        else:
            self.result.note_no_match([parent])
        if self.each_match_is_item:
            lists = [(at, [value]) for at, value in matches if value is not None]
        elif self.on_non_list is OnNonList.single_item:
            lists = [(at, _as_list(value)) for at, value in matches if value is not None]
        else:
            lists = [(at, value) for at, value in matches if isinstance(value, list)]
        if not lists and self.on_non_list is None:
            self._warn_of_non_list(value for _, value in matches)
        self.result.count += sum(len(items) for _, items in lists)
        return lists

    def _count_entries(self, parent: Any) -> None:
        self.result.count_entries([parent])
        self.result.reads_keys = self.key_field is not None

    def _count_below(self, lists: Lists) -> None:
        if self.inner is not None:
            self.inner.count(item for _, items in lists for item in items)

    def _warn_of_non_list(self, matches: Iterable[Any]) -> None:
        found = next((match for match in matches if match is not None), None)
        if found is not None:
            remedy = (
                TEXT_HINT
                if looks_like_json(found)
                else "Set on_non_list to single_item to read it as a list of one."
            )
            self.warnings.once(
                ("non-list", self.result.path.texts),
                f"expand_records_from_field {self.result.path} found {kind_of(found)}, not a list, "
                f"and passed over it. {remedy} Set on_non_list to skip if passing over is right.",
            )


class KeyedLevel(Level):
    """Each value of one object is an item. The items are plain JSON."""

    def expand(self, parents: Iterable[Any], shared: Fields, writers: Writers) -> Batches:
        keys = cast(tuple[str, ...], self.result.path.keys_to_last_star)
        for parent in parents:
            holder = follow(parent, keys) if type(parent) is dict else None
            fields, writes = (
                inherit(self.steps, parent, (), shared, writers) if holder else ({}, ())
            )
            records = self._records(holder, fields) if type(holder) is dict and not writes else ()
            if not records:
                yield from self._expand_one(parent, shared, writers)
                continue
            self._count_entries(parent)
            self.result.found = True
            self.result.count += len(records)
            yield records

    def _records(self, holder: dict[str, Any], shared: Fields) -> list[Fields]:
        key_field, value_field = self.key_field, self.value_field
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
            {**(value if type(value) is dict else {name: value}), **shared, key_field: key}
            for key, value in holder.items()
            if value is not None
        ]


@dataclass
class UsersLevel:
    """Stock's expander, or one whose `expand_record` is overridden. It is counted as it yields."""

    expander: Any
    result: PathResult
    is_outermost: bool
    value_field: ValueField

    def expand(self, parents: Iterable[Any], shared: Fields, writers: Writers) -> Batches:
        for parent in parents:
            if self.is_outermost or isinstance(parent, MAPPINGS):
                for item in self.expander.expand_record(parent):
                    self.result.count += 1
                    yield attach([item], shared, writers, self.value_field)

    def count(self, parents: Iterable[Any]) -> None:
        """Running the user's code only to count might fetch, so these go uncounted."""


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
