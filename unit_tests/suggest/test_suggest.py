"""`suggest`, judged by what the manifest that it writes gives on the same response."""

import gzip
import json
import re
from pathlib import Path
from unittest.mock import patch

import jsonschema
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from airbyte_cdk_ext.testing import read_stream
from unit_tests.commands import invoke
from unit_tests.helpers import load_yaml, on_the_newest_cdk
from unit_tests.test_docs import RECIPES, exchanges_in

SAMPLES = load_yaml(Path(__file__).with_name("responses.yaml").read_bytes())
# test_paging.py and test_cursors.py run suggested manifests on the oldest CDK too.
pytestmark = [pytest.mark.usefixtures("folder"), on_the_newest_cdk]


def suggest(body, *flags, extension="json"):
    body = body if isinstance(body, str | bytes) else json.dumps(body)
    path = Path(f"response.{extension}")
    path.write_bytes(body if isinstance(body, bytes) else body.encode())
    return invoke("suggest", path, "--url", "https://api.test/v1/items", *flags)


def one_request(value):
    if type(value) is list:
        return list(map(one_request, value))
    if type(value) is not dict:
        return value
    calling = ("paginator", "truncated_list_retriever", "fetched_items", "max_concurrent_fetches")
    kept = {key: one_request(each) for key, each in value.items() if key not in calling}
    if "expand_records_from_field" in kept:
        kept["on_truncation"] = "ignore"
    if "extractor" in kept:
        kept["extractor"] |= {"on_unread_pages": "ignore"}
    return kept


def synced(body, extension="json"):
    """What was said, and each stream's key and records. They must fit the schema and the key."""
    outcome = suggest(body, "--output", "m.yaml", "--replace", extension=extension)
    assert outcome.status == 0, outcome.err
    assert (checked := invoke("validate", "--strict", "m.yaml")).status == 0, checked
    manifest, streams = load_yaml(Path("m.yaml").read_bytes()), {}
    for stream in manifest["streams"]:
        name, key = stream["name"], stream.get("primary_key", [])
        records, schema = (
            read_stream(one_request(manifest), name, [body]).records,
            manifest["schemas"][name],
        )
        for record in records:
            jsonschema.validate(record, schema)
            assert {each for each in record if each[:1] != "$"} <= set(schema["properties"])
        assert not key or len({repr([r[part] for part in key]) for r in records}) == len(records)
        streams[name] = key, records
    return outcome.err, streams


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["name"])
def test_a_shape(sample):
    said, streams = synced(sample["response"], sample.get("extension", "json"))
    assert {n: [len(records), *key] for n, (key, records) in streams.items()} == sample["streams"]
    every = [record for _, records in streams.values() for record in records]
    assert [each for each in sample.get("records", []) if each not in every] == []
    assert [words for words in sample.get("says", []) if words not in said] == []
    text = Path("m.yaml").read_text("utf-8")
    assert [words for words in sample.get("has", []) if words not in text] == []
    assert [words for words in sample.get("lacks", []) if words in text + said] == []
    to_do = said.partition("Left to do:\n")[2].partition("\n\n")[0].splitlines()
    comments = " ".join(re.findall(r"^ *# (.*)", text, re.MULTILINE))
    assert len(set(comments.split("TODO:")[1:])) == len(to_do)
    assert [line for line in to_do if f"TODO: {line[2:]}" not in comments] == []


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe[1].place)
def test_the_response_of_a_recipe(recipe):
    response, _, records = recipe
    if not records.text:
        assert "is empty" in suggest(response.text).err
        return
    bodies = [
        body for _, _, body in exchanges_in(response) if not re.search("errors|access_token", body)
    ]
    _, streams = synced(bodies[0] if bodies else response.text, response.language)
    assert all(records for _, records in streams.values())


KEYS = st.sampled_from(
    [
        "id",
        "a",
        "b",
        "data",
        "edges",
        "node",
        "name",
        "value",
        "7",
        "2031-03-04",
        "*",
        "{{ x }}",
        "",
    ]
)
DOCUMENTS = st.recursive(
    st.just("text") | st.none() | st.integers(0, 2),
    lambda inner: (
        st.dictionaries(KEYS, inner, max_size=3)
        | st.lists(inner, max_size=3)
        | st.lists(st.dictionaries(KEYS, inner, max_size=3), max_size=3)
    ),
    max_leaves=12,
)


def with_distinct_texts(value):
    first, *others = json.dumps(value).split('"text"')
    return json.loads(first + "".join(f'"secret{n}"{rest}' for n, rest in enumerate(others)))


# Each example is several syncs.
@settings(max_examples=settings().max_examples // 3, phases=[Phase.generate])
@given(st.lists(st.dictionaries(KEYS, DOCUMENTS, min_size=1, max_size=3), min_size=1, max_size=3))
def test_every_value_under_the_records_reaches_a_stream_and_none_the_manifest(records):
    records = with_distinct_texts(records)
    said, streams = synced({"things": records})
    reached = json.dumps([each for _, each in streams.values()])
    assert [t for t in re.findall(r'"secret\d+"', json.dumps(records)) if t not in reached] == []
    assert "secret" not in (Path("m.yaml").read_text("utf-8") + said)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("", "It is empty"),
        ({"data": [], "total": 0}, "Its list at [data] is empty"),
        ({"data": None, "errors": [{"message": "No."}]}, "It reports an error"),
        ({"errors": [{"id": 1, "title": "No."}]}, "It reports an error"),
        ({"error": {"details": [{"reason": "No."}]}}, "It reports an error"),
        ({"ok": True}, "field_path: []"),
        ("7", "It is a number"),
        ("<html></html>", "looks like HTML"),
        ('{"data": [{"id": 1}', "cut short"),
        pytest.param('[{"a": ' + "[" * 100_000 + "]" * 100_000 + "}]", "too deeply", id="deep"),
    ],
)
def test_a_response_with_nothing_to_read_says_why(body, why):
    outcome = suggest(body, "--output", "m.yaml")
    assert (outcome.status, why in outcome.err, Path("m.yaml").exists()) == (1, True, False)


def test_past_fifty_streams_the_shallowest_stay():
    wide = {f"list_{chr(97 + n // 9)}{'x' * (n % 9)}": [{"deep": [{"a": n}]}] for n in range(48)}
    outcome = suggest([{"id": 1, **wide}])
    names = [stream["name"] for stream in load_yaml(outcome.out)["streams"]]
    assert (len(names), sum(name.endswith("deep") for name in names)) == (50, 1)
    assert "Left out 47 lists, past 50 streams: [list_ax, deep], " in outcome.err


def test_a_chain_of_lists_ends_where_a_manifest_must():
    body = {"id": 0}
    for letter in "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ":
        body = {"id": letter, f"x{letter}": 1, letter: [body]}
    assert suggest(body, "--output", "m.yaml").status == 0
    assert invoke("validate", "--strict", "m.yaml").status == 0


def test_the_same_text_comes_of_a_response_however_it_was_saved():
    text = json.dumps(SAMPLES[0]["response"], indent=1)
    saved = [text, "\ufeff" + text.replace("\n", "\r\n"), text.encode("utf-16")]
    assert len({suggest(each).out for each in saved}) == 1
    assert "GzipDecoder" in suggest(gzip.compress(b"id\n1"), extension="csv.gz").out
    assert "XmlDecoder" in suggest('<a id="1"/>', "--decoder", "XmlDecoder").out


def test_the_url_stays_text_and_the_response_is_not_overwritten():
    assert "/%7B%7B%20x%20%7D%7D" in suggest([{"id": 1}], "--url", "https://api.test/{{ x }}").out
    assert suggest([{"id": 1}], "--output", "response.json").status == 1
    assert Path("response.json").read_text() == '[{"id": 1}]'


def test_a_list_that_its_extractor_does_not_read_whole_gets_no_stream():
    # Every path is cut to five letters, so that one of them finds nothing.
    with patch(
        "airbyte_cdk_ext.suggest.list_shapes.as_segments", lambda keys: [k[:5] for k in keys]
    ):
        outcome = suggest([{"id": 1, "lines": [{"id": 2}], "refunds": [{"id": 3, "sum": 4}]}])
    assert [each["name"] for each in load_yaml(outcome.out)["streams"]] == [
        "records",
        "records_lines",
    ]
    assert "[refunds] is left out: no recipe read it whole." in outcome.err


def test_a_key_that_repeats_among_the_real_records_is_not_written():
    # A table's rows cannot carry the id of a grandparent, so the key would repeat or be missing.
    table = {"id": 1, "columns": ["id"], "rows": [[1]]}
    _, streams = synced([{"id": 1, "tables": [table]}, {"id": 2, "tables": [table]}])
    assert streams["records_tables"][0] == ["record_id", "id"]
    assert streams["records_tables_rows"] == ([], [{"id": 1, "table_id": 1}] * 2)


@pytest.mark.parametrize(
    ("list_key", "fields", "key", "is_guess"),
    [
        ("kiln_loads", ["NAME", "KILNLOAD_ID"], "KILNLOAD_ID", False),
        ("collection", ["name", "firingId"], "firingId", False),
        ("kilns", ["site_id", "name", "kiln_code"], "kiln_code", True),
        ("kilns", ["maker_id", "maker_spare_kiln_id"], "maker_id", True),
        ("kilns", ["colour", "oven_id"], "oven_id", True),
        ("kilns", ["name", "resourceName"], "resourceName", True),
        ("files", ["sha", "path"], "path", True),
        ("listings", ["kiln.slug", "size.name"], "kiln_slug", True),
    ],
)
def test_the_key_of_records_with_no_plain_id(list_key, fields, key, is_guess):
    def record(value):
        parts = (field.partition(".") for field in fields)
        return {name: {inner: value} if inner else value for name, _, inner in parts}

    Path("r.json").write_text(json.dumps({list_key: [record("a"), record("b")]}))
    outcome = invoke("suggest", "r.json", "--url", "https://api.test/v1/firings")
    [stream] = load_yaml(outcome.out)["streams"]
    assert (stream["primary_key"], "is a guess" in outcome.err) == ([key], is_guess)


def test_the_schema_lists_top_level_fields_only():
    record = {
        "id": 1,
        "owner_id": 2,
        "count": 3,
        "at": "2024-03-01T10:00:00Z",
        "to": {"a": 1},
        "x": 1,
    }
    schema = load_yaml(suggest([record, {"id": 2, "x": "a", "late": True}]).out)["schemas"][
        "records"
    ]
    assert schema["properties"] == {
        "id": {"type": ["integer", "null"]},
        "owner_id": {"type": ["integer", "null"]},
        "count": {"type": ["number", "null"]},
        "at": {"type": ["string", "null"], "format": "date-time"},
        "to": {"type": ["object", "null"]},
        "x": {"type": ["number", "string", "null"]},
        "late": {"type": ["boolean", "null"]},
    }


def test_a_saved_response_may_have_its_headers():
    head = 'HTTP/2 200\r\nlink: <https://api.test/v1/items?page=2>; rel="next"\r\n\r\n'
    outcome = suggest(head + '[{"id": 1}]')
    assert "The API pages by the Link header." in outcome.err
    assert "RequestPath" in outcome.out
    assert "status 401" in suggest("HTTP/2 401\r\n\r\n{}").err
