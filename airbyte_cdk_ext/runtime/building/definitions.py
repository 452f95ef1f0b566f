"""Definitions as plain data: walking them, and wrapping ours so that the CDK's models take them.

The CDK parses a whole stream with its own models, which refuse our types and drop our fields. But
they keep every field of a CustomRecordExtractor, so that can carry our definition.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, get_args

import pydantic

from ... import models
from .. import adapter
from ..messages import MAX_NESTING, TOO_DEEP, DefinitionError, Place, Problem
from ..values import IMMUTABLE, MAPPINGS, Json, JsonObject, copy_json

PARAMETERS = "$parameters"
CARRIER = "airbyte_cdk_ext.Extractor"
# The keys that lead from a carrier to the extractor that it holds.
INTO_CARRIER = ("definition", "extractor")
# The module of our custom components, under the name that it has here: installed, or in a bundle.
_CARRIERS = f"{__package__}.carrier"
CLASS_PREFIX = "CdkExt"
COUNTING_STRATEGIES = ("OffsetIncrement", "PageIncrement")
STRATEGIES = (*COUNTING_STRATEGIES, "CursorPagination")
EXTRACTOR_HOLDERS = frozenset({"RecordSelector", "AsyncRetriever", "FileUploader"})
# These hold plain data, in which anything may look like a component.
DATA_FIELDS = {
    *(PARAMETERS, "stream_parameters", "components_mapping", "definitions", "metadata"),
    *("request_body", "request_body_data", "request_body_json", "request_headers"),
    *("schema", "schemas", "connection_specification"),
}


@cache
def component_types() -> frozenset[str]:
    """The names of our types. A model that stands for one of the CDK's has no `parameters`."""
    return frozenset(name for name, m in vars(models).items() if "parameters" in _fields_of(m))


@cache
def extractor_types() -> tuple[str, ...]:
    choices = _models_in(models.AnyExtractor.model_fields["root"].annotation)
    return tuple(name for name in choices if name in component_types())


@cache
def child_types(type_name: str) -> dict[str, list[str]]:
    """A component's fields that hold components, each with the types that it takes."""
    fields = _fields_of(getattr(models, type_name)).items()
    return {name: types for name, each in fields if (types := _models_in(each.annotation))}


def _fields_of(model: Any) -> dict[str, Any]:
    is_model = type(model) is type(pydantic.BaseModel) and model is not pydantic.BaseModel
    return model.model_fields if is_model else {}


def _models_in(annotation: Any) -> list[str]:
    if _fields_of(annotation):
        return [annotation.__name__]
    return [name for part in get_args(annotation) for name in _models_in(part)]


@dataclass(frozen=True)
class Node:
    place: Place
    definition: Json
    # None when it is unknown, or not a string.
    type_name: str | None
    depth: int = 1

    @property
    def has_our_type(self) -> bool:
        return self.type_name in component_types()

    @cached_property
    def children(self) -> list["Node"]:
        return list(self._find_children()) if self.has_our_type else []

    def _find_children(self) -> Iterator["Node"]:
        for field, types in child_types(str(self.type_name)).items():
            for place, child in entries_of(self.definition.get(field)):
                name = type_of(child, types[0] if len(types) == 1 else None)
                nests = name in extractor_types() or name == "RecordExpander"
                yield Node((*self.place, field, *place), child, name, self.depth + nests)

    def walk(self) -> Iterator["Node"]:
        """This node and all inside it, but nothing below a node that is nested too deeply."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node.depth <= MAX_NESTING:
                pending += reversed(node.children)

    def nesting_problems(self) -> list[Problem]:
        return [TOO_DEEP.under(*n.place) for n in self.walk() if n.depth > MAX_NESTING][:1]


def entries_of(value: Json) -> list[tuple[Place, Json]]:
    """The mappings that a field holds: the one, or each in its list."""
    if isinstance(value, list):
        return [((n,), entry) for n, entry in enumerate(value) if isinstance(entry, MAPPINGS)]
    return [((), value)] if value is not None and isinstance(value, MAPPINGS) else []


def type_of(definition: Mapping[str, Json], default: str | None = None) -> str | None:
    name = definition.get("type", default)
    return name if isinstance(name, str) else None


def class_name_of(definition: Mapping[str, Json]) -> str | None:
    """None unless the component is custom. On any other, `$parameters` has put one there."""
    name = definition.get("class_name")
    is_custom = isinstance(name, str) and str(definition.get("type", "Custom")).startswith("Custom")
    return name if is_custom else None


@cache
def _default_types() -> dict[str, str]:
    slots = ((name, *each) for name in component_types() for each in child_types(name).items())
    return {f"{name}.{field}": types[0] for name, field, types in slots if len(types) == 1}


class Transformer(adapter.StockTransformer):
    """It knows the default types of our fields too. Without a type, a node gets no parameters."""

    def __init__(self) -> None:
        self._propagate = adapter.parameter_propagator()

    def propagate_types_and_parameters(
        self,
        parent_field_identifier: str,
        declarative_component: Mapping[str, Json],
        *args: Any,
        **kwargs: Any,
    ) -> JsonObject:
        default = _default_types().get(parent_field_identifier)
        if default and "type" not in declarative_component:
            declarative_component = {**declarative_component, "type": default}
        given = parent_field_identifier, declarative_component, *args
        done = self._propagate(self, *given, **kwargs)
        # One deep copy, of the whole, so that no two places share a parameter's value.
        return done if parent_field_identifier else copy_json(done)


def completed(root: Node) -> Node:
    """The node with its default types and its parameters filled in, if no source has done so."""
    if not any(map(_is_incomplete, root.walk())):
        return root
    typed = {"type": root.type_name, **root.definition}
    return replace(root, definition=Transformer().propagate_types_and_parameters("", typed, {}))


def _is_incomplete(node: Node) -> bool:
    parameters, is_untyped = node.definition.get(PARAMETERS), "type" not in node.definition
    if is_untyped or not parameters or not isinstance(parameters, Mapping):
        return is_untyped
    has_landed = parameters.keys() <= node.definition.keys()
    return not (has_landed and all(PARAMETERS in child.definition for child in node.children))


# Takes a component and a field's name. Gives the field's new value, or None to look inside it.
Rewrite = Callable[[Mapping[str, Json], str], Json]


def bundled(name: str) -> str:
    """The `class_name` under which a stock source finds this class of a bundle."""
    return f"source_declarative_manifest.components.{CLASS_PREFIX}{name}"


def is_carrier(definition: Mapping[str, Json]) -> bool:
    return class_name_of(definition) in (CARRIER, bundled("Extractor"))


def extractor_in(model: Any) -> Node | None:
    """The extractor in the CDK's model of a custom extractor, if that is one of our carriers."""
    names = (CARRIER, bundled("Extractor"), f"{_CARRIERS}.Extractor")
    is_ours = getattr(model, "class_name", None) in names
    return in_carrier(getattr(model, "definition", None), model.parameters) if is_ours else None


def rewritten(definition: Json, rewrite: Rewrite) -> Json:
    if isinstance(definition, list):
        return [rewritten(entry, rewrite) for entry in definition]
    if type(definition) in IMMUTABLE or not isinstance(definition, MAPPINGS):
        return definition
    return {
        field: value
        if type(value) in IMMUTABLE or field in DATA_FIELDS
        else rewrite(definition, field) or rewritten(value, rewrite)
        for field, value in definition.items()
    }


def carrier(component: Any, class_name: str, **options: Any) -> dict[str, Any]:
    definition = {**options, "extractor": component}
    return {"type": "CustomRecordExtractor", "class_name": class_name, "definition": definition}


def takes_extractor(holder: Mapping[str, Json], field: Json) -> bool:
    is_a_slot = str(field).endswith("extractor") and type_of(holder) in EXTRACTOR_HOLDERS
    return is_a_slot and isinstance(holder[field], Mapping)


def in_carrier(definition: Json, parameters: Json) -> Node | None:
    """The extractor in a carrier's `definition`."""
    extractor = definition.get("extractor") if isinstance(definition, Mapping) else None
    if not isinstance(extractor, Mapping):
        return None
    own = extractor.get(PARAMETERS, {})
    if parameters and isinstance(own, Mapping):
        extractor = {**extractor, PARAMETERS: {**parameters, **own}}
    return Node(INTO_CARRIER, extractor, type_of(extractor, "DpathExtractor"))


def open_carrier(definition: Json, parameters: Json, stream: str | None = None) -> Node:
    node = in_carrier(definition, parameters)
    if node is None:
        remedy = "Write definition: {extractor: {type: DpathExtractor, field_path: [data]}}."
        cause = f"{CARRIER} has no extractor in its definition."
        raise DefinitionError(Problem(cause, remedy), stream=stream)
    return replace(node, place=())


def for_a_stock_factory(holder: Mapping[str, Json], field: str) -> Json:
    """A field of a nested definition, as a stock factory must be given it to build ours."""
    value, class_name = holder[field], class_name_of(holder)
    if takes_extractor(holder, field) and is_carrier(value):
        # A fetch may share a stream's selector, but fetched items take no options for records.
        definition = {"extractor": value.get("definition", {}).get("extractor")}
        return {**value, "class_name": f"{_CARRIERS}.Extractor", "definition": definition}
    if takes_extractor(holder, field) and type_of(value) in extractor_types():
        return carrier(value, f"{_CARRIERS}.Extractor")
    if field == "pagination_strategy" and type_of(value) in STRATEGIES:
        ours = f"{_CARRIERS}.{value['type']}"
        return {**value, "type": "CustomPaginationStrategy", "class_name": ours}
    if class_name is None or not entries_of(value):
        return None
    if field == "definition" and in_carrier(value, None):
        return value
    default = adapter.types_from_hints(class_name).get(field)
    if isinstance(value, list):
        return [_held_by_a_users_class(entry, default) for entry in value]
    return _held_by_a_users_class(value, default)


def _held_by_a_users_class(value: Json, default_type: str | None) -> Json:
    if isinstance(value, Mapping) and type_of(value, default_type) in component_types():
        return carrier({"type": default_type, **value}, f"{_CARRIERS}.NestedComponent")
    return rewritten(value, for_a_stock_factory)
