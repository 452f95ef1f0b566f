"""`try`: records on standard output, and how they were found on standard error."""

import gzip
import io
import json
from pathlib import Path

import pytest
from rich.console import Console

from airbyte_cdk_ext.cdk.offline import as_bytes
from airbyte_cdk_ext.cli.records import show_table
from unit_tests.commands import invoke
from unit_tests.helpers import (
    at,
    combined,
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
    assert (outcome.status, outcome.out) == (0, "")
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
