"""When the closures run, and when stock's code does."""

import sys
import threading
from collections import Counter
from contextlib import contextmanager

import pytest
from airbyte_cdk.sources.declarative.interpolation import jinja
from airbyte_cdk.sources.declarative.transformations import AddFields, RemoveFields
from airbyte_cdk.sources.utils.transform import TransformConfig, TypeTransformer

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.runtime import known_code
from unit_tests.helpers import CDK, at, custom, manifest, read, retriever, stream
from unit_tests.pipeline.test_same_as_stock import ANY_OBJECT, selector_of

RECORDS = 40
# The heart of each of stock's steps: Jinja, dpath, jsonschema, the cursor and the message.
SLOW = {
    "render",
    "walk",
    "iter_errors",
    "_strptime",
    "literal_eval",
    "hash",
    "on_record",
}
ADD = {"type": "AddFields", "fields": [{"path": ["x"], "value": "{{ record.a }}"}]}
REMOVE = {"type": "RemoveFields", "field_pointers": [["a"]]}
STEPS = [
    {
        "type": "AddFields",
        "condition": "{{ record.get('data', {}).get('object') and record.type.endswith('.made') }}",
        "fields": [
            {
                "path": ["data", "object", "n"],
                "value": "{{ record.get('m', record['n']) | int }}",
                "value_type": "integer",
            },
            {"path": ["data", "object", "p"], "value": "{{ stream_partition.p }}-{{ config.key }}"},
        ],
    },
    {"type": "DpathFlattenFields", "field_path": ["data", "object"], "replace_record": True},
    {"type": "RemoveFields", "field_pointers": [["gone"], ["tags", "*", "id"], ["**", "link"]]},
    {"type": "RemoveFields", "field_pointers": [["**"]], "condition": "{{ property == '' }}"},
    {"type": "KeysToSnakeCase"},
]


@contextmanager
def counting_calls():
    calls = Counter()

    def note(frame, event, argument):
        if event == "call" and frame.f_code.co_name in SLOW:
            calls[frame.f_code.co_name] += 1

    threading.setprofile(note), sys.setprofile(note)
    try:
        yield calls
    finally:
        threading.setprofile(None), sys.setprofile(None)


def sync(count, steps):
    """The records of a stream that has every kind of step, and its calls of stock's slow code."""
    cursor = {
        "type": "DatetimeBasedCursor",
        "cursor_field": "updated_at",
        "datetime_format": "%Y-%m-%dT%H:%M:%SZ",
        "cursor_datetime_formats": ["%s", "%Y-%m-%d"],
        "start_datetime": "2020-01-01T00:00:00Z",
        # With partitions, the oldest CDK builds a whole cursor to check each record.
        "is_client_side_incremental": CDK >= (7, 39),
    }
    router = {"type": "ListPartitionRouter", "cursor_field": "p", "values": ["a"]}
    its_retriever = retriever(at(), record_filter="{{ record.n != 1 }}", partition_router=router)
    its_retriever["record_selector"]["schema_normalization"] = "Default"
    schema = {"type": "object", "properties": {"n": {"type": ["null", "string"]}}}
    loader = {"type": "InlineSchemaLoader", "schema": schema}
    whole = manifest(
        stream(its_retriever, transformations=steps, incremental_sync=cursor, schema_loader=loader)
    )
    inner = {
        "updatedAt": "2024-01-02T03:04:05Z",
        "gone": 1,
        "no": "",
        "tags": [{"id": 1, "link": 2}],
    }
    page = [{"type": "a.made", "n": n, "data": {"object": inner}} for n in range(count)]
    with counting_calls() as calls:
        return read(whole, [page], config={"key": "k"}).records, calls


def slow_calls_for_each_record(steps=STEPS):
    sync(2, steps)  # Fills the caches.
    (_, few), (records, many) = sync(2, steps), sync(2 + RECORDS, steps)
    assert records[-1] == {
        "updated_at": "2024-01-02T03:04:05Z",
        "tags": [{}],
        "n": "41",
        "p": "a-k",
    }
    return {name for name in SLOW if many[name] - few[name] >= RECORDS}


def test_the_common_steps_run_none_of_stocks_slow_code_and_a_custom_step_changes_nothing():
    assert slow_calls_for_each_record([custom("Transformation", "Idle"), *STEPS]) == set()


def test_the_variable_runs_stocks_steps(monkeypatch):
    monkeypatch.setenv("AIRBYTE_CDK_EXT_STOCK_STEPS", "true")
    assert slow_calls_for_each_record() == SLOW


def test_a_step_whose_code_has_changed_runs_on_stock(monkeypatch):
    monkeypatch.setattr(known_code, "is_known", lambda step: step != "RemoveFields")
    assert "walk" in (slow := slow_calls_for_each_record())
    assert "iter_errors" not in slow


@pytest.mark.parametrize("step", known_code.REPLACED)
def test_this_cdks_code_is_known(step):
    """When it fails: read what changed, adjust the closure, and add the checksum."""
    if step == "JsonItemsParser" and CDK < (7, 23):
        pytest.skip("This CDK lacks it.")
    assert known_code.checksum_of(step) in known_code.REPLACED[step].checksums


def through(its_selector, schema=ANY_OBJECT):
    return [r.data for r in its_selector.filter_and_transform([{"a": 1, "b": 2}], {}, schema)]


def test_a_later_change_to_a_step_is_honoured():
    its_selector = selector_of(ext.ModelToComponentFactory(), [ADD, REMOVE])
    add, remove = its_selector.transformations
    assert through(its_selector) == through(its_selector) == [{"b": 2, "x": 1}]
    remove.field_pointers[0][0] = "b"
    add._parsed_fields[0].path[0] = "y"
    assert through(its_selector) == [{"a": 1, "y": 1}]
    its_selector.transformations.pop()
    add.transform = lambda record, **arguments: record.update(own=True)
    assert through(its_selector) == [{"a": 1, "b": 2, "own": True}]


@pytest.mark.parametrize("stock", [AddFields, RemoveFields])
def test_a_subclass_of_a_step_runs_its_own_code(stock):
    own = type("Own", (stock,), {"transform": lambda self, record, **arguments: record.clear()})
    its_selector = selector_of(ext.ModelToComponentFactory(), [])
    its_selector.transformations = [own([], {})]
    assert through(its_selector) == [{}]


def test_a_later_change_to_the_schema_or_the_normaliser_is_honoured():
    its_selector = selector_of(ext.ModelToComponentFactory(), [], schema_normalization="Default")
    schema = {"properties": {"a": {"type": "string"}}}
    assert through(its_selector, schema) == [{"a": "1", "b": 2}]
    schema["properties"]["a"]["type"] = "boolean"
    assert repr(through(its_selector, schema)) == "[{'a': True, 'b': 2}]"
    its_selector.schema_normalization = TypeTransformer(TransformConfig.CustomSchemaNormalization)
    its_selector.schema_normalization.registerCustomTransform(lambda value, schema: "own")
    assert through(its_selector, schema) == [{"a": "own", "b": 2}]


def test_a_macro_that_a_connector_has_replaced_is_called_once_for_each_record(monkeypatch):
    step = {"type": "AddFields", "fields": [{"path": ["x"], "value": "{{ max(record.a, 5) }}"}]}
    its_selector, calls = selector_of(ext.ModelToComponentFactory(), [step]), []
    assert through(its_selector)[0]["x"] == through(its_selector)[0]["x"] == 5
    monkeypatch.setitem(
        jinja._ENVIRONMENT.globals, "max", lambda *values: calls.append(values) or 9
    )
    assert (through(its_selector)[0]["x"], calls) == (9, [(1, 5)])
