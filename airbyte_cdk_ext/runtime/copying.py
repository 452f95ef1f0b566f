"""Deep copies made for JSON: immutable values are shared, and no depth exhausts the stack."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

IMMUTABLE = frozenset({str, int, float, bool, type(None)})


class _Opaque:
    """A value that JSON does not have, such as a Decimal or a set."""

    def __init__(self, value: Any) -> None:
        self._value = deepcopy(value)

    def copy(self) -> Any:
        return deepcopy(self._value)


class Snapshot:
    """A value as it is now, to be copied many times.

    The value is scanned once. After that a copy costs one `dict.copy` or `list.copy` for each
    container in it, and later writes to the value do not show.
    """

    __slots__ = ("_parts", "_root")

    def __init__(self, value: Any) -> None:
        self._root = _shallow(value)
        # Each container below the root: its holder's number, its key there, and its content.
        self._parts: list[tuple[int, Any, Any]] = []
        holders = [self._root]
        for number, holder in enumerate(holders):
            for key, child in _mutable_children(holder):
                part = _shallow(child)
                holders.append(part)
                self._parts.append((number, key, part))

    def copy(self) -> Any:
        made = [self._root.copy()]
        for holder, key, part in self._parts:
            made[holder][key] = child = part.copy()
            made.append(child)
        return made[0]


def copy_json(value: Any) -> Any:
    if type(value) in IMMUTABLE:
        return value
    if type(value) is dict and IMMUTABLE.issuperset(map(type, value.values())):
        return value.copy()
    top = [value]
    holders: list[Any] = [top]
    for holder in holders:
        for key, child in _mutable_children(holder):
            if type(child) is dict or type(child) is list:
                holder[key] = child = child.copy()
                holders.append(child)
            else:
                holder[key] = deepcopy(child)
    return top[0]


def copier_for(value: Any) -> Callable[[], Any]:
    """Makes copies of a value that nothing else will change."""
    if type(value) in IMMUTABLE:
        return lambda: value
    if type(value) is dict and IMMUTABLE.issuperset(map(type, value.values())):
        return value.copy
    return Snapshot(value).copy


def with_numbers_changed(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """Changes each number of this type, at any depth, in place."""
    top = [value]
    holders: list[Any] = [top]
    for holder in holders:
        for key, child in holder.items() if type(holder) is dict else enumerate(holder):
            if type(child) is kind:
                holder[key] = change(child)
            elif type(child) is dict or type(child) is list:
                holders.append(child)
    return top[0]


def _shallow(value: Any) -> Any:
    return value.copy() if type(value) is dict or type(value) is list else _Opaque(value)


def _mutable_children(holder: Any) -> list[tuple[Any, Any]]:
    if type(holder) is dict:
        return [pair for pair in holder.items() if type(pair[1]) not in IMMUTABLE]
    if type(holder) is list:
        return [pair for pair in enumerate(holder) if type(pair[1]) not in IMMUTABLE]
    return []
