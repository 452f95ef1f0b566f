"""Where a level gets a parent's items."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from airbyte_cdk.models import FailureType

from ...models import OnNonList, OnTruncation
from ..component import BuildContext, Warnings
from ..page import SignsSeen
from ..paths import Location, Path
from ..support import TEXT_HINT, ExtractionError, Json, kind_of, looks_like_json
from .embedded_signs import SignFinder
from .progress import Progress


class Items(NamedTuple):
    # Where the parent embeds the items.
    locations: Sequence[Location]
    # The items of each location that has some. After a fetch there is one entry, with the whole
    # list.
    lists: Sequence[tuple[Location, Iterable[Json]]]
    # The Progress in which the inner levels count these items.
    progress: Progress


@dataclass(frozen=True)
class EmbeddedItems:
    """The lists that a parent holds."""

    path: Path
    # The level's depth. The outermost expander has depth 0.
    depth: int
    each_match_is_item: bool
    on_non_list: OnNonList | None
    reads_keys: bool
    # None when the author has not set it.
    on_truncation: OnTruncation | None
    context: BuildContext

    @property
    def warnings(self) -> Warnings:
        return self.context.warnings

    @property
    def fails(self) -> bool:
        return self.on_truncation is OnTruncation.fail

    @property
    def looks_for_signs(self) -> bool:
        return self.on_truncation is not OnTruncation.ignore

    @cached_property
    def _finder(self) -> SignFinder | None:
        takes_matches = self.each_match_is_item or self.on_non_list is OnNonList.single_item
        return SignFinder.of(self.path, takes_matches) if self.looks_for_signs else None

    def checked_for_signs(self, parents: Iterable[Json], progress: Progress) -> Iterable[Json]:
        """The same parents. Each is checked for signs of truncation before it is expanded."""
        if self._finder is None:
            return parents
        if type(parents) is not list:
            return chain.from_iterable(self.checked_for_signs([each], progress) for each in parents)
        seen = progress.slice_memory[id(self)]
        progress.parents[self.depth] += len(parents)
        if progress.parents[self.depth] > 1:
            seen.has_had_two_parents = True
        if signs := self._finder.signs_of_more(parents):
            seen.unreported |= signs
        if seen.unreported:
            self._report_signs(self._finder, seen, progress)
        return parents

    def _report_signs(self, finder: SignFinder, seen: SignsSeen, progress: Progress) -> None:
        # A lone parent is often only a wrapper, and its signs are then about the paginator's list.
        may_be_a_wrapper = not (
            seen.has_had_two_parents or self.on_truncation or self.context.has_paginator is False
        )
        is_try = self.context.trace_path is not None
        if may_be_a_wrapper and not is_try:
            return
        # A sync gives one warning for the list. `try` gives one for each sign.
        for sign in sorted(seen.unreported, key=lambda sign: (sign.kind.value, str(sign.keys))):
            key = "sign", self.path.texts, sign if is_try else None
            self.report_truncation(progress, key, finder.describe(sign))
        seen.unreported.clear()

    def report_truncation(
        self,
        progress: Progress,
        key: Hashable,
        message: str,
        failure: FailureType = FailureType.config_error,
    ) -> None:
        if self.fails:
            raise ExtractionError(message, failure)
        if self.on_truncation is not OnTruncation.ignore:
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
        """The parent's lists. Their items are added to the page's counts."""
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
