"""The rules for tables: cells in one place, and their names in another or nowhere."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice
from statistics import mode
from typing import NamedTuple

from ..runtime.paths import follow
from ..runtime.support import Json, JsonObject
from .conventions import Keys, is_date, is_scalar, keys_of, objects_in, words_of
from .listing import Listing, Spot
from .segments import as_segments

_NAME_WORDS = ("name", "title", "label", "text", "id")
_NAMES_WORD = re.compile(r"column|cols|header|field|head$|names")
_DEEPEST_NAMES = 3
_MOST_PLACES = 100


class Names(NamedTuple):
    """A list that could name columns."""

    keys: Keys
    # What leads on from the list to the names.
    after: Keys
    names: list[Json]

    @property
    def path(self) -> list[str]:
        return [*as_segments(self.keys), *self.after]


def rows_with_names_beside(spot: Spot) -> Listing | None:
    if not _are_rows(spot.items) or not spot.holders:
        return None
    width = max(map(len, spot.items))
    names = next((each for each in _names_beside(spot) if len(each.names) == width), None)
    if names is None:
        return None
    return _table(spot, spot.lists, [names], table_columns=[{"column_names_path": names.path}])


def rows_of_cell_groups(spot: Spot) -> Listing | None:
    """Each row is nothing but lists of cells, and each of those has its list of names."""
    rows = spot.items
    if not (rows and spot.holders and all(type(row) is dict and row for row in rows)):
        return None
    if not all(type(cells) is list and cells for row in rows for cells in row.values()):
        return None
    free, used, columns = list(_names_beside(spot)), [], []
    for key in keys_of(rows):
        groups = [row[key] for row in rows if key in row]
        fitting = [each for each in free if {len(each.names)} == set(map(len, groups))]
        if not fitting or (inside := _way_into([c for each in groups for c in each])) is None:
            return None
        names = max(fitting, key=lambda each: SequenceMatcher(None, each.keys[-1], key).ratio())
        free.remove(names)
        used.append(names)
        path = [*as_segments((key,)), *inside]
        columns.append({"column_names_path": names.path, "values_path": path})
    return _table(spot, spot.lists, used, table_columns=columns)


def rows_alone(spot: Spot) -> Listing | None:
    rows = spot.items
    if not spot.in_envelope or not _are_rows(rows):
        return None
    width = max(map(len, rows))
    if len(rows) > 1 and len(rows[0]) == width and all(map(_could_be_a_name, rows[0])):
        doubt = "is a table, and its first row names the columns. If not, give it column_names."
        return _table(spot, [rows[1:]], [Names((), (), rows[0])], doubt)
    columns = [{"column_names": [f"column_{n + 1}" for n in range(width)]}]
    doubt = "is a table with no names for its columns. Put yours in column_names."
    return _table(spot, spot.lists, [], doubt, table_columns=columns)


def parallel_lists(spot: Spot) -> Listing | None:
    if not spot.in_envelope or not spot.objects:
        return None
    values = list(spot.objects[0].values())
    lists = [each for each in values if type(each) is list]
    is_table = len(lists) > 1 and len(set(map(len, lists))) == 1 and not objects_in(values)
    if not is_table or not lists[0] or not all(is_scalar(cell) for each in lists for cell in each):
        return None
    if all(map(is_date, spot.objects[0])):
        return None  # Each list is a record.
    table = {"field_path": as_segments(spot.keys), "table_layout": "columns"}
    return Listing(spot, [[list(row) for row in zip(*lists, strict=True)]], table=table)


def _table(
    spot: Spot, rows: list[list[Json]], names: list[Names], doubt: str | None = None, **more: Json
) -> Listing:
    every = [name for each in names for name in each.names]
    repeats = {"on_repeated_name": "number"} if len(set(every)) < len(every) else {}
    place = {"field_path": as_segments(spot.keys[:-1]), "rows_path": as_segments(spot.keys[-1:])}
    uses = tuple(spot.keys[:-1] + each.keys for each in names if each.keys)
    return Listing(spot, rows, table=place | more | repeats, uses=uses, doubt=doubt)


def _are_rows(items: list[Json]) -> bool:
    are_lists = all(type(item) is list for item in items) and any(items)
    return are_lists and not any(objects_in(row[:1]) for row in items)


def _could_be_a_name(cell: Json) -> bool:
    return type(cell) is str and not is_date(cell) and not re.fullmatch(r"[-+\d.,]+", cell)


def _way_into(cells: list[Json]) -> list[str] | None:
    """A cell is a value, or an object round just a value."""
    if all(map(is_scalar, cells)):
        return []
    keys = keys_of(cells)
    is_wrapped = len(keys) == 1 and all(type(cell) is dict for cell in cells)
    return ["*", *as_segments((keys[0],))] if is_wrapped else None


def _names_beside(spot: Spot) -> Iterator[Names]:
    """In the first object that holds the rows, the nearest first."""
    first = islice(spot.holders[0], _MOST_PLACES)
    places: list[Keys] = [(key,) for key in first if key != spot.keys[-1]]
    for keys in islice(places, _MOST_PLACES):
        value = follow(spot.holders[0], keys)
        if type(value) is dict and len(keys) < _DEEPEST_NAMES:
            places += ((*keys, key) for key in islice(value, _MOST_PLACES))
        elif type(value) is list and value and _NAMES_WORD.search(words_of(keys[-1])):
            yield from _as_names(keys, value)


def _as_names(keys: Keys, entries: list[Json]) -> Iterator[Names]:
    if all(type(entry) is str for entry in entries):
        yield Names(keys, (), entries)
    elif all(type(entry) is dict for entry in entries):
        by_word = {words_of(key).rpartition("_")[2]: key for key in reversed(entries[0])}
        for key in (by_word[word] for word in _NAME_WORDS if word in by_word):
            if all(type(entry.get(key)) is str for entry in entries):
                yield Names(keys, ("*", *as_segments((key,))), [entry[key] for entry in entries])
                return


def header_of_csv(rows: list[list[str]]) -> JsonObject:
    """What a TableExtractor needs to find it. A title has one cell, or fewer than the rows."""
    filled = [row for row in rows if any(cell.strip() for cell in row)]
    if not filled:
        return {}
    width = mode(map(len, reversed(filled)))
    is_full = (r for r in filled if len(r) >= width and sum(map(bool, r)) >= min(2, width))
    header = next(is_full, filled[0])
    names = {} if header is filled[0] else {"header_contains": list(filter(None, header))[:2]}
    return names | ({"on_repeated_name": "number"} if len(set(header)) < len(header) else {})
