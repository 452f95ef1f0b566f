"""Following a manifest's references in its YAML nodes, to where a value was typed."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import yaml

from ..runtime.messages import Place

Entry = tuple[yaml.Node, yaml.Node]


def is_reference(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.value.startswith("#/")


def target_of(reference: yaml.Node, root: yaml.Node) -> yaml.Node | None:
    way = entries_along(reference, root)
    return None if way is None else way[-1][1] if way else root


def entries_along(reference: yaml.Node, root: yaml.Node) -> list[Entry] | None:
    """The entries that a reference passes through.

    As in the CDK, a key may hold a slash, so the whole rest of the reference is tried as one key
    first.
    """
    node, rest, way = root, reference.value[2:], list[Entry]()
    while rest:
        if entry := _own_entry(node, rest):
            return [*way, entry]
        head, _, rest = rest.partition("/")
        if not (entry := _own_entry(node, head)):
            return None
        node = entry[1]
        way.append(entry)
    return way


def values_in(root: yaml.Node) -> Iterator[yaml.Node]:
    """Every value that was typed, once however many aliases name it."""
    pending, seen = [root], set()
    while pending:
        node = pending.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        yield node
        if isinstance(node, yaml.CollectionNode):
            pending += (each[1] if isinstance(each, tuple) else each for each in node.value)


@dataclass(frozen=True)
class TypedPlace:
    # The field's name, or the entry of a list.
    key: yaml.Node
    value: yaml.Node
    is_from_parameters: bool = False


def typed_place_of(place: Place, root: yaml.Node) -> TypedPlace:
    """Where a place of the resolved manifest was typed.

    If it was not typed, the nearest place that holds it.

    Only for a manifest that resolves, since a circle of references would be followed for ever.
    """
    typed, holders = TypedPlace(root, root), []
    for key in place:
        holders.append(typed.value)
        if entry := entry_of(typed.value, key, root):
            typed = TypedPlace(*entry)
        elif entry := _parameter(holders, key, root):
            typed = TypedPlace(*entry, is_from_parameters=True)
        else:
            break
    return typed


def node_to_point_at(place: Place, root: yaml.Node) -> yaml.Node:
    """A value itself, a component's `type`, or the name of a list that is typed in place."""
    typed = typed_place_of(place, root)
    value = followed(typed.value, root)
    if isinstance(value, yaml.ScalarNode):
        return value
    if entry := entry_of(value, "type", root):
        return entry[0]
    is_alias = value.start_mark.index < typed.key.start_mark.index
    return typed.key if value is typed.value and not is_alias else value


def followed(node: yaml.Node, root: yaml.Node) -> yaml.Node:
    while is_reference(node) and (target := target_of(node, root)) is not None:
        node = target
    return node


def entry_of(holder: yaml.Node, key: str | int, root: yaml.Node) -> Entry | None:
    holder = followed(holder, root)
    if entry := _own_entry(holder, str(key)):
        return entry
    base = _own_entry(holder, "$ref")
    return entry_of(base[1], key, root) if base else None


def _parameter(holders: list[yaml.Node], key: str | int, root: yaml.Node) -> Entry | None:
    for holder in reversed(holders):
        parameters = entry_of(holder, "$parameters", root)
        if parameters and (entry := entry_of(parameters[1], key, root)):
            return entry
    return None


def _own_entry(holder: yaml.Node, key: str) -> Entry | None:
    if isinstance(holder, yaml.MappingNode):
        return _entries_by_key(holder).get(key)
    if isinstance(holder, yaml.SequenceNode) and key.isdecimal() and int(key) < len(holder.value):
        return holder.value[int(key)], holder.value[int(key)]
    return None


_INDEXES: WeakKeyDictionary[yaml.Node, dict[str, Entry]] = WeakKeyDictionary()


def _entries_by_key(holder: yaml.MappingNode) -> dict[str, Entry]:
    """Merge keys are flattened by now, and the last of two equal keys wins."""
    if holder not in _INDEXES:
        named = (entry for entry in holder.value if isinstance(entry[0], yaml.ScalarNode))
        _INDEXES[holder] = {entry[0].value: entry for entry in named}
    return _INDEXES[holder]
