"""The expander's definition: its options, their checks, and its plan."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, InitVar, dataclass, field, fields, replace
from itertools import chain
from typing import NamedTuple

from airbyte_cdk.sources.declarative.retrievers import Retriever
from airbyte_cdk.sources.message import MessageRepository
from airbyte_cdk.sources.types import Config

from ...models import FetchedItems, OnLoss, OnNonList, OnNoRecords
from .. import adapter
from ..component import Component, ExtractorTraits, PathOption, PlanCache, Segments, Surroundings
from ..paths import Path
from ..support import (
    BORROWED,
    MAX_NESTING,
    OWNED,
    TOO_DEEP,
    Json,
    Ownership,
    Problem,
    as_member,
    is_overridden,
)
from .fetching import fetching_ahead, for_several_threads
from .inheritance import (
    DEFAULT_VALUE_FIELD,
    ORIGINAL_RECORD,
    Claim,
    ParentFieldPath,
    ValueField,
    ValueTaken,
    claims_of,
    clashes,
    parent_copiers,
)
from .items import EmbeddedItems, Expansion, Progress
from .levels import CustomLevel, DirectLevel, ItemRules, KeyedLevel, Level
from .truncation import FetchedLists, Fetching, TruncatedLists

_PATH = PathOption("expand_records_from_field", kept_as="_expand_path")
_FETCHED_PATH = replace(_PATH, one_place=True)
_FLAG = PathOption("truncation_indicator_path", one_place=True, may_miss=True)
_TOTAL = PathOption("truncation_total_path", one_place=True, may_miss=True)
MAX_CONCURRENT_FETCHES = 16
_NO_EXPANDER = ExtractorTraits(record_ways=((),), depth=0)
_ITEM_FIELDS = ("item_key_field", "item_index_field", "item_value_field")
# The options that DirectLevel supports. If any other option is set, the general Level is used.
_DIRECT_OPTIONS = frozenset(
    {
        "build_context",
        "item_value_field",
        "message_repository",
        "on_non_list",
        "on_truncation",
        "parent_fields",
        "record_expander",
        "remain_original_record",
        "suppress_incomplete_fetch_warning",
    }
)
# The options that KeyedLevel supports.
_KEYED_OPTIONS = _DIRECT_OPTIONS - {"record_expander"} | {"each_match_is_item", "item_key_field"}


class LevelPlace(NamedTuple):
    """Where an expander stands in a chain of levels."""

    depth: int = 0
    # The ownership of the parents.
    takes: Ownership = BORROWED
    # OWNED when the records must share nothing with a parent that is BORROWED.
    gives: Ownership = BORROWED
    # The field for an item that is not an object, as an outer level has set it.
    value_field: ValueField = None
    # True when no outer level starts this level's fetches ahead, so that this level must do it.
    looks_ahead: bool = True


@dataclass
class RecordExpander(Component, PlanCache[Expansion | None]):
    """For an API that nests its records in parents: gives one for each item of a parent's list.

    `docs/reference.md` describes the fields.

    >>> lines = RecordExpander(["lines"], {}, {}, item_index_field="n")
    >>> list(lines.expand_record({"id": 7, "lines": [{"sku": "a"}, {"sku": "b"}]}))
    [{'sku': 'a', 'n': 0}, {'sku': 'b', 'n': 1}]
    """

    PATHS = (_PATH, _FLAG, _TOTAL)
    ENUMS = (
        ("on_no_records", OnNoRecords),
        ("on_non_list", OnNonList),
        ("fetched_items", FetchedItems),
        ("on_truncation", OnLoss),
    )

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
        """The parent's records, one at a time.

        They share no value with the parent, which stays unchanged.
        """
        level = self.current_plan()
        if level is None:
            yield record
        else:
            yield from chain.from_iterable(level.expand([record], {}, (), Progress(level.paths)))

    def make_plan(self, around: Surroundings) -> Expansion | None:
        around = replace(around, decoder=self.stream_context.decoder)
        return self.level(around, LevelPlace(takes=BORROWED, gives=OWNED))

    def level(self, around: Surroundings, place: LevelPlace) -> Expansion | None:
        fetches = self.truncated_list_retriever is not None
        path = around.path(self, _FETCHED_PATH if fetches else _PATH)
        if not path:
            return expansion_of(self.record_expander, around, place)
        level = self._level_at(path, around, place)
        return fetching_ahead(level, self.stream_context.cleanups) if place.looks_ahead else level

    def _level_at(self, path: Path, around: Surroundings, place: LevelPlace) -> Level:
        fetches = self.truncated_list_retriever is not None
        rules = ItemRules(
            key_field=self.item_key_field,
            index_field=self.item_index_field,
            value_field=self._value_field(place.value_field),
            skips_nulls=self.skip_null_items,
            # With `**`, one item may lie inside another, so each must be copied.
            takes=place.takes.unless(path.descends),
            gives=OWNED if path.descends else place.gives,
        )
        below = LevelPlace(
            depth=place.depth + 1,
            # The requests of a fetch read the parent, and the items in it.
            takes=place.takes.unless(fetches),
            value_field=rules.value_field,
            looks_ahead=fetches or rules.needs_copies,
        )
        inner = expansion_of(self.record_expander, around, below)
        merge, original = bool(self.merge_parent), bool(self.remain_original_record)
        parts = (
            self._items(path, place.depth, inner, around),
            rules,
            parent_copiers(self.parent_fields, around, merge=merge, original=original),
            inner,
            as_member(OnNoRecords, self.on_no_records or OnNoRecords.skip, "on_no_records"),
            place.value_field,
        )
        if path.plain_keys and not rules.needs_copies and self._uses_only(_DIRECT_OPTIONS):
            return DirectLevel(*parts, path.plain_keys)
        is_keyed = self.each_match_is_item and self._uses_only(_KEYED_OPTIONS)
        if is_keyed and rules.takes is OWNED and path.keys_to_last_star is not None:
            return KeyedLevel(*parts, path.keys_to_last_star)
        return Level(*parts)

    def _items(
        self, path: Path, depth: int, inner: Expansion | None, around: Surroundings
    ) -> EmbeddedItems:
        parts = (
            path,
            depth,
            self.each_match_is_item,
            self._non_list_rule(path),
            self.item_key_field is not None,
            self.on_truncation and as_member(OnLoss, self.on_truncation, "on_truncation"),
            self.stream_context,
        )
        flag, total = (around.path(self, each) or None for each in (_FLAG, _TOTAL))
        if not (flag or total):
            return EmbeddedItems(*parts)
        if self.truncated_list_retriever is None:
            return TruncatedLists(*parts, flag, total)
        return FetchedLists(
            *parts, flag, total, self._fetching(self.truncated_list_retriever), inner
        )

    def _fetching(self, retriever: Retriever) -> Fetching:
        rule = self.fetched_items and as_member(FetchedItems, self.fetched_items, "fetched_items")
        is_capped = self.suppress_incomplete_fetch_warning
        # The Builder's limit on pages is one counter, which concurrent fetches would all share.
        # And with a login for each request, one fetch could cancel the token of another.
        is_one_by_one = is_capped or adapter.logs_in_for_each_request(retriever)
        most_at_once = 1 if is_one_by_one else self.max_concurrent_fetches
        if most_at_once > 1:
            retriever = for_several_threads(retriever)
        return Fetching(retriever, rule, most_at_once, is_capped)

    def _uses_only(self, supported: frozenset[str]) -> bool:
        if self.record_expander is None:
            # DirectLevel passes a parent with an empty list to the general code. With an inner
            # level it cannot know in advance that a parent will give no record.
            supported |= {"on_no_records"}
        others = (each for each in fields(RecordExpander) if each.name not in supported)
        return all(each.default in (MISSING, getattr(self, each.name)) for each in others)

    def _value_field(self, outer: ValueField) -> ValueField:
        if self.item_value_field is not None:
            return self.item_value_field
        if outer is None and DEFAULT_VALUE_FIELD in (self.item_key_field, self.item_index_field):
            is_key = self.item_key_field == DEFAULT_VALUE_FIELD
            return ValueTaken("item_key_field" if is_key else "item_index_field")
        return outer

    def _non_list_rule(self, path: Path) -> OnNonList | None:
        if self.on_non_list is not None:
            return as_member(OnNonList, self.on_non_list, "on_non_list")
        is_lone_child = path.under_xml and not path.ends_in_wildcard
        return OnNonList.single_item if is_lone_child or self.item_key_field is not None else None

    def extractor_traits(self) -> ExtractorTraits:
        path = _PATH.as_written(self)
        # A wildcard before the last segment crosses a list whose items no level counts.
        crosses_a_list = any(position < len(path) - 1 for position in path.wildcards)
        takes_matches = self.each_match_is_item or self.on_non_list is OnNonList.single_item
        flattens = crosses_a_list and not takes_matches
        inner = expander_traits(self.record_expander)
        own = ExtractorTraits(
            sources=((_PATH.name, path),),
            flattening=(path,) if flattens else (),
            copied_fields=self._copied_fields() if path else (),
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
        yield from clashes(self._claims(), self._claims_below())
        if self.extractor_traits().depth > MAX_NESTING:
            yield TOO_DEEP.under("record_expander")

    def _fetch_problems(self, path: Path) -> Iterator[Problem]:
        if path.descends or (path.has_star and not self.each_match_is_item):
            cause = (
                f"With a truncated_list_retriever, {_PATH.name} must name one place, but {path} "
                "has a wildcard."
            )
            remedy = (
                'If the matches of "*" are the items of one list, as in [edges, "*", node], set '
                "each_match_is_item. Otherwise give each level a record_expander."
            )
            yield Problem(cause, remedy, (_PATH.name,))
        elif path.has_star and self.item_key_field is not None:
            cause = "What a truncated_list_retriever fetches has no key for item_key_field."
            yield Problem(cause, "Use item_index_field.", ("item_key_field",))
        if not (self.truncation_indicator_path or self.truncation_total_path):
            cause = f"truncated_list_retriever needs a {_FLAG.name} or a {_TOTAL.name}."
            remedy = "Name the flag that says a list is truncated, such as [lines, has_more]."
            yield Problem(cause, remedy, ("truncated_list_retriever",))

    def _copied_fields(self) -> tuple[str, ...]:
        targets = (claim.target for claim in claims_of(self.parent_fields))
        return tuple(target[0] for target in targets if len(target) == 1)

    def _claims(self) -> list[Claim]:
        """The fields that this level writes."""
        if not _PATH.as_written(self):
            return []
        claims = claims_of(self.parent_fields)
        if self.remain_original_record:
            claims.append(Claim((ORIGINAL_RECORD,), ("remain_original_record",)))
        for option in _ITEM_FIELDS:
            if (name := getattr(self, option)) is not None:
                claims.append(Claim((name,), (option,)))
        return claims

    def _claims_below(self) -> list[Claim]:
        inner = self.record_expander
        return inner._claims() + inner._claims_below() if isinstance(inner, RecordExpander) else []


_EXPAND_RECORD = RecordExpander.expand_record


def _is_ours(expander: object) -> bool:
    """False for stock's expander, and for a subclass of ours with its own `expand_record`."""
    return not is_overridden(expander, "expand_record", _EXPAND_RECORD)


def expansion_of(
    expander: RecordExpander | None, around: Surroundings, place: LevelPlace
) -> Expansion | None:
    """None when there is nothing to expand."""
    if not expander:
        return None
    if _is_ours(expander):
        return expander.level(around, place)
    name = type(expander).__name__
    return CustomLevel(name, expander.expand_record, place.depth, place.value_field)


def expander_traits(expander: RecordExpander | None) -> ExtractorTraits:
    if not expander:
        return _NO_EXPANDER
    if _is_ours(expander):
        return expander.extractor_traits()
    return ExtractorTraits(record_ways=(("*",),), expands=True, runs_other_code=True)
