"""Our JSON schema, what the code derives from it, and merging it into the CDK's."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import yaml

from ..runtime.building.definitions import extractor_types
from ..runtime.values import Json, JsonObject

FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PACKAGE = Path(__file__).resolve().parents[1]
_DPATH_EXTRACTOR = {"$ref": "#/definitions/DpathExtractor"}


@cache
def our_schema() -> JsonObject:
    # The wheel carries the folder inside the package; a checkout has it beside.
    folder = (
        _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"
    )
    return dict(yaml.load((folder / "extractors.yaml").read_bytes(), FAST_LOADER))


@cache
def our_definitions() -> JsonObject:
    definitions = our_schema()["definitions"]
    return {name: each for name, each in definitions.items() if not each.get("defined_by_cdk")}


def merged_with(cdk_schema: Mapping[str, Json]) -> JsonObject:
    """The CDK's schema, with our definitions, and our extractors wherever it takes one."""
    definitions = {name: _widened(each) for name, each in cdk_schema["definitions"].items()}
    for name, addition in our_schema()["additions"].items():
        fields = definitions[name]["properties"] | addition["properties"]
        definitions[name] = {**definitions[name], "properties": fields}
    return {**cdk_schema, "definitions": definitions | our_definitions()}


def _widened(definition: JsonObject) -> JsonObject:
    if _DPATH_EXTRACTOR in definition.get("anyOf", ()):
        return {**definition, "anyOf": _with_ours_first(definition["anyOf"])}
    if "properties" not in definition:
        return definition
    fields = {name: _widened(field) for name, field in definition["properties"].items()}
    return {**definition, "properties": fields}


def _with_ours_first(choices: list[Json]) -> list[Json]:
    """Our types come first, since a choice that fails takes as long as the one that fits."""
    ours = [{"$ref": f"#/definitions/{name}"} for name in extractor_types()]
    return ours + [choice for choice in choices if choice not in ours]
