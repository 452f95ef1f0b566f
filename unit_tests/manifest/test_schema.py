"""The schema is complete, and the classes follow it."""

import inspect

import pytest
from jsonschema import Draft7Validator

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.manifest.schema import our_definitions, our_schema
from airbyte_cdk_ext.runtime.building.definitions import component_types

FIELDS = {
    f"{name}.{field}": schema
    for name, definition in our_definitions().items()
    for field, schema in definition.get("properties", {}).items()
}


def test_each_field_has_a_title_a_description_and_valid_examples():
    for name, schema in FIELDS.items():
        assert all(schema.get(key) for key in ("title", "description", "examples")), name
        validator = Draft7Validator({**schema, "definitions": our_schema()["definitions"]})
        examples = [each for each in schema["examples"] if "$ref" not in str(each)]
        assert all(map(validator.is_valid, examples)), name


@pytest.mark.parametrize("name", sorted(component_types()))
def test_each_field_is_an_argument_of_the_public_class(name):
    fields = our_definitions()[name]["properties"].keys() - {"type", "$parameters"}
    assert fields <= inspect.signature(getattr(ext, name)).parameters.keys()


@pytest.mark.parametrize(
    "name", ["CombinedExtractor", "DpathExtractor", "ParentFieldPath", "RecordExpander"]
)
def test_a_type_that_the_cdk_has_too_has_all_of_its_fields(name):
    stocks = versions.installed_schema()["definitions"].get(name)
    if stocks is None:
        pytest.skip("This CDK lacks it.")
    assert stocks["properties"].keys() - our_definitions()[name]["properties"].keys() == set()


def test_each_public_name_loads():
    assert [name for name in ext.__all__ if not hasattr(ext, name)] == []
