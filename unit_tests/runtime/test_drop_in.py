"""What a connector may do to stock's objects, it may do to ours."""

import copy

import pytest
from airbyte_cdk.sources.declarative import decoders
from airbyte_cdk.sources.declarative.decoders.composite_raw_decoder import JsonLineParser
from airbyte_cdk.sources.declarative.interpolation import InterpolatedString

import airbyte_cdk_ext as ext
from airbyte_cdk_ext import testing
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.offline import as_bytes, response_of
from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.decoding.decoders import JsonDecoder
from airbyte_cdk_ext.runtime.messages import ExtractionError
from airbyte_cdk_ext.runtime.page.page import page_of
from unit_tests.helpers import (
    STREAMING,
    at,
    build,
    child_of,
    combined,
    custom,
    expander,
    failure_of,
    families,
    ids,
    manifest,
    needs_gate,
    paged,
    read,
    refusal,
    retriever,
    routes,
    run,
    simple,
    stream,
)

BODY = {"data": [{"id": 1, "kids": [{"n": 1}]}]}


def test_a_subclass_with_its_own_constructor_reads_and_fails_like_any_other():
    whole = simple(custom("RecordExtractor", "OwnConstructor", field_path=["data"]))
    assert ids(read(whole, [BODY]).records) == [1]
    assert failure_of(whole, [{"date": []}]).startswith("A page lacks")


def test_the_branches_of_a_subclass_inherit_the_streams_decoder():
    union = custom("RecordExtractor", "OwnUnion", extractors=[combined(at("r", "a")), at("r", "b")])
    body = "<r><a><id>1</id></a><b><id>2</id></b></r>"
    assert ids(read(simple(union, decoder={"type": "XmlDecoder"}), [body]).records) == ["1", "2"]
    assert refusal(simple(union, decoder={"type": "CsvDecoder"})).message == STREAMING


class Stamping:
    def create_dpath_extractor(self, model, config, decoder=None, **kwargs):
        model.field_path = ["wrapper", *model.field_path]
        return super().create_dpath_extractor(model, config, decoder, **kwargs)


def source_with(factory_class):
    def source(**arguments):
        built = ext.ConcurrentDeclarativeSource(**arguments)
        built._constructor = factory_class(
            message_repository=built._constructor.get_message_repository()
        )
        return built

    return source


@pytest.mark.parametrize("base", [adapter.StockFactory, ext.ModelToComponentFactory])
def test_a_factory_subclass_builds_each_extractor_and_keeps_our_fields(base):
    source = source_with(type("Own", (Stamping, base), {}))
    kids = at("data", expand=expander("kids", item_index_field="i"))
    for extractor in (kids, combined(kids)):
        assert read(simple(extractor), [{"wrapper": BODY}], source).records == [{"n": 1, "i": 0}]
        assert 'stopped at "wrapper"' in failure_of(simple(extractor), [BODY], source)


def test_a_factory_subclass_builds_a_substreams_parent():
    calls = []

    def build_parent(self, model, config, **kwargs):
        calls.append(type(model).__name__)
        return getattr(super(own, self), versions.PARENT_BUILDER)(model, config, **kwargs)

    own = type("Own", (adapter.StockFactory,), {versions.PARENT_BUILDER: build_parent})
    parent = stream(retriever(at(expand=expander("ids", item_value_field="id")), "/top"), "top")
    api = routes(top={"ids": ["a"]}, items_a={"id": 1})
    got = read(manifest(child_of(parent, extractor=at())), api, source_with(own))
    assert (ids(got.records), set(calls)) == ([1], {"ParentStreamConfig"})


@pytest.mark.parametrize(
    ("option", "value", "record"),
    [
        ("remain_original_record", True, {"n": 1, "original_record": BODY["data"][0]}),
        ("merge_parent", True, {"id": 1, "n": 1}),
        ("parent_fields", [ext.ParentFieldPath(["id"], ["up"], {}, {})], {"n": 1, "up": 1}),
    ],
)
def test_an_option_set_after_construction_is_honoured(option, value, record):
    extractor = build(at("data", expand=expander("kids")))
    assert run(extractor, BODY) == [{"n": 1}]
    setattr(extractor.record_expander, option, value)
    assert run(extractor, BODY) == [record]


def test_a_new_decoder_on_the_carrier_is_used():
    carrier = ext.Extractor({}, {}, {"extractor": at("r")})
    assert run(carrier, {"r": {"id": 1}}) == [{"id": 1}]
    carrier.decoder = decoders.XmlDecoder({})
    assert run(carrier, "<r><id>2</id></r>") == [{"id": "2"}]


@pytest.mark.parametrize("decoder", [decoders.JsonDecoder({}), JsonDecoder({})])
def test_a_json_decoder_whose_inner_decoder_was_replaced_is_used(decoder):
    decoder._decoder = decoders.CompositeRawDecoder(JsonLineParser(), False)
    assert ids(run(ext.DpathExtractor([], {}, {}, decoder), '{"id": 1}\n{"id": 2}')) == [1, 2]


def test_our_json_decoder_equals_stocks():
    ours, stock = build(at()).decoder, decoders.JsonDecoder({})
    assert (ours == stock, stock == ours, ours == decoders.XmlDecoder({})) == (True, True, False)


def test_a_segment_that_ends_in_a_newline_is_the_key_without_it():
    assert ids(testing.extract(at("data\n"), BODY)) == [1]


def test_on_no_records_may_be_none():
    assert list(ext.RecordExpander(["kids"], {}, {}, on_no_records=None).expand_record({})) == []


@needs_gate
@pytest.mark.parametrize("name", ["OffsetIncrement", "PageIncrement"])
def test_our_strategies_by_class_name_need_no_flag_and_other_names_of_ours_do(name):
    def read_with(class_name):
        strategy = {"type": "CustomPaginationStrategy", "class_name": class_name, "page_size": 2}
        whole = simple(at("data", expand=expander("kids")), pagination=strategy)
        return read(whole, paged(families(3, 3), 2), **versions.UNTRUSTED)

    assert len(read_with(f"airbyte_cdk_ext.{name}").records) == 9
    with pytest.raises(Exception, match="AIRBYTE_ENABLE_UNSAFE_CODE"):
        read_with(f"airbyte_cdk_ext.runtime.building.carrier.{name}")


@pytest.mark.parametrize(
    "value", ["Lead", "airbyte_cdk_ext.Extractor", "airbyte_cdk_ext.PageIncrement"]
)
@pytest.mark.parametrize("name", ["class_name", "type", "definition", "build_context"])
def test_no_parameter_changes_which_component_is_built(name, value):
    extractor = at("data", expand=expander("kids", item_index_field="i"))
    its_retriever = retriever(extractor, pagination={"type": "OffsetIncrement", "page_size": 2})
    whole = manifest(stream(its_retriever, **{"$parameters": {name: value}}))
    records = read(whole, paged(families(3, 3), 2)).records
    assert (len(records), records[-1]) == (9, {"id": "2.2", "i": 2})


@pytest.mark.parametrize("option", ["item_index_field", "item_key_field"])
def test_a_label_named_value_is_refused_only_when_a_bare_item_is_met(option):
    inner = expander("tags")
    definition = at(expand=expander("*", record_expander=inner, **{option: "value"}))
    assert len(testing.extract(definition, {"a": [{"tags": [{"id": 1}]}]})) == 1
    with pytest.raises(ExtractionError, match=f"which {option} overwrites. Set item_value_field"):
        testing.extract(definition, {"a": [{"tags": ["x"]}]})


@pytest.mark.parametrize(
    ("options", "records"),
    [
        ({}, [{"n": 1}, None]),
        ({"skip_null_items": True}, [{"n": 1}]),
        ({"item_index_field": "i"}, [{"n": 1, "i": 0}, {"value": None, "i": 1}]),
        ({"each_match_is_item": True, "item_value_field": "v"}, [{"v": [{"n": 1}, None]}]),
        ({"merge_parent": True}, [{"id": 1, "n": 1}, {"id": 1, "value": None}]),
    ],
)
def test_an_option_that_the_direct_way_lacks_holds_when_set_between_pages(options, records):
    extractor = build(at("data", expand=expander("kids")))
    body = {"data": [{"id": 1, "kids": [{"n": 1}, None]}]}
    assert run(extractor, body) == [{"n": 1}, None]
    for name, value in options.items():
        setattr(extractor.record_expander, name, value)
    response = response_of(as_bytes(body))
    assert list(extractor.extract_records(response)) == records
    assert page_of(response).size(None) == (1 if "each_match_is_item" in options else 2)


def test_a_plan_is_made_once_and_again_when_a_list_changes_in_place():
    union = build(combined(at("a")))
    (branch,), body = union.extractors, {"a": [{"id": 1}], "b": [{"id": 2}]}
    assert (ids(run(union, body)), union.current_plan() is union.current_plan()) == ([1], True)
    branch._field_path[0] = InterpolatedString.create("b", parameters={})
    assert ids(run(union, body)) == [2]
    union.extractors.append(build(at("a")))
    assert ids(run(union, body)) == [2, 1]
    assert ids(run(copy.copy(union), body)) == [2, 1]
    branch.field_moves = [ext.FieldMove(source_path=["id"], record_path=["n"])]
    assert run(union, body) == [{"n": 2}, {"id": 1}]


def test_a_branch_that_never_runs_may_lack_its_config():
    definition = combined(at("a"), at("{{ config.no.key }}"), mode="first_match")
    assert ids(run(build(definition), {"a": [{"id": 1}]})) == [1]
    with pytest.raises(ValueError, match="cannot be rendered"):
        run(build(definition), {"a": []})
