"""The expander's definition: its options, their checks, and binding them to a page."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace
from itertools import chain
from typing import Any

from airbyte_cdk.sources.declarative.retrievers import Retriever
from airbyte_cdk.sources.message import MessageRepository
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.models import OnNonList, OnNoRecords
from airbyte_cdk_ext.runtime import paths
from airbyte_cdk_ext.runtime.errors import Problem, Warnings, refuse
from airbyte_cdk_ext.runtime.expanders.clashes import Claim, clashes
from airbyte_cdk_ext.runtime.expanders.inheritance import ORIGINAL_RECORD, choose_steps, target_of
from airbyte_cdk_ext.runtime.expanders.levels import Expansion, Level, UsersLevel
from airbyte_cdk_ext.runtime.expanders.parent_field_path import ParentFieldPath
from airbyte_cdk_ext.runtime.expanders.truncation import Truncation
from airbyte_cdk_ext.runtime.options import MAX_NESTING, TOO_DEEP, as_member, is_overridden
from airbyte_cdk_ext.runtime.page import PageCounts
from airbyte_cdk_ext.runtime.traits import ExtractorTraits

_PATH = "expand_records_from_field"
_FLAG = "truncation_indicator_path"
_NO_EXPANDER = ExtractorTraits(depth=0)


@dataclass(frozen=True)
class LevelContext:
    """Where in a page's chain of levels an expander is bound."""

    counts: PageCounts
    under_xml: bool = False
    is_outermost: bool = True
    copies_items: bool = False
    owns_items: bool = False
    value_field: str | None = None


@dataclass
class RecordExpander:
    """Turns a parent into one record for each item of a list that it holds.

    `docs/reference.md` describes the fields.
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

    # Set by the factory for an expander that a user's own extractor calls.
    _under_xml = False

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        self.on_no_records = as_member(OnNoRecords, self.on_no_records, "on_no_records")
        if self.on_non_list is not None:
            self.on_non_list = as_member(OnNonList, self.on_non_list, "on_non_list")
        self._expand_path = paths.as_templates(self.expand_records_from_field, parameters, _PATH)
        self._flag_path = paths.as_templates(self.truncation_indicator_path, parameters, _FLAG)
        self._stream_warnings = Warnings(self.message_repository)
        self._inheritance = choose_steps(
            self.parent_fields or (),
            merge=bool(self.merge_parent),
            original=bool(self.remain_original_record),
        )
        refuse(self._definition_problems())

    def expand_record(self, record: Any) -> Iterable[Any]:
        """The parent's records, lazily. They share nothing with it, and it is left unchanged."""
        level = self._bind(LevelContext(PageCounts(), self._under_xml, copies_items=True))
        yield from chain.from_iterable(level.expand([record], {}, ())) if level else [record]

    def _bind(self, level_context: LevelContext) -> Expansion | None:
        if not self._expand_path:
            return bind(self.record_expander, level_context)
        fetches = self.truncated_list_retriever is not None
        path = paths.resolve(self._expand_path, self.config, one_place=fetches)
        value_field = (
            level_context.value_field if self.item_value_field is None else self.item_value_field
        )
        below = replace(
            level_context, is_outermost=False, copies_items=False, value_field=value_field
        )
        return Level(
            result=level_context.counts.add_level(_PATH, path),
            inner=bind(self.record_expander, below),
            bind_for_fetched=lambda: bind(
                self.record_expander, replace(below, counts=PageCounts(), owns_items=False)
            ),
            is_outermost=level_context.is_outermost,
            steps=self._inheritance,
            needs_locations=self.merge_parent or self.item_key_field is not None,
            key_field=self.item_key_field,
            index_field=self.item_index_field,
            value_field=value_field,
            parent_value_field=level_context.value_field,
            skips_nulls=self.skip_null_items,
            copies_items=level_context.copies_items or path.descends,
            owns_items=level_context.owns_items,
            on_no_records=as_member(OnNoRecords, self.on_no_records, "on_no_records"),
            on_non_list=self._non_list_rule(path, level_context.under_xml),
            truncation=self._truncation_of(path) if self._flag_path else None,
            warnings=self._stream_warnings,
        )

    def _non_list_rule(self, path: paths.Path, under_xml: bool) -> OnNonList | None:
        if self.on_non_list is not None:
            return self.on_non_list
        # XML has no lists: an only child decodes as an object.
        is_lone_child = under_xml and not path.ends_in_wildcard
        return OnNonList.single_item if is_lone_child or self.item_key_field is not None else None

    def _truncation_of(self, path: paths.Path) -> Truncation:
        return Truncation(
            list_path=path,
            flag_path=paths.resolve(self._flag_path, self.config, one_place=True),
            retriever=self.truncated_list_retriever,
            warnings=self._stream_warnings,
            expects_short_fetch=self.suppress_incomplete_fetch_warning,
        )

    def extractor_traits(self) -> ExtractorTraits:
        path = paths.resolve_or_placeholder(self._expand_path, self.config)
        # The list that a wildcard before the last segment crosses is counted at no level.
        crosses_a_list = any(position < len(path) - 1 for position in path.wildcards)
        flattens = crosses_a_list and self.on_non_list is not OnNonList.single_item
        own = ExtractorTraits(
            sources=((_PATH, path),),
            flattening=(path,) if flattens else (),
            expands=bool(path),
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
        claims = [
            Claim(target_of(parent_field), ("parent_fields", number, "record_path"))
            for number, parent_field in enumerate(self.parent_fields or ())
        ]
        if self.remain_original_record:
            claims.append(Claim((ORIGINAL_RECORD,), ("remain_original_record",)))
        for option in ("item_key_field", "item_index_field", "item_value_field"):
            if (name := getattr(self, option)) is not None:
                claims.append(Claim((name,), (option,)))
        return claims

    def _claims_below(self) -> list[Claim]:
        inner = self.record_expander
        return inner._claims() + inner._claims_below() if isinstance(inner, RecordExpander) else []


_EXPAND_RECORD = RecordExpander.expand_record


def is_ours(expander: object) -> bool:
    return not is_overridden(expander, "expand_record", _EXPAND_RECORD)


def bind(expander: Any, level_context: LevelContext) -> Expansion | None:
    """The chain of levels that expands one page; None when there is nothing to expand."""
    if not expander:
        return None
    if is_ours(expander):
        level: Expansion | None = expander._bind(level_context)
        return level
    result = level_context.counts.add_level(type(expander).__name__, paths.compile_path(()))
    return UsersLevel(expander, result, level_context.is_outermost, level_context.value_field)


def traits_of(expander: Any) -> ExtractorTraits:
    if not expander:
        return _NO_EXPANDER
    if is_ours(expander):
        traits: ExtractorTraits = expander.extractor_traits()
        return traits
    return ExtractorTraits(expands=True, runs_other_code=True)
