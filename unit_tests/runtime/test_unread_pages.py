"""A read that stops short says so, and a read that is whole says nothing."""

import gzip
import json

import pytest
from airbyte_cdk.sources.declarative.concurrent_declarative_source import TestLimits
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.mocked_sync import Reply, StreamFailed
from airbyte_cdk_ext.testing import read_stream
from unit_tests.commands import invoke
from unit_tests.helpers import (
    at,
    combined,
    expander,
    failure_of,
    ids,
    manifest,
    query,
    read,
    read_retriever,
    retriever,
    routes,
    says,
    simple,
    stream,
)

URL = "https://api.test/next"
A, B = {"id": "a"}, {"id": "b"}
PAGES = {"type": "PageIncrement", "page_size": 5}
TOKENS = {"type": "CursorPagination", "cursor_value": "{{ response.token }}"}
TOKENS |= {"stop_condition": "{{ not response.token }}"}


def failures_of(extractor, *pages, **fields):
    try:
        warnings = read_retriever(retriever(extractor, **fields), list(pages)).warnings
    except AirbyteTracedException as error:
        return [error.message]
    assert not any("more pages" in each or "truncated" in each for each in warnings)
    return []


@pytest.mark.parametrize(
    ("beside", "sign"),
    [
        ({"hasMore": "true"}, "[hasMore]"),
        ({"is_truncated": True}, "[is_truncated]"),
        ({"page_info": {"has_next_page": True}}, "[page_info, has_next_page]"),
        ({"isLast": False}, "[isLast]"),
        ({"done": False, "totalSize": 1}, "[done]"),
        ({"done": False}, None),
        ({"extra": {"pagination": {"more_items_in_collection": True}}}, "[extra, pagination, "),
        ({"owner": {"id": 1, "pagination": {"has_more": True}}}, None),
        ({"pages": {"next": URL}}, "[pages, next]"),
        ({"_links": {"next": [{"href": URL}]}}, "[_links, next, "),
        ({"paging": {"links": [{"rel": "next", "href": URL}]}}, "[paging, links, "),
        ({"paging": {"next": {"after": "b"}}}, "[paging, next, after]"),
        ({"cursor": "b"}, "[cursor]"),
        ({"LastEvaluatedKey": {"id": "a"}}, "[LastEvaluatedKey]"),
        ({"total_rows": 2}, "[total_rows]"),
        ({"next_cursor": "0", "nextToken": "", "cursor": None, "LastEvaluatedKey": {}}, None),
        ({"has_more": False, "cursor": "b"}, None),
        ({"end_of_stream": "false"}, "[end_of_stream]"),
        ({"next_page": "/page/2"}, "[next_page]"),
        ({"__next": URL}, "[__next]"),
        ({"nextRecordsUrl": "abc"}, "[nextRecordsUrl]"),
        ({"@iot.nextLink": "Things?$skip=1"}, '["@iot.nextLink"]'),
        ({"paging": {"next": URL}}, "[paging, next]"),
        ({"_links": {"next": {"href": URL}}}, "[_links, next, href]"),
        ({"links": [{"rel": "self", "href": URL}, {"rel": "next", "href": URL}]}, "[links, "),
        ({"meta": {"pagination": {"next_url": URL}}}, "[meta, pagination, next_url]"),
        ({"totalSize": 2}, "[totalSize]"),
        ({"@odata.count": 2}, '["@odata.count"]'),
        ({"total": 2, "limit": 1}, "[total]"),
        ({"truncated": False, "next_url": URL}, "[next_url]"),
        ({"has_more": False, "next": URL, "total_count": 9}, None),
        ({"meta": {"has_more": False}, "links": {"next": URL}}, None),
        ({"truncated": False, "total_count": 9}, "[total_count]"),
        ({"next": "Tuesday", "next_page": 2, "links": {"next": None}}, None),
        ({"total": 9, "count": 9, "total_count": 1}, None),
        ({"total_count": 2, "main": [A, B]}, None),
        ({"pageInfo": {"hasPreviousPage": True}}, None),
    ],
)
def test_the_signs_beside_a_list(beside, sign):
    failures = failures_of(at("data"), {"data": [A], **beside})
    assert [f"says so at {sign}" in each for each in failures] == ([True] if sign else [])


RELAY = at("edges", "*", "node")
TREE = {"type": "TreeExtractor", "field_path": ["data"], "children_path": ["kids"]}
COLLECTED = {"type": "CollectedExtractor", "extractor": at("data"), "record_path": ["all"]}
COLUMNS = {"type": "TableExtractor", "table_layout": "columns"}
KIDS = at("data", expand=expander("kids"))


@pytest.mark.parametrize(
    ("extractor", "body", "fails"),
    [
        (RELAY, {"edges": [{"node": A}], "pageInfo": {"hasNextPage": True}}, True),
        (RELAY, {"edges": [{"node": A, "next": URL}]}, False),
        (at("_embedded", "l"), {"_embedded": {"l": [A]}, "_links": {"next": {"href": URL}}}, True),
        (at("a", "b"), {"has_more": True, "a": {"b": [A]}}, True),
        (TREE, {"data": [A], "has_more": True}, True),
        (COLLECTED, {"data": [A], "has_more": True}, True),
        (COLUMNS, {"a": [1], "b": [2], "has_more": True}, True),
        (KIDS, {"data": [{"kids": []}], "has_more": True}, True),
        (KIDS, {"data": [{"kids": [A], "has_more": True}], "total_count": 1}, False),
        (at(expand=expander("tags")), {"tags": [A], "has_more": True}, True),
        (at(expand=expander("tags")), {"id": 7, "tags": [A], "done": False}, False),
        (at(expand=expander("a", "l")), {"a": {"l": [A], "has_more": True}}, True),
        (at(), {"name": "a", "has_more": True}, False),
        (at("data"), {"data": [], "has_more": True}, True),
        (at("data"), {"data": [], "next": URL}, False),
        (at("data"), {"data": A, "total_count": 9}, False),
        (at("*", "l", "*"), {"x": {"l": [A], "has_more": True}, "y": {"l": [B]}}, False),
        (combined(at("a"), at("b")), {"a": [A], "b": [B], "total_count": 2}, False),
        (combined(at("a"), at("b")), {"a": [A], "b": [B], "total_count": 3}, True),
    ],
)
def test_a_sign_counts_on_the_way_to_the_list_and_never_inside_a_record(extractor, body, fails):
    assert len(failures_of(extractor, body)) == fails


@pytest.mark.parametrize(
    ("decoder", "extractor", "page"),
    [
        ("XmlDecoder", at("r", "i"), "<r><IsTruncated>true</IsTruncated><i><id>a</id></i></r>"),
        ("CsvDecoder", at(), Reply("id\na\n", {"Link": f'<{URL}>; rel="next"'})),
        (
            "GzipDecoder",
            at("data"),
            gzip.compress(b'{"data": [{"id": 1}], "has_more": true}', mtime=0),
        ),
    ],
)
def test_other_decoders(decoder, extractor, page):
    inner = {"decoder": {"type": "JsonDecoder"}} if decoder == "GzipDecoder" else {}
    page = (
        Reply(page, {"Content-Encoding": "identity", "Content-Type": "application/gzip"})
        if inner
        else page
    )
    (failure,) = failures_of(extractor, page, decoder={"type": decoder, **inner})
    assert "more pages" in failure


@pytest.mark.parametrize(
    ("pagination", "page"),
    [
        (PAGES, {"data": [A], "cursor": "b"}),
        (PAGES, {"data": [A] * 5, "has_more": False}),
        (PAGES, Reply({"data": [A], "has_more": False}, {"Link": f'<{URL}>; rel="next"'})),
        (None, Reply({"data": [A]}, {"Link": f'<{URL}>; rel="next"; results="false"'})),
        (TOKENS, {"data": [A], "next": URL}),
        (TOKENS | {"stop_condition": "{{ true }}"}, {"data": [A], "has_more": True, "token": "b"}),
    ],
)
def test_a_last_page_that_only_looks_unfinished(pagination, page):
    assert failures_of(at("data"), page, pagination=pagination) == []


YEARS = {
    "type": "DatetimeBasedCursor",
    "cursor_field": "year",
    "datetime_format": "%Y",
    "start_datetime": "2000",
}
SHOPS = {"type": "ListPartitionRouter", "cursor_field": "shop", "values": ["x", "y"]}


def test_a_data_feed_or_the_builders_limit_may_end_a_slice():
    page = {"data": [{"year": "1990"}], "has_more": True}
    its_retriever = retriever(at("data"), pagination=PAGES)
    feed = manifest(stream(its_retriever, incremental_sync=YEARS | {"is_data_feed": True}))
    assert read(feed, [page]).warnings == []
    limits = TestLimits(max_pages_per_slice=1)
    assert read(manifest(stream(its_retriever)), [page], limits=limits).warnings == []


def test_one_warning_serves_all_partitions():
    got = read(
        simple(at("data", on_unread_pages="warn"), partition_router=SHOPS),
        lambda _: {"data": [A], "next": URL},
    )
    assert (len(got.records), len(got.warnings)) == (2, 1)


@pytest.mark.parametrize("pagination", [None, PAGES])
@pytest.mark.parametrize("partitions", [{}, {"partition_router": SHOPS}])
def test_a_resumed_sync_gets_what_the_failed_one_missed(pagination, partitions):
    option = {"type": "RequestOption", "inject_into": "request_parameter", "field_name": "since"}
    path = "/{{ stream_partition.shop or 'x' }}"
    its_retriever = retriever(at("data", on_unread_pages="fail"), path, pagination, **partitions)
    whole = manifest(stream(its_retriever, incremental_sync=YEARS | {"start_time_option": option}))

    def api(cap):
        def answer(request):
            years = ["2009", "2005", "2001"] if request.path == "/x" else ["2010"]
            rows = [{"id": year, "year": year} for year in years if year >= query(request)["since"]]
            return {"data": rows[:cap], "has_more": len(rows) > cap}

        return answer

    with pytest.raises(StreamFailed, match="more pages") as failure:
        read(whole, api(cap=2))
    assert failure.value.failure_type.value == "config_error"
    assert "2001" in ids(
        read_stream(whole, "items", api(cap=3), state=failure.value.read.state).records
    )


def test_a_stock_source_finds_out_whether_there_is_a_paginator():
    definition = {"extractor": at("data")}
    wrapped = {"type": "CustomRecordExtractor", "class_name": "airbyte_cdk_ext.Extractor"}
    wrapped |= {"definition": definition}
    page = {"data": [A], "has_more": True}
    assert "more pages" in failure_of(simple(wrapped), [page], versions.StockSource)
    assert failure_of(simple(wrapped, pagination=TOKENS), [page], versions.StockSource) is None


def fetching(pagination=None, extractor=None, **options):
    fetcher = retriever(extractor or at("data"), "/rest", pagination)
    flag = {"truncation_indicator_path": ["more"], "truncated_list_retriever": fetcher}
    return at("data", expand=expander("l", fetched_items="append", **flag, **options))


@pytest.mark.parametrize("at_once", [1, 4])
@pytest.mark.parametrize(
    ("options", "rest", "said"),
    [
        ({}, {"data": [B], "has_more": True}, "Add a paginator to the truncated_list_retriever"),
        ({"pagination": PAGES}, {"data": [B], "next": URL}, "the same page twice"),
        ({"pagination": TOKENS}, {"data": [B], "token": "b"}, "the token had no effect"),
        ({}, {"data": [B], "total_count": 3}, "[total_count]"),
        ({}, {"data": [B], "total_count": 2}, None),
        ({"on_truncation": "ignore"}, {"data": [B], "has_more": True}, None),
        ({"extractor": at("data", on_unread_pages="ignore")}, {"data": [B], "next": URL}, None),
    ],
)
def test_a_fetch_that_leaves_pages_unread_is_short(options, rest, said, at_once):
    pages = routes(items={"data": [{"l": [A], "more": True}]}, rest=rest)
    assert says(
        failure_of(simple(fetching(**options, max_concurrent_fetches=at_once)), pages), said
    )


def box(has_more):
    return {"box": {"l": [A], "has_more": has_more}}


@pytest.mark.parametrize(
    ("pages", "options", "fails"),
    [
        ([[box(True)], [box(True)]], {}, False),
        ([[box(True)], [box(False), box(False)]], {}, True),
        ([[box(False), box(False)], [box(False)], [box(True)]], {}, True),
        ([[box(True)]], {"on_truncation": "fail"}, True),
    ],
)
def test_a_lone_parent_under_a_paginator(pages, options, fails):
    bodies = [{"data": page, "token": n} for n, page in enumerate(pages, 1)]
    bodies[-1]["token"] = None
    extractor = at("data", expand=expander("box", "l", **options))
    assert len(failures_of(extractor, *bodies, pagination=TOKENS)) == fails


@pytest.mark.parametrize(
    ("beside", "fails"),
    [
        ({"l@count": 2}, True),
        ({"l@iot.nextLink": "x"}, True),
        ({"other@odata.nextLink": "x", "@odata.count": 9}, False),
    ],
)
def test_an_annotation_in_a_parent_must_name_the_list(beside, fails):
    assert len(failures_of(at(expand=expander("l")), [{"l": [A], **beside}, {"l": []}])) == fails


@pytest.mark.parametrize(
    ("path", "holder"),
    [
        (("_embedded", "l"), {"_embedded": {"l": [A]}, "_links": {"next": {"href": URL}}}),
        (("l",), {"l": [A], "pageInfo": {"hasNextPage": False, "hasPreviousPage": True}}),
    ],
)
def test_hal_and_a_connection_that_is_read_from_its_end(path, holder):
    (failure,) = failures_of(at(expand=expander("box", *path)), [{"box": holder}] * 2)
    assert "is truncated" in failure


@pytest.mark.parametrize(
    ("top", "said"),
    [
        ({"ok": False}, "reports 1 error."),
        ({"Status": "FAILED", "reason": "Busy"}, '"Busy"'),
        ({"errorCode": 7, "errorMessage": "Busy"}, '"Busy"'),
        ({"error": True, "detail": "trace", "message": "Busy"}, '"Busy"'),
        ({"fault": {"detail": "Busy"}}, '"Busy"'),
        ({"error": {"code": 1, "info": "Busy"}}, '"Busy"'),
        ({"ok": True, "error": False, "error_code": "0", "errors": {}, "status": "done"}, None),
    ],
)
def test_the_errors_of_a_page_without_records(top, said):
    failures = failures_of(at("data"), {"data": [], **top})
    assert [said in each for each in failures] == ([True] if said else [])
    assert failures_of(at("data"), {"data": [A], **top}) == []


def test_the_root_of_xml_reports_errors_unless_it_is_the_record():
    body, xml = "<r><Success>false</Success><Message>Busy</Message><l/></r>", {"type": "XmlDecoder"}
    assert ['"Busy"' in each for each in failures_of(at("r", "l"), body, decoder=xml)] == [True]
    assert failures_of(at("r"), body, decoder=xml) == []
    got = read_retriever(retriever(at("r", on_reported_errors="warn"), decoder=xml), [body])
    assert (got.records, len(got.warnings)) == ([], 1)


@pytest.mark.parametrize(
    ("pagination", "rule", "said"),
    [
        (None, "warn", "warning: The API has more pages"),
        (None, None, "error: A sync would fail here. The API has more pages"),
        (PAGES, None, None),
        (PAGES | {"page_size": 1}, "warn", None),
        (TOKENS, None, None),
    ],
)
def test_try_says_what_a_sync_would(pagination, rule, said, folder):
    extractor = at(**{"on_unread_pages": rule} if rule else {})
    (folder / "m.yaml").write_text(json.dumps(simple(extractor, pagination=pagination)))
    saved = (
        f'HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\r\nLink: <{URL}>; rel="next"\r\n\r\n[{{"id": 1}}]'
    )
    outcome = invoke("try", "m.yaml", "-", stdin=saved)
    assert (outcome.status, outcome.out) == (int("error" in (said or "")), '{"id": 1}\n')
    assert said in outcome.err if said else "more pages" not in outcome.err
