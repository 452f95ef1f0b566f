"""A cursor never passes a record that was not read. Two syncs of a server with state show it."""

import time

import pytest

from unit_tests.helpers import at, ids, manifest, retriever, stream
from unit_tests.loopback import sync

SINCE = {"type": "RequestOption", "inject_into": "request_parameter", "field_name": "since"}
CURSOR = {
    "type": "DatetimeBasedCursor",
    "cursor_field": "at",
    "datetime_format": "%ms",
    "start_datetime": "1000",
    "start_time_option": SINCE,
}
SHOPS = {"type": "ListPartitionRouter", "cursor_field": "shop", "values": ["x"]}
FUTURE = 2_900_000_000_000
every_cursor = pytest.mark.parametrize(
    ("router", "options"),
    [
        ({}, {}),
        ({}, {"is_client_side_incremental": True}),
        ({"partition_router": SHOPS}, {}),
        ({"partition_router": SHOPS}, {"is_client_side_incremental": True}),
        ({"partition_router": SHOPS}, {"global_substream_cursor": True}),
    ],
)


def now():
    time.sleep(0.003)
    return time.time_ns() // 10**6


def source(router, options):
    pages = {"type": "OffsetIncrement", "page_size": 1}
    its_retriever = retriever(at("data"), pagination=pages, **router)
    return manifest(stream(its_retriever, incremental_sync=CURSOR | options))


def api(rows, before_answer=lambda call: None):
    def answer(call):
        before_answer(call)
        found = [{"id": k, "at": at} for k, at in rows.items() if at >= int(call.query["since"])]
        return {"data": found[int(call.query.get("offset", 0)) :][:1]}

    return answer


@every_cursor
def test_an_edit_to_a_row_that_was_read_arrives_though_a_later_row_was_edited_too(router, options):
    rows = {"a": 2000, "b": 3000}

    def edit_both(call):
        if call.query.get("offset") == "1":
            rows.update(a=now(), b=now())

    first, _ = sync(source(router, options), api(rows, edit_both))
    # Without the lookback that the CDK gives a partitioned cursor, which would hide the fault.
    states = {"items": {k: v for k, v in first.states["items"].items() if k != "lookback_window"}}
    second, _ = sync(source(router, options), api(rows), states=states)
    assert {"id": "a", "at": rows["a"]} in second.records["items"]


@every_cursor
def test_a_row_from_the_future_is_emitted_and_does_not_stop_later_syncs(router, options):
    rows = {"a": 2000, "future": FUTURE}
    first, _ = sync(source(router, options), api(rows))
    rows["new"] = now()
    second, _ = sync(source(router, options), api(rows), states=first.states)
    assert ids(first.records["items"]) == ["a", "future"]
    assert ids(second.records["items"]) == ["future", "new"]


@every_cursor
def test_a_saved_state_from_the_future_is_not_trusted(router, options):
    state = {"at": str(FUTURE)}
    if router:
        state = {"state": state, "states": [{"partition": {"shop": "x"}, "cursor": state}]}
    got, _ = sync(source(router, options), api({"a": 2000}), states={"items": state})
    assert (ids(got.records["items"]), str(FUTURE) in str(got.states)) == (["a"], False)
    assert any("lies in the future" in each for each in got.warnings)


def test_an_end_datetime_still_holds_later_rows_back():
    whole = source({}, {"is_client_side_incremental": True, "end_datetime": "2500"})
    got, _ = sync(whole, api({"a": 2000, "b": 3000, "future": FUTURE}))
    assert (ids(got.records["items"]), got.states["items"]) == (["a"], {"at": "2000"})
