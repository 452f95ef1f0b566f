"""The errors and warnings that building one of our components would give, and the mistakes that
building would ignore.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from airbyte_cdk.sources.types import Config

from ..cdk.versions import STREAMING_DECODERS
from ..manifest.schema_errors import node_problems
from ..runtime.building import guards
from ..runtime.building.builder import Builder
from ..runtime.building.definitions import (
    COUNTING_STRATEGIES,
    Node,
    class_name_of,
    completed,
    type_of,
)
from ..runtime.counting_paging import UNION_GUARD
from ..runtime.extractors.base import BaseExtractor
from ..runtime.messages import STREAMING_GUARD, Place, Problem
from .idle_fields import options_that_need_another, options_without_a_path, unknown_fields
from .recovery import Recovery
from .slots import Slot
from .templates import settle_templates


def component_problems(
    root: Node, slot: Slot, config: Config | None, known: Iterable[Problem] = ()
) -> list[Problem]:
    """`known` holds the problems that the check of the whole manifest has reported already."""
    check = _Check(completed(root) if root.has_our_type else root, config)
    check.recovery.fix(known)
    problems = check.recovery.all_problems(check.find)
    if check.recovery.cannot_be_fixed and not check.recovery.root.has_our_type:
        return problems
    root = check.recovery.root
    paging = _paging_problems(root, check.component, slot, config or {})
    paging = (problem for problem in paging if not _names_any(problem, check.doubtful))
    kept = (problem for problem in problems if problem not in check.echoes)
    incomplete = options_that_need_another(root, type_of(slot.decoder))
    incomplete = (problem for problem in incomplete if not _names_any(problem, check.doubtful))
    return [*check.idle, *incomplete, *kept, *_streaming_problems(root, slot), *paging]


class _Check:
    """Checks one component.

    `find` runs repeatedly: it reports mistakes against the schema first, and mistakes in building
    once those are fixed.
    """

    def __init__(self, root: Node, config: Config | None) -> None:
        self.recovery, self._config = Recovery(root), config
        self.component: Any = None
        # Fields that a sync would ignore. They do not hide other problems, so they need no fix.
        self.idle: dict[Problem, None] = {}
        self.echoes: set[Problem] = set()

    @property
    def doubtful(self) -> set[Place]:
        misspelt = {(*p.at[:-1], p.field_meant) for p in self.idle if p.field_meant}
        return self.recovery.doubtful | misspelt

    def find(self, root: Node) -> list[Problem]:
        self.idle |= dict.fromkeys([*unknown_fields(root), *options_without_a_path(root)])
        if problems := node_problems(root):
            return problems
        problems = settle_templates(root, self._config)
        builder = Builder(self._config or {}, explain=node_problems)
        self.component = builder.attempt(root)
        doubtful = self.doubtful
        for problem in builder.problems:
            own = [field for field in doubtful if field[:-1] in (problem.at, problem.at[:-1])]
            if _names_any(problem, own):
                self.echoes.add(problem)
        return problems + builder.problems


def _names_any(problem: Problem, fields: Iterable[Place]) -> bool:
    """A problem that names a field which could not be read may go away when that is corrected."""
    words = set(re.findall(r"\w+", str(problem)))
    return any(field[-1] in words for field in fields)


def _combined_in(root: Node) -> list[Node]:
    return [node for node in root.walk() if node.type_name == "CombinedExtractor"]


def _streaming_problems(root: Node, slot: Slot) -> list[Problem]:
    if type_of(slot.decoder) not in STREAMING_DECODERS:
        return []
    return [STREAMING_GUARD.under(*node.place) for node in _combined_in(root)[:1]]


def _paging_problems(root: Node, component: Any, slot: Slot, config: Config) -> Iterator[Problem]:
    paging = slot.paging(config)
    if paging is None or not isinstance(component, BaseExtractor):
        return
    counts = paging.type_name in COUNTING_STRATEGIES
    for problem in guards.paging_problems(component, paging):
        if problem is UNION_GUARD:
            unions = (n for n in _combined_in(root) if n.definition.get("mode") in (None, "union"))
            yield problem.under(*next(unions, root).place, "mode")
        else:
            yield problem.under(*(root.place if counts else slot.strategy_place))
    if counts and slot.is_in_carrier and not class_name_of(slot.strategy):
        yield from _stock_strategy_problems(component, paging.type_name, slot)


def _stock_strategy_problems(component: BaseExtractor, name: str, slot: Slot) -> Iterator[Problem]:
    traits = component.extractor_traits()
    if traits.expands or traits.has_union or component.page_items_path is not None:
        cause = f"In a stock source, {name} counts the records, not what the API pages."
        remedy = f"Use a CustomPaginationStrategy with class_name: airbyte_cdk_ext.{name}."
        yield Problem(cause, remedy, slot.strategy_place, is_warning=True)
