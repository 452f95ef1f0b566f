"""A page of records that fit a stream's schema and cursor."""

from datetime import datetime, timedelta, timezone
from typing import Any

import orjson
from airbyte_cdk.sources.declarative.datetime.datetime_parser import DatetimeParser

from tools.benchmark.pages import Json

RECORDS = 100
_DEEPEST = 3
_FIRST_MOMENT = datetime(2024, 1, 2, tzinfo=timezone.utc)


def page_for(schema: Json, cursor: Json | None) -> bytes:
    records = [_object(schema, number, 0) for number in range(RECORDS)]
    if cursor:
        for number, record in enumerate(records):
            record.update(_cursor_field(cursor, _FIRST_MOMENT + timedelta(seconds=number)))
    return orjson.dumps({"data": records})


def _cursor_field(cursor: Json, moment: datetime) -> Json:
    name = cursor["cursor_field"]
    if "{{" in name:
        name = cursor.get("$parameters", {}).get("cursor_field", name)
    form = next(iter(cursor.get("cursor_datetime_formats", ())), cursor["datetime_format"])
    text = DatetimeParser().format(moment, form)
    return {name: int(text) if form in ("%s", "%ms") else text}


def _object(schema: Json, seed: int, depth: int) -> Json:
    """Below the top, every fourth field is null, as optional fields often are."""
    fields = (schema.get("properties") or {}) if depth < _DEEPEST else {}
    return {
        name: None if depth and n % 4 == 3 else _value(each, seed + n, depth + 1)
        for n, (name, each) in enumerate(fields.items())
    }


def _value(schema: Any, seed: int, depth: int) -> Any:
    if not isinstance(schema, dict):
        return None
    types = schema.get("type", [])
    types = [types] if isinstance(types, str) else types
    match next((each for each in types if each != "null"), "string"):
        case "object":
            return _object(schema, seed, depth)
        case "array":
            return [_value(schema.get("items") or {}, seed, depth + 1)] if depth < _DEEPEST else []
        case _ if schema.get("format") in ("date", "date-time"):
            return f"{_FIRST_MOMENT + timedelta(seconds=seed):%Y-%m-%dT%H:%M:%SZ}"
        case "integer":
            return int(_FIRST_MOMENT.timestamp()) + seed
        case "number":
            return seed + 0.5
        case "boolean":
            return seed % 2 == 1
    return f"text {seed}"
