"""JSON-schema errors, cut down to the node that fails and put in an author's words."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from jsonschema import Draft7Validator, ValidationError

from ..runtime.building.definitions import Node
from ..runtime.messages import Problem, closest, kind_of, quote, shortened, spell
from ..runtime.values import Json
from .schema import our_schema

_KINDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "an integer",
    "null": "null",
    "number": "a number",
    "object": "an object",
    "string": "a string",
}
_LONGEST_VERDICT = 200
_CHOICES_LISTED = 8


def schema_problems(instance: Any, schema: Mapping[str, Json]) -> list[Problem]:
    errors = Draft7Validator(schema).iter_errors(instance)
    return list(dict.fromkeys(problem for error in errors for problem in _explain(error)))


def node_problems(node: Node) -> list[Problem]:
    """What our schema finds wrong with one component. One of an unknown type is an extractor."""
    schema, is_known = our_schema(), node.has_our_type or node.type_name == "CustomRecordExtractor"
    root = {"$ref": f"#/definitions/{node.type_name}"} if is_known else {"anyOf": schema["oneOf"]}
    problems = schema_problems(node.definition, {**root, "definitions": schema["definitions"]})
    return [problem.under(*node.place) for problem in problems]


def did_you_mean(given: object, choices: Iterable[str]) -> str:
    names = list(dict.fromkeys(choices))
    if near := closest(given, names):
        return f"Did you mean {quote(near)}?"
    more = ", ..." if len(names) > _CHOICES_LISTED else "."
    return f"Use one of: {', '.join(names[:_CHOICES_LISTED])}{more}"


def _explain(error: ValidationError) -> Iterator[Problem]:
    if error.context:
        yield from _explain_choice(error)
    elif error.validator == "required":
        yield from _missing_fields(error)
    elif error.validator == "additionalProperties":
        yield from _unknown_fields(error)
    else:
        yield Problem(*_cause_and_remedy(error), tuple(error.absolute_path))


def _explain_choice(error: ValidationError) -> Iterator[Problem]:
    """Of several allowed shapes, explain the one that the author meant."""
    place = tuple(error.absolute_path)
    instance: Any = error.instance
    branches = _branches(error)
    same_kind = [errors for errors in branches if not any(map(_rejects_kind, errors))]
    meant = [errors for errors in same_kind if not any(map(_rejects_type, errors))]
    if not same_kind:
        kinds = [kind for errors in branches for e in errors for kind in _kinds(e)]
        yield Problem(*_wrong_kind(error, kinds), place)
    elif not meant:
        names = [name for errors in same_kind for name in _type_names(errors)]
        cause = f"{quote(instance['type'])} is not a type that {_field_of(error)} takes."
        yield Problem(cause, did_you_mean(instance["type"], names), (*place, "type"))
    elif len(meant) > 1 and all(any(map(_lacks_type, errors)) for errors in meant):
        names = [name for errors in sorted(meant, key=len) for name in _type_names(errors)]
        remedy = f"Add one of: {', '.join(names[:_CHOICES_LISTED])}."
        yield Problem(f"This entry of {_field_of(error)} has no type.", remedy, place)
    else:
        for each in min(meant, key=len):
            yield from _explain(each)


def _branches(error: ValidationError) -> list[list[ValidationError]]:
    branches = []
    for _, group in groupby(error.context or (), key=lambda each: each.relative_schema_path[0]):
        errors = list(group)
        is_choice = len(errors) == 1 and errors[0].context and not errors[0].relative_path
        branches += _branches(errors[0]) if is_choice else [errors]
    return branches


def _rejects_kind(error: ValidationError) -> bool:
    return error.validator == "type" and not error.relative_path


def _rejects_type(error: ValidationError) -> bool:
    return error.validator == "enum" and list(error.relative_path) == ["type"]


def _lacks_type(error: ValidationError) -> bool:
    is_own = error.validator == "required" and not error.relative_path
    return is_own and "type" in _missing(error)


def _kinds(error: ValidationError) -> list[str]:
    kinds: Any = error.validator_value if error.validator == "type" else []
    return [kinds] if isinstance(kinds, str) else kinds


def _type_names(errors: list[ValidationError]) -> list[str]:
    for error in errors:
        schema: Any = error.schema
        if _rejects_type(error):
            return list(schema["enum"])
        if _lacks_type(error):
            return list(schema.get("properties", {}).get("type", {}).get("enum", ()))
    return []


def _field_of(error: ValidationError) -> str:
    return next((key for key in reversed(error.absolute_path) if isinstance(key, str)), "this")


def _missing(error: ValidationError) -> list[str]:
    required: Any = error.validator_value
    instance: Any = error.instance
    return [name for name in required if name not in instance]


def _missing_fields(error: ValidationError) -> Iterator[Problem]:
    schema: Any = error.schema
    instance: Any = error.instance
    for name in _missing(error):
        field = schema.get("properties", {}).get(name, {})
        example = next(iter(field.get("examples") or field.get("enum") or ()), None)
        text = json.dumps(example, default=str)
        is_helpful = example is not None and len(text) < 60
        remedy = f"Add it, as in {name}: {text}." if is_helpful else "Add it."
        holder = instance.get("type") or _field_of(error)
        yield Problem(
            f"{holder} needs {name}.", remedy, tuple(error.absolute_path), field_meant=name
        )


def _unknown_fields(error: ValidationError) -> Iterator[Problem]:
    schema: Any = error.schema
    instance: Any = error.instance
    known = schema.get("properties", {})
    for name in instance:
        if name not in known:
            yield unknown_field(instance.get("type") or _field_of(error), name, known).under(
                *error.absolute_path
            )


def unknown_field(holder: object, name: Any, known: Iterable[str]) -> Problem:
    near = closest(name, known)
    remedy = f"Did you mean {quote(near)}?" if near else "Remove it."
    cause = f"{holder} has no field {quote(name)}."
    return Problem(cause, remedy, (name,), is_about_name=True, field_meant=near)


def _cause_and_remedy(error: ValidationError) -> tuple[str, str]:
    field = _field_of(error)
    if error.validator == "type":
        return _wrong_kind(error, _kinds(error))
    if error.validator == "enum":
        choices: Any = error.validator_value
        return f"{field} cannot be {quote(error.instance)}.", did_you_mean(
            error.instance, map(str, choices)
        )
    if error.validator == "minItems" and not error.instance:
        return f"{field} cannot be empty.", "List at least one."
    return f"{field}: {shortened(error.message, _LONGEST_VERDICT)}.", "Correct it."


def _wrong_kind(error: ValidationError, kinds: list[str]) -> tuple[str, str]:
    value, field = error.instance, _field_of(error)
    is_entry = bool(error.absolute_path) and isinstance(error.absolute_path[-1], int)
    subject = f"This entry of {field}" if is_entry else field
    wanted = " or ".join(dict.fromkeys(_KINDS[kind] for kind in kinds))
    cause = f"{subject} is {kind_of(value)}, not {wanted}."
    if isinstance(value, str) and "array" in kinds and field.endswith(("_path", "_from_field")):
        segments = [value] if "{{" in value else filter(None, re.split(r"[./]", value))
        return cause, f"Write {spell(segments)}."
    if "string" in kinds and value is not None and not isinstance(value, dict | list):
        return cause, "Put it in quotes."
    if "array" in kinds and value is not None:
        return cause, 'Put it in a list, with "- " or [ ].'
    return cause, f"Give {wanted}."
