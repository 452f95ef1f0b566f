"""The rules that find a list of records at one place. The first rule that fits wins."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from ...runtime.support import Json, JsonObject
from ..words import (
    are_alike,
    has_id,
    id_keys,
    is_id_or_date,
    keys_of,
    objects_in,
    singular,
    words_of,
)
from . import tables
from .envelope import is_envelope
from .places import ValuesAtPath
from .shapes import KeyedLists, KeyedRecords, OneRecord, RecordList, Table, WrappedItems

Rule = Callable[[ValuesAtPath], RecordList | None]
_EDGE_KEYS = {"node", "cursor", "__typename"}


def relay_edges(place: ValuesAtPath) -> RecordList | None:
    if place.keys[-1:] != ("edges",):
        return None
    edges = objects_in(place.items)
    if not objects_in(edge.get("node") for edge in edges):
        return None
    if len(edges) < len(place.items) or not _EDGE_KEYS.issuperset(keys_of(edges)):
        return _lifting("node", RecordList(place, place.lists))  # The edges hold data of their own.
    return _unwrapped(place, "node")


def one_key_wrappers(place: ValuesAtPath) -> RecordList | None:
    """As in `[{"order": {...}}, {"order": {...}}]`."""
    if place.objects or not all(type(item) is dict and len(item) == 1 for item in place.items):
        return None
    keys = keys_of(place.items)
    if len(keys) != 1 or is_id_or_date(keys[0]) or place.facts.is_xml:
        return None
    # A wrapper around one field may be a record with one nested object.
    are_records = all(
        type(item[keys[0]]) is dict and len(item[keys[0]]) > 1 for item in place.items
    )
    return _unwrapped(place, keys[0]) if are_records else None


def list_of_objects(place: ValuesAtPath) -> RecordList | None:
    if not any(type(item) is dict for item in place.items):
        return None
    groups = [each if type(each) is list else [each] for each in place.values if each != {}]
    return _as_resources(RecordList(place, groups))


def lists_of_lists(place: ValuesAtPath) -> RecordList | None:
    if not all(type(item) is list for item in place.items):
        return None
    inner = [(n, item) for each in place.lists for n, item in enumerate(each) if item is not None]
    if not any(objects_in(each) for _, each in inner):
        return None
    return KeyedLists(place, [each for _, each in inner], [n for n, _ in inner])


def xml_only_child(place: ValuesAtPath) -> RecordList | None:
    """As in `<lines><line/></lines>`, where no parent in the responses has two."""
    words = [words_of(key) for key in place.keys[-2:]]
    if not (place.facts.is_xml and place.objects and words):
        return None
    is_wrapped = words[0] != words[-1] and words[-1] in (singular(words[0]), "item", "member")
    # As in `<lines id="1"/>`, where the element that may repeat has the plural name.
    is_plural = singular(words[-1]) != words[-1] and not place.in_envelope
    is_a_list = is_wrapped or (is_plural and all(map(has_id, place.objects)))
    return RecordList(place, [[each] for each in place.objects]) if is_a_list else None


def lists_inside_keyed_objects(place: ValuesAtPath) -> RecordList | None:
    """As in `{"17": {"comments": [...]}, "18": {"comments": [...]}}`."""
    entries = _entries(place) if place.in_envelope else []
    are_data = all(is_id_or_date(key) or not key.isidentifier() for key, _ in entries)
    if not (entries and are_data and all(type(v) is dict and len(v) == 1 for _, v in entries)):
        return None
    inner = (pair for _, value in entries for pair in value.items())
    list_keys = Counter(key for key, value in inner if type(value) is list and objects_in(value))
    if len(list_keys) != 1:
        return None
    (list_key,) = list_keys
    kept = [(key, value[list_key]) for key, value in entries if type(value.get(list_key)) is list]
    return KeyedLists(place, [items for _, items in kept], [key for key, _ in kept], list_key)


def keyed_by_id_or_date(place: ValuesAtPath) -> RecordList | None:
    def may_be_data(key: str, value: Json) -> bool:
        return bool(re.search(r"\d", key)) or _is_under_its_id(key, value)

    if not all(may_be_data(*entry) for each in place.objects for entry in each.items()):
        return None
    entries = _entries(place)
    values = [value for _, value in entries]
    if not any(objects_in(each if type(each) is list else [each]) for each in values):
        return None
    if all(is_id_or_date(key) or _is_under_its_id(key, value) for key, value in entries):
        return _keyed(place)
    # Keys such as u17 are ids, and those such as address2 are not: only ids differ by parent.
    differ = place.in_envelope or len(keys_of(place.objects)) > max(map(len, place.objects))
    return _keyed(place) if differ and _all_alike(values) else None


def lists_under_names(place: ValuesAtPath) -> RecordList | None:
    """Inside a record, as in `{"v4": [...], "v6": [...]}`."""
    are_lists = all(type(value) is list for each in place.objects for value in each.values())
    if place.in_envelope or not are_lists:
        return None
    fields: dict[str, set[str]] = {}
    for key, items in _entries(place):
        if len(objects_in(items)) < len(items):
            return None
        fields.setdefault(key, set()).update(*items)
    filled = [each for each in fields.values() if each]
    is_one_kind = len(filled) > 1 and all(are_alike(filled[0], each) for each in filled)
    return _keyed(place) if is_one_kind else None


def one_record(place: ValuesAtPath) -> RecordList | None:
    if not (place.in_envelope and place.objects):
        return None
    first = place.objects[0]
    if _is_a_root(first) or (has_id(first) and not is_envelope(place)):
        return _as_resources(OneRecord(place, [[each] for each in place.objects]))
    return None


def keyed_values(place: ValuesAtPath) -> RecordList | None:
    keys = keys_of(place.objects)
    return _keyed(place) if keys and all(map(is_id_or_date, keys)) else None


def keyed_by_name(place: ValuesAtPath) -> RecordList | None:
    if place.objects and _all_alike(list(place.objects[0].values())):
        other_reading = "is read as one record for each key. It may be a single record."
        return replace(_keyed(place), other_reading=other_reading)
    return None


def bare_values(place: ValuesAtPath) -> RecordList | None:
    if place.items and not place.keys:
        rows = [[{"value": each} for each in values if each is not None] for values in place.lists]
        return Table(place, rows, {"table_columns": [{"column_name": "value"}]})
    return RecordList(place, place.lists) if place.items else None


RULES: tuple[Rule, ...] = (
    tables.rows_with_names_beside,
    tables.rows_of_cell_groups,
    relay_edges,
    one_key_wrappers,
    list_of_objects,
    lists_of_lists,
    xml_only_child,
    lists_inside_keyed_objects,
    keyed_by_id_or_date,
    lists_under_names,
    one_record,
    tables.rows_alone,
    tables.parallel_lists,
)
# For a response in which the other rules find nothing.
LAST_RESORTS: tuple[Rule, ...] = (keyed_values, keyed_by_name, bare_values)


def _entries(place: ValuesAtPath) -> list[tuple[str, Json]]:
    return [entry for each in place.objects for entry in each.items() if entry[1] is not None]


def _unwrapped(place: ValuesAtPath, key: str) -> RecordList:
    groups = [[entry and entry.get(key) for entry in each] for each in place.lists]
    return WrappedItems(place, groups, key)


def _keyed(place: ValuesAtPath) -> RecordList:
    entries = _entries(place)
    labels, values = [key for key, _ in entries], [value for _, value in entries]
    if all(type(each) is list for each in values) and any(map(objects_in, values)):
        return KeyedLists(place, values, labels)
    return KeyedRecords(place, [[each] for each in values], labels)


def _is_under_its_id(key: str, value: Json) -> bool:
    return type(value) is dict and str(value.get("id")) == key


def _all_alike(values: list[Json]) -> bool:
    objects = objects_in(values)
    return 1 < len(objects) == len(values) and all(are_alike(objects[0], o) for o in objects[1:])


def _is_a_root(node: JsonObject) -> bool:
    """Whether the object is the root of a tree: it has a list of objects like itself."""
    inner = ((key, keys_of(value)) for key, value in node.items() if type(value) is list)
    return any(key in keys and are_alike({*node} - {key}, {*keys} - {key}) for key, keys in inner)


def _as_resources(records: RecordList) -> RecordList:
    """JSON:API keeps a resource's fields under `attributes`."""
    is_resource = "type" in records.fields and any(id_keys(records.fields))
    return _lifting("attributes", records) if is_resource else records


def _lifting(key: str, records: RecordList) -> RecordList:
    """Lifts the fields of the object at `key`, unless one of them would replace an outer field."""
    inner = keys_of(item.get(key) for item in objects_in(records.items))
    can_lift = inner and records.fields.keys().isdisjoint(inner)
    return replace(records, lifted=key) if can_lift else records
