"""Records from names and cells."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.models import OnRepeatedName, TableLayout
from airbyte_cdk_ext.runtime import decoding, paths
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.errors import Problem, refuse
from airbyte_cdk_ext.runtime.expanders.inheritance import choose_steps
from airbyte_cdk_ext.runtime.expanders.parent_field_path import ParentFieldPath
from airbyte_cdk_ext.runtime.extractors import table_layouts as layouts
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor
from airbyte_cdk_ext.runtime.extractors.table_columns import TableColumns
from airbyte_cdk_ext.runtime.extractors.table_reading import TableReading
from airbyte_cdk_ext.runtime.options import as_member
from airbyte_cdk_ext.runtime.reading import Batches, Page
from airbyte_cdk_ext.runtime.traits import ExtractorTraits, flattening
from airbyte_cdk_ext.runtime.wording import quote


@dataclass(kw_only=True)
class TableExtractor(BaseExtractor):
    """For an API that sends a table: pairs its column names with each row's cells.

    `docs/reference.md` describes the fields.
    """

    field_path: Sequence[paths.Segment] = ()
    table_layout: TableLayout = TableLayout.rows
    rows_path: Sequence[paths.Segment] = ()
    table_columns: Sequence[TableColumns] | None = None
    parent_fields: Sequence[ParentFieldPath] | None = None
    on_repeated_name: OnRepeatedName = OnRepeatedName.fail
    config: Config = field(default_factory=dict)
    parameters: InitVar[Mapping[str, Any] | None] = None
    decoder: Decoder = field(default_factory=lambda: decoding.JsonDecoder(parameters={}))

    def __post_init__(self, parameters: Mapping[str, Any] | None) -> None:
        self.prepare_options(parameters)
        self.table_layout = as_member(TableLayout, self.table_layout, "table_layout")
        self.on_repeated_name = as_member(OnRepeatedName, self.on_repeated_name, "on_repeated_name")
        self._field_path = paths.as_templates(self.field_path, parameters, "field_path")
        self._rows_path = paths.as_templates(self.rows_path, parameters, "rows_path")
        refuse(self._definition_problems())

    def _definition_problems(self) -> Iterator[Problem]:
        if self._rows_path and self.table_layout is TableLayout.columns:
            cause = "rows_path has no meaning when table_layout is columns."
            yield Problem(cause, "Point field_path at the columns instead.", ("rows_path",))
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

    def select_batches(self, page: Page, counts: PageCounts) -> Batches:
        by_rows = self.table_layout is TableLayout.rows
        reading = TableReading(
            counts,
            paths.resolve(self._field_path, self.config),
            paths.resolve(self._rows_path, self.config) if by_rows else None,
            [columns.unnamed_group(self.config) for columns in self.table_columns or ()],
            choose_steps(self.parent_fields or ()),
            self.decoder,
            numbers_repeats=self.on_repeated_name is OnRepeatedName.number,
        )
        return reading.read(page)

    def is_present_on(self, page: Page, skip_empty: bool) -> bool:
        path = paths.resolve([*self._field_path, *self._rows_path], self.config)
        return any(map(path.is_present, page.documents(self.decoder)))

    def extractor_traits(self) -> ExtractorTraits:
        tables = paths.resolve_or_placeholder(self._field_path, self.config)
        rows = paths.resolve_or_placeholder(self._rows_path, self.config)
        several = (tables,) if tables.wildcards else flattening(rows)
        sources = ("field_path", tables), ("rows_path", rows)
        return ExtractorTraits(sources, (self.decoder,), several)

    def record_roots(self) -> list[paths.Path]:
        return [paths.resolve(self._field_path, self.config)]
