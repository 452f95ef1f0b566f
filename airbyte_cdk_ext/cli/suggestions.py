"""Paths that would have found something."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from airbyte_cdk_ext.runtime.paths.path import Path, compile_path

_DEEPEST = 12
_MOST_PLACES = 5000
_EVERY_ITEM = compile_path(("*",))


def lists_of_objects(origins: list[Any], limit: int) -> list[tuple[Path, int]]:
    """Paths to lists that hold objects, each with how many. Those that cross fewest lists first."""
    found = [
        (compile_path(texts), count)
        for texts, values in islice(_places(origins), _MOST_PLACES)
        if (count := sum(isinstance(item, dict) for item in _items_of(values)))
    ]
    found.sort(key=lambda pair: (len(pair[0].wildcards), -pair[1]))
    return found[:limit]


def _places(origins: list[Any]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """Each path, shortest first, with all the values at it."""
    pending: deque[tuple[tuple[str, ...], list[Any]]] = deque([((), origins)])
    while pending:
        texts, values = pending.popleft()
        yield texts, values
        if len(texts) < _DEEPEST:
            pending += (((*texts, key), inner) for key, inner in _containers_in(values).items())


def _containers_in(values: list[Any]) -> dict[str, list[Any]]:
    by_segment: dict[str, list[Any]] = {}
    for value in values:
        pairs = value.items() if isinstance(value, dict) else (("*", v) for v in _items_of([value]))
        for key, child in pairs:
            if isinstance(child, dict | list):
                by_segment.setdefault(str(key), []).append(child)
    return by_segment


def _items_of(values: list[Any]) -> list[Any]:
    return _EVERY_ITEM.find([value for value in values if isinstance(value, list)])
