"""The items of a parent's list, the signs that the list goes on, and the counts of each level."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from ...models import OnLoss, OnNonList
from .. import adapter
from ..component import BuildContext
from ..conventions import Sign, SignKind, annotations_in, may_be_a_sign, sign_of_more, signs_in
from ..losses import IGNORE, Loss, LossKind, LossPolicy, SliceState
from ..messages import TEXT_HINT, kind_of, spell
from ..page import Batches, Page
from ..paths import Location, Path, PathResult
from ..values import MAPPINGS, Json, JsonObject, as_items, looks_like_json, objects_in
from .inheritance import Inherited

# Some parents, and what the outer levels give to all of their records.
ParentGroup = tuple[Iterable[Json], Inherited]
# HAL keeps a list under this key, and the signs beside this key.
_HAL_LISTS = "_embedded"
_MOST_KEYS_CACHED = 10_000


class Fetch(NamedTuple):
    """The fetch of one parent's list. No request is made until `items` is read."""

    items: Iterator[Json]
    state: SliceState


class Progress:
    """`page` is None when an expander is called on its own, through `expand_record`."""

    def __init__(self, paths: Sequence[tuple[str, Path]], page: Page | None = None) -> None:
        self._paths, self._page = paths, page
        # For each level, by depth: what the level's path found, and how many parents it has had.
        self.results, self.parents = [PathResult(*each) for each in paths], [0] * len(paths)
        self.slice, self.on_parent = (page.slice, page.on_parent) if page else (SliceState(), None)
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
    """The plan of one expander, with the expanders nested in it. It never yields an empty batch."""

    # For this level and each inner one: the name of its field, and its path.
    paths: Sequence[tuple[str, Path]]
    # How many of those levels may hold the list that the API pages.
    paged_levels = 0

    @abstractmethod
    def expand(self, groups: Iterable[ParentGroup], progress: Progress) -> Batches: ...

    @abstractmethod
    def count(self, parents: Iterable[Json], progress: Progress) -> None:
        """Counts the items that these parents embed, without emitting them."""


def option_for(sign: Sign) -> str:
    """The field of an expander that should be given the sign's path."""
    return "truncation_total_path" if sign.kind is SignKind.count else "truncation_indicator_path"


class SignFinder:
    """Finds the signs of truncation for a list. `end` segments of its path lead to the list."""

    def __init__(self, list_path: Path, end: int) -> None:
        start = end - 2 if list_path.names[: end - 1][-1:] == (_HAL_LISTS,) else end - 1
        # From the parent to the object that has the signs, and from that object to the list.
        self.holder_path, self._in_holder = list_path.part(0, start), list_path.part(start, end)
        # A cache of keys that are no sign. Most pages have only these, and so are quick to check.
        self._list_path, self._harmless_keys = list_path, set[Json]()

    @classmethod
    def of(cls, path: Path, matches_are_items: bool) -> "SignFinder | None":
        """None when the list has no fixed key. In [edges, "*", node], its key is `edges`."""
        end = path.wildcards[-1] if matches_are_items and path.wildcards else len(path)
        return None if end < 1 or end - 1 in path.wildcards or path.descends else cls(path, end)

    def signs_of_more(self, parents: list[Json]) -> set[Sign]:
        holders = self.holder_path.find(parents) if self.holder_path else parents
        try:
            if all(map(self._harmless_keys.issuperset, holders)):
                return set()
        except TypeError:
            pass  # A holder is not an object.
        keys = set().union(*(objects := objects_in(holders)))
        if not any(map(self.may_be_a_sign, keys)):
            if len(self._harmless_keys) + len(keys) <= _MOST_KEYS_CACHED:
                self._harmless_keys.update(keys)
            return set()
        return set(filter(None, (sign_of_more(self.signs_in(each)) for each in objects)))

    def signs_in(self, holder: JsonObject) -> list[Sign]:
        items, key = self._in_holder.first(holder), self._in_holder.names[-1]
        is_only_child = self._list_path.under_xml and type(items) is not list and items is not None
        length = 1 if is_only_child else len(items) if isinstance(items, list | dict) else 0
        if not self.holder_path:
            # A parent's own flags may be about anything.
            return list(annotations_in(holder, (key,), length))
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
            f"The list at {self._list_path} is truncated, as {path} shows.",
            f"{remedy}, and add a truncated_list_retriever to fetch the rest.",
        )

    def may_be_a_sign(self, key: object) -> bool:
        return may_be_a_sign(key) and (bool(self.holder_path) or "@" in str(key))


class Items(NamedTuple):
    # Where the parent embeds the items.
    locations: Sequence[Location]
    # The items of each location that has some. After a fetch, one entry has the whole list.
    lists: Sequence[tuple[Location, Iterable[Json]]]
    # The Progress in which the inner levels count these items.
    progress: Progress


@dataclass
class EmbeddedItems:
    """The lists that a parent holds."""

    path: Path
    # The outermost expander has depth 0.
    depth: int
    each_match_is_item: bool
    on_non_list: OnNonList | None
    reads_keys: bool
    on_truncation: OnLoss | None
    context: BuildContext

    def __post_init__(self) -> None:
        self.policy = LossPolicy(self.context.warnings, {"on_truncation": self.on_truncation})
        self._takes_any = self.each_match_is_item or self.on_non_list is OnNonList.single_item
        self._finder = SignFinder.of(self.path, self._takes_any)
        # With a truncation path, or on_truncation: ignore, the author has said how the list ends.
        self.looks_for_signs = type(self) is EmbeddedItems and self.on_truncation is not IGNORE

    def checked_for_signs(self, parents: Iterable[Json], progress: Progress) -> Iterable[Json]:
        """The same parents. Each is checked for signs of truncation before it is expanded."""
        if self._finder is None or not self.looks_for_signs:
            return parents
        if type(parents) is not list:
            return chain.from_iterable(self.checked_for_signs([each], progress) for each in parents)
        state = progress.slice
        progress.parents[self.depth] += len(parents)
        if progress.parents[self.depth] > 1:
            state.levels_with_parents.add(id(self))
        if signs := self._finder.signs_of_more(parents):
            state.unreported_signs.setdefault(id(self), set()).update(signs)
        if state.unreported_signs and (unreported := state.unreported_signs.get(id(self))):
            self._report_signs(self._finder, unreported, progress)
        return parents

    def _report_signs(self, finder: SignFinder, signs: set[Sign], progress: Progress) -> None:
        has_been_alone = id(self) not in progress.slice.levels_with_parents
        may_be_a_wrapper = has_been_alone and self.context.has_paginator is not False
        kind = LossKind.wrapper_with_a_sign if may_be_a_wrapper else LossKind.truncated_list
        # A sync gives one warning for the list. `try` gives one for each sign.
        for sign in sorted(signs, key=lambda sign: (sign.kind.value, str(sign.keys))):
            place = "sign", self.path.texts, sign if self.context.trace_path else None
            progress.report(Loss(kind, place, *finder.describe(sign)), self.policy)
        if not may_be_a_wrapper:
            signs.clear()

    def gives_whole_list(self, parent: Json) -> bool:
        """False for a list that is cut short, null, or has a null item. One left out is whole."""
        values = [parent]
        for matcher in self.path.matchers:
            if None in (values := matcher.values(values)):
                return False
        are_whole = (None not in each if type(each) is list else self._takes_any for each in values)
        return all(are_whole) and not self._stays_truncated(parent)

    def _stays_truncated(self, parent: Json) -> bool:
        return bool(self._finder and self._finder.signs_of_more([parent]))

    def length_in(self, parent: Json) -> int:
        """How many items the parent embeds, with the null nodes of a Relay connection."""
        matches = self.path.find([parent])
        if self.each_match_is_item:
            return len(matches) if self.path.wildcards else sum(m is not None for m in matches)
        return sum(len(as_items(each)) for each in matches if self._is_read(each))

    def _is_read(self, match: Json) -> bool:
        return isinstance(match, list) or (self._takes_any and match is not None)

    def of(self, parent: Json, progress: Progress) -> Items:
        lists = self.lists_in(parent, progress)
        return Items([at for at, _ in lists], [each for each in lists if each[1]], progress)

    def lists_in(self, parent: Json, progress: Progress) -> list[tuple[Location, list[Json]]]:
        """The parent's lists. Their items are added to the page's counts."""
        result = progress.results[self.depth]
        if self.path.wildcards:
            result.count_entries([parent], self.reads_keys)
        if matches := self.path.locate(parent):
            result.found = True
        else:
            result.note_no_match([parent])
        if self.each_match_is_item:
            lists = [(at, [value]) for at, value in matches if value is not None]
        else:
            lists = [(at, as_items(value)) for at, value in matches if self._is_read(value)]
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
