"""Finding our nodes in a definition, and wrapping them so that the CDK's models let them pass.

The CDK parses a whole stream with its own models, which refuse our types and drop our fields. A
custom component is the one thing that they leave alone.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from airbyte_cdk.sources.declarative.models import declarative_component_schema

from airbyte_cdk_ext import models
from airbyte_cdk_ext.manifest.schema import component_types, extractor_types
from airbyte_cdk_ext.runtime.definitions import PARAMETERS, Node, entries_of, type_of
from airbyte_cdk_ext.runtime.errors import Place
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS

ENVELOPE = "airbyte_cdk_ext.Extractor"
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
_SCALARS = frozenset({str, int, float, bool, type(None)})


def wrap_extractors(definition: Any) -> Any:
    """A copy in which each outermost extractor of ours sits in an envelope."""
    if isinstance(definition, list):
        return [wrap_extractors(entry) for entry in definition]
    # The factory lowers a custom component's fields one by one, as the CDK builds them.
    if not isinstance(definition, MAPPINGS) or "class_name" in definition:
        return definition
    return {
        field: value
        if type(value) in _SCALARS or field in DATA_FIELDS
        else _wrapped_field(definition, field)
        for field, value in definition.items()
    }


def _wrapped_field(holder: Mapping[str, Any], field: str) -> Any:
    value = holder[field]
    if takes_extractor(holder, field) and type_of(value) in extractor_types():
        definition = {"extractor": value}
        return {"type": "CustomRecordExtractor", "class_name": ENVELOPE, "definition": definition}
    return wrap_extractors(value)


def takes_extractor(holder: Mapping[str, Any], field: Any) -> bool:
    return (
        str(field).endswith("extractor")
        and type_of(holder) in EXTRACTOR_HOLDERS
        and isinstance(holder[field], Mapping)
    )


def in_envelope(definition: Any, parameters: Any) -> Node | None:
    """The extractor in an envelope's `definition`."""
    extractor = definition.get("extractor") if isinstance(definition, Mapping) else None
    if not isinstance(extractor, Mapping):
        return None
    if parameters:
        extractor = {PARAMETERS: parameters, **extractor}
    return Node(("definition", "extractor"), extractor, type_of(extractor, "DpathExtractor"))


def components_in(definition: Mapping[str, Any]) -> Iterator[tuple[Place, Mapping[str, Any]]]:
    """Every mapping that may be a component, in the order written."""
    pending: list[tuple[Place, Mapping[str, Any]]] = [((), definition)]
    while pending:
        place, holder = pending.pop()
        yield place, holder
        children = [
            ((*place, field, *index), child)
            for field, value in holder.items()
            if type(value) not in _SCALARS
            and field not in DATA_FIELDS
            and not _is_stray_parameter(holder, field)
            for index, child in entries_of(value)
        ]
        pending += reversed(children)


def _is_stray_parameter(holder: Mapping[str, Any], field: str) -> bool:
    """Parameters land on every node below them, also on those that have no such field."""
    parameters = holder.get(PARAMETERS, {})
    if not isinstance(parameters, MAPPINGS) or field not in parameters:
        return False
    return not _has_field(holder, field)


def _has_field(holder: Mapping[str, Any], field: str) -> bool:
    name = type_of(holder) or ""
    if name in component_types():
        return field in getattr(models, name).model_fields
    return field in getattr(getattr(declarative_component_schema, name, None), "__fields__", ())


def our_nodes_in(definition: Mapping[str, Any]) -> Iterator[Node]:
    """Each outermost node of ours, whether the CDK or a custom component would build it."""
    for place, holder in components_in(definition):
        if holder.get("class_name") == ENVELOPE:
            if node := in_envelope(holder.get("definition"), holder.get(PARAMETERS)):
                yield Node((*place, *node.place), node.definition, node.type_name)
        elif type_of(holder) not in component_types():
            yield from _nodes_held_by(place, holder)


def _nodes_held_by(place: Place, holder: Mapping[str, Any]) -> Iterator[Node]:
    if "class_name" not in holder and type_of(holder) not in EXTRACTOR_HOLDERS:
        return
    for field, value in holder.items():
        if type(value) in _SCALARS:
            continue
        is_custom_field = "class_name" in holder and not _is_stray_parameter(holder, field)
        is_slot = takes_extractor(holder, field) and _has_field(holder, field)
        if is_slot or (is_custom_field and field not in DATA_FIELDS):
            for index, child in entries_of(value):
                if (name := type_of(child)) in component_types():
                    yield Node((*place, field, *index), child, name)
