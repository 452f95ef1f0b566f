"""One selector, built by stock and by us: the same records, order, types, aliasing and errors."""

import copy
import datetime
import re
from random import Random

import pytest
from airbyte_cdk.sources.declarative.datetime.datetime_parser import DatetimeParser
from airbyte_cdk.sources.declarative.models import declarative_component_schema as stock_models
from airbyte_cdk.sources.types import StreamSlice
from hypothesis import given
from hypothesis import strategies as st

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk import cursors, versions
from airbyte_cdk_ext.cdk.mocked_sync import collecting_warnings
from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.building.definitions import Transformer
from unit_tests.helpers import at, containers_in, manifest, read, retriever, selector, stream
from unit_tests.pipeline import generators

RANDOMS = st.randoms(use_true_random=True)
CONFIG = {"a": "1,2", "key": "b"}
ANY_OBJECT = {"type": "object"}


def selector_of(factory, steps, **fields):
    def built(definition, **arguments):
        model = getattr(stock_models, definition["type"])
        typed = Transformer().propagate_types_and_parameters("", definition, {})
        return factory.create_component(model, typed, CONFIG, **arguments)

    return built(selector(at(), **fields), name="items", transformations=list(map(built, steps)))


def aliasing(values):
    numbers = {}
    return [numbers.setdefault(id(each), len(numbers)) for each in containers_in(values)]


def outcome(its_selector, records, schema):
    """Each record is a page of its own, so that an error hides none of the others."""
    records, schema, results, warnings = copy.deepcopy(records), copy.deepcopy(schema), [], []
    its_slice = StreamSlice(partition={"id": "007"}, cursor_slice={}, extra_fields={"e": [1]})
    with collecting_warnings(warnings):
        for record in records:
            said = len(warnings)
            try:
                results.append(
                    [
                        r.data
                        for r in its_selector.filter_and_transform([record], {}, schema, its_slice)
                    ]
                )
            except Exception as error:
                results.append(f"{type(error).__name__}: {error}")
                # How far a step had got before it failed the stream does not matter.
                record.clear()
                del warnings[said:]
    text = repr((results, records, warnings))
    return re.sub(r"0,?x[0-9a-f,]+", "", text), aliasing(
        [results, records, CONFIG, its_slice.extra_fields]
    )


def assert_same(random, steps=(), schema=ANY_OBJECT, **fields):
    records = [generators.record(random) for _ in range(8)]
    ours, stock = (
        outcome(selector_of(factory(), steps, **fields), records, schema)
        for factory in (ext.ModelToComponentFactory, adapter.StockFactory)
    )
    assert ours == stock, (steps, fields, schema)


@pytest.mark.parametrize("step", ["add_fields", "remove_fields", "flatten_fields"])
@given(RANDOMS)
def test_one_transformation(step, random):
    assert_same(random, [getattr(generators, step)(random)])


@given(RANDOMS)
def test_a_filter(random):
    assert_same(
        random, record_filter={"type": "RecordFilter", "condition": generators.template(random)}
    )


@given(RANDOMS)
def test_normalisation_and_its_warnings(random):
    properties = {key: generators.schema(random, 2) for key in generators.KEYS}
    assert_same(
        random, schema={"type": "object", "properties": properties}, schema_normalization="Default"
    )


@given(RANDOMS, st.booleans())
def test_several_steps_in_either_order(random, transforms_first):
    assert_same(
        random,
        [generators.transformation(random) for _ in range(3)],
        random.choice([{}, generators.schema(random)]),
        record_filter={"type": "RecordFilter", "condition": "{{ record.a != none }}"},
        transform_before_filtering=transforms_first,
        schema_normalization="Default",
    )


@pytest.mark.parametrize("value_type", [None, "string", "number", "integer", "boolean"])
def test_every_awkward_value_through_add_fields(value_type):
    field = {"path": ["out"], "value": "{{ record.a }}", "value_type": value_type}
    steps = [{"type": "AddFields", "fields": [field]}]
    records = [{"a": v} for each in generators.SCALARS for v in (each, [each], {"k": each})] + [{}]
    ours, stock = (
        outcome(selector_of(factory(), steps), records, ANY_OBJECT)
        for factory in (ext.ModelToComponentFactory, adapter.StockFactory)
    )
    assert ours == stock


FORMATS = [
    *[
        "%s",
        "%ms",
        "%s_as_float",
        "%epoch_microseconds",
        "%Y-%m-%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%b %d %Y",
    ],
    *["%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%dT%H:%M:%S.%f%z", "%Y-%m-%d %H:%M:%S"],
    *[
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%dT%H:%M:%S.%_msZ",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y%m%d%H%M%S%f",
    ],
]
ZONES = [datetime.timezone(datetime.timedelta(minutes=minutes)) for minutes in (0, 0, 330, -480)]


def timestamp(random, formats):
    when = datetime.datetime.fromtimestamp(1.7e9 + random.random() * 1e8, random.choice(ZONES))
    text = DatetimeParser().format(when, random.choice(formats))
    if random.random() < 0.5:
        return int(text) if text.isdigit() and random.random() < 0.5 else text
    position, put = random.randrange(len(text) + 1), random.choice([*"069 :tzZ-+٣", "", "", "00"])
    return text[:position] + put + text[position + random.randint(0, 1) :]


def parsed(converter, value):
    try:
        return repr(converter.parse_timestamp(value))
    except (ValueError, OverflowError, OSError, TypeError) as error:
        return repr(error)


@given(RANDOMS)
def test_a_cursors_value_is_parsed_as_stock_parses_it(random):
    *inputs, own = random.sample(FORMATS, 3)
    ours, stock = (
        cls(own, list(inputs)) for cls in (cursors._Converter, cursors._Converter.__base__)
    )
    for value in [*(timestamp(random, [*inputs, own]) for _ in range(30)), 1.5, True, ""]:
        shorter = cursors.in_microseconds(value)  # Stock cannot read more decimals.
        assert parsed(ours, value) == parsed(stock, shorter), (inputs, own, value)


@pytest.mark.parametrize("form", FORMATS)
def test_a_sync_ends_in_stocks_state(form):
    random = Random(form)
    partitions = {"type": "ListPartitionRouter", "cursor_field": "p", "values": ["a", "b"]}
    router = {"partition_router": partitions} if FORMATS.index(form) % 2 else {}
    cursor = {
        "type": "DatetimeBasedCursor",
        "cursor_field": "at",
        "datetime_format": form,
        "start_datetime": {"datetime": "2024-06-01", "datetime_format": "%Y-%m-%d"},
        "end_datetime": {"datetime": "2026-06-01", "datetime_format": "%Y-%m-%d"},
        "is_client_side_incremental": True,
    }
    when = [
        datetime.datetime.fromtimestamp(1.7e9 + random.random() * 1e8, ZONES[0]) for _ in range(20)
    ]
    page = [{"at": DatetimeParser().format(each, form), "n": n} for n, each in enumerate(when)]
    its_retriever = retriever(at(), record_filter="{{ record.n != 3 }}", **router)
    whole = manifest(stream(its_retriever, incremental_sync=cursor))

    def sync(source):
        got = read(whole, lambda request: [*page, {"n": 99}], source)
        got.state.pop("lookback_window", None)  # How long the sync took.
        return sorted(got.records, key=str), got.state, sorted(set(got.warnings))

    ours = sync(ext.ConcurrentDeclarativeSource)
    assert ours == sync(versions.StockSource)
    assert 0 < len(ours[0]) < 20 * (1 + bool(router))
