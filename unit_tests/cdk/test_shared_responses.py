"""With `share_responses`, each stream gives what it would alone, in fewer requests."""

import tempfile
import threading
from itertools import count
from types import SimpleNamespace

import pytest
from airbyte_cdk.sources.declarative.concurrent_declarative_source import TestLimits

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from airbyte_cdk_ext.cdk.sharing import store
from unit_tests.helpers import at, child_of, copies, expander, manifest, retriever, stream
from unit_tests.loopback import messages_of, running, sync

CURSOR = {"type": "CursorPagination", "cursor_value": "{{ response.next }}"}
CURSOR |= {"stop_condition": "{{ not response.next }}"}
INCREMENTAL = {
    "type": "DatetimeBasedCursor",
    "cursor_field": "year",
    "datetime_format": "%Y",
    "start_datetime": "1990",
    "start_time_option": {
        "type": "RequestOption",
        "inject_into": "request_parameter",
        "field_name": "since",
    },
}


@pytest.fixture(autouse=True)
def waiting(tmp_path, monkeypatch):
    """The files of the answers that wait. No test may leave one, nor their folder."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield lambda: list(tmp_path.glob("*/*"))
    assert list(tmp_path.iterdir()) == []


def api(call):
    if call.path != "/items":
        return {"values": ["one"]}
    page = int(call.query.get("cursor", 0))
    mark = f"{call.query.get('since')}{call.body}{call.headers.get('Authorization')}"
    order = {"id": page, "year": str(2000 + page), "lines": [{"id": mark}], "notes": [{"id": page}]}
    return {"data": [order], "next": page + 1 if page < 2 else None}


def one(name, shares, requester=None, **fields):
    kids = None if name == "orders" else expander(name, parent_fields=copies(year="year"))
    its_retriever = retriever(at("data", expand=kids), pagination=CURSOR, **fields)
    its_retriever["requester"] |= {"share_responses": shares, **(requester or {})}
    return stream(
        its_retriever, name, incremental_sync=INCREMENTAL, **{"$parameters": {"of": name}}
    )


def family(shares, threads=6, **requesters):
    streams = (one(name, shares, requesters.get(name)) for name in ("orders", "lines", "notes"))
    level = {"type": "ConcurrencyLevel", "default_concurrency": threads}
    return manifest(*streams, concurrency_level=level)


def same_as_alone(make_manifest, make_answer=lambda: api, **arguments):
    expected, _ = sync(make_manifest(False), make_answer(), **arguments)
    got, server = sync(make_manifest(True), make_answer(), **arguments)
    assert (got, bool(got.records)) == (expected, True)
    return server.paths().count("/items")


@pytest.mark.parametrize("threads", [1, 2, 6])
def test_one_call_serves_streams_side_by_side_or_one_after_another(threads):
    assert same_as_alone(lambda shares: family(shares, threads)) == 3


def test_streams_whose_state_differs_share_nothing():
    assert same_as_alone(family, states={"lines": {"year": "1999"}}) == 6


# A POST without a body has this header, so that only the method tells the two requests apart.
LENGTH = {"Content-Length": "0"}


def post(value):
    return {"http_method": "POST", "request_body_json": {"query": value}}


def bearer(token):
    return {"authenticator": {"type": "BearerAuthenticator", "api_token": token}}


@pytest.mark.parametrize(
    ("same", "other", "calls"),
    [
        (post("a"), post("b"), 6),
        ({"request_headers": LENGTH}, {"request_headers": LENGTH, "http_method": "POST"}, 6),
        ({}, {"error_handler": {"type": "DefaultErrorHandler", "max_retries": 1}}, 6),
        (bearer("a"), bearer("b"), 6),
        (bearer("{{ parameters.of }}"), bearer("{{ parameters.of }}"), 9),
        ({"request_headers": {"X": "a"}}, {"request_headers": {"X": "b"}}, 6),
        ({}, {"share_responses": False}, 6),
    ],
)
def test_only_the_same_request_with_the_same_credentials_is_shared(same, other, calls):
    assert (
        same_as_alone(lambda shares: family(shares, orders=same, lines=other, notes=same)) == calls
    )


@pytest.mark.parametrize("names", [["orders", "child"], ["child", "lines"]])
def test_a_substreams_parent_shares_too(names):
    def with_child(shares):
        whole = family(shares)
        return whole | {"streams": [*whole["streams"], child_of(one("orders", shares), "child")]}

    assert same_as_alone(with_child, names=names) == 3


@pytest.mark.parametrize("threads", [1, 6])
def test_a_scroll_is_read_whole_by_each(threads):
    batches = count()

    def scroll(call):
        number = next(batches)
        kids = [{"id": number}]
        order = {"id": number, "year": "2000", "lines": kids, "notes": kids}
        return {"data": [order], "next": "same" if number < 4 else None}

    got, server = sync(family(True, threads), scroll)
    assert [[r["id"] for r in each] for each in got.records.values()] == [[0, 1, 2, 3, 4]] * 3
    assert len(server.calls) == 5


@pytest.mark.parametrize("threads", [1, 6])
def test_after_a_call_that_fails_the_others_make_their_own(threads):
    asked = count()
    got, _ = sync(
        family(True, threads), lambda call: api(call) if next(asked) else Reply({}, status=400)
    )
    expected, _ = sync(family(False), api)
    (failed,) = got.errors
    assert got.records == {k: v for k, v in expected.records.items() if k != failed}


def test_a_slow_call_that_is_retried_is_waited_for():
    strategy = {"type": "ConstantBackoffStrategy", "backoff_time_in_seconds": 0.01}
    handler = {"error_handler": {"type": "DefaultErrorHandler", "backoff_strategies": [strategy]}}

    def flaky():
        asked = count()
        return lambda call: api(call) if next(asked) else Reply({}, status=500)

    assert (
        same_as_alone(lambda s: family(s, orders=handler, lines=handler, notes=handler), flaky) == 4
    )


def test_each_streams_own_error_handler_judges_the_answer():
    refusing = {
        "type": "HttpResponseFilter",
        "action": "FAIL",
        "predicate": "{{ response.next == 2 }}",
    }
    handler = {
        "error_handler": {
            "type": "DefaultErrorHandler",
            "response_filters": [refusing | {"error_message": "No."}],
        }
    }
    assert same_as_alone(lambda shares: family(shares, 1, notes=handler)) == 5


def test_a_shared_answer_spends_no_budget():
    policy = {
        "type": "MovingWindowCallRatePolicy",
        "matchers": [],
        "rates": [{"limit": 3, "interval": "PT20S"}],
    }
    done = []
    whole = family(True) | {"api_budget": {"type": "HTTPAPIBudget", "policies": [policy]}}
    thread = threading.Thread(target=lambda: done.append(sync(whole, api)[0]), daemon=True)
    thread.start()
    thread.join(15)
    assert [len(each) for each in done[0].records.values()] == [3, 3, 3]


def test_a_streaming_decoders_answers_are_not_shared():
    def streamed(shares):
        streams = [
            one(name, shares, decoder={"type": "JsonlDecoder"}) for name in ("orders", "lines")
        ]
        for each in streams:
            del each["retriever"]["paginator"]
        return manifest(*streams)

    assert same_as_alone(streamed) == 2


@pytest.mark.parametrize(
    ("names", "files"), [(["orders"], [0, 0, 0]), (["orders", "lines"], [0, 1, 2])]
)
def test_an_answer_is_kept_only_for_another_selected_stream(names, files, waiting):
    seen = []

    def answer(call):
        seen.append(len(waiting()))
        return api(call)

    sync(family(True, 1), answer, names=names)
    assert seen == files


def test_the_builders_limits_hold():
    assert same_as_alone(family, limits=TestLimits(max_pages_per_slice=2)) == 2


def test_past_the_limit_streams_make_their_own_calls(monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES_KEPT", 0)
    got, server = sync(family(True, 1), api)
    assert (got, len(server.calls)) == (sync(family(False), api)[0], 9)
    assert ["no room" in each for each in got.warnings] == [True]


def test_the_disk_is_never_more_than_half_filled(monkeypatch):
    monkeypatch.setattr(store.shutil, "disk_usage", lambda path: SimpleNamespace(free=8000))
    got, server = sync(family(True, 1), api)
    assert (len(server.calls), len(got.warnings)) == (9, 1)


def test_a_deleted_response_makes_room_for_another(monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES_KEPT", 10_000)
    folder = store.ResponseStore()
    first = folder.put(b"x" * 6000)
    assert folder.put(b"y" * 6000) is None
    folder.delete(first)
    assert folder.put(b"y" * 6000).read() == b"y" * 6000
    folder.close()


def test_a_shared_response_keeps_its_headers():
    def by_header(shares):
        whole = family(shares, 1)
        for each in whole["streams"]:
            strategy = each["retriever"]["paginator"]["pagination_strategy"]
            strategy["cursor_value"] = "{{ headers.get('Next') }}"
        return whole

    def answer(call):
        return Reply(api(call), {"Next": api(call)["next"]})

    assert same_as_alone(by_header, lambda: answer) == 3


def test_a_consumer_that_stops_leaves_no_file(waiting):
    # The CDK's threads go on after the consumer stops. They must not retry a server that is gone.
    no_retry = {"error_handler": {"type": "DefaultErrorHandler", "max_retries": 0}}
    whole = family(True, 1, orders=no_retry, lines=no_retry, notes=no_retry)
    with running(api) as server:
        messages = messages_of(whole, server)
        next(message for message in messages if message.record)
        assert waiting()
        messages.close()
        assert waiting() == []
