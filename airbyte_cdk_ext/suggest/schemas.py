"""The JSON schema of some records, as the CDK infers it."""

from collections.abc import Iterable

from airbyte_cdk.utils.schema_inferrer import NoRequiredSchemaBuilder

from ..runtime.support import Json, JsonObject
from .conventions import is_id_or_date

# A manifest has a limit to its depth, and no destination types what lies this deep.
_DEEPEST = 10
# In a manifest, the CDK would act on these keys.
_RESERVED = ("$ref", "$parameters")


def schema_of(records: Iterable[Json]) -> JsonObject:
    """Not through `SchemaInferrer`, which forgets a field that is always null in the sample."""
    builder = NoRequiredSchemaBuilder()
    for record in records:
        builder.add_object(record)
    properties = _properties(builder.to_schema(), 0)
    return {"type": "object", "additionalProperties": True, "properties": properties}


def _properties(schema: JsonObject, depth: int) -> JsonObject:
    named = schema.get("properties", {}).items()
    return {str(key): _loosened(each, depth + 1) for key, each in named if key not in _RESERVED}


def _loosened(schema: JsonObject, depth: int) -> JsonObject:
    """One response cannot show that a value is never null, or what a null stands in for."""
    choices = schema.get("anyOf", [schema])
    kinds = {kind for each in choices for kind in _kinds_of(each)} - {"null"}
    loose: JsonObject = {"type": [*sorted(kinds), "null"]} if kinds else {}
    for each in choices if depth < _DEEPEST else ():
        if not all(map(is_id_or_date, properties := _properties(each, depth))):
            loose["properties"] = properties
        if "items" in each:
            loose["items"] = _loosened(each["items"], depth + 1)
    return loose


def _kinds_of(schema: JsonObject) -> list[str]:
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else list(kinds)
