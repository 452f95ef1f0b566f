"""The protocol's commands, and `schema`."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import jsonschema
import pytest

from airbyte_cdk_ext import testing
from airbyte_cdk_ext.cdk.mocked_sync import serving
from examples import api
from unit_tests.commands import COMMAND, fork, invoke, manifest_text, run_forked, spawn
from unit_tests.helpers import (
    CDK,
    ROOT,
    STREAMING,
    at,
    child_of,
    combined,
    custom,
    manifest,
    on_the_newest_cdk,
    retriever,
    simple,
    stream,
)
from unit_tests.loopback import running

STRIPE = ROOT / "examples/stripe_invoice_lines.yaml"
READ = ("read", "--config", "config.json", "--catalog", "catalog.json")


@pytest.fixture(autouse=True)
def server(folder):
    with api.running() as running:
        Path("config.json").write_text(json.dumps({"base_url": running.url}), "utf-16")
        Path("catalog.json").write_text((ROOT / "examples/catalog.json").read_text(), "utf-8-sig")
        yield running


def messages(outcome, kind):
    return [each[kind] for each in map(json.loads, outcome.out.splitlines()) if kind in each]


def errors(outcome):
    return [trace["error"] for trace in messages(outcome, "trace") if "error" in trace]


def test_spec_check_and_discover_with_the_manifest_in_the_environment(monkeypatch):
    monkeypatch.setenv("AIRBYTE_CDK_EXT_MANIFEST", str(STRIPE))
    (spec,) = messages(fork("spec"), "spec")
    assert spec["connectionSpecification"]["required"] == ["base_url"]
    checked = fork("check", "--config", "config.json")
    assert messages(checked, "connectionStatus") == [{"status": "SUCCEEDED"}]
    (catalog,) = messages(fork("discover", "--config", "config.json"), "catalog")
    assert [each["name"] for each in catalog["streams"]] == ["invoice_lines"]


@on_the_newest_cdk
def test_read_resumes_from_its_state():
    first = spawn(*READ, "--manifest-path", STRIPE)
    assert (first.status, len(messages(first, "record"))) == (0, 9)
    Path("state.json").write_text(json.dumps(messages(first, "state")[-1:]))
    second = fork(*READ, "--manifest-path", STRIPE, "--state", "state.json")
    assert [record["data"]["id"] for record in messages(second, "record")] == ["il_50", "il_51"]


SHOP = ("read", "--manifest-path", ROOT / "examples/shop_orders.yaml", "--config", "config.json")


def counts_in(outcome):
    assert outcome.status == 0
    return Counter(record["stream"] for record in messages(outcome, "record"))


def test_read_takes_every_stream_or_those_named():
    assert counts_in(fork(*SHOP)) == {"orders": 4, "lines": 9, "refunds": 3}
    chosen = fork(*SHOP, "--stream", "refunds", "--stream", "orders")
    assert counts_in(chosen) == {"orders": 4, "refunds": 3}
    (error,) = errors(fork(*SHOP, "--stream", "line"))
    assert 'no stream "line". Did you mean "lines"?' in error["message"]
    assert "requires [base_url]" in errors(fork(*SHOP[:3]))[0]["message"]
    assert invoke(*SHOP, "--stream", "a", "--catalog", "catalog.json").status == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_read_resumes_from_its_own_output_even_if_that_was_cut(encoding):
    output = fork(*SHOP).out + '{"type":"STATE","state":{"type":"STR'
    Path("out.jsonl").write_text(output, encoding, newline="\r\n")
    assert counts_in(fork(*SHOP, "--state", "out.jsonl")) == {"orders": 1, "lines": 2, "refunds": 1}


def test_read_resumes_from_output_with_sorted_keys_and_other_line_ends():
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in fork(*SHOP).out.splitlines()]
    Path("out.jsonl").write_text("\n".join(lines), newline="\r")
    assert counts_in(fork(*SHOP, "--state", "out.jsonl")) == {"orders": 1, "lines": 2, "refunds": 1}


def test_a_state_whose_values_look_like_messages_is_still_a_state():
    states = [json.dumps(state | {"note": {"type": "LOG"}}) for state in last_states(fork(*SHOP))]
    Path("state.json").write_text("[\n" + ",\n".join(states) + "\n]")
    resumed = fork(*SHOP, "--state", "state.json")
    assert counts_in(resumed) == {"orders": 1, "lines": 2, "refunds": 1}


def test_the_output_keeps_the_states_of_streams_that_were_not_read():
    Path("first.jsonl").write_text(fork(*SHOP).out)
    Path("second.jsonl").write_text(fork(*SHOP, "--stream", "lines", "--state", "first.jsonl").out)
    third = fork(*SHOP, "--state", "second.jsonl")
    assert counts_in(third) == {"orders": 1, "lines": 2, "refunds": 1}


def test_a_state_that_no_stream_takes_gives_a_warning():
    Path("first.jsonl").write_text(fork(*SHOP).out.replace('"refunds"', '"refund"'))
    second = fork(*SHOP, "--state", "first.jsonl")
    assert counts_in(second)["refunds"] == 3
    (warning,) = (log["message"] for log in messages(second, "log") if log["level"] == "WARN")
    assert 'The state of "refund" is not used' in warning


def write_forum_manifest(server, extractor):
    whole = simple(extractor)
    whole["streams"][0]["retriever"]["requester"] |= {
        "url_base": server.url,
        "path": "/forum/comments",
    }
    Path("m.yaml").write_text(json.dumps(whole))


def test_on_a_terminal_a_read_ends_with_its_counts_and_warnings(server):
    write_forum_manifest(server, at("ordrs", on_missing_path="warn"))
    assert fork("read", "--manifest-path", "m.yaml").err == ""
    screen, terminal = os.openpty()
    with Path("out.jsonl").open("w") as out:
        assert run_forked(["read", "--manifest-path", "m.yaml"], out.fileno(), terminal) == 0
    lines = os.read(screen, 10_000).decode().splitlines()
    os.close(screen), os.close(terminal)
    assert lines[:2] == ["Stream  Records", "items         0"]
    assert (lines[2][:9], "[ordrs]" in " ".join(lines[2:])) == ("warning: ", True)


def last_states(outcome):
    states = messages(outcome, "state")
    return {state["stream"]["stream_descriptor"]["name"]: state for state in states}.values()


def test_a_stream_without_a_cursor_is_read_afresh_and_needs_no_config(server):
    write_forum_manifest(server, at("threads"))
    Path("out.jsonl").write_text(fork("read", "--manifest-path", "m.yaml").out)
    assert counts_in(fork("read", "--manifest-path", "m.yaml", "--state", "out.jsonl")) == {
        "items": 2
    }


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("m.yaml", None, "m.yaml: The file cannot be read: No such file or directory."),
        ("m.yaml", "a: [", "m.yaml:1:5: The file is not valid YAML"),
        (
            "m.yaml",
            manifest_text("type: DpathExtractor\nfield_path: data"),
            "m.yaml:14:23: error: field_path is a string, not a list. Write [data].",
        ),
        ("config.json", "{", "config.json:1:2: The file is not valid JSON"),
        ("config.json", "{}", "Config validation error: 'base_url' is a required property"),
        ("catalog.json", '{"streams": [{}]}', "catalog.json: The file is not a configured catalog"),
        ("state.json", '{"items": {}}', "state.json: The file is not the output of a read"),
        ("state.json", '{"a": {"type": "LOG"}}', "state.json: The file is not the output of"),
        ("state.json", '[\n{"type": "LOG"}\n]', "state.json: The file is not the output of"),
        ("state.json", '{"type": "STATE", "state": {}}', "state.json: The file is not the output"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_faulty_input_gives_a_short_error_in_both_places(file, content, message):
    Path("m.yaml").write_bytes(STRIPE.read_bytes())
    Path("state.json").write_text("[]")
    Path(file).unlink() if content is None else Path(file).write_text(content)
    outcome = fork(*READ, "--manifest-path", "m.yaml", "--state", "state.json")
    (error,) = errors(outcome)
    assert (outcome.status, error["failure_type"]) == (1, "config_error")
    assert error["message"].startswith(message)
    assert outcome.err == error["message"] + "\n"


def test_check_reports_a_guard_as_a_failed_connection_and_places_it():
    extractor = "{type: CombinedExtractor, extractors: [{type: TableExtractor}]}"
    Path("m.yaml").write_text(manifest_text(extractor, "decoder: {type: CsvDecoder}"))
    outcome = fork("check", "--config", "config.json", "--manifest-path", "m.yaml")
    assert (outcome.status, errors(outcome)[-1]["message"]) == (0, STREAMING)
    assert messages(outcome, "connectionStatus") == [{"status": "FAILED", "message": STREAMING}]
    assert outcome.err.startswith(f"m.yaml:13:12: error: {STREAMING}")


def zendesk_manifest(server, extractor):
    its_retriever = retriever(extractor, "/zendesk/api/v2/bans")
    its_retriever["requester"]["url_base"] = server.url
    whole = manifest(stream(its_retriever, "invoice_lines"))
    Path("m.yaml").write_text(json.dumps(whole))
    return "--manifest-path", "m.yaml"


def test_a_stream_that_fails_prints_no_traceback(server):
    outcome = fork(*READ, *zendesk_manifest(server, at("bans", on_missing_path="fail")))
    assert outcome.status == 1
    assert 'stopped at "bans"' in errors(outcome)[0]["message"]
    assert 'stopped at "bans"' in outcome.err


def test_a_components_file_runs_only_when_unsafe_code_is_allowed(server, monkeypatch):
    Path("components.py").write_bytes((ROOT / "unit_tests/components.py").read_bytes())
    own = custom("RecordExtractor", "", key="ip_address") | {"class_name": "components.Reversed"}
    arguments = (
        *READ,
        *zendesk_manifest(server, combined(own)),
        "--components-path",
        "components.py",
    )
    assert "set AIRBYTE_ENABLE_UNSAFE_CODE=true" in fork(*arguments).err
    monkeypatch.setenv("AIRBYTE_ENABLE_UNSAFE_CODE", "true")
    assert [record["data"]["id"] for record in messages(fork(*arguments), "record")] == [3, 1]


@on_the_newest_cdk
@pytest.mark.parametrize("arguments", [("schema",), (*READ, "--manifest-path", str(STRIPE))])
def test_a_closed_pipe_is_quiet(arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *arguments], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@on_the_newest_cdk
def test_help_does_not_import_the_cdk():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "try", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "click" in imports
    assert "airbyte_cdk" not in imports


def test_the_printed_schema_takes_our_types_and_checks_our_fields():
    validator = jsonschema.Draft7Validator(json.loads(invoke("schema").out))
    typed = {"type": "DeclarativeSource"}
    assert validator.is_valid(typed | simple({"type": "TableExtractor", "table_layout": "columns"}))
    assert not validator.is_valid(typed | simple({"type": "TableExtractor", "table_layout": "x"}))


@pytest.mark.parametrize("content", ["a: [", manifest_text("{type: DpathExtractor}")])
def test_check_reports_any_config_error_as_a_failed_connection(content):
    Path("m.yaml").write_text(content)
    outcome = fork("check", "--config", "config.json", "--manifest-path", "m.yaml")
    (status,) = messages(outcome, "connectionStatus")
    assert (outcome.status, status["status"], status["message"][:7]) == (0, "FAILED", "m.yaml:")


def test_the_platforms_log_level_acts_as_debug(monkeypatch):
    monkeypatch.setenv("LOG_LEVEL", "debug")
    outcome = fork("spec", "--manifest-path", "absent.yaml", may_show_traceback=True)
    assert "Traceback" in errors(outcome)[0]["stack_trace"]
    assert "Debug logs enabled" in fork("spec", "--manifest-path", STRIPE).out


def test_parameters_that_are_no_object_are_placed():
    Path("m.yaml").write_text(
        manifest_text("type: DpathExtractor\nfield_path: []\n$parameters: [1]")
    )
    outcome = fork(*READ, "--manifest-path", "m.yaml")
    assert outcome.err.startswith("m.yaml:15:11: error: $parameters is not an object.")


def served(whole, body, *arguments):
    Path("m.yaml").write_text(json.dumps(whole))
    with serving(lambda request: body, testing.StreamRead()):
        return fork(*arguments, "--manifest-path", "m.yaml")


def test_an_undecodable_byte_is_a_system_error_and_an_unbuildable_component_is_not():
    loader = {
        "type": "DynamicSchemaLoader",
        "retriever": retriever(at(), decoder={"type": "IterableDecoder"}),
        "schema_type_identifier": {"type": "SchemaTypeIdentifier", "key_pointer": ["record"]},
    }
    discover = "discover", "--config", "config.json"
    outcome = served(manifest(stream(retriever(at()), schema_loader=loader)), b"\xff", *discover)
    assert [error["failure_type"] for error in errors(outcome)] == ["system_error"]
    pagination = {"type": "CursorPagination", "cursor_value": "{{ response.next }}"}
    outcome = served(
        simple(at(), pagination=pagination, decoder={"type": "CsvDecoder"}), b"", *discover
    )
    assert [error["failure_type"] for error in errors(outcome)] == ["config_error"]


def test_a_long_integer_reaches_the_protocol_message():
    outcome = served(manifest(stream(retriever(at()), "invoice_lines")), {"wei": 10**27 + 1}, *READ)
    assert [record["data"] for record in messages(outcome, "record")] == [{"wei": 10**27 + 1}]


@pytest.mark.skipif(CDK < (7, 0), reason="This CDK crashes on such a state by itself.")
def test_an_incremental_child_of_a_parent_without_a_cursor_resumes_even_after_a_failure(folder):
    since = {"type": "RequestOption", "inject_into": "request_parameter", "field_name": "since"}
    cursor = {"type": "DatetimeBasedCursor", "cursor_field": "y", "datetime_format": "%Y"}
    child = child_of(stream(retriever(at("data"), "/top"), "top"), extractor=at("data"))
    child["incremental_sync"] = cursor | {"start_datetime": "2000", "start_time_option": since}
    child["retriever"]["partition_router"]["parent_stream_configs"][0]["incremental_dependency"] = (
        True
    )
    with running(lambda call: {"data": [{"id": 1, "y": "2009"}]}) as api:
        text = json.dumps(manifest(child)).replace("https://api.test", api.url)
        Path("m.json").write_text(text)
        Path("bad.json").write_text(text.replace('"%Y"', '"%d"'))
        Path("1.jsonl").write_text(fork("read", "--manifest-path", "m.json").out)
        failed = fork("read", "--manifest-path", "bad.json", "--state", "1.jsonl")
        Path("2.jsonl").write_text(failed.out)
        assert fork("read", "--manifest-path", "m.json", "--state", "2.jsonl").status == 0
    sent = [call.query["since"] for call in api.calls if call.query]
    assert (failed.status, sent) == (1, ["2000", "2009"])
