"""The buildable part of a faulty definition, so that one mistake does not hide the others."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from airbyte_cdk.sources.types import Config
from jsonschema import Draft7Validator

from airbyte_cdk_ext.manifest.schema import child_fields, our_schema, referred_to
from airbyte_cdk_ext.runtime import paths
from airbyte_cdk_ext.runtime.definitions import PARAMETERS, Node
from airbyte_cdk_ext.runtime.errors import DefinitionError, Place, Problem

# As a segment it may match several keys and is no wildcard, so it passes every check on paths.
_UNKNOWN = "?"
_ANY_EXTRACTOR = {"type": "CustomRecordExtractor", "class_name": _UNKNOWN}


@dataclass
class Salvage:
    config: Config | None
    # The fields that had to go.
    dropped: set[Place] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)

    def of(self, node: Node) -> dict[str, Any]:
        definition = our_schema()["definitions"][node.type_name]
        kept: dict[str, Any] = {"type": node.type_name}
        for name, schema in definition["properties"].items():
            if name in node.definition and name != "type":
                kept |= self._field(node, name, schema)
        for name in set(definition.get("required", ())) - kept.keys():
            kept[name] = [self._stand_in((*node.place, name))]
        return kept

    def _stand_in(self, place: Place) -> Any:
        if place[-1] == "extractors":
            self.dropped.add((*place[:-1], "branch_labels"))
            return _ANY_EXTRACTOR
        self.dropped.add(place)
        return f"{_UNKNOWN}{len(self.dropped)}_{len(place)}"

    def _field(self, node: Node, name: str, schema: Mapping[str, Any]) -> dict[str, Any]:
        value = node.definition[name]
        if name in child_fields(str(node.type_name)):
            value = self._children(node, name, schema)
        elif not _is_valid(value, schema):
            value = None
        elif "interpolation_context" in schema:
            place, parameters = (*node.place, name), node.definition.get(PARAMETERS)
            value = [self._segment(each, parameters, (*place, n)) for n, each in enumerate(value)]
        if value is None:
            self.dropped.add((*node.place, name))
            return {}
        return {name: value}

    def _children(self, node: Node, name: str, schema: Mapping[str, Any]) -> Any:
        value, allowed = node.definition[name], referred_to(schema)
        children = [child for child in node.children if child.place[len(node.place)] == name]
        if not children or len(children) != (len(value) if isinstance(value, list) else 1):
            return None
        if isinstance(value, list) != ("items" in schema):
            return None
        salvaged = [self._child(child, allowed) for child in children]
        if None in salvaged:
            return None
        return salvaged if isinstance(value, list) else salvaged[0]

    def _child(self, child: Node, allowed: list[str]) -> Any:
        if child.type_name in allowed and child.is_ours:
            return self.of(child)
        if "CustomRecordExtractor" in allowed:
            return _ANY_EXTRACTOR
        schema = {"$ref": f"#/definitions/{child.type_name}"}
        is_sound = child.type_name in allowed and _is_valid(child.definition, schema)
        return child.definition if is_sound else None

    def _segment(self, segment: Any, parameters: Any, place: Place) -> Any:
        """A template's text, or a stand-in that differs from those of other templates."""
        if not paths.is_template(str(segment)):
            return segment
        try:
            path = paths.resolve(paths.as_templates([segment], parameters, ""), self.config or {})
            if path.texts[0] not in ("", "None"):
                return path.texts[0]
        except paths.LacksConfig as error:
            if self.config is not None:
                self.problems += (replace(p, at=place, is_warning=True) for p in error.problems)
        except DefinitionError as error:
            self.problems += (problem.under(*place) for problem in error.problems)
        return _UNKNOWN + re.sub(r"\W+", "_", segment).strip("_")


def _is_valid(value: Any, schema: Mapping[str, Any]) -> bool:
    whole = {**schema, "definitions": our_schema()["definitions"]}
    return Draft7Validator(whole).is_valid(value)
