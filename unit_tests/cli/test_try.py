"""`try`: records on standard output, and how they were found on standard error."""

import gzip
import io
import json
import re
from pathlib import Path

import pytest
from rich.console import Console

from airbyte_cdk_ext.cdk.offline import as_bytes
from airbyte_cdk_ext.cli.records import show_table
from unit_tests.commands import invoke
from unit_tests.helpers import (
    at,
    combined,
    copies,
    expander,
    families,
    ids,
    manifest,
    retriever,
    simple,
    stream,
)

pytestmark = pytest.mark.usefixtures("folder")
KIDS = at("data", expand=expander("kids"))
JSONL = {"type": "JsonlDecoder"}


def attempt(whole, body, *flags):
    Path("m.yaml").write_text(json.dumps(whole))
    Path("page.json").write_bytes(as_bytes(body))
    return invoke("try", "m.yaml", "page.json", *flags)


def records_of(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_the_trace_counts_each_level_and_the_page():
    whole = simple(KIDS, pagination={"type": "OffsetIncrement", "page_size": 2})
    outcome = attempt(whole, {"data": families(2, 3)})
    assert (outcome.status, len(records_of(outcome))) == (0, 6)
    assert outcome.err.splitlines() == [
        "field_path [data]: 2 parents",
        "  expand_records_from_field [kids]: 6 items",
        "6 records. OffsetIncrement would count 2, of a page_size of 2, and ask for another page.",
    ]


def test_the_trace_names_the_branch_that_won():
    extractor = combined(at("first"), at("data"), at("last"), mode="first_match")
    assert attempt(simple(extractor), {"data": [{"id": 1}]}).err.splitlines() == [
        "first_match: branch 1 won",
        "  branch 0:",
        '    field_path [first] stopped at "first": the keys there are [data].',
        "  branch 1:",
        "    field_path [data]: 1 item",
        "  branch 2: not run",
        "1 record. A paginator would count 1.",
    ]


def test_a_miss_says_where_it_stopped_and_what_would_work():
    outcome = attempt(simple(at("result", "item")), {"result": {"items": families(2, 3), "n": 2}})
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.splitlines()[:4] == [
        'field_path [result, item] stopped at "item": the keys there are [items, n]. '
        'Did you mean "items"?',
        "  Paths that lead to lists of objects:",
        "    [result, items] (2 objects)",
        '    [result, items, "*", kids, "*"] (6 objects)',
    ]


def test_an_expanders_miss_suggests_paths_from_the_parent():
    outcome = attempt(simple(at("data", expand=expander("lines"))), {"data": families(1, 3)})
    assert "      [kids] (3 objects)" in outcome.err.splitlines()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("decoder", [{"type": "JsonDecoder"}, JSONL])
def test_a_response_gives_the_same_result_however_it_was_saved(encoding, decoder):
    text, whole = '{"data": [{"kids": [{"name": "Zoë"}]}]}\r\n\r\n', simple(KIDS, decoder=decoder)
    assert records_of(attempt(whole, text.encode(encoding))) == [{"name": "Zoë"}]


def test_standard_input():
    attempt(simple(KIDS), {})
    outcome = invoke("try", "m.yaml", "-", stdin=as_bytes({"data": families(1, 1)}))
    assert records_of(outcome) == [{"id": "0.0"}]


@pytest.mark.parametrize(
    ("decoder", "body", "cause"),
    [
        ({"type": "JsonDecoder"}, '{"data": [{"secret', "was cut short"),
        ({"type": "JsonDecoder"}, "<html>secret", "looks like HTML"),
        ({"type": "JsonDecoder"}, "[" * 100_000 + "]" * 100_000, "nested too deeply"),
        (JSONL, '{"data": []}\n{"secret', "cut short: its JSONL ends early, in line 2"),
        ({"type": "XmlDecoder"}, "<data>secret", "cut short: its XML ends early, at line 1"),
        ({"type": "GzipDecoder", "decoder": JSONL}, gzip.compress(b"{}\n" * 99)[:-9], "cut short"),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_a_response_that_cannot_be_read_names_the_file_and_fails(decoder, body, cause):
    outcome = attempt(simple(KIDS, decoder=decoder), body)
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.startswith("page.json: error: ")
    assert cause in outcome.err
    assert "secret" not in outcome.err


def test_choosing_a_stream():
    whole = manifest(stream(retriever(at("data"))), stream(retriever(KIDS), "kids"))
    body = {"data": families(1, 1)}
    assert "Choose one with --stream: items, kids." in attempt(whole, body).err
    assert 'Did you mean "kids"?' in attempt(whole, body, "--stream", "kid").err
    assert records_of(attempt(whole, body, "--stream", "kids")) == [{"id": "0.0"}]


def test_a_mistake_in_the_extractor_is_shown_with_its_place():
    outcome = attempt(simple(KIDS | {"on_mising_path": "fail"}), {"data": families(1, 1)})
    assert (outcome.status, len(records_of(outcome))) == (1, 1)
    assert outcome.err.startswith("m.yaml:1:")
    assert attempt(simple(KIDS | {"field_path": "data"}), {}).err.endswith("Write [data].\n")


def test_a_truncated_list_is_not_fetched():
    fetching = expander(
        "kids", truncation_indicator_path=["id"], truncated_list_retriever=retriever(at())
    )
    outcome = attempt(simple(at("data", expand=fetching)), {"data": families(2, 1)})
    assert ids(records_of(outcome)) == ["0.0", "1.0"]
    assert outcome.err.splitlines()[-1].startswith("warning: A sync would fetch 1 truncated list")


def test_what_a_sync_would_refuse_or_drop_is_pointed_out():
    outcome = attempt(simple(at("data")), {"data": [None, "tag"]})
    assert records_of(outcome) == ["tag"]
    assert "warning: A null from field_path [data] was dropped" in outcome.err
    assert "warning: A sync would fail here. A record must be an object" in outcome.err


def test_a_key_cannot_act_on_the_terminal():
    outcome = attempt(simple(at("data")), {"\x1b[31m\x9b": [{"a": "\x1b"}]})
    assert r"\u001b[31m\u009b" in outcome.err
    assert outcome.err.replace("\n", "").isprintable()


def table_of(records):
    console = Console(file=io.StringIO(), width=80)
    show_table(records, console)
    return console.file.getvalue()


def test_a_cell_cannot_act_on_the_terminal():
    text = table_of([{"[/b]": "[red]x[/] :smile:", "b": "\x1b[2J\n"}])
    assert all(part in text for part in ("[/b]", "[red]x[/] :smile:", r"\x1b[2J\n"))
    assert "\x1b" not in text


def test_a_wide_table_fits_keeps_both_ends_and_says_what_it_left_out():
    text = table_of([{f"field_{n}": "wide " * 9 for n in range(90)}] * 31)
    head = text.splitlines()[0].split()
    assert (head[0], head[-1]) == ("field_0", "field_89")
    assert max(map(len, text.splitlines())) <= 80
    assert f"1 more record and {90 - len(head)} more fields" in text


@pytest.mark.parametrize("body", [b"", b"\r\n"])
def test_an_empty_file_is_named(body):
    outcome = attempt(simple(KIDS), body)
    assert (outcome.status, outcome.out) == (0, "")
    assert outcome.err.splitlines()[-1] == (
        "warning: There is nothing in page.json. Did the request succeed?"
    )


def test_a_bare_extractor_is_tried_and_validated_with_its_own_places():
    assert ids(records_of(attempt(KIDS, {"data": families(1, 1)}))) == ["0.0"]
    assert invoke("validate", "--strict", "m.yaml").out == "m.yaml: valid\n"
    outcome = attempt(at("r"), "<r><id>1</id></r>", "--decoder", "XmlDecoder")
    assert records_of(outcome) == [{"id": "1"}]
    assert 'Did you mean "XmlDecoder"?' in attempt(at("r"), "", "--decoder", "XmlDecodr").err
    Path("m.yaml").write_text("type: DpathExtracter\nfield_path: data\n")
    places = [line.split(": ")[0] for line in invoke("validate", "m.yaml").out.splitlines()]
    assert places == ["m.yaml:1:7", "m.yaml:2:13", "m.yaml"]


def test_steps_filter_transform_and_normalise():
    its_retriever = retriever(at("data"), record_filter="{{ record.id != 1 }}")
    its_retriever["record_selector"]["schema_normalization"] = "Default"
    add = {"type": "AddFields", "fields": [{"path": ["n"], "value": "{{ record.id + 1 }}"}]}
    loader = {"type": "InlineSchemaLoader", "schema": {"properties": {"n": {"type": "string"}}}}
    whole = manifest(stream(its_retriever, transformations=[add], schema_loader=loader))
    body = {"data": [{"id": n} for n in range(3)]}
    assert len(records_of(attempt(whole, body))) == 3
    outcome = attempt(whole, body, "--steps")
    assert records_of(outcome) == [{"id": 0, "n": "1"}, {"id": 2, "n": "3"}]
    assert outcome.err.splitlines()[1:] == [
        "record_filter dropped 1 of 3 records.",
        "Ran AddFields, schema_normalization.",
        "2 records. A paginator would count 3.",
    ]


def test_a_step_that_fails_prints_no_record():
    whole = simple(at(), record_filter="{{ recrod.id }}")
    outcome = attempt(whole, {"id": "secret"}, "--steps")
    assert (outcome.status, "recrod" in outcome.err, "secret" in outcome.err) == (1, True, False)


LOOKUP = {"lookup_path": ["data"], "lookup_key_paths": [["id"]], "reference_path": ["id"]}


@pytest.mark.parametrize(
    ("field", "extractor"),
    [
        ("parent_path", at("data", expand=expander("kids", parent_fields=copies(up="di")))),
        (
            "truncation_indicator_path",
            at("data", expand=expander("kids", truncation_indicator_path=["di"])),
        ),
        ("page_items_path", at("data", page_items_path=["data", 0, "di"])),
        ("json_text_paths", at("data", json_text_paths=[["data", "*", "di"]])),
        ("lookup_path", at("data", lookups=[LOOKUP | {"lookup_path": ["data", 0, "di"]}])),
        ("lookup_key_paths", at("data", lookups=[LOOKUP | {"lookup_key_paths": [["id"], ["di"]]}])),
        ("reference_path", at("data", lookups=[LOOKUP | {"reference_path": ["di"]}])),
        ("lookup_value_path", at("data", lookups=[LOOKUP | {"lookup_value_path": ["di"]}])),
        ("source_path", at("data", field_moves=[{"source_path": ["di"], "record_path": ["x"]}])),
        (
            "children_path",
            {"type": "TreeExtractor", "field_path": ["data"], "children_path": ["di"]},
        ),
        (
            "collect_key_path",
            {"type": "CollectedExtractor", "extractor": at("data"), "collect_key_path": ["di"]},
        ),
        (
            "values_path",
            {
                "type": "TableExtractor",
                "rows_path": ["data"],
                "table_columns": [{"column_name": "a", "values_path": ["di"]}],
            },
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_path_that_matched_nothing_is_reported_once_with_the_keys(field, extractor):
    body = {"data": families(2, 1)}
    said = re.findall(
        rf'{field} \[[^]]*\] stopped at "di": the keys there are \[id, kids',
        attempt(extractor, body).err,
    )
    assert len(said) == 1
    assert (
        "stopped"
        not in attempt(json.loads(json.dumps(extractor).replace('"di"', '"id"')), body).err
    )


def test_the_trace_shows_a_collection_a_tree_and_their_stages():
    tree = {"type": "TreeExtractor", "field_path": ["data"], "children_path": ["kids"]}
    moves = [{"source_path": ["id"], "record_path": ["key"]}]
    extractor = {
        "type": "CollectedExtractor",
        "extractor": tree | {"field_moves": moves},
        "record_path": ["all"],
    }
    assert attempt(extractor, {"data": families(2, 3)}).err.splitlines() == [
        "collected 8 records into one",
        "  field_path [data]: 2 roots",
        "    children_path [kids]: 8 nodes in all",
        "    then move [id] to [key]",
        "1 record. A paginator would count 2.",
    ]


def test_a_field_that_slipped_out_of_the_extractor_is_pointed_out():
    whole = simple(at("data"))
    whole["streams"][0]["retriever"]["record_selector"]["record_expander"] = expander("kids")
    assert "record_expander has no effect on a RecordSelector" in attempt(whole, {"data": []}).err


def test_a_bare_value_is_not_told_to_set_what_is_set():
    outcome = attempt(at("tags", expand=expander(item_value_field="tag")), {"tags": ["a"]})
    assert "item_value_field wraps only the items" in outcome.err
    assert "set item_value_field" not in outcome.err


def test_a_record_too_deep_to_print_names_the_file_and_the_cause():
    outcome = attempt(at(), '{"a":' * 1020 + "1" + "}" * 1020)
    if outcome.status == 0:  # Newer Pythons can print it.
        assert outcome.out.count("{") == 1020
    else:
        assert outcome.err.startswith("page.json: error: A record is nested too deeply")


def test_the_schema_takes_the_place_of_the_records():
    body = {"data": [{"a": 1, "b": None, "c": [{"d": "x"}]}, {"a": "one", "c": None}]}
    assert json.loads(attempt(simple(at("data")), body, "--schema").out)["properties"] == {
        "a": {"type": ["number", "string", "null"]},
        "b": {},
        "c": {"type": ["array", "null"]},
    }


@pytest.mark.parametrize(
    ("key", "warnings"),
    [
        ("id", ["is missing or null in 1 of 4 records", "repeats in 1 of 4 records"]),
        (["id", "n"], ["is missing or null in 1 of 4 records"]),
        ([["n"], ["of", "id"]], ["is missing or null in 3 of 4 records"]),
        (["n"], []),
        ([], []),
    ],
)
def test_a_primary_key_that_would_lose_records_is_reported(key, warnings):
    body = [{"id": 1, "n": 1, "of": {"id": 1}}, {"id": 1, "n": 2}, {"id": 2, "n": 3}, {"n": 4}]
    said = attempt(manifest(stream(retriever(at()), primary_key=key)), body).err
    assert re.findall(r"warning: The primary_key \[.*?\] (.*?)\.", said) == warnings


def test_a_key_that_a_transformation_writes_is_checked_after_it():
    added = {"type": "AddFields", "fields": [{"path": ["key"], "value": "same"}]}
    whole = manifest(stream(retriever(at()), primary_key="key", transformations=[added]))
    assert "primary_key" not in attempt(whole, [{"a": 1}, {"a": 2}]).err
    assert "repeats in 1 of 2" in attempt(whole, [{"a": 1}, {"a": 2}], "--steps").err
