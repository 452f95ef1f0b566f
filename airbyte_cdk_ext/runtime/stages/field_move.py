"""FieldMove: moving a value within a record, to a place that the record's own data may name."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import InitVar, dataclass, field, replace
from functools import partial

from airbyte_cdk.sources.types import Config

from ..component import Component, PathOption, Surroundings
from ..losses import Warnings
from ..messages import Problem, kind_of
from ..page.page import RecordChange, RecordStage
from ..paths import Parameters, Path, Segments, follow_each, write_field
from ..paths.path import cannot_write, remove, write_each
from ..values import IMMUTABLE, MAPPINGS, Json, JsonObject, as_items, copy_json, free_name, key_text

_SOURCE = PathOption("source_path", may_miss=True)
_TARGET = PathOption("record_path", one_place=True, may_end_in_star=True)
_PAIR_NAME = PathOption("pair_name_path", one_place=True, may_be_empty=False, may_miss=True)
_PAIR_VALUE = PathOption("pair_value_path", one_place=True, may_miss=True)
# An object to add to a record, and the keys at the top of the record that it comes from.
_Taken = tuple[Json, Container[Json]]


class _Pairs:
    """Makes an object of a list of name/value pairs."""

    def __init__(self, name_path: Path, value_path: Path, warnings: Warnings) -> None:
        self._name_path, self._value_path, self._warnings = name_path, value_path, warnings
        keys = (name_path.plain_keys or ()) + (value_path.plain_keys or ())
        self._keys = keys if len(name_path) == len(value_path) == 1 and len(keys) == 2 else None

    def add_quickly(self, pairs: Json, fields: JsonObject) -> bool:
        """For the usual pairs, whose names are new, distinct and text. It adds no others."""
        if type(pairs) is not list or not self._keys:
            return False
        (name, value), size = self._keys, len(fields)
        try:
            for pair in pairs:
                fields.setdefault(pair[name], pair[value])
            "".join(fields)  # Raises unless every name is text.
            if len(fields) == size + len(pairs):
                return True
        except (LookupError, TypeError):
            pass
        while len(fields) > size:
            fields.popitem()
        return False

    def as_object(self, pairs: Json) -> Json:
        """Anything but a list or an object comes back as it is."""
        fields: JsonObject = {}
        if self.add_quickly(pairs, fields) or pairs == {}:
            return fields
        if not isinstance(pairs, (list, *MAPPINGS)):
            if pairs is not None:
                self._warn("other", f"was given {kind_of(pairs)}, not pairs, and left it as it is")
            return pairs
        for pair in as_items(pairs):
            if (name := key_text(self._name_path.first(pair))) is None:
                self._warn("no name", "found an entry with no name, and left it out")
            else:
                fields.setdefault(name, []).append(self._value_path.first(pair))
        return {name: each if len(each) > 1 else each[0] for name, each in fields.items()}

    def _warn(self, key: str, what: str) -> None:
        seen = f"pair_name_path {self._name_path} {what}. To keep the source too, set keep_source."
        self._warnings.once(("pairs", self._name_path.texts, key), seen)


@dataclass(frozen=True)
class _Move:
    """The plan of a FieldMove. Each public method makes one kind of move, in place."""

    source: Path
    # Without a last "*".
    target: Path
    keeps: bool

    def to_a_field(self, records: list[JsonObject]) -> None:
        (holders, last), keeps = self._holders(records), self.keeps
        values = [
            (holder[last] if keeps else holder.pop(last))
            if type(holder) is dict and last in holder
            else self._take(record)
            for record, holder in zip(records, holders, strict=True)
        ]
        are_shared = keeps and not IMMUTABLE.issuperset(map(type, values))
        write_each(records, self.target, map(copy_json, values) if are_shared else values)

    def over_the_record(self, records: list[JsonObject]) -> None:
        # A wildcard gives a list, which is no object, and so stays where it is.
        for record in records if self.source and not self.source.wildcards else ():
            for holder, key in self.source.holders_and_keys([record]):
                if isinstance(holder[key], MAPPINGS):
                    record.update(copy_json(holder[key]) if self.keeps else holder.pop(key))

    def of_pairs(self, pairs: _Pairs, records: list[JsonObject]) -> None:
        (holders, last), target = self._holders(records), self.target or None
        for record, holder in zip(records, holders, strict=True):
            if type(holder) is dict and type(holder.get(last)) is list and not self.keeps:
                found = holder.pop(last)
                if target is None and pairs.add_quickly(found, record):
                    continue
                taken: _Taken = pairs.as_object(found), self.source.texts[:1]
            else:
                taken = self._take_pairs(pairs, record)
            if target:
                write_field(record, target, taken[0])
            elif type(taken[0]) is dict:
                _lay_over(record, *taken)

    def by_key(self, pairs: _Pairs | None, records: list[JsonObject]) -> None:
        """Each match goes to the key that the source's first wildcard matched."""
        target = self.target
        name = target.texts[0] if target.is_one_plain_key else None
        keyed = self._keyed(records, may_stay=not pairs)
        for record, (fields, taken_from) in zip(records, keyed, strict=True):
            if not fields:
                continue
            if pairs:
                fields = {key: pairs.as_object(each) for key, each in fields.items()}
            if not target.texts:
                _lay_over(record, fields, taken_from)
            elif type(there := record.get(name) if name else target.first(record)) is dict:
                there.update(fields)
            elif there is None or (type(there) is list and self._is_from_the_target):
                write_field(record, target, fields)
            else:
                raise cannot_write(target, there)

    @property
    def _is_from_the_target(self) -> bool:
        return self.source.texts[: len(self.target)] == self.target.texts

    def _holders(self, records: list[JsonObject]) -> tuple[list[Json], Json]:
        """For a source of plain keys: each record's object that has the last key, and that key."""
        keys = self.source.plain_keys
        return (follow_each(records, keys[:-1]), keys[-1]) if keys else ([None] * len(records), "")

    def _take(self, record: JsonObject) -> Json:
        if not self.source:
            whole = record.copy()
            if not self.keeps:
                record.clear()
            return whole
        slots = self.source.holders_and_keys([record])
        # With `**`, one match may lie inside another.
        values = [copy_json(at[key]) if self.source.descends else at[key] for at, key in slots]
        remove(() if self.keeps else slots)
        return values if self.source.wildcards else values[0] if values else None

    def _take_pairs(self, pairs: _Pairs, record: JsonObject) -> _Taken:
        if not self.source:
            keys = tuple(record)
            return pairs.as_object(copy_json(self._take(record))), keys
        found = self.source.locate(record)
        values = copy_json([value for _, value in found])
        if self.source.wildcards and values:
            # The matches are the pairs, or lists of them.
            values = [[pair for each in values for pair in as_items(each)]]
        fields = pairs.as_object(values[0]) if values else None
        if not self.keeps and (self.target or type(fields) is dict):
            remove(self.source.holders_and_keys([record]))
        return fields, {at[0] for at, _ in found}

    def _keyed(self, records: list[JsonObject], may_stay: bool) -> Iterator[_Taken]:
        source, position = self.source, self.source.first_wildcard
        way, wildcard, last = source.texts[:position], source.matchers[position], source.texts[-1]
        others = (each for each in source.matchers if each is not wildcard)
        # Plain keys, one wildcard, and at most one more key.
        is_usual = all(each.is_plain_key for each in others) and len(source) - position <= 2
        is_traced = type(source) is not Path  # By `try`.
        if not is_usual or self.keeps or source.descends or source.under_xml or is_traced:
            yield from map(self._take_keyed, records)
            return
        is_last, top = wildcard is source.matchers[-1], way[:1]
        # Values that go back to the object that they came from can replace their wrappers at once.
        stays = may_stay and way and way == self.target.texts
        for record, holder in zip(records, follow_each(records, way), strict=True):
            if type(holder) is not dict:
                yield self._take_keyed(record)
                continue
            if is_last:
                fields = {key: holder.pop(key) for key in list(wildcard.keys(holder))}
            else:
                fields = holder if stays else {}
                for key, each in holder.items() if wildcard.is_star else wildcard.children(holder):
                    if type(each) is dict and last in each:
                        fields[key] = each.pop(last)
            yield fields, top or fields

    def _take_keyed(self, record: JsonObject) -> _Taken:
        source, found = self.source, self.source.locate(record)
        by_key: dict[str, list[Json]] = defaultdict(list)
        for at, value in found:
            own = copy_json(value) if self.keeps or source.descends else value
            by_key[str(at[min(source.first_wildcard, len(at) - 1)])].append(own)
        slots = source.holders_and_keys([record])
        remove(() if self.keeps else slots)
        gives_lists = len(source.wildcards) > 1 or source.descends or len(by_key) < len(found)
        fields = {key: each if gives_lists else each[0] for key, each in by_key.items()}
        return fields, {at[0] for at, _ in found}


def _lay_over(record: JsonObject, fields: JsonObject, taken_from: Container[Json]) -> None:
    """A name from the data gets a number if it would replace a field that is not taken from."""
    for name in [name for name in fields if name in record and name not in taken_from]:
        fields[free_name(name, record | fields)] = fields.pop(name)
    record.update(fields)


@dataclass(kw_only=True)
class FieldMove(Component):
    """Reshapes records without Jinja, so that a value such as "1.10" keeps its type.

    It moves the value at `source_path` to `record_path`. `docs/reference.md` describes the fields.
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
            remedy = 'Add a wildcard to source_path, or remove the "*".'
            yield Problem(cause, remedy, ("record_path",))
        if self.pair_value_path and self.pair_name_path is None:
            cause = "pair_value_path has no effect without pair_name_path."
            yield Problem(cause, "Say where a pair has its name.", ("pair_value_path",))

    def __str__(self) -> str:
        verb = "copy" if self.keep_source else "move"
        return f"{verb} {_SOURCE.as_written(self)} to {_TARGET.as_written(self)}"

    def stage(self, around: Surroundings) -> RecordStage:
        target, warnings = around.path(self, _TARGET), self.stream_context.warnings
        # Unless it is meant to match several, a key such as `a[b]` is no glob.
        is_one_place = not (_SOURCE.as_written(self).wildcards or target.ends_in_star)
        source = around.path(self, replace(_SOURCE, one_place=is_one_place))
        move = _Move(
            source, target.part(0, -1) if target.ends_in_star else target, self.keep_source
        )
        change: RecordChange = move.to_a_field if target else move.over_the_record
        pairs = None
        if self.pair_name_path is not None:
            pairs = _Pairs(around.path(self, _PAIR_NAME), around.path(self, _PAIR_VALUE), warnings)
            change = partial(move.of_pairs, pairs)
        if target.ends_in_star:
            change = partial(move.by_key, pairs)
        return lambda document: change
