"""Where a level gets a parent's items."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from airbyte_cdk.models import FailureType

from ...models import OnNonList, OnTruncation
from ..component import BuildContext, Warnings
from ..paths import Location, Path
from ..support import TEXT_HINT, ExtractionError, Json, kind_of, looks_like_json
from .progress import Progress
from .signs import SignFinder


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
    on_truncation: OnTruncation
    context: BuildContext

    @property
    def warnings(self) -> Warnings:
        return self.context.warnings

    @property
    def fails(self) -> bool:
        return self.on_truncation is OnTruncation.fail

    @cached_property
    def _signs(self) -> SignFinder | None:
        takes_matches = self.each_match_is_item or self.on_non_list is OnNonList.single_item
        is_heeded = self.on_truncation is not OnTruncation.ignore
        return SignFinder.of(self.path, takes_matches) if is_heeded else None

    def watch(self, parents: Iterable[Json], progress: Progress) -> Iterable[Json]:
        """The same parents, looked at for signs of truncation before they are expanded."""
        if self._signs is None:
            return parents
        if type(parents) is not list:
            return chain.from_iterable(self.watch([each], progress) for each in parents)
        seen = progress.signs[self.depth]
        seen.parents += len(parents)
        if raised := self._signs.raised_in(parents):
            seen.signs.update(raised)
        # A lone parent is often the envelope of the list that the paginator pages. `try` shows all.
        if seen.signs and (seen.parents > 1 or self.context.watch):
            signs = sorted(seen.signs)
            for sign in signs if self.context.watch else signs[:1]:
                key = "sign", self.path.texts, self.context.watch and sign
                if seen.parents > 1:
                    self.report_truncation(progress, key, self._signs.describe(sign))
                else:
                    self.warnings.once(key, self._signs.describe(sign))
            seen.signs.clear()
        return parents

    def report_truncation(
        self,
        progress: Progress,
        key: Hashable,
        message: str,
        failure: FailureType = FailureType.config_error,
    ) -> None:
        if self.fails:
            raise ExtractionError(message, failure)
        if self.on_truncation is OnTruncation.warn:
            self.warnings.once(key, message)
            progress.note_gap(message)

    def length_in(self, parent: Json) -> int:
        """How many items the parent embeds, with the null nodes of a Relay connection."""
        matches = self.path.find([parent])
        if self.each_match_is_item:
            return len(matches) if self.path.wildcards else sum(m is not None for m in matches)
        is_one = self.on_non_list is OnNonList.single_item
        return sum(len(m) if isinstance(m, list) else is_one and m is not None for m in matches)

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
            self._warn_of_non_list((value for _, value in matches), progress)
        result.count += sum(len(items) for _, items in lists)
        return lists

    def _warn_of_non_list(self, matches: Iterable[Json], progress: Progress) -> None:
        found = next((match for match in matches if match is not None), None)
        if found is not None:
            remedy = (
                TEXT_HINT
                if looks_like_json(found)
                else "Set on_non_list to single_item to read it as a list of one."
            )
            message = (
                f"expand_records_from_field {self.path} found {kind_of(found)}, not a list, "
                f"and skipped it. {remedy} If skipping it is right, set on_non_list to skip."
            )
            self.warnings.once(("non-list", self.path.texts), message)
            progress.note_gap(message)


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]
