"""Records from names and cells."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from itertools import chain, combinations
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.models import TableLayout
from airbyte_cdk_ext.runtime import decoding, paths
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.errors import Problem, quote, refuse
from airbyte_cdk_ext.runtime.expanders.inheritance import attach, choose_steps, inherit
from airbyte_cdk_ext.runtime.expanders.parent_field_path import ParentFieldPath
from airbyte_cdk_ext.runtime.extractors import table_layouts as layouts
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor
from airbyte_cdk_ext.runtime.extractors.table_columns import TableColumns
from airbyte_cdk_ext.runtime.options import as_member
from airbyte_cdk_ext.runtime.page import Batches, Page, PageCounts
from airbyte_cdk_ext.runtime.traits import ExtractorTraits, flattening


@dataclass(kw_only=True)
class TableExtractor(BaseExtractor):
    """Pairs column names with cells. `docs/reference.md` describes the fields."""

    field_path: Sequence[paths.Segment] = ()
    table_layout: TableLayout = TableLayout.rows
    rows_path: Sequence[paths.Segment] = ()
    table_columns: Sequence[TableColumns] | None = None
    parent_fields: Sequence[ParentFieldPath] | None = None
    config: Config = field(default_factory=dict)
    parameters: InitVar[Mapping[str, Any] | None] = None
    decoder: Decoder = field(default_factory=lambda: decoding.JsonDecoder(parameters={}))

    def __post_init__(self, parameters: Mapping[str, Any] | None) -> None:
        self._prepare(parameters)
        self.table_layout = as_member(TableLayout, self.table_layout, "table_layout")
        self._field_path = paths.as_templates(self.field_path, parameters, "field_path")
        self._rows_path = paths.as_templates(self.rows_path, parameters, "rows_path")
        self._inheritance = choose_steps(self.parent_fields or ())
        refuse(self._definition_problems())

    def _definition_problems(self) -> Iterator[Problem]:
        if self._rows_path and self.table_layout is TableLayout.columns:
            cause = "rows_path has no meaning when table_layout is columns."
            yield Problem(cause, "Point field_path at the columns instead.", ("rows_path",))
        given = [
            layouts.Group(
                each._given_names(),
                record_path=paths.resolve_or_placeholder(each._record_path, each.config),
            )
            for each in self.table_columns or ()
        ]
        if (name := layouts.repeated_name(given)) is not None:
            cause = f"table_columns repeats the name {quote(name)}."
            yield Problem(cause, "Rename one, or nest it under a record_path.", ("table_columns",))

    def _read_page(self, page: Page, counts: PageCounts) -> Batches:
        yield from _TableReading(self, counts).read(page)
        counts.missed = any(level.missed for level in counts.levels)

    def _is_present_on(self, page: Page, skip_empty: bool) -> bool:
        path = paths.resolve([*self._field_path, *self._rows_path], self.config)
        return any(map(path.is_present, page.documents(self.decoder)))

    def extractor_traits(self) -> ExtractorTraits:
        tables = paths.resolve_or_placeholder(self._field_path, self.config)
        rows = paths.resolve_or_placeholder(self._rows_path, self.config)
        several = (tables,) if tables.wildcards else flattening(rows)
        sources = ("field_path", tables), ("rows_path", rows)
        return ExtractorTraits(sources, (self.decoder,), several)

    def _roots(self) -> list[paths.Path]:
        return [paths.resolve(self._field_path, self.config)]


class _TableReading:
    """A TableExtractor at work on one page."""

    def __init__(self, extractor: TableExtractor, counts: PageCounts) -> None:
        config = extractor.config
        self._extractor = extractor
        self._by_rows = extractor.table_layout is TableLayout.rows
        self._under_xml = decoding.is_xml(extractor.decoder)
        self._tables = counts.add_level("field_path", paths.resolve(extractor._field_path, config))
        rows_path = paths.resolve(extractor._rows_path, config)
        self._rows = counts.add_level("rows_path" if self._by_rows else "table_columns", rows_path)

    def read(self, page: Page) -> Batches:
        batches = page.documents(self._extractor.decoder)
        body = page.json if decoding.is_plain_json(self._extractor.decoder) else None
        is_whole_body = not self._tables.path and not self._rows.path
        if is_whole_body and body and body.is_array and self._is_one_table(body.documents):
            batches = [[body.documents]]
        elif is_whole_body and not body and self._by_rows:
            # The lines of a stream. `{}` is what a decoder gives for an empty body.
            self._tables.count = 1
            yield self._from_rows(None, (row for row in chain.from_iterable(batches) if row != {}))
            return
        for documents in batches:
            for table in filter(None, self._tables.find(documents)):
                self._tables.count += 1
                own = copy_json(table) if self._tables.path.descends else table
                yield from self._read_table(own)

    def _is_one_table(self, elements: list[Any]) -> bool:
        return self._by_rows or all(isinstance(element, list) for element in elements)

    def _read_table(self, table: Any) -> Batches:
        shared, writers = inherit(self._extractor._inheritance, table, (), {}, ())
        if self._by_rows:
            rows = self._rows_of(table)
            records = self._from_rows(table, rows) if rows else iter(())
        else:
            records = self._from_columns(table)
        if shared or writers:
            yield from (
                attach([r], shared, writers, None) if r is not None else [r] for r in records
            )
        else:
            yield records

    def _rows_of(self, table: Any) -> list[Any]:
        path, matches = self._rows.path, self._rows.find([table])
        if not path.has_star:
            what = f"rows_path {path}" if path else f"The table at field_path {self._tables.path}"
            lists = (layouts.as_list(match or None, what, self._under_xml) for match in matches)
            matches = list(chain.from_iterable(lists))
        return [copy_json(row) for row in matches] if path.descends else matches

    def _from_rows(self, table: Any, rows: Iterable[Any]) -> Iterator[Any]:
        has_header = not self._extractor.table_columns
        if isinstance(rows, list):
            self._rows.count += len(rows) - has_header
            remaining = iter(rows)
        else:
            remaining = self._counted(rows, has_header)
        if has_header:
            names = layouts.as_names(next(remaining, None), "The first row", self._under_xml)
            groups = [layouts.Group(names)]
        else:
            groups = self._groups_of(table)
        return _unshared(layouts.Grid(groups, self._under_xml).by_rows(remaining), groups)

    def _counted(self, rows: Iterable[Any], has_header: bool) -> Iterator[Any]:
        for number, row in enumerate(rows):
            self._rows.count += number >= has_header
            yield row

    def _from_columns(self, table: Any) -> Iterator[Any]:
        if groups := self._groups_of(table):
            self._look_for_columns(table, groups)
        else:
            lists = layouts.lists_in(table)
            self._look_for_lists(table, lists)
            groups, table = [layouts.Group(list(lists))], list(lists.values())
        count, records = layouts.Grid(groups, self._under_xml).by_columns(table)
        self._rows.count += count
        return _unshared(records, groups)

    def _look_for_columns(self, table: Any, groups: Sequence[layouts.Group]) -> None:
        results = [paths.PathResult("values_path", group.values_path) for group in groups]
        for result in results:
            result.find([table])
        first = results[0]
        if all(result.missed for result in results):
            self._rows.field, self._rows.path, self._rows.stop = first.field, first.path, first.stop
        else:
            self._rows.found = True

    def _look_for_lists(self, table: Any, lists: Mapping[str, Any]) -> None:
        if lists:
            self._rows.found = True
        else:
            self._rows.stop = paths.Stop(0, table, table, "no key holds a list; ")

    def _groups_of(self, table: Any) -> list[layouts.Group]:
        return [self._group(columns, table) for columns in self._extractor.table_columns or ()]

    def _group(self, columns: TableColumns, table: Any) -> layouts.Group:
        config = columns.config or self._extractor.config
        names = columns._given_names()
        if columns.column_names_path is not None:
            path = paths.resolve(columns._names_path, config)
            found = path.entries(table)
            names = layouts.as_names(found, f"column_names_path {path}", self._under_xml)
        return layouts.Group(
            names,
            paths.resolve(columns._values_path, config),
            paths.resolve(columns._record_path, config, one_place=True),
            is_single=columns.column_name is not None,
        )


def _unshared(records: Iterator[Any], groups: Sequence[layouts.Group]) -> Iterator[Any]:
    """Copies, when two groups may read the same cell."""
    pairs = combinations([group.values_path for group in groups], 2)
    return map(copy_json, records) if any(a.may_overlap(b) for a, b in pairs) else records
