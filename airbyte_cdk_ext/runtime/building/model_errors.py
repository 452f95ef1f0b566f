"""Explaining a faulty definition without the JSON schema, which a bundle does not have."""

from collections.abc import Iterator
from typing import Any

import pydantic

from ... import models
from ..paths import string_for_a_path
from ..support import Json, Problem, quote
from .definitions import Node, child_types, extractor_types


def model_problems(root: Node) -> list[Problem]:
    if not root.has_our_type and root.type_name != "CustomRecordExtractor":
        return [_wrong_type(root, [*extractor_types(), "CustomRecordExtractor"])]
    return list(dict.fromkeys(problem for node in root.walk() for problem in _own_problems(node)))


def _own_problems(node: Node) -> Iterator[Problem]:
    """The problems of the node itself.

    Each child reports its own, because pydantic's errors for a choice of models do not say clearly
    where the fault is.
    """
    model = getattr(models, node.type_name or "", None)
    if model is None or not issubclass(model, pydantic.BaseModel):
        return
    depth, mentioned = len(node.place), set()
    for child in node.children:
        allowed = child_types(str(node.type_name))[str(child.place[depth])]
        if child.type_name not in allowed:
            yield _wrong_type(child, allowed)
    children = [child.place[depth:] for child in node.children]
    for error in _errors(model, node.definition):
        field = error["loc"][0]
        if field not in mentioned and not any(error["loc"][: len(at)] == at for at in children):
            mentioned.add(field)
            yield _problem(error, node.definition.get(field)).under(*node.place)


def _problem(error: Any, value: Any) -> Problem:
    field = error["loc"][0]
    if error["type"] == "missing" and value is None:
        return Problem(f"{field} is missing.", "Add it.")
    if error["type"] == "list_type" and isinstance(value, str):
        return string_for_a_path(value, field)
    return Problem(f"{field}: {error['msg']}.", "Correct it.", (field,))


def _wrong_type(node: Node, allowed: list[str]) -> Problem:
    cause = f"{quote(node.type_name)} is not a type that this field takes."
    remedy = f"Use one of: {', '.join(allowed)}."
    return Problem(cause if node.type_name else "This has no type.", remedy, node.place)


def _errors(model: type[pydantic.BaseModel], definition: Json) -> list[Any]:
    try:
        model.model_validate(definition)
    except pydantic.ValidationError as error:
        return error.errors()
    return []
