"""The transformations. Each changes a record that is a plain dict, in place."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ..runtime.values import Json
from . import Unsure
from .pointers import Pointer, setter_for

Transformation = Callable[[dict[Json, Json]], Json]


def add_field(
    path: Json, value_of: Callable[[Json], Json], condition: Callable[[Json, Json], bool] | None
) -> Transformation:
    """`condition` takes the record and the value."""
    set_value = setter_for(path)
    if condition is None:
        return lambda record: set_value(record, value_of(record))

    def add_if(record: dict[Json, Json]) -> None:
        value = value_of(record)
        if condition(record, value):
            set_value(record, value)

    return add_if


def flatten_field(
    pointer: Pointer,
    rename: Callable[[Json], Json],
    stock: Transformation,
    *,
    takes_first: bool,
    replaces_record: bool,
    deletes_origin: bool,
) -> Transformation:
    def flatten(record: dict[Json, Json]) -> None:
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

    return or_stock(flatten, stock)


def rename_keys(new_name: Callable[[Json], Json]) -> Transformation:
    """In the record and in the objects that it holds, but not in lists."""

    def renamed(holder: dict[Json, Json]) -> dict[Json, Json]:
        return {new_name(k): renamed(v) if isinstance(v, dict) else v for k, v in holder.items()}

    def rename(record: dict[Json, Json]) -> None:
        fields = renamed(record)
        record.clear()
        record.update(fields)

    return rename


def transformed(
    records: Iterable[Json], transforms: Sequence[Transformation], stock: Callable[[Json], Json]
) -> Iterator[Json]:
    """`stock` takes a record that is no plain dict through all the transformations."""
    for record in records:
        if type(record) is dict:
            for transform in transforms:
                transform(record)
        else:
            stock(record)
        yield record


def or_stock(transform: Transformation, stock: Transformation) -> Transformation:
    def run(record: dict[Json, Json]) -> None:
        try:
            transform(record)
        except Unsure:
            stock(record)

    return run
