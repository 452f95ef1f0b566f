"""Where a level gets a parent's items."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...models import OnNonList
from ..component import Warnings
from ..paths import Location, Path
from ..support import TEXT_HINT, Json, kind_of, looks_like_json
from .progress import Progress


class Items(NamedTuple):
    # Where the parent embeds them.
    locations: Sequence[Location]
    # For each location that has any, or else for a fetch.
    lists: Sequence[tuple[Location, Iterable[Json]]]
    # What the levels below are to count them in.
    progress: Progress


@dataclass(frozen=True)
class EmbeddedItems:
    """The lists that a parent holds."""

    path: Path
    # Of the level, from 0.
    depth: int
    each_match_is_item: bool
    on_non_list: OnNonList | None
    reads_keys: bool
    warnings: Warnings

    def of(self, parent: Json, progress: Progress) -> Items:
        lists = self.lists_in(parent, progress)
        return Items([at for at, _ in lists], [each for each in lists if each[1]], progress)

    def lists_in(self, parent: Json, progress: Progress) -> list[tuple[Location, list[Json]]]:
        """Counted, as part of the page."""
        result = progress.results[self.depth]
        if self.path.wildcards:
            result.count_entries([parent], self.reads_keys)
        matches = self.path.locate(parent)
        if matches:
            result.found = True
        else:
            result.note_no_match([parent])
        if self.each_match_is_item:
            lists = [(at, [value]) for at, value in matches if value is not None]
        elif self.on_non_list is OnNonList.single_item:
            lists = [(at, _as_list(value)) for at, value in matches if value is not None]
        else:
            lists = [(at, value) for at, value in matches if isinstance(value, list)]
        if not lists and self.on_non_list is None:
            self._warn_of_non_list(value for _, value in matches)
        result.count += sum(len(items) for _, items in lists)
        return lists

    def _warn_of_non_list(self, matches: Iterable[Json]) -> None:
        found = next((match for match in matches if match is not None), None)
        if found is not None:
            remedy = (
                TEXT_HINT
                if looks_like_json(found)
                else "Set on_non_list to single_item to read it as a list of one."
            )
            self.warnings.once(
                ("non-list", self.path.texts),
                f"expand_records_from_field {self.path} found {kind_of(found)}, not a list, "
                f"and passed over it. {remedy} Set on_non_list to skip if passing over is right.",
            )


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]
