"""Walking the definition of one of our components, and filling in what it may leave unsaid."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from airbyte_cdk.sources.declarative.parsers.manifest_component_transformer import (
    ManifestComponentTransformer,
)

from airbyte_cdk_ext.manifest.schema import child_fields, component_types, extractor_types
from airbyte_cdk_ext.runtime.errors import Place, Problem
from airbyte_cdk_ext.runtime.options import MAX_NESTING, TOO_DEEP
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS

PARAMETERS = "$parameters"


@dataclass(frozen=True)
class Node:
    place: Place
    definition: Any
    # None when it is unknown, or not a string.
    type_name: str | None
    depth: int = 1

    @property
    def is_ours(self) -> bool:
        return self.type_name in component_types()

    @cached_property
    def children(self) -> list["Node"]:
        return list(self._find_children())

    def _find_children(self) -> Iterator["Node"]:
        for field, default in child_fields(self.type_name).items() if self.is_ours else ():
            for place, child in entries_of(self.definition.get(field)):
                name = type_of(child, default)
                nests = name in extractor_types() or name == "RecordExpander"
                yield Node((*self.place, field, *place), child, name, self.depth + nests)

    def walk(self) -> Iterator["Node"]:
        """This node and those in it, as far as the first that is too deep."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node.depth <= MAX_NESTING:
                pending += reversed(node.children)

    def nesting_problems(self) -> list[Problem]:
        return [TOO_DEEP.under(*n.place) for n in self.walk() if n.depth > MAX_NESTING][:1]


def entries_of(value: Any) -> list[tuple[Place, Any]]:
    """The mappings that a field holds: the one, or each in its list."""
    if isinstance(value, list):
        return [((n,), entry) for n, entry in enumerate(value) if isinstance(entry, MAPPINGS)]
    return [((), value)] if value is not None and isinstance(value, MAPPINGS) else []


def type_of(definition: Mapping[str, Any], default: str | None = None) -> str | None:
    name = definition.get("type", default)
    return name if isinstance(name, str) else None


@cache
def _default_types() -> dict[str, str | None]:
    return {
        f"{name}.{field}": default
        for name in component_types()
        for field, default in child_fields(name).items()
    }


class Transformer(ManifestComponentTransformer):
    """Knows our default types too: the CDK gives no parameters to a node that has no type."""

    def propagate_types_and_parameters(
        self,
        parent_field_identifier: str,
        declarative_component: Mapping[str, Any],
        *args: Any,
        **kwargs: Any,
    ) -> dict[str, Any]:
        default = _default_types().get(parent_field_identifier)
        if default and "type" not in declarative_component:
            declarative_component = {**declarative_component, "type": default}
        return super().propagate_types_and_parameters(
            parent_field_identifier, declarative_component, *args, **kwargs
        )


def completed(root: Node) -> Node:
    """The node with its types and parameters, unless a source has seen to that already."""
    if not any(map(_is_incomplete, root.walk())):
        return root
    typed = {"type": root.type_name, **root.definition}
    return replace(root, definition=Transformer().propagate_types_and_parameters("", typed, {}))


def _is_incomplete(node: Node) -> bool:
    parameters = node.definition.get(PARAMETERS)
    if not isinstance(parameters, Mapping):
        return "type" not in node.definition
    return (
        "type" not in node.definition
        or not parameters.keys() <= node.definition.keys()
        or any(parameters and PARAMETERS not in child.definition for child in node.children)
    )
