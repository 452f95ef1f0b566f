"""From stock's filters and transformations to closures.

The steps are read again for each page, so that a connector can still change them. A template or a
pointer takes time to compile, so each is compiled once and then cached.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

from airbyte_cdk.sources.declarative.extractors.record_filter import (
    ClientSideIncrementalRecordFilterDecorator,
    RecordFilter,
)
from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.declarative.transformations import AddFields, RemoveFields
from airbyte_cdk.sources.declarative.transformations.dpath_flatten_fields import DpathFlattenFields
from airbyte_cdk.sources.declarative.transformations.keys_to_snake_transformation import (
    KeysToSnakeCaseTransformation,
)
from airbyte_cdk.sources.types import Config, StreamSlice, StreamState

from ..pipeline import Unsure, fields
from ..pipeline.expressions import Names
from ..pipeline.fields import Transformation
from ..pipeline.pointers import Pointer, compile_pointer, delete_leaves
from ..runtime import adapter
from ..runtime.known_code import may_replace
from .interpolation import bind_condition, bind_string
from .versions import is_unchanged


class StepArguments(NamedTuple):
    """What the selector passes to each transformation, beside the record."""

    config: Config
    stream_state: StreamState
    stream_slice: StreamSlice | None

    def stock(self, step: Any) -> Transformation:
        return partial(step.transform, **self._asdict())


def compile_transformation(step: Any, arguments: StepArguments) -> list[Transformation]:
    """One or more closures that together do the step. Failing that, its own method."""
    if type(step) in _COMPILERS:
        name, compiler = _COMPILERS[type(step)]
        if may_replace(name) and is_unchanged(step, type(step)):
            with suppress(Exception):
                return compiler(step, arguments)
    return [arguments.stock(step)]


def _add_fields(step: AddFields, arguments: StepArguments) -> list[Transformation]:
    config = {} if arguments.config is None else arguments.config
    given = {"record": None, "stream_slice": arguments.stream_slice}
    transforms = []
    for each in step._parsed_fields:
        types = (each.value_type,) if each.value_type else None
        value_of = _of("record", *bind_string(each.value, config, given, valid_types=types))
        condition = None
        if step.condition:
            more = {"value": None, "path": each.path, **given}
            condition = _of_record_and_value(
                *bind_condition(step._filter_interpolator, config, more)
            )
        transforms.append(fields.add_field(each.path, value_of, condition))
    return transforms


def _remove_fields(step: RemoveFields, arguments: StepArguments) -> list[Transformation]:
    condition = None
    pointers = list(map(_pointer, step.field_pointers))
    if step.condition:
        bound = bind_condition(
            step._filter_interpolator, arguments.config or {}, {"property": None}
        )
        condition = _of("property", *bound)
    return [
        fields.or_stock(
            pointer.delete
            if condition is None
            else partial(delete_leaves, should_delete=condition),
            arguments.stock(adapter.copy_with(step, field_pointers=[each])),
        )
        for each, pointer in zip(step.field_pointers, pointers, strict=True)
    ]


def _flatten_fields(step: DpathFlattenFields, arguments: StepArguments) -> list[Transformation]:
    if not all(is_unchanged(each, InterpolatedString) for each in step._field_path):
        raise Unsure
    path = [segment.eval(step.config) for segment in step._field_path]
    if "**" in path:
        raise Unsure
    flatten = fields.flatten_field(
        _pointer(path),
        step._apply_key_transformation,
        arguments.stock(step),
        takes_first="*" in path,
        replaces_record=step.replace_record,
        deletes_origin=step.delete_origin_value,
    )
    return [flatten]


def _keys_to_snake_case(
    step: KeysToSnakeCaseTransformation, _: StepArguments
) -> list[Transformation]:
    return [fields.rename_keys(_snake_case_by(step.token_pattern))]


@lru_cache(maxsize=8)
def _snake_case_by(pattern: re.Pattern[str]) -> Callable[[Any], Any]:
    return lru_cache(maxsize=16384, typed=True)(KeysToSnakeCaseTransformation(pattern).process_key)


def _pointer(segments: Any) -> Pointer:
    if type(segments) is not list or not {*map(type, segments)} <= {str, int}:
        raise Unsure
    return compile_pointer(*segments)


# For each class: its name in `known_code`, and its compiler.
_COMPILERS: dict[type, tuple[str, Callable[..., list[Transformation]]]] = {
    AddFields: ("AddFields", _add_fields),
    DpathFlattenFields: ("DpathFlattenFields", _flatten_fields),
    KeysToSnakeCaseTransformation: ("KeysToSnakeCase", _keys_to_snake_case),
    RemoveFields: ("RemoveFields", _remove_fields),
}


def filtered(step: RecordFilter, records: Iterable[Any], **given: Any) -> Iterable[Any]:
    """`given` holds the keyword arguments of `filter_records`."""
    by_cursor = type(step) is ClientSideIncrementalRecordFilterDecorator
    cls = ClientSideIncrementalRecordFilterDecorator if by_cursor else RecordFilter
    if not (may_replace("filters") and is_unchanged(step, cls)):
        return step.filter_records(records, **given)
    if by_cursor:
        # A copy without the condition asks the cursor, whose parsing is quick already.
        records = adapter.copy_with(step, condition="").filter_records(records, **given)
        if not step.condition:
            return records
    # No template can read `stream_slice.extra_fields` by that name, but stock lists the name in its
    # error for an unknown one.
    extra_fields = given["stream_slice"].extra_fields if given["stream_slice"] else {}
    names = {"record": None, **given, "stream_slice.extra_fields": extra_fields}
    bound = bind_condition(step._filter_interpolator, step.config, names)
    return filter(_of("record", *bound), records)


def _of(name: str, names: Names, evaluate: Callable[[], Any]) -> Callable[[Any], Any]:
    def evaluate_for(value: Any) -> Any:
        names[name] = value
        return evaluate()

    return evaluate_for


def _of_record_and_value(names: Names, holds: Callable[[], bool]) -> Callable[[Any, Any], bool]:
    def holds_for(record: Any, value: Any) -> bool:
        names["record"], names["value"] = record, value
        return holds()

    return holds_for
