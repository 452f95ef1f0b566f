"""A TableExtractor's plan, and its work on one page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import cast

from ...expanders.inheritance import ParentCopier, attach, inherit
from ...page import Batches, Counts, LevelCounts, Page
from ...paths import Path, PathResult, Stop, compile_path, overlaps_a_later_group
from ...support import Json, copy_json
from ..dpath_extractor import PathReader
from . import layouts
from .layouts import Group


@dataclass(frozen=True)
class TableReader(PathReader):
    """Its `path` leads to the rows, through the tables."""

    tables_path: Path
    # None in the columns layout.
    rows_path: Path | None
    groups: Sequence[Group]
    copiers: Sequence[ParentCopier]
    numbers_repeats: bool

    @cached_property
    def shares_cells(self) -> bool:
        return any(overlaps_a_later_group([[group.values_path] for group in self.groups]))

    def read(self, page: Page) -> tuple[Counts, Batches]:
        reading = _Reading(self)
        return reading.counts, reading.batches(page)


class _Reading:
    """Of one page."""

    def __init__(self, plan: TableReader) -> None:
        self._plan, self._groups = plan, plan.groups
        self._under_xml, self._by_rows = plan.tables_path.under_xml, plan.rows_path is not None
        self._tables = PathResult("field_path", plan.tables_path)
        rows_field = "rows_path" if self._by_rows else "table_columns"
        self._rows = PathResult(rows_field, plan.rows_path or compile_path(()))
        self._values = [PathResult("values_path", group.values_path) for group in plan.groups]
        self.counts = LevelCounts([self._tables, self._rows])
        self.counts.columns = self._columns = list(self._values)

    def batches(self, page: Page) -> Batches:
        batches, is_json = page.documents(self._plan.source), self._plan.source.is_plain_json
        is_whole_body = not self._tables.path and not self._rows.path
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
                own = copy_json(table) if self._tables.path.descends else table
                yield from self._read_table(own)

    def _read_lines(self, lines: Iterator[Json]) -> Batches:
        """The lines of a stream are rows. Only the first is at hand for the table's own paths."""
        self._tables.count = 1
        if table := list(islice(lines, 1)):
            yield from self._with_parent_fields(table, self._from_rows(table, chain(table, lines)))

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
            lists = (layouts.as_list(match or None, what, self._under_xml) for match in matches)
            matches = list(chain.from_iterable(lists))
        return [copy_json(row) for row in matches] if path.descends else matches

    def _from_rows(self, table: Json, rows: Iterable[Json]) -> Iterator[Json]:
        has_header = not self._groups
        if isinstance(rows, list):
            self._rows.count += len(rows) - has_header
            remaining = iter(rows)
        else:
            remaining = self._counted(rows, has_header)
        if has_header:
            names = layouts.as_names(next(remaining, None), "The first row", self._under_xml)
            return layouts.Grid(
                [Group(names)], self._under_xml, self._plan.numbers_repeats
            ).by_rows(remaining)
        if not (groups := self._named_groups(table)):
            return filter(lambda row: False, remaining)  # Streamed rows are counted as they pass.
        return self._unshared(
            layouts.Grid(groups, self._under_xml, self._plan.numbers_repeats).by_rows(
                self._with_paths_tried(remaining)
            )
        )

    def _counted(self, rows: Iterable[Json], has_header: bool) -> Iterator[Json]:
        for number, row in enumerate(rows):
            self._rows.count += number >= has_header
            yield row

    def _with_paths_tried(self, rows: Iterator[Json]) -> Iterator[Json]:
        """The rows. Each values_path is tried on them until it matches, as a rule at once."""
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
            self._rows.stop = None if lists else Stop(0, table, table, "no key holds a list; ")
            groups, table = [Group(list(lists))], list(lists.values())
        count, records = layouts.Grid(
            groups, self._under_xml, self._plan.numbers_repeats
        ).by_columns(table)
        self._rows.count += count
        return self._unshared(records)

    def _named_groups(self, table: Json) -> list[Group]:
        """A group whose names are not in the table is left out, and is a miss."""
        groups = []
        for group in self._groups:
            if (names_path := group.names_path) is None:
                groups.append(group)
                continue
            result = PathResult("column_names_path", names_path)
            if not result.find([table]) and result.missed:
                self._columns.append(result)
                continue
            what = f"column_names_path {names_path}"
            names = layouts.as_names(names_path.entries(table), what, self._under_xml)
            groups.append(replace(group, names=names))
        return groups

    def _unshared(self, records: Iterator[Json]) -> Iterator[Json]:
        return map(copy_json, records) if self._plan.shares_cells else records


def _has_cells(result: PathResult, holder: Json) -> bool:
    if not result.found and not result.find([holder]) and result.missed:
        # An index past the end of a row is a short row, not a wrong path.
        stop = cast(Stop, result.stop)
        is_index = result.path.matchers[stop.position].index is not None
        result.found = is_index and isinstance(stop.holder, list)
    return result.found
