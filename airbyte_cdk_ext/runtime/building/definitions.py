"""Definitions as plain data: walking them, and wrapping ours so that the CDK's models take them.

The CDK parses a whole stream with its own models, which refuse our types and drop our fields. But
they keep every field of a CustomRecordExtractor, so that can carry our definition.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, get_args

import pydantic
from airbyte_cdk.sources.declarative.parsers.manifest_component_transformer import (
    ManifestComponentTransformer,
)

from ... import models
from .. import adapter
from ..support import (
    IMMUTABLE,
    MAPPINGS,
    MAX_NESTING,
    TOO_DEEP,
    DefinitionError,
    Json,
    JsonObject,
    Place,
    Problem,
    copy_json,
)

PARAMETERS = "$parameters"
MISSHAPEN_PARAMETERS = Problem(
    f"{PARAMETERS} is not an object.", "Give it names and values, or remove it."
)
CARRIER = "airbyte_cdk_ext.Extractor"
# The keys that lead from a carrier to the extractor that it holds.
INTO_CARRIER = ("definition", "extractor")
# The classes of `carrier.py` that a bundle's components.py offers. Each gets CLASS_PREFIX there.
BUNDLED_CLASSES = (
    "Extractor",
    "NestedComponent",
    "OffsetIncrement",
    "PageIncrement",
    "CursorPagination",
)
SHARING_MARK = "airbyte_cdk_ext.share_responses"
ALL_IGNORED_MARK = "airbyte_cdk_ext.fail_if_all_ignored"
CLASS_PREFIX = "CdkExt"
EXTRACTOR_HOLDERS = frozenset({"RecordSelector", "AsyncRetriever", "FileUploader"})
# These hold plain data, in which anything may look like a component.
DATA_FIELDS = frozenset(
    {
        PARAMETERS,
        "components_mapping",
        "connection_specification",
        "definitions",
        "metadata",
        "request_body",
        "request_body_data",
        "request_body_json",
        "request_headers",
        "schema",
        "schemas",
        "stream_parameters",
    }
)


@cache
def component_types() -> frozenset[str]:
    """The names of our component types.

    Models that stand for the CDK's components have no `parameters`, and so are left out.
    """
    has_parameters = (n for n, m in vars(models).items() if "parameters" in _fields_of(m))
    return frozenset(has_parameters)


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
        """This node and all the nodes inside it.

        The walk does not go below a node that is nested too deeply.
        """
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
    """The `class_name` of a custom component.

    On any other component, a `class_name` can only have come from `$parameters`, so the result is
    None.
    """
    name = definition.get("class_name")
    is_custom = isinstance(name, str) and str(definition.get("type", "Custom")).startswith("Custom")
    return name if is_custom else None


@cache
def _default_types() -> dict[str, str]:
    return {
        f"{name}.{field}": types[0]
        for name in component_types()
        for field, types in child_types(name).items()
        if len(types) == 1
    }


class Transformer(ManifestComponentTransformer):
    """The CDK's transformer, which here knows the default types of our fields too.

    Without a type, a node would get no parameters.
    """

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
        done = self._propagate(
            self, parent_field_identifier, declarative_component, *args, **kwargs
        )
        # One deep copy, of the whole, so that no two places share a parameter's value.
        return done if parent_field_identifier else copy_json(done)


def completed(root: Node) -> Node:
    """The node with its default types and its parameters filled in.

    A source may have done that already.
    """
    if not any(map(_is_incomplete, root.walk())):
        return root
    typed = {"type": root.type_name, **root.definition}
    return replace(root, definition=Transformer().propagate_types_and_parameters("", typed, {}))


def _is_incomplete(node: Node) -> bool:
    parameters = node.definition.get(PARAMETERS)
    if not parameters or not isinstance(parameters, Mapping):
        return "type" not in node.definition
    return (
        "type" not in node.definition
        or not parameters.keys() <= node.definition.keys()
        or any(PARAMETERS not in child.definition for child in node.children)
    )


# Takes a component and the name of one of its fields. Returns a new value for the field, or None to
# look inside the field's value.
Rewrite = Callable[[Mapping[str, Json], str], Json]


def bundled(name: str) -> str:
    """The `class_name` under which a stock source finds this class of a bundle."""
    return f"source_declarative_manifest.components.{CLASS_PREFIX}{name}"


def is_carrier(definition: Mapping[str, Json]) -> bool:
    return class_name_of(definition) in (CARRIER, bundled("Extractor"))


def for_the_cdks_models(definition: Json) -> Json:
    """A copy with each outermost extractor of ours in a carrier, and each requester marked."""
    return _with_mark(rewritten(definition, _wrapped_field))


def _wrapped_field(holder: Mapping[str, Json], field: str) -> Json:
    if class_name_of(holder):
        return holder[field]  # The factory wraps these one by one, as the CDK builds them.
    if takes_extractor(holder, field) and type_of(holder[field]) in extractor_types():
        return carrier(holder[field], CARRIER)
    return for_the_cdks_models(holder[field]) if str(field).endswith("requester") else None


def _with_mark(definition: Json) -> Json:
    """The CDK's model drops a field that it does not know, but keeps parameters."""
    if not isinstance(definition, MAPPINGS) or type_of(definition) != "HttpRequester":
        return definition
    ours = (SHARING_MARK, ALL_IGNORED_MARK)
    marks = {mark: True for mark in ours if definition.get(mark.partition(".")[2]) is True}
    parameters = {**(definition.get(PARAMETERS) or {}), **marks} if marks else None
    return {**definition, PARAMETERS: parameters} if parameters else definition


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
    return (
        str(field).endswith("extractor")
        and type_of(holder) in EXTRACTOR_HOLDERS
        and isinstance(holder[field], Mapping)
    )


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
