"""One value that moves within a record."""

from collections.abc import Iterator
from dataclasses import InitVar, dataclass, field, replace
from functools import partial

from airbyte_cdk.sources.types import Config

from ..component import Component, PathOption, Planning, Segments
from ..paths import Parameters, Path, follow, remove, write_field, writer_for
from ..support import MAPPINGS, JsonObject, Problem, copy_json
from . import RecordChange, RecordStage
from .data_names import KeyedMove, Pairs, PairsMove

_SOURCE = PathOption("source_path", may_miss=True)
_TARGET = PathOption("record_path", one_place=True, may_end_in_star=True)
_PAIR_NAME = PathOption("pair_name_path", one_place=True, may_be_empty=False, may_miss=True)
_PAIR_VALUE = PathOption("pair_value_path", one_place=True, may_miss=True)


@dataclass(kw_only=True)
class FieldMove(Component):
    """Reshapes records without Jinja, so that a value such as "1.10" keeps its type.

    It moves the value at `source_path` to `record_path`. `docs/reference.md` describes the fields.

    >>> records = [{"item": {"code": "1.10"}}]
    >>> FieldMove(source_path=["item", "code"], record_path=["code"]).apply_to(records)
    >>> records
    [{'item': {}, 'code': '1.10'}]
    """

    PATHS = (_SOURCE, _TARGET, _PAIR_NAME, _PAIR_VALUE)

    source_path: Segments
    record_path: Segments
    keep_source: bool = False
    pair_name_path: Segments | None = None
    pair_value_path: Segments = ()
    config: Config = field(default_factory=dict)
    parameters: InitVar[Parameters] = None

    def definition_problems(self) -> Iterator[Problem]:
        if _TARGET.as_written(self).ends_in_star and _SOURCE.as_written(self).key_position is None:
            cause = (
                'record_path ends in "*", but source_path has no wildcard or glob to name the key.'
            )
            yield Problem(
                cause, 'Add a wildcard to source_path, or remove the "*".', ("record_path",)
            )
        if self.pair_value_path and self.pair_name_path is None:
            cause = "pair_value_path has no effect without pair_name_path."
            yield Problem(cause, "Say where a pair has its name.", ("pair_value_path",))

    def __str__(self) -> str:
        verb = "copy" if self.keep_source else "move"
        return f"{verb} {_SOURCE.as_written(self)} to {_TARGET.as_written(self)}"

    def apply_to(self, records: list[JsonObject]) -> None:
        """In place."""
        self.bind()(records)

    def bind(self) -> RecordChange:
        return self.stage(Planning())(None)

    def stage(self, planning: Planning) -> RecordStage:
        change = self._change(planning)
        return lambda document: change

    def _change(self, planning: Planning) -> RecordChange:
        target, warnings = planning.path(self, _TARGET), self.stream_context.warnings
        # Unless it is meant to match several, a key such as `a[b]` is no glob.
        is_one_place = not (_SOURCE.as_written(self).wildcards or target.ends_in_star)
        source = planning.path(self, replace(_SOURCE, one_place=is_one_place))
        pairs = None
        if self.pair_name_path is not None:
            pairs = Pairs(
                planning.path(self, _PAIR_NAME), planning.path(self, _PAIR_VALUE), warnings
            )
        if target.ends_in_star:
            return KeyedMove(source, target.part(0, -1), self.keep_source, pairs)
        if pairs:
            return PairsMove(source, target, self.keep_source, pairs)
        move = (_move if target else _lay_over) if source else _nest_whole
        return partial(move, source, target, self.keep_source)


def _move(source: Path, target: Path, keeps: bool, records: list[JsonObject]) -> None:
    write = writer_for(target)
    keys = source.plain_keys
    way, last = (keys[:-1], keys[-1]) if keys else (None, None)
    for record in records:
        holder = None if way is None else follow(record, way)
        if type(holder) is dict and last in holder:
            write(record, copy_json(holder[last]) if keeps else holder.pop(last))
            continue
        slots = source.holders_and_keys([record])
        values = [holder[key] for holder, key in slots]
        # With `**`, one match may lie inside another.
        if keeps or source.descends:
            values = copy_json(values)
        if not keeps:
            remove(slots)
        write(record, values if source.wildcards else values[0] if values else None)


def _lay_over(source: Path, _: Path, keeps: bool, records: list[JsonObject]) -> None:
    # A wildcard gives a list, which is no object, and so stays where it is.
    if source.wildcards:
        return
    for record in records:
        for holder, key in source.holders_and_keys([record]):
            if isinstance(holder[key], MAPPINGS):
                record.update(copy_json(holder[key]) if keeps else holder.pop(key))


def _nest_whole(_: Path, target: Path, keeps: bool, records: list[JsonObject]) -> None:
    if not target:
        return
    for record in records:
        whole = copy_json(record) if keeps else record.copy()
        if not keeps:
            record.clear()
        write_field(record, target, whole)
