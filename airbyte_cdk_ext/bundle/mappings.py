"""A dynamic stream's `components_mapping` writes by path, and a carrier lengthens the path."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from ..checks.slots import mapping_at
from ..runtime.building.definitions import entries_of
from ..runtime.messages import Place, Problem
from ..runtime.paths import is_template
from ..runtime.values import Json
from .changes import Change, InsertSegments


class MappingChanges:
    def __init__(self, manifest: Mapping[str, Json], newly_wrapped: Sequence[Place]) -> None:
        self.changes: list[Change] = []
        self.problems: list[Problem] = []
        for index, dynamic in entries_of(manifest.get("dynamic_streams")):
            template = ("dynamic_streams", *index, "stream_template")
            slots = [at[len(template) :] for at in newly_wrapped if at[: len(template)] == template]
            resolver = mapping_at(dynamic, ("components_resolver",))
            if not slots:
                continue
            for number, mapping in entries_of(resolver.get("components_mapping")):
                place = (*template[:-1], "components_resolver", "components_mapping", *number)
                self._plan((*place, "field_path"), list(map(str, mapping["field_path"])), slots)

    def _plan(self, place: Place, path: list[str], slots: list[Place]) -> None:
        ends = {_end_of(slot, path) for slot in slots} - {None}
        if not ends:
            return
        (end, *others) = ends
        names_the_slot = end and any(path[end - 1] == slot[-1] for slot in slots)
        if end and names_the_slot and not others:
            self.changes.append(InsertSegments((*place, end - 1)))
            return
        cause = (
            "A bundle cannot follow this path: it replaces what holds an extractor, or reaches "
            "one through a wildcard or a template."
        )
        remedy = "Spell out the path to a field of the extractor, or to one beside it."
        self.problems.append(Problem(cause, remedy, place))


def _end_of(slot: Place, path: list[str]) -> int | None:
    """How many segments lead to the slot. 0 if the path ends above it, and None if it misses."""
    if "**" in path:
        return _end_after_descent(slot, path)
    if not all(map(_may_match, slot, path)):
        return None
    return len(slot) if len(path) >= len(slot) else 0


def _end_after_descent(slot: Place, path: list[str]) -> int | None:
    """A `**` that crosses the slot itself crosses the carrier too, and needs no change."""
    start = path.index("**")
    if not all(map(_may_match, slot, path[:start])):
        return None
    if start >= len(slot):
        return len(slot)
    after = path[start + 1 :]
    for length in range(min(len(after), len(slot) - start), 0, -1):
        if all(map(_may_match, slot[-length:], after)) and after[length - 1] == slot[-1]:
            return start + 1 + length
    return None


def _may_match(key: str | int, segment: str) -> bool:
    return is_template(segment) or fnmatchcase(str(key), segment)
