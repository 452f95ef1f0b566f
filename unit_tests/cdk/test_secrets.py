"""A secret is in no message, and follows no redirect to another host."""

import base64
import json
from urllib.parse import quote_plus

import pytest

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from unit_tests.commands import fork
from unit_tests.helpers import at, simple
from unit_tests.loopback import running, sync

SECRET = "Zq+81/s3cr3t=="
KEY = "{{ config['key'] }}"
PROPERTIES = {"key": {"type": "string", "airbyte_secret": True}}
SPEC = {"type": "Spec", "connection_specification": {"type": "object", "properties": PROPERTIES}}


def api_key(place, name):
    option = {"type": "RequestOption", "inject_into": place, "field_name": name}
    return {
        "authenticator": {"type": "ApiKeyAuthenticator", "api_token": KEY, "inject_into": option}
    }


def basic(name):
    return {"authenticator": {"type": "BasicHttpAuthenticator", "username": name, "password": KEY}}


def source(fields):
    whole = simple(at("data")) | {"spec": SPEC}
    whole["streams"][0]["retriever"]["requester"] |= fields
    return whole


@pytest.mark.parametrize(
    "fields", [api_key("request_parameter", "key"), basic("a"), basic("ab"), basic("abc")]
)
def test_no_spelling_is_printed_by_a_good_sync_or_by_a_refused_one(fields, folder):
    (folder / "c.json").write_text(json.dumps({"key": SECRET}))
    statuses = iter([200, 400])
    with running(lambda call: Reply({"data": []}, status=next(statuses))) as server:
        text = json.dumps(source(fields)).replace("https://api.test", server.url)
        (folder / "m.json").write_text(text)
        command = "read", "--manifest-path", "m.json", "--config", "c.json", "--debug"
        outcomes = [fork(*command, may_show_traceback=True) for _ in range(2)]
    sent = server.calls[0].headers.get("Authorization", f"Query {quote_plus(SECRET)}").split()[1]
    printed = "".join(each.out + each.err for each in outcomes)
    assert ([each.status for each in outcomes], "****" in printed) == ([0, 1], True)
    for spelling in (SECRET, sent, sent[8:], base64.b64encode(SECRET.encode()).decode()):
        assert spelling not in printed


@pytest.mark.parametrize(
    "fields", [api_key("header", "X-Api-Key"), {"request_headers": {"X-Api-Key": KEY}}]
)
def test_a_redirect_keeps_the_key_on_the_same_host_and_drops_it_for_another_port(fields):
    with running(lambda call: {"data": [{"id": 1}]}) as other:
        for target, sent in (other.url, []), ("", [SECRET]):

            def answer(call, target=target):
                moved = Reply("", {"Location": f"{target}/moved"}, 302)
                return {"data": [{"id": 1}]} if call.path == "/moved" else moved

            got, server = sync(source(fields), answer, config={"key": SECRET})
            keys = [call.headers["X-Api-Key"] for call in server.calls]
            assert (got.records, keys) == ({"items": [{"id": 1}]}, [SECRET, *sent])
    assert [call.headers["X-Api-Key"] for call in other.calls] == [None]


def test_a_body_with_a_secret_is_not_sent_on_to_another_port():
    post = {"http_method": "POST", "request_body_json": {"key": KEY}}
    with running(lambda call: {"data": []}) as other:
        moved = Reply("", {"Location": other.url}, 307)
        got, _ = sync(source(post), lambda call: moved, config={"key": SECRET})
    assert ("another host" in got.errors["items"][1], other.calls) == (True, [])
