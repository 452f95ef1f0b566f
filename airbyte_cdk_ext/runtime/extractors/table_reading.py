"""Reading a table: finding its header, and pairing names with cells in each layout."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain, count, islice, repeat, zip_longest

from ..decoding.csv_body import CsvFile, Row, without_empty_end
from ..expanders.inheritance import NOTHING_INHERITED, ParentCopier, attach, inherit
from ..messages import ExtractionError, counted, kind_of, quote, spell
from ..page import Batches, Counts, LevelCounts, Page
from ..paths import Path, PathResult, PathStop, compile_path
from ..paths.path import overlaps_a_later_group
from ..values import MAPPINGS, OWNED, SEQUENCES, Json, JsonObject, Ownership, as_name, in_batches
from .dpath_extractor import PathReader

_HERE = compile_path(())
_CHECK_THE_PATHS = (
    'Check the TableExtractor\'s paths; a trailing "*" takes the values of an object.'
)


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
    # It ends a message about these names.
    hint: str = ""

    @property
    def is_by_position(self) -> bool:
        path = self.values_path
        return path.matchers[0].index is not None if path else not self.is_single


def repeated_name(groups: Sequence[ColumnGroup]) -> str | None:
    given, numbered = (chain(*(g.names for g in each)) for each in (groups, _numbered(groups)))
    return next((name for name, new in zip(given, numbered, strict=True) if name != new), None)


def _numbered(groups: Sequence[ColumnGroup]) -> list[ColumnGroup]:
    """Gives each repeated name a number that makes it differ from every other column's name."""
    nests = [group.record_path.names for group in groups]
    # Places in the record. Those that hold other columns are taken from the start.
    taken = {nest[:length] for nest in nests for length in range(1, len(nest) + 1)}
    in_use = taken | {(*each.record_path.names, name) for each in groups for name in each.names}
    numbers: dict[tuple[str, ...], Iterator[int]] = defaultdict(lambda: count(2))

    def name_for(*place: str) -> str:
        if place in taken:
            choices = ((*place[:-1], f"{place[-1]}_{n}") for n in numbers[place])
            in_use.add(place := next(choice for choice in choices if choice not in in_use))
        taken.add(place)
        return place[-1]

    return [replace(g, names=[name_for(*g.record_path.names, n) for n in g.names]) for g in groups]


@dataclass(frozen=True)
class TableReader(PathReader):
    """The plan of a TableExtractor. Its `path` is `field_path` followed by `rows_path`."""

    tables_path: Path
    # None in the columns layout.
    rows_path: Path | None
    groups: Sequence[ColumnGroup]
    header_contains: Sequence[str]
    copiers: Sequence[ParentCopier]
    numbers_repeats: bool

    @cached_property
    def cells(self) -> Ownership:
        paths = [[group.values_path] for group in self.groups]
        return OWNED.unless(any(overlaps_a_later_group(paths)))

    def read(self, page: Page) -> tuple[Counts, Batches]:
        read = _TableRead(self)
        return read, read.batches(page)

    def as_list(self, value: Json, what: str) -> list[Json]:
        if value is None or isinstance(value, SEQUENCES):
            return list(value or ())
        if self.tables_path.under_xml:
            return [value]  # An only child.
        raise ExtractionError(f"{what} is {kind_of(value)}, not a list. {_CHECK_THE_PATHS}")

    def as_names(self, value: Json, what: str) -> list[str]:
        for name in (names := self.as_list(value, what)):
            if isinstance(name, (*MAPPINGS, *SEQUENCES)):
                raise ExtractionError(
                    f"{what} holds {kind_of(name)} where a column name should be. Point "
                    'column_names_path at the names themselves, as in [headers, "*", name].'
                )
        return list(map(as_name, names))


class _Grid:
    """Makes records of a table's groups of columns."""

    def __init__(self, plan: TableReader, groups: Sequence[ColumnGroup]) -> None:
        if not plan.numbers_repeats and (name := repeated_name(groups)) is not None:
            seen = f"The table repeats the column name {quote(name)}, so one column would be lost."
            remedy = "Set on_repeated_name to number, or name the columns in table_columns."
            raise ExtractionError(f"{seen} {remedy}{groups[0].hint}")
        self._plan, self._groups = plan, _numbered(groups) if plan.numbers_repeats else groups
        self._names = [name for group in self._groups for name in group.names]
        self._is_flat = not any(group.record_path for group in groups)

    def by_rows(self, rows: list[Json]) -> Iterable[Json]:
        (first, *others), names = self._groups, self._names
        rows_are_cells = self._is_flat and not (others or first.values_path or first.is_single)
        if rows_are_cells and set(map(type, rows)) == {list} and {*map(len, rows)} == {len(names)}:
            return list(map(dict, map(zip, repeat(names), rows)))
        return map(self._from_row, rows)

    def _from_row(self, row: Json) -> JsonObject | None:
        cells: list[Json] = []
        for group in self._groups:
            value = group.values_path.entries(row)
            if type(value) is list and len(value) == len(group.names) and not group.is_single:
                cells += value
            else:
                cells += [value] if group.is_single else self._padded(value, group, "cell")
        return None if row is None else self._record(cells)

    def by_columns(self, table: Json) -> tuple[int, Iterator[Json]]:
        """The number of records, and the records."""
        columns = [
            self._plan.as_list(column, f"The column {quote(name)}")
            for group in self._groups
            for name, column in zip(group.names, self._columns_of(table, group), strict=True)
        ]
        return max(map(len, columns), default=0), map(self._record, zip_longest(*columns))

    def _columns_of(self, table: Json, group: ColumnGroup) -> list[Json]:
        path = group.values_path
        if group.is_single:
            return [path.entries(table)]
        # The first wildcard picks the columns, and the rest of the path reads each one.
        split = path.wildcards[0] + 1 if path.wildcards else len(path)
        columns = self._padded(path.part(0, split).entries(table), group, "column")
        return list(map(path.part(split).entries, columns))

    def _padded(self, value: Json, group: ColumnGroup, noun: str) -> list[Json]:
        holder, width = "A row" if noun == "cell" else "The table", len(group.names)
        at = f" at values_path {group.values_path}" if group.values_path else ""
        if len(found := self._plan.as_list(value, f"{holder}{at}")) > width:
            names = f"{'is' if width == 1 else 'are'} only {counted(width, 'column name')}"
            seen = f"{holder} has {counted(len(found), noun)}{at}, but there {names}."
            raise ExtractionError(f"{seen} Name every column in table_columns.{group.hint}")
        return found + [None] * (width - len(found))

    def _record(self, cells: Iterable[Json]) -> JsonObject:
        if self._is_flat:
            return dict(zip(self._names, cells))  # noqa: B905
        record, remaining = JsonObject(), iter(cells)
        for group in self._groups:
            holder = reduce(lambda at, key: at.setdefault(key, {}), group.record_path.names, record)
            holder.update(zip(group.names, remaining, strict=False))
        return record


class _MissingHeader(PathResult):
    missed = True

    def describe_miss(self) -> str:
        remedy = "For CSV, check the decoder's delimiter too."
        return f"No row has all of {self.field}, so the table gave no record. {remedy}"


class _TableRead(LevelCounts):
    """Reads the tables of one page, and holds their counts."""

    is_table = True
    # The number of rows that are the header, or lie above it.
    _header_rows = 0
    _missing_header: Sequence[PathResult] = ()

    def __init__(self, plan: TableReader) -> None:
        self._plan, self._groups, self._by_rows = plan, plan.groups, plan.rows_path is not None
        self._tables = PathResult("field_path", plan.tables_path)
        rows_field = "rows_path" if self._by_rows else "table_columns"
        self._rows = PathResult(rows_field, plan.rows_path or _HERE)
        # For each group of columns: what its values_path found, and its column_names_path.
        self._values = [PathResult("values_path", group.values_path) for group in plan.groups]
        self._names: dict[int, PathResult] = {}
        super().__init__([self._tables, self._rows])

    def unnamed_cells(self) -> list[PathResult]:
        misses, left_out = list(self._missing_header), []
        for number, values in enumerate(self._values):
            names = self._names.get(number)
            stops = [each for each in (names, values) if each and each.missed]
            # A report with no columns of one kind has neither their names nor their values.
            is_left_out = names and not names.count and values.missed
            if is_left_out and not any(each.has_near_miss for each in stops):
                left_out.append(stops)
            else:
                misses += stops
        return [*misses, *chain(*left_out)] if len(left_out) == len(self._values) else misses

    def possible_sizes(self) -> list[int]:
        # The API may count the header rows as items of its page.
        return [*super().possible_sizes(), self.innermost + self._header_rows]

    def rows_selected_by(self, items: PathResult) -> int | None:
        rows = self._rows
        is_rows_path = _to_each(items.path) == self._tables.path.texts + _to_each(rows.path)
        has_as_many = rows.count and items.count == rows.count + self._header_rows
        return rows.count if self._by_rows and (is_rows_path or has_as_many) else None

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
            self.documents += len(documents)
            # With `**`, one table may lie inside another.
            tables = filter(None, self._tables.find(documents))
            for table in OWNED.unless(self._tables.path.descends).each_owned(tables):
                self._tables.count += 1
                if not self._by_rows:
                    yield from self._finished(table, [self._from_columns(table)])
                elif rows := self._rows_of(table):
                    yield from self._finished(table, self._from_rows(table, rows))

    def _read_csv(self, files: Iterator[Json]) -> Batches:
        for file in files:
            if isinstance(file, CsvFile):
                rows = file.rows(has_header=not (self._groups or self._plan.header_contains))
                yield from self._read_lines(rows, file)
            else:
                # A parser that we do not know has made records, which become rows again.
                names, records = [name for name in file if name is not None], chain([file], files)
                rows = ([*map(each.get, names), *each.get(None, ())] for each in records)
                yield from self._read_lines(chain([names], rows))

    def _read_lines(self, lines: Iterator[Json], file: CsvFile | None = None) -> Batches:
        """For a streamed body of rows. A path that starts at the table sees only the first line."""
        self._tables.count += 1
        if table := list(islice(lines, 1)):
            yield from self._finished(table, self._from_rows(table, chain(table, lines), file))

    def _finished(self, table: Json, batches: Iterable[Iterable[Json]]) -> Batches:
        given = inherit(self._plan.copiers, table, (), NOTHING_INHERITED)
        for records in map(self._plan.cells.each_owned, batches):
            if given == NOTHING_INHERITED:
                yield records
            else:
                yield from ([None] if r is None else attach([r], given, None) for r in records)

    def _rows_of(self, table: Json) -> list[Json]:
        path, rows = self._rows.path, self._rows.find([table])
        if not path.has_star:
            what = f"rows_path {path}" if path else f"The table at field_path {self._tables.path}"
            rows = list(chain.from_iterable(self._plan.as_list(e or None, what) for e in rows))
        return list(OWNED.unless(path.descends).each_owned(rows))

    def _from_rows(self, table: Json, rows: Json, file: CsvFile | None = None) -> Batches:
        remaining = iter(rows)
        groups = self._named_groups(table) if self._groups else self._header_in(remaining, file)
        grid = _Grid(self._plan, groups) if groups else None
        # A lookup reads the line that its record comes from.
        for some in in_batches(remaining, one_by_one=self._plan.source.one_at_a_time):
            self._rows.count += len(some)
            if grid:
                some = self._cells_of(some, table[0], file, len(groups[0].names)) if file else some
                for result in self._values:
                    any(_has_cells(result, row) for row in some)
                yield grid.by_rows(some)

    def _header_in(self, rows: Iterator[Json], file: CsvFile | None) -> list[ColumnGroup]:
        """Takes the rows up to the header."""
        wanted, has_rows = self._plan.header_contains, False
        for row in rows:
            self._header_rows += 1
            cells = row if isinstance(row, SEQUENCES) else [row]
            has_rows |= any(cell is not None and as_name(cell).strip() for cell in cells)
            if has_rows and set(wanted) <= set(map(as_name, cells)):
                names = self._plan.as_names(row, "The first row")
                names = without_empty_end(names) if file else names
                self.header = self.header or frozenset(names)
                hint = "" if wanted else " If a title stands above the header, set header_contains."
                return [ColumnGroup(names, hint=hint)]
        if has_rows:
            missing = _MissingHeader(f"header_contains {spell(wanted)}", self._rows.path)
            self._missing_header = [missing]
        return []

    def _cells_of(self, rows: list[Json], first: Row, file: CsvFile, width: int) -> list[Json]:
        if not self._groups and max(map(len, rows)) > width:
            # Separators at the end of a line make empty cells, which have no column.
            rows = [row[:width] + without_empty_end(row[width:]) for row in rows]
        # A segment such as 2024 is a name, if the first line has it and is too short for the index.
        starts = (group.values_path.matchers[0] for group in self._groups if group.values_path)
        by_name = any(each.text in first and abs(each.index or 0) >= len(first) for each in starts)
        rows = rows[1:] if by_name and rows[0] is first else rows
        if nulls := file.nulls:
            rows = [[None if cell in nulls else cell for cell in row] for row in rows]
        return [dict(zip(first, row, strict=False)) for row in rows] if by_name else rows

    def _from_columns(self, table: Json) -> Iterator[Json]:
        if self._groups:
            groups = self._named_groups(table)
            for result in self._values:
                _has_cells(result, table)
        elif isinstance(table, MAPPINGS):
            # Each key that holds a list is a column.
            lists = {str(key): value for key, value in table.items() if isinstance(value, list)}
            self._rows.found |= bool(lists)
            self._rows.stop = None if lists else PathStop(0, table, table, "no key holds a list; ")
            groups, table = [ColumnGroup(list(lists))], list(lists.values())
        else:
            seen = f"The table is {kind_of(table)}, so it has no keys to name its columns."
            raise ExtractionError(f"{seen} Check field_path, or set table_columns.")
        length, records = _Grid(self._plan, groups).by_columns(table)
        self._rows.count += length
        return records

    def _named_groups(self, table: Json) -> list[ColumnGroup]:
        """With their names read from the table. A group whose names are absent is left out."""
        groups = []
        for number, group in enumerate(self._groups):
            if (path := group.names_path) is None:
                groups.append(group)
                continue
            result = PathResult("column_names_path", path)
            result.select([table])
            if number not in self._names or result.missed:
                self._names[number] = result
            if not result.missed:
                names = self._plan.as_names(path.entries(table), f"column_names_path {path}")
                groups.append(replace(group, names=names))
        return groups


def _to_each(path: Path) -> tuple[str, ...]:
    return path.texts if path.has_star else (*path.texts, "*")


def _has_cells(result: PathResult, holder: Json) -> bool:
    if not result.found and not result.find([holder]) and result.missed and (stop := result.stop):
        # An index past the end of a row is a short row, not a wrong path.
        is_index = result.path.matchers[stop.position].index is not None
        result.found = is_index and isinstance(stop.holder, list)
    return result.found
