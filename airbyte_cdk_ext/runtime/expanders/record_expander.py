"""The expander's definition: its options, their checks, and its plan."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, InitVar, dataclass, field, fields, replace
from enum import Enum
from itertools import chain
from typing import ClassVar

from airbyte_cdk.sources.declarative.retrievers import Retriever
from airbyte_cdk.sources.message import MessageRepository
from airbyte_cdk.sources.types import Config

from ...models import FetchedItems, OnLoss, OnNonList, OnNoRecords
from .. import adapter
from ..adapter import is_overridden
from ..component import Component, ExtractorTraits, PathOption, PlanCache, Surroundings
from ..messages import MAX_NESTING, TOO_DEEP, Problem
from ..paths import Path, Segments, compile_path
from ..values import BORROWED, OWNED, Json
from . import inheritance
from .fetching import fetching_ahead, for_several_threads
from .inheritance import DEFAULT_VALUE_FIELD, Claim, ParentFieldPath, ValueField, claims_of
from .items import EmbeddedItems, Expansion, Progress
from .levels import CustomLevel, DirectLevel, KeyedLevel, Level, LevelPlace
from .truncation import FetchedLists, TruncatedLists

_PATH = PathOption("expand_records_from_field", kept_as="_expand_path")
_FLAG = PathOption("truncation_indicator_path", one_place=True, may_miss=True)
_TOTAL = PathOption("truncation_total_path", one_place=True, may_miss=True)
MAX_CONCURRENT_FETCHES = 16
_ITEM_FIELDS = ("item_key_field", "item_index_field", "item_value_field")
# The options that DirectLevel supports. If any other option is set, the general Level is used.
_DIRECT_OPTIONS = {
    *("parent_fields", "remain_original_record", "item_value_field", "record_expander"),
    *("on_non_list", "on_truncation", "build_context", "message_repository"),
}
# The options that KeyedLevel supports.
_KEYED_OPTIONS = _DIRECT_OPTIONS - {"record_expander"} | {"each_match_is_item", "item_key_field"}


@dataclass
class RecordExpander(Component, PlanCache[Expansion | None]):
    """For an API that nests its records in parents: gives one for each item of a parent's list.

    `docs/reference.md` describes the fields.

    >>> lines = RecordExpander(["lines"], {}, {}, item_index_field="n")
    >>> list(lines.expand_record({"id": 7, "lines": [{"sku": "a"}, {"sku": "b"}]}))
    [{'sku': 'a', 'n': 0}, {'sku': 'b', 'n': 1}]
    """

    PATHS = (_PATH, _FLAG, _TOTAL)
    ENUMS: ClassVar[dict[str, type[Enum]]] = {
        "on_no_records": OnNoRecords,
        "on_non_list": OnNonList,
        "fetched_items": FetchedItems,
        "on_truncation": OnLoss,
    }

    expand_records_from_field: Segments
    config: Config
    parameters: InitVar[Mapping[str, Json]]
    remain_original_record: bool = False
    on_no_records: OnNoRecords = OnNoRecords.skip
    truncation_indicator_path: Segments | None = None
    truncated_list_retriever: Retriever | None = None
    message_repository: MessageRepository | None = None
    suppress_incomplete_fetch_warning: bool = False
    parent_fields: Sequence[ParentFieldPath] | None = None
    merge_parent: bool = False
    record_expander: "RecordExpander | None" = field(default=None, kw_only=True)
    item_key_field: str | None = field(default=None, kw_only=True)
    item_index_field: str | None = field(default=None, kw_only=True)
    item_value_field: str | None = field(default=None, kw_only=True)
    skip_null_items: bool = field(default=False, kw_only=True)
    on_non_list: OnNonList | None = field(default=None, kw_only=True)
    each_match_is_item: bool = field(default=False, kw_only=True)
    truncation_total_path: Segments | None = field(default=None, kw_only=True)
    fetched_items: FetchedItems | None = field(default=None, kw_only=True)
    on_truncation: OnLoss | None = field(default=None, kw_only=True)
    max_concurrent_fetches: int = field(default=1, kw_only=True)

    def expand_record(self, record: Json) -> Iterable[Json]:
        """The parent's records, one at a time. They share nothing with the unchanged parent."""
        level, groups = self.current_plan(), [([record], inheritance.NOTHING_INHERITED)]
        batches = level.expand(groups, Progress(level.paths)) if level else [[record]]
        yield from chain.from_iterable(batches)

    def make_plan(self, around: Surroundings) -> Expansion | None:
        around = replace(around, decoder=self.stream_context.decoder)
        return self.level(around, LevelPlace(takes=BORROWED, gives=OWNED))

    def level(self, around: Surroundings, place: LevelPlace) -> Expansion | None:
        fetches = self.truncated_list_retriever is not None
        if not (path := around.path(self, replace(_PATH, one_place=fetches))):
            return expansion_of(self.record_expander, around, place)
        # With `**`, one item may lie inside another, so each must be copied.
        own = place._replace(takes=BORROWED, gives=OWNED) if path.descends else place
        value_field, looks_ahead = self._value_field(place.value_field), fetches or own.needs_copies
        # The requests of a fetch read the parent, and the items in it.
        takes = place.takes.unless(fetches)
        below = LevelPlace(place.depth + 1, takes, BORROWED, value_field, looks_ahead)
        inner = expansion_of(self.record_expander, around, below)
        merge, original = bool(self.merge_parent), bool(self.remain_original_record)
        level = self._class_of_level(path, own)(
            items=self._items(path, place.depth, inner, around),
            place=own,
            copiers=inheritance.parent_copiers(self.parent_fields, around, merge, original),
            inner=inner,
            on_no_records=self.on_no_records or OnNoRecords.skip,
            key_field=self.item_key_field,
            index_field=self.item_index_field,
            value_field=value_field,
            skips_nulls=self.skip_null_items,
        )
        return fetching_ahead(level, self.stream_context.cleanups) if place.looks_ahead else level

    def _class_of_level(self, path: Path, place: LevelPlace) -> type[Level]:
        if path.plain_keys and not place.needs_copies and self._uses_only(_DIRECT_OPTIONS):
            return DirectLevel
        is_keyed = self.each_match_is_item and path.wildcards == (len(path) - 1,) and path.has_star
        is_keyed = is_keyed and place.takes is OWNED and self._uses_only(_KEYED_OPTIONS)
        return KeyedLevel if is_keyed else Level

    def _uses_only(self, supported: set[str]) -> bool:
        # With an inner level, a fast form cannot know in advance that a parent will give no record.
        supported = supported if self.record_expander else supported | {"on_no_records"}
        others = (each for each in fields(RecordExpander) if each.name not in supported)
        return all(each.default in (MISSING, getattr(self, each.name)) for each in others)

    def _items(
        self, path: Path, depth: int, inner: Expansion | None, around: Surroundings
    ) -> EmbeddedItems:
        reads_keys, on_non_list = self.item_key_field is not None, self.on_non_list
        if on_non_list is None and (reads_keys or (path.under_xml and not path.ends_in_wildcard)):
            on_non_list = OnNonList.single_item
        reading = path, depth, self.each_match_is_item, on_non_list, reads_keys
        parts = *reading, self.on_truncation, self.stream_context
        flag, total = (around.path(self, each) or None for each in (_FLAG, _TOTAL))
        if not (flag or total):
            return EmbeddedItems(*parts)
        if (retriever := self.truncated_list_retriever) is None:
            return TruncatedLists(*parts, flag, total)
        is_capped = self.suppress_incomplete_fetch_warning
        # The Builder's limit on pages is one counter, which concurrent fetches would all share.
        # And with a login for each request, one fetch could cancel the token of another.
        is_one_by_one = is_capped or adapter.logs_in_for_each_request(retriever)
        if (most := 1 if is_one_by_one else self.max_concurrent_fetches) > 1:
            retriever = for_several_threads(retriever)
        fetching = retriever, self.fetched_items, most, is_capped
        return FetchedLists(*parts, flag, total, *fetching, inner)

    def _value_field(self, outer: ValueField) -> ValueField:
        if self.item_value_field is not None:
            return self.item_value_field
        if outer is None and DEFAULT_VALUE_FIELD in (self.item_key_field, self.item_index_field):
            is_key = self.item_key_field == DEFAULT_VALUE_FIELD
            return inheritance.ValueTaken("item_key_field" if is_key else "item_index_field")
        return outer

    def extractor_traits(self) -> ExtractorTraits:
        path, inner = _PATH.as_written(self), expander_traits(self.record_expander)
        # A wildcard before the last segment crosses a list whose items no level counts.
        crosses_a_list = any(position < len(path) - 1 for position in path.wildcards)
        takes_matches = self.each_match_is_item or self.on_non_list is OnNonList.single_item
        copies = claims_of(self.parent_fields if path else None)
        own = ExtractorTraits(
            sources=((_PATH.name, path),),
            flattening=(path,) if crosses_a_list and not takes_matches else (),
            copied_fields=tuple(each.target[0] for each in copies if len(each.target) == 1),
            expands=bool(path),
            has_value_field=self.item_value_field is not None,
            runs_other_code=self.truncated_list_retriever is not None,
        )
        return own.merged_with_children([inner])._replace(record_ways=inner.ways_after(path))

    def definition_problems(self) -> Iterator[Problem]:
        path = _PATH.as_written(self)
        if self.truncated_list_retriever is not None:
            yield from self._fetch_problems(path)
        most = self.max_concurrent_fetches
        if type(most) is not int or not 1 <= most <= MAX_CONCURRENT_FETCHES:
            cause = f"max_concurrent_fetches must be from 1 to {MAX_CONCURRENT_FETCHES}."
            yield Problem(cause, "Correct it.", ("max_concurrent_fetches",))
        if self.item_key_field is not None and path.key_position is None:
            cause = f"item_key_field needs a wildcard in {_PATH.name}, and {path} has none."
            remedy = 'Put "*" where the keys are, or use item_index_field for a position.'
            yield Problem(cause, remedy, ("item_key_field",))
        own, *below = self._claims()
        yield from inheritance.clashes(own, list(chain(*below)))
        if self.extractor_traits().depth > MAX_NESTING:
            yield TOO_DEEP.under("record_expander")

    def _fetch_problems(self, path: Path) -> Iterator[Problem]:
        if path.descends or (path.has_star and not self.each_match_is_item):
            rule = f"With a truncated_list_retriever, {_PATH.name} must name one place"
            remedy = (
                'If the matches of "*" are the items of one list, as in [edges, "*", node], set '
                "each_match_is_item. Otherwise give each level a record_expander."
            )
            yield Problem(f"{rule}, but {path} has a wildcard.", remedy, (_PATH.name,))
        elif path.has_star and self.item_key_field is not None:
            cause = "What a truncated_list_retriever fetches has no key for item_key_field."
            yield Problem(cause, "Use item_index_field.", ("item_key_field",))
        if not (self.truncation_indicator_path or self.truncation_total_path):
            cause = f"truncated_list_retriever needs a {_FLAG.name} or a {_TOTAL.name}."
            remedy = "Name the flag that says a list is truncated, such as [lines, has_more]."
            yield Problem(cause, remedy, ("truncated_list_retriever",))

    def _claims(self) -> list[list[Claim]]:
        """The fields that this level writes, and then those of each inner level."""
        claims, inner = claims_of(self.parent_fields), self.record_expander
        if self.remain_original_record:
            claims.append(Claim((inheritance.ORIGINAL_RECORD,), ("remain_original_record",)))
        for option in _ITEM_FIELDS:
            if (name := getattr(self, option)) is not None:
                claims.append(Claim((name,), (option,)))
        below = inner._claims() if isinstance(inner, RecordExpander) else []
        return [claims if _PATH.as_written(self) else [], *below]


_EXPAND_RECORD = RecordExpander.expand_record


def _is_ours(expander: object) -> bool:
    """False for stock's expander, and for a subclass of ours with its own `expand_record`."""
    return not is_overridden(expander, "expand_record", _EXPAND_RECORD)


def expansion_of(
    expander: RecordExpander | None, around: Surroundings, place: LevelPlace
) -> Expansion | None:
    """None when there is nothing to expand."""
    if not expander or _is_ours(expander):
        return expander.level(around, place) if expander else None
    return CustomLevel([(type(expander).__name__, compile_path(()))], expander.expand_record, place)


def expander_traits(expander: RecordExpander | None) -> ExtractorTraits:
    if not expander:
        return ExtractorTraits(record_ways=((),), depth=0)
    if _is_ours(expander):
        return expander.extractor_traits()
    return ExtractorTraits(record_ways=(("*",),), expands=True, runs_other_code=True)
