"""With --cursor, a second sync gets every edit, and costs one request."""

import copy
from datetime import datetime, timedelta, timezone

import pytest

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from unit_tests.loopback import running
from unit_tests.suggest.shop import (
    ORDERS,
    SIZE,
    TABLES,
    by_link_header,
    cut,
    given,
    run_suggest,
    suggested,
)

pytestmark = pytest.mark.usefixtures("folder")
FLAGS = ("--cursor", "updated_at", "--cursor-parameter", "since")
START = datetime(2024, 3, 1, 10, tzinfo=timezone.utc)


def iso(text):
    time = datetime.fromisoformat(text.replace("Z", "+00:00"))
    return time if time.tzinfo else time.replace(tzinfo=timezone.utc)


# How an API writes a time, and how it reads one.
SPELLINGS = {
    "UTC": (lambda t: f"{t:%Y-%m-%dT%H:%M:%SZ}", str),
    "milliseconds": (lambda t: f"{t:%Y-%m-%dT%H:%M:%S}.120Z", str),
    "microseconds and an offset": (lambda t: f"{t:%Y-%m-%dT%H:%M:%S}.000120+00:00", str),
    "nanoseconds": (lambda t: f"{t:%Y-%m-%dT%H:%M:%S}.123456789Z", lambda text: text[:26]),
    "another zone": (lambda t: t.astimezone(timezone(timedelta(hours=2))).isoformat(), iso),
    "no zone": (lambda t: f"{t:%Y-%m-%d %H:%M:%S}", str),
    "a date": (lambda t: f"{t:%Y-%m-%d}", str),
    "Unix time": (lambda t: int(t.timestamp()), int),
    "Unix time in milliseconds": (lambda t: int(t.timestamp()) * 1000 + 7, int),
}


def ids(got, stream="orders"):
    return [record["id"] for record in got.records.get(stream, [])]


@pytest.mark.parametrize(("write", "read"), SPELLINGS.values(), ids=SPELLINGS)
def test_the_format_comes_from_the_values(write, read):
    orders = [each | {"updated_at": write(START + timedelta(n))} for n, each in enumerate(ORDERS)]

    def answer(call):
        since = call.query.get("since")
        return by_link_header(
            call, [o for o in orders if not since or read(o["updated_at"]) >= read(since)]
        )

    with running(answer) as server:
        connector = suggested(server, *FLAGS)
        first = connector.sync(server)
        orders[0]["updated_at"] = write(START + timedelta(20))
        second = connector.sync(server, first.states)
    assert (connector.tables(first), first.warnings, "TODO" in connector.text) == (
        TABLES,
        [],
        False,
    )
    assert (ids(second), len(server.calls)) == ([100, 107], 1)
    assert [line["order_id"] for line in second.records["orders_lines"]] == [100, 107, 107]


def test_an_api_that_gives_only_what_is_newer_gets_a_lookback():
    orders = copy.deepcopy(ORDERS)
    with running(
        lambda call: by_link_header(
            call, [o for o in orders if o["updated_at"] > call.query.get("since", "")]
        )
    ) as server:
        connector = suggested(server, *FLAGS)
        first = connector.sync(server)
        orders[0]["updated_at"] = orders[-1]["updated_at"]
        assert ids(connector.sync(server, first.states)) == [100, 107]


@pytest.mark.parametrize(
    "flags", [FLAGS[:2], FLAGS], ids=["no parameter", "a parameter that is ignored"]
)
def test_records_are_filtered_after_they_arrive(flags):
    with running(by_link_header) as server:
        connector = suggested(server, *flags)
        second = connector.sync(server, connector.sync(server).states)
    assert (ids(second), len(second.records["orders_lines"]), len(server.calls)) == ([107], 2, 3)
    assert ("was not seen to leave out any record" in connector.said) is (flags == FLAGS)


def test_an_api_that_refuses_the_parameter_beside_its_link():
    def answer(call):
        if {"since", "from"} <= call.query.keys():
            return Reply({}, status=400)
        orders = [o for o in ORDERS if o["updated_at"] >= call.query.get("since", "")]
        start = given(call, "from")
        return {
            "orders": cut(start, orders),
            "next": f"/orders?from={start + SIZE}" if orders[start + SIZE :] else None,
        }

    with running(answer) as server:
        connector = suggested(server, *FLAGS)
        assert connector.tables(connector.sync(server)) == TABLES


def test_a_side_list_stays_with_the_main_list():
    def answer(call):
        orders = cut(
            given(call, "offset"),
            [o for o in ORDERS if o["updated_at"] >= call.query.get("since", "")],
        )
        return {"orders": orders, "users": [{"id": each["id"]} for each in orders[:1]]}

    with running(answer) as server:
        connector = suggested(server, *FLAGS)
        first = connector.sync(server)
        second = connector.sync(server, first.states)
    assert (connector.tables(first), ids(second, "users"), len(server.calls)) == (
        [8, 3, 12, 1],
        [107],
        2,
    )


def test_a_cursor_inside_an_object_is_copied_to_the_top():
    orders = [{"id": each["id"], "fields": {"updated": each["updated_at"]}} for each in ORDERS]
    with running(lambda call: by_link_header(call, orders)) as server:
        assert "--cursor fields.updated" in suggested(server).said
        connector = suggested(server, "--cursor", "fields.updated")
        assert connector.sync(server).states == {
            "orders": {"fields_updated": "2024-03-01T10:07:00Z"}
        }


@pytest.mark.parametrize(
    ("field", "words"), [("updated", "last change: updated_at"), ("id", "must hold ISO times")]
)
def test_a_field_that_cannot_be_the_cursor(field, words):
    with running(by_link_header) as server:
        outcome = run_suggest(server, "--cursor", field)
    assert (outcome.status, words in outcome.err) == (1, True)


def filtering(keeps, orders):
    def answer(call):
        since = call.query.get("since")
        return by_link_header(call, [each for each in orders if not since or keeps(each, since)])

    return answer


def at(each):
    return iso(each["updated_at"])


WRONG_FILTERS = {
    "by the time of creation": lambda each, since: each["id"] - 100 <= 7 - iso(since).minute,
    "in other units": lambda each, since: False,
    "in local time": lambda each, since: at(each) >= iso(since) + timedelta(seconds=30),
}


@pytest.mark.parametrize("keeps", WRONG_FILTERS.values(), ids=WRONG_FILTERS)
def test_a_parameter_that_would_lose_edits_is_not_used(keeps):
    orders = copy.deepcopy(ORDERS)
    with running(filtering(keeps, orders)) as server:
        connector = suggested(server, *FLAGS)
        first = connector.sync(server)
        orders[0]["updated_at"] = "2024-03-01T10:07:01Z"
        assert ids(connector.sync(server, first.states)) == [100, 107]
    assert "--cursor-parameter, which is not used" in connector.said


@pytest.mark.parametrize("flags", [FLAGS[:2], FLAGS], ids=["no parameter", "a parameter"])
def test_a_first_sync_gets_records_with_no_time_or_a_very_old_one(flags):
    orders = copy.deepcopy(ORDERS)
    with running(filtering(lambda each, since: at(each) >= iso(since), orders)) as server:
        connector = suggested(server, *flags)
        orders[0]["updated_at"], orders[1]["updated_at"] = None, "0001-01-01T00:00:00Z"
        first = connector.sync(server)
    assert (ids(first), "since" in server.calls[0].query) == (list(range(100, 108)), False)
    assert first.states["orders"] == {"updated_at": "2024-03-01T10:07:00Z"}


def test_a_total_that_ignores_the_filter_is_no_false_alarm():
    def answer(call):
        orders = [o for o in ORDERS if o["updated_at"] >= call.query.get("since", "")]
        return {"total_rows": 8, "rows": cut(given(call, "skip"), orders)}

    with running(answer) as server:
        connector = suggested(server, *FLAGS)
        assert ids(connector.sync(server, connector.sync(server).states)) == [107]


def test_with_a_cursor_a_key_is_never_a_guess():
    orders = [{"name": f"n{each['id']}", "updated_at": each["updated_at"]} for each in ORDERS]
    with running(lambda call: by_link_header(call, orders)) as server:
        guessed = suggested(server, *FLAGS[:2])
        assert ("primary_key" in guessed.streams[0], "--key" in guessed.said) == (False, True)
        assert suggested(server, *FLAGS[:2], "--key", "name").streams[0]["primary_key"] == ["name"]
        assert "is missing or repeats" in run_suggest(server, "--key", "title").err
