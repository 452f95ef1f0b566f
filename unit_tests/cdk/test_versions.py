"""These fail when a release of the CDK moves something that `versions.py` relies on."""

import inspect

import pytest

from airbyte_cdk_ext import ModelToComponentFactory
from airbyte_cdk_ext.cdk import versions
from unit_tests.helpers import CDK

OVERRIDDEN = {
    versions.SelectorHooks: ["_transform", "_normalize_by_schema"],
    versions.FactoryHooks: [
        "_create_component_from_model",
        "_create_nested_component",
        "_init_mappings",
    ],
    versions.SourceHooks: ["_pre_process_manifest", "_validate_source"],
    versions.YamlSourceHooks: ["_read_and_parse_yaml_file"],
}


@pytest.mark.parametrize(("hooks", "names"), OVERRIDDEN.items())
def test_each_overridden_method_is_still_there(hooks, names):
    assert [name for name in names if not hasattr(hooks.__base__, name)] == []


@pytest.mark.parametrize(
    ("function", "names"),
    [
        (
            versions._STOCK_PARENT_BUILDER,
            {"ModelToComponentFactory"},
        ),
        (versions.StockFactory.create_async_retriever, {"SimpleRetriever", "DpathExtractor"}),
        (versions.StockSource._pre_process_manifest, {"ManifestComponentTransformer"}),
    ],
)
def test_each_replaced_global_is_still_read(function, names):
    def globals_of(code):
        inner = (globals_of(each) for each in code.co_consts if inspect.iscode(each))
        return set(code.co_names).union(*inner)

    assert names <= globals_of(function.__code__)


def test_each_builder_declares_stocks_keyword_arguments():
    def keywords(factory):
        builders = factory.PYDANTIC_MODEL_TO_CONSTRUCTOR.items()
        return {model: inspect.getfullargspec(build).kwonlyargs for model, build in builders}

    assert keywords(ModelToComponentFactory()) == keywords(versions.StockFactory())


def test_only_one_method_makes_a_new_factory():
    source = inspect.getsource(versions.StockFactory)
    assert source.count("= ModelToComponentFactory(") == 1


@pytest.mark.skipif(CDK < (7, 39), reason="Older CDKs have none of these.")
def test_the_newest_cdks_names_are_found():
    assert versions.PLACEHOLDER is not None
    assert versions._STOCK_READS_COUNT
    assert versions.UNTRUSTED
