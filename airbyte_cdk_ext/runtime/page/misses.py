"""Reporting a successful page that could not be read, or that lacked the path to its records."""

from collections.abc import Hashable
from itertools import groupby

import requests

from ...models import OnMissingPath, OnReportedErrors, OnUnreadPages
from ..component import Role
from ..conventions import ReportedErrors
from ..paths import PathResult
from ..support import ExtractionError, spell
from .counts import Counts
from .page import Page
from .reported_errors import report_errors
from .unread_pages import MorePages

_STOPS_NAMED = 10
_REPORTS_ERRORS = "A page reports errors."
_OR_IGNORE = "or set on_missing_path to ignore if the API"


def report_errors_beside_records(page: Page, errors: ReportedErrors) -> None:
    rules, outcome = page.rules, "It has records too, but some may be missing or incomplete."
    report_errors(errors, rules.on_errors.with_records, outcome, rules.context)
    # These errors may be about other fields, so they do not make a fetch short.
    if rules.on_errors.with_records is OnReportedErrors.warn and rules.context.role is Role.stream:
        page.note_gap(_REPORTS_ERRORS)


def report_misses(page: Page, counts: Counts, has_records: bool) -> None:
    body, rules = page.body, page.rules
    if (
        page.reported_errors
        and not has_records
        and rules.on_errors.without_records is not OnReportedErrors.ignore
    ):
        # The errors explain why the path is missing, so one message reports both.
        stops = _describe(_first_misses(counts)) if counts.missed else ""
        is_fatal = stops and rules.on_missing_path is OnMissingPath.fail
        rule = OnReportedErrors.fail if is_fatal else rules.on_errors.without_records
        outcome = f"It gave no record at all. {stops}".strip()
        report_errors(page.reported_errors, rule, outcome, rules.context)
        page.note_gap(_REPORTS_ERRORS)
        return
    for key, message in body.warnings:
        page.warn(key, message)
    if not body.is_json:
        for result in (level for part in counts.that_gave_records() for level in part.levels):
            _warn_of_only_child(result, page)
    is_ignored = rules.rule_for_a_miss is OnMissingPath.ignore
    # These faults lose data whatever the extractor's role is, so only an explicit `ignore` silences
    # them.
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
        f"A page's body {why}{path}. Check the request and the decoder, {_OR_IGNORE} sends such "
        "a body when it has no records."
    )


def report_empty_page(page: Page) -> None:
    page.report_miss(
        "empty body",
        "The body of a page after the first was empty, though its status was 200, so later "
        f"records may be missing. Check the API, {_OR_IGNORE} ends its pages in this way.",
    )


def report_unread_pages(page: Page, response: requests.Response) -> None:
    """Call it when this page has turned out to be the last of its slice or its fetch."""
    more_pages = page.end_as_last_page(response)
    if more_pages is None:
        return
    message, rule = unread_pages_message(page, more_pages), page.rules.on_unread_pages
    if rule is OnUnreadPages.fail:
        raise ExtractionError(message)
    # A fetch is reported by its expander, as on_truncation says.
    is_left_to_expander = rule is None and page.rules.context.role is Role.fetch
    is_said_already = page.has_gap and more_pages.is_inside_parent
    if not (is_left_to_expander or is_said_already):
        page.warn("unread pages", message)
    page.note_gap(message)


def unread_pages_message(page: Page, more_pages: MorePages) -> str:
    context = page.rules.context
    owner = "truncated_list_retriever" if context.role is Role.fetch else "retriever"
    remedy = f"Add a paginator to the {owner}."
    if context.has_paginator:
        remedy = (
            f"The {owner}'s paginator stopped because the page held fewer items than page_size, so "
            "the API may limit the size of its pages. Lower page_size."
        )
    return (
        f"The API has more pages, which are not read: the last page says so at "
        f"{more_pages.sign}. {remedy} If the list is whole, set on_unread_pages to ignore."
    )


def _warn_of_only_child(result: PathResult, page: Page) -> None:
    """Warns of a last "*" that met an only child.

    XML decodes an only child as an object, so the "*" then selects the child's fields and not the
    child.
    """
    # The root element is always alone, and a "*" there can only mean its children.
    is_on_the_root = result.field == "field_path" and len(result.path) <= 2
    if not (result.path.under_xml and result.ended_on_an_object and result.count) or is_on_the_root:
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
