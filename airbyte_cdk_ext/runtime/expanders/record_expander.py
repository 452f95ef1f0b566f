"""The expander's definition: its options, their checks, and binding them to a page."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, InitVar, dataclass, field, fields
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple, cast

from airbyte_cdk.sources.declarative.retrievers import Retriever
from airbyte_cdk.sources.message import MessageRepository
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.models import OnNonList, OnNoRecords
from airbyte_cdk_ext.runtime import paths
from airbyte_cdk_ext.runtime.context import Component
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.errors import Problem, refuse
from airbyte_cdk_ext.runtime.expanders.clashes import Claim, claims_of, clashes
from airbyte_cdk_ext.runtime.expanders.inheritance import (
    DEFAULT_VALUE_FIELD,
    ORIGINAL_RECORD,
    ValueField,
    ValueTaken,
    choose_steps,
)
from airbyte_cdk_ext.runtime.expanders.levels import Expansion, KeyedLevel, Level, UsersLevel
from airbyte_cdk_ext.runtime.expanders.parent_field_path import ParentFieldPath
from airbyte_cdk_ext.runtime.expanders.truncation import Truncation
from airbyte_cdk_ext.runtime.options import MAX_NESTING, TOO_DEEP, as_member, is_overridden
from airbyte_cdk_ext.runtime.traits import ExtractorTraits

_PATH = "expand_records_from_field"
_FLAG = "truncation_indicator_path"
_NO_EXPANDER = ExtractorTraits(depth=0)
_ITEM_FIELDS = ("item_key_field", "item_index_field", "item_value_field")
# What the direct way through a level supports. Any other option, when set, takes the general way.
_DIRECT_OPTIONS = frozenset(
    {
        "build_context",
        "item_value_field",
        "message_repository",
        "on_non_list",
        "parent_fields",
        "record_expander",
        "remain_original_record",
        "suppress_incomplete_fetch_warning",
    }
)
# What the direct way through an object's keyed values supports.
_KEYED_OPTIONS = _DIRECT_OPTIONS - {"record_expander"} | {"each_match_is_item", "item_key_field"}


class LevelContext(NamedTuple):
    """Where in a page's chain of levels an expander is bound."""

    counts: PageCounts
    under_xml: bool = False
    is_outermost: bool = True
    copies_items: bool = False
    owns_items: bool = False
    value_field: ValueField = None


@dataclass
class RecordExpander(Component):
    """For an API that nests its records in parents: gives one for each item of a parent's list.

    `docs/reference.md` describes the fields.

    >>> lines = RecordExpander(["lines"], {}, {}, item_index_field="n")
    >>> list(lines.expand_record({"id": 7, "lines": [{"sku": "a"}, {"sku": "b"}]}))
    [{'sku': 'a', 'n': 0}, {'sku': 'b', 'n': 1}]
    """

    expand_records_from_field: Sequence[paths.Segment]
    config: Config
    parameters: InitVar[Mapping[str, Any]]
    remain_original_record: bool = False
    on_no_records: OnNoRecords = OnNoRecords.skip
    truncation_indicator_path: Sequence[paths.Segment] | None = None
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

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        self.on_no_records = self._on_no_records()
        if self.on_non_list is not None:
            self.on_non_list = as_member(OnNonList, self.on_non_list, "on_non_list")
        self._expand_path = paths.as_templates(self.expand_records_from_field, parameters, _PATH)
        self._flag_path = paths.as_templates(self.truncation_indicator_path, parameters, _FLAG)
        refuse(self._definition_problems())

    def expand_record(self, record: Any) -> Iterable[Any]:
        """The parent's records, lazily. They share nothing with it, and it is left unchanged."""
        where = LevelContext(PageCounts(), self.stream_context.under_xml, copies_items=True)
        level = self.bind_level(where)
        yield from chain.from_iterable(level.expand([record], {}, ())) if level else [record]

    def bind_level(self, where: LevelContext) -> Expansion | None:
        """Reads the options anew for each page, since a connector may change them."""
        if not self._expand_path:
            return bind(self.record_expander, where)
        fetches = self.truncated_list_retriever is not None
        path = paths.resolve(self._expand_path, self.config, one_place=fetches)
        value_field = self._value_field(where.value_field)
        below = where._replace(is_outermost=False, copies_items=False, value_field=value_field)
        copies_items = where.copies_items or path.descends
        is_keyed = self.each_match_is_item and where.owns_items and self._uses_only(_KEYED_OPTIONS)
        return (KeyedLevel if is_keyed and path.keys_to_last_star is not None else Level)(
            result=where.counts.add_level(_PATH, path),
            inner=bind(self.record_expander, below),
            bind_for_fetched=lambda: bind(
                self.record_expander, below._replace(counts=PageCounts(), owns_items=False)
            ),
            is_outermost=where.is_outermost,
            has_only_direct_options=not copies_items and self._uses_only(_DIRECT_OPTIONS),
            steps=choose_steps(
                self.parent_fields or (),
                merge=bool(self.merge_parent),
                original=bool(self.remain_original_record),
            ),
            key_field=self.item_key_field,
            index_field=self.item_index_field,
            value_field=value_field,
            parent_value_field=where.value_field,
            each_match_is_item=self.each_match_is_item,
            skips_nulls=self.skip_null_items,
            copies_items=copies_items,
            owns_items=where.owns_items,
            on_no_records=self._on_no_records(),
            on_non_list=self._non_list_rule(path, where.under_xml),
            truncation=self._truncation_of(path) if self._flag_path else None,
            warnings=self.stream_context.warnings,
        )

    def _uses_only(self, supported: frozenset[str]) -> bool:
        if self.record_expander is None:
            # The direct way leaves a childless parent to the general one, if it can tell one.
            supported |= {"on_no_records"}
        read, defaults = _options_outside(supported)
        return bool(read(self) == defaults)

    def _on_no_records(self) -> OnNoRecords:
        return as_member(OnNoRecords, self.on_no_records or OnNoRecords.skip, "on_no_records")

    def _value_field(self, outer: ValueField) -> ValueField:
        if self.item_value_field is not None:
            return self.item_value_field
        if outer is None and DEFAULT_VALUE_FIELD in (self.item_key_field, self.item_index_field):
            is_key = self.item_key_field == DEFAULT_VALUE_FIELD
            return ValueTaken("item_key_field" if is_key else "item_index_field")
        return outer

    def _non_list_rule(self, path: paths.Path, under_xml: bool) -> OnNonList | None:
        if self.on_non_list is not None:
            return as_member(OnNonList, self.on_non_list, "on_non_list")
        # XML has no lists: an only child decodes as an object.
        is_lone_child = under_xml and not path.ends_in_wildcard
        return OnNonList.single_item if is_lone_child or self.item_key_field is not None else None

    def _truncation_of(self, path: paths.Path) -> Truncation:
        flag_path = paths.resolve(self._flag_path, self.config, one_place=True)
        return Truncation(
            list_path=path,
            flag_path=self.stream_context.watched(_FLAG, flag_path),
            retriever=self.truncated_list_retriever,
            warnings=self.stream_context.warnings,
            expects_short_fetch=self.suppress_incomplete_fetch_warning,
        )

    def extractor_traits(self) -> ExtractorTraits:
        path = paths.resolve_or_placeholder(self._expand_path, self.config)
        # The list that a wildcard before the last segment crosses is counted at no level.
        crosses_a_list = any(position < len(path) - 1 for position in path.wildcards)
        takes_matches = self.each_match_is_item or self.on_non_list is OnNonList.single_item
        flattens = crosses_a_list and not takes_matches
        own = ExtractorTraits(
            sources=((_PATH, path),),
            flattening=(path,) if flattens else (),
            expands=bool(path),
            has_value_field=self.item_value_field is not None,
            runs_other_code=self.truncated_list_retriever is not None,
        )
        return own.holding([traits_of(self.record_expander)])

    def _definition_problems(self) -> Iterator[Problem]:
        path = paths.resolve_or_placeholder(self._expand_path, self.config)
        yield from paths.one_place_problems(
            paths.resolve_or_placeholder(self._flag_path, self.config), _FLAG
        )
        if self.truncated_list_retriever is not None:
            yield from self._fetch_problems(path)
        if self.item_key_field is not None and path.key_position is None:
            cause = f"item_key_field needs a wildcard in {_PATH}, and {path} has none."
            remedy = 'Put "*" where the keys are, or use item_index_field for a position.'
            yield Problem(cause, remedy, ("item_key_field",))
        yield from clashes(self._claims(), self._claims_below())
        if self.extractor_traits().depth > MAX_NESTING:
            yield TOO_DEEP.under("record_expander")

    def _fetch_problems(self, path: paths.Path) -> Iterator[Problem]:
        yield from paths.one_place_problems(path, _PATH)
        if not self._flag_path:
            cause = f"truncated_list_retriever needs a {_FLAG}."
            remedy = "Name the flag that says a list is truncated, such as [lines, has_more]."
            yield Problem(cause, remedy, ("truncated_list_retriever",))

    def _claims(self) -> list[Claim]:
        """The fields that this level writes."""
        if not self._expand_path:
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


@cache
def _options_outside(supported: frozenset[str]) -> tuple[Callable[[Any], Any], tuple[Any, ...]]:
    """A reader of all the other options, and what it gives when none of them is set."""
    others = [f for f in fields(RecordExpander) if f.default is not MISSING]
    defaults = {each.name: each.default for each in others if each.name not in supported}
    return attrgetter(*defaults), tuple(defaults.values())


def _expands_as_usual(expander: object) -> bool:
    """False for stock's expander, and for a subclass of ours with its own `expand_record`."""
    return not is_overridden(expander, "expand_record", _EXPAND_RECORD)


def bind(expander: Any, where: LevelContext) -> Expansion | None:
    """The chain of levels that expands one page; None when there is nothing to expand."""
    if not expander:
        return None
    if _expands_as_usual(expander):
        return cast(RecordExpander, expander).bind_level(where)
    result = where.counts.add_level(type(expander).__name__, paths.compile_path(()))
    return UsersLevel(expander, result, where.is_outermost, where.value_field)


def traits_of(expander: Any) -> ExtractorTraits:
    if not expander:
        return _NO_EXPANDER
    if _expands_as_usual(expander):
        return cast(RecordExpander, expander).extractor_traits()
    return ExtractorTraits(expands=True, runs_other_code=True)
