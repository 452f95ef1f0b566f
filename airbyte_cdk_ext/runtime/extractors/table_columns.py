"""Where some of a table's names and cells are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from typing import Any

from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import paths
from airbyte_cdk_ext.runtime.context import Component
from airbyte_cdk_ext.runtime.errors import Problem, refuse
from airbyte_cdk_ext.runtime.extractors.table_layouts import Group

_NAMINGS = ("column_name", "column_names", "column_names_path")


@dataclass(kw_only=True)
class TableColumns(Component):
    """Tells a TableExtractor where one column is, or a run of them.

    `docs/reference.md` describes the fields.
    """

    column_name: str | int | None = None
    column_names: Sequence[str | int] | None = None
    column_names_path: Sequence[paths.Segment] | None = None
    values_path: Sequence[paths.Segment] = ()
    record_path: Sequence[paths.Segment] | None = None
    config: Config = field(default_factory=dict)
    parameters: InitVar[Mapping[str, Any] | None] = None

    def __post_init__(self, parameters: Mapping[str, Any] | None) -> None:
        self._names_path, self._values_path, self._record_path = (
            paths.as_templates(getattr(self, name), parameters, name)
            for name in ("column_names_path", "values_path", "record_path")
        )
        refuse(self._definition_problems())

    def given_group(self) -> Group:
        """As much of the group as is known without a table, or the whole config."""
        record_path = paths.resolve_or_placeholder(self._record_path, self.config)
        return Group(self._given_names(), record_path=record_path)

    def unnamed_group(self, config: Config) -> tuple[Group, paths.Path | None]:
        """The group on one page, and the path to its names if the table holds them."""
        config = self.config or config
        group = Group(
            self._given_names(),
            paths.resolve(self._values_path, config),
            paths.resolve(self._record_path, config, one_place=True),
            is_single=self.column_name is not None,
        )
        has_path = self.column_names_path is not None
        return group, paths.resolve(self._names_path, config) if has_path else None

    def _given_names(self) -> list[str]:
        names = [self.column_name] if self.column_name is not None else self.column_names or ()
        return [str(name) for name in names]

    def _definition_problems(self) -> Iterator[Problem]:
        given = [name for name in _NAMINGS if getattr(self, name) is not None]
        if len(given) != 1:
            cause = (
                "TableColumns takes exactly one of column_name, column_names and "
                f"column_names_path, and has {' and '.join(given) or 'none'}."
            )
            yield Problem(cause, "Keep one." if given else "Add one.", tuple(given[1:2]))
        yield from self._name_problems()
        record_path = paths.resolve_or_placeholder(self._record_path, self.config)
        yield from paths.one_place_problems(record_path, "record_path")
        for name, path in (
            ("column_names_path", self._names_path),
            ("values_path", self._values_path),
        ):
            if paths.resolve_or_placeholder(path, self.config).descends:
                cause = f"{name} cannot hold **, since cells would lose their positions."
                yield Problem(cause, 'Use "*" for each level.', (name,))

    def _name_problems(self) -> Iterator[Problem]:
        at = ("column_names",)
        if isinstance(self.column_names, str):
            yield Problem("column_names is a string, not a list.", "Use column_name.", at)
            return
        if self.column_names is not None and not self.column_names:
            yield Problem("column_names cannot be empty.", "Name at least one column.", at)
