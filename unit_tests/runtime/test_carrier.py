"""Our components inside an unmodified stock source, through `class_name`."""

import pytest

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.runtime import adapter
from unit_tests.helpers import (
    STREAMING,
    UNION,
    at,
    combined,
    copies,
    expander,
    failure_of,
    families,
    ids,
    manifest,
    paged,
    read,
    refusal,
    retriever,
    simple,
    stream,
)

STOCK = versions.StockSource


def carrier(extractor):
    return {
        "type": "CustomRecordExtractor",
        "class_name": "airbyte_cdk_ext.Extractor",
        "definition": {"extractor": extractor},
    }


def strategy(name, **fields):
    return {"type": "CustomPaginationStrategy", "class_name": f"airbyte_cdk_ext.{name}", **fields}


@pytest.mark.parametrize("source", [STOCK, ext.ConcurrentDeclarativeSource])
@pytest.mark.parametrize("name", ["OffsetIncrement", "PageIncrement"])
def test_pages_are_counted_by_parents(name, source):
    extractor = carrier(at("data", expand=expander("kids", parent_fields=copies(parent="id"))))
    got = read(
        simple(extractor, pagination=strategy(name, page_size=2)), paged(families(10, 3), 2), source
    )
    assert (len(set(ids(got.records))), len(got.requests), got.warnings) == (30, 6, [])
    assert got.records[-1] == {"id": "9.2", "parent": 9}


def test_parameters_the_config_and_the_streams_decoder_reach_the_definition():
    extractor = carrier(at("{{ parameters.root }}", expand=expander("{{ config.list }}")))
    its_retriever = retriever(extractor, decoder={"type": "XmlDecoder"})
    whole = manifest(stream(its_retriever, **{"$parameters": {"root": "order"}}))
    got = read(whole, ["<order><line><id>1</id></line></order>"], STOCK, {"list": "line"})
    assert got.records == [{"id": "1"}]


@pytest.mark.parametrize("in_builder", [False, True])
def test_the_streaming_guard(in_builder):
    whole = simple(carrier(combined(at("a"))), decoder={"type": "JsonlDecoder"})
    assert (
        refusal(whole, source=STOCK, emit_connector_builder_messages=in_builder).message
        == STREAMING
    )


def test_the_union_guard_and_page_items_path_lifting_it():
    union, offsets = combined(at("data"), at("extra")), strategy("OffsetIncrement", page_size=2)
    assert refusal(simple(carrier(union), pagination=offsets), source=STOCK).message == UNION

    whole = simple(carrier(union | {"page_items_path": ["data"]}), pagination=offsets)
    api = paged(families(3, 0), 2, lambda page: {"data": page, "extra": [{"id": "x"}]})
    assert ids(read(whole, api, STOCK).records) == [0, 1, "x", 2, "x"]


def test_a_wrong_path_fails():
    whole = simple(carrier(at("date")))
    assert 'Did you mean "data"?' in failure_of(whole, [{"data": [{"id": 1}]}], STOCK)


def test_importing_us_changes_nothing_in_stock():
    assert read(simple(at("2024")), [{"2024": [{"id": 1}]}], STOCK).warnings == []
    built = STOCK(source_config=simple(at()), config={})._constructor
    assert type(built) is adapter.StockFactory
