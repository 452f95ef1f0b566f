"""Loading a manifest, with its nodes kept so that a message can point into the file."""

from dataclasses import dataclass
from typing import Any

import yaml

from . import files
from .files import FileError
from .schema import FAST_LOADER
from .yaml_nodes import is_reference, target_of

MAX_DEPTH = 120
MAX_VALUES = 2_000_000
_HINTS = {
    "while scanning an alias": ' A wildcard needs quotes: "*".',
    "found unhashable key": ' A template needs quotes: "{{ ... }}".',
    "found character '\\t'": " Indent with spaces, not tabs.",
}


# What PyYAML's constructors raise for a value that does not fit its tag, such as `!!bool y1`.
_BAD_SCALAR = (AttributeError, LookupError, TypeError, ValueError)


class _ExplainingLoader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except _BAD_SCALAR:
            kind = node.tag.rpartition(":")[2]
            problem = f"this value is not a valid {kind}; if it is text, use quotes and no tag"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None


@dataclass(frozen=True)
class ManifestFile:
    path: str
    text: str
    root: yaml.Node
    manifest: dict[str, Any]


def load_manifest(path: str) -> ManifestFile:
    text = files.as_text(files.read_bytes(path, files.MAX_MANIFEST_BYTES), path)
    return parse_manifest(files.name_of(path), text)


def parse_manifest(name: str, text: str, expands_references: bool = True) -> ManifestFile:
    """Nothing ever writes out the references of an OpenAPI document, so those have no limit."""
    try:
        return _load(name, text, FAST_LOADER, expands_references)
    except (yaml.YAMLError, *_BAD_SCALAR):
        pass  # As in stock: the Python loader takes a little more, and explains itself better.
    try:
        return _load(name, text, _ExplainingLoader, expands_references)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(name, text, error) from None
    except (yaml.YAMLError, ValueError) as error:
        raise FileError(
            name, f"The file is not valid YAML: {str(error).splitlines()[0]}."
        ) from None


def position(path: str, mark: Any) -> str:
    return f"{path}:{mark.line + 1}:{mark.column + 1}"


def _load(path: str, text: str, loader_class: Any, expands_references: bool) -> ManifestFile:
    _check_written_depth(path, text, loader_class)
    loader = loader_class(text)
    root = loader.get_single_node()
    if not isinstance(root, yaml.MappingNode):
        raise FileError(
            f"{path}:1:1", "A manifest is a YAML mapping of version, check and streams."
        )
    # Aliases first: constructing copies what a merge key names.
    _ExpandedSize(path, None).measure(root)
    manifest = loader.construct_document(root)
    if expands_references:
        _ExpandedSize(path, root).measure(root)
    return ManifestFile(path, text, root, manifest)


def _check_written_depth(path: str, text: str, loader_class: Any) -> None:
    """Checks the depth before the nodes are composed.

    Composing recurses in C, and could crash the process.
    """
    depth = 0
    for event in yaml.parse(text, loader_class):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _too_deep(path, event.start_mark)


def _too_deep(path: str, mark: Any) -> FileError:
    return FileError(position(path, mark), f"The manifest is nested more than {MAX_DEPTH} deep.")


def _syntax_error(path: str, text: str, error: yaml.MarkedYAMLError) -> FileError:
    verdict = ", ".join(filter(None, (error.context, error.problem)))
    hint = next((hint for sign, hint in _HINTS.items() if sign in verdict), "")
    mark = error.problem_mark or error.context_mark
    where = position(path, mark) if mark else path
    hint = hint or (_pasted_space_hint(text, mark.line) if mark else "")
    return FileError(where, f"The file is not valid YAML: {verdict}.{hint}")


def _pasted_space_hint(text: str, error_line: int) -> str:
    """Text copied from a web page has these, and YAML stumbles there or on the next line."""
    for number, line in enumerate(text.splitlines()[: error_line + 1]):
        if number >= error_line - 1 and "\N{NO-BREAK SPACE}" in line:
            return f" Line {number + 1} has a no-break space: replace it with a plain one."
    return ""


class _ExpandedSize:
    """How large a manifest is once its aliases, and given a root its references, are expanded."""

    def __init__(self, path: str, root: yaml.Node | None) -> None:
        self._path, self._root = path, root
        self._measured: dict[int, tuple[int, int]] = {}

    def measure(self, node: yaml.Node, depth: int = 0) -> tuple[int, int]:
        """The number of values in a node, and how deep they go."""
        if depth > MAX_DEPTH:
            raise _too_deep(self._path, node.start_mark)
        if id(node) not in self._measured:
            if self._root is not None:
                # This ends a cycle of references, for which the CDK has its own message. Cycles of
                # aliases were refused earlier.
                self._measured[id(node)] = 1, 0
            self._measured[id(node)] = self._sum(node, depth)
        values, height = self._measured[id(node)]
        if depth + height > MAX_DEPTH:
            raise _too_deep(self._path, node.start_mark)
        return values, height

    def _sum(self, node: yaml.Node, depth: int) -> tuple[int, int]:
        values, height = 1, 0
        for child in self._children(node):
            is_leaf = isinstance(child, yaml.ScalarNode) and not is_reference(child)
            child_values, child_height = (1, 0) if is_leaf else self.measure(child, depth + 1)
            values, height = values + child_values, max(height, child_height + 1)
        if values > MAX_VALUES:
            cause = f"Aliases and references expand the manifest past {MAX_VALUES:,} values."
            raise FileError(position(self._path, node.start_mark), cause)
        return values, height

    def _children(self, node: yaml.Node) -> list[yaml.Node]:
        if isinstance(node, yaml.MappingNode):
            return [value for _, value in node.value]
        if isinstance(node, yaml.SequenceNode):
            return list(node.value)
        target = target_of(node, self._root) if self._root is not None else None
        return [] if target is None else [target]
