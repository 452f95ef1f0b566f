"""Where a level gets a parent's items."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from ...models import OnLoss, OnNonList
from ..component import BuildContext
from ..losses import Loss, LossKind, LossPolicy, SignsSeen
from ..paths import Location, Path
from ..support import MAPPINGS, TEXT_HINT, Json, kind_of, looks_like_json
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
    on_truncation: OnLoss | None
    context: BuildContext

    @cached_property
    def policy(self) -> LossPolicy:
        return LossPolicy(self.context.warnings, choices={"on_truncation": self.on_truncation})

    @property
    def looks_for_signs(self) -> bool:
        return self.on_truncation is not OnLoss.ignore

    @cached_property
    def _finder(self) -> SignFinder | None:
        takes_matches = self.each_match_is_item or self.on_non_list is OnNonList.single_item
        return SignFinder.of(self.path, takes_matches)

    def checked_for_signs(self, parents: Iterable[Json], progress: Progress) -> Iterable[Json]:
        """The same parents. Each is checked for signs of truncation before it is expanded."""
        if self._finder is None or not self.looks_for_signs:
            return parents
        if type(parents) is not list:
            return chain.from_iterable(self.checked_for_signs([each], progress) for each in parents)
        seen = progress.slice.signs_seen[id(self)]
        progress.parents[self.depth] += len(parents)
        if progress.parents[self.depth] > 1:
            seen.has_had_two_parents = True
        if signs := self._finder.signs_of_more(parents):
            seen.unreported |= signs
        if seen.unreported:
            self._report_signs(self._finder, seen, progress)
        return parents

    def _report_signs(self, finder: SignFinder, seen: SignsSeen, progress: Progress) -> None:
        may_be_a_wrapper = not seen.has_had_two_parents and self.context.has_paginator is not False
        kind = LossKind.wrapper_with_a_sign if may_be_a_wrapper else LossKind.truncated_list
        # A sync gives one warning for the list. `try` gives one for each sign.
        for sign in sorted(seen.unreported, key=lambda sign: (sign.kind.value, str(sign.keys))):
            place = "sign", self.path.texts, sign if self.context.trace_path else None
            progress.report(Loss(kind, place, *finder.describe(sign)), self.policy)
        if not may_be_a_wrapper:
            seen.unreported.clear()

    def gives_whole_list(self, parent: Json) -> bool:
        """False for a list that is cut short or null, or has a null item, as a failed node is.

        A list that is left out is empty, and whole.
        """
        values = [parent]
        for matcher in self.path.matchers:
            if None in (values := matcher.values(values)):
                return False
        takes_any = self.each_match_is_item or self.on_non_list is OnNonList.single_item
        for value in values:
            if None in value if type(value) is list else not takes_any:
                return False
        return not self._stays_truncated(parent)

    def _stays_truncated(self, parent: Json) -> bool:
        return bool(self._finder and self._finder.signs_of_more([parent]))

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
            self._report_non_list([value for _, value in matches], progress)
        result.count += sum(len(items) for _, items in lists)
        return lists

    def _report_non_list(self, matches: list[Json], progress: Progress) -> None:
        dropped = next((each for each in matches if isinstance(each, MAPPINGS) and each), None)
        found = dropped or next((each for each in matches if each not in (None, {})), None)
        if found is None:
            return
        place = "non-list", self.path.texts
        seen = f"expand_records_from_field {self.path} found {kind_of(found)}, not a list."
        remedy = "Set on_non_list to single_item to read it as a list of one."
        if not dropped:
            remedy = TEXT_HINT if looks_like_json(found) else remedy
            remedy += " If skipping it is right, set on_non_list to skip."
        kind = LossKind.dropped_object if dropped else LossKind.skipped_value
        progress.report(Loss(kind, place, seen, remedy), self.policy)


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]
