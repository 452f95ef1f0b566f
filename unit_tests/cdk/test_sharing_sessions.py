"""`share_responses` against servers that keep state: cookies, scrolls and jobs."""

import json
from itertools import count

import pytest

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from airbyte_cdk_ext.cdk.sharing import series, store
from unit_tests.commands import invoke
from unit_tests.helpers import async_retriever, at, ids, manifest, retriever, stream
from unit_tests.loopback import HANG_UP, sync, until

CURSOR = {"type": "CursorPagination", "cursor_value": "{{ response.next }}"}
CURSOR |= {"stop_condition": "{{ not response.next }}"}
NO_RETRY = {"type": "DefaultErrorHandler", "max_retries": 0}
WHOLE = [0, 1, 2, 3, 4]


def streams(names, threads, **requester):
    its_retriever = retriever(at("data"), pagination=CURSOR)
    its_retriever["requester"] |= {"share_responses": True, **requester}
    level = {"type": "ConcurrencyLevel", "default_concurrency": threads}
    each = (stream(its_retriever, name, **{"$parameters": {"of": name}}) for name in names)
    return manifest(*each, concurrency_level=level)


def ids_by_stream(got):
    return {name: ids(records) for name, records in got.records.items()}


def test_streams_with_other_cookies_do_not_get_each_others_pages():
    def answer(call):
        kind = call.query.get("kind") or call.headers["Cookie"].removeprefix("kind=")
        body = {"data": [{"id": kind}], "next": "/items" if call.query else None}
        return Reply(body, {"Set-Cookie": f"kind={kind}"})

    whole = streams("ab", 1, path="/items?kind={{ parameters.of }}")
    for each in whole["streams"]:
        each["retriever"]["paginator"]["page_token_option"] = {"type": "RequestPath"}
    assert ids_by_stream(sync(whole, answer)[0]) == {"a": ["a", "a"], "b": ["b", "b"]}


@pytest.mark.parametrize("set_on", ["/items", "/landing"])
def test_a_stream_gets_the_cookies_of_a_shared_response_and_of_its_redirect(set_on):
    def answer(call):
        cookie = {"Set-Cookie": "session=7; Path=/"} if call.path == set_on else {}
        if "cursor" in call.query:
            return {"data": [{"id": call.headers.get("Cookie")}]}
        if call.path == "/items":
            return Reply({}, {"Location": "/landing", **cookie}, 302)
        return Reply({"data": [], "next": "2"}, cookie)

    whole = streams("ab", 1)
    del whole["streams"][0]["retriever"]["paginator"]  # So that b calls for its second page.
    got, server = sync(whole, answer)
    assert (ids_by_stream(got), len(server.calls)) == ({"b": ["session=7"]}, 3)


def test_a_cookie_that_a_shared_response_deletes_is_gone():
    def answer(call):
        page = int(call.query.get("cursor", 0))
        cookie = ["a=1", "a=; Max-Age=0", "b=2"][page]
        return Reply({"data": [{"id": page}], "next": (page + 1) % 3}, {"Set-Cookie": cookie})

    assert len(sync(streams("ab", 1), answer)[1].calls) == 3


class Scrolls:
    """Each first request opens a scroll. `fault` may replace the third page of the first one."""

    def __init__(self, fault=None, uses_up_page=False):
        self.fault, self.uses_up_page, self.positions = fault, uses_up_page, []

    def __call__(self, call):
        if not call.query:
            self.positions.append(0)
        number = int(call.query.get("cursor", f"s{len(self.positions) - 1}")[1:])
        page = self.positions[number]
        body = {"data": [{"id": page}], "next": f"s{number}" if page < 4 else None}
        fault, is_faulty = self.fault, self.fault and page == 2
        if is_faulty:
            self.fault = None
        if not is_faulty or self.uses_up_page:
            self.positions[number] += 1
        return fault(body) if is_faulty else body


@pytest.fixture
def side_by_side(monkeypatch):
    """Wraps a server's function, so that no response comes before three streams have joined."""
    joined, join = [], series.SharedResponses.join
    monkeypatch.setattr(
        series.SharedResponses, "join", lambda *given: (join(*given), joined.append(1))[0]
    )
    return lambda answer: lambda call: until(lambda: len(joined) == 3) or answer(call)


def handler(action):
    rule = {"type": "HttpResponseFilter", "action": action, "predicate": "{{ 'slow' in response }}"}
    wait = {"type": "ConstantBackoffStrategy", "backoff_time_in_seconds": 0.01}
    return {"type": "DefaultErrorHandler", "response_filters": [rule], "backoff_strategies": [wait]}


@pytest.mark.parametrize(("action", "uses_up_page"), [("IGNORE", True), ("RETRY", False)])
def test_an_ignored_or_retried_page_of_a_scroll_reaches_all(action, uses_up_page, side_by_side):
    scrolls = Scrolls(lambda body: body | {"slow": True}, uses_up_page)
    got, _ = sync(streams("abc", 6, error_handler=handler(action)), side_by_side(scrolls))
    assert (ids_by_stream(got), got.errors) == (dict.fromkeys("abc", WHOLE), {})


def test_after_a_refused_page_of_a_scroll_one_stream_calls_for_the_rest(side_by_side):
    scrolls = Scrolls(lambda body: Reply({}, status=400))
    got, server = sync(streams("abc", 6), side_by_side(scrolls))
    assert sorted(ids_by_stream(got).values()) == [[0, 1], WHOLE, WHOLE]
    assert (len(got.errors), len(server.calls)) == (1, 6)


@pytest.mark.parametrize("fault", [HANG_UP, Reply({}, status=500)])
def test_a_page_that_a_scroll_may_have_served_is_not_skipped(fault, side_by_side):
    scrolls = Scrolls(lambda body: fault, uses_up_page=True)
    got, _ = sync(streams("abc", 6, error_handler=NO_RETRY), side_by_side(scrolls))
    assert ids_by_stream(got) == {name: [0, 1] for name in "abc"}
    assert sorted("could skip a page" in text for _, text in got.errors.values()) == [0, 1, 1]


def test_streams_that_start_after_a_failure_open_a_new_scroll():
    scrolls = Scrolls(lambda body: HANG_UP, uses_up_page=True)
    got, server = sync(streams("abc", 1, error_handler=NO_RETRY), scrolls)
    assert sorted(ids_by_stream(got).values()) == [[0, 1], WHOLE, WHOLE]
    assert (len(got.errors), len(server.calls)) == (1, 3 + 5)


@pytest.mark.parametrize("threads", [1, 6])
def test_a_scroll_that_outgrows_the_store_is_whole_or_fails(threads, monkeypatch, side_by_side):
    put, puts = store.ResponseStore.put, count()
    monkeypatch.setattr(
        store.ResponseStore, "put", lambda *given: put(*given) if next(puts) < 2 else None
    )
    got, _ = sync(streams("abc", threads), side_by_side(Scrolls()) if threads > 1 else Scrolls())
    whole = [name for name, found in ids_by_stream(got).items() if found == WHOLE]
    assert (len(whole), sorted([*whole, *got.errors])) == (1 if threads > 1 else 3, ["a", "b", "c"])


def test_each_stream_has_an_async_job_of_its_own():
    def answer(call):
        return {"2024": "done", "parts": ["one"], "values": ["v"]}

    its_retriever = async_retriever()
    for name in ("creation_requester", "polling_requester", "download_requester"):
        its_retriever[name] |= {"share_responses": True}
    whole = manifest(stream(its_retriever, "a"), stream(its_retriever, "b"))
    got, server = sync(whole, answer)
    assert ids_by_stream(got) == {"a": ["v"], "b": ["v"]}
    assert sorted(server.paths()) == sorted(["/create", "/poll", "/one"] * 2)


def test_validate_says_that_an_async_job_shares_nothing(folder):
    its_retriever = async_retriever()
    its_retriever["polling_requester"] |= {"share_responses": True}
    (folder / "m.yaml").write_text(json.dumps(manifest(stream(its_retriever))))
    assert "no effect in an AsyncRetriever" in invoke("validate", "m.yaml").out
