"""Given the same definitions and documents, we and stock find the same records."""

import inspect
import json

import dpath
import pytest
from airbyte_cdk.sources.declarative import extractors as stock
from airbyte_cdk.sources.declarative.models import declarative_component_schema as stock_models
from hypothesis import assume, given
from hypothesis import strategies as st

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.paths import compile_path
from unit_tests import strategies
from unit_tests.helpers import at, build, needs_stock_components, run


@pytest.fixture
def compared():
    """For each example, whether stock gave anything to compare with. Most examples must."""
    yield (outcomes := [])
    assert outcomes.count(True) > len(outcomes) / 2


def assert_same_records(definition, document, compared):
    model = getattr(stock_models, definition["type"])
    theirs = adapter.StockFactory().create_component(model, definition, {})
    body = json.dumps(document)
    try:
        expected = run(theirs, body)
    except (TypeError, ValueError, KeyError, IndexError, dpath.PathNotFound):
        compared.append(False)  # Where stock crashes there is nothing to match.
        return
    compared.append(True)
    assert run(build(definition), body) == expected


@given(strategies.paths(), strategies.documents)
def test_a_plain_path(compared, path, document):
    assert_same_records(at(*path), document, compared)


@needs_stock_components
@given(
    strategies.combinations(
        strategies.dpath_extractors(strategies.paths(), strategies.stock_expanders),
        mode=st.sampled_from(["union", "first_match"]),
    ),
    strategies.documents,
)
def test_expanders_and_combinations(compared, definition, document):
    assert_same_records(definition, document, compared)


@given(strategies.paths("**", "[ab]", "?", min_size=1), strategies.documents)
def test_a_path_matches_what_dpath_matches(path, document):
    assume(path.count("**") < 2 and isinstance(document, dict))
    glob = [int(segment) if segment in ("0", "-1") else segment for segment in path]
    assert compile_path(tuple(path)).find([document]) == dpath.values(document, glob)


def stock_class(name):
    from airbyte_cdk.sources.declarative.expanders import record_expander
    from airbyte_cdk.sources.declarative.extractors import combined_extractor

    return next(
        vars(m)[name] for m in (record_expander, combined_extractor, stock) if name in vars(m)
    )


@needs_stock_components
@pytest.mark.parametrize(
    "name", ["DpathExtractor", "RecordExpander", "ParentFieldPath", "CombinedExtractor"]
)
def test_positional_arguments_are_stocks(name):
    def positional(cls):
        parameters = inspect.signature(cls).parameters.values()
        return [(p.name, p.default is p.empty) for p in parameters if p.kind is not p.KEYWORD_ONLY]

    assert positional(getattr(ext, name)) == positional(stock_class(name))


@needs_stock_components
def test_stocks_components_and_enums_are_accepted():
    field = stock_class("ParentFieldPath")(["id"], ["owner"], {}, {})
    ours = ext.RecordExpander(
        ["kids"],
        {},
        {},
        on_no_records=stock_class("OnNoRecords").emit_parent,
        parent_fields=[field],
    )
    branches = [
        ext.DpathExtractor(["a"], {}, {}, record_expander=ours),
        ext.DpathExtractor(
            ["a"], {}, {}, record_expander=stock_class("RecordExpander")(["kids"], {}, {})
        ),
        stock_class("CombinedExtractor")(
            [stock.DpathExtractor(["b"], {}, {})], {}, "union", True, True
        ),
    ]
    extractor = ext.CombinedExtractor(branches, {}, stock_class("CombineMode").union)
    body = {"a": [{"id": 1, "kids": [{"k": 1}]}, {"id": 2}], "b": [None, {"id": 3}]}
    assert run(extractor, body) == [{"k": 1, "owner": 1}, {"id": 2}, {"k": 1}, {"id": 3}]


def test_stocks_model_class_builds_our_component():
    factory = ext.ModelToComponentFactory()
    built = factory.create_component(stock_models.DpathExtractor, at("data", "{{ 1 }}"), {})
    assert type(built) is ext.DpathExtractor
    assert [segment.eval({}) for segment in built._field_path] == ["data", 1]
