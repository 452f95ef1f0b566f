"""Paths that would have found something."""

from collections import defaultdict
from itertools import islice

from ..runtime.paths import Path, compile_path
from ..runtime.support import Json

_DEEPEST = 12
_MOST_PLACES = 5000


def lists_of_objects(origins: list[Json], limit: int) -> list[tuple[Path, int]]:
    """Paths to lists that hold objects, each with how many. Those that cross fewest lists first."""
    found = []
    # Each path, shortest first, with all the containers at it.
    places: list[tuple[tuple[str, ...], list[Json]]] = [((), origins)]
    for texts, values in islice(places, _MOST_PLACES):
        below = defaultdict(list)
        for value in values:
            items = [("*", item) for item in value] if isinstance(value, list) else []
            for key, child in value.items() if isinstance(value, dict) else items:
                if isinstance(child, dict | list):
                    below[str(key)].append(child)
        if count := sum(isinstance(item, dict) for item in below.get("*", ())):
            found.append((compile_path(texts), count))
        places += (((*texts, key), each) for key, each in below.items() if len(texts) < _DEEPEST)
    return sorted(found, key=lambda pair: (len(pair[0].wildcards), -pair[1]))[:limit]
