"""`suggest` keeps secrets, calls only its own host, and leaves files alone when it fails."""

import base64
import json
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
import urllib3

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from airbyte_cdk_ext.suggest import calls
from unit_tests.commands import invoke
from unit_tests.loopback import HANG_UP, running
from unit_tests.suggest.shop import (
    SECRET,
    SIZE,
    TABLES,
    by_link_header,
    cut,
    given,
    run_suggest,
    suggested,
)

pytestmark = pytest.mark.usefixtures("folder")
BEARER = ("-H", f"Authorization: Bearer {SECRET}")
BASIC = "Basic " + base64.b64encode(f"ana:{SECRET}".encode()).decode()
SECRETS = {
    "a bearer token": (
        BEARER,
        "",
        lambda call: call.headers["Authorization"] == f"Bearer {SECRET}",
    ),
    "another scheme": (
        ("-H", f"Authorization: token {SECRET}"),
        "",
        lambda call: call.headers["Authorization"] == f"token {SECRET}",
    ),
    "a user": (("-u", f"ana:{SECRET}"), "", lambda call: call.headers["Authorization"] == BASIC),
    "a parameter": ((), f"?api_key={SECRET}", lambda call: call.query.get("api_key") == SECRET),
    "a header in place of the user": (
        ("-u", "ana:other", *BEARER),
        "",
        lambda call: call.headers["Authorization"] == f"Bearer {SECRET}",
    ),
    "a repeated header": (
        ("-H", f"Cookie: a={SECRET}", "-H", "cookie: b=2"),
        "",
        lambda call: call.headers["Cookie"] == f"a={SECRET}; b=2",
    ),
    "a session, and a jwt": (
        ("-H", f"X-Session-Id: {SECRET}"),
        f"?jwt={SECRET}x",
        lambda call: (call.headers["X-Session-Id"], call.query["jwt"]) == (SECRET, f"{SECRET}x"),
    ),
    "a segment of the path": ((), f"/{SECRET * 2}", lambda call: call.path.endswith(SECRET * 2)),
    "a cookie": (
        ("-H", f"Cookie: sid={SECRET}"),
        "",
        lambda call: call.headers["Cookie"] == f"sid={SECRET}",
    ),
    "two, one of them like a number": (
        ("-H", f"X-Api-Key: {SECRET}", "-H", "X-App-Secret: 12e5", "-H", "X-Version: 1.10"),
        "",
        lambda call: (
            [call.headers[f"X-{name}"] for name in ("Api-Key", "App-Secret", "Version")]
            == [SECRET, "12e5", "1.10"]
        ),
    ),
}


@pytest.mark.parametrize(("flags", "query", "is_known"), SECRETS.values(), ids=SECRETS)
def test_a_secret_goes_into_the_config_and_nowhere_else(flags, query, is_known):
    Path("c.json").write_text('{"other": 1}')
    with running(
        lambda call: by_link_header(call) if is_known(call) else Reply({}, status=401)
    ) as server:
        connector = suggested(server, *flags, path=f"/orders{query}")
        assert connector.tables(connector.sync(server)) == TABLES
    assert SECRET not in connector.text + connector.said
    assert (connector.config.pop("other"), Path("c.json").stat().st_mode & 0o777) == (1, 0o600)
    fields = connector.manifest["spec"]["connection_specification"]["properties"]
    assert {name: each["airbyte_secret"] for name, each in fields.items()} == dict.fromkeys(
        connector.config, True
    )


def test_without_a_config_file_the_keys_are_named():
    with running(by_link_header) as server:
        outcome = invoke("suggest", server.url, *BEARER)
    assert "--config: [token]" in outcome.err
    assert SECRET not in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("body", "path"),
    [
        ({"error": f"Bad token {SECRET}"}, "/orders"),
        ([{"id": 1, SECRET: 2}], "/orders"),
        ([{"id": 1}], f"/{SECRET}"),
    ],
)
def test_a_secret_that_comes_back_is_not_shown(body, path):
    with running(lambda call: body) as server:
        outcome = run_suggest(server, *BEARER, path=path)
    assert (outcome.status, SECRET in outcome.err, Path("m.yaml").exists()) == (1, False, False)


@pytest.mark.parametrize("from_page", [0, SIZE])
def test_a_link_to_another_host_is_not_followed(from_page):
    def answer(call):
        start = given(call, "from")
        host = other.url if start >= from_page else ""
        return {"orders": cut(start), "next": f"{host}/orders?from={start + SIZE}"}

    with running(by_link_header) as other, running(answer) as server:
        connector = suggested(server, *BEARER)
        assert "more pages" in connector.sync(server, may_fail=True).errors["orders"][1]
    assert (other.calls, "DefaultPaginator" in connector.text) == ([], False)
    assert "leads to another scheme, host or port" in connector.said


def test_a_sync_sends_no_secret_to_a_host_that_a_later_link_names():
    host = None

    def answer(call):
        start = given(call, "from")
        link = f"{host or server.url}/orders?from={start + SIZE}"
        return {"orders": cut(start), "next": link if start < 6 else None}

    with running(by_link_header) as other, running(answer) as server:
        connector = suggested(server, *BEARER)
        host = other.url
        assert connector.tables(connector.sync(server)) == TABLES
    assert other.calls == []


def fails_and_keeps_the_files(server):
    Path("m.yaml").write_text("old")
    Path("c.json").write_text('{"token": "old"}')
    outcome = run_suggest(server, *BEARER)
    assert (outcome.status, SECRET in outcome.err) == (1, False)
    assert {each.name: each.read_text() for each in Path().iterdir()} == {
        "m.yaml": "old",
        "c.json": '{"token": "old"}',
    }
    return outcome.err


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply({}, status=401), "status 401. The API needs credentials"),
        (Reply({}, status=429, headers={"Retry-After": "3600"}), "asks to wait 3600 seconds"),
        (Reply({}, status=302, headers={"Location": "/orders"}), "redirects more than 5 times"),
        ("<!DOCTYPE html><form>Log in</form>", "may be a login page"),
        ({"data": []}, "Its list at [data] is empty"),
        ({"ok": False, "error": "invalid_auth"}, "invalid_auth"),
        ([{"id": "x" * 2**20}], "larger than the limit, 1 MB"),
        (Reply({}, status=302, headers={"Location": "http://[::1"}), "A URL is not valid"),
        (HANG_UP, "closed the connection"),
    ],
    ids=lambda value: value if type(value) is str else "",
)
def test_a_bad_first_response(reply, words, monkeypatch):
    monkeypatch.setattr(calls, "MOST_BYTES", 2**20)
    with running(lambda call: reply) as server:
        assert words in fails_and_keeps_the_files(server)


def test_a_redirect_is_followed_only_on_the_same_host():
    def moved_to(location):
        return lambda call: (
            Reply({}, status=302, headers={"Location": location})
            if call.path == "/orders"
            else by_link_header(call)
        )

    with running(by_link_header) as other, running(moved_to(other.url)) as server:
        assert "A redirect (status 302) leads to another" in fails_and_keeps_the_files(server)
    assert other.calls == []
    with running(moved_to("/v2/orders")) as server:
        connector = suggested(server)
        assert connector.tables(connector.sync(server)) == TABLES


def test_a_silent_server_is_given_up(monkeypatch):
    monkeypatch.setattr(calls, "LONGEST_SILENCE", 0.05)
    is_over = threading.Event()
    with running(lambda call: is_over.wait(20) and HANG_UP) as server:
        assert "The server sent nothing" in fails_and_keeps_the_files(server)
        is_over.set()


def test_retry_after_is_obeyed(monkeypatch):
    waits, replies = [], [Reply({}, status=429, headers={"Retry-After": "7"})]
    monkeypatch.setattr(urllib3.util.retry, "time", SimpleNamespace(sleep=waits.append))
    with running(lambda call: replies.pop() if replies else by_link_header(call)) as server:
        suggested(server)
    assert waits == [7]


def test_a_session_keeps_its_cookies():
    def answer(call):
        if given(call, "from") and call.headers["Cookie"] != "session=1":
            return Reply({}, status=403)
        reply = by_link_header(call)
        return Reply(reply.body, headers={**reply.headers, "Set-Cookie": "session=1"})

    with running(answer) as server:
        connector = suggested(server)
        assert connector.tables(connector.sync(server)) == TABLES


def test_the_body_may_be_in_a_file():
    Path("body.json").write_text(json.dumps({"text": "{{ 1 }}", "n": "007"}), "utf-16")
    with running(lambda call: cut(0)) as server:
        suggested(server, "-d", "@body.json").sync(server)
    assert [call.body for call in server.calls] == [{"text": "{{ 1 }}", "n": "007"}]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("-H", SECRET), '--header: error: Give "Name: value"'),
        (("-H", "Authorization: Bearer "), "Is a shell variable empty?"),
        (("-u", SECRET), "Give NAME:PASSWORD"),
        (("-d", "a=1"), "not valid JSON"),
        (("-d", '{"a": NaN}'), "JSON has no NaN"),
        (("--token-url", "https://api.test/token"), "Give --user"),
        (("-d", "[]"), "must be a JSON object"),
        (("--output", "no/m.yaml"), "its folder does not exist"),
        (("--output", "c.json"), "This is the config"),
        (("--cursor-parameter", "since"), "needs --cursor"),
    ],
)
def test_a_mistake_in_the_options_costs_no_call(flags, words):
    with running(by_link_header) as server:
        outcome = run_suggest(server, *flags)
    assert (outcome.status > 0, words in outcome.err, SECRET in outcome.err, server.calls) == (
        True,
        True,
        False,
        [],
    )


BODIES = [
    {},
    {"a": None, "b": {"c": None, "d": ["007", None, "{{ 1 }}"]}, "e": True},
    {"auth": {"user": SECRET, "pin": 4711, "on": True}, "api_keys": [SECRET + "b"], "q": None},
]


@pytest.mark.parametrize("body", BODIES, ids=["empty", "nulls", "secrets"])
def test_a_body_is_sent_as_it_was_given(body):
    def answer(call):
        start = given(call, "cursor")
        return {"orders": cut(start), "next_cursor": f"t{start + SIZE}" if start < 6 else None}

    with running(answer) as server:
        connector = suggested(server, "-d", json.dumps(body))
        assert connector.tables(connector.sync(server)) == TABLES
    assert [call.body for call in server.calls[:2]] == [body, body | {"cursor": "t3"}]
    assert [each for each in (SECRET, "4711") if each in connector.text + connector.said] == []


def test_a_key_of_the_config_that_holds_another_secret_is_kept():
    Path("c.json").write_text('{"token": "of another API"}')
    with running(by_link_header) as server:
        for _ in range(2):
            connector = suggested(server, *BEARER)
        connector.sync(server)
    assert connector.config == {"token": "of another API", "token_2": SECRET}
    assert {call.headers["Authorization"] for call in server.calls} == {f"Bearer {SECRET}"}


@pytest.mark.parametrize("flags", [(), ("-d", '{"a": 1}')], ids=["GET", "POST"])
def test_after_a_redirect_the_body_stays_and_a_link_starts_from_the_new_url(flags):
    def answer(call):
        if call.path != "/v2/orders":
            return Reply({}, status=301, headers={"Location": "/v2/orders"})
        assert call.body == ({"a": 1} if flags else None)
        start = given(call, "from")
        return {"orders": cut(start), "next": f"orders?from={start + SIZE}" if start < 6 else None}

    with running(answer) as server:
        connector = suggested(server, *flags)
        assert connector.tables(connector.sync(server)) == TABLES


def test_a_manifest_obeys_retry_after(monkeypatch):
    waits, replies = [], []
    clock = SimpleNamespace(sleep=waits.append)
    monkeypatch.setattr("airbyte_cdk.sources.streams.http.rate_limiting.time", clock)
    with running(lambda call: replies.pop() if replies else by_link_header(call)) as server:
        connector = suggested(server)
        replies.append(Reply({}, status=429, headers={"Retry-After": "77"}))
        assert connector.tables(connector.sync(server)) == TABLES
    assert max(waits) >= 77
