"""What `try` says of how the records were found."""

from collections.abc import Iterator

from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from ..runtime.building.definitions import COUNTING_STRATEGIES
from ..runtime.building.guards import StrategyFacts
from ..runtime.cursor_paging import SIGNS_WITHOUT_TOKENS
from ..runtime.extractors.base import BaseExtractor
from ..runtime.extractors.collected_extractor import CollectedExtractor
from ..runtime.extractors.combined_extractor import CombinedExtractor
from ..runtime.extractors.table_extractor import TableExtractor
from ..runtime.extractors.tree_extractor import CHILDREN_PATH, TreeExtractor
from ..runtime.messages import counted, quote, spell
from ..runtime.page import BranchCounts, Counts, LevelCounts, Page
from ..runtime.paths import PathResult
from ..runtime.values import Json, objects_in
from ..suggest.list_shapes import RecordList, ResponseFacts, ValuesAtPath
from ..suggest.lists import ListNode, lists_inside, outermost_lists, with_nested_lists
from ..suggest.writing import are_plain

_SUGGESTIONS = 5
_NOUNS = {"rows_path": "row", "table_columns": "row", "values_path": "row"}


def describe(
    extractor: RecordExtractor, counts: Counts, documents: list[Json], suggests: bool
) -> Iterator[str]:
    if isinstance(extractor, CombinedExtractor) and isinstance(counts, BranchCounts):
        yield from _branches(extractor, counts, documents, suggests)
    elif isinstance(extractor, CollectedExtractor) and isinstance(counts, BranchCounts):
        yield f"collected {counted(counts.collected or 0, 'record')} into one"
        yield from _indented(
            describe(extractor.extractor, counts.branches[0], documents, suggests), 1
        )
    elif not counts.levels:
        yield f"{type(extractor).__name__}: {counted(counts.innermost, 'record')}"
    for depth, result in enumerate(counts.levels):
        yield from _indented(
            _level(result, _noun(extractor, counts, depth), documents, suggests), depth
        )
        if not result.count:
            return
    if isinstance(extractor, TreeExtractor) and isinstance(counts, LevelCounts):
        nodes = counted(counts.nodes or 0, "node")
        yield f"  children_path {CHILDREN_PATH.resolve(extractor)}: {nodes} in all"
    if isinstance(extractor, BaseExtractor):
        yield from (f"  then {each}" for each in extractor.record_stages())


def page_count(page: Page, paging: StrategyFacts | None, records: int) -> str:
    if paging and paging.type_name not in COUNTING_STRATEGIES:
        return f"{paging.type_name} would count a last_page_size of {records}."
    size = paging.page_size if paging and isinstance(paging.page_size, int) else None
    count = page.size(size)
    by = " by page_items_path" if page.page_items and not page.page_items.missed else ""
    if paging is None:
        return f"A paginator would count {count}{by}."
    if size is None:
        return f"{paging.type_name} would count {count}{by}."
    is_capped = count and page.envelope.sign_of_more(0, SIGNS_WITHOUT_TOKENS)
    outcome = "stop" if count < size and not is_capped else "ask for another page"
    return f"{paging.type_name} would count {count}{by}, of a page_size of {size}, and {outcome}."


def _branches(
    extractor: CombinedExtractor, counts: BranchCounts, documents: list[Json], suggests: bool
) -> Iterator[str]:
    mode = extractor.mode.value
    won = "no branch won" if counts.winner is None else f"branch {counts.winner} won"
    yield f"{mode}: {'every branch ran' if counts.is_union else won}"
    for number, branch in enumerate(extractor.extractors):
        part = counts.branches.get(number)
        label = f" ({quote(extractor.branch_labels[number])})" if extractor.branch_labels else ""
        was_skipped = counts.winner is not None and number < counts.winner
        note = "" if part else " not present" if was_skipped else " not run"
        yield f"  branch {number}{label}:{note}"
        if part:
            yield from _indented(describe(branch, part, documents, suggests), 2)


def _noun(extractor: RecordExtractor, counts: Counts, depth: int) -> str:
    if depth:
        return _NOUNS.get(counts.levels[depth].field, "item")
    if isinstance(extractor, TreeExtractor):
        return "root"
    return (
        "table"
        if isinstance(extractor, TableExtractor)
        else "parent"
        if counts.levels[1:]
        else "item"
    )


def _level(result: PathResult, noun: str, documents: list[Json], suggests: bool) -> Iterator[str]:
    if result.missed:
        yield result.describe_miss()
    else:
        yield f"{result.field} {result.path}: {counted(result.count, noun)}"
    if suggests and not result.count:
        is_outermost = result.field == "field_path"
        origins = documents if is_outermost else [result.stop.origin] if result.stop else []
        yield from _indented(_suggestions(origins, is_outermost), 1)


def _suggestions(origins: list[Json], is_field_path: bool) -> Iterator[str]:
    """`origins` are the documents, or else the one parent in which an expander found nothing."""
    lists = (
        outermost_lists([origins] if len(origins) > 1 else origins, ResponseFacts())
        if is_field_path
        else _lists_in(origins, ResponseFacts())
    )
    # A key that must be escaped in a path could be a secret, which would then not be masked.
    plain = (
        node
        for node in with_nested_lists(lists)
        if all(are_plain(each.records.place.keys) for each in node.chain)
    )
    nodes = [node for node in plain if objects_in(node.records.items)]
    if nodes and not nodes[0].records.path and len(origins) > 1:
        yield "The body itself is a list of objects: field_path [] gives them."
    paths = [(path, node) for node in nodes if (path := _path_to(node, is_field_path))]
    if paths:
        yield "Paths that lead to lists of objects:"
    for path, node in paths[:_SUGGESTIONS]:
        yield f"  {spell(path)} ({counted(len(node.records.items), 'object')})"


def _indented(lines: Iterator[str], depth: int) -> Iterator[str]:
    return ("  " * depth + line for line in lines)


def _lists_in(records: list[Json], facts: ResponseFacts) -> list[RecordList]:
    return lists_inside(RecordList(ValuesAtPath((), [], [], False, facts), [records]))[0]


def _path_to(node: ListNode, is_field_path: bool) -> list[str]:
    """One path to the items, through all the lists above them."""
    above = [segment for each in node.ancestors for segment in each.records.path_to_each_item]
    # In a field_path with a "*", each match is one record, so the last list needs a "*" too.
    has_star = is_field_path and "*" in (*above, *node.records.path)
    return above + (node.records.path_to_each_item if has_star else node.records.path)
