"""These fail when a release of the CDK moves something that `compat.py` relies on."""

import inspect

import pytest

from airbyte_cdk_ext import ModelToComponentFactory, compat
from unit_tests.helpers import CDK

OVERRIDDEN = {
    compat.SelectorHooks: ["_transform", "_normalize_by_schema"],
    compat.FactoryHooks: [
        "_create_component_from_model",
        "_create_nested_component",
        "_init_mappings",
    ],
    compat.SourceHooks: ["_pre_process_manifest", "_validate_source"],
    compat.YamlSourceHooks: ["_read_and_parse_yaml_file"],
}


@pytest.mark.parametrize(("hooks", "names"), OVERRIDDEN.items())
def test_each_overridden_method_is_still_there(hooks, names):
    assert [name for name in names if not hasattr(hooks.__base__, name)] == []


@pytest.mark.parametrize(
    ("function", "names"),
    [
        (
            compat._STOCK_PARENT_BUILDER,
            {"ModelToComponentFactory"},
        ),
        (compat.StockFactory.create_async_retriever, {"SimpleRetriever", "DpathExtractor"}),
        (compat.StockSource._pre_process_manifest, {"ManifestComponentTransformer"}),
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

    assert keywords(ModelToComponentFactory()) == keywords(compat.StockFactory())


def test_only_one_method_makes_a_new_factory():
    source = inspect.getsource(compat.StockFactory)
    assert source.count("= ModelToComponentFactory(") == 1


@pytest.mark.skipif(CDK < (7, 39), reason="Older CDKs have none of these.")
def test_the_newest_cdks_names_are_found():
    assert compat.PLACEHOLDER is not None
    assert compat._STOCK_READS_COUNT
    assert compat.UNTRUSTED
