"""Finding, deleting and setting as `dpath` does, without walking the whole record.

These are not the extractors' paths: here a segment is always a glob, and no exact key wins.
"""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

import dpath

from ..runtime.paths import follow
from ..runtime.values import IMMUTABLE, Json
from . import Unsure

_LEAVES = IMMUTABLE | {bytes}
Location = tuple[Json, ...]
_Found = list[tuple[Location, Json]]


class Pointer:
    """A compiled `dpath` pointer.

    It raises Unsure for a pointer that it cannot follow, and for a record that holds a value which
    is not JSON.
    """

    def __init__(self, segments: tuple[Json, ...]) -> None:
        if not segments or segments.count("**") > 1 or not {*map(type, segments)} <= {str, int}:
            raise Unsure
        self._segments = [_Segment(each) for each in segments]
        self._descent = segments.index("**") if "**" in segments else None
        is_plain = all(segment.is_plain for segment in self._segments)
        self._way: Location | None = segments[:-1] if is_plain else None
        self._last = segments[-1]

    def values(self, record: dict[Json, Json]) -> list[Json]:
        if self._way is None:
            return [value for _, value in self._locate(record)]
        holder = self._plain_holder(record, self._way)
        return [holder[self._last]] if self._last in holder else []

    def delete(self, record: dict[Json, Json]) -> None:
        if self._way is not None:
            self._plain_holder(record, self._way).pop(self._last, None)
            return
        for location, _ in self._locate(record):
            # The holder is looked up again, since deleting an earlier match may have deleted this
            # one too.
            _delete(follow(record, location[:-1]), location[-1])

    def _plain_holder(self, holder: Json, way: Location) -> Json:
        for key in way:
            holder = holder.get(key)
            if type(holder) is not dict:
                _children(holder)  # Raises for what is not JSON.
                return {}
        return holder

    def _locate(self, record: dict[Json, Json]) -> _Found:
        if self._descent is None:
            return _through(self._segments, [((), record)])
        before, after = self._segments[: self._descent], self._segments[self._descent + 1 :]
        found = _through(before, [((), record)])
        if not after:
            return found if before else _through([_Segment("*")], found)
        for at, value in found:
            found += (((*at, k), v) for k, v in _children(value) if type(v) not in _LEAVES)
        return sorted(_through(after, found), key=lambda match: len(match[0]))


compile_pointer = lru_cache(maxsize=4096, typed=True)(lambda *segments: Pointer(segments))


class _Segment:
    def __init__(self, glob: str | int) -> None:
        self._glob = glob
        try:
            self._index: int | None = int(glob)
        except ValueError:
            self._index = None
        self._is_glob = isinstance(glob, str) and any(sign in glob for sign in "*?[")
        self.is_plain = self._index is None and not self._is_glob

    def keys_in(self, holder: Json) -> Iterable[Json]:
        glob, index = self._glob, self._index
        if type(holder) is list:
            if index is not None:
                return [index % len(holder)] if -len(holder) <= index < len(holder) else []
            return [n for n in range(len(holder)) if fnmatchcase(str(n), str(glob))]
        if type(holder) is not dict:
            return _children(holder)
        if not self.is_plain and not {*map(type, holder)} <= {str}:
            raise Unsure
        if self._is_glob:
            return [key for key in holder if fnmatchcase(key, str(glob))]
        return [glob] if glob in holder else []


def _through(segments: list[_Segment], found: _Found) -> _Found:
    for segment in segments:
        found = [((*at, key), value[key]) for at, value in found for key in segment.keys_in(value)]
    return found


def _children(value: Json) -> Iterable[tuple[Json, Json]]:
    if type(value) is dict:
        return value.items()
    if type(value) is list:
        return enumerate(value)
    if type(value) in _LEAVES:
        return ()
    raise Unsure


def _delete(holder: Json, key: Json) -> None:
    """Only a list's last item is removed. Any other becomes null, so that no index shifts."""
    if type(holder) is dict:
        holder.pop(key, None)
    elif type(holder) is list and key < len(holder):
        holder[key : key + 1] = [None] if key < len(holder) - 1 else []


def delete_leaves(record: dict[Json, Json], should_delete: Callable[[Json], bool]) -> None:
    """With a condition, dpath ignores the pointer and tries every scalar in the record."""
    leaves, pending = [], [record]
    while pending:
        holder, inner = pending.pop(), []
        for key, value in _children(holder):
            if type(value) in _LEAVES:
                leaves.append((holder, key, value))
            else:
                inner.append(value)
        pending += reversed(inner)
    for holder, key, value in leaves:
        if should_delete(value):
            _delete(holder, key)


def setter_for(path: Json) -> Callable[[dict[Json, Json], Json], Json]:
    """A faster `dpath.new`.

    It calls `dpath.new` itself for lists, and for a value that is in the way.
    """
    if type(path) is not list or not all(type(k) is str and not k.isdecimal() for k in path):
        return lambda record, value: dpath.new(record, path, value)
    *way, last = path

    def set_value(record: dict[Json, Json], value: Json) -> Json:
        holder = record
        for key in way:
            holder = holder.setdefault(key, {})
            if type(holder) is not dict:
                return dpath.new(record, path, value)
        holder[last] = value
        return None

    return set_value
