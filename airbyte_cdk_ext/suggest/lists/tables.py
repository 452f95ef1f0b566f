"""The rules for tables: cells in one place, and their names in another or nowhere."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice, zip_longest
from typing import NamedTuple

from ...runtime.paths import follow
from ...runtime.support import Json, JsonObject
from ..quoting import as_segments
from ..words import Keys, is_date, is_scalar, keys_of, objects_in, words_of
from .places import ValuesAtPath
from .shapes import Table

_NAME_WORDS = ("name", "title", "label", "text", "id")
_NAMES_WORD = re.compile(r"column|cols|header|field|head$|names")
_DEEPEST_NAMES = 3
_MOST_PLACES = 100


class ColumnNames(NamedTuple):
    """A list that could hold the names of columns."""

    keys: Keys
    # The segments that lead from the list to the names.
    after: Keys
    names: list[Json]

    @property
    def path(self) -> list[str]:
        return [*as_segments(self.keys), *self.after]


def rows_with_names_beside(place: ValuesAtPath) -> Table | None:
    if not _are_rows(place.items) or not place.holders:
        return None
    width = max(map(len, place.items))
    names = next((each for each in _names_beside(place) if len(each.names) == width), None)
    if names is None:
        return None
    columns = [{"column_names_path": names.path}]
    return _table(place, place.lists, names.names, [names], table_columns=columns)


def rows_of_cell_groups(place: ValuesAtPath) -> Table | None:
    """Each row is nothing but lists of cells, and each of those has its list of names."""
    rows = place.items
    if not (rows and place.holders and all(map(_has_only_cells, rows))):
        return None
    free, used, columns = list(_names_beside(place)), [], []
    ways_into_cells = {}
    for key in keys_of(rows):
        groups = [row[key] for row in rows if key in row]
        fitting = [each for each in free if {len(each.names)} == set(map(len, groups))]
        if not fitting or (inside := _way_into([c for each in groups for c in each])) is None:
            return None
        names = max(fitting, key=lambda each: SequenceMatcher(None, each.keys[-1], key).ratio())
        free.remove(names)
        used.append(names)
        ways_into_cells[key] = inside
        path = [*as_segments((key,)), *(["*", *as_segments(inside)] if inside else [])]
        columns.append({"column_names_path": names.path, "values_path": path})

    def cells_of(row: JsonObject) -> list[Json]:
        return [
            follow(cell, way) for key, way in ways_into_cells.items() for cell in row.get(key, ())
        ]

    groups = [[cells_of(row) for row in each if row] for each in place.lists]
    every_name = [name for each in used for name in each.names]
    return _table(place, groups, every_name, used, table_columns=columns)


def _has_only_cells(row: Json) -> bool:
    return bool(row) and type(row) is dict and all(type(c) is list and c for c in row.values())


def rows_alone(place: ValuesAtPath) -> Table | None:
    rows = place.items
    if not place.in_envelope or not _are_rows(rows):
        return None
    width = max(map(len, rows))
    if len(rows) > 1 and len(rows[0]) == width and all(map(_could_be_a_name, rows[0])):
        table = _table(place, [each[1:] for each in place.lists], rows[0], [])
        reading = "is a table, and its first row names the columns. If not, give it column_names."
        return replace(table, other_reading=reading, has_only_rows=False)
    names = [f"column_{n + 1}" for n in range(width)]
    table = _table(place, place.lists, names, [], table_columns=[{"column_names": names}])
    reading = "is a table with no names for its columns. Put yours in column_names."
    return replace(table, other_reading=reading)


def parallel_lists(place: ValuesAtPath) -> Table | None:
    if not place.in_envelope or not place.objects:
        return None
    values = list(place.objects[0].values())
    lists = [each for each in values if type(each) is list]
    is_table = len(lists) > 1 and len(set(map(len, lists))) == 1 and not objects_in(values)
    if not is_table or not lists[0] or not all(is_scalar(cell) for each in lists for cell in each):
        return None
    if all(map(is_date, place.objects[0])):
        return None  # Each list is a record.
    fields = {"field_path": as_segments(place.keys), "table_layout": "columns"}
    return Table(place, list(map(_rows_of_columns, place.objects)), fields, has_only_rows=False)


def _rows_of_columns(table: JsonObject) -> list[Json]:
    columns = {name: cells for name, cells in table.items() if type(cells) is list}
    return [dict(zip(columns, row, strict=True)) for row in zip_longest(*columns.values())]


def _table(
    place: ValuesAtPath,
    groups: list[list[Json]],
    names: list[Json],
    sources: list[ColumnNames],
    **more_fields: Json,
) -> Table:
    """`sources` are the lists of the response that the names come from."""
    fields = {"field_path": as_segments(place.keys[:-1]), "rows_path": as_segments(place.keys[-1:])}
    repeats = {"on_repeated_name": "number"} if len(set(names)) < len(names) else {}
    records = [
        [dict(zip(names, row, strict=False)) for row in rows if row is not None] for rows in groups
    ]
    names_places = tuple(place.keys[:-1] + each.keys for each in sources)
    return Table(place, records, fields | more_fields | repeats, names_places)


def _are_rows(items: list[Json]) -> bool:
    are_lists = all(type(item) is list for item in items) and any(items)
    return are_lists and not any(objects_in(row[:1]) for row in items)


def _could_be_a_name(cell: Json) -> bool:
    return type(cell) is str and not is_date(cell) and not re.fullmatch(r"[-+\d.,]+", cell)


def _way_into(cells: list[Json]) -> Keys | None:
    """The keys to a cell's value. A cell is a value, or an object that holds only a value."""
    if all(map(is_scalar, cells)):
        return ()
    keys = keys_of(cells)
    is_wrapped = len(keys) == 1 and all(type(cell) is dict for cell in cells)
    return (keys[0],) if is_wrapped else None


def _names_beside(place: ValuesAtPath) -> Iterator[ColumnNames]:
    """The lists of names in the object that holds the rows, the nearest first."""
    first = islice(place.holders[0], _MOST_PLACES)
    places: list[Keys] = [(key,) for key in first if key != place.keys[-1]]
    for keys in islice(places, _MOST_PLACES):
        value = follow(place.holders[0], keys)
        if type(value) is dict and len(keys) < _DEEPEST_NAMES:
            places += ((*keys, key) for key in islice(value, _MOST_PLACES))
        elif type(value) is list and value and _NAMES_WORD.search(words_of(keys[-1])):
            yield from _as_names(keys, value)


def _as_names(keys: Keys, entries: list[Json]) -> Iterator[ColumnNames]:
    if all(type(entry) is str for entry in entries):
        yield ColumnNames(keys, (), entries)
    elif all(type(entry) is dict for entry in entries):
        by_word = {words_of(key).rpartition("_")[2]: key for key in reversed(entries[0])}
        for key in (by_word[word] for word in _NAME_WORDS if word in by_word):
            if all(type(entry.get(key)) is str for entry in entries):
                yield ColumnNames(
                    keys, ("*", *as_segments((key,))), [entry[key] for entry in entries]
                )
                return
