"""Incremental streams that share stay together, and no later sync misses a row."""

import time
from itertools import count

import pytest

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from airbyte_cdk_ext.cdk.sharing import cursors, series
from unit_tests.helpers import at, child_of, copies, expander, ids, manifest, retriever, stream
from unit_tests.loopback import sync

PAGING = {"type": "CursorPagination", "cursor_value": "{{ response.next }}"}
PAGING |= {"stop_condition": "{{ not response.next }}"}
NOW = {"end_datetime": "{{ now_utc().timestamp() }}"}


def option(name):
    return {"type": "RequestOption", "inject_into": "request_parameter", "field_name": name}


def cursor(**fields):
    """In seconds with a fraction, so that two readings of the clock always differ."""
    return {
        "type": "DatetimeBasedCursor",
        "cursor_field": "at",
        "datetime_format": "%s_as_float",
        "start_datetime": "1.0",
        "start_time_option": option("since"),
        **fields,
    }


def one(name, its_cursor=None, shares=True, record_filter=None, steps=(), **options):
    copied = copies(at="at", state="state")
    kids = None if name == "orders" else expander(name, parent_fields=copied, **options)
    its_retriever = retriever(at("data", expand=kids), "/items", PAGING, record_filter)
    its_retriever["requester"]["share_responses"] = shares
    fields = {"incremental_sync": its_cursor or cursor(), "transformations": list(steps)}
    return stream(its_retriever, name, **fields)


def together(*streams, threads=1):
    level = {"type": "ConcurrencyLevel", "default_concurrency": threads}
    return manifest(*streams, concurrency_level=level)


def order(number, **fields):
    return {"id": number, "at": 10 * number, "lines": [{"id": number}], "refunds": [], **fields}


def api(rows):
    def answer(call):
        page = int(call.query.get("cursor", 0))
        found = [row for row in rows if row["at"] >= float(call.query.get("since", 0))]
        return {"data": found[page * 2 :][:2], "next": page + 1 if found[page * 2 + 2 :] else None}

    return answer


@pytest.mark.parametrize(
    "fields",
    [{}, {"end_time_option": option("until")}, {"end_time_option": option("until"), **NOW}],
)
def test_three_syncs_of_a_family_cost_what_the_parent_alone_costs(fields):
    def calls_of(*names):
        rows, states, calls = [], {}, []
        for _ in range(3):
            rows += [order(len(rows) + n) for n in range(1, 5)] + [order(len(rows) + 5, lines=[])]
            whole = together(*(one(name, cursor(**fields)) for name in names), threads=2)
            got, server = sync(whole, api(rows), states=states)
            states = got.states
            calls.append(len(server.calls))
        return calls

    assert calls_of("orders", "lines", "refunds") == calls_of("orders") == [3, 3, 3]


def state_after(its_stream, rows, answer=None):
    return sync(together(its_stream), answer or api(rows))[0].states["lines"]["at"]


TWO_ORDERS = [order(1), order(2, lines=[], state="draft")]
SHIFT = {"type": "AddFields", "fields": [{"path": ["at"], "value": "{{ record.at - 5 }}"}]}
LABEL = {"type": "AddFields", "fields": [{"path": ["label"], "value": "x"}]}


@pytest.mark.parametrize(
    ("options", "state"),
    [
        ({}, "20.0"),
        ({"steps": [LABEL], "record_filter": "{{ record.state != 'void' }}"}, "20.0"),
        ({"shares": False}, "10.0"),
        ({"record_filter": "{{ record.state != 'draft' }}"}, "10.0"),
        ({"its_cursor": cursor(end_datetime="15.0", is_client_side_incremental=True)}, "10.0"),
        ({"steps": [SHIFT]}, "5.0"),
    ],
)
def test_a_childless_parent_moves_the_cursor_no_further_than_a_record_would(options, state):
    assert state_after(one("lines", **options), TWO_ORDERS) == state


def test_a_childless_parent_from_the_future_moves_the_cursor_only_to_the_start_of_the_sync():
    state = state_after(one("lines"), [*TWO_ORDERS, order(10**10, lines=[])])
    assert 20 < float(state) <= time.time()


@pytest.mark.parametrize(
    ("last_page", "state"),
    [
        (Reply({}, status=400), "1.0"),
        ({"date": []}, "1.0"),
        ({"data": [order(3, lines=[], more=True)]}, "10.0"),
        ({"data": [order(3, lines="hidden")]}, "10.0"),
        ({"data": [order(3, lines=[])], "errors": ["lines failed"]}, "1.0"),
    ],
)
def test_a_childless_parent_moves_no_cursor_unless_the_slice_was_read_whole(last_page, state):
    def answer(call):
        return last_page if "cursor" in call.query else {"data": TWO_ORDERS, "next": 1}

    assert state_after(one("lines", truncation_indicator_path=["more"]), [], answer) == state


def partitioned(name):
    parent = stream(retriever(at("data"), "/projects"), "projects")
    child, its = child_of(parent, "items"), one(name)
    its["retriever"]["partition_router"] = child["retriever"]["partition_router"]
    its["retriever"]["requester"]["path"] = "/items/{{ stream_partition.p }}"
    return its


def projects(call):
    return {"data": [{"id": 1}]} if call.path == "/projects" else api(TWO_ORDERS)(call)


def test_the_cursors_of_partitions_stay_together():
    got, server = sync(together(partitioned("orders"), partitioned("lines")), projects)
    assert got.states["lines"]["states"] == got.states["orders"]["states"]
    assert (got.states["lines"]["state"], server.paths().count("/items/1")) == ({"at": "20.0"}, 1)


def test_the_lookback_allows_for_the_age_of_a_stored_response(monkeypatch):
    monkeypatch.setattr(cursors, "monotonic", lambda: time.monotonic() + 600)
    got, _ = sync(together(partitioned("orders"), partitioned("lines")), projects)
    caller, taker = sorted(state["lookback_window"] for state in got.states.values())
    assert caller < 600 < taker


def test_a_stream_that_stamps_its_records_with_the_time_takes_no_stored_response():
    stamp = {"path": ["at"], "value": "{{ now_utc().timestamp() }}"}
    lines = one("lines", steps=[{"type": "AddFields", "fields": [stamp]}])
    versions = count()
    got, _ = sync(
        together(one("orders"), lines),
        lambda call: {"data": [order(1, lines=[{"id": next(versions)}])]},
    )
    assert ids(got.records["lines"]) == [1]


def test_an_incremental_stream_does_not_go_on_from_old_first_pages(monkeypatch):
    monkeypatch.setattr(series, "LATEST_JOIN", 0)
    first_page_only = one("orders")
    del first_page_only["retriever"]["paginator"]
    _, server = sync(together(first_page_only, one("lines")), api([order(n) for n in (1, 2, 3)]))
    assert [call.query.get("cursor") for call in server.calls] == [None, None, "1"]
