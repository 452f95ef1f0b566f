"""The fields that a record inherits from its parents, and the names that would clash.

A copier reads a parent once, before any record of it could be changed. The copier either adds an
immutable value to the `shared` fields, or returns a writer, which then runs on each record.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import InitVar, dataclass, replace
from functools import partial
from typing import NamedTuple

from airbyte_cdk.sources.types import Config

from ..adapter import is_overridden
from ..component import Component, PathOption, Surroundings
from ..messages import ExtractionError, Place, Problem, kind_of, spell
from ..paths import Location, Path, Segments, compile_path, without, write_field
from ..values import IMMUTABLE, MAPPINGS, Json, JsonObject, copier_for, copy_json

TARGET = PathOption("record_path", one_place=True, may_be_empty=False, kept_as="_record_path")
SOURCE = replace(TARGET, name="parent_path", may_miss=True, kept_as="_parent_path")
ORIGINAL_RECORD = "original_record"
DEFAULT_VALUE_FIELD = "value"
_ALSO_IN_STOCK = {"parent_fields", "remain_original_record"}


@dataclass
class ParentFieldPath(Component):
    """Copies a parent's value at `parent_path`, such as its id, to each record's `record_path`.

    >>> line = {"sku": "a"}
    >>> ParentFieldPath(["id"], ["order_id"], {}, {}).copy_onto({"id": 7}, line)
    >>> line
    {'sku': 'a', 'order_id': 7}
    """

    PATHS = (SOURCE, TARGET)

    parent_path: Segments
    record_path: Segments
    config: Config
    parameters: InitVar[Mapping[str, Json]]

    def definition_problems(self) -> Iterable[Problem]:
        # As in stock, a template that cannot be rendered is refused now, and not when reading.
        for option in self.PATHS:
            option.resolve(self)
        return ()

    def evaluated_parent_path(self) -> list[Json]:
        return [segment.eval(self.config) for segment in vars(self)["_parent_path"]]

    def evaluated_record_path(self) -> list[Json]:
        return [segment.eval(self.config) for segment in vars(self)["_record_path"]]

    def copy_onto(
        self, parent_record: Mapping[str, Json], child_record: MutableMapping[str, Json]
    ) -> None:
        value = copy_json(SOURCE.resolve(self).first(parent_record))
        write_field(child_record, TARGET.resolve(self), value)


class ValueTaken(NamedTuple):
    """Says that a bare item has no field to go in, because this option writes the default field."""

    option: str


ValueField = str | ValueTaken | None

# Takes a record and returns it. A writer may change the record's top level, but nothing deeper.
Writer = Callable[[JsonObject], JsonObject]
# What the outer levels give each record: fields that all records may share, and then writers.
Inherited = tuple[JsonObject, tuple[Writer, ...]]
NOTHING_INHERITED: Inherited = {}, ()
# Takes the parent, the locations of the parent's expanded lists, and the shared fields to add to.
ParentCopier = Callable[[Json, Sequence[Location], JsonObject], Writer | None]

_COPY_ONTO = ParentFieldPath.copy_onto


def parent_copiers(
    parent_fields: Sequence[ParentFieldPath] | None,
    around: Surroundings,
    merge: bool = False,
    original: bool = False,
) -> list[ParentCopier]:
    fields = parent_fields or ()
    targets = [around.path(each, TARGET) for each in fields if _copies_as_usual(each)]
    names = [target.names for target in targets] + [(ORIGINAL_RECORD,)] * original
    # Shared fields are written before any writer runs, so the order of the writes must not matter.
    are_apart = len(targets) == len(fields) and len(set(names)) == len(names)
    copier = _share_field if are_apart and all(t.is_one_plain_key for t in targets) else _copy_field
    copiers = (
        copier(around.path(each, SOURCE), around.path(each, TARGET))
        if _copies_as_usual(each)
        else partial(_run_copy_onto, each)
        for each in fields
    )
    keep_original = _copy_field(compile_path(()), compile_path((ORIGINAL_RECORD,)))
    return [*[_merge_parent] * merge, *copiers, *[keep_original] * original]


def inherit(
    copiers: Sequence[ParentCopier], parent: Json, lists_at: Sequence[Location], outer: Inherited
) -> Inherited:
    """Adds one parent's fields and writers. The innermost level's writers run first."""
    shared = outer[0].copy()
    own: tuple[Writer, ...] = ()
    for copier in copiers:
        if writer := copier(parent, lists_at, shared):
            own += (writer,)
    return shared, own + outer[1]


def attach(
    items: Iterable[Json], given: Inherited, value_field: ValueField, in_place: bool = False
) -> Iterable[Json]:
    """The records for these items. With `in_place`, the items may become the records."""
    shared, writers = given
    if not (shared or writers) and value_field is None:
        return items
    if not writers and type(items) is list:
        try:
            if not in_place:
                return [item | shared for item in items]
            for item in items:
                dict.update(item, shared)
            return items
        except TypeError:
            pass  # Some item is not an object.
    return _attach_each(items, given, value_field)


def _attach_each(
    items: Json, inherited: Inherited, value_field: ValueField
) -> Iterator[JsonObject]:
    for item in items:
        if isinstance(item, MAPPINGS):
            record = {**item, **inherited[0]}
        elif isinstance(value_field, ValueTaken):
            raise ExtractionError(
                f'An item is {kind_of(item)}, so it would go in the field "{DEFAULT_VALUE_FIELD}", '
                f"which {value_field.option} overwrites. Set item_value_field, or rename the other."
            )
        else:
            name = DEFAULT_VALUE_FIELD if value_field is None else value_field
            record = {name: item, **inherited[0]}
        for writer in inherited[1]:
            record = writer(record)
        yield record


def _copies_as_usual(field: object) -> bool:
    """False for stock's ParentFieldPath, and for a subclass of ours with its own `copy_onto`."""
    return not is_overridden(field, "copy_onto", _COPY_ONTO)


def _merge_parent(parent: Json, lists_at: Sequence[Location], shared: JsonObject) -> Writer:
    fresh = copier_for(without(parent, lists_at))
    return lambda record: fresh() | record


def _share_field(source: Path, target: Path) -> ParentCopier:
    name, copy_field = target.texts[0], _copy_field(source, target)
    key = source.direct_keys[0] if source.direct_keys and source.is_one_plain_key else None

    def share(parent: Json, lists_at: Sequence[Location], shared: JsonObject) -> Writer | None:
        # For a list or an object, this only fixes the field's position. A writer puts a copy there.
        value = parent.get(key) if key and type(parent) is dict else source.first(parent)
        shared[name] = value
        return None if type(value) in IMMUTABLE else copy_field(parent, lists_at, shared)

    return share


def _copy_field(source: Path, target: Path) -> ParentCopier:
    def put(fresh: Callable[[], Json], record: JsonObject) -> JsonObject:
        write_field(record, target, fresh())
        return record

    return lambda parent, lists_at, shared: partial(put, copier_for(source.first(parent)))


def _run_copy_onto(field: ParentFieldPath, parent: Json, *unused: object) -> Writer:
    """Stock's ParentFieldPath, or a subclass of ours, may write anywhere in the record."""
    unchanged = copy_json(parent)

    def put(record: JsonObject) -> Json:
        field.copy_onto(unchanged, own := copy_json(record))
        return own

    return put


class Claim(NamedTuple):
    """A field that an option writes. `labels` spell the field for a message."""

    target: tuple[str, ...]
    at: Place
    labels: tuple[str, ...] = ()

    def overlaps(self, other: "Claim") -> bool:
        if self.at[0] == other.at[0] == "item_value_field":
            return False  # Only one level wraps a bare item, so the two cannot clash.
        return all(ours == theirs for ours, theirs in zip(self.target, other.target, strict=False))


def claims_of(parent_fields: Sequence[ParentFieldPath] | None) -> list[Claim]:
    claims = []
    for number, field in enumerate(parent_fields or ()):
        at = ("parent_fields", number, "record_path")
        if isinstance(field, ParentFieldPath):
            path = TARGET.as_written(field)
            claims.append(Claim(path.names, at, path.labels))
        else:
            claims.append(Claim(tuple(map(str, field.evaluated_record_path())), at))
    return claims


def clashes(own: Sequence[Claim], below: Sequence[Claim]) -> Iterator[Problem]:
    remedy = "Give one of them another name."
    for number, claim in enumerate(own):
        option, target = claim.at[0], spell(claim.labels or claim.target)
        for other in filter(claim.overlaps, below):
            where = f"{option} here, and {other.at[0]} in a nested record_expander"
            yield Problem(f"Two levels write {target}: {where}.", remedy, claim.at)
        for other in filter(claim.overlaps, own[:number]):
            # As in stock, stock's own options may write one field, and the last write wins.
            if not {option, other.at[0]} <= _ALSO_IN_STOCK:
                yield Problem(f"{other.at[0]} and {option} both write {target}.", remedy, claim.at)
