"""The losses that a page with a successful status can show. Each goes to the page's policy."""

from collections.abc import Collection, Hashable, Iterator
from functools import partial
from itertools import groupby

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder

from ...models import OnLoss
from ..component import BuildContext
from ..conventions import ReportedErrors, SignKind, holds_records, id_of
from ..decoding.decoders import our_version_of
from ..decoding.faults import BodyReport
from ..losses import Loss, LossKind, Role, Warnings
from ..messages import counted, spell
from ..paths import PathResult, compile_path
from ..values import Json, looks_like_json
from .counts import Counts
from .page import Page, PageRules, page_of

_STOPS_NAMED = 10
_NO_PATH = "A page lacks the path to its records."
_UNREAD = "The API has more pages, which are not read"
_CORRECT_THE_PATH = "Correct the path."
_RETRY = "An HttpResponseFilter on the requester's error_handler can retry such a page."


def report_errors(page: Page, errors: ReportedErrors, kind: LossKind, outcome: str) -> Loss:
    seen = f"A successful page reports {counted(errors.number, 'error')}{errors.quoted()}."
    loss = Loss(kind, (kind, page.rules.context.role), f"{seen} {outcome}".strip(), _RETRY)
    page.report(loss)
    return loss


def report_findings(page: Page, counts: Counts, has_records: bool) -> None:
    """Call it when all of the page's records have been read."""
    if counts.innermost:
        missed = False
        page.rules.context.warnings.paths_found.add(page.rules.label)
    else:
        missed = counts.missed
        page.note_paths_found(counts)
    heeds_errors = page.rules.on_reported_errors is not OnLoss.ignore
    if page.reported_errors and not has_records and heeds_errors:
        # The errors explain why the path is missing, so one message reports both.
        outcome = f"It gave no record at all. {_describe(_first_misses(counts)) if missed else ''}"
        loss = report_errors(page, page.reported_errors, LossKind.errors_without_records, outcome)
        if missed:
            page.report(loss._replace(kind=LossKind.absent_path))
        return
    if not page.body.is_json:
        _report_on_file(page, counts)
    elif page.body.unreadable and not counts.innermost:
        _report_unread_part(page, counts)
    if page.rules.traits.reads_table:
        _report_on_table(page, counts)
    if missed and not page.body.unreadable:
        _report_miss(page, _first_misses(counts))


def report_last_page(page: Page, items_before: int, kinds: Collection[SignKind]) -> None:
    """Call it when paging has ended. `kinds` are the signs that count under this paginator."""
    context, state, why = page.rules.context, page.slice, None
    total_path = f"page_total_path {page.rules.total_path}" if page.rules.total_path else ""
    more = page.envelope.sign_of_more(items_before, kinds) if kinds and page.counts else None
    # An expander may have reported the same sign, as a list that is cut short.
    if more and not (more.is_inside_parent and state.gap):
        why = f"the last page says so at {more.sign}"
    elif state.total is not None and state.items_read < state.total:
        total = counted(state.total, "item")
        why = f"{total_path} gives {total}, and paging ended after {state.items_read}"
    elif total_path and state.total is None and state.items_read:
        message = f"{total_path} found no number, so it checked nothing. {_CORRECT_THE_PATH}"
        page.warn("no total", message)
    if why:
        owner = "truncated_list_retriever" if context.role is Role.fetch else "retriever"
        remedy = f"Add a paginator to the {owner}."
        if context.has_paginator is not False:
            remedy = f"Correct the paginator of the {owner}, which stopped there."
        page.report(Loss(LossKind.unread_pages, "unread pages", f"{_UNREAD}: {why}.", remedy))
    context.warnings.give_what_waits()


def _report_unread_part(page: Page, counts: Counts) -> None:
    first = next((part.levels[0] for part in counts.walk() if part.levels), None)
    consequence = f", so {first.field} {first.path} found nothing" if first else ""
    if loss := page.body.unread_part(consequence):
        page.report(loss)


def _report_on_file(page: Page, counts: Counts) -> None:
    _report_unread_part(page, counts)
    if page.body.items_miss:
        items_path, body = page.body.items_miss
        keys = tuple("*" if key == "item" else key for key in items_path.split("."))
        result = PathResult("items_path", compile_path(keys))
        result.find([body])
        if result.missed:
            _report_miss(page, [result], body)
    for result in (level for part in counts.that_gave_records() for level in part.levels):
        _warn_of_only_child(result, page)


def _report_on_table(page: Page, counts: Counts) -> None:
    parts = list(counts.that_gave_records())
    if stops := [result for part in parts for result in part.unnamed_cells()]:
        seen = f"A table lacks the path to some of its columns. {_describe(stops)}"
        page.report(Loss(LossKind.unnamed_cells, stops[0].path, seen, _CORRECT_THE_PATH))
    header = next(filter(None, (part.header for part in parts)), None)
    if header is None or (first := page.slice.note_header(header)) == header:
        return
    # The names may be a record's values, so they are not shown.
    seen = "A later page's table starts with other names than the first page's."
    remedy = (
        "If only the first page has a header row, a row was taken for one: name the columns with "
        "column_names in table_columns, and filter the header out."
    )
    if first.isdisjoint(header):
        page.report(Loss(LossKind.unnamed_cells, "other header", seen, remedy))
    else:
        page.warn("other header", f"{seen} {remedy}")


def _first_misses(counts: Counts) -> list[PathResult]:
    return [result for part in counts.walk() if (result := part.first_miss())]


def _describe(stops: list[PathResult]) -> str:
    return " ".join(result.describe_miss() for result in stops[:_STOPS_NAMED])


def _report_miss(page: Page, stops: list[PathResult], body: Json = None) -> None:
    if not stops:
        return
    nested = next((stop for stop in stops if stop.field == "expand_records_from_field"), None)
    place: Hashable = stops[0].path
    kind, remedy = LossKind.absent_path, _CORRECT_THE_PATH
    if any(stop.has_near_miss or _misses_the_records(page, stop, body) for stop in stops):
        kind = LossKind.wrong_path
    elif nested:
        place, kind = (nested.path, page.rules.label), LossKind.absent_nested_list
        remedy = "Correct the path, or set on_missing_path to ignore if the list is often left out."
    page.report(Loss(kind, place, f"{_NO_PATH} {_describe(stops)}", remedy))


def _misses_the_records(page: Page, result: PathResult, body: Json) -> bool:
    """Whether the stream has never found this path, while the body holds records elsewhere."""
    context = page.rules.context
    is_from_the_top = result.field != "expand_records_from_field"
    if not is_from_the_top or result.stop is None or page.has_found(result.path):
        return False
    if looks_like_json(result.stop.holder):
        return True
    body = body or page.only_document
    if type(body) is not dict or page.body.is_csv:
        # The body is itself a list. A stream that takes its items as they are has no path.
        return type(result.stop.origin) is dict or type(body) is list
    rules, is_table = page.rules, result.field == "rows_path"
    read = (context.lists_read - set(rules.traits.record_ways)) | set(rules.traits.header_ways)
    lists = _lists_of_records(body, takes_rows=is_table)
    unread = (keys for keys in lists if not any(_is_on_one_way(keys, way) for way in read))
    # A path that goes on into the items of a list has found that list.
    passed = () if is_table else result.path.names[: result.stop.position]
    return any(len(passed) <= len(keys) or not _is_on_one_way(keys, passed) for keys in unread)


def _lists_of_records(body: Json, takes_rows: bool) -> Iterator[tuple[str, ...]]:
    """The keys that lead to each. An object with an id is one record, whose lists are its own."""
    pending: list[tuple[tuple[str, ...], Json]] = [((), body)]
    for keys, holder in pending:
        for key, value in holder.items() if id_of(holder) is None else ():
            if type(value) is dict:
                pending.append(((*keys, key), value))
            elif type(value) is list and value:
                is_rows = takes_rows and type(value[0]) is list
                yield from [(*keys, key)] if is_rows or holds_records(key, value) else ()


def _is_on_one_way(keys: tuple[str, ...], way: tuple[str, ...]) -> bool:
    pairs = zip(keys, way, strict=False)
    return all(compile_path((name,)).find([{key: None}]) for key, name in pairs)


def _warn_of_only_child(result: PathResult, page: Page) -> None:
    """XML decodes an only child as an object, so a last "*" then selects the child's fields."""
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


def replace_stock_decoder(
    decoder: Decoder, warnings: Warnings, streams_in_production: bool = False, model: object = None
) -> Decoder:
    """Ours in place of one of the CDK's own decoders. Any other comes back as it is."""
    return our_version_of(decoder, partial(_note_read, warnings), streams_in_production, model)


def _note_read(warnings: Warnings, response: requests.Response, body: BodyReport) -> None:
    """Reports the faults of a body that other code has decoded, unless ours has read it too."""
    if not page_of(response).is_read:
        page = Page(response, PageRules(BuildContext(warnings)), body)
        page.finish(None, None)
        for loss in filter(None, (body.unread_part(), *body.losses)):
            page.report(loss)
