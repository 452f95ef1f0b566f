"""The templates in a definition's paths, which are checked without the config that they need."""

from collections.abc import Iterator
from dataclasses import replace

from airbyte_cdk.sources.types import Config

from ..manifest.schema import our_definitions
from ..runtime.building.definitions import PARAMETERS, Node
from ..runtime.messages import DefinitionError, Place, Problem
from ..runtime.paths import as_templates, render
from ..runtime.paths.segments import LacksConfig, placeholder_for
from ..runtime.values import Json


def settle_templates(root: Node, config: Config | None) -> list[Problem]:
    """Puts a placeholder where a segment cannot be rendered, and says what was wrong with it."""
    problems: list[Problem] = []
    for node in root.walk():
        for place, segments in _paths_in(node):
            for number, segment in enumerate(segments):
                found = _problems_of(segment, node.definition.get(PARAMETERS), config)
                if found is not None:
                    segments[number] = placeholder_for(segment)
                    problems += (problem.under(*place, number) for problem in found)
    return problems


def _paths_in(node: Node) -> Iterator[tuple[Place, list[Json]]]:
    fields = our_definitions()[str(node.type_name)]["properties"] if node.has_our_type else {}
    for name in fields.keys() & node.definition.keys():
        place, value = (*node.place, name), node.definition[name]
        if "interpolation_context" in fields[name]:
            yield place, value
        elif "interpolation_context" in fields[name].get("items", ()):
            yield from (((*place, number), path) for number, path in enumerate(value))


def _problems_of(segment: Json, parameters: Json, config: Config | None) -> list[Problem] | None:
    """The problems of one segment. None when the segment can be rendered."""
    try:
        render(as_templates([segment], parameters)[0], config or {})
    except LacksConfig as error:
        return [] if config is None else [replace(p, is_warning=True) for p in error.problems]
    except DefinitionError as error:
        return list(error.problems)
    return None
