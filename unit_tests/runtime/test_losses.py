"""With no option set, a stream has every record or fails. A healthy API raises no alarm."""

import logging
from itertools import accumulate

import pytest
from airbyte_cdk.models import Status
from hypothesis import given, settings
from hypothesis import strategies as st

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk.mocked_sync import Reply, StreamFailed, serving
from airbyte_cdk_ext.runtime.losses import RULES, LossKind, LossPolicy
from airbyte_cdk_ext.testing import StreamRead, read_stream
from unit_tests import loopback
from unit_tests.helpers import (
    async_api,
    async_retriever,
    at,
    expander,
    failure_of,
    ids,
    manifest,
    query,
    read,
    retriever,
    says,
    simple,
    stream,
)

A, B = {"id": "a", "year": "2009"}, {"id": "b", "year": "2005"}
YEARS = {
    "type": "DatetimeBasedCursor",
    "cursor_field": "year",
    "datetime_format": "%Y",
    "start_datetime": "2000",
    "is_client_side_incremental": True,
}
TOKENS = {"type": "CursorPagination", "cursor_value": "{{ response.get('token', '') }}"}
PAGES = {"type": "PageIncrement", "page_size": 1}
FETCH = {
    "truncation_indicator_path": ["more"],
    "truncated_list_retriever": retriever(at("data"), "/rest"),
}
DATA, KIDS = at("data"), at("data", expand=expander("l"))
BOXED, FETCHING = (at("data", expand=e) for e in (expander("box", "l"), expander("l", **FETCH)))
FLAGGED = at("data", expand=expander("l", truncation_indicator_path=["more"]))
COLLECTED = {"type": "CollectedExtractor", "extractor": DATA, "collect_key_path": ["id"]}
WHOLE, WHOLE_KIDS = [{"data": [A, B]}], [{"data": [{"l": [A, B]}]}]
CSV, JSONL = {"decoder": {"type": "CsvDecoder"}}, {"decoder": {"type": "JsonlDecoder"}}
WHOLE_CSV, LINE = ["id,year\na,2009\nb,2005"], '{"id": "a", "year": "2009"}\n'
CUT = {"data": [{"l": [A], "more": True}]}
CUT_BOX, WHOLE_BOX = ({"data": [{"box": b}]} for b in ({"l": [A], "has_more": True}, {"l": [A, B]}))

# For each kind: the extractor, the retriever's fields, the faulty pages, and the healthy pages.
FAULTS = {
    LossKind.unread_pages: (DATA, {}, [{"data": [A], "has_more": True}], WHOLE),
    LossKind.repeated_page: (
        DATA,
        {"pagination": TOKENS},
        [{"data": [A], "token": "t"}] * 2,
        WHOLE,
    ),
    LossKind.miscounted_page: (
        at("data", page_items_path=["rows"]),
        {"pagination": PAGES | {"page_size": 5}},
        [{"data": [A]}],
        [{"data": [A, B], "rows": [1, 2]}],
    ),
    LossKind.truncated_list: (BOXED, {}, [CUT_BOX], [WHOLE_BOX]),
    LossKind.flagged_list: (FLAGGED, {}, [CUT], WHOLE_KIDS),
    LossKind.wrapper_with_a_sign: (BOXED, {"pagination": TOKENS}, [CUT_BOX], [WHOLE_BOX]),
    LossKind.short_fetch: (FETCHING, {}, [CUT, {"data": []}], [CUT, *WHOLE]),
    LossKind.wrong_fetched_items: (FETCHING, {}, [CUT, {"data": [B]}], [CUT, *WHOLE]),
    LossKind.errors_beside_records: (DATA, {}, [{"data": [A], "errors": ["No."]}], WHOLE),
    LossKind.errors_without_records: (DATA, {}, [{"ok": False}], WHOLE),
    LossKind.unreadable_json: (DATA, {}, ["<html>"], WHOLE),
    LossKind.unreadable_file: (at(), JSONL, [f"{LINE}no\n"], [LINE + LINE.replace('"a"', '"b"')]),
    LossKind.promised_page_is_empty: (
        DATA,
        {"pagination": TOKENS},
        [{"data": [A], "token": "t"}, ""],
        WHOLE,
    ),
    LossKind.later_page_is_empty: (
        DATA,
        {"pagination": PAGES},
        [{"data": [A]}, ""],
        [*WHOLE, {"data": []}],
    ),
    LossKind.unnamed_cells: (at(), CSV, ["id,year\na,2009\nb,2005,x"], WHOLE_CSV),
    LossKind.unnamed_column: (at(), CSV, ["id,,year\na,,2009"], WHOLE_CSV),
    LossKind.wrong_path: (DATA, {}, [{"items": [A]}], WHOLE),
    LossKind.absent_path: (DATA, {}, [{"kind": "list"}], WHOLE),
    LossKind.absent_nested_list: (KIDS, {}, [{"data": [{"id": 1}]}], WHOLE_KIDS),
    LossKind.dropped_object: (KIDS, {}, [{"data": [{"l": [A]}, {"l": B}]}], WHOLE_KIDS),
    LossKind.skipped_value: (KIDS, {}, [{"data": [{"l": "b"}]}], WHOLE_KIDS),
    LossKind.repeated_collect_key: (COLLECTED, {}, [{"data": [A, B | {"id": "a"}]}], WHOLE),
}


def with_option(extractor, name, value):
    if name in ("on_truncation", "on_non_list"):
        return extractor | {"record_expander": extractor["record_expander"] | {name: value}}
    return extractor | {name: True if value == "true" else value}


@pytest.mark.parametrize("kind", LossKind, ids=lambda kind: kind.name)
def test_each_kind_of_loss_follows_its_rule(kind, monkeypatch):
    rule, (extractor, fields, faulty, healthy) = RULES[kind], FAULTS[kind]
    option, reported, report = rule.options[0], [], LossPolicy.report

    def spy(policy, loss, *arguments, **named):
        reported.append(loss.kind)
        report(policy, loss, *arguments, **named)

    def source(extractor):
        return manifest(stream(retriever(extractor, **fields), incremental_sync=YEARS))

    monkeypatch.setattr(LossPolicy, "report", spy)
    failing = extractor
    if rule.default is not ext.OnLoss.fail:
        warnings = read(source(extractor), faulty).warnings
        assert (len(warnings), reported[:1]) == (rule.default is ext.OnLoss.warn, [kind])
        if option == "on_non_list":
            return  # This option has no value that fails.
        failing = with_option(extractor, option, "fail")
    with pytest.raises(StreamFailed, match=f"To accept the loss, set {option}") as failure:
        read(source(failing), faulty)
    assert (reported[-1], failure.value.failure_type) == (kind, rule.failure)
    assert failure.value.read.state == {"year": "2000"}
    later = read_stream(source(failing), "items", healthy, state=failure.value.read.state)
    assert "'a'" in str(later.records)
    assert "'b'" in str(later.records)
    for value in rule.accepted_by.split(" or "):
        warnings = read(source(with_option(extractor, option, value)), faulty).warnings
        assert len([w for w in warnings if "cursor field" not in w]) == (value == "warn")


@pytest.mark.parametrize("kind", LossKind, ids=lambda kind: kind.name)
def test_check_fails_only_for_a_wrong_path_an_unreadable_body_and_errors_without_records(kind):
    extractor, fields, faulty, _ = FAULTS[kind]
    # `check` stops at the first record, so this filter makes it read on.
    whole = simple(extractor, record_filter="{{ false }}", **fields)
    source = ext.ConcurrentDeclarativeSource(
        source_config=whole, config={}, catalog=None, state=None
    )
    with serving(faulty, StreamRead()):
        status = source.check(logging.getLogger("airbyte"), {}).status
    fails = kind.name in (
        "wrong_path",
        "unreadable_json",
        "unreadable_file",
        "errors_without_records",
    )
    assert status is (Status.FAILED if fails else Status.SUCCEEDED)


@pytest.mark.parametrize("kind", [LossKind.errors_beside_records, LossKind.truncated_list])
def test_the_builder_shows_the_records_and_then_the_failure(kind):
    extractor, _, faulty, _ = FAULTS[kind]
    for is_builder, records in (True, [A]), (False, []):
        with pytest.raises(StreamFailed) as failure:
            read(simple(extractor), faulty, emit_connector_builder_messages=is_builder)
        assert failure.value.read.records == records


@pytest.mark.parametrize(
    ("extractor", "body", "said"),
    [
        (at("order"), {"id": 1, "Orders": []}, "Orders"),
        (at("entries"), {"id": 1, "entry": {}}, "entry"),
        (at("itmes"), {"id": 1, "items": []}, "items"),
        (DATA, [A, B], "stopped"),
        (at("data", "l"), {"data": [{"l": [A]}]}, "a list of 1"),
        (at("data", "l"), {"data": '{"l": []}'}, "json_text_paths"),
        (at("data", expand=expander("tags")), {"data": [{"id": 1}, {"id": 2, "tag": []}]}, '"tag"'),
        (DATA, {"date": "2020"}, None),
        (at("lines"), {"id": 1, "links": {"self": "/"}}, None),
        (at("address1"), {"id": 1, "address2": {}}, None),
        (DATA, {"links": [{"rel": "self"}], "notes": [{"message": "none"}]}, None),
        (at("data", "l"), {"data": {"id": 1, "others": [A]}}, None),
        (at("data", "*", "l", "*"), {"data": [A]}, None),
    ],
)
def test_when_a_path_is_wrong(extractor, body, said):
    assert says(failure_of(simple(extractor), [body]), said)


@pytest.mark.parametrize(("path", "said"), [("/items", None), ("/others", "stopped")])
def test_a_list_that_another_stream_reads_from_the_same_url_is_no_sign_of_a_wrong_path(path, said):
    whole = manifest(
        stream(retriever(at("refunds"))), stream(retriever(at("orders"), path), "other")
    )
    assert says(failure_of(whole, [{"orders": [A]}]), said)


def test_a_nested_list_that_only_a_later_partition_has_gives_no_warning():
    shops = {"type": "ListPartitionRouter", "cursor_field": "shop", "values": ["x", "y"]}
    level = {"type": "ConcurrencyLevel", "default_concurrency": 1}
    whole = manifest(stream(retriever(KIDS, partition_router=shops)), concurrency_level=level)
    assert failure_of(whole, [{"data": [{"id": 1}]}, *WHOLE_KIDS]) is None


def test_a_download_that_is_a_sign_in_page_fails():
    whole = manifest(stream(async_retriever(download_decoder={"type": "JsonDecoder"})))
    assert "HTML" in failure_of(whole, async_api(one="<html>", two="<html>"))


def test_a_slice_that_failed_leaves_nothing_for_the_next_one():
    shops = {"type": "ListPartitionRouter", "cursor_field": "shop", "values": ["x", "y"]}
    level = {"type": "ConcurrencyLevel", "default_concurrency": 1}
    its_retriever = retriever(DATA, pagination=PAGES, partition_router=shops)
    pages = [{"data": [A]}, Reply({}, status=400), {"data": [A]}, {"data": []}]
    with pytest.raises(StreamFailed) as failure:
        read(manifest(stream(its_retriever), concurrency_level=level), pages)
    assert failure.value.read.records == [A, A]


def test_an_api_that_counts_pages_from_one_is_read_whole_without_a_page_size():
    def answer(request):
        return {"data": [A, B][int(query(request).get("page", 1)) - 1 :][:1]}

    assert read(simple(DATA, pagination={"type": "PageIncrement"}), answer).records == [A, B]


def test_a_last_page_that_repeats_with_another_time_ends_the_paging():
    pages = [{"data": [A], "at": 1}, {"data": [B], "at": 2}, {"data": [B], "at": 3}]
    assert len(read(simple(DATA, pagination=PAGES), pages).requests) == 3


def test_the_same_body_with_another_token_in_a_header_is_another_page():
    strategy = {"type": "CursorPagination", "cursor_value": "{{ headers.get('Next', '') }}"}
    pages = [Reply({"data": [A]}, {"Next": token}) for token in ("1", "2", "")]
    assert read(simple(DATA, pagination=strategy), pages).records == [A] * 3


LINK = "{{ headers.link.get('next', {}).get('url', '').rpartition('=')[2] }}"
SIGNS = {
    "flag": lambda end, total: Reply({"has_more": end < total}),
    "link": lambda end, total: Reply({"next": f"/items?cursor={end}" if end < total else None}),
    "header": lambda end, total: Reply(
        {}, {"Link": f'</items?cursor={end}>; title="a=b"; rel="Next last"'} if end < total else {}
    ),
    "count": lambda end, total: Reply({"total_count": total}),
    "total": lambda end, total: Reply({"size": total}),
    "token": lambda end, total: Reply({"next_cursor": str(end) if end < total else None}),
}
CURSORS = {
    "header": LINK,
    "link": "{{ (response.get('next') or '').rpartition('=')[2] }}",
    "token": "{{ response.get('next_cursor') or '' }}",
}


def paged_api(sizes, sign):
    """Its pages have these sizes, whatever is asked for. An offset moves through them too."""
    ends, total = list(accumulate(sizes)), sum(sizes)

    def answer(call):
        page = int(call.query.get("page", 0))
        start = int(call.query.get("offset") or call.query.get("cursor") or sum(sizes[:page]))
        end = next((each for each in ends if each > start), start)
        end = start if "page" in call.query and not sum(sizes[page : page + 1]) else end
        reply = SIGNS[sign](end, total)
        items = [{"id": n, "kids": [{"id": n}] * 3} for n in range(start, end)]
        return Reply(reply.body | {"data": items}, reply.headers)

    return answer


@settings(max_examples=150)
@given(
    st.lists(st.integers(0, 4), min_size=1, max_size=5).filter(lambda sizes: sizes[0]),
    st.sampled_from(sorted(SIGNS)),
    st.sampled_from([None, "PageIncrement", "OffsetIncrement", "CursorPagination"]),
    st.integers(4, 6),
    st.booleans(),
)
def test_under_any_paginator_the_stream_is_whole_or_fails(sizes, sign, strategy, asked, is_nested):
    has_a_gap = strategy == "PageIncrement" and 0 in sizes and any(sizes[sizes.index(0) :])
    is_wrong_cursor = strategy == "CursorPagination" and sign not in CURSORS
    counts = strategy in ("PageIncrement", "OffsetIncrement")
    # These cannot be seen: only a flag or page_total_path outlives an empty page or a lost token.
    if ((has_a_gap or is_wrong_cursor) and sign not in ("flag", "total")) or (
        counts and sign == "token"
    ):
        return
    pagination = strategy and {"type": strategy, "page_size": asked}
    if strategy == "CursorPagination":
        pagination |= {"cursor_value": CURSORS.get(sign, CURSORS["token"])}
    options = {"page_total_path": ["size"]} if sign == "total" else {}
    extractor = at("data", expand=expander("kids") if is_nested else None, **options)
    got, _ = loopback.sync(simple(extractor, pagination=pagination), paged_api(sizes, sign))
    if got.errors:
        assert has_a_gap or is_wrong_cursor or strategy is None, got.errors
    else:
        assert ids(got.records["items"]) == sorted([*range(sum(sizes))] * (3 if is_nested else 1))
