"""Where some of a table's names and cells are."""

from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass, field

from airbyte_cdk.sources.types import Config

from ...component import Component, PathOption, Planning, Segments
from ...paths import Parameters
from ...support import Problem
from .layouts import ColumnGroup

_NAMINGS = ("column_name", "column_names", "column_names_path")
_NAMES = PathOption("column_names_path")
_VALUES = PathOption("values_path")
_TARGET = PathOption("record_path", one_place=True)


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

    def group(self, planning: Planning, tables_config: Config) -> ColumnGroup:
        names, values, target = (planning.path(self, each, tables_config) for each in self.PATHS)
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
