"""Deep copies made for JSON: immutable values are shared, and no depth exhausts the stack."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from types import SimpleNamespace

from .values import Json

IMMUTABLE = frozenset({str, int, float, bool, type(None)})


def copy_json(value: Json) -> Json:
    if type(value) in IMMUTABLE:
        return value
    if type(value) is dict and IMMUTABLE.issuperset(map(type, value.values())):
        return value.copy()
    top = [value]
    holders: list[Json] = [top]
    for holder in holders:
        for key, child in _mutable_children(holder):
            if type(child) is dict or type(child) is list:
                holder[key] = child = child.copy()
                holders.append(child)
            else:
                holder[key] = deepcopy(child)
    return top[0]


def copier_for(value: Json) -> Callable[[], Json]:
    """Makes copies of a value as it is now. Each costs one `copy` for each container in it."""
    if type(value) in IMMUTABLE:
        return lambda: value
    if type(value) is dict and IMMUTABLE.issuperset(map(type, value.values())):
        return value.copy().copy
    holders = [_shallow(value)]
    # Each container below the top: its holder's number, its key there, and its content.
    parts: list[tuple[int, Json, Json]] = []
    for number, holder in enumerate(holders):
        for key, child in _mutable_children(holder):
            holders.append(part := _shallow(child))
            parts.append((number, key, part))

    def copy() -> Json:
        made = [holders[0].copy()]
        for holder, key, part in parts:
            made[holder][key] = child = part.copy()
            made.append(child)
        return made[0]

    return copy


def with_numbers_changed(value: Json, kind: type, change: Callable[[Json], Json]) -> Json:
    """Changes each number of this type, at any depth, in place."""
    top = [value]
    holders: list[Json] = [top]
    for holder in holders:
        for key, child in holder.items() if type(holder) is dict else enumerate(holder):
            if type(child) is kind:
                holder[key] = change(child)
            elif type(child) is dict or type(child) is list:
                holders.append(child)
    return top[0]


def _shallow(value: Json) -> Json:
    """An object whose `copy` method gives the value.

    A value of a type that JSON lacks, such as a set, is deep-copied.
    """
    if type(value) is dict or type(value) is list:
        return value.copy()
    return SimpleNamespace(copy=partial(deepcopy, deepcopy(value)))


def _mutable_children(holder: Json) -> list[tuple[Json, Json]]:
    if type(holder) is dict:
        return [pair for pair in holder.items() if type(pair[1]) not in IMMUTABLE]
    if type(holder) is list:
        return [pair for pair in enumerate(holder) if type(pair[1]) not in IMMUTABLE]
    return []
