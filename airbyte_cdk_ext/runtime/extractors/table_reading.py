"""Reading a table: finding its header, and pairing names with cells in each layout."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, islice, zip_longest
from operator import itemgetter, length_hint
from typing import cast

from ..decoding.csv_body import CsvFile, without_empty_end
from ..expanders.inheritance import ParentCopier, attach, inherit
from ..page import Batches, Counts, LevelCounts, Page
from ..paths import Path, PathResult, PathStop, compile_path, overlaps_a_later_group
from ..support import (
    MAPPINGS,
    OWNED,
    SEQUENCES,
    ExtractionError,
    Json,
    JsonObject,
    as_name,
    counted,
    kind_of,
    quote,
    spell,
)
from .dpath_extractor import PathReader

_HERE = compile_path(())


class TableCounts(LevelCounts):
    # The number of rows that are the header, or lie above it.
    header_rows = 0
    is_table = True
    missing_header: PathResult | None = None

    def __init__(self, levels: list[PathResult], values: list[PathResult]) -> None:
        super().__init__(levels)
        # For each group of columns: what its values_path found, and its column_names_path.
        self.values = values
        self.names: dict[int, PathResult] = {}

    def unnamed_cells(self) -> list[PathResult]:
        misses = [self.missing_header] if self.missing_header else []
        left_out = []
        for number, values in enumerate(self.values):
            names = self.names.get(number)
            stops = [each for each in (names, values) if each and each.missed]
            # A report with no columns of one kind has neither their names nor their values.
            is_left_out = names and not names.count and values.missed
            if is_left_out and not any(each.has_near_miss for each in stops):
                left_out.append(stops)
            else:
                misses += stops
        is_all = len(left_out) == len(self.values)
        return misses + [stop for stops in left_out for stop in stops if is_all]

    def possible_sizes(self) -> list[int]:
        # The API may count the header rows as items of its page.
        return [*super().possible_sizes(), self.innermost + self.header_rows]

    def rows_selected_by(self, items: PathResult) -> int | None:
        tables, rows = self.levels
        is_rows_path = _to_each(items.path) == tables.path.texts + _to_each(rows.path)
        has_as_many = rows.count and items.count == rows.count + self.header_rows
        return rows.count if rows.field == "rows_path" and (is_rows_path or has_as_many) else None


def _to_each(path: Path) -> tuple[str, ...]:
    return path.texts if path.has_star else (*path.texts, "*")


class MissingHeader(PathResult):
    def __init__(self, names: Sequence[str], path: Path) -> None:
        super().__init__("header_contains", path)
        self._names = names

    @property
    def missed(self) -> bool:
        return True

    def describe_miss(self) -> str:
        return (
            f"No row has all of header_contains {spell(self._names)}, so the table gave no record. "
            "For CSV, check the decoder's delimiter too."
        )


def rows_up_to_header(rows: Iterator[Json], names: Sequence[str] | None) -> tuple[int, Json, bool]:
    """Reads rows until it finds the header.

    Returns the number of rows read, the header or None, and whether any of those rows had a cell
    that is not empty.
    """
    taken, any_is_filled = 0, False
    for taken, row in enumerate(rows, 1):
        cells = row if isinstance(row, SEQUENCES) else [row]
        any_is_filled |= any(cell is not None and as_name(cell).strip() for cell in cells)
        if any_is_filled and (not names or set(names) <= set(map(as_name, cells))):
            return taken, row, True
    return taken, None, any_is_filled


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


@dataclass(frozen=True)
class TableReader(PathReader):
    """The plan of a TableExtractor.

    The inherited `path` is `field_path` followed by `rows_path`.
    """

    tables_path: Path
    # None in the columns layout.
    rows_path: Path | None
    groups: Sequence[ColumnGroup]
    header_contains: Sequence[str]
    copiers: Sequence[ParentCopier]
    numbers_repeats: bool

    @cached_property
    def shares_cells(self) -> bool:
        return any(overlaps_a_later_group([[group.values_path] for group in self.groups]))

    def read(self, page: Page) -> tuple[Counts, Batches]:
        read = _TableRead(self)
        return read.counts, read.batches(page)


class _TableRead:
    """The state of reading the tables of one page."""

    def __init__(self, plan: TableReader) -> None:
        self._plan, self._groups = plan, plan.groups
        self._by_rows = plan.rows_path is not None
        self._tables = PathResult("field_path", plan.tables_path)
        rows_field = "rows_path" if self._by_rows else "table_columns"
        self._rows = PathResult(rows_field, plan.rows_path or compile_path(()))
        self._values = [PathResult("values_path", group.values_path) for group in plan.groups]
        self.counts = TableCounts([self._tables, self._rows], self._values)

    def batches(self, page: Page) -> Batches:
        batches, is_json = page.documents(self._plan.source), self._plan.source.is_plain_json
        is_whole_body = not self._tables.path and not self._rows.path
        if self._plan.source.csv_as_files:
            yield from self._read_csv(chain.from_iterable(batches))
            return
        if is_whole_body and is_json and page.body.is_array:
            elements = list(chain.from_iterable(batches))
            is_one_table = self._by_rows or all(isinstance(each, list) for each in elements)
            batches = [[elements]] if is_one_table else [elements]
        elif is_whole_body and not is_json and self._by_rows:
            # `{}` is what a decoder gives for an empty body.
            yield from self._read_lines(row for row in chain.from_iterable(batches) if row != {})
            return
        for documents in batches:
            self.counts.documents += len(documents)
            for table in filter(None, self._tables.find(documents)):
                self._tables.count += 1
                # With `**`, one table may lie inside another.
                yield from self._read_table(OWNED.unless(self._tables.path.descends).owned(table))

    def _read_csv(self, files: Iterator[Json]) -> Batches:
        for file in files:
            if isinstance(file, CsvFile):
                rows = file.rows(has_header=not (self._groups or self._plan.header_contains))
                yield from self._read_lines(rows, file)
            else:
                # A parser that we do not know has already made records. They are turned back into
                # rows.
                records = chain([file], files)
                names = [name for name in file if name is not None]
                rows = ([*map(each.get, names), *each.get(None, ())] for each in records)
                yield from self._read_lines(chain([names], rows))

    def _read_lines(self, lines: Iterator[Json], file: CsvFile | None = None) -> Batches:
        """Reads a streamed body in which each line is a row.

        Paths that start at the table, such as `column_names_path`, see only the first line.
        """
        self._tables.count += 1
        if table := list(islice(lines, 1)):
            records = self._from_rows(table, chain(table, lines), file)
            yield from self._with_parent_fields(table, records)

    def _read_table(self, table: Json) -> Batches:
        if not self._by_rows:
            return self._with_parent_fields(table, self._from_columns(table))
        rows = self._rows_of(table)
        return self._with_parent_fields(table, self._from_rows(table, rows) if rows else iter(()))

    def _with_parent_fields(self, table: Json, records: Iterator[Json]) -> Batches:
        shared, writers = inherit(self._plan.copiers, table, (), {}, ())
        if not (shared or writers):
            return iter([records])
        return (attach([r], shared, writers, None) if r is not None else [r] for r in records)

    def _rows_of(self, table: Json) -> list[Json]:
        path, matches = self._rows.path, self._rows.find([table])
        if not path.has_star:
            what = f"rows_path {path}" if path else f"The table at field_path {self._tables.path}"
            lists = (as_list(match or None, what, self._tables.path) for match in matches)
            matches = list(chain.from_iterable(lists))
        return list(OWNED.unless(path.descends).each_owned(matches))

    def _from_rows(
        self, table: Json, rows: Iterable[Json], file: CsvFile | None = None
    ) -> Iterator[Json]:
        remaining = iter(rows)
        groups = self._named_groups(table) if self._groups else self._header_in(remaining, file)
        if isinstance(rows, list):
            self._rows.count += length_hint(remaining)
        else:
            remaining = self._counted(remaining)
        if file:
            if groups and not self._groups:
                remaining = _without_empty_extras(remaining, len(groups[0].names))
            remaining = self._cells_of(remaining, table[0], file)
        if not groups:
            return filter(lambda row: False, remaining)  # Streamed rows are counted as they pass.
        grid = Grid(groups, self._tables.path, self._plan.numbers_repeats)
        return self._unshared(
            grid.by_rows(self._with_paths_tried(remaining) if self._groups else remaining)
        )

    def _header_in(self, rows: Iterator[Json], file: CsvFile | None) -> list[ColumnGroup]:
        """Takes the rows up to the header."""
        wanted = self._plan.header_contains
        taken, header, has_rows = rows_up_to_header(rows, wanted)
        self.counts.header_rows += taken
        if header is None:
            if has_rows:
                self.counts.missing_header = MissingHeader(wanted, self._rows.path)
            return []
        names = as_names(header, "The first row", self._tables.path)
        if file:
            names = without_empty_end(names)
        self.counts.header = self.counts.header or frozenset(names)
        return [ColumnGroup(names, is_from_header=not wanted)]

    def _counted(self, rows: Iterator[Json]) -> Iterator[Json]:
        numbers = count()
        yield from map(itemgetter(0), zip(rows, numbers, strict=False))
        self._rows.count += next(numbers)

    def _cells_of(self, rows: Iterator[Json], first: list[str], file: CsvFile) -> Iterator[Json]:
        if nulls := file.nulls:
            rows = ([None if cell in nulls else cell for cell in row] for row in rows)
        # A segment such as 2024 is a column's name, and not an index, when the first line has that
        # name and is shorter than that index.
        starts = (group.values_path.matchers[0] for group in self._groups if group.values_path)
        if any(each.text in first and abs(each.index or 0) >= len(first) for each in starts):
            return (dict(zip(first, row, strict=False)) for row in islice(rows, 1, None))
        return rows

    def _with_paths_tried(self, rows: Iterator[Json]) -> Iterator[Json]:
        """Yields the rows.

        Each `values_path` is tried on them until it has matched once, so that a path which never
        matches can be reported.
        """
        unmatched = self._values
        for row in rows:
            unmatched = [result for result in unmatched if not _has_cells(result, row)]
            yield row
            if not unmatched:
                break
        yield from rows

    def _from_columns(self, table: Json) -> Iterator[Json]:
        if self._groups:
            groups = self._named_groups(table)
            for result in self._values:
                _has_cells(result, table)
        else:
            lists = lists_in(table)
            self._rows.found |= bool(lists)
            self._rows.stop = None if lists else PathStop(0, table, table, "no key holds a list; ")
            groups, table = [ColumnGroup(list(lists))], list(lists.values())
        length, records = Grid(groups, self._tables.path, self._plan.numbers_repeats).by_columns(
            table
        )
        self._rows.count += length
        return self._unshared(records)

    def _named_groups(self, table: Json) -> list[ColumnGroup]:
        """The groups, with their names read from the table.

        A group whose names are absent is left out, and is reported as a miss.
        """
        groups = []
        for number, group in enumerate(self._groups):
            if (names_path := group.names_path) is None:
                groups.append(group)
                continue
            result = PathResult("column_names_path", names_path)
            result.select([table])
            if number not in self.counts.names or result.missed:
                self.counts.names[number] = result
            if result.missed:
                continue
            what = f"column_names_path {names_path}"
            names = as_names(names_path.entries(table), what, self._tables.path)
            groups.append(replace(group, names=names))
        return groups

    def _unshared(self, records: Iterator[Json]) -> Iterator[Json]:
        return iter(OWNED.unless(self._plan.shares_cells).each_owned(records))


def _without_empty_extras(rows: Iterator[list[str]], width: int) -> Iterator[list[str]]:
    """Removes the empty cells that separators at the end of a CSV line make.

    Those cells have no column, and hold no data.
    """
    return (
        row if len(row) <= width else row[: max(width, len(without_empty_end(row)))] for row in rows
    )


def _has_cells(result: PathResult, holder: Json) -> bool:
    if not result.found and not result.find([holder]) and result.missed:
        # An index past the end of a row is a short row, not a wrong path.
        stop = cast(PathStop, result.stop)
        is_index = result.path.matchers[stop.position].index is not None
        result.found = is_index and isinstance(stop.holder, list)
    return result.found
