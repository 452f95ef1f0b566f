"""TableExtractor and its TableColumns."""

from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass, field

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from ...models import OnRepeatedName, TableLayout
from ..component import Component, ExtractorTraits, PathOption, Segments, Surroundings, flattening
from ..decoding.decoders import JsonDecoder
from ..decoding.formats import reads_csv
from ..expanders.inheritance import ParentFieldPath, parent_copiers
from ..page import DocumentSource
from ..paths import Parameters, Path, compile_path
from ..support import Problem, quote
from . import table_reading
from .base import BaseExtractor
from .plan import Reader
from .table_reading import ColumnGroup, TableReader

_NAMINGS = ("column_name", "column_names", "column_names_path")
_NAMES = PathOption("column_names_path")
_VALUES = PathOption("values_path")
_TARGET = PathOption("record_path", one_place=True)
_TABLES = PathOption("field_path")
_ROWS = PathOption("rows_path")


@dataclass(kw_only=True)
class TableColumns(Component):
    """Tells a TableExtractor where one column is, or a run of them.

    `docs/reference.md` describes the fields.
    """

    PATHS = (_NAMES, _VALUES, _TARGET)

    column_name: str | int | None = None
    column_names: Sequence[str | int] | None = None
    column_names_path: Segments | None = None
    values_path: Segments = ()
    record_path: Segments | None = None
    config: Config = field(default_factory=dict)
    parameters: InitVar[Parameters] = None

    def given_group(self) -> ColumnGroup:
        """The group as far as it is known while building, when there is no table yet."""
        names, values, target = (each.as_written(self) for each in self.PATHS)
        return ColumnGroup(self._given_names(), values, target, names_path=names)

    def group(self, around: Surroundings, tables_config: Config) -> ColumnGroup:
        names, values, target = (around.path(self, each, tables_config) for each in self.PATHS)
        names_path = None if self.column_names_path is None else names
        return ColumnGroup(
            self._given_names(), values, target, self.column_name is not None, names_path
        )

    def _given_names(self) -> list[str]:
        names = [self.column_name] if self.column_name is not None else self.column_names or ()
        return [str(name) for name in names]

    def definition_problems(self) -> Iterator[Problem]:
        given = [name for name in _NAMINGS if getattr(self, name) is not None]
        if len(given) != 1:
            cause = (
                "TableColumns takes exactly one of column_name, column_names and "
                f"column_names_path, and has {' and '.join(given) or 'none'}."
            )
            yield Problem(cause, "Keep one." if given else "Add one.", tuple(given[1:2]))
        yield from self._name_problems()
        for option in (_NAMES, _VALUES):
            if option.as_written(self).descends:
                cause = f"{option.name} cannot hold **, since cells would lose their positions."
                yield Problem(cause, 'Use "*" for each level.', (option.name,))

    def _name_problems(self) -> Iterator[Problem]:
        at = ("column_names",)
        if isinstance(self.column_names, str):
            yield Problem("column_names is a string, not a list.", "Use column_name.", at)
            return
        if self.column_names is not None and not self.column_names:
            yield Problem("column_names cannot be empty.", "Name at least one column.", at)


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
            if (name := table_reading.repeated_name([group])) is not None:
                at = ("table_columns", number, "column_names")
                yield Problem(
                    f"column_names repeats {quote(name)}.", f"Rename one, {or_number}", at
                )
                return
        if (name := table_reading.repeated_name(given)) is not None:
            cause = f"table_columns repeats the name {quote(name)}."
            remedy = f"Rename one, nest it under a record_path, {or_number}"
            yield Problem(cause, remedy, ("table_columns",))

    def own_reader(self, around: Surroundings) -> Reader:
        tables, rows = around.path(self, _TABLES), around.path(self, _ROWS)
        by_rows = self.table_layout is TableLayout.rows
        groups = [columns.group(around, self.config) for columns in self.table_columns or ()]
        # Columns that are read by name need the decoder's own records, and not its lines.
        by_position = (
            by_rows and not (tables or rows) and all(each.is_by_position for each in groups)
        )
        return TableReader(
            compile_path(tables.texts + rows.texts, under_xml=tables.under_xml),
            DocumentSource(self.decoder, around, by_position and reads_csv(self.decoder)),
            tables,
            rows if by_rows else None,
            groups,
            [str(name) for name in self.header_contains or ()],
            parent_copiers(self.parent_fields, around),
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
