"""Totals, appending, signs of truncation and reported errors, beside the older options."""

import pytest
from airbyte_cdk.utils.airbyte_secrets_utils import update_secrets

from airbyte_cdk_ext.cdk.mocked_sync import StreamFailed
from unit_tests.helpers import (
    at,
    combined,
    expander,
    failure_of,
    ids,
    manifest,
    paged,
    read,
    refusal,
    retriever,
    routes,
    says,
    simple,
    stream,
)

A, B, C = ({"id": name} for name in "abc")
TOTAL = {"truncation_total_path": ["total"]}
FLAG = {"truncation_indicator_path": ["more"]}


def fetching(*path, extractor=None, **options):
    fetcher = retriever(extractor or at("data"), "/rest")
    return at("data", expand=expander(*path or ["l"], truncated_list_retriever=fetcher, **options))


def outcome(extractor, parent, fetched):
    """The ids, and the type and text of the error, or else the warnings."""
    try:
        got = read(simple(extractor), routes(items={"data": [parent]}, rest={"data": fetched}))
    except StreamFailed as error:
        return "".join(ids(error.read.records)), f"{error.failure_type.value}: {error.message}"
    return "".join(ids(got.records)), " ".join(got.warnings)


@pytest.mark.parametrize(
    ("options", "total", "fetched", "records", "said"),
    [
        (TOTAL, "3", [A, B, C], "abc", ""),
        (TOTAL, 1, [B], "a", ""),
        (TOTAL, True, [B], "a", ""),
        (
            TOTAL,
            3,
            [A, B],
            "ab",
            "fetched 2 items for [l], but the parent embeds 1 and gives a total of 3",
        ),
        (TOTAL | {"on_truncation": "ignore"}, 3, [A, B], "ab", ""),
        (TOTAL | {"on_truncation": "fail"}, 3, [A, B], "ab", "transient_error"),
        (TOTAL | {"on_truncation": "fail"}, 3, [], "", "transient_error"),
        (TOTAL | {"fetched_items": "append"}, 3, [B, C], "abc", ""),
        (TOTAL | {"fetched_items": "append"}, 3, [], "a", "fetched 0 items"),
        (FLAG | {"fetched_items": "append", "on_truncation": "fail"}, 3, [], "a", ""),
        (FLAG | {"fetched_items": "replace"}, 3, [B, C], "bc", ""),
        (FLAG, 3, [B, A], "ba", ""),
        (FLAG | TOTAL, 1, [A, B], "ab", ""),
    ],
)
def test_a_fetch_against_a_total(options, total, fetched, records, said):
    got = outcome(fetching(**options), {"l": [A], "more": True, "total": total}, fetched)
    assert (got[0], said in got[1], bool(got[1])) == (records, True, bool(said))


@pytest.mark.parametrize(
    ("embedded", "fetched", "is_same"),
    [
        ({"ID": 1, "n": 1}, {"Id": 1, "n": 2}, True),
        ({"id": 1, "n": 1}, {"id": 2, "n": 1}, False),
        ({"n": 1, "a": 1}, {"n": 1, "id": 2}, True),
        ({"n": 1}, {"n": 2}, False),
        ("x", "x", True),
        ("x", "y", False),
    ],
)
def test_which_items_are_the_same(embedded, fetched, is_same):
    api = routes(items={"data": [{"l": [embedded], "more": 1}]}, rest={"data": [fetched]})
    message = failure_of(simple(fetching(item_value_field="v", **FLAG)), api)
    assert says(message, None if is_same else "fetched_items")


def test_a_relay_list_has_one_index_and_its_null_nodes_count_but_are_no_items():
    options = {"each_match_is_item": True, "item_index_field": "n", "fetched_items": "append"}
    extractor = fetching("edges", "*", "node", **options, **TOTAL)
    edges = [{"node": A}, {"node": None}, {"node": B}]
    parents = [{"edges": edges, "total": 3}, {"edges": edges, "total": 5}]
    got = read(simple(extractor), routes(items={"data": parents}, rest={"data": [None, C]}))
    assert [f"{each['id']}{each['n']}" for each in got.records] == ["a0", "b1", "a0", "b1", "c2"]
    assert (got.warnings, len(got.requests)) == ([], 2)
    assert (
        "no key"
        in refusal(
            simple(fetching("*", each_match_is_item=True, item_key_field="k", **FLAG))
        ).message
    )


def test_a_step_cannot_change_the_parent_that_a_later_request_reads():
    fetcher = retriever(at("data"), "/after/{{ stream_slice.parent_record.l[-1].id }}")
    kids = expander("l", truncated_list_retriever=fetcher, fetched_items="append", **FLAG)
    steps = [{"type": "AddFields", "fields": [{"path": ["id"], "value": "{{ record.id }}!"}]}]
    api = routes(items={"data": [{"l": [A], "more": True}]}, after_a={"data": [B]})
    whole = manifest(stream(retriever(at("data", expand=kids)), transformations=steps))
    assert ids(read(whole, api).records) == ["a!", "b!"]


@pytest.mark.parametrize("most", [1, 4])
def test_appended_items_are_no_part_of_the_page(most):
    extractor = fetching(fetched_items="append", max_concurrent_fetches=most, **FLAG)
    pages = paged([{"n": n, "l": [A], "more": True} for n in range(5)], 2)
    whole = simple(extractor, pagination={"type": "OffsetIncrement", "page_size": 2})
    got = read(
        whole, lambda request: {"data": [B, C]} if request.path == "/rest" else pages(request)
    )
    assert ("".join(ids(got.records)), got.warnings) == ("abc" * 5, [])


@pytest.mark.parametrize(
    ("beside", "advice"),
    [
        ({"hasMore": True}, "truncation_indicator_path to [box, hasMore]"),
        (
            {"pageInfo": {"hasNextPage": True}},
            "truncation_indicator_path to [box, pageInfo, hasNextPage]",
        ),
        ({"l@odata.nextLink": "u"}, 'truncation_indicator_path to [box, "l@odata.nextLink"]'),
        ({"nextRecordsUrl": "u"}, "truncation_indicator_path to [box, nextRecordsUrl]"),
        ({"paging": {"next": {"after": "a"}}, "cursor": "a"}, None),
        ({"totalSize": 2}, "truncation_total_path to [box, totalSize]"),
        ({"totalCount": 1, "has_more": False, "paging": {"next": ""}, "total": 9}, None),
    ],
)
@pytest.mark.parametrize("options", [{}, {"item_index_field": "n"}])
def test_a_sign_names_the_field_and_its_path(beside, advice, options):
    parents = [{"box": {"l": [A], **beside}}, {"box": None}]
    whole = simple(at("data", expand=expander("box", "l", **options)))
    assert says(failure_of(whole, [{"data": parents}]), advice)


def test_signs_on_relay_edges_on_an_inner_level_and_across_lines():
    line = '{"kids": [{"c": {"edges": [{"node": {"id": 1}}], "totalCount": 2}}]}\n'
    inner = expander("c", "edges", "*", "node", each_match_is_item=True, on_truncation="fail")
    whole = simple(
        at(expand=expander("kids", record_expander=inner)), decoder={"type": "JsonlDecoder"}
    )
    assert ids(read(whole, [line.replace("2", "1")]).records) == [1]
    for lines in (line, line * 2):
        with pytest.raises(StreamFailed, match=r"truncation_total_path to \[c, totalCount\]"):
            read(whole, [lines])


def test_of_a_parents_own_keys_only_odatas_is_a_sign():
    parents = [{"l": [A], "l@odata.nextLink": "u", "has_more": True}] * 2
    assert 'as ["l@odata.nextLink"] shows' in failure_of(
        simple(at(expand=expander("l"))), [parents]
    )
    assert read(simple(at(expand=expander("l", on_truncation="ignore"))), [parents]).warnings == []


ERRORS = {"errors": [{"message": "No."}, {}]}
FAULT = "<s:Envelope><s:Body><s:Fault>{}</s:Fault></s:Body></s:Envelope>"


@pytest.mark.parametrize(
    ("extractor", "body", "said"),
    [
        (
            at("data"),
            {"data": [A], **ERRORS},
            'reports 2 errors, the first of them: "No.". It has records',
        ),
        (at("data"), {"data": [A], "error": "No."}, None),
        (at("data"), {"data": [], "error": {"message": "No."}}, 'reports 1 error: "No."'),
        (at("data"), {"data": [], "errors": [], "error": ""}, None),
        (
            at("data"),
            {"errors": [{"detail": "No."}]},
            'stopped at "data": the keys there are [errors]',
        ),
        (at("data"), [{"data": [A], **ERRORS}], None),
        (at("data", on_missing_path="ignore"), ERRORS, None),
        (at("data", on_reported_errors="ignore"), ERRORS, None),
        (at("d", "results"), {"error": {"message": {"lang": "en", "value": "No."}}}, '"No."'),
        (at(), ERRORS, None),
        (at(expand=expander("errors")), {"errors": [A]}, None),
        (at(expand=expander("data")), {"data": [A], **ERRORS}, '"No."'),
        (combined(at("data"), at("errors")), {"errors": [A]}, None),
        (combined(at("a"), at("b")), {"a": [A], "b": [B], **ERRORS}, '"No."'),
        (
            {"type": "TableExtractor", "rows_path": ["rows"]},
            {"rows": [["a"]], **ERRORS},
            "no record",
        ),
        ({"type": "TableExtractor", "table_layout": "columns"}, {"errors": [1]}, None),
        (at("s:Envelope", "s:Body", "r"), FAULT.format("<faultstring>No.</faultstring>"), '"No."'),
        (at("x"), FAULT.format('<s:Reason><s:Text lang="en">No.</s:Text></s:Reason>'), '"No."'),
    ],
)
def test_which_pages_report_errors(extractor, body, said):
    decoder = {"type": "XmlDecoder" if isinstance(body, str) else "JsonDecoder"}
    message = failure_of(simple(extractor, decoder=decoder), [body])
    assert says(message, said)
    assert not (says(message, "Correct the path") and says(message, "reports"))


def test_a_failure_comes_before_any_record_and_quotes_little():
    update_secrets(["hunter2"])
    body = {"data": [A], "errors": ["x" * 195 + "hunter2" + "y" * 50]}
    with pytest.raises(StreamFailed, match=r'x\*\*\*\*y\.\.\."') as caught:
        read(simple(at("data", on_reported_errors="fail")), [body])
    assert (caught.value.failure_type.value, caught.value.read.records) == ("transient_error", [])


def test_a_fetch_with_errors_fails_beside_records_and_follows_on_missing_path():
    parent = {"data": [{"l": [A], "more": True}]}
    api = routes(items=parent, rest={"data": [A, B], **ERRORS})
    assert "It has records too" in failure_of(simple(fetching(**FLAG)), api)
    lenient = fetching(extractor=at("data", on_missing_path="warn"), **FLAG)
    assert "embeds 1" in failure_of(simple(lenient), routes(items=parent, rest=ERRORS))
