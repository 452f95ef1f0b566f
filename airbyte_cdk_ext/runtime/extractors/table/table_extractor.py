"""Records from names and cells."""

from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass, field

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from ....models import OnRepeatedName, TableLayout
from ...component import ExtractorTraits, PathOption, Planning, Segments, flattening
from ...decoding.decoders import JsonDecoder
from ...decoding.formats import reads_csv
from ...expanders.inheritance import parent_copiers
from ...expanders.parent_field_path import ParentFieldPath
from ...page import DocumentSource
from ...paths import Parameters, Path, compile_path
from ...support import Problem, quote
from ..base import BaseExtractor
from ..plan import Reader
from . import layouts
from .reader import TableReader
from .table_columns import TableColumns

_TABLES = PathOption("field_path")
_ROWS = PathOption("rows_path")


@dataclass(kw_only=True)
class TableExtractor(BaseExtractor):
    """For an API that sends a table: pairs its column names with each row's cells.

    `docs/reference.md` describes the fields.
    """

    PATHS = (*BaseExtractor.PATHS, _TABLES, _ROWS)
    ENUMS = (
        *BaseExtractor.ENUMS,
        ("table_layout", TableLayout),
        ("on_repeated_name", OnRepeatedName),
    )

    field_path: Segments = ()
    table_layout: TableLayout = TableLayout.rows
    rows_path: Segments = ()
    table_columns: Sequence[TableColumns] | None = None
    parent_fields: Sequence[ParentFieldPath] | None = None
    on_repeated_name: OnRepeatedName = OnRepeatedName.fail
    header_contains: Sequence[str | int] | None = None
    config: Config = field(default_factory=dict)
    parameters: InitVar[Parameters] = None
    decoder: Decoder = field(default_factory=lambda: JsonDecoder(parameters={}))

    def definition_problems(self) -> Iterator[Problem]:
        if self.rows_path and self.table_layout is TableLayout.columns:
            cause = "rows_path has no meaning when table_layout is columns."
            yield Problem(cause, "Point field_path at the columns instead.", ("rows_path",))
        at = ("header_contains",)
        if isinstance(self.header_contains, str) or self.header_contains in ([], ()):
            yield Problem("header_contains is a list of names.", "Name at least one column.", at)
        elif self.header_contains and (
            self.table_columns or self.table_layout is TableLayout.columns
        ):
            cause = "header_contains has no effect with table_columns, or in the columns layout."
            yield Problem(cause, "Remove one of them.", at)
        if self.on_repeated_name is OnRepeatedName.fail:
            yield from self._repeated_name_problems()

    def _repeated_name_problems(self) -> Iterator[Problem]:
        given = [columns.given_group() for columns in self.table_columns or ()]
        or_number = "or set on_repeated_name to number."
        for number, group in enumerate(given):
            if (name := layouts.repeated_name([group])) is not None:
                at = ("table_columns", number, "column_names")
                yield Problem(
                    f"column_names repeats {quote(name)}.", f"Rename one, {or_number}", at
                )
                return
        if (name := layouts.repeated_name(given)) is not None:
            cause = f"table_columns repeats the name {quote(name)}."
            remedy = f"Rename one, nest it under a record_path, {or_number}"
            yield Problem(cause, remedy, ("table_columns",))

    def own_reader(self, planning: Planning) -> Reader:
        tables, rows = planning.path(self, _TABLES), planning.path(self, _ROWS)
        by_rows = self.table_layout is TableLayout.rows
        groups = [columns.group(planning, self.config) for columns in self.table_columns or ()]
        # Columns that are read by name need the decoder's own records, and not its lines.
        by_position = (
            by_rows and not (tables or rows) and all(each.is_by_position for each in groups)
        )
        return TableReader(
            compile_path(tables.texts + rows.texts, under_xml=tables.under_xml),
            DocumentSource(self.decoder, planning, by_position and reads_csv(self.decoder)),
            tables,
            rows if by_rows else None,
            groups,
            [str(name) for name in self.header_contains or ()],
            parent_copiers(self.parent_fields, planning),
            numbers_repeats=self.on_repeated_name is OnRepeatedName.number,
        )

    def extractor_traits(self) -> ExtractorTraits:
        tables, rows = _TABLES.as_written(self), _ROWS.as_written(self)
        several = (tables,) if tables.wildcards else flattening(rows)
        sources = ("field_path", tables), ("rows_path", rows)
        way = tables.names + rows.names
        # Rows are lists inside the table. In the columns layout, the keys of the table are data.
        ways: tuple[tuple[str, ...], ...] = (way if rows else (*way, "*"),)
        if self.table_layout is TableLayout.columns:
            columns = (each.given_group().values_path for each in self.table_columns or ())
            ways = tuple(way + path.names for path in columns if path) or (way,)
        names = [each.given_group().names_path for each in self.table_columns or ()]
        return ExtractorTraits(
            sources,
            (self.decoder,),
            several,
            record_ways=ways,
            header_ways=tuple(tables.names + path.names for path in names if path),
            reads_table=True,
        )

    def record_roots(self) -> list[Path]:
        return [_TABLES.as_written(self)]
