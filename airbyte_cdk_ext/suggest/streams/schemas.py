"""The JSON schema of some records.

It lists only top-level fields. Some destinations drop the fields that a nested object's schema
leaves out, but keep the whole object when its schema lists none.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from ...runtime.support import Json, JsonObject
from ..words import is_id_word

# In a manifest, the CDK would act on these keys.
_RESERVED = ("$ref", "$parameters")
_TYPE_NAMES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_DATE = r"[1-9]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIME = r"T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?"
_FORMATS = (
    (re.compile(rf"{_DATE}{_TIME}(Z|[+-]\d\d:?\d\d)"), {"format": "date-time"}),
    (
        re.compile(_DATE + _TIME),
        {"format": "date-time", "airbyte_type": "timestamp_without_timezone"},
    ),
    (re.compile(_DATE), {"format": "date"}),
)
_LARGEST_INTEGER = 2**63 - 1


def columns_of(records: Iterable[JsonObject]) -> dict[str, list[Json]]:
    """For each top-level field, its values."""
    columns = defaultdict(list)
    for record in records:
        for name, value in record.items():
            columns[name].append(value)
    return dict(columns)


def schema_of(columns: dict[str, list[Json]], key_fields: Collection[str] = ()) -> JsonObject:
    properties = {
        str(name): _schema_of_column(values, is_id=name in key_fields or is_id_word(str(name)))
        for name, values in columns.items()
        if name not in _RESERVED
    }
    return {"type": "object", "additionalProperties": True, "properties": properties}


def _schema_of_column(values: list[Json], is_id: bool) -> JsonObject:
    """Any field may be null one day, and any number but an id may have a fraction."""
    types = set(map(type, values)) - {type(None)}
    if not types:
        return {}
    if (
        types == {int}
        and is_id
        and max(map(abs, filter(None, values)), default=0) <= _LARGEST_INTEGER
    ):
        return {"type": ["integer", "null"]}
    schema = {"type": [*sorted({_TYPE_NAMES.get(each, "string") for each in types}), "null"]}
    if types == {str}:
        texts = [each for each in values if each is not None]
        return schema | next(
            (each for form, each in _FORMATS if all(map(form.fullmatch, texts))), {}
        )
    return schema
