"""JSON:API's `included`, which is joined onto the records that refer to it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ...runtime.paths import compile_path
from ...runtime.support import Json, JsonObject
from ..lists.discovery import ListNode
from ..lists.shapes import Table
from ..words import objects_in

INCLUDED = ("included",)
_REFERENCES = ("relationships", "*", "data")


@dataclass(frozen=True)
class Joins:
    # The lists that are still streams.
    nodes: list[ListNode]
    # The fields of an extractor that make its join.
    fields: dict[ListNode, JsonObject] = field(default_factory=dict)
    # The fields that a join may add to a record.
    added_fields: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def joins_among(nodes: list[ListNode]) -> Joins:
    roots = {node.records.place.keys: node for node in nodes if not node.ancestors}
    data, included = roots.get(("data",)), roots.get(INCLUDED)
    if not data or not included or isinstance(data.records, Table):
        return Joins(nodes)
    references = compile_path(_REFERENCES).find(data.records.items)
    wanted = set(
        _identities(r for each in references for r in (each if type(each) is list else [each]))
    )
    offered = list(_identities(included.records.items))
    if wanted.isdisjoint(offered):
        return Joins(nodes)
    fields = {data: _lookup(list(_REFERENCES))}
    lift = {"field_moves": [{"source_path": ["attributes"], "record_path": []}]}
    for node in nodes:
        # Each record of such a stream is itself a reference.
        if node.ancestors == (data,) and node.records.place.keys[0] == "relationships":
            fields[node] = _lookup([]) | (lift if included.records.lifted else {})
    added = list(included.records.fields)
    if len(offered) < len(included.records.items) or not wanted.issuperset(offered):
        note = (
            "[included] is joined onto the records. It is a stream too, since no record refers "
            "to some of it."
        )
        return Joins(nodes, fields, added, [note])
    note = "[included] is joined onto the records. It could be a stream of its own."
    return Joins([node for node in nodes if included not in node.chain], fields, added, [note])


def _lookup(reference_path: list[str]) -> JsonObject:
    keys = {"lookup_path": list(INCLUDED), "lookup_key_paths": [["type"], ["id"]]}
    return {"lookups": [keys | {"reference_path": reference_path}]}


def _identities(values: Iterable[Json]) -> Iterator[tuple[str, str]]:
    identified = (each for each in objects_in(values) if each.get("type") and each.get("id"))
    return ((str(each["type"]), str(each["id"])) for each in identified)
