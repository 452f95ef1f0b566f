"""Every node of a tree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from itertools import islice
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import decoding, paths
from airbyte_cdk_ext.runtime.context import Warnings
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.errors import refuse
from airbyte_cdk_ext.runtime.expanders.clashes import Claim, claims_of, clashes
from airbyte_cdk_ext.runtime.expanders.inheritance import (
    Fields,
    Step,
    Writers,
    choose_steps,
    inherit,
)
from airbyte_cdk_ext.runtime.expanders.parent_field_path import ParentFieldPath
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor
from airbyte_cdk_ext.runtime.extractors.dpath_extractor import select_at
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS
from airbyte_cdk_ext.runtime.reading import Batches, Page
from airbyte_cdk_ext.runtime.traits import ExtractorTraits, flattening
from airbyte_cdk_ext.runtime.wording import kind_of


@dataclass(kw_only=True)
class TreeExtractor(BaseExtractor):
    """For comments, folders and reports that nest to any depth: gives one record for each node.

    A parent comes before its children, and without them. `docs/reference.md` describes the fields.
    """

    field_path: Sequence[paths.Segment]
    children_path: Sequence[paths.Segment]
    parent_fields: Sequence[ParentFieldPath] | None = None
    depth_field: str | None = None
    config: Config = field(default_factory=dict)
    parameters: InitVar[Mapping[str, Any] | None] = None
    decoder: Decoder = field(default_factory=lambda: decoding.JsonDecoder(parameters={}))

    def __post_init__(self, parameters: Mapping[str, Any] | None) -> None:
        self.prepare_options(parameters)
        self._field_path = paths.as_templates(self.field_path, parameters, "field_path")
        self._children_path = paths.as_templates(self.children_path, parameters, "children_path")
        children = paths.resolve_or_placeholder(self._children_path, self.config)
        depth = [] if self.depth_field is None else [Claim((self.depth_field,), ("depth_field",))]
        refuse(
            [
                *paths.one_place_problems(children, "children_path", may_be_empty=False),
                *clashes([*claims_of(self.parent_fields), *depth], []),
            ]
        )

    def resolved_children_path(self) -> paths.Path:
        return paths.resolve(self._children_path, self.config, one_place=True)

    def select_batches(self, page: Page, counts: PageCounts) -> Batches:
        context = self.stream_context
        walk = _Walk(
            context.watched("children_path", self.resolved_children_path()),
            choose_steps(self.parent_fields or ()),
            self.depth_field,
            page.has_one_reader(self.decoder),
            context.warnings,
        )
        (path,) = self.record_roots()
        counts.regrouped = 0
        for roots in select_at(path, page, self.decoder, counts):
            for records in walk.batches_from(roots):
                counts.regrouped += len(records)
                yield records

    def is_present_on(self, page: Page, skip_empty: bool) -> bool:
        (path,) = self.record_roots()
        return any(map(path.is_present, page.documents(self.decoder)))

    def record_roots(self) -> list[paths.Path]:
        return [paths.resolve(self._field_path, self.config)]

    def extractor_traits(self) -> ExtractorTraits:
        path = paths.resolve_or_placeholder(self._field_path, self.config)
        return ExtractorTraits(
            (("field_path", path),), (self.decoder,), flattening(path), regroups=True
        )


# Large enough to spread a batch's cost, small enough that copies of parents' values stay few.
_BATCH = 256
# What a node without children may hold in their place.
_NOTHING: tuple[Any, ...] = (None, "", [], {})


@dataclass
class _Walk:
    """Depth first, with a stack of its own, so that no depth is too great."""

    children_path: paths.Path
    steps: Sequence[Step]
    depth_field: str | None
    # Nothing else reads the nodes, so they may become the records.
    owns_nodes: bool
    warnings: Warnings

    def batches_from(self, roots: Iterable[Any]) -> Iterator[list[Any]]:
        records = self._records(roots)
        while batch := list(islice(records, _BATCH)):
            yield batch

    def _records(self, roots: Iterable[Any]) -> Iterator[Any]:
        path = self.children_path
        is_direct = self.owns_nodes and path.is_one_plain_key and path.direct_keys is not None
        name = path.texts[0] if is_direct else None
        stack = [self._level(roots, {}, 0)]
        while stack:
            nodes, shared, writers = stack[-1]
            for node in nodes:
                if type(node) is not dict and not isinstance(node, MAPPINGS):
                    self._warn_of(node)
                    continue
                value = path.first(node) if name is None else node.get(name)
                children = value if not value or type(value) is list else _only_child(value)
                if children:
                    # Now, while the node is still as the API sent it.
                    stack.append(self._level(children, node, len(stack)))
                record = self._without_children(node, name, bool(children) or value in _NOTHING)
                record.update(shared)
                for writer in writers:
                    record = writer(record)
                yield record
                if children:
                    break
            else:
                stack.pop()

    def _without_children(self, node: Any, name: str | None, goes: bool) -> Any:
        if name is None:
            places = [at for at, _ in self.children_path.locate(node)] if goes else []
            return paths.without(node, places)
        if goes:
            node.pop(name, None)
        return node

    def _level(
        self, nodes: Iterable[Any], parent: Any, depth: int
    ) -> tuple[Iterator[Any], Fields, Writers]:
        """A parent's children, with what each of them is given."""
        shared, writers = inherit(self.steps, parent, (), {}, ())
        if self.depth_field is not None:
            shared[self.depth_field] = depth
        return iter(nodes), shared, writers

    def _warn_of(self, node: Any) -> None:
        self.warnings.once(
            ("not a node", self.children_path),
            f"A node of the tree under children_path {self.children_path} is {kind_of(node)}, not "
            "an object, and was dropped. To keep such values, use a record_expander.",
        )


def _only_child(value: Any) -> list[Any]:
    return [value] if isinstance(value, MAPPINGS) else []
