"""JSON:API's `included`, which is joined onto the records that refer to it."""

from collections.abc import Iterable, Iterator

from ..runtime.paths import compile_path
from ..runtime.support import Json, JsonObject
from .conventions import objects_in
from .discovery import Found

INCLUDED = ("included",)
_REFERENCES = ("relationships", "*", "data")


def joined(founds: list[Found]) -> tuple[list[Found], dict[Found, JsonObject], list[str]]:
    """The lists that are still streams, the fields that join, and the other reading."""
    roots = {found.listing.spot.keys: found for found in founds if not found.ancestors}
    data, included = roots.get(("data",)), roots.get(INCLUDED)
    if not data or not included or data.listing.table is not None:
        return founds, {}, []
    references = compile_path(_REFERENCES).find(data.listing.items)
    wanted = set(
        _identities(r for each in references for r in (each if type(each) is list else [each]))
    )
    offered = list(_identities(included.listing.items))
    if wanted.isdisjoint(offered):
        return founds, {}, []
    lookup = {
        "lookup_path": list(INCLUDED),
        "lookup_key_paths": [["type"], ["id"]],
        "reference_path": list(_REFERENCES),
    }
    joins = {data: {"lookups": [lookup]}}
    if len(wanted.intersection(offered)) < len(included.listing.items):
        return founds, joins, ["[included] is a stream too, since no record refers to some of it."]
    note = "[included] is joined onto the records. It could be a stream of its own."
    return [found for found in founds if included not in found.chain], joins, [note]


def _identities(values: Iterable[Json]) -> Iterator[tuple[str, str]]:
    identified = (each for each in objects_in(values) if each.get("type") and each.get("id"))
    return ((str(each["type"]), str(each["id"])) for each in identified)
