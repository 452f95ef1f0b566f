"""The transformations. Each changes a record that is a plain dict, in place."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from airbyte_cdk_ext.pipeline import Unsure
from airbyte_cdk_ext.pipeline.pointers import Pointer, delete_leaves, setter_for

Transform = Callable[[dict[Any, Any]], Any]


class AddedField(NamedTuple):
    path: Any
    value_of: Callable[[Any], Any]
    # Takes the record and the value.
    condition: Callable[[Any, Any], bool] | None


def add_field(field: AddedField) -> Transform:
    value_of, condition, set_value = field.value_of, field.condition, setter_for(field.path)
    if condition is None:
        return lambda record: set_value(record, value_of(record))

    def add_if(record: dict[Any, Any]) -> None:
        value = value_of(record)
        if condition(record, value):
            set_value(record, value)

    return add_if


def remove_field(
    pointer: Pointer, condition: Callable[[Any], bool] | None, stock: Transform
) -> Transform:
    """`stock` removes this one pointer."""
    remove = pointer.delete if condition is None else partial(delete_leaves, is_doomed=condition)
    return _or_stock(remove, stock)


def flatten_field(
    pointer: Pointer,
    rename: Callable[[Any], Any],
    stock: Transform,
    *,
    takes_first: bool,
    replaces_record: bool,
    deletes_origin: bool,
) -> Transform:
    def flatten(record: dict[Any, Any]) -> None:
        matches = pointer.values(record)
        if len(matches) > 1 and not takes_first:
            raise Unsure
        if not matches or not isinstance(matches[0], dict):
            return
        fields = rename(matches[0])
        if replaces_record and fields:
            record.clear()
        elif not record.keys().isdisjoint(fields):
            return
        elif deletes_origin:
            pointer.delete(record)
        record.update(fields)

    return _or_stock(flatten, stock)


def rename_keys(new_name: Callable[[Any], Any]) -> Transform:
    """In the record and in the objects that it holds, but not in lists."""

    def renamed(holder: dict[Any, Any]) -> dict[Any, Any]:
        return {new_name(k): renamed(v) if isinstance(v, dict) else v for k, v in holder.items()}

    def rename(record: dict[Any, Any]) -> None:
        fields = renamed(record)
        record.clear()
        record.update(fields)

    return rename


def transformed(
    records: Iterable[Any], transforms: Sequence[Transform], stock: Callable[[Any], Any]
) -> Iterator[Any]:
    """`stock` takes a record that is no plain dict through all the transformations."""
    for record in records:
        if type(record) is dict:
            for transform in transforms:
                transform(record)
        else:
            stock(record)
        yield record


def _or_stock(transform: Transform, stock: Transform) -> Transform:
    def run(record: dict[Any, Any]) -> None:
        try:
            transform(record)
        except Unsure:
            stock(record)

    return run
