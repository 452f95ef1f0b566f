"""Combinations of components that are refused, or warned of, before any request."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.declarative.requesters.paginators import strategies

from .. import counting_paging
from ..component import ExtractorTraits
from ..counting_paging import SET_PAGE_ITEMS_PATH, UNCLEAR_LEVEL, UNION_GUARD
from ..cursor_paging import texts_of
from ..extractors.base import LOSS_OPTIONS, traits_of
from ..losses import Warnings
from ..messages import DefinitionError, Problem
from ..page.template_reads import reads_of
from .definitions import COUNTING_STRATEGIES, Node, extractor_types

UNKNOWN = object()
_OUTERMOST_OPTIONS = ("page_items_path", "page_total_path", *LOSS_OPTIONS, "json_text_paths")


class StrategyFacts(NamedTuple):
    """What the checks need to know of a pagination strategy."""

    type_name: str
    page_size: object = None
    templates: tuple[object, ...] = ()

    @classmethod
    def of(cls, strategy: object) -> "StrategyFacts | None":
        if isinstance(strategy, counting_paging.OffsetIncrement):
            return cls("OffsetIncrement", _page_size_of(strategy))
        if isinstance(strategy, counting_paging.PageIncrement):
            return cls("PageIncrement", _page_size_of(strategy))
        if isinstance(strategy, strategies.CursorPaginationStrategy):
            return cls("CursorPagination", None, (strategy.cursor_value, strategy.stop_condition))
        return None


def _page_size_of(strategy: Any) -> object:
    # The CDK raises a plain Exception for a size that only a response can tell.
    with suppress(Exception):
        return strategy.get_page_size()
    return UNKNOWN


def check_paging(extractor: RecordExtractor, strategy: object, warnings: Warnings) -> None:
    paging = StrategyFacts.of(strategy)
    for problem in paging_problems(extractor, paging) if paging else ():
        if not problem.is_warning:
            raise DefinitionError(problem, stream=warnings.stream)
        is_about_counts = problem.remedy == SET_PAGE_ITEMS_PATH
        warnings.once(UNCLEAR_LEVEL if is_about_counts else problem, str(problem))


def paging_problems(extractor: RecordExtractor, paging: StrategyFacts) -> Iterator[Problem]:
    traits = traits_of(extractor)
    if paging.type_name not in COUNTING_STRATEGIES:
        yield from _cursor_problems(traits, paging)
    elif getattr(extractor, "page_items_path", None) is None:
        yield from _counting_problems(traits, paging)


def _counting_problems(traits: ExtractorTraits, paging: StrategyFacts) -> Iterator[Problem]:
    if traits.has_union and paging.type_name == "OffsetIncrement":
        yield UNION_GUARD
    if traits.expands and paging.page_size in (None, 0, 1):
        size = "of 1" if paging.page_size else "that is unset"
        cause = (
            f"With a page_size {size}, {paging.type_name} cannot tell whether the API pages the "
            "parents or the items that record_expander takes from them, and may skip records."
        )
        yield Problem(cause, SET_PAGE_ITEMS_PATH, is_warning=True)
    elif traits.flattening:
        cause = (
            f"The path {traits.flattening[0]} joins several lists into one, so {paging.type_name} "
            "cannot tell which level the API pages, and may skip records."
        )
        yield Problem(cause, SET_PAGE_ITEMS_PATH, is_warning=True)


def _cursor_problems(traits: ExtractorTraits, paging: StrategyFacts) -> Iterator[Problem]:
    texts = texts_of(*paging.templates) if traits.expands or traits.regroups else ()
    if names := " and ".join(n for n in ("last_record", "last_page_size") if reads_of(texts, n)):
        what = "above a tree or a collection describes the records made from it"
        what = "above a record_expander describes the expanded children" if traits.expands else what
        cause = f"CursorPagination reads {names}, which {what}, not what the API pages."
        remedy = "Read the parents from response instead, as in response['data'][-1]['id']."
        yield Problem(cause, remedy, is_warning=True)


def fetching_problems(definition: Mapping[str, Any]) -> Iterator[Problem]:
    for option in ("partition_router", "pagination_reset"):
        if definition.get(option) and definition["type"] != "CustomRecordExtractor":
            cause = f"truncated_list_retriever fetches one parent's list, and takes no {option}."
            yield Problem(cause, "Remove it.", (option,))


def inner_option_problems(root: Node) -> Iterator[Problem]:
    branches = [node for node in root.walk() if node.type_name in extractor_types()][1:]
    for option in _OUTERMOST_OPTIONS:
        for branch in branches:
            if branch.definition.get(option) not in (None, root.definition.get(option)):
                cause = f"{option} has no effect on a branch."
                remedy = "Move it to the outermost extractor."
                yield Problem(cause, remedy, (*branch.place, option), is_warning=True)
