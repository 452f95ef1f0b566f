"""Pairing one table's names with its cells, in either layout."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from ...paths import Path, compile_path
from ...support import (
    MAPPINGS,
    SEQUENCES,
    ExtractionError,
    Json,
    JsonObject,
    as_name,
    counted,
    kind_of,
    quote,
)

_HERE = compile_path(())


@dataclass(frozen=True)
class ColumnGroup:
    """Some neighbouring columns of a table, with their names."""

    names: list[str]
    values_path: Path = _HERE
    record_path: Path = _HERE
    # The value at `values_path` is one column's, not a list of columns.
    is_single: bool = False
    # Where the table holds the names, if they are not given.
    names_path: Path | None = None
    is_from_header: bool = False

    @property
    def is_by_position(self) -> bool:
        path = self.values_path
        return path.matchers[0].index is not None if path else not self.is_single

    @property
    def header_hint(self) -> str:
        return " If a title stands above the header, set header_contains." * self.is_from_header

    def places(self) -> list[tuple[str, ...]]:
        """Where in the record each column goes."""
        return [(*self.record_path.names, name) for name in self.names]


class Grid:
    """Makes records of a table's groups of columns."""

    def __init__(
        self, groups: Sequence[ColumnGroup], table_path: Path, numbers_repeats: bool
    ) -> None:
        if numbers_repeats:
            groups = _numbered(groups)
        elif (name := repeated_name(groups)) is not None:
            raise ExtractionError(
                f"The table repeats the column name {quote(name)}, so one column would be lost. "
                "Set on_repeated_name to number, or name the columns in table_columns."
                + groups[0].header_hint
            )
        self._groups = groups
        self._table_path = table_path
        self._names = [name for group in groups for name in group.names]
        self._is_flat = not any(group.record_path for group in groups)

    def by_rows(self, rows: Iterable[Json]) -> Iterator[Json]:
        names, width = self._names, len(self._names)
        first = self._groups[0]
        is_whole_row = len(self._groups) == 1 and not (first.values_path or first.is_single)
        rows_are_cells = self._is_flat and is_whole_row
        for row in rows:
            if rows_are_cells and type(row) is list and len(row) == width:
                yield dict(zip(names, row))  # noqa: B905 (strict= costs a fifth of this loop)
            elif row is None:
                yield None
            else:
                yield self._record(self._cells_of(row))

    def by_columns(self, table: Json) -> tuple[int, Iterator[Json]]:
        """The number of records, and the records."""
        columns = [
            as_list(column, f"The column {quote(name)}", self._table_path)
            for group in self._groups
            for name, column in zip(group.names, self._columns_of(table, group), strict=True)
        ]
        return max(map(len, columns), default=0), map(self._record, zip_longest(*columns))

    def _cells_of(self, row: Json) -> list[Json]:
        cells: list[Json] = []
        for group in self._groups:
            value = group.values_path.entries(row)
            if group.is_single:
                cells.append(value)
            elif type(value) is list and len(value) == len(group.names):
                cells += value
            else:
                cells += self._padded(value, group, "A row", "cell")
        return cells

    def _columns_of(self, table: Json, group: ColumnGroup) -> list[Json]:
        path = group.values_path
        if group.is_single:
            return [path.entries(table)]
        # The first wildcard picks the columns, and the rest of the path reads each one.
        split = path.wildcards[0] + 1 if path.wildcards else len(path)
        to_columns, within = path.part(0, split), path.part(split)
        columns = self._padded(to_columns.entries(table), group, "The table", "column")
        return [within.entries(column) for column in columns]

    def _padded(self, value: Json, group: ColumnGroup, holder: str, noun: str) -> list[Json]:
        at = f" at values_path {group.values_path}" if group.values_path else ""
        found = as_list(value, f"{holder}{at}", self._table_path)
        if len(found) > len(group.names):
            verb = "is" if len(group.names) == 1 else "are"
            raise ExtractionError(
                f"{holder} has {counted(len(found), noun)}{at}, but there {verb} only "
                f"{counted(len(group.names), 'column name')}. Name every column in table_columns."
                + group.header_hint
            )
        return found + [None] * (len(group.names) - len(found))

    def _record(self, cells: Iterable[Json]) -> JsonObject:
        if self._is_flat:
            return dict(zip(self._names, cells))  # noqa: B905
        record: JsonObject = {}
        remaining = iter(cells)
        for group in self._groups:
            fields = dict(zip(group.names, remaining, strict=False))
            holder = record
            for name in group.record_path.names:
                holder = holder.setdefault(name, {})
            holder |= fields
        return record


def as_list(value: Json, what: str, table_path: Path) -> list[Json]:
    if value is None:
        return []
    if isinstance(value, SEQUENCES):
        return list(value)
    if table_path.under_xml:
        return [value]  # An only child.
    raise ExtractionError(
        f"{what} is {kind_of(value)}, not a list. Check the TableExtractor's paths; a trailing "
        '"*" takes the values of an object.'
    )


def as_names(value: Json, what: str, table_path: Path) -> list[str]:
    names = as_list(value, what, table_path)
    for name in names:
        if isinstance(name, (*MAPPINGS, *SEQUENCES)):
            raise ExtractionError(
                f"{what} holds {kind_of(name)} where a column name should be. Point "
                'column_names_path at the names themselves, as in [headers, "*", name].'
            )
    return list(map(as_name, names))


def lists_in(table: Json) -> dict[str, list[Json]]:
    """In the columns layout with no `table_columns`, each key that holds a list is a column."""
    if not isinstance(table, MAPPINGS):
        raise ExtractionError(
            f"The table is {kind_of(table)}, so it has no keys to name its columns. Check "
            "field_path, or set table_columns."
        )
    return {str(key): value for key, value in table.items() if isinstance(value, list)}


def repeated_name(groups: Sequence[ColumnGroup]) -> str | None:
    taken = _nests_of(groups)
    for group in groups:
        for place in group.places():
            if place in taken:
                return place[-1]
            taken.add(place)
    return None


def _numbered(groups: Sequence[ColumnGroup]) -> list[ColumnGroup]:
    """Gives each repeated name a number, such that the new name differs from every other column's
    name.
    """
    taken = _nests_of(groups)
    in_use = taken.union(*(group.places() for group in groups))
    numbers: dict[tuple[str, ...], Iterator[int]] = defaultdict(lambda: itertools.count(2))

    def name_for(place: tuple[str, ...]) -> str:
        if place in taken:
            choices = ((*place[:-1], f"{place[-1]}_{n}") for n in numbers[place])
            place = next(choice for choice in choices if choice not in in_use)
        taken.add(place)
        in_use.add(place)
        return place[-1]

    return [replace(group, names=list(map(name_for, group.places()))) for group in groups]


def _nests_of(groups: Sequence[ColumnGroup]) -> set[tuple[str, ...]]:
    """The places in the record that hold other columns."""
    nests = (group.record_path.names for group in groups)
    return {nest[:length] for nest in nests for length in range(1, len(nest) + 1)}
