"""A TableExtractor's plan, and its work on one page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, islice
from operator import itemgetter, length_hint
from typing import cast

from ...decoding.csv_body import CsvFile, without_empty_end
from ...expanders.inheritance import ParentCopier, attach, inherit
from ...page import Batches, Counts, Page
from ...paths import Path, PathResult, PathStop, compile_path, overlaps_a_later_group
from ...support import OWNED, Json
from ..dpath_extractor import PathReader
from . import layouts
from .headers import MissingHeader, TableCounts, rows_up_to_header
from .layouts import ColumnGroup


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
            lists = (layouts.as_list(match or None, what, self._tables.path) for match in matches)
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
        grid = layouts.Grid(groups, self._tables.path, self._plan.numbers_repeats)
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
        names = layouts.as_names(header, "The first row", self._tables.path)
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
            lists = layouts.lists_in(table)
            self._rows.found |= bool(lists)
            self._rows.stop = None if lists else PathStop(0, table, table, "no key holds a list; ")
            groups, table = [ColumnGroup(list(lists))], list(lists.values())
        length, records = layouts.Grid(
            groups, self._tables.path, self._plan.numbers_repeats
        ).by_columns(table)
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
            names = layouts.as_names(names_path.entries(table), what, self._tables.path)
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
