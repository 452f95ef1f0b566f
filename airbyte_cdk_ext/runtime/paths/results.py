"""What a path found on a page: its counts, or the reason why it matched nothing."""

from collections.abc import Iterable, Mapping
from itertools import islice
from types import MappingProxyType
from typing import NamedTuple

from ..conventions import is_nearly
from ..messages import TEXT_HINT, closest, kind_of, quote, spell
from ..values import MAPPINGS, SEQUENCES, Json, looks_like_json
from .path import Path
from .segments import Descent, Star

_KEYS_SHOWN = 10
_KEYS_COMPARED = 200


class PathStop(NamedTuple):
    """Where a path met something that lacks its next segment."""

    position: int
    holder: Json
    # What the path was applied to.
    origin: Json
    remark: str = ""


class PathResult:
    """Most pages set few of these attributes, so the defaults are class attributes."""

    count = 0
    found = False
    stop: PathStop | None = None
    # How many entries each wildcard ranged over, by its position.
    entries: Mapping[int, int] = MappingProxyType({})
    # The values that were counted last were all null.
    has_only_nulls = False
    # A last "*" took an object's values, not a list's items, and their keys were not asked for.
    ended_on_an_object = False
    selected_a_lone_object = False
    # An object that lacks the path's next key has a list or an object under nearly that key.
    has_near_miss = False
    _unexplained: Iterable[Json] = ()

    def __init__(self, field: str, path: Path) -> None:
        self.field, self.path = field, path

    @property
    def missed(self) -> bool:
        self.explain()
        return self.stop is not None and not self.found

    def find(self, origins: list[Json]) -> list[Json]:
        if self.path.wildcards:
            self.count_entries(origins)
        matches = self.path.find(origins)
        if matches:
            self.found = True
        else:
            self.note_no_match(origins)
        return matches

    def select(self, origins: list[Json]) -> list[Json]:
        """The records that the path gives as a `field_path`, counted."""
        matches = self.find(origins)
        records = self.path.records_in(matches)
        if records:
            self.count += len(records)
            self.has_only_nulls = records[0] is None and records.count(None) == len(records)
            is_lone = self.count == 1 and records[0] is matches[0] and not self.path.has_star
            self.selected_a_lone_object = is_lone
        return records

    def count_entries(self, origins: list[Json], reads_keys: bool = False) -> None:
        entries = dict(self.entries)
        for position, holders, found in self.path.ranges(origins):
            if found:
                entries[position] = entries.get(position, 0) + len(found)
                self.has_only_nulls = found[0] is None and found.count(None) == len(found)
            if found and position == len(self.path) - 1 and type(self.path.matchers[-1]) is Star:
                self.ended_on_an_object |= not reads_keys and dict in map(type, holders)
        self.entries = entries

    def note_keyed_items(self, entries: int, items: int) -> None:
        """A quicker way to count an object that the path's only wildcard, its last, ranged over."""
        last = len(self.path.texts) - 1
        self.entries = {last: self.entries.get(last, 0) + entries}
        self.found, self.has_only_nulls, self.count = True, False, self.count + items

    def note_no_match(self, origins: Iterable[Json]) -> None:
        """Keeps the origins, so that `explain` can run later. Most branches never ask."""
        if self._unexplained:
            self.explain()
        self._unexplained = origins

    def release_origins(self) -> None:
        """Call it when no message will ask where the path stopped."""
        self._unexplained = ()

    def explain(self) -> None:
        """Find where the path stopped."""
        origins, self._unexplained = self._unexplained, ()
        for origin in origins:
            if self.found:
                return
            self._follow(origin)

    def describe_miss(self) -> str:
        assert self.stop is not None
        text = self.path.texts[self.stop.position] if self.path else ""
        segment = quote(self.path.labels[self.stop.position]) if self.path else "its start"
        found = self.stop.remark + _describe_holder(self.stop.holder, text)
        return f"{self.field} {self.path} stopped at {segment}: {found}"

    def _follow(self, origin: Json) -> None:
        values, by_name = [origin], False
        for position, matcher in enumerate(self.path.matchers):
            # A null or an empty value under the right key means that the API has no records there.
            # But a null or an empty element of a list does not show whether the next key is right.
            filled = [value for value in values if not _is_null_or_empty(value)]
            if by_name and len(filled) < len(values):
                self.found = True
                return
            values = [] if isinstance(matcher, Descent) else matcher.values(filled)
            if filled and not values and not self.has_near_miss:
                self._note_stop(position, filled, origin)
            by_name = not isinstance(matcher, Star)

    def _note_stop(self, position: int, holders: list[Json], origin: Json) -> None:
        wanted = self.path.names[position]
        near = next((each for each in holders if _has_nearly(each, wanted)), None)
        self.has_near_miss = near is not None
        if self.has_near_miss or self.stop is None or position > self.stop.position:
            self.stop = PathStop(position, near or holders[0], origin)


def _has_nearly(holder: Json, wanted: str) -> bool:
    pairs = holder.items() if isinstance(holder, MAPPINGS) else ()
    return any(isinstance(value, list | dict) and is_nearly(wanted, key) for key, value in pairs)


def _is_null_or_empty(value: Json) -> bool:
    return value is None or (not value and isinstance(value, (*MAPPINGS, *SEQUENCES)))


def _describe_holder(value: Json, wanted: str) -> str:
    if isinstance(value, SEQUENCES):
        return f'there is a list of {len(value)} there, which takes "*" or an index.'
    if not isinstance(value, MAPPINGS):
        hint = f" {TEXT_HINT}" if looks_like_json(value) else ""
        return f"there is {kind_of(value)} there.{hint}"
    more = f" and {len(value) - _KEYS_SHOWN} more" if len(value) > _KEYS_SHOWN else ""
    shown = list(islice(value, _KEYS_SHOWN))
    near = closest(wanted, map(str, islice(value, _KEYS_COMPARED)))
    if near is not None and near not in map(str, shown):
        shown[-1] = near
    hint = "" if near is None else f" Did you mean {quote(near)}?"
    return f"the keys there are {spell(shown)}{more}.{hint}"
