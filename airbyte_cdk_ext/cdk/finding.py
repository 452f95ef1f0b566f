"""Finding our nodes in a resolved manifest, which takes knowing the CDK's own components."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from airbyte_cdk.sources.declarative.models import declarative_component_schema

from .. import models
from ..runtime.building.definitions import (
    DATA_FIELDS,
    EXTRACTOR_HOLDERS,
    PARAMETERS,
    Node,
    class_name_of,
    component_types,
    entries_of,
    in_carrier,
    is_carrier,
    takes_extractor,
    type_of,
)
from ..runtime.messages import Place, Problem
from ..runtime.values import IMMUTABLE, MAPPINGS, Json

MISSHAPEN_PARAMETERS = Problem(
    f"{PARAMETERS} is not an object.", "Give it names and values, or remove it."
)


def components_in(definition: Mapping[str, Json]) -> Iterator[tuple[Place, Mapping[str, Json]]]:
    """Every mapping that may be a component, in the order written."""
    pending: list[tuple[Place, Mapping[str, Json]]] = [((), definition)]
    while pending:
        place, holder = pending.pop()
        yield place, holder
        children = [
            ((*place, field, *index), child)
            for field in own_fields(holder)
            for index, child in entries_of(holder[field])
        ]
        pending += reversed(children)


def own_fields(holder: Mapping[str, Json]) -> list[str]:
    """The fields that may hold components.

    The CDK copies each parameter onto every node, so a field that only came from `$parameters` is
    left out.
    """
    parameters = holder.get(PARAMETERS)
    landed = parameters if parameters and isinstance(parameters, MAPPINGS) else ()
    return [
        field
        for field, value in holder.items()
        if type(value) not in IMMUTABLE
        and field not in DATA_FIELDS
        and (
            field not in landed
            or has_field(holder, field)
            or _is_a_carriers_definition(holder, field)
        )
    ]


def _is_a_carriers_definition(holder: Mapping[str, Json], field: str) -> bool:
    return field == "definition" and is_carrier(holder)


def has_field(holder: Mapping[str, Json], field: str) -> bool:
    name = type_of(holder) or ""
    if name in component_types():
        return field in getattr(models, name).model_fields
    return field in getattr(getattr(declarative_component_schema, name, None), "__fields__", ())


def our_nodes_in(definition: Mapping[str, Json]) -> Iterator[Node]:
    """Each outermost node of ours, whether the CDK or a custom component would build it."""
    for place, holder in components_in(definition):
        if is_carrier(holder):
            if node := in_carrier(holder.get("definition"), holder.get(PARAMETERS)):
                yield replace(node, place=(*place, *node.place))
        else:
            yield from (node for node in held_by(place, holder) if node.has_our_type)


def held_by(place: Place, holder: Mapping[str, Json]) -> Iterator[Node]:
    """What is in a component's slots for extractors, or in any field of a custom one."""
    is_custom = class_name_of(holder) is not None
    if not is_custom and type_of(holder) not in EXTRACTOR_HOLDERS:
        return
    for field in own_fields(holder):
        if is_custom or (takes_extractor(holder, field) and has_field(holder, field)):
            for index, child in entries_of(holder[field]):
                yield Node((*place, field, *index), child, type_of(child))
