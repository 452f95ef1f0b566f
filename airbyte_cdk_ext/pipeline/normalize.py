"""`schema_normalization: Default`, as a converter that is built once for a schema.

It skips each value that already has its type. Stock's own function converts the other values.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from jsonschema import Draft7Validator

from ..runtime.values import Json, JsonObject, copy_json
from . import Unsure

_NULL = type(None)
_TYPES: dict[str, set[type]] = {
    "array": {list},
    "boolean": {bool},
    "integer": {int},
    "null": {_NULL},
    "number": {int, float},
    "object": {dict},
    "string": {str},
}
_is_type = Draft7Validator.TYPE_CHECKER.is_type
Convert = Callable[[Json, Json], Json]


class Mismatch(NamedTuple):
    """A value that no conversion gave its type, under the names that jsonschema's errors use."""

    path: tuple[Json, ...]
    instance: Json
    validator_value: Json


class Normalizer:
    """One part of a schema. Building raises Unsure for a schema that is more than plain types."""

    def __init__(self, schema: Json, convert: Convert, position: int = 0) -> None:
        if type(schema) is not dict or "$ref" in schema:
            raise Unsure
        self._schema, self._convert, self._position = schema, convert, position
        self._types = _type_names(schema)
        properties = schema.get("properties", {})
        # Older CDKs take these two for keywords, even as the names of properties.
        if type(properties) is not dict or "definitions" in properties or "$schema" in properties:
            raise Unsure
        self._properties = {
            name: self._part(each, number) for number, (name, each) in enumerate(properties.items())
        }
        self._items = self._part(schema["items"], 0) if "items" in schema else None
        names = _TYPES if self._types is None else self._types
        targets = [name for name in names if name != "null"]
        self._takes_objects, self._takes_lists = "object" in names, "array" in names
        # Stock converts only where there is one type besides null, and never to an object.
        self._keeps_objects = len(targets) != 1 or targets[0] in ("object", "array")
        self._settled = self._settled_types(names, targets)
        self._settled_by_name = {name: part._settled for name, part in self._properties.items()}

    def normalize(self, value: Json) -> Sequence[Mismatch]:
        """Converts what the value holds, in place."""
        if type(value) is dict and self._takes_objects:
            return self._normalize_fields(value)
        own = () if type(value) is list and self._takes_lists else self._own_mismatch(value)
        if isinstance(value, dict) and self._properties:
            keyword, inside = "properties", self._normalize_fields(value)
        elif isinstance(value, list) and self._items:
            keyword, inside = "items", self._items._normalize_items(value)
        else:
            return own
        if not own:
            return inside
        # jsonschema takes the keywords in the order written, and describes the value as it is then.
        order = list(self._schema)
        if order.index("type") < order.index(keyword):
            return [*own, *inside]
        return [*inside, *self._own_mismatch(value)]

    def _normalize_fields(self, record: dict[Json, Json]) -> Sequence[Mismatch]:
        settled, found = self._settled_by_name.get, []
        for name, value in record.items():
            types = settled(name)
            if types is not None and type(value) not in types:
                part = self._properties[name]
                if type(value) is not dict or not part._keeps_objects:
                    value = record[name] = self._convert(value, part._schema)
                if mismatches := part.normalize(value):
                    found.append((part._position, name, mismatches))
        if not found:
            return ()
        found.sort(key=itemgetter(0))
        return [each for _, name, mismatches in found for each in _under(name, mismatches)]

    def _normalize_items(self, items: list[Json]) -> Sequence[Mismatch]:
        found: list[Mismatch] = []
        for index, item in enumerate(items):
            if type(item) not in self._settled:
                if type(item) is not dict or not self._keeps_objects:
                    item = items[index] = self._convert(item, self._schema)
                if mismatches := self.normalize(item):
                    found += _under(index, mismatches)
        return found

    def _own_mismatch(self, value: Json) -> Sequence[Mismatch]:
        if self._types is None or type(value) in self._settled:
            return ()
        if any(_is_type(value, name) for name in self._types):
            return ()
        return [Mismatch((), copy_json(value), self._schema["type"])]

    def _part(self, schema: Json, position: int) -> "Normalizer":
        if type(schema) is dict and "$schema" in schema:
            raise Unsure  # jsonschema would go on with another validator.
        return Normalizer(schema, self._convert, position)

    def _settled_types(self, names: Iterable[str], targets: list[str]) -> frozenset[type]:
        """The types whose values need no conversion, and hold nothing that the schema describes."""
        fitting = {kind for name in names for kind in _TYPES[name]}
        if targets == ["number"]:
            fitting.remove(int)
        has_parts = {dict} if self._properties else set(), {list} if self._items else set()
        return frozenset(fitting.difference(*has_parts))


def _type_names(schema: JsonObject) -> list[str] | None:
    if "type" not in schema:
        return None
    names = schema["type"] if type(schema["type"]) is list else [schema["type"]]
    if not all(type(name) is str and name in _TYPES for name in names):
        raise Unsure
    return names


def _under(key: Json, mismatches: Sequence[Mismatch]) -> Iterator[Mismatch]:
    return (each._replace(path=(key, *each.path)) for each in mismatches)


def compile_schema(schema: Json, convert: Convert) -> Normalizer | None:
    try:
        # Older CDKs follow a reference wherever it stands.
        return None if "'$ref'" in repr(schema) else Normalizer(schema, convert)
    except Exception:
        return None
