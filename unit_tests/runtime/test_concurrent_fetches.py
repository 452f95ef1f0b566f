"""Fetching side by side changes nothing but the time."""

import json
import threading
import time
from itertools import count, islice

import pytest
from airbyte_cdk.sources.declarative.concurrent_declarative_source import TestLimits
from airbyte_cdk.sources.declarative.decoders import JsonDecoder

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk.mocked_sync import Reply
from airbyte_cdk_ext.cdk.offline import response_of
from unit_tests.helpers import at, copies, expander, manifest, retriever, stream
from unit_tests.loopback import fetch_threads, messages_of, running, sync, until

CURSOR = {"type": "CursorPagination", "cursor_value": "{{ response.next }}"}
CURSOR |= {"stop_condition": "{{ not response.next }}"}
ORDER = "{{ stream_slice.parent_record.id }}"
INCREMENTAL = {
    "type": "DatetimeBasedCursor",
    "cursor_field": "year",
    "datetime_format": "%Y",
    "start_datetime": "1990",
}
RETRY_AT_ONCE = {
    "type": "DefaultErrorHandler",
    "backoff_strategies": [{"type": "ConstantBackoffStrategy", "backoff_time_in_seconds": 0.01}],
}


def lines_of(order):
    return [{"id": f"{order}.{n}"} for n in range(1 if order % 3 == 1 else 4)]


def orders(page):
    return [
        {"id": n, "year": str(2000 + n), "lines": lines_of(n)[:1], "more": n % 3 != 1}
        for n in range(page * 9, page * 9 + 9)
    ]


def api(call):
    page = int(call.query.get("cursor", 0))
    if call.path == "/items":
        return {"data": orders(page), "next": None if page else 1}
    order = call.body["id"] if call.body else int(call.path.removeprefix("/lines/"))
    # Later ones answer sooner, so that order does not come by luck.
    time.sleep((9 - order % 9) / 1000)
    return {"data": lines_of(order)[page * 2 : page * 2 + 2], "next": None if page else 1}


def lines(most, requester=None, **options):
    fetcher = retriever(at("data"), f"/lines/{ORDER}", CURSOR)
    fetcher["requester"] |= {"error_handler": RETRY_AT_ONCE, **(requester or {})}
    return expander(
        "lines",
        truncation_indicator_path=["more"],
        truncated_list_retriever=fetcher,
        max_concurrent_fetches=most,
        parent_fields=copies(year="year"),
        item_index_field="n",
        **options,
    )


def whole(most, **options):
    its_retriever = retriever(at("data", expand=lines(most, **options)), pagination=CURSOR)
    return manifest(stream(its_retriever, incremental_sync=INCREMENTAL))


def same_as_one_at_a_time(make_answer, make_manifest=whole, **arguments):
    expected, _ = sync(make_manifest(1), make_answer(), **arguments)
    got, server = sync(make_manifest(4), make_answer(), **arguments)
    assert (got, got.warnings, fetch_threads()) == (expected, expected.warnings, [])
    assert server.most_at_once <= 4
    return got, server


@pytest.mark.parametrize(
    "requester", [{}, {"http_method": "POST", "request_body_json": {"id": ORDER}}]
)
def test_paged_fetches_give_the_same_records_and_state(requester):
    got, server = same_as_one_at_a_time(lambda: api, lambda n: whole(n, requester=requester))
    assert [r["id"] for r in got.records["items"]] == [
        e["id"] for n in range(18) for e in lines_of(n)
    ]
    assert (got.states, len(server.calls)) == ({"items": {"year": "2017"}}, 2 + 12 * 2)


def test_fetches_overlap_and_a_slow_one_holds_up_no_other():
    last_was_asked_for = threading.Event()

    def answer(call):
        if call.path == "/lines/8":
            last_was_asked_for.set()
        if call.path == "/lines/0":
            assert last_was_asked_for.wait(20)
        return api(call)

    got, server = sync(whole(3), answer)
    assert (got, 2 <= server.most_at_once <= 3) == (sync(whole(1), api)[0], True)


@pytest.mark.parametrize("cursor", [None, "1"])
def test_a_fetch_that_fails_fails_at_the_same_parent(cursor):
    def answer(call):
        is_faulty = call.path in ("/lines/5", "/lines/6") and call.query.get("cursor") == cursor
        return Reply({"errors": [{"message": call.path}]}) if is_faulty else api(call)

    got, _ = same_as_one_at_a_time(lambda: answer)
    assert got.records["items"][-1]["id"] == ("5.1" if cursor else "4.0")
    assert "/lines/5" in got.errors["items"][1]
    assert got.states["items"] == {"year": "1990"}


def test_a_fetch_that_is_retried():
    def failing_once():
        asked = count()
        return lambda call: (
            Reply({}, status=500) if call.path == "/lines/2" and not next(asked) else api(call)
        )

    got, server = same_as_one_at_a_time(failing_once)
    assert (len(got.records["items"]), server.paths().count("/lines/2")) == (54, 3)


def test_they_overlap_across_outer_parents_and_the_lines_of_jsonl():
    meeting = threading.Barrier(2)

    def answer(call):
        if call.path == "/items":
            return "\n".join(json.dumps({"orders": [each]}) for each in orders(0)) + '\n{"ord'
        if call.path in ("/lines/0", "/lines/2") and not call.query:
            meeting.wait(20)
        return api(call)

    extractor = at(expand=expander("orders", record_expander=lines(4)))
    got, _ = sync(manifest(stream(retriever(extractor, decoder={"type": "JsonlDecoder"}))), answer)
    assert (len(got.records["items"]), "cut short" in got.errors["items"][1]) == (27, True)


def test_the_api_budget_holds():
    times = []

    def answer(call):
        times.append(time.monotonic())
        return api(call)

    policy = {"type": "MovingWindowCallRatePolicy", "matchers": []}
    budget = {
        "type": "HTTPAPIBudget",
        "policies": [policy | {"rates": [{"limit": 14, "interval": "PT1S"}]}],
    }
    got, _ = sync(whole(16) | {"api_budget": budget}, answer)
    assert (len(got.records["items"]), got.warnings) == (54, [])
    assert times[14] - times[0] > 0.5


def test_the_builders_limit_on_pages_holds_for_each_fetch():
    def never_ending(call):
        return api(call) | {"next": int(call.query.get("cursor", 0)) + 1}

    limits = TestLimits(max_pages_per_slice=2)
    got, server = same_as_one_at_a_time(lambda: never_ending, limits=limits)
    assert (len(got.records["items"]), len(server.calls), got.warnings) == (54, 26, [])


def test_a_consumer_that_stops_leaves_no_thread():
    def endless(call):
        if call.path == "/items":
            return api(call)
        return {"data": [{"id": "x"}] * 300, "next": int(call.query.get("cursor", 0)) + 1}

    with running(endless) as server:
        messages = messages_of(whole(4), server)
        next(message for message in messages if message.record)
        until(lambda: len(fetch_threads()) == 4)
        messages.close()
        assert fetch_threads() == []


def test_a_long_list_is_never_held_whole():
    class Million:
        def __init__(self):
            self.given = {}

        def read_records(self, records_schema, stream_slice):
            parent = stream_slice["parent_record"]["id"]
            for self.given[parent] in range(1_000_000):
                yield {"id": parent}

    fetcher = Million()
    options = {"truncated_list_retriever": fetcher, "max_concurrent_fetches": 2}
    inner = ext.RecordExpander(["l"], {}, {}, truncation_indicator_path=["more"], **options)
    body = json.dumps([{"id": n, "more": True, "l": []} for n in range(50)]).encode()
    records = ext.DpathExtractor([], {}, {}, record_expander=inner).extract_records(
        response_of(body)
    )
    assert list(islice(records, 3000)) == [{"id": 0}] * 3000
    del records
    assert (fetch_threads(), sorted(fetcher.given)) == ([], [0, 1])
    assert (fetcher.given[0] <= 4000, fetcher.given[1] < 500) == (True, True)


def test_few_parents_are_held_while_looking_for_the_next_truncated_one():
    parents_decoded = count()

    class Endless(JsonDecoder):
        def decode(self, response):
            return ({"l": [{"id": next(parents_decoded)}]} for _ in range(5000))

    options = {"truncated_list_retriever": object(), "max_concurrent_fetches": 2}
    inner = ext.RecordExpander(["l"], {}, {}, truncation_indicator_path=["more"], **options)
    extractor = ext.DpathExtractor([], {}, {}, Endless({}), inner)
    assert next(iter(extractor.extract_records(response_of(b"")))) == {"id": 0}
    assert next(parents_decoded) == 1001


OAUTH = {
    "type": "OAuthAuthenticator",
    "token_refresh_endpoint": "https://api.test/token",
    "client_id": "id",
    "client_secret": "secret",
    "refresh_token": "refresh",
}
SESSION = {
    "type": "SessionTokenAuthenticator",
    "login_requester": {"type": "HttpRequester", "url": "https://api.test/token"},
    "session_token_path": ["access_token"],
    "request_authentication": {"type": "Bearer"},
}


@pytest.mark.parametrize(
    ("authenticator", "logs_in_once"),
    [
        (OAUTH, True),
        (OAUTH | {"refresh_token_updater": {}}, True),
        (SESSION | {"expiration_duration": "PT1H"}, True),
        (SESSION, False),
    ],
)
def test_a_login_cancels_no_other_fetchs_token(authenticator, logs_in_once):
    tokens = []

    def answer(call):
        if call.path == "/token":
            time.sleep(0.05 if logs_in_once else 0)
            tokens.append(f"t{len(tokens)}")
            return {"access_token": tokens[-1], "refresh_token": "next", "expires_in": 3600}
        body = api(call)
        is_let_in = call.path == "/items" or call.headers["Authorization"] == f"Bearer {tokens[-1]}"
        return body if is_let_in else Reply({}, status=401)

    config = {"credentials": {"refresh_token": "refresh"}}
    got, _ = sync(whole(8, requester={"authenticator": authenticator}), answer, config=config)
    assert (len(got.records["items"]), got.errors, len(tokens) == 1) == (54, {}, logs_in_once)


def test_each_fetch_has_a_session_of_its_own():
    def answer(call):
        """Which order a second page is about is known only from the session's cookie."""
        if call.path == "/items":
            return api(call)
        if "cursor" in call.query:
            call.path = "/lines/" + call.headers["Cookie"].removeprefix("order=")
        return Reply(api(call), {"Set-Cookie": f"order={call.path.removeprefix('/lines/')}"})

    same_as_one_at_a_time(lambda: answer)


@pytest.mark.parametrize("fault", ["fetch", "transformation"])
def test_a_fetch_that_gives_no_item_stops_when_its_stream_fails(fault):
    is_paging, paged = threading.Event(), []

    def answer(call):
        if call.path == "/items":
            return api(call)
        if call.path == "/lines/0":
            assert is_paging.wait(20)
            return Reply({}, status=400) if fault == "fetch" else {"data": lines_of(0)}
        is_paging.set()
        paged.append(call)
        time.sleep(0.01)
        return {"data": [], "next": len(paged) if len(paged) < 1000 else None}

    def other_stream(call):
        """Keeps the read alive until the failed stream has no fetch left."""
        assert is_paging.wait(20)
        until(lambda: not fetch_threads())
        return {"data": []}

    its = whole(2)
    division = {"type": "AddFields", "fields": [{"path": ["x"], "value": "{{ 1 / record.n }}"}]}
    its["streams"][0]["transformations"] = [division]
    its["streams"].append(stream(retriever(at("data"), "/other"), "other"))
    got, _ = sync(its, lambda call: (other_stream if call.path == "/other" else answer)(call))
    assert (list(got.errors), len(paged) < 500) == (["items"], True)


def test_lists_inside_fetched_items_are_fetched_side_by_side():
    meeting = threading.Barrier(2)

    def answer(call):
        if call.path == "/items":
            return {"data": [{"more": True, "orders": []}]}
        if call.path == "/orders":
            return {"data": orders(0)}
        if call.path in ("/lines/0", "/lines/2") and not call.query:
            meeting.wait(20)
        return api(call)

    outer = expander(
        "orders",
        truncation_indicator_path=["more"],
        truncated_list_retriever=retriever(at("data"), "/orders"),
        item_index_field="order",
        record_expander=lines(3),
    )
    got, server = sync(manifest(stream(retriever(at("data", expand=outer)))), answer)
    expected = [(n, line["id"]) for n in range(9) for line in lines_of(n)]
    assert [(each["order"], each["id"]) for each in got.records["items"]] == expected
    assert server.most_at_once <= 3
