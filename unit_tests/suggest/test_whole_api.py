"""Several endpoints, child endpoints, OAuth and OpenAPI, from the command to the records."""

import base64
import json
import re
import time
from pathlib import Path
from urllib.parse import unquote

import duckdb
import pytest
import yaml

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from airbyte_cdk_ext.whole_api import openapi
from unit_tests.commands import fork, invoke
from unit_tests.loopback import running
from unit_tests.suggest.shop import SECRET, connector_of, cut, given, goes_on

pytestmark = pytest.mark.usefixtures("folder")
FILES = ("--output", "m.yaml", "--config", "c.json")
CHILD = "/orders/{id}/payments"


class Shop:
    def __init__(self):
        self.customers = [{"id": n} for n in range(4)]
        self.orders = [{"id": name, "at": 1700000000} for name in ("007", "a/b", "../x", "12e5")]
        self.payments = {"007": [], "a/b": [{"id": n} for n in range(7)], "../x": [{"id": 0}]}
        self.payments["12e5"] = [{"id": 0, "late": True}]
        self.document, self.life, self.tokens, self.needs_basic = None, 3600, {}, False

    def __call__(self, call):
        if call.path == "/token":
            return self.grant(call)
        if call.path == "/openapi.json":
            return self.document
        token = call.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.tokens and self.tokens.get(token, 0) < time.time():
            return Reply({}, status=401)
        child = re.fullmatch(r"/orders/([^/]+)/payments", call.path)
        lists = {"/customers": self.customers, "/orders": self.orders}
        items = self.payments.get(unquote(child[1])) if child else lists.get(call.path)
        if items is None:
            return Reply({"error": "not found"}, status=404)
        start = given(call, "offset")
        return {"data": cut(start, items), "has_more": goes_on(start, items)}

    def grant(self, call):
        basic = "Basic " + base64.b64encode(f"app:{SECRET}".encode()).decode()
        in_form = not self.needs_basic and call.body.get("client_secret") == SECRET
        if not (in_form or call.headers["Authorization"] == basic):
            return Reply({"error": "invalid_client"}, status=401)
        self.tokens[token := f"granted-{len(self.tokens)}"] = time.time() + self.life
        return {"access_token": token, "expires_in": self.life}


@pytest.fixture
def shop():
    with running(Shop()) as server:
        yield server


def suggest(server, *words):
    return invoke("suggest", *(re.sub(r"(^|=)/", rf"\1{server.url}/", w) for w in words), *FILES)


def tables(connector, server):
    got = connector.sync(server)
    assert got.warnings == []
    return dict(zip((e["name"] for e in connector.streams), connector.tables(got), strict=True))


WHOLE = {"customers": 4, "orders": 4, "orders_payments": 9}


def test_several_urls_and_a_child_whose_ids_stay_one_segment(shop):
    connector = connector_of(suggest(shop, CHILD, "/customers", "/orders"))
    assert tables(connector, shop) == WHOLE
    assert connector.streams[-1]["primary_key"] == ["order_id", "id"]
    assert "late" in connector.manifest["schemas"]["orders_payments"]["properties"]
    payments = connector.sync(shop).records["orders_payments"]
    assert {each["order_id"] for each in payments} == {"a/b", "../x", "12e5"}


def test_a_child_may_be_missing_for_one_parent_but_not_for_all(shop):
    connector = connector_of(suggest(shop, CHILD))
    del shop.answer.payments["../x"]
    assert tables(connector, shop) == {"orders": 4, "orders_payments": 8}
    shop.answer.payments.clear()
    errors = connector.sync(shop, may_fail=True).errors
    assert "ignored every response" in errors.pop("orders_payments")[1]
    assert errors == {}
    outcome = suggest(shop, CHILD, "--replace")
    assert (outcome.status, "status 404" in outcome.err) == (1, True)


def test_load_keeps_a_childs_table_equal_to_the_api(shop):
    def loaded():
        status = fork("load", "--manifest-path", "m.yaml", "--to", "s.duckdb").status
        with duckdb.connect("s.duckdb") as connection:
            return status, connection.sql("SELECT count(*) FROM orders_payments").fetchall()[0][0]

    connector_of(suggest(shop, "/orders", CHILD, "--cursor", "at"))
    shop.answer.orders[0]["at"] += 60
    assert loaded() == (0, 9)
    shop.answer.payments["a/b"].pop()
    assert loaded() == (0, 8)
    shop.answer.payments.clear()
    assert loaded() == (1, 8)


def test_a_childs_relative_link_stays_with_its_parent(shop):
    def answer(call):
        reply, start = Shop()(call), given(call, "offset")
        return {
            "data": reply["data"],
            "next": f"?offset={start + 3}" if reply["has_more"] else None,
        }

    shop.answer = answer
    assert tables(connector_of(suggest(shop, CHILD)), shop)["orders_payments"] == 9


def test_the_path_tells_two_lists_of_one_name_apart(shop):
    shop.answer = lambda call: {"docs": [{"id": call.path}], "users": [{"id": 1}]}
    connector = connector_of(suggest(shop, "/a/docs", "/b/docs", "mine=/c/docs"))
    names = ["a_docs", "users", "b_docs", "b_docs_users", "mine", "mine_users"]
    assert list(tables(connector, shop)) == names


def test_one_endpoint_that_fails_does_not_stop_the_others(shop):
    outcome = suggest(shop, "/nothing", "/customers")
    assert (outcome.status, "/nothing: error: The response has status 404" in outcome.err) == (
        1,
        True,
    )
    assert [each["name"] for each in yaml.safe_load(Path("m.yaml").read_text())["streams"]] == [
        "customers"
    ]


SAVED = {
    "as written": lambda text: text.replace("streams:\n", "# mine\nstreams:  # too\n") + "# end",
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "by another tool": lambda text: yaml.safe_dump(yaml.safe_load(text)),
    "JSON": lambda text: json.dumps(yaml.safe_load(text), indent=1),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_streams_are_added_and_the_rest_of_the_file_stays(shop, saved):
    Path("m.yaml").write_bytes(saved(connector_of(suggest(shop, "/orders")).text).encode())
    before = Path("m.yaml").read_text()
    connector = connector_of(suggest(shop, "/customers", CHILD, "-H", f"X-Key: {SECRET}"))
    assert tables(connector, shop) == WHOLE
    after = iter(connector.text)
    assert all(character in after for character in before)
    outcome = suggest(shop, "/customers")
    assert (outcome.status, "has a stream customers already" in outcome.err) == (1, True)
    assert Path("m.yaml").read_text() == connector.text


def test_a_new_child_does_not_take_an_old_definition_for_its_parent(shop):
    written = yaml.safe_load(connector_of(suggest(shop, "/customers")).text)
    written.setdefault("definitions", {})["orders_stream"] = json.loads(
        json.dumps(written["streams"][0])
    )
    Path("m.yaml").write_text(yaml.safe_dump(written))
    assert tables(connector_of(suggest(shop, "/orders", CHILD)), shop) == WHOLE


def test_a_file_that_is_no_manifest_is_not_overwritten(shop):
    Path("m.yaml").write_text("my notes")
    assert "--replace" in suggest(shop, "/orders").err
    assert (Path("m.yaml").read_text(), shop.calls) == ("my notes", [])


@pytest.mark.parametrize("needs_basic", [False, True])
def test_client_credentials_go_to_the_token_url_alone_and_a_token_is_renewed(shop, needs_basic):
    shop.answer.needs_basic, shop.answer.life = needs_basic, 1
    login = ("--user", f"app:{SECRET}", "--token-url", "/token", "--scope", "a b")
    connector = connector_of(suggest(shop, "/customers", *login))
    inner = shop.answer
    shop.answer = lambda call: (inner(call), call.path == "/token" or time.sleep(1.1))[0]
    assert tables(connector, shop) == {"customers": 4}
    assert [call.body["scope"] for call in shop.calls if call.body] == ["a b", "a b"]
    assert SECRET not in connector.text + connector.said


def listing(*parameters, schema=None):
    content = {"application/json": {"schema": schema or {"$ref": "#/components/schemas/Page"}}}
    return {"get": {"parameters": list(parameters), "responses": {"200": {"content": content}}}}


def document(token_url="/token", **more_paths):
    page = {
        "properties": {"data": {"type": "array", "items": {"$ref": "#/components/schemas/Page"}}}
    }
    flows = {"clientCredentials": {"tokenUrl": token_url}}
    return {
        "openapi": "3.0.3",
        "servers": [{"url": "https://elsewhere.invalid"}],
        "components": {
            "schemas": {"Page": page, "Loop": {"$ref": "#/components/schemas/Loop"}},
            "securitySchemes": {"client": {"type": "oauth2", "flows": flows}},
        },
        "paths": {
            "/orders/{order_id}/payments": listing(),
            "/orders": listing() | {"delete": {}},
            "/customers": listing({"name": "offset", "in": "query", "required": True}),
            **more_paths,
        },
    }


def test_a_document_gives_every_list_and_names_the_rest(shop):
    others = {
        "/orders/{id}": listing(),
        "/me": listing(schema={"properties": {"id": {}, "tags": {"type": "array"}}}),
        "/search": listing({"name": "q", "in": "query", "required": True}),
        "/loop": listing(schema={"$ref": "#/components/schemas/Loop"}),
        "/remote": listing(schema={"$ref": f"{shop.url}/schema.json"}),
        "@evil.invalid/": listing(),
        "/{{ 1 / 0 }}": listing(schema={"type": "object"}),
    }
    shop.answer.document = document(**others)
    connector = connector_of(suggest(shop, "/openapi.json", "--user", f"app:{SECRET}"))
    assert {call.path for call in shop.calls if call.method != "GET"} == {"/token"}
    assert ("/schema.json" in shop.paths(), shop.calls[0].headers["Authorization"]) == (False, None)
    assert tables(connector, shop) == WHOLE
    left_out = connector.said.partition("Left out:")[2]
    assert (left_out.count("\n- "), "is circular" in left_out) == (len(others), True)


def test_swagger_in_a_file(shop):
    get = {"responses": {200: {"schema": {"type": "array"}}}}
    swagger = {"swagger": "2.0", "host": shop.url.removeprefix("http://"), "schemes": ["http"]}
    Path("api.txt").write_text(
        yaml.safe_dump(swagger | {"paths": {"/orders": {"get": get}}}), "utf-16"
    )
    assert tables(connector_of(invoke("suggest", "api.txt", *FILES)), shop) == {"orders": 4}


def test_no_secret_goes_to_a_token_url_on_another_host_unless_it_is_named(shop):
    with running(shop.answer) as other:
        shop.answer.document = document(f"{other.url}/token")
        login = ("/openapi.json", "--user", f"app:{SECRET}")
        assert ("--token-url" in suggest(shop, *login).err, other.calls) == (True, [])
        assert suggest(shop, *login, "--token-url", f"{other.url}/token").status == 0


def test_a_large_document_needs_only(shop):
    shop.answer.document = document(**{f"/list{n}": listing() for n in range(1000)})
    outcome = suggest(shop, "/openapi.json")
    assert (outcome.status, "/list999" in outcome.err, shop.paths()) == (1, True, ["/openapi.json"])
    connector = connector_of(suggest(shop, "/openapi.json", "--only", "*cust*"))
    assert (tables(connector, shop), "1002 other paths" in connector.said) == (
        {"customers": 4},
        True,
    )


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"data": [{"id": 1}]}, "no OpenAPI 3"),
        (document(**{"/" * 9999: {}}), "larger than the limit"),
    ],
    ids=["not one", "too large"],
)
def test_a_document_that_cannot_be_used(shop, body, words, monkeypatch):
    monkeypatch.setattr(openapi, "MOST_BYTES", 9999)
    shop.answer.document = body
    outcome = suggest(shop, "/openapi.json")
    assert (outcome.status, words in outcome.err) == (1, True)


def test_an_operation_that_gives_the_document_or_several_loose_lists_is_left_out(shop):
    inner, anything = shop.answer, listing(schema={"type": "object"})
    inner.document = document(**{"/openapi.json": anything, "/about": anything})
    about = {"authors": [{"name": "a"}], "mirrors": [{"host": "b"}]}
    shop.answer = lambda call: about if call.path == "/about" else inner(call)
    assert tables(connector_of(suggest(shop, "/openapi.json")), shop) == WHOLE


def test_an_endpoint_with_one_page_today_pages_as_the_others_do(shop):
    """This API takes every unknown parameter for a filter, so `page=2` gives an empty page."""
    lists = {"/customers": [{"id": 0}], "/orders": [{"id": n} for n in range(7)]}

    def answer(call):
        items, start = [] if call.query.keys() - {"at"} else lists[call.path], given(call, "at")
        link = {"Next-Page": f"{shop.url}{call.path}?at={start + 3}"}
        return Reply({"data": cut(start, items)}, headers=link if goes_on(start, items) else {})

    shop.answer = answer
    connector = connector_of(suggest(shop, "/customers", "/orders"))
    lists["/customers"] = lists["/orders"]
    assert tables(connector, shop) == {"customers": 7, "orders": 7}


def test_the_parents_key_alone_is_not_a_childs_key(shop):
    shop.answer.payments = {name: [{"order_id": name, "sum": 1}] for name in shop.answer.payments}
    assert "primary_key" not in connector_of(suggest(shop, CHILD)).streams[-1]


def test_a_yaml_document_may_have_long_chains_of_references(shop):
    whole = document()
    chain = {n: {"items": {"$ref": f"#/components/schemas/S{n + 1}"}} for n in range(200)}
    whole["components"]["schemas"] |= {f"S{n}": each for n, each in chain.items()}
    shop.answer.document = yaml.safe_dump(whole)
    assert tables(connector_of(suggest(shop, "/openapi.json")), shop) == WHOLE


def test_an_id_of_two_dots_leads_to_no_other_endpoint(shop):
    shop.answer.orders.insert(0, {"id": ".."})
    assert tables(connector_of(suggest(shop, CHILD)), shop)["orders_payments"] == 9
    assert [path for path in shop.paths() if not path.startswith("/orders")] == []
