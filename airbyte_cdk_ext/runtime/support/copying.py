"""Deep copies made for JSON: immutable values are shared, and no depth exhausts the stack."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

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
    holders = [copy_json(value)]
    # Each container below the top: its holder's number, its key there, and what copies it.
    parts: list[tuple[int, Json, Callable[[], Json]]] = []
    for number, holder in enumerate(holders):
        for key, child in _mutable_children(holder):
            holders.append(child)
            parts.append((number, key, _shallow_copier(child)))
    copy_top = _shallow_copier(holders[0])

    def copy() -> Json:
        made = [copy_top()]
        for holder, key, copy_part in parts:
            made[holder][key] = child = copy_part()
            made.append(child)
        return made[0]

    return copy if parts else copy_top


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


def _shallow_copier(value: Json) -> Callable[[], Json]:
    """A value that JSON does not have, such as a Decimal or a set, is copied whole."""
    return value.copy if type(value) is dict or type(value) is list else partial(deepcopy, value)


def _mutable_children(holder: Json) -> list[tuple[Json, Json]]:
    if type(holder) is dict:
        return [pair for pair in holder.items() if type(pair[1]) not in IMMUTABLE]
    if type(holder) is list:
        return [pair for pair in enumerate(holder) if type(pair[1]) not in IMMUTABLE]
    return []
