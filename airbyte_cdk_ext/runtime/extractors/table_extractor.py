"""TableExtractor and its TableColumns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import InitVar, dataclass, field
from functools import partial
from itertools import islice

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from ...models import OnRepeatedName, TableLayout
from ..component import Component, ExtractorTraits, PathOption, Surroundings, flattening
from ..decoding.decoders import JsonDecoder
from ..decoding.formats import reads_csv
from ..expanders.inheritance import ParentFieldPath, parent_copiers
from ..messages import Problem, quote
from ..page import DocumentSource
from ..paths import Parameters, Path, Segments, compile_path
from .base import BaseExtractor
from .plan import Reader
from .table_reading import ColumnGroup, TableReader, repeated_name

_NAMINGS = ("column_name", "column_names", "column_names_path")
_NAMES = PathOption("column_names_path")
_VALUES = PathOption("values_path")
_TARGET = PathOption("record_path", one_place=True)
_TABLES = PathOption("field_path")
_ROWS = PathOption("rows_path")


@dataclass(kw_only=True)
class TableColumns(Component):
    """Tells a TableExtractor where one column is, or a run of them. See `docs/reference.md`."""

    PATHS = (_NAMES, _VALUES, _TARGET)

    column_name: str | int | None = None
    column_names: Sequence[str | int] | None = None
    column_names_path: Segments | None = None
    values_path: Segments = ()
    record_path: Segments | None = None
    config: Config = field(default_factory=dict)
    parameters: InitVar[Parameters] = None

    def group(self, resolve: Callable[["TableColumns", PathOption], Path]) -> ColumnGroup:
        names_path, values, target = (resolve(self, each) for each in self.PATHS)
        is_single, is_named = self.column_name is not None, self.column_names_path is None
        names = list(map(str, [self.column_name] if is_single else self.column_names or ()))
        return ColumnGroup(names, values, target, is_single, None if is_named else names_path)

    def definition_problems(self) -> Iterator[Problem]:
        given = [name for name in _NAMINGS if getattr(self, name) is not None]
        at = ("column_names",)
        if len(given) != 1:
            takes = "takes exactly one of column_name, column_names and column_names_path"
            cause = f"TableColumns {takes}, and has {' and '.join(given) or 'none'}."
            yield Problem(cause, "Keep one." if given else "Add one.", tuple(given[1:2]))
        if isinstance(self.column_names, str):
            yield Problem("column_names is a string, not a list.", "Use column_name.", at)
        elif self.column_names is not None and not self.column_names:
            yield Problem("column_names cannot be empty.", "Name at least one column.", at)
        for option in (each for each in (_NAMES, _VALUES) if each.as_written(self).descends):
            cause = f"{option.name} cannot hold **, since cells would lose their positions."
            yield Problem(cause, 'Use "*" for each level.', (option.name,))


@dataclass(kw_only=True)
class TableExtractor(BaseExtractor):
    """For an API that sends a table: pairs column names with cells. See `docs/reference.md`."""

    PATHS = (*BaseExtractor.PATHS, _TABLES, _ROWS)
    ENUMS = BaseExtractor.ENUMS | {"table_layout": TableLayout, "on_repeated_name": OnRepeatedName}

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
        by_columns, at = self.table_layout is TableLayout.columns, ("header_contains",)
        if self.rows_path and by_columns:
            cause = "rows_path has no meaning when table_layout is columns."
            yield Problem(cause, "Point field_path at the columns instead.", ("rows_path",))
        if isinstance(self.header_contains, str) or self.header_contains in ([], ()):
            yield Problem("header_contains is a list of names.", "Name at least one column.", at)
        elif self.header_contains and (self.table_columns or by_columns):
            cause = "header_contains has no effect with table_columns, or in the columns layout."
            yield Problem(cause, "Remove one of them.", at)
        if self.on_repeated_name is OnRepeatedName.fail:
            yield from islice(self._repeated_name_problems(), 1)

    def _repeated_name_problems(self) -> Iterator[Problem]:
        groups, or_number = self._groups_as_written(), "or set on_repeated_name to number."
        for number, group in enumerate(groups):
            if (name := repeated_name([group])) is not None:
                cause, remedy = f"column_names repeats {quote(name)}.", f"Rename one, {or_number}"
                yield Problem(cause, remedy, ("table_columns", number, "column_names"))
        if (name := repeated_name(groups)) is not None:
            cause = f"table_columns repeats the name {quote(name)}."
            remedy = f"Rename one, nest it under a record_path, {or_number}"
            yield Problem(cause, remedy, ("table_columns",))

    def _groups_as_written(self) -> list[ColumnGroup]:
        columns = self.table_columns or ()
        return [each.group(lambda owner, option: option.as_written(owner)) for each in columns]

    def own_reader(self, around: Surroundings) -> Reader:
        tables, rows = around.path(self, _TABLES), around.path(self, _ROWS)
        resolve = partial(around.path, config=self.config)
        groups = [columns.group(resolve) for columns in self.table_columns or ()]
        by_rows = self.table_layout is TableLayout.rows
        # Columns that are read by name need the decoder's own records, and not its lines.
        by_position = by_rows and not (tables or rows) and all(g.is_by_position for g in groups)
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
        groups, way = self._groups_as_written(), tables.names + rows.names
        # Rows are lists inside the table. In the columns layout, the keys of the table are data.
        ways = [way if rows else (*way, "*")]
        if self.table_layout is TableLayout.columns:
            ways = [way + each.values_path.names for each in groups if each.values_path] or [way]
        return ExtractorTraits(
            sources=(("field_path", tables), ("rows_path", rows)),
            decoders=(self.decoder,),
            flattening=(tables,) if tables.wildcards else flattening(rows),
            record_ways=tuple(ways),
            header_ways=tuple(tables.names + g.names_path.names for g in groups if g.names_path),
            reads_table=True,
        )

    def record_roots(self) -> list[Path]:
        return [_TABLES.as_written(self)]
