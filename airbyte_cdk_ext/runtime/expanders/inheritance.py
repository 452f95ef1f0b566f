"""What a record inherits from its parent: a few steps, chosen once for a page.

A step reads a parent once, before any of its records is emitted and can be written to. It either
puts an immutable value among the `shared` fields, or returns a writer to run on each record.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from airbyte_cdk_ext.runtime import paths
from airbyte_cdk_ext.runtime.copying import IMMUTABLE, Snapshot, copy_json
from airbyte_cdk_ext.runtime.errors import ExtractionError
from airbyte_cdk_ext.runtime.expanders.parent_field_path import ParentFieldPath
from airbyte_cdk_ext.runtime.options import is_overridden
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS
from airbyte_cdk_ext.runtime.wording import kind_of

ORIGINAL_RECORD = "original_record"
DEFAULT_VALUE_FIELD = "value"


class ValueTaken(NamedTuple):
    """Stands for the field of a bare item, when this option writes the default one."""

    option: str


ValueField = str | ValueTaken | None

Fields = dict[str, Any]
# Takes a record whose top level it may change.
Writer = Callable[[Fields], Fields]
Writers = tuple[Writer, ...]
# Takes the parent, where its expanded lists are, and the shared fields to add to.
Step = Callable[[Any, Sequence[paths.Location], Fields], Writer | None]

_COPY_ONTO = ParentFieldPath.copy_onto
_update = dict.update


def choose_steps(
    parent_fields: Sequence[ParentFieldPath], *, merge: bool = False, original: bool = False
) -> tuple[Step, ...]:
    if not (parent_fields or merge or original):
        return ()
    targets = [_target_of(field) for field in parent_fields] + [(ORIGINAL_RECORD,)] * original
    # Shared fields land before any writer runs, which is right only when order cannot matter.
    any_order = (
        len(set(targets)) == len(targets)
        and all(len(target) == 1 for target in targets)
        and all(
            _copies_as_usual(field) and field.resolved_target.steps[0].is_plain_key
            for field in parent_fields
        )
    )
    copy = _share_field if any_order else _write_field
    return (
        *[_merge_parent] * merge,
        *(
            copy(field) if _copies_as_usual(field) else _run_copy_onto(field)
            for field in parent_fields
        ),
        *[_keep_original] * original,
    )


def _target_of(field: ParentFieldPath) -> tuple[str, ...]:
    if isinstance(field, ParentFieldPath):
        return tuple(step.name for step in field.resolved_target.steps)
    return tuple(map(str, field.evaluated_record_path()))


def inherit(
    steps: Sequence[Step],
    parent: Any,
    lists_at: Sequence[paths.Location],
    shared: Fields,
    writers: Writers,
) -> tuple[Fields, Writers]:
    """Add what one parent passes on to what the levels outside it do. The innermost goes first."""
    shared = shared.copy()
    own: Writers = ()
    for step in steps:
        writer = step(parent, lists_at, shared)
        if writer is not None:
            own += (writer,)
    return shared, own + writers


def attach(
    items: Iterable[Any],
    shared: Fields,
    writers: Writers,
    value_field: ValueField,
    in_place: bool = False,
) -> Iterable[Any]:
    """The records for these items. The items are changed only `in_place`."""
    if not writers:
        if not shared and value_field is None:
            return items
        if type(items) is list:
            try:
                if not in_place:
                    return [item | shared for item in items]
                for item in items:
                    _update(item, shared)
                return items
            except TypeError:
                pass  # Some item is not an object.
    return _attach_each(items, shared, writers, value_field)


def as_object(item: Any, value_field: ValueField) -> Any:
    if isinstance(item, MAPPINGS):
        return item
    if isinstance(value_field, ValueTaken):
        raise ExtractionError(
            f'An item is {kind_of(item)}, so it would go in the field "{DEFAULT_VALUE_FIELD}", '
            f"which {value_field.option} overwrites. Set item_value_field, or rename the other."
        )
    return {DEFAULT_VALUE_FIELD if value_field is None else value_field: item}


def _attach_each(
    items: Iterable[Any], shared: Fields, writers: Writers, value_field: ValueField
) -> Iterator[Fields]:
    for item in items:
        record = {**as_object(item, value_field), **shared}
        for writer in writers:
            record = writer(record)
        yield record


def _copies_as_usual(field: object) -> bool:
    """False for stock's ParentFieldPath, and for a subclass of ours with its own `copy_onto`."""
    return not is_overridden(field, "copy_onto", _COPY_ONTO)


def _merge_parent(parent: Any, lists_at: Sequence[paths.Location], shared: Fields) -> Writer:
    base = Snapshot(paths.without(parent, lists_at))

    def merge(record: Fields) -> Fields:
        merged: Fields = base.copy()
        merged.update(record)
        return merged

    return merge


def _keep_original(parent: Any, lists_at: Sequence[paths.Location], shared: Fields) -> Writer:
    return _copier_to(ORIGINAL_RECORD, parent)


def _copier_to(name: str, value: Any) -> Writer:
    fresh = Snapshot(value).copy

    def put(record: Fields) -> Fields:
        record[name] = fresh()
        return record

    return put


def _share_field(field: ParentFieldPath) -> Step:
    source, name = field.resolved_source, field.resolved_target.texts[0]

    def share(parent: Any, lists_at: Sequence[paths.Location], shared: Fields) -> Writer | None:
        value = source.first(parent)
        if type(value) in IMMUTABLE:
            shared[name] = value
            return None
        shared[name] = None  # Holds the field's place in the record's order.
        return _copier_to(name, value)

    return share


def _write_field(field: ParentFieldPath) -> Step:
    def step(parent: Any, lists_at: Sequence[paths.Location], shared: Fields) -> Writer:
        value = field.resolved_source.first(parent)
        snapshot = None if type(value) in IMMUTABLE else Snapshot(value)

        def put(record: Fields) -> Fields:
            paths.write_field(record, field.resolved_target, snapshot.copy() if snapshot else value)
            return record

        return put

    return step


def _run_copy_onto(field: ParentFieldPath) -> Step:
    """Stock's ParentFieldPath, or a subclass of ours, may write anywhere in the record."""

    def step(parent: Any, lists_at: Sequence[paths.Location], shared: Fields) -> Writer:
        unchanged = copy_json(parent)

        def put(record: Fields) -> Fields:
            own: Fields = copy_json(record)
            field.copy_onto(unchanged, own)
            return own

        return put

    return step
