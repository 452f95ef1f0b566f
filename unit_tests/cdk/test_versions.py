"""These fail when a release of the CDK moves something that `cdk/` or the adapter relies on."""

import dis
import inspect
import os
from itertools import pairwise
from unittest.mock import patch

import pytest
from airbyte_cdk.sources.declarative.concurrent_declarative_source import TestLimits
from airbyte_cdk.sources.declarative.decoders import JsonDecoder, XmlDecoder
from airbyte_cdk.sources.declarative.parsers.manifest_component_transformer import (
    ManifestComponentTransformer,
)
from airbyte_cdk.sources.declarative.parsers.manifest_reference_resolver import (
    ManifestReferenceResolver,
)

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.selector import RecordSelector
from airbyte_cdk_ext.cdk.sharing.client import SharingClient
from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.building.definitions import Transformer
from unit_tests.helpers import (
    CDK,
    ROOT,
    UNION,
    at,
    combined,
    load_yaml,
    manifest,
    refusal,
    retriever,
    stream,
)

OVERRIDDEN = {
    SharingClient: ["_send_with_retry"],
    RecordSelector: ["_transform", "_normalize_by_schema"],
    ext.ModelToComponentFactory: [
        "_create_component_from_model",
        "_create_nested_component",
        "_init_mappings",
        versions.PARENT_BUILDER,
    ],
    ext.ConcurrentDeclarativeSource: ["_pre_process_manifest", "_validate_source"],
    ext.YamlDeclarativeSource: ["_read_and_parse_yaml_file"],
}


@pytest.mark.parametrize(("ours", "names"), OVERRIDDEN.items())
def test_each_overridden_method_is_still_there(ours, names):
    assert [name for name in names if not hasattr(ours.__bases__[0], name)] == []


def globals_of(code):
    inner = (globals_of(each) for each in code.co_consts if inspect.iscode(each))
    return set(code.co_names).union(*inner)


@pytest.mark.parametrize(
    ("function", "names"),
    [
        (getattr(adapter.StockFactory, versions.PARENT_BUILDER), {"ModelToComponentFactory"}),
        (
            adapter.StockFactory.create_async_retriever,
            {"AsyncRetriever", "SimpleRetriever", "DpathExtractor"},
        ),
        (versions.StockSource._pre_process_manifest, {"ManifestComponentTransformer"}),
        (ManifestComponentTransformer.propagate_types_and_parameters, {"copy", "deepcopy"}),
    ],
)
def test_each_replaced_global_is_still_read(function, names):
    assert names <= globals_of(function.__code__)


def test_each_builder_declares_stocks_keyword_arguments():
    def keywords(factory):
        builders = factory.PYDANTIC_MODEL_TO_CONSTRUCTOR.items()
        return {model: inspect.getfullargspec(build).kwonlyargs for model, build in builders}

    assert keywords(ext.ModelToComponentFactory()) == keywords(adapter.StockFactory())


def test_only_the_parent_builder_can_make_a_new_factory():
    methods = inspect.getmembers(adapter.StockFactory, inspect.isfunction)

    def constructs_one(code):
        """It loads the class for something other than one of its static methods."""
        pairs = pairwise(dis.get_instructions(code))
        return any(map(constructs_one, filter(inspect.iscode, code.co_consts))) or any(
            first.argval == "ModelToComponentFactory"
            and not hasattr(adapter.StockFactory, str(then.argval))
            for first, then in ((a, b) for a, b in pairs if b.opname != "EXTENDED_ARG")
        )

    assert [name for name, f in methods if constructs_one(f.__code__)] == [versions.PARENT_BUILDER]


def test_a_guard_sees_through_both_of_the_cdks_decorators():
    """The Builder's limits wrap the paginator, and a data feed wraps the strategy."""
    cursor = {
        "type": "DatetimeBasedCursor",
        "cursor_field": "at",
        "datetime_format": "%Y",
        "start_datetime": "2020",
        "is_data_feed": True,
    }
    pagination = {"type": "OffsetIncrement", "page_size": 2}
    its_retriever = retriever(combined(at("a"), at("b")), pagination=pagination)
    whole = manifest(stream(its_retriever, incremental_sync=cursor))
    assert refusal(whole, limits=TestLimits()).message == UNION


def test_a_json_decoders_inner_decoder_is_still_found():
    decoder = JsonDecoder({})
    assert adapter.has_default_parser(decoder)
    decoder._decoder = XmlDecoder({})
    assert not adapter.has_default_parser(decoder)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.yaml")), ids=lambda path: path.stem)
def test_parameters_are_passed_down_as_stock_passes_them(path):
    parameters = {"name": "x", "list": [{"type": "A", "in": [1]}], "one": {"type": "B"}}
    whole = ManifestReferenceResolver().preprocess_manifest(load_yaml(path.read_bytes()))
    whole["$parameters"], before = parameters, repr(whole | {"$parameters": parameters})
    ours = Transformer().propagate_types_and_parameters("", whole, {})
    with patch.dict(os.environ, AIRBYTE_CDK_EXT_STOCK_STEPS="true"):
        assert repr(ours) == repr(Transformer().propagate_types_and_parameters("", whole, {}))
    assert repr(whole) == before
    assert ours["list"] is not ours["check"]["list"]


@pytest.mark.skipif(CDK < (7, 39), reason="Older CDKs have none of these.")
def test_the_newest_cdks_names_are_found():
    assert adapter.PLACEHOLDER is not None
    assert adapter.STOCK_READS_COUNT
    assert versions.UNTRUSTED
