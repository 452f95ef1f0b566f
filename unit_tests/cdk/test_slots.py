"""Our extractors, in every place where the CDK takes one."""

import pytest

import airbyte_cdk_ext as ext
from airbyte_cdk_ext import testing
from airbyte_cdk_ext.cdk.mocked_sync import serving
from unit_tests.helpers import (
    FIRST_VALUE,
    STREAMING,
    UNION,
    VALUES,
    async_api,
    async_retriever,
    at,
    child_of,
    combined,
    copies,
    custom,
    expander,
    families,
    ids,
    manifest,
    paged,
    paginator,
    query,
    read,
    refusal,
    requester,
    retriever,
    routes,
    simple,
    stream,
)


@pytest.fixture(autouse=True)
def _no_wait_between_polls(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)


def test_an_async_retrievers_three_extractors():
    api = async_api(one={"values": [1, 2]}, two={"values": [3]})
    got = read(manifest(stream(async_retriever())), api)
    assert (ids(got.records), got.warnings) == ([1, 2, 3], [])


def test_an_async_download_is_paged_by_parents():
    its_retriever = async_retriever(
        download_extractor=at("data", expand=expander("kids")),
        download_paginator=paginator({"type": "OffsetIncrement", "page_size": 2}),
    )
    jobs, download = async_api(two={"data": []}), paged(families(5, 3), 2)
    got = read(
        manifest(stream(its_retriever)), lambda r: (download if r.path == "/one" else jobs)(r)
    )
    assert len(set(ids(got.records))) == len(got.records) == 15


def test_an_async_stream_drops_a_null_and_says_so():
    api = async_api(one={"data": [{"id": 1}, None]}, two={"data": [{"id": 2}]})
    got = read(manifest(stream(async_retriever(download_extractor=at("data")))), api)
    assert ids(got.records) == [1, 2]
    assert ["A null from field_path [data]" in warning for warning in got.warnings] == [True]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"download_decoder": {"type": "CsvDecoder"}}, STREAMING),
        ({"download_paginator": paginator({"type": "OffsetIncrement", "page_size": 2})}, UNION),
    ],
)
def test_the_guards_cover_an_async_download(fields, message):
    its_retriever = async_retriever(download_extractor=combined(at("a"), at("b")), **fields)
    assert refusal(manifest(stream(its_retriever))).message == message


def test_a_file_uploaders_target():
    uploader = {
        "type": "FileUploader",
        "requester": requester("/{{ download_target }}"),
        "download_target_extractor": FIRST_VALUE,
    }
    whole = manifest(stream(retriever(at("data")), file_uploader=uploader))
    api = routes(items={"data": [{"2024": "report"}]}, report="text")
    # The Builder's uploader writes no file.
    got = read(whole, api, emit_connector_builder_messages=True)
    assert [request.path for request in got.requests] == ["/items", "/report"]


def test_a_substreams_parent_and_grandparent():
    whole = manifest(child_of(child_of(stream(retriever(VALUES, "/top"), "top"), "middle")))
    bodies = {"top": ["a"], "middle_a": ["b", "c"], "items_b": [1], "items_c": [2]}
    got = read(whole, routes(**{path: {"values": values} for path, values in bodies.items()}))
    assert (sorted(ids(got.records)), got.warnings) == ([1, 2], [])


def test_the_parent_of_a_custom_router():
    child = child_of(stream(retriever(VALUES, "/top"), "top"))
    child["retriever"]["partition_router"] |= custom("PartitionRouter", "OwnRouter")
    got = read(manifest(child), routes(top={"values": ["a"]}, items_a={"values": [1]}))
    assert ids(got.records) == [1]


def test_the_guards_cover_a_substreams_parent():
    parent = stream(retriever(combined(at("a")), decoder={"type": "JsonlDecoder"}), "top")
    assert refusal(manifest(child_of(parent))).message == STREAMING


def test_a_dynamic_streams_resolver_and_template():
    def mapping(*path):
        value = "{{ components_values['id'] }}"
        return {"type": "ComponentMappingDefinition", "field_path": list(path), "value": value}

    path_in_template = ("retriever", "record_selector", "extractor", "record_expander")
    dynamic = {
        "type": "DynamicDeclarativeStream",
        "stream_template": stream(retriever(VALUES), "unnamed"),
        "components_resolver": {
            "type": "HttpComponentsResolver",
            "retriever": retriever(VALUES, "/names"),
            "components_mapping": [mapping("name"), mapping(*path_in_template, "item_value_field")],
        },
    }
    api = routes(names={"values": ["items"]}, items={"values": [7]})
    assert read(manifest(dynamic_streams=[dynamic]), api).records == [{"items": 7}]


def test_a_dynamic_schema():
    loader = {
        "type": "DynamicSchemaLoader",
        "retriever": retriever(FIRST_VALUE, "/fields"),
        "schema_type_identifier": {
            "type": "SchemaTypeIdentifier",
            "schema_pointer": ["all"],
            "key_pointer": ["id"],
        },
    }
    whole = manifest(stream(retriever(at()), schema_loader=loader))
    source = ext.ConcurrentDeclarativeSource(source_config=whole, config={})
    with serving([{"2024": {"all": [{"id": "colour"}]}}], testing.StreamRead()):
        assert list(source.streams({})[0].get_json_schema()["properties"]) == ["colour"]


def test_query_properties():
    endpoint = {
        "type": "PropertiesFromEndpoint",
        "property_field_path": ["id"],
        "retriever": retriever(VALUES, "/fields"),
    }
    its_retriever = retriever(at())
    properties = {"type": "QueryProperties", "property_list": endpoint}
    its_retriever["requester"]["request_parameters"] = {"fields": properties}
    got = read(
        manifest(stream(its_retriever)), routes(fields={"values": ["a", "b"]}, items={"id": 1})
    )
    assert query(got.requests[-1]) == {"fields": "a,b"}


@pytest.mark.parametrize("in_builder", [False, True])
def test_a_truncated_list_retriever(in_builder):
    fetching = expander(
        "kids",
        truncation_indicator_path=["more"],
        truncated_list_retriever=retriever(VALUES, "/kids/{{ stream_slice.parent_record.id }}"),
        parent_fields=copies(parent="id"),
    )
    api = routes(items=[{"id": 5, "more": True, "kids": [{"id": 1}]}], kids_5={"values": [1, 2]})
    got = read(simple(at(expand=fetching)), api, emit_connector_builder_messages=in_builder)
    assert got.records == [{"id": 1, "parent": 5}, {"id": 2, "parent": 5}]


def test_data_that_looks_like_an_extractor_stays_data():
    its_retriever = retriever(at())
    body = {"type": "RecordSelector", "extractor": at("x")}
    its_retriever["requester"] |= {"http_method": "POST", "request_body_json": body}
    assert read(manifest(stream(its_retriever)), [{"id": 1}]).requests[0].json() == body
