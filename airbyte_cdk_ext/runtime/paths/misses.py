"""Why a path matched nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from airbyte_cdk_ext.runtime.errors import closest, kind_of, quote, spell
from airbyte_cdk_ext.runtime.paths.path import Path
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS, SEQUENCES, Descent, Star

_KEYS_SHOWN = 10
_KEYS_COMPARED = 200


class Stop(NamedTuple):
    """Where a path met something that lacks its next segment."""

    position: int
    holder: Any
    # What the path was applied to.
    origin: Any
    remark: str = ""


@dataclass
class PathResult:
    """How one path fared on one page."""

    field: str
    path: Path
    count: int = 0
    found: bool = False
    stop: Stop | None = None

    @property
    def missed(self) -> bool:
        return self.stop is not None and not self.found

    def find(self, origins: list[Any]) -> list[Any]:
        matches = self.path.find(origins)
        if matches:
            self.found = True
        else:
            self.note_no_match(origins)
        return matches

    def select(self, origins: list[Any]) -> list[Any]:
        """The records that the path gives as a `field_path`, counted."""
        records = self.path.records_in(self.find(origins))
        self.count += len(records)
        return records

    def note_no_match(self, origins: Iterable[Any]) -> None:
        for origin in origins:
            if self.found:
                return
            self._follow(origin)

    def describe_miss(self) -> str:
        assert self.stop is not None
        text = self.path.texts[self.stop.position] if self.path else ""
        found = self.stop.remark + _describe_holder(self.stop.holder, text)
        segment = quote(text) if self.path else "its start"
        return f"{self.field} {self.path} stopped at {segment}: {found}"

    def _follow(self, origin: Any) -> None:
        values, by_name = [origin], False
        for position, step in enumerate(self.path.steps):
            # A null or empty value under the right key is the API saying "none". A null or empty
            # element, among others, says nothing about whether the key is right.
            solid = [value for value in values if not _is_hollow(value)]
            if by_name and len(solid) < len(values):
                self.found = True
                return
            values = [] if isinstance(step, Descent) else step.values(solid)
            if solid and not values and (self.stop is None or position > self.stop.position):
                self.stop = Stop(position, solid[0], origin)
            by_name = not isinstance(step, Star)


def _is_hollow(value: Any) -> bool:
    return value is None or (not value and isinstance(value, (*MAPPINGS, *SEQUENCES)))


def _describe_holder(value: Any, wanted: str) -> str:
    if isinstance(value, SEQUENCES):
        return f'there is a list of {len(value)} there, which takes "*" or an index.'
    if not isinstance(value, MAPPINGS):
        return f"there is {kind_of(value)} there."
    more = f" and {len(value) - _KEYS_SHOWN} more" if len(value) > _KEYS_SHOWN else ""
    shown = list(islice(value, _KEYS_SHOWN))
    near = closest(wanted, map(str, islice(value, _KEYS_COMPARED)))
    if near is not None and near not in map(str, shown):
        shown[-1] = near
    hint = "" if near is None else f" Did you mean {quote(near)}?"
    return f"the keys there are {spell(shown)}{more}.{hint}"
