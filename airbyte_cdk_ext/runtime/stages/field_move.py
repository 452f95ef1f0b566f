"""One value that moves within a record."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from functools import partial
from typing import Any

from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import paths
from airbyte_cdk_ext.runtime.context import Component
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.errors import refuse
from airbyte_cdk_ext.runtime.paths import Path
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS


@dataclass(kw_only=True)
class FieldMove(Component):
    """Reshapes records without Jinja, so that a value such as "1.10" keeps its type.

    It moves the value at `source_path` to `record_path`. `docs/reference.md` describes the fields.

    >>> records = [{"item": {"code": "1.10"}}]
    >>> FieldMove(source_path=["item", "code"], record_path=["code"]).apply_to(records)
    >>> records
    [{'item': {}, 'code': '1.10'}]
    """

    source_path: Sequence[paths.Segment]
    record_path: Sequence[paths.Segment]
    keep_source: bool = False
    config: Config = field(default_factory=dict)
    parameters: InitVar[Mapping[str, Any] | None] = None

    def __post_init__(self, parameters: Mapping[str, Any] | None) -> None:
        self._source_path = paths.as_templates(self.source_path, parameters, "source_path")
        self._record_path = paths.as_templates(self.record_path, parameters, "record_path")
        target = paths.resolve_or_placeholder(self._record_path, self.config)
        refuse(paths.one_place_problems(target, "record_path"))

    def __str__(self) -> str:
        source, target = (
            paths.resolve_or_placeholder(each, self.config)
            for each in (self._source_path, self._record_path)
        )
        return f"{'copy' if self.keep_source else 'move'} {source} to {target}"

    def apply_to(self, records: list[dict[str, Any]]) -> None:
        """In place."""
        self.bind()(records)

    def bind(self) -> Callable[[list[dict[str, Any]]], None]:
        source = paths.resolve(self._source_path, self.config)
        if not source.wildcards:
            source = paths.resolve(self._source_path, self.config, one_place=True)
        target = paths.resolve(self._record_path, self.config, one_place=True)
        watched = self.stream_context.watched("source_path", source)
        if not source:
            return partial(_nest_whole, target, self.keep_source)
        return partial(_move if target else _lay_over, watched, target, self.keep_source)


def _move(source: Path, target: Path, keeps: bool, records: list[dict[str, Any]]) -> None:
    write = paths.writer_for(target)
    keys = None if source.wildcards else source.direct_keys
    way, last = (keys[:-1], keys[-1]) if keys else (None, None)
    for record in records:
        holder = None if way is None else paths.follow(record, way)
        if type(holder) is dict and last in holder:
            write(record, copy_json(holder[last]) if keeps else holder.pop(last))
            continue
        slots = source.slots([record])
        values = [holder[key] for holder, key in slots]
        # With `**`, one match may lie inside another.
        if keeps or source.descends:
            values = copy_json(values)
        if not keeps:
            paths.remove(slots)
        write(record, values if source.wildcards else values[0] if values else None)


def _lay_over(source: Path, _: Path, keeps: bool, records: list[dict[str, Any]]) -> None:
    # A wildcard gives a list, which is no object, and so stays where it is.
    for record in () if source.wildcards else records:
        for holder, key in source.slots([record]):
            if isinstance(holder[key], MAPPINGS):
                record.update(copy_json(holder[key]) if keeps else holder.pop(key))


def _nest_whole(target: Path, keeps: bool, records: list[dict[str, Any]]) -> None:
    for record in records if target else ():
        whole = copy_json(record) if keeps else record.copy()
        if not keeps:
            record.clear()
        paths.write_field(record, target, whole)
