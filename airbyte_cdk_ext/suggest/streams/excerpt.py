"""Shorter pages, for checking an extractor when the real pages are large.

Keys and schemas are still learnt from every item.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

import xmltodict

from ...runtime.support import Json
from ..body_format import BodyFormat
from ..exchange import Exchange, Response
from ..lists.shapes import RecordList, Table
from ..words import Keys, objects_in

# The excerpt has about this many bytes.
EXCERPT_BYTES = 2**20
_ENCODERS: dict[str, Callable[[Json], str]] = {
    "JsonDecoder": json.dumps,
    "JsonlDecoder": lambda documents: "\n".join(map(json.dumps, documents)),
    "XmlDecoder": xmltodict.unparse,
}


@dataclass(frozen=True)
class Excerpt:
    responses: list[Response]
    # The `id()` of each object of the real pages that the excerpt has too.
    object_ids: set[int]

    @classmethod
    def of(
        cls, exchanges: list[Exchange], body_format: BodyFormat, list_places: list[Keys]
    ) -> "Excerpt | None":
        """None when the pages are small enough. It keeps every n-th item of each outermost list."""
        step = sum(len(each.response.body) for each in exchanges) // EXCERPT_BYTES
        encode = _ENCODERS.get(body_format.definition["type"])
        if step < 2 or encode is None:
            return None
        documents = [each.document for each in exchanges]
        for keys in list_places:
            documents = [_thinned(document, keys, step) for document in documents]
        responses = [Response(200, {}, encode(document).encode()) for document in documents]
        return cls(responses, _object_ids(documents))

    def count_of(self, records: RecordList) -> int:
        """How many of the list's items the excerpt has. 0 if that cannot be told."""
        if isinstance(records, Table) or records.has_bare_values:
            return 0
        return sum(map(self.object_ids.__contains__, map(id, records.items)))


def _thinned(value: Json, keys: Keys, step: int) -> Json:
    if not keys:
        return value[::step] if type(value) is list else value
    if type(value) is not dict or keys[0] not in value:
        return value
    return value | {keys[0]: _thinned(value[keys[0]], keys[1:], step)}


def _object_ids(documents: list[Json]) -> set[int]:
    values = list(documents)
    for value in values:
        values += value.values() if type(value) is dict else value if type(value) is list else ()
    return set(map(id, objects_in(values)))
