"""The shapes that records come in. Each rule looks at one spot, and the first that fits wins."""

import re
from collections.abc import Callable
from dataclasses import replace

from ..runtime.support import Json, JsonObject
from . import tables
from .conventions import (
    are_alike,
    has_id,
    id_keys,
    is_id_or_date,
    keys_of,
    objects_in,
    singular,
    words_of,
)
from .listing import Listing, Spot

Rule = Callable[[Spot], Listing | None]
_EDGE_KEYS = {"node", "cursor", "__typename"}
_PAIR_NAME = re.compile(r"(.*_)?(name|key)|field|label|attribute|property")


def relay_edges(spot: Spot) -> Listing | None:
    edges = objects_in(spot.items)
    if spot.keys[-1:] != ("edges",) or not objects_in(edge.get("node") for edge in edges):
        return None
    if len(edges) < len(spot.items) or not _EDGE_KEYS.issuperset(keys_of(edges)):
        return _lifting("node", Listing(spot, spot.lists))  # The edges hold data of their own.
    nodes = [[edge and edge.get("node") for edge in each] for each in spot.lists]
    return Listing(spot, nodes, ("*", "node"), {"each_match_is_item": True})


def list_of_objects(spot: Spot) -> Listing | None:
    if not any(type(item) is dict for item in spot.items):
        return None
    # Under XML an only child needs no option.
    lone = {"on_non_list": "single_item"} if spot.objects and not spot.under_xml else {}
    groups = [*spot.lists, *([each] for each in spot.objects)]
    return _as_resources(Listing(spot, groups, options=lone))


def lists_of_lists(spot: Spot) -> Listing | None:
    inner = [(n, item) for each in spot.lists for n, item in enumerate(each) if type(item) is list]
    if len(inner) < len(spot.items) or not any(objects_in(each) for _, each in inner):
        return None
    return Listing(spot, [each for _, each in inner], ("*",), labels=[n for n, _ in inner])


def xml_only_child(spot: Spot) -> Listing | None:
    """As in <lines><line/></lines>, where no parent in the sample has two."""
    words = [words_of(key) for key in spot.keys[-2:]]
    is_wrapped = len(words) == 2 and words[0] != words[1] == singular(words[0])
    if spot.under_xml and is_wrapped and spot.objects:
        return Listing(spot, [[each] for each in spot.objects])
    return None


def keyed_by_id_or_date(spot: Spot) -> Listing | None:
    entries = [entry for each in spot.objects for entry in each.items()]
    values = [value for _, value in entries]
    if not any(objects_in(each if type(each) is list else [each]) for each in values):
        return None
    if all(is_id_or_date(key) or _is_under_its_id(key, value) for key, value in entries):
        return _keyed(spot)
    # Keys such as u17 are ids, and those such as address2 are not: only ids differ by parent.
    has_digits = all(re.search(r"\d", key) for key, _ in entries)
    differ = spot.in_envelope or len(keys_of(spot.objects)) > max(map(len, spot.objects))
    return _keyed(spot) if has_digits and differ and _all_alike(values) else None


def one_record(spot: Spot) -> Listing | None:
    if spot.in_envelope and spot.objects and (has_id(it := spot.objects[0]) or _is_a_root(it)):
        return _as_resources(Listing(spot, [[it]]))
    return None


def keyed_values(spot: Spot) -> Listing | None:
    keys = keys_of(spot.objects)
    return _keyed(spot) if keys and all(map(is_id_or_date, keys)) else None


def keyed_by_name(spot: Spot) -> Listing | None:
    if spot.objects and _all_alike(list(spot.objects[0].values())):
        doubt = "is read as one record for each key. It may be a single record."
        return replace(_keyed(spot), doubt=doubt)
    return None


def bare_values(spot: Spot) -> Listing | None:
    if spot.items and not spot.keys:
        return Listing(spot, spot.lists, table={"table_columns": [{"column_name": "value"}]})
    return Listing(spot, spot.lists) if spot.items else None


RULES: tuple[Rule, ...] = (
    tables.rows_with_names_beside,
    tables.rows_of_cell_groups,
    relay_edges,
    list_of_objects,
    lists_of_lists,
    xml_only_child,
    keyed_by_id_or_date,
    one_record,
    tables.rows_alone,
    tables.parallel_lists,
)
# For a response in which the others find nothing.
LAST_RESORTS: tuple[Rule, ...] = (keyed_values, keyed_by_name, bare_values)


def pair_keys(listing: Listing) -> tuple[str, str] | None:
    """The keys of the name and the value, if the items are name/value pairs."""
    by_word = {words_of(key): key for key in listing.fields if re.fullmatch(r"[@#]?\w+", key)}
    value = by_word.pop("value", None)
    if not value or len(listing.fields) != 2 or not by_word or listing.after:
        return None
    ((word, name),) = by_word.items()
    are_named = all(type(item) is dict and type(item.get(name)) is str for item in listing.items)
    return (name, value) if are_named and _PAIR_NAME.fullmatch(word) else None


def holds_children(parents: Listing, inner: Listing) -> bool:
    """Whether a list inside the records holds more of their own kind."""
    keys = inner.spot.keys
    is_named_so = keys[-1] in ("children", *parents.spot.keys[-1:]) and len(keys) == 1
    if inner.after or inner.table or not (keys[0] in inner.fields or is_named_so):
        return False
    return are_alike(_but(keys[0], parents), _but(keys[0], inner))


def _but(key: str, listing: Listing) -> list[str]:
    return [each for each in listing.fields if each != key]


def _keyed(spot: Spot) -> Listing:
    entries = [entry for each in spot.objects for entry in each.items() if entry[1] is not None]
    labels, values = [key for key, _ in entries], [value for _, value in entries]
    if all(type(each) is list for each in values) and any(map(objects_in, values)):
        return Listing(spot, values, ("*",), labels=labels)
    has_lists = any(type(each) is list for each in values)
    options = {"each_match_is_item": True} if has_lists else {}
    return Listing(spot, [[each] for each in values], ("*",), options, labels, True)


def _is_under_its_id(key: str, value: Json) -> bool:
    return type(value) is dict and str(value.get("id")) == key


def _all_alike(values: list[Json]) -> bool:
    objects = objects_in(values)
    return 1 < len(objects) == len(values) and all(are_alike(objects[0], o) for o in objects[1:])


def _is_a_root(node: JsonObject) -> bool:
    """Of a tree: it has a list of objects like itself."""
    inner = ((key, keys_of(value)) for key, value in node.items() if type(value) is list)
    return any(key in keys and are_alike({*node} - {key}, {*keys} - {key}) for key, keys in inner)


def _as_resources(listing: Listing) -> Listing:
    """JSON:API keeps a resource's fields under `attributes`."""
    is_resource = "type" in listing.fields and any(id_keys(listing.fields))
    return _lifting("attributes", listing) if is_resource else listing


def _lifting(key: str, listing: Listing) -> Listing:
    """Unless a field inside would replace one outside."""
    inner = keys_of(item.get(key) for item in objects_in(listing.items))
    can_lift = inner and listing.fields.keys().isdisjoint(inner)
    return replace(listing, lifted=key) if can_lift else listing
