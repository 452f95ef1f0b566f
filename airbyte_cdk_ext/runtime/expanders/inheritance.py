"""The fields that a record inherits from its parents, and the names that would clash.

A copier reads a parent once, before any of the parent's records is emitted and could be changed.
The copier either adds an immutable value to the `shared` fields, or returns a writer, which then
runs on each record.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import InitVar, dataclass
from typing import NamedTuple

from airbyte_cdk.sources.types import Config

from ..component import Component, PathOption, Segments, Surroundings
from ..paths import Location, Path, compile_path, without, write_field, writer_for
from ..support import (
    BORROWED,
    IMMUTABLE,
    MAPPINGS,
    ExtractionError,
    Json,
    JsonObject,
    Ownership,
    Place,
    Problem,
    copier_for,
    copy_json,
    is_overridden,
    kind_of,
    spell,
)

SOURCE = PathOption(
    "parent_path", one_place=True, may_be_empty=False, may_miss=True, kept_as="_parent_path"
)
TARGET = PathOption("record_path", one_place=True, may_be_empty=False, kept_as="_record_path")
ORIGINAL_RECORD = "original_record"
DEFAULT_VALUE_FIELD = "value"
_ALSO_IN_STOCK = {"parent_fields", "remain_original_record"}


@dataclass
class ParentFieldPath(Component):
    """Gives each record a value of its parent's, such as the id that joins the two.

    It copies the value at `parent_path`, or null, to `record_path` in the record.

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

Fields = JsonObject
# Takes a record and returns it. A writer may change the record's top level, but nothing deeper.
Writer = Callable[[Fields], Fields]
Writers = tuple[Writer, ...]
# Takes the parent, the locations of the parent's expanded lists, and the shared fields to add to.
ParentCopier = Callable[[Json, Sequence[Location], Fields], Writer | None]

_COPY_ONTO = ParentFieldPath.copy_onto
_update = dict.update


def parent_copiers(
    parent_fields: Sequence[ParentFieldPath] | None,
    around: Surroundings,
    *,
    merge: bool = False,
    original: bool = False,
) -> tuple[ParentCopier, ...]:
    fields = parent_fields or ()
    targets = [around.path(each, TARGET) for each in fields if _copies_as_usual(each)]
    names = [target.names for target in targets]
    if original:
        names.append((ORIGINAL_RECORD,))
    # Shared fields are written before any writer runs. That is correct only when the order of the
    # writes cannot matter.
    any_order = (
        len(targets) == len(fields)
        and len(set(names)) == len(names)
        and all(target.is_one_plain_key for target in targets)
    )
    copier = _share_field if any_order else _write_field
    copiers: list[ParentCopier] = [_merge_parent] if merge else []
    copiers += (
        copier(around.path(each, SOURCE), around.path(each, TARGET))
        if _copies_as_usual(each)
        else _run_copy_onto(each)
        for each in fields
    )
    if original:
        copiers.append(_KEEP_ORIGINAL)
    return tuple(copiers)


def inherit(
    copiers: Sequence[ParentCopier],
    parent: Json,
    lists_at: Sequence[Location],
    shared: Fields,
    writers: Writers,
) -> tuple[Fields, Writers]:
    """Adds one parent's fields and writers to those of the outer levels.

    The innermost level's writers run first.
    """
    shared = shared.copy()
    own: Writers = ()
    for copier in copiers:
        writer = copier(parent, lists_at, shared)
        if writer is not None:
            own += (writer,)
    return shared, own + writers


def attach(
    items: Iterable[Json],
    shared: Fields,
    writers: Writers,
    value_field: ValueField,
    ownership: Ownership = BORROWED,
) -> Iterable[Json]:
    """The records for these items. Items that are OWNED may become the records themselves."""
    if not writers:
        if not shared and value_field is None:
            return items
        if type(items) is list:
            try:
                if ownership is BORROWED:
                    return [item | shared for item in items]
                for item in items:
                    _update(item, shared)
                return items
            except TypeError:
                pass  # Some item is not an object.
    return _attach_each(items, shared, writers, value_field)


def as_object(item: Json, value_field: ValueField) -> Json:
    if isinstance(item, MAPPINGS):
        return item
    if isinstance(value_field, ValueTaken):
        raise ExtractionError(
            f'An item is {kind_of(item)}, so it would go in the field "{DEFAULT_VALUE_FIELD}", '
            f"which {value_field.option} overwrites. Set item_value_field, or rename the other."
        )
    return {DEFAULT_VALUE_FIELD if value_field is None else value_field: item}


def _attach_each(
    items: Iterable[Json], shared: Fields, writers: Writers, value_field: ValueField
) -> Iterator[Fields]:
    for item in items:
        record = {**as_object(item, value_field), **shared}
        for writer in writers:
            record = writer(record)
        yield record


def _copies_as_usual(field: object) -> bool:
    """False for stock's ParentFieldPath, and for a subclass of ours with its own `copy_onto`."""
    return not is_overridden(field, "copy_onto", _COPY_ONTO)


def _merge_parent(parent: Json, lists_at: Sequence[Location], shared: Fields) -> Writer:
    fresh = copier_for(without(parent, lists_at))
    return lambda record: fresh() | record


def _share_field(source: Path, target: Path) -> ParentCopier:
    name, write_copies = target.texts[0], _write_field(source, target)
    key = source.direct_keys[0] if source.direct_keys and source.is_one_plain_key else None

    def share(parent: Json, lists_at: Sequence[Location], shared: Fields) -> Writer | None:
        # For a list or an object, this only fixes the field's position among the record's keys. The
        # writer then replaces the value with a copy.
        value = parent.get(key) if key and type(parent) is dict else source.first(parent)
        shared[name] = value
        return None if type(value) in IMMUTABLE else write_copies(parent, lists_at, shared)

    return share


def _write_field(source: Path, target: Path) -> ParentCopier:
    write = writer_for(target)

    def copier(parent: Json, lists_at: Sequence[Location], shared: Fields) -> Writer:
        fresh = copier_for(source.first(parent))

        def put(record: Fields) -> Fields:
            write(record, fresh())
            return record

        return put

    return copier


def _run_copy_onto(field: ParentFieldPath) -> ParentCopier:
    """Stock's ParentFieldPath, or a subclass of ours, may write anywhere in the record."""

    def copier(parent: Json, lists_at: Sequence[Location], shared: Fields) -> Writer:
        unchanged = copy_json(parent)

        def put(record: Fields) -> Fields:
            own: Fields = copy_json(record)
            field.copy_onto(unchanged, own)
            return own

        return put

    return copier


_KEEP_ORIGINAL = _write_field(compile_path(()), compile_path((ORIGINAL_RECORD,)))


@dataclass(frozen=True)
class Claim:
    target: tuple[str, ...]
    at: Place
    # The target, for messages.
    labels: tuple[str, ...] = ()

    @property
    def option(self) -> str:
        return str(self.at[0])

    def overlaps(self, other: "Claim") -> bool:
        if self.option == other.option == "item_value_field":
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
        target = spell(claim.labels or claim.target)
        for other in filter(claim.overlaps, below):
            cause = (
                f"Two levels write {target}: {claim.option} here, and {other.option} in a nested "
                "record_expander."
            )
            yield Problem(cause, remedy, claim.at)
        for other in filter(claim.overlaps, own[:number]):
            # Stock lets its own options on one level write the same field, and the last write wins.
            # We do the same.
            if not {claim.option, other.option} <= _ALSO_IN_STOCK:
                cause = f"{other.option} and {claim.option} both write {target}."
                yield Problem(cause, remedy, claim.at)
