"""One value that moves within a record."""

from dataclasses import InitVar, dataclass, field, replace
from functools import partial

from airbyte_cdk.sources.types import Config

from ..component import Component, PathOption, Planning, Segments
from ..paths import Parameters, Path, follow, remove, write_field, writer_for
from ..support import MAPPINGS, JsonObject, copy_json
from . import RecordChange, RecordStage

_SOURCE = PathOption("source_path", may_miss=True)
_TARGET = PathOption("record_path", one_place=True)


@dataclass(kw_only=True)
class FieldMove(Component):
    """Reshapes records without Jinja, so that a value such as "1.10" keeps its type.

    It moves the value at `source_path` to `record_path`. `docs/reference.md` describes the fields.

    >>> records = [{"item": {"code": "1.10"}}]
    >>> FieldMove(source_path=["item", "code"], record_path=["code"]).apply_to(records)
    >>> records
    [{'item': {}, 'code': '1.10'}]
    """

    PATHS = (_SOURCE, _TARGET)

    source_path: Segments
    record_path: Segments
    keep_source: bool = False
    config: Config = field(default_factory=dict)
    parameters: InitVar[Parameters] = None

    def __str__(self) -> str:
        verb = "copy" if self.keep_source else "move"
        return f"{verb} {_SOURCE.as_written(self)} to {_TARGET.as_written(self)}"

    def apply_to(self, records: list[JsonObject]) -> None:
        """In place."""
        self.bind()(records)

    def bind(self) -> RecordChange:
        return self.stage(Planning())(None)

    def stage(self, planning: Planning) -> RecordStage:
        # Without a wildcard it names one place, so that a key such as `a[b]` is no glob.
        is_one_place = not _SOURCE.as_written(self).wildcards
        source = planning.path(self, replace(_SOURCE, one_place=is_one_place))
        target = planning.path(self, _TARGET)
        move = (_move if target else _lay_over) if source else _nest_whole
        change = partial(move, source, target, self.keep_source)
        return lambda document: change


def _move(source: Path, target: Path, keeps: bool, records: list[JsonObject]) -> None:
    write = writer_for(target)
    keys = source.plain_keys
    way, last = (keys[:-1], keys[-1]) if keys else (None, None)
    for record in records:
        holder = None if way is None else follow(record, way)
        if type(holder) is dict and last in holder:
            write(record, copy_json(holder[last]) if keeps else holder.pop(last))
            continue
        slots = source.slots([record])
        values = [holder[key] for holder, key in slots]
        # With `**`, one match may lie inside another.
        if keeps or source.descends:
            values = copy_json(values)
        if not keeps:
            remove(slots)
        write(record, values if source.wildcards else values[0] if values else None)


def _lay_over(source: Path, _: Path, keeps: bool, records: list[JsonObject]) -> None:
    # A wildcard gives a list, which is no object, and so stays where it is.
    for record in () if source.wildcards else records:
        for holder, key in source.slots([record]):
            if isinstance(holder[key], MAPPINGS):
                record.update(copy_json(holder[key]) if keeps else holder.pop(key))


def _nest_whole(_: Path, target: Path, keeps: bool, records: list[JsonObject]) -> None:
    for record in records if target else ():
        whole = copy_json(record) if keeps else record.copy()
        if not keeps:
            record.clear()
        write_field(record, target, whole)
