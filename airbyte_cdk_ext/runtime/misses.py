"""Saying so when a successful page could not be read, or lacked the path to its records."""

from collections.abc import Hashable, Iterator
from itertools import groupby

from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.page import PageState
from airbyte_cdk_ext.runtime.paths.results import PathResult
from airbyte_cdk_ext.runtime.reading import Page
from airbyte_cdk_ext.runtime.wording import spell

_STOPS_NAMED = 10
_OR_IGNORE = "or set on_missing_path to ignore if the API"


def report_misses(page: Page, counts: PageCounts, state: PageState, is_default: bool) -> None:
    """`is_default` says that the extractor did not set on_missing_path itself."""
    if page.faults.repeated_column is not None:
        state.warn("repeated column", page.faults.describe_repeated_column())
    for result in _results_in(counts) if state.under_xml else ():
        _warn_of_only_child(result, state)
    is_ignored = state.on_missing_path is OnMissingPath.ignore
    if is_ignored and not is_default:
        return
    # These lose data wherever they happen, so only an explicit `ignore` silences them.
    if found := _lost_data(page, counts):
        (state.warn if is_ignored else state.report_miss)(*found)
    elif not is_ignored and (found := _found_nothing(page, counts)):
        state.report_miss(*found)


def _lost_data(page: Page, counts: PageCounts) -> tuple[Hashable, str] | None:
    if page.faults.skipped_lines:
        return "skipped lines", page.faults.describe_skipped_lines()
    if page.faults.unreadable and page.json is None:
        return _unreadable(page.faults.unreadable, counts)
    if not page.has_columns:
        return None
    parts = counts.walk() if counts.missed else _branches_that_count(counts)
    if stops := [result for part in parts for result in part.columns if result.missed]:
        return _missing("A table lacks the path to some of its columns.", stops)
    return None


def _branches_that_count(counts: PageCounts) -> Iterator[PageCounts]:
    yield counts
    for branch in counts.branches if counts.winner is None else [counts.branches[counts.winner]]:
        yield from _branches_that_count(branch)


def _found_nothing(page: Page, counts: PageCounts) -> tuple[Hashable, str] | None:
    if page.faults.unreadable and not counts.innermost:
        return _unreadable(page.faults.unreadable, counts)
    if not counts.missed:
        return None
    stops = [result for part in counts.walk() if (result := part.first_miss())]
    return _missing("A page lacks the path to its records.", stops)


def _missing(summary: str, stops: list[PathResult]) -> tuple[Hashable, str]:
    described = " ".join(result.describe_miss() for result in stops[:_STOPS_NAMED])
    remedy = f"Correct the path, {_OR_IGNORE} leaves it out when there are none."
    return (summary, stops[0].path), f"{summary} {described} {remedy}"


def _unreadable(why: str, counts: PageCounts) -> tuple[Hashable, str]:
    first = next((part.levels[0] for part in counts.walk() if part.levels), None)
    path = f", so {first.field} {first.path} found nothing" if first else ""
    return ("unreadable", path), (
        f"A page's body {why}{path}. Check the request and the decoder, {_OR_IGNORE} answers so "
        "when it has no records."
    )


def report_empty_page(state: PageState) -> None:
    state.report_miss(
        "empty body",
        "The body of a page after the first was empty, though its status was 200, so later "
        f"records may be missing. Check the API, {_OR_IGNORE} ends its pages so.",
    )


def _results_in(counts: PageCounts) -> Iterator[PathResult]:
    return (result for part in _branches_that_count(counts) for result in part.levels)


def _warn_of_only_child(result: PathResult, state: PageState) -> None:
    """XML has no lists, so a last "*" that was meant for a list walks an only child's fields."""
    # The root element is always alone, and a "*" there can only mean its children.
    is_on_the_root = result.field == "field_path" and len(result.path) <= 2
    if not (result.ended_on_an_object and result.count) or result.reads_keys or is_on_the_root:
        return
    labels = result.path.labels[:-1]
    remedy = f"use {spell(labels)}, which reads one child and several alike"
    if "*" in labels and set(labels) != {"*"} and result.field == "field_path":
        *outer, inner = (list(part) for star, part in groupby(labels, "*".__eq__) if not star)
        remedy = (
            f"use field_path {spell(outer[0] if outer else ())} and a record_expander for each "
            f"level below it, the last with expand_records_from_field {spell(inner)}"
        )
    state.warn(
        ("only child", result.path),
        f'{result.field} {result.path} ends in "*" on a single XML element, so each of that '
        f"element's fields became a record. If it is an only child, {remedy}.",
    )
