"""Every node of a tree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import InitVar, dataclass, field

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from ..component import ExtractorTraits, PathOption, Surroundings
from ..decoding.decoders import JsonDecoder
from ..expanders import inheritance
from ..expanders.inheritance import Claim, Inherited, ParentCopier, ParentFieldPath
from ..messages import Problem, kind_of
from ..page import Batches, DocumentSource, LevelCounts, Page
from ..paths import Parameters, Path, Segments, without
from ..values import MAPPINGS, OWNED, Json, in_batches
from .base import BaseExtractor
from .dpath_extractor import PathReader
from .plan import Reader

_ROOTS = PathOption("field_path")
CHILDREN_PATH = PathOption("children_path", one_place=True, may_be_empty=False, may_miss=True)
# The values that a node without children may have at `children_path`.
_NOTHING: tuple[Json, ...] = ([], None, "", {})


@dataclass(kw_only=True)
class TreeExtractor(BaseExtractor):
    """For comments, folders and reports that nest to any depth: gives one record for each node.

    A parent comes before its children, and without them. `docs/reference.md` describes the fields.
    """

    PATHS = (*BaseExtractor.PATHS, _ROOTS, CHILDREN_PATH)

    field_path: Segments
    children_path: Segments
    parent_fields: Sequence[ParentFieldPath] | None = None
    depth_field: str | None = None
    config: Config = field(default_factory=dict)
    parameters: InitVar[Parameters] = None
    decoder: Decoder = field(default_factory=lambda: JsonDecoder(parameters={}))

    def definition_problems(self) -> Iterator[Problem]:
        depth = [] if self.depth_field is None else [Claim((self.depth_field,), ("depth_field",))]
        return inheritance.clashes([*inheritance.claims_of(self.parent_fields), *depth], [])

    def own_reader(self, around: Surroundings) -> Reader:
        roots, children = around.path(self, _ROOTS), around.path(self, CHILDREN_PATH)
        copiers = inheritance.parent_copiers(self.parent_fields, around)
        return _TreeReader(roots, DocumentSource(self.decoder, around), self, children, copiers)

    def record_roots(self) -> list[Path]:
        return [_ROOTS.as_written(self)]

    def extractor_traits(self) -> ExtractorTraits:
        traits = ExtractorTraits.of_path(_ROOTS.as_written(self), self.decoder)
        return traits._replace(regroups=True)


@dataclass(frozen=True)
class _TreeReader(PathReader):
    """Reads depth first, with a list as its stack, so that a deep tree cannot exhaust Python's."""

    extractor: TreeExtractor
    children_path: Path
    copiers: Sequence[ParentCopier]

    def batches(self, page: Page, counts: LevelCounts) -> Batches:
        counts.nodes = 0
        for records in map(self._records, super().batches(page, counts)):
            for batch in in_batches(records):
                counts.nodes += len(batch)
                yield batch

    def _records(self, roots: Iterable[Json]) -> Iterator[Json]:
        path, stack = self.children_path, [self._level(roots, {}, 0)]
        is_direct = self.source.ownership is OWNED and path.is_one_plain_key and path.direct_keys
        name = path.texts[0] if is_direct else None
        while stack:
            nodes, (shared, writers) = stack[-1]
            for node in nodes:
                if type(node) is not dict and not _only_child(node):
                    self._warn_of(node)
                    continue
                value = path.first(node) if name is None else node.get(name)
                children = value if not value or type(value) is list else _only_child(value)
                if children:
                    # The children read their parent now, before the parent becomes a record.
                    stack.append(self._level(children, node, len(stack)))
                is_removed = children or value in _NOTHING
                if name is None:
                    node = without(node, [at for at, _ in path.locate(node) if is_removed])
                elif is_removed:
                    node.pop(name, None)
                node.update(shared)
                for writer in writers:
                    node = writer(node)
                yield node
                if children:
                    break
            else:
                stack.pop()

    def _level(self, nodes: Json, parent: Json, depth: int) -> tuple[Iterator[Json], Inherited]:
        """A parent's children, with what each of them is given."""
        inherited = inheritance.inherit(self.copiers, parent, (), inheritance.NOTHING_INHERITED)
        if (name := self.extractor.depth_field) is not None:
            inherited[0][name] = depth
        return iter(nodes), inherited

    def _warn_of(self, node: Json) -> None:
        self.extractor.stream_context.warnings.once(
            ("not a node", self.children_path),
            f"A node of the tree under children_path {self.children_path} is {kind_of(node)}, not "
            "an object, and was dropped. To keep such values, use a record_expander.",
        )


def _only_child(value: Json) -> list[Json]:
    return [value] if isinstance(value, MAPPINGS) else []
