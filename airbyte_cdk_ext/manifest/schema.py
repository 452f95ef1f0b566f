"""Our JSON schema, what the code derives from it, and merging it into the CDK's."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PACKAGE = Path(__file__).resolve().parents[1]
_DPATH_EXTRACTOR = {"$ref": "#/definitions/DpathExtractor"}


@cache
def our_schema() -> dict[str, Any]:
    # The wheel carries the folder inside the package; a checkout has it beside.
    folder = (
        _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"
    )
    return dict(yaml.load((folder / "extractors.yaml").read_bytes(), FAST_LOADER))


@cache
def our_definitions() -> dict[str, Any]:
    definitions = our_schema()["definitions"]
    return {name: each for name, each in definitions.items() if not each.get("defined_by_cdk")}


@cache
def component_types() -> frozenset[str]:
    return frozenset(name for name, each in our_definitions().items() if "properties" in each)


@cache
def extractor_types() -> tuple[str, ...]:
    return tuple(name for name in referred_to(our_schema()) if name in component_types())


@cache
def child_fields(type_name: str) -> dict[str, str | None]:
    """A component's fields that hold components, each with the type that may go unsaid there."""
    definitions, fields = our_schema()["definitions"], {}
    for name, field in definitions[type_name]["properties"].items():
        types = [each for each in referred_to(field) if "properties" in definitions[each]]
        if types:
            fields[name] = types[0] if len(types) == 1 else None
    return fields


def referred_to(schema: Mapping[str, Any]) -> list[str]:
    schema = schema.get("items", schema)
    choices = schema.get("anyOf") or schema.get("oneOf") or [schema]
    return [choice["$ref"].rpartition("/")[2] for choice in choices if "$ref" in choice]


def merged_with(cdk_schema: Mapping[str, Any]) -> dict[str, Any]:
    """The CDK's schema, with our definitions, and our extractors wherever it takes one."""
    definitions = {name: _widened(each) for name, each in cdk_schema["definitions"].items()}
    return {**cdk_schema, "definitions": definitions | our_definitions()}


def _widened(definition: dict[str, Any]) -> dict[str, Any]:
    if _DPATH_EXTRACTOR in definition.get("anyOf", ()):
        return {**definition, "anyOf": _with_ours_first(definition["anyOf"])}
    if "properties" not in definition:
        return definition
    fields = {name: _widened(field) for name, field in definition["properties"].items()}
    return {**definition, "properties": fields}


def _with_ours_first(choices: list[Any]) -> list[Any]:
    """First, since each choice that is tried in vain costs as much as the one that fits."""
    ours = [{"$ref": f"#/definitions/{name}"} for name in extractor_types()]
    return ours + [choice for choice in choices if choice not in ours]
