"""Going on after a mistake, so that one does not hide the others.

The method is to check, fix whatever is wrong in a copy of the definition, and check again.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from ..manifest.schema import our_definitions
from ..runtime.building.definitions import PARAMETERS, Node, child_types, component_types, type_of
from ..runtime.messages import Place, Problem, closest
from ..runtime.paths.segments import placeholder_for
from ..runtime.values import copy_json

_ANY_EXTRACTOR = {"type": "CustomRecordExtractor", "class_name": "?"}


class Recovery:
    def __init__(self, root: Node) -> None:
        self._start = replace(root, definition=copy_json(root.definition))
        # The fields that were removed. A problem that names one of them may only follow from the
        # removal.
        self.doubtful: set[Place] = set()
        self.cannot_be_fixed = False

    @property
    def root(self) -> Node:
        """The definition, with the fixes that have been made so far."""
        return replace(
            self._start, type_name=type_of(self._start.definition, self._start.type_name)
        )

    def all_problems(self, find: Callable[[Node], list[Problem]]) -> list[Problem]:
        found: dict[Problem, None] = {}
        while not self.cannot_be_fixed:
            fresh = [problem for problem in find(self.root) if problem not in found]
            found |= dict.fromkeys(fresh)
            errors = [problem for problem in fresh if not problem.is_warning]
            if not errors:
                break
            self.fix(errors)
        return list(found)

    def fix(self, problems: Iterable[Problem]) -> None:
        nodes = {node.place: node for node in self.root.walk()}
        for problem in problems:
            node = _deepest(nodes, problem.at)
            field = next(iter(problem.at[len(node.place) :]), problem.field_meant)
            if field == "type" and (meant := _type_meant(node)):
                node.definition["type"] = meant
            elif node.has_our_type and field not in (None, "type"):
                self._take_out(node, str(field))
            elif node.place == self._start.place:
                self.cannot_be_fixed = True
            else:
                self._discard(node, _deepest(nodes, node.place[:-1]))

    def _discard(self, node: Node, holder: Node) -> None:
        field = str(node.place[len(holder.place)])
        if "CustomRecordExtractor" in child_types(str(holder.type_name))[field]:
            node.definition.clear()
            node.definition.update(_ANY_EXTRACTOR)
        else:
            self._take_out(holder, field)

    def _take_out(self, node: Node, field: str) -> None:
        place = (*node.place, field)
        self.doubtful.add(place)
        node.definition.pop(field, None)
        # Otherwise a parameter of the same name would put the field back.
        if isinstance(node.definition.get(PARAMETERS), dict):
            node.definition[PARAMETERS].pop(field, None)
        schema = our_definitions()[str(node.type_name)]
        if field not in schema.get("required", ()):
            return
        if field == "extractors":
            self.doubtful.add((*node.place, "branch_labels"))
        is_path = field not in child_types(str(node.type_name))
        stand_in = placeholder_for(str(place)) if is_path else dict(_ANY_EXTRACTOR)
        node.definition[field] = [stand_in] if "items" in schema["properties"][field] else stand_in


def _deepest(nodes: Mapping[Place, Node], place: Place) -> Node:
    return next(nodes[place[:n]] for n in range(len(place), -1, -1) if place[:n] in nodes)


def _type_meant(node: Node) -> str | None:
    if node.has_our_type or node.type_name is None:
        return None
    return closest(node.type_name, component_types(), cutoff=0.8)
