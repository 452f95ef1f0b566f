"""Moves whose names come from the data: name/value pairs, and the keys that a wildcard matched."""

from collections import defaultdict
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import cached_property

from ..losses import Warnings
from ..paths import Path, cannot_write, follow, remove, writer_for
from ..support import MAPPINGS, Json, JsonObject, copy_json, free_name, kind_of
from .candidate_index import key_text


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
