"""Making a module's source smaller without changing what it does, or losing its comments.

The Connector Builder keeps `components.py` in a connector's config, so its size matters.
"""

import ast
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

_Span = tuple[int, int]


def trimmed(source: str, folder: str) -> str:
    """Less its functions' type annotations and the imports that only they used.

    Tabs indent it, and its imports of ours become relative to `folder`, so that it runs under any
    package name.
    """
    source = _without(_without(source, _annotations), _unused_imports)
    source = re.sub(r"from airbyte_cdk_ext([\w.]*) ", partial(_relative, folder), source)
    return re.sub(r"(?m)^(?:    )+", lambda spaces: "\t" * (len(spaces[0]) // 4), source)


def _relative(folder: str, statement: re.Match[str]) -> str:
    parts = posixpath.relpath(statement[1].replace(".", "/") or "/", f"/{folder}").split("/")
    names = (part for part in parts if part not in (".", ".."))
    return f"from .{'.' * parts.count('..')}{'.'.join(names)} "


def without_field_notes(models_source: str) -> str:
    """The titles, descriptions and examples are most of the models, and check nothing."""
    return re.sub(r"\n +(?=\n)", "", _without(models_source, _field_notes))


class _Source:
    def __init__(self, text: str) -> None:
        self.text, self.tree = text.encode(), ast.parse(text)
        self._line_starts = [0, *(match.end() for match in re.finditer(b"\n", self.text))]

    def span(self, node: Any) -> _Span:
        start = self._line_starts[node.lineno - 1] + node.col_offset
        return start, self._line_starts[node.end_lineno - 1] + node.end_col_offset


def _without(text: str, find: Callable[[_Source], Iterable[_Span]]) -> str:
    source, kept, position = _Source(text), [], 0
    for start, end in sorted(find(source)):
        kept.append(source.text[position:start])
        position = end
    return b"".join([*kept, source.text[position:]]).decode()


def _annotations(source: _Source) -> Iterator[_Span]:
    for node in ast.walk(source.tree):
        if isinstance(node, ast.arg) and node.annotation:
            start, end = source.span(node)
            yield start + len(node.arg), end
        elif isinstance(node, ast.FunctionDef) and node.returns:
            start, end = source.span(node.returns)
            yield source.text.rindex(b" -> ", 0, start), source.text.index(b":", end)


def _unused_imports(source: _Source) -> Iterator[_Span]:
    # Words, not names, so that those in `__all__` and in quoted annotations count too.
    statements = [
        node for node in source.tree.body if isinstance(node, ast.ImportFrom | ast.Import)
    ]
    rest = source.text[max((source.span(node)[1] for node in statements), default=0) :]
    words = set(re.findall(r"\w+", rest.decode())) | {"annotations"}
    for node in statements:
        bound = ((each, (each.asname or each.name).partition(".")[0]) for each in node.names)
        unused = [each for each, name in bound if name not in words]
        if len(unused) == len(node.names):
            start, end = source.span(node)
            yield start, end + 1
            continue
        # Each goes with the comma after it, so the last has to stay.
        for each, following in pairwise(node.names):
            if each in unused:
                yield source.span(each)[0], source.span(following)[0]


def _field_notes(source: _Source) -> Iterator[_Span]:
    for node in ast.walk(source.tree):
        if isinstance(node, ast.keyword) and node.arg in ("description", "examples", "title"):
            start, end = source.span(node)
            yield start, end + source.text.startswith(b",", end)
