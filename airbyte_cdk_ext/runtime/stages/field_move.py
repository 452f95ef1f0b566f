"""FieldMove: moving a value within a record, to a place that the record's own data may name."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import InitVar, dataclass, field, replace
from functools import cached_property, partial

from airbyte_cdk.sources.types import Config

from ..component import Component, PathOption, Segments, Surroundings
from ..losses import Warnings
from ..paths import Parameters, Path, cannot_write, follow, remove, write_field, writer_for
from ..support import MAPPINGS, Json, JsonObject, Problem, copy_json, free_name, kind_of
from . import RecordChange, RecordStage
from .record_lookup import key_text

_SOURCE = PathOption("source_path", may_miss=True)
_TARGET = PathOption("record_path", one_place=True, may_end_in_star=True)
_PAIR_NAME = PathOption("pair_name_path", one_place=True, may_be_empty=False, may_miss=True)
_PAIR_VALUE = PathOption("pair_value_path", one_place=True, may_miss=True)


@dataclass(frozen=True)
class Pairs:
    """Makes an object of a list of name/value pairs."""

    name_path: Path
    value_path: Path
    warnings: Warnings

    @cached_property
    def _keys(self) -> tuple[str, str] | None:
        keys = (self.name_path.plain_keys or ()) + (self.value_path.plain_keys or ())
        return (
            (keys[0], keys[1])
            if len(self.name_path) == len(self.value_path) == len(keys) - 1 == 1
            else None
        )

    def as_object(self, pairs: Json) -> Json:
        """Anything but a list or an object comes back as it is."""
        if type(pairs) is list and self._keys:
            name, value = self._keys
            try:
                fields = {pair[name]: pair[value] for pair in pairs}
                "".join(fields)  # Raises unless every name is text.
                if len(fields) == len(pairs):
                    return fields
            except (LookupError, TypeError):
                pass
        if isinstance(pairs, list):
            return self._one_by_one(pairs)
        if isinstance(pairs, MAPPINGS):
            return self._one_by_one([pairs] if pairs else [])
        if pairs is not None:
            self._warn("not pairs", f"was given {kind_of(pairs)}, not pairs, and left it as it is")
        return pairs

    def _one_by_one(self, pairs: list[Json]) -> JsonObject:
        values: dict[str, list[Json]] = defaultdict(list)
        for pair in pairs:
            name = key_text(self.name_path.first(pair))
            if name is None:
                self._warn("no name", "found an entry with no name, and left it out")
            else:
                values[name].append(self.value_path.first(pair))
        return {name: each if len(each) > 1 else each[0] for name, each in values.items()}

    def _warn(self, key: str, what: str) -> None:
        self.warnings.once(
            ("pairs", self.name_path.texts, key),
            f"pair_name_path {self.name_path} {what}. To keep the source too, set keep_source.",
        )


@dataclass(frozen=True)
class NamingMove:
    source: Path
    # Without a last "*".
    target: Path
    keeps_source: bool

    def lay_over(self, record: JsonObject, fields: JsonObject, taken_from: Container[Json]) -> None:
        """Adds the fields to the top of the record.

        A name from the data may replace only a field that the move itself takes from. Any other
        name that the record has already gets a number.
        """
        if not record.keys().isdisjoint(fields):
            for name in [name for name in fields if name in record and name not in taken_from]:
                fields[free_name(name, record | fields)] = fields.pop(name)
        record.update(fields)


@dataclass(frozen=True)
class PairsMove(NamingMove):
    pairs: Pairs

    def __call__(self, records: list[JsonObject]) -> None:
        source, as_object = self.source, self.pairs.as_object
        write = writer_for(self.target) if self.target else None
        keys = None if self.keeps_source else source.plain_keys
        way, last, top = (keys[:-1], keys[-1], keys[:1]) if keys else ((), "", ())
        for record in records:
            holder = follow(record, way) if way else record
            if keys and type(holder) is dict and type(holder.get(last)) is list:
                fields, taken_from = as_object(holder.pop(last)), top
            else:
                fields, taken_from = self._take(record)
            if write:
                write(record, fields)
            elif type(fields) is dict:
                self.lay_over(record, fields, taken_from)

    def _take(self, record: JsonObject) -> tuple[Json, tuple[Json, ...]]:
        """The object, and the keys at the top of the record that it comes from."""
        if not self.source:
            fields, keys = self.pairs.as_object(copy_json(record)), tuple(record)
            if not self.keeps_source:
                record.clear()
            return fields, keys
        found = self.source.locate(record)
        values = copy_json([value for _, value in found])
        if self.source.wildcards and values:
            # The matches are the pairs, or lists of them.
            values = [
                [pair for each in values for pair in (each if type(each) is list else [each])]
            ]
        fields = self.pairs.as_object(values[0]) if values else None
        if not self.keeps_source and (self.target or type(fields) is dict):
            remove(self.source.holders_and_keys([record]))
        return fields, tuple(at[0] for at, _ in found)


@dataclass(frozen=True)
class KeyedMove(NamingMove):
    """Each match goes to the key that the source's first wildcard matched."""

    pairs: Pairs | None

    def __call__(self, records: list[JsonObject]) -> None:
        target, write = self.target, writer_for(self.target) if self.target else None
        name = target.texts[0] if target.is_one_plain_key else None
        take = self._direct_take() if self._is_direct else self._take
        for record in records:
            fields, taken_from = take(record)
            if not fields:
                continue
            if self.pairs:
                fields = {key: self.pairs.as_object(each) for key, each in fields.items()}
            if write is None:
                self.lay_over(record, fields, taken_from)
            elif (there := record.get(name) if name else target.first(record)) is None:
                write(record, fields)
            elif type(there) is dict:
                there.update(fields)
            elif type(there) is list and self.source.texts[: len(target)] == target.texts:
                write(record, fields)  # The list that they came from becomes an object.
            else:
                raise cannot_write(target, there)

    @cached_property
    def _is_direct(self) -> bool:
        """Plain keys, one wildcard, and then at most one more key."""
        source, position = self.source, self.source.first_wildcard
        others = (each for n, each in enumerate(source.matchers) if n != position)
        is_plain = all(each.is_plain_key for each in others) and len(source) - position <= 2
        # Only the general code handles XML's only children, and traces paths for `try`.
        is_traced = type(source) is not Path
        return is_plain and not (
            self.keeps_source or source.descends or source.under_xml or is_traced
        )

    def _direct_take(self) -> Callable[[JsonObject], tuple[JsonObject, Container[Json]]]:
        texts, position = self.source.texts, self.source.first_wildcard
        way, after = texts[:position], texts[position + 1 :]
        keys_of, last, top = self.source.matchers[position].keys, texts[-1], way[:1]

        def take(record: JsonObject) -> tuple[JsonObject, Container[Json]]:
            holder = follow(record, way)
            if type(holder) is not dict:
                return self._take(record)
            keys = keys_of(holder)
            if after:
                fields = {
                    k: v.pop(last) for k in keys if type(v := holder[k]) is dict and last in v
                }
            else:
                fields = {key: holder.pop(key) for key in list(keys)}
            return fields, top or fields

        return take

    def _take(self, record: JsonObject) -> tuple[JsonObject, Container[Json]]:
        source, found = self.source, self.source.locate(record)
        by_key: dict[str, list[Json]] = defaultdict(list)
        for at, value in found:
            # With `**`, one match may lie inside another.
            own = copy_json(value) if self.keeps_source or source.descends else value
            by_key[str(at[min(source.first_wildcard, len(at) - 1)])].append(own)
        slots = source.holders_and_keys([record])
        if not self.keeps_source:
            remove(slots)
        gives_lists = len(source.wildcards) > 1 or source.descends or len(by_key) < len(found)
        fields = {key: each if gives_lists else each[0] for key, each in by_key.items()}
        return fields, {at[0] for at, _ in found}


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
        return self.stage(Surroundings())(None)

    def stage(self, around: Surroundings) -> RecordStage:
        change = self._change(around)
        return lambda document: change

    def _change(self, around: Surroundings) -> RecordChange:
        target, warnings = around.path(self, _TARGET), self.stream_context.warnings
        # Unless it is meant to match several, a key such as `a[b]` is no glob.
        is_one_place = not (_SOURCE.as_written(self).wildcards or target.ends_in_star)
        source = around.path(self, replace(_SOURCE, one_place=is_one_place))
        pairs = None
        if self.pair_name_path is not None:
            pairs = Pairs(around.path(self, _PAIR_NAME), around.path(self, _PAIR_VALUE), warnings)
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
