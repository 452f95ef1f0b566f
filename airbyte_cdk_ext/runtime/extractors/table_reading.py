"""A TableExtractor at work on one page."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, cast

from airbyte_cdk.sources.declarative.decoders import Decoder

from airbyte_cdk_ext.runtime import decoding, paths
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.expanders.inheritance import Step, attach, inherit
from airbyte_cdk_ext.runtime.extractors import table_layouts as layouts
from airbyte_cdk_ext.runtime.extractors.table_layouts import Group
from airbyte_cdk_ext.runtime.paths import Path, PathResult
from airbyte_cdk_ext.runtime.reading import Batches, Page


class TableReading:
    def __init__(
        self,
        counts: PageCounts,
        field_path: Path,
        # None in the columns layout.
        rows_path: Path | None,
        # Each with the path to its names, if the table holds them.
        groups: Sequence[tuple[Group, Path | None]],
        steps: Sequence[Step],
        decoder: Decoder,
        numbers_repeats: bool,
    ) -> None:
        self._numbers_repeats = numbers_repeats
        self._counts, self._groups, self._steps, self._decoder = counts, groups, steps, decoder
        self._under_xml = decoding.is_xml(decoder)
        self._by_rows = rows_path is not None
        self._tables = counts.add_level("field_path", field_path)
        rows_field = "rows_path" if self._by_rows else "table_columns"
        self._rows = counts.add_level(rows_field, rows_path or paths.compile_path(()))
        self._values = [PathResult("values_path", group.values_path) for group, _ in groups]
        counts.columns = self._columns = list(self._values)
        cells = [[result.path] for result in self._values]
        self._shares_cells = any(paths.overlaps_a_later_group(cells))

    def read(self, page: Page) -> Batches:
        page.has_columns |= bool(self._groups)
        batches = page.documents(self._decoder)
        body = page.json if decoding.is_plain_json(self._decoder) else None
        is_whole_body = not self._tables.path and not self._rows.path
        if is_whole_body and body and body.is_array and self._is_one_table(body.documents):
            batches = [[body.documents]]
        elif is_whole_body and not body and self._by_rows:
            # `{}` is what a decoder gives for an empty body.
            yield from self._read_lines(row for row in chain.from_iterable(batches) if row != {})
            return
        for documents in batches:
            self._counts.documents += len(documents)
            for table in filter(None, self._tables.find(documents)):
                self._tables.count += 1
                own = copy_json(table) if self._tables.path.descends else table
                yield from self._read_table(own)

    def _is_one_table(self, elements: list[Any]) -> bool:
        return self._by_rows or all(isinstance(element, list) for element in elements)

    def _read_lines(self, lines: Iterator[Any]) -> Batches:
        """The lines of a stream are rows. Only the first is at hand for the table's own paths."""
        self._tables.count = 1
        if table := list(islice(lines, 1)):
            yield from self._inheriting(table, self._from_rows(table, chain(table, lines)))

    def _read_table(self, table: Any) -> Batches:
        if not self._by_rows:
            return self._inheriting(table, self._from_columns(table))
        rows = self._rows_of(table)
        return self._inheriting(table, self._from_rows(table, rows) if rows else iter(()))

    def _inheriting(self, table: Any, records: Iterator[Any]) -> Batches:
        shared, writers = inherit(self._steps, table, (), {}, ())
        if not (shared or writers):
            return iter([records])
        return (attach([r], shared, writers, None) if r is not None else [r] for r in records)

    def _rows_of(self, table: Any) -> list[Any]:
        path, matches = self._rows.path, self._rows.find([table])
        if not path.has_star:
            what = f"rows_path {path}" if path else f"The table at field_path {self._tables.path}"
            lists = (layouts.as_list(match or None, what, self._under_xml) for match in matches)
            matches = list(chain.from_iterable(lists))
        return [copy_json(row) for row in matches] if path.descends else matches

    def _from_rows(self, table: Any, rows: Iterable[Any]) -> Iterator[Any]:
        has_header = not self._groups
        if isinstance(rows, list):
            self._rows.count += len(rows) - has_header
            remaining = iter(rows)
        else:
            remaining = self._counted(rows, has_header)
        if has_header:
            names = layouts.as_names(next(remaining, None), "The first row", self._under_xml)
            return self._grid([Group(names)]).by_rows(remaining)
        if not (groups := self._named_groups(table)):
            return filter(lambda row: False, remaining)  # Streamed rows are counted as they pass.
        return self._unshared(self._grid(groups).by_rows(self._checked(remaining)))

    def _counted(self, rows: Iterable[Any], has_header: bool) -> Iterator[Any]:
        for number, row in enumerate(rows):
            self._rows.count += number >= has_header
            yield row

    def _checked(self, rows: Iterator[Any]) -> Iterator[Any]:
        """The rows. Each values_path is tried on them until it matches, as a rule at once."""
        unmatched = self._values
        for row in rows:
            unmatched = [result for result in unmatched if not _has_cells(result, row)]
            yield row
            if not unmatched:
                break
        yield from rows

    def _from_columns(self, table: Any) -> Iterator[Any]:
        if self._groups:
            groups = self._named_groups(table)
            for result in self._values:
                _has_cells(result, table)
        else:
            lists = layouts.lists_in(table)
            self._note_lists(table, lists)
            groups, table = [Group(list(lists))], list(lists.values())
        count, records = self._grid(groups).by_columns(table)
        self._rows.count += count
        return self._unshared(records)

    def _note_lists(self, table: Any, lists: Mapping[str, Any]) -> None:
        if lists:
            self._rows.found = True
        else:
            self._rows.stop = paths.Stop(0, table, table, "no key holds a list; ")

    def _named_groups(self, table: Any) -> list[Group]:
        """A group whose names are not in the table is left out, and is a miss."""
        groups = []
        for group, names_path in self._groups:
            if names_path is None:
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

    def _grid(self, groups: Sequence[Group]) -> layouts.Grid:
        return layouts.Grid(
            layouts.numbered(groups) if self._numbers_repeats else groups, self._under_xml
        )

    def _unshared(self, records: Iterator[Any]) -> Iterator[Any]:
        return map(copy_json, records) if self._shares_cells else records


def _has_cells(result: PathResult, holder: Any) -> bool:
    if not result.found and not result.find([holder]) and result.missed:
        # An index past the end of a row is a short row, not a wrong path.
        stop = cast(paths.Stop, result.stop)
        is_index = result.path.steps[stop.position].index is not None
        result.found = is_index and isinstance(stop.holder, list)
    return result.found
