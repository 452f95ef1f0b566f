"""Every node of a tree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import InitVar, dataclass, field
from itertools import islice

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from ..component import ExtractorTraits, PathOption, Segments, Surroundings, flattening
from ..decoding.decoders import JsonDecoder
from ..expanders.inheritance import (
    Claim,
    Fields,
    ParentCopier,
    ParentFieldPath,
    Writers,
    claims_of,
    clashes,
    inherit,
    parent_copiers,
)
from ..losses import Warnings
from ..page import Batches, DocumentSource, LevelCounts, Page
from ..paths import Parameters, Path, without
from ..support import MAPPINGS, OWNED, Json, Problem, kind_of
from .base import BaseExtractor
from .dpath_extractor import PathReader
from .plan import Reader

_ROOTS = PathOption("field_path")
_CHILDREN = PathOption("children_path", one_place=True, may_be_empty=False, may_miss=True)
# The number of records in a batch. A larger batch is faster, but holds more copies of parents'
# values.
_BATCH = 256
# The values that a node without children may have at `children_path`.
_NOTHING: tuple[Json, ...] = (None, "", [], {})


@dataclass(kw_only=True)
class TreeExtractor(BaseExtractor):
    """For comments, folders and reports that nest to any depth: gives one record for each node.

    A parent comes before its children, and without them. `docs/reference.md` describes the fields.
    """

    PATHS = (*BaseExtractor.PATHS, _ROOTS, _CHILDREN)

    field_path: Segments
    children_path: Segments
    parent_fields: Sequence[ParentFieldPath] | None = None
    depth_field: str | None = None
    config: Config = field(default_factory=dict)
    parameters: InitVar[Parameters] = None
    decoder: Decoder = field(default_factory=lambda: JsonDecoder(parameters={}))

    def definition_problems(self) -> Iterator[Problem]:
        depth = [] if self.depth_field is None else [Claim((self.depth_field,), ("depth_field",))]
        return clashes([*claims_of(self.parent_fields), *depth], [])

    def resolved_children_path(self) -> Path:
        return _CHILDREN.resolve(self)

    def own_reader(self, around: Surroundings) -> Reader:
        return _TreeReader(
            around.path(self, _ROOTS),
            DocumentSource(self.decoder, around),
            around.path(self, _CHILDREN),
            parent_copiers(self.parent_fields, around),
            self.depth_field,
            self.stream_context.warnings,
        )

    def record_roots(self) -> list[Path]:
        return [_ROOTS.as_written(self)]

    def extractor_traits(self) -> ExtractorTraits:
        path = _ROOTS.as_written(self)
        return ExtractorTraits(
            (("field_path", path),),
            (self.decoder,),
            flattening(path),
            record_ways=(path.names,),
            regroups=True,
        )


@dataclass(frozen=True)
class _TreeReader(PathReader):
    """Reads a tree depth first.

    It uses a list as its stack, so that a deep tree cannot exhaust Python's.
    """

    children_path: Path
    copiers: Sequence[ParentCopier]
    depth_field: str | None
    warnings: Warnings

    def batches(self, page: Page, counts: LevelCounts) -> Batches:
        counts.nodes = 0
        for records in map(self._records, super().batches(page, counts)):
            while batch := list(islice(records, _BATCH)):
                counts.nodes += len(batch)
                yield batch

    def _records(self, roots: Iterable[Json]) -> Iterator[Json]:
        path = self.children_path
        is_direct = (
            self.source.ownership is OWNED
            and path.is_one_plain_key
            and path.direct_keys is not None
        )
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
                    # The children read their parent now, before the parent is changed into a
                    # record.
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

    def _without_children(self, node: Json, name: str | None, removes_children: bool) -> Json:
        if name is None:
            places = [at for at, _ in self.children_path.locate(node)] if removes_children else []
            return without(node, places)
        if removes_children:
            node.pop(name, None)
        return node

    def _level(
        self, nodes: Iterable[Json], parent: Json, depth: int
    ) -> tuple[Iterator[Json], Fields, Writers]:
        """A parent's children, with what each of them is given."""
        shared, writers = inherit(self.copiers, parent, (), {}, ())
        if self.depth_field is not None:
            shared[self.depth_field] = depth
        return iter(nodes), shared, writers

    def _warn_of(self, node: Json) -> None:
        self.warnings.once(
            ("not a node", self.children_path),
            f"A node of the tree under children_path {self.children_path} is {kind_of(node)}, not "
            "an object, and was dropped. To keep such values, use a record_expander.",
        )


def _only_child(value: Json) -> list[Json]:
    return [value] if isinstance(value, MAPPINGS) else []
