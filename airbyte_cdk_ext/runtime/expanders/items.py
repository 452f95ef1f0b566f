"""The items of a parent's list, the signs that the list goes on, and the counts of each level."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from ...models import OnLoss, OnNonList
from .. import adapter
from ..component import BuildContext
from ..conventions import Sign, SignKind, may_be_a_sign, sign_of_more, signs_in, signs_named_after
from ..losses import Loss, LossKind, LossPolicy, SignsSeen, SliceState
from ..page import Batches, Page
from ..paths import Location, Path, PathResult
from ..support import MAPPINGS, TEXT_HINT, Json, JsonObject, kind_of, looks_like_json, spell
from .inheritance import Fields, Writers

# For each level, the name of its field and its path.
LevelPaths = Sequence[tuple[str, Path]]
# Some parents, and the fields that the outer levels attach to all of their records.
ParentGroup = tuple[Iterable[Json], Fields]
# HAL keeps a list under this key, and the signs beside this key.
_HAL_LISTS = "_embedded"
_MOST_KEYS_CACHED = 10_000


class Fetch(NamedTuple):
    """The fetch of one parent's list. No request is made until `items` is read."""

    items: Iterator[Json]
    state: SliceState


class Progress:
    """`page` is None when an expander is called on its own, through `expand_record`."""

    def __init__(self, paths: LevelPaths, page: Page | None = None) -> None:
        self._paths, self._page = paths, page
        # For each level, by depth: what the level's path found, and how many parents the level has
        # had.
        self.results = [PathResult(*each) for each in paths]
        self.parents = [0] * len(paths)
        self.slice = page.slice if page else SliceState()
        self.on_childless_parent = self.slice.on_childless_parent
        self.on_parent = page.on_parent if page else None
        # The ids of the parents whose fetch has just ended with items missing.
        self.short_fetches: set[int] = set()
        # By the id of the parent, the fetches that were started ahead.
        self.fetches: dict[int, Fetch] = {}

    def report(self, loss: Loss, policy: LossPolicy) -> None:
        if self._page:
            self._page.report(loss, policy)
        else:
            policy.report(loss, self.slice)

    def uncounted(self) -> "Progress":
        """A copy for fetched items, which must not be added to the page's counts."""
        return adapter.copy_with(self, results=[PathResult(*each) for each in self._paths])


class Expansion(ABC):
    """The plan of one expander, together with the expanders nested in it.

    It never yields an empty batch.
    """

    @property
    @abstractmethod
    def paths(self) -> LevelPaths: ...

    @property
    def paged_levels(self) -> int:
        """How many levels, from this one inwards, may hold the list that the API pages."""
        return 0

    @abstractmethod
    def expand(
        self, parents: Iterable[Json], shared: Fields, writers: Writers, progress: Progress
    ) -> Batches:
        """The records of these parents. `shared` and `writers` are what outer levels attach."""

    def expand_groups(
        self, groups: Iterable[ParentGroup], writers: Writers, progress: Progress
    ) -> Batches:
        for parents, shared in groups:
            yield from self.expand(parents, shared, writers, progress)

    @abstractmethod
    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        """Counts the items that these parents embed, without emitting them."""


def option_for(sign: Sign) -> str:
    """The field of an expander that should be given the sign's path."""
    return "truncation_total_path" if sign.kind is SignKind.count else "truncation_indicator_path"


@dataclass(frozen=True)
class SignFinder:
    """Finds the signs of truncation for the list at one expander's path."""

    list_path: Path
    # From the parent to the object that has the signs, and from that object to the list.
    holder_path: Path
    path_in_holder: Path
    # A cache of keys that are no sign. Most pages have only these, and so are quick to check.
    _harmless_keys: set[Json] = field(default_factory=set, init=False)

    @classmethod
    def of(cls, path: Path, matches_are_items: bool) -> "SignFinder | None":
        """None when the path has no fixed key for its list."""
        end = len(path)
        if matches_are_items and path.wildcards:
            end = path.wildcards[-1]  # As in [edges, "*", node].
        if end < 1 or end - 1 in path.wildcards or path.descends:
            return None
        start = end - 2 if path.names[: end - 1][-1:] == (_HAL_LISTS,) else end - 1
        return cls(path, path.part(0, start), path.part(start, end))

    def signs_of_more(self, parents: list[Json]) -> set[Sign]:
        holders = self.holder_path.find(parents) if self.holder_path else parents
        try:
            if all(map(self._harmless_keys.issuperset, holders)):
                return set()
        except TypeError:
            pass  # A holder is not an object.
        keys = set().union(*(each for each in holders if type(each) is dict))
        if not any(map(self.may_be_a_sign, keys)):
            if len(self._harmless_keys) + len(keys) <= _MOST_KEYS_CACHED:
                self._harmless_keys.update(keys)
            return set()
        found = (sign_of_more(self.signs_in(each)) for each in holders if type(each) is dict)
        return set(filter(None, found))

    def signs_in(self, holder: JsonObject) -> list[Sign]:
        items, key = self.path_in_holder.first(holder), self.path_in_holder.names[-1]
        is_only_child = self.list_path.under_xml and type(items) is not list and items is not None
        length = 1 if is_only_child else len(items) if isinstance(items, list | dict) else 0
        if not self.holder_path:
            return signs_named_after(holder, key, length)
        signs = signs_in(holder, key, length, is_embedded=True)
        # Without the list, a count may be all that the request asked for.
        if items is None or any(s.kind is SignKind.flag and not s.says_more for s in signs):
            return [sign for sign in signs if sign.kind is not SignKind.count]
        return signs

    def describe(self, sign: Sign) -> tuple[str, str]:
        """What was seen, and how to get the rest."""
        path = spell((*self.holder_path.labels, *sign.keys))
        remedy = f"Set {option_for(sign)} to {path}"
        if self.holder_path.wildcards:
            remedy = f'Give each "*" a record_expander, set {option_for(sign)} on the last one'
        return (
            f"The list at {self.list_path} is truncated, as {path} shows.",
            f"{remedy}, and add a truncated_list_retriever to fetch the rest.",
        )

    def may_be_a_sign(self, key: object) -> bool:
        return may_be_a_sign(key) and (bool(self.holder_path) or "@" in str(key))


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
