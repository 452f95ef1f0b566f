"""One value that a record takes from its parent."""

from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from dataclasses import InitVar, dataclass
from typing import Any

from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import paths
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.errors import ExtractionError, Problem, refuse


@dataclass
class ParentFieldPath:
    """Copies the parent's value at `parent_path`, or null, to `record_path` in the record."""

    parent_path: Sequence[paths.Segment]
    record_path: Sequence[paths.Segment]
    config: Config
    parameters: InitVar[Mapping[str, Any]]

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        self._parent_path = paths.as_templates(self.parent_path, parameters, "parent_path")
        self._record_path = paths.as_templates(self.record_path, parameters, "record_path")
        self._source = paths.resolve(self._parent_path, self.config, one_place=True)
        self._target = paths.resolve(self._record_path, self.config, one_place=True)
        refuse([*_problems(self._source, "parent_path"), *_problems(self._target, "record_path")])

    def evaluated_parent_path(self) -> list[Any]:
        return [segment.eval(self.config) for segment in self._parent_path]

    def evaluated_record_path(self) -> list[Any]:
        return [segment.eval(self.config) for segment in self._record_path]

    def copy_onto(
        self, parent_record: Mapping[str, Any], child_record: MutableMapping[str, Any]
    ) -> None:
        write_field(child_record, self._target, copy_json(self._source.first(parent_record)))


def write_field(record: MutableMapping[str, Any], path: paths.Path, value: Any) -> None:
    try:
        paths.write(record, path, value)
    except paths.Blocked as blocked:
        raise ExtractionError(
            f"record_path {path} cannot be written: the record holds {blocked} on the way, not an "
            "object. Choose a record_path that the records leave free."
        ) from None


def _problems(path: paths.Path, field: str) -> Iterator[Problem]:
    if not path:
        yield Problem(f"{field} cannot be empty.", "Name at least one key.", (field,))
    yield from paths.one_place_problems(path, field)
