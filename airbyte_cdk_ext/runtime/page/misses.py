"""Saying so when a successful page could not be read, or lacked the path to its records."""

from collections.abc import Hashable
from itertools import groupby

from ...models import OnMissingPath, OnReportedErrors
from ..paths import PathResult
from ..support import spell
from .counts import Counts
from .page import Page
from .reported_errors import ReportedErrors, report_errors

_STOPS_NAMED = 10
_OR_IGNORE = "or set on_missing_path to ignore if the API"


def report_errors_beside_records(page: Page) -> None:
    if page.reported_errors and page.reported_errors.counts_beside_records:
        outcome = "It has records too, but some may be missing or incomplete."
        _report_errors(page, page.reported_errors, page.rules.on_errors.with_records, outcome)


def _report_errors(
    page: Page, errors: ReportedErrors, rule: OnReportedErrors, outcome: str
) -> None:
    report_errors(errors, rule, outcome, page.rules.context)
    if rule is OnReportedErrors.warn:
        page.note_gap("A page reports errors.")


def report_misses(page: Page, counts: Counts, has_records: bool) -> None:
    body, rules = page.body, page.rules
    if (
        page.reported_errors
        and not has_records
        and rules.on_errors.without is not OnReportedErrors.ignore
    ):
        # The errors are why the path is not there, so one message tells of both.
        stops = _describe(_first_misses(counts)) if counts.missed else ""
        is_fatal = stops and rules.on_missing_path is OnMissingPath.fail
        rule = OnReportedErrors.fail if is_fatal else rules.on_errors.without
        _report_errors(
            page, page.reported_errors, rule, f"It gave no record at all. {stops}".strip()
        )
        return
    for key, message in body.warnings:
        page.warn(key, message)
    for part in counts.that_gave_records() if rules.under_xml else ():
        for result in part.levels:
            _warn_of_only_child(result, page)
    is_ignored = rules.rule_for_a_miss is OnMissingPath.ignore
    # These lose data wherever they happen, so only an explicit `ignore` silences them.
    if rules.on_missing_path is not OnMissingPath.ignore and (found := _lost_data(page, counts)):
        (page.warn if is_ignored else page.report_miss)(*found)
    elif not is_ignored and (found := _found_nothing(page, counts)):
        page.report_miss(*found)


def _lost_data(page: Page, counts: Counts) -> tuple[Hashable, str] | None:
    if page.body.skipped_lines:
        return "skipped lines", page.body.describe_skipped_lines()
    if page.body.unreadable and not page.body.is_json:
        return _unreadable(page.body.unreadable, counts)
    if not page.rules.traits.reads_columns:
        return None
    parts = counts.walk() if counts.missed else counts.that_gave_records()
    stops = [result for part in parts for result in part.columns if result.missed]
    return _missing("A table lacks the path to some of its columns.", stops) if stops else None


def _found_nothing(page: Page, counts: Counts) -> tuple[Hashable, str] | None:
    if page.body.unreadable and not counts.innermost:
        return _unreadable(page.body.unreadable, counts)
    if not counts.missed:
        return None
    return _missing("A page lacks the path to its records.", _first_misses(counts))


def _first_misses(counts: Counts) -> list[PathResult]:
    return [result for part in counts.walk() if (result := part.first_miss())]


def _describe(stops: list[PathResult]) -> str:
    return " ".join(result.describe_miss() for result in stops[:_STOPS_NAMED])


def _missing(summary: str, stops: list[PathResult]) -> tuple[Hashable, str]:
    remedy = f"Correct the path, {_OR_IGNORE} leaves it out when there are none."
    return (summary, stops[0].path), f"{summary} {_describe(stops)} {remedy}"


def _unreadable(why: str, counts: Counts) -> tuple[Hashable, str]:
    first = next((part.levels[0] for part in counts.walk() if part.levels), None)
    path = f", so {first.field} {first.path} found nothing" if first else ""
    return ("unreadable", path), (
        f"A page's body {why}{path}. Check the request and the decoder, {_OR_IGNORE} answers so "
        "when it has no records."
    )


def report_empty_page(page: Page) -> None:
    page.report_miss(
        "empty body",
        "The body of a page after the first was empty, though its status was 200, so later "
        f"records may be missing. Check the API, {_OR_IGNORE} ends its pages so.",
    )


def _warn_of_only_child(result: PathResult, page: Page) -> None:
    """XML has no lists, so a last "*" that was meant for a list walks an only child's fields."""
    # The root element is always alone, and a "*" there can only mean its children.
    is_on_the_root = result.field == "field_path" and len(result.path) <= 2
    if not (result.ended_on_an_object and result.count) or is_on_the_root:
        return
    labels = result.path.labels[:-1]
    remedy = f"use {spell(labels)}, which reads one child and several alike"
    if "*" in labels and set(labels) != {"*"} and result.field == "field_path":
        *outer, inner = (list(part) for star, part in groupby(labels, "*".__eq__) if not star)
        remedy = (
            f"use field_path {spell(outer[0] if outer else ())} and a record_expander for each "
            f"level below it, the last with expand_records_from_field {spell(inner)}"
        )
    page.warn(
        ("only child", result.path),
        f'{result.field} {result.path} ends in "*" on a single XML element, so each of that '
        f"element's fields became a record. If it is an only child, {remedy}.",
    )
