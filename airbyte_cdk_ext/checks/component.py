"""What building one of our components would say, and what it would pass over in silence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.checks.salvage import Salvage
from airbyte_cdk_ext.checks.slots import Slot
from airbyte_cdk_ext.manifest.schema import our_definitions
from airbyte_cdk_ext.manifest.schema_errors import unknown_field
from airbyte_cdk_ext.runtime import guards
from airbyte_cdk_ext.runtime.build import Builder
from airbyte_cdk_ext.runtime.decoding import STREAMING_GUARD
from airbyte_cdk_ext.runtime.definitions import PARAMETERS, Node, completed, type_of
from airbyte_cdk_ext.runtime.errors import Place, Problem
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor
from airbyte_cdk_ext.runtime.strategies import UNION_GUARD

_STRAY_DECODER = Problem(
    "decoder has no effect on an extractor.",
    "Set it on the retriever.",
    at=("decoder",),
    is_warning=True,
    is_about_name=True,
)


def component_problems(root: Node, slot: Slot, config: Config | None) -> list[Problem]:
    if not root.is_ours:
        return []
    root = completed(root)
    unknown = [problem for node in root.walk() for problem in _unknown_fields(node)]
    salvage = Salvage(config)
    builder = Builder(config or {})
    component = builder.attempt(replace(root, definition=salvage.of(root)))
    doubtful = salvage.dropped | {(*p.at[:-1], p.field_meant) for p in unknown if p.field_meant}
    built = [
        problem
        for problem in builder.problems
        if not _names_any(problem, [f for f in doubtful if f[:-1] in (problem.at, problem.at[:-1])])
    ]
    paging = _paging_problems(root, component, slot, config or {})
    built += (problem for problem in paging if not _names_any(problem, doubtful))
    return [*unknown, *salvage.problems, *_streaming_problems(root, slot), *built]


def _names_any(problem: Problem, fields: Iterable[Place]) -> bool:
    """A problem that names a field which could not be read may go away when that is corrected."""
    words = set(re.findall(r"\w+", str(problem)))
    return any(field[-1] in words for field in fields)


def _unknown_fields(node: Node) -> Iterator[Problem]:
    if not node.is_ours:
        return
    known = our_definitions()[str(node.type_name)]["properties"]
    parameters = node.definition.get(PARAMETERS) or ()
    for name in node.definition:
        if name not in known and name not in parameters:
            yield _unknown_field(node, name, known).under(*node.place)


def _unknown_field(node: Node, name: Any, known: Iterable[str]) -> Problem:
    if name == "decoder":
        return _STRAY_DECODER  # Old manifests carry one, and stock ignores it.
    problem = unknown_field(node.type_name, name, known)
    owners = [n for n, each in our_definitions().items() if name in each.get("properties", ())]
    remedy = f"It belongs on a {' or a '.join(owners)}."
    return replace(problem, remedy=remedy, field_meant=None) if owners else problem


def _combined_in(root: Node) -> list[Node]:
    return [node for node in root.walk() if node.type_name == "CombinedExtractor"]


def _streaming_problems(root: Node, slot: Slot) -> list[Problem]:
    if type_of(slot.decoder) not in guards.STREAMING_DECODERS:
        return []
    return [STREAMING_GUARD.under(*node.place) for node in _combined_in(root)[:1]]


def _paging_problems(root: Node, component: Any, slot: Slot, config: Config) -> Iterator[Problem]:
    paging = slot.paging(config)
    if paging is None or not isinstance(component, BaseExtractor):
        return
    counts = paging.type_name in guards.COUNTING_STRATEGIES
    for problem in guards.paging_problems(component, paging):
        if problem is UNION_GUARD:
            unions = (n for n in _combined_in(root) if n.definition.get("mode") in (None, "union"))
            yield problem.under(*next(unions, root).place, "mode")
        else:
            yield problem.under(*(root.place if counts else slot.strategy_place))
    if counts and slot.is_in_envelope and "class_name" not in slot.strategy:
        yield from _stock_strategy_problems(component, paging.type_name, slot)


def _stock_strategy_problems(component: BaseExtractor, name: str, slot: Slot) -> Iterator[Problem]:
    traits = component.extractor_traits()
    if traits.expands or traits.has_union or component.page_items_path is not None:
        cause = f"In a stock source, {name} counts the records, not what the API pages."
        remedy = f"Use a CustomPaginationStrategy with class_name: airbyte_cdk_ext.{name}."
        yield Problem(cause, remedy, slot.strategy_place, is_warning=True)
