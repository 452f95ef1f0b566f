"""JSON values: their names as text, their copies, and who may write to them."""

import itertools
import json
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from enum import Enum, auto
from functools import partial
from typing import Any

# A decoded value, or a part of a definition as it was typed.
Json = Any
JsonObject = dict[str, Json]
SEQUENCES = (list, tuple)
# dict first: asking the Mapping ABC costs several times more.
MAPPINGS = (dict, Mapping)
# A larger batch is faster, but holds more records in memory.
_BATCH = 256
IMMUTABLE: frozenset[type] = frozenset({str, int, float, bool, type(None)})


def as_name(value: Json) -> str:
    """A scalar as a key or a column's name: booleans and null are spelled as in JSON."""
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def key_text(value: Json) -> str | None:
    """None for what cannot be a key: a null, a list or an object."""
    if type(value) is str:
        return value
    if type(value) is int:
        return str(value)
    return None if value is None or isinstance(value, (*MAPPINGS, *SEQUENCES)) else as_name(value)


def looks_like_json(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith(("[", "{"))


def free_name(name: str, taken: Container[str]) -> str:
    """`tag_2`, or the next number that is free."""
    return next(each for n in itertools.count(2) if (each := f"{name}_{n}") not in taken)


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number on each one that repeats an earlier one."""
    taken, result = set(names), dict[str, None]()
    for name in names:
        if name in result:
            taken.add(name := free_name(name, taken))
        result[name] = None
    return list(result)


def as_items(value: Json) -> list[Json]:
    """A list as it is, and any other value as a list of one."""
    return value if isinstance(value, list) else [value]


def objects_in(values: Iterable[Json]) -> list[JsonObject]:
    return [value for value in values if type(value) is dict]


def followed_by(values: Iterable[Json], action: Callable[[], None]) -> Iterator[Json]:
    """The same values. `action` runs when they have ended."""
    return itertools.chain(values, iter(action, None))


def in_batches(values: Iterable[Json], one_by_one: bool = False) -> Iterator[list[Json]]:
    """The values that come before an error are still given."""
    remaining = iter(values)
    for first in remaining:
        batch = [first]
        try:
            batch += itertools.islice(remaining, 0 if one_by_one else _BATCH - 1)
        except Exception:
            yield batch
            raise
        yield batch


def copy_json(
    value: Json, copy_other: Callable[[Json], Json] = deepcopy, shared: frozenset[type] = IMMUTABLE
) -> Json:
    """A deep copy. `copy_other` gets each value that is no list, no object and not `shared`."""
    if type(value) in shared:
        return value
    if type(value) is dict and shared.issuperset(map(type, value.values())):
        return value.copy()
    holders: list[Json] = [[value]]
    for holder in holders:
        for key, child in holder.items() if type(holder) is dict else enumerate(holder):
            if type(child) is dict or type(child) is list:
                holder[key] = child = child.copy()
                holders.append(child)
            elif type(child) not in shared:
                holder[key] = copy_other(child)
    return holders[0][0]


def copier_for(value: Json) -> Callable[[], Json]:
    """Makes copies of a value as it is now. Each costs one `copy` for each container in it."""
    if type(value) in IMMUTABLE:
        return lambda: value
    if type(value) is dict and IMMUTABLE.issuperset(map(type, value.values())):
        return value.copy().copy
    holders: list[Json] = [[value]]
    # Each container: its holder's number, its key there, and its content.
    parts: list[tuple[int, Json, Json]] = []
    for number, holder in enumerate(holders):
        for key, child in holder.items() if type(holder) is dict else enumerate(holder):
            if type(child) is dict or type(child) is list:
                holders.append(part := child.copy())
                parts.append((number, key, part))
            elif type(child) not in IMMUTABLE:
                return partial(copy_json, copy_json(value))

    def copy() -> Json:
        made: list[Json] = [[None]]
        for holder, key, part in parts:
            made[holder][key] = child = part.copy()
            made.append(child)
        return made[1]

    return copy


class Ownership(Enum):
    """Whether anything else will read a value. **A step may write only to what is OWNED.**

    A value is BORROWED when a later branch or a lookup will read it, when a fetch still needs it,
    when it may lie inside another match of `**`, or when it comes from a user's own code. A step
    then calls `owned` for a deep copy, or builds new objects, which are BORROWED too.
    """

    OWNED = auto()
    BORROWED = auto()

    def unless(self, is_read_elsewhere: object) -> "Ownership":
        return BORROWED if is_read_elsewhere else self

    def owned(self, value: Json) -> Json:
        return value if self is OWNED else copy_json(value)

    def each_owned(self, values: Iterable[Json]) -> Iterable[Json]:
        return values if self is OWNED else map(copy_json, values)


OWNED, BORROWED = Ownership.OWNED, Ownership.BORROWED
