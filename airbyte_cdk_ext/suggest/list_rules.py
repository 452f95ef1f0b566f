"""The rules that find a list of records at one place. The first rule that fits wins."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from ..runtime.paths import follow, follow_each
from ..runtime.values import Json, JsonObject, as_items, objects_in
from .envelope import is_envelope
from .list_shapes import (
    KeyedLists,
    KeyedRecords,
    OneRecord,
    RecordList,
    Table,
    ValuesAtPath,
    WrappedItems,
)
from .words import (
    Keys,
    are_alike,
    has_id,
    id_keys,
    is_date,
    is_id_or_date,
    is_scalar,
    keys_of,
    singular,
    words_of,
)
from .writing import as_segments, filled

_NAME_WORDS = ("name", "title", "label", "text", "id")
_NAMES_WORD = re.compile(r"column|cols|header|field|head$|names")
_NUMBER = re.compile(r"[-+\d.,]+")
_DEEPEST_NAMES = 3
_MOST_PLACES = 100
_EDGE_KEYS = {"node", "cursor", "__typename"}


class _ColumnNames(NamedTuple):
    """A list that could hold the names of columns, and the path to those names."""

    keys: Keys
    path: list[str]
    names: list[Json]


def rows_with_names_beside(place: ValuesAtPath) -> Table | None:
    for names in _names_beside(place) if _are_rows(place.items) and place.holders else ():
        if len(names.names) == max(map(len, place.items)):
            columns = [{"column_names_path": names.path}]
            return _table(place, place.lists, names.names, columns, [names])
    return None


def rows_of_cell_groups(place: ValuesAtPath) -> Table | None:
    """Each row is nothing but lists of cells, and each of those has its list of names."""
    rows = place.items
    are_lists = (type(each) is list and each for row in rows for each in row.values())
    if not (place.holders and set(map(type, rows)) == {dict} and all(rows) and all(are_lists)):
        return None
    free, used, columns, ways = list(_names_beside(place)), [], [], {}
    for key in keys_of(rows):
        groups = [row[key] for row in rows if key in row]
        fitting = [each for each in free if {len(each.names)} == set(map(len, groups))]
        # A cell is a value, or an object that holds only a value.
        ways[key] = inside = tuple(keys_of(cells := list(chain.from_iterable(groups))))
        is_wrapped = len(inside) == 1 and len(objects_in(cells)) == len(cells)
        if not fitting or not (is_wrapped or all(map(is_scalar, cells))):
            return None
        names = max(fitting, key=lambda each: SequenceMatcher(None, each.keys[-1], key).ratio())
        free.remove(names)
        used.append(names)
        path = [*as_segments((key,)), *(["*", *as_segments(inside)] if inside else [])]
        columns.append({"column_names_path": names.path, "values_path": path})

    def cells_of(row: JsonObject) -> list[Json]:
        return [follow(cell, way) for key, way in ways.items() for cell in row.get(key, ())]

    groups = [[cells_of(row) for row in each if row] for each in place.lists]
    return _table(place, groups, [name for each in used for name in each.names], columns, used)


def rows_alone(place: ValuesAtPath) -> Table | None:
    if not place.in_envelope or not _are_rows(rows := place.items):
        return None
    names = [f"column_{n + 1}" for n in range(max(map(len, rows)))]
    are_names = (type(e) is str and not (is_date(e) or _NUMBER.fullmatch(e)) for e in rows[0])
    if len(rows) > 1 and len(rows[0]) == len(names) and all(are_names):
        table = _table(place, [each[1:] for each in place.lists], rows[0], [], [])
        reading = "is a table, and its first row names the columns. If not, give it column_names."
        return replace(table, other_reading=reading, has_only_rows=False)
    reading = "is a table with no names for its columns. Put yours in column_names."
    table = _table(place, place.lists, names, [{"column_names": names}], [])
    return replace(table, other_reading=reading)


def parallel_lists(place: ValuesAtPath) -> Table | None:
    if not place.in_envelope or not place.objects or objects_in(place.objects[0].values()):
        return None
    tables = [{k: v for k, v in each.items() if type(v) is list} for each in place.objects]
    lists = list(tables[0].values())
    is_table = len(lists) > 1 and len(set(map(len, lists))) == 1 and lists[0]
    are_records = all(map(is_date, place.objects[0]))
    if not is_table or are_records or not all(map(is_scalar, chain(*lists))):
        return None
    rows = [[dict(zip(e, row, strict=True)) for row in zip_longest(*e.values())] for e in tables]
    fields = {"field_path": as_segments(place.keys), "table_layout": "columns"}
    return Table(place, rows, fields, has_only_rows=False)


def _table(
    place: ValuesAtPath, groups: Json, names: Json, columns: Json, sources: list[_ColumnNames]
) -> Table:
    """`groups` hold the rows, and `sources` are the response's lists that the names come from."""
    fields = {"field_path": as_segments(place.keys[:-1]), "rows_path": as_segments(place.keys[-1:])}
    repeats = len(set(names)) < len(names)
    options = filled(table_columns=columns, on_repeated_name=repeats and "number")
    rows = [[dict(zip(names, e, strict=False)) for e in some if e is not None] for some in groups]
    return Table(place, rows, fields | options, tuple(place.keys[:-1] + e.keys for e in sources))


def _are_rows(items: list[Json]) -> bool:
    are_lists = all(type(item) is list for item in items) and any(items)
    return are_lists and not any(objects_in(row[:1]) for row in items)


def _names_beside(place: ValuesAtPath) -> Iterator[_ColumnNames]:
    """The lists of names in the object that holds the rows, the nearest first."""
    first = islice(place.holders[0], _MOST_PLACES)
    places: list[Keys] = [(key,) for key in first if key != place.keys[-1]]
    for keys in islice(places, _MOST_PLACES):
        value = follow(place.holders[0], keys)
        if type(value) is dict and len(keys) < _DEEPEST_NAMES:
            places += ((*keys, key) for key in islice(value, _MOST_PLACES))
        elif type(value) is list and value and _NAMES_WORD.search(words_of(keys[-1])):
            yield from islice(_as_names(keys, value), 1)


def _as_names(keys: Keys, entries: list[Json]) -> Iterator[_ColumnNames]:
    by_word = {words_of(key).rpartition("_")[2]: key for key in reversed(keys_of(entries[:1]))}
    for way in [(), *((by_word[word],) for word in _NAME_WORDS if word in by_word)]:
        if set(map(type, names := follow_each(entries, way))) == {str}:
            after = ["*", *as_segments(way)] if way else []
            yield _ColumnNames(keys, [*as_segments(keys), *after], names)


Rule = Callable[[ValuesAtPath], RecordList | None]


def relay_edges(place: ValuesAtPath) -> RecordList | None:
    edges = objects_in(place.items) if place.keys[-1:] == ("edges",) else []
    if not objects_in(edge.get("node") for edge in edges):
        return None
    if len(edges) < len(place.items) or not _EDGE_KEYS.issuperset(keys_of(edges)):
        return _lifting("node", RecordList(place, place.lists))  # The edges hold data of their own.
    return _unwrapped(place, "node")


def one_key_wrappers(place: ValuesAtPath) -> RecordList | None:
    """As in `[{"order": {...}}]`. Around one field, it may be a record with a nested object."""
    if place.objects or place.facts.is_xml or len(keys := keys_of(place.items)) != 1:
        return None
    inner = follow_each(place.items, (keys[0],))
    are_records = all(type(each) is dict and len(each) > 1 for each in inner)
    return _unwrapped(place, keys[0]) if are_records and not is_id_or_date(keys[0]) else None


def list_of_objects(place: ValuesAtPath) -> RecordList | None:
    groups = [as_items(each) for each in place.values if each != {}]
    return _as_resources(RecordList(place, groups)) if dict in map(type, place.items) else None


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
    if not (are_data and all(type(each) is dict and len(each) == 1 for _, each in entries)):
        return None
    names = {k for _, each in entries for k, v in each.items() if type(v) is list and objects_in(v)}
    if len(names) != 1:
        return None
    (name,) = names
    kept = [(key, each[name]) for key, each in entries if type(each.get(name)) is list]
    return KeyedLists(place, [items for _, items in kept], [key for key, _ in kept], name)


def keyed_by_id_or_date(place: ValuesAtPath) -> RecordList | None:
    pairs = (pair for each in place.objects for pair in each.items())
    if not all(re.search(r"\d", key) or _is_under_its_id(key, value) for key, value in pairs):
        return None
    values = [value for _, value in _entries(place)]
    if not any(objects_in(as_items(each)) for each in values):
        return None
    if all(is_id_or_date(key) or _is_under_its_id(key, value) for key, value in _entries(place)):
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
    first = place.objects[0] if place.in_envelope and place.objects else {}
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
    *(rows_with_names_beside, rows_of_cell_groups),
    *(relay_edges, one_key_wrappers, list_of_objects, lists_of_lists, xml_only_child),
    *(lists_inside_keyed_objects, keyed_by_id_or_date, lists_under_names),
    *(one_record, rows_alone, parallel_lists),
)
# For a response in which the other rules find nothing.
LAST_RESORTS: tuple[Rule, ...] = (keyed_values, keyed_by_name, bare_values)


def _entries(place: ValuesAtPath) -> list[tuple[str, Json]]:
    return [entry for each in place.objects for entry in each.items() if entry[1] is not None]


def _unwrapped(place: ValuesAtPath, key: str) -> RecordList:
    return WrappedItems(place, [[e and e.get(key) for e in each] for each in place.lists], key)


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
