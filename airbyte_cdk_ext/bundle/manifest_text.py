"""Making each change once, at the place where the manifest's author typed what it changes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import yaml

from ..checks.slots import mapping_at
from ..manifest.loading import ManifestFile
from ..manifest.yaml_nodes import (
    Entry,
    TypedPlace,
    entries_along,
    entry_of,
    followed,
    is_reference,
    typed_place_of,
    values_in,
)
from ..runtime.building.definitions import INTO_CARRIER, is_carrier
from ..runtime.messages import Place
from ..runtime.values import Json, JsonObject
from .changes import MASK, Change, SetFields, Wrap
from .yaml_text import YamlText

# The values of `used_for`. When streams share an extractor, it gets the first value that any of
# them needs.
_USES = ("records", "downloads", "values")


class _Wrapping(NamedTuple):
    """One carrier to write.

    Through references, the same text may serve several places of the manifest.
    """

    typed: TypedPlace
    wraps: list[Wrap]

    def outer(self) -> JsonObject:
        masks = dict.fromkeys((name for wrap in self.wraps for name in wrap.masks), MASK)
        return {"type": "CustomRecordExtractor", "class_name": self.wraps[0].class_name, **masks}

    def options(self) -> JsonObject:
        first, *others = (wrap.options for wrap in self.wraps)
        agreed = {k: v for k, v in first.items() if all(each.get(k) == v for each in others)}
        uses = {wrap.options.get("used_for") for wrap in self.wraps}
        use = next((each for each in _USES if each in uses), None)
        return {"used_for": use, **agreed} if use else agreed


class ManifestEditor:
    def __init__(self, file: ManifestFile, resolved_manifest: Mapping[str, Json]) -> None:
        self._root, self._manifest = file.root, resolved_manifest
        self._text = YamlText(file.text)
        self._references = list(filter(is_reference, values_in(file.root)))
        # By key node: the fields that are set in its place, and those that are added after it.
        self._values: dict[yaml.Node, Json] = {}
        self._added: dict[yaml.Node, JsonObject] = defaultdict(dict)

    def text_with(self, changes: Sequence[Change]) -> str:
        wrappings: dict[yaml.Node, _Wrapping] = {}
        insertions = {}
        for change in changes:
            if isinstance(change, Wrap):
                # Several references may lead to one carrier that is there already.
                is_there = is_carrier(mapping_at(self._manifest, change.place))
                place = (*change.place, "definition") if is_there else change.place
                typed = typed_place_of(place, self._root)
                wrappings.setdefault(typed.key, _Wrapping(typed, [])).wraps.append(change)
            elif isinstance(change, SetFields):
                self._set_fields(change.place, change.fields, beside=("type", "class_name"))
            else:
                path = followed(typed_place_of(change.place[:-1], self._root).value, self._root)
                insertions[path] = int(change.place[-1])
        self._wrap([each for each in wrappings.values() if not self._refreshed(each)])
        for path, index in insertions.items():
            self._text.insert_items(path, index, INTO_CARRIER)
        for key, value in self._values.items():
            self._text.set_value(key, value)
        for key, fields in self._added.items():
            self._text.add_after(key, fields)
        return self._text.edited()

    def _set_fields(self, place: Place, fields: Mapping[str, Json], beside: Sequence[str]) -> None:
        """Sets fields of a component.

        A new field goes after the first field of `beside` that the text has.
        """
        current = mapping_at(self._manifest, place)
        neighbour = next(filter(None, (self._typed_key(place, name) for name in beside)))
        for name, value in fields.items():
            if current.get(name) == value:
                continue
            if key := self._typed_key(place, name):
                self._values[key] = value
            else:
                self._added[neighbour][name] = value

    def _typed_key(self, place: Place, name: str) -> yaml.Node | None:
        entry = entry_of(typed_place_of(place, self._root).value, name, self._root)
        return entry and entry[0]

    def _refreshed(self, wrapping: _Wrapping) -> bool:
        """Brings a carrier that is there already up to date. False if there is none."""
        place = wrapping.wraps[0].place
        if not is_carrier(mapping_at(self._manifest, place)):
            return False
        self._set_fields(place, wrapping.outer(), beside=("class_name",))
        outdated = dict.fromkeys(("stream", "keep_empty_records"))
        self._set_fields(
            (*place, "definition"), outdated | wrapping.options(), beside=("extractor",)
        )
        return True

    def _wrap(self, wrappings: list[_Wrapping]) -> None:
        wrappings, kept_references = self._moved_to_definitions(wrappings)
        for each in wrappings:
            self._text.wrap(each.typed.key, each.outer(), each.options())
        wrapped = {each.typed.key for each in wrappings}
        for reference in self._references:
            way = entries_along(reference, self._root) or []
            if reference not in kept_references and wrapped.intersection(key for key, _ in way):
                segments = (
                    (n, *INTO_CARRIER) if key in wrapped else (n,) for n, key in _named(way)
                )
                self._text.replace_scalar(reference, "/".join(["#", *chain(*segments)]))

    def _moved_to_definitions(
        self, wrappings: list[_Wrapping]
    ) -> tuple[list[_Wrapping], set[yaml.Node]]:
        """Where every use of a definition refers to it unchanged, wraps the definition and not each
        use.

        Returns the wrappings, and the references that can then stay as they are.
        """
        ways = {node: entries_along(node, self._root) or [] for node in self._references}
        through, ending_at = defaultdict(set), {way[-1][0] for way in ways.values() if way}
        for node, way in ways.items():
            for key, _ in way:
                through[key].add(node)
        slots = {each.typed.key for each in wrappings}
        by_target: dict[yaml.Node | None, list[tuple[Json, _Wrapping]]] = defaultdict(list)
        for each in wrappings:
            reference = _whole_reference(each.typed.value)
            way = ways.get(reference, []) if reference else []
            is_free = bool(way) and _is_a_definition(way, slots | ending_at - {way[-1][0]})
            by_target[way[-1][0] if is_free else None].append((reference, each))
        result, kept = [], set()
        for target, uses in by_target.items():
            references = {reference for reference, _ in uses}
            wraps = [wrap for _, each in uses for wrap in each.wraps]
            kinds = {(wrap.class_name, wrap.options.get("used_for")) for wrap in wraps}
            if target is not None and references == through[target] and len(kinds) == 1:
                result.append(_Wrapping(TypedPlace(*ways[uses[0][0]][-1]), wraps))
                kept |= references
            else:
                result += (each for _, each in uses)
        return result, kept


def _whole_reference(value: yaml.Node) -> yaml.Node | None:
    """The reference, when the value is nothing else."""
    if isinstance(value, yaml.MappingNode) and [key.value for key, _ in value.value] == ["$ref"]:
        value = value.value[0][1]
    return value if is_reference(value) else None


def _is_a_definition(way: list[Entry], in_use: set[yaml.Node]) -> bool:
    """Whether it is under `definitions`, and no part of a component that something uses."""
    holders = (value for _, value in way[:-1])
    return (
        way[0][0].value == "definitions"
        and all(isinstance(each, yaml.MappingNode) for each in holders)
        and in_use.isdisjoint(key for key, _ in way)
    )


def _named(way: list[Entry]) -> Iterator[tuple[str, yaml.Node]]:
    holder = None
    for key, value in way:
        is_item = isinstance(holder, yaml.SequenceNode)
        yield str(holder.value.index(value)) if holder and is_item else key.value, key
        holder = value
