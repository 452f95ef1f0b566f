"""Which parts of a response, or of its headers, a paginator's templates read."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, cast

from jinja2 import Environment, TemplateSyntaxError, nodes

from ..values import Json

METHODS = frozenset(dir(dict)) | frozenset(dir(list))


class TemplateRead(NamedTuple):
    keys: tuple[Json, ...]
    # Only the value's length or truth is used.
    is_shallow: bool


def reads_more_than(condition: str, other: str) -> bool:
    """Whether a condition reads a part of the response or its headers that the other does not."""
    return any(
        not any(_covers(known, read) for known in reads_of((other,), name))
        for name in ("response", "headers")
        for read in reads_of((condition,), name)
    )


def _covers(known: TemplateRead, read: TemplateRead) -> bool:
    """Whether `read` learns nothing beyond `known`, or only that the way to `known` exists."""
    is_on_one_way = all(a == b for a, b in zip(known.keys, read.keys, strict=False))
    if len(known.keys) <= len(read.keys):
        return is_on_one_way and (not known.is_shallow or known.keys == read.keys)
    return is_on_one_way and read.is_shallow


@lru_cache(maxsize=1024)
def reads_of(templates: tuple[str, ...], name: str = "response") -> list[TemplateRead]:
    try:
        trees = [Environment().parse(text) for text in templates if name in text]
    except (TemplateSyntaxError, RecursionError):
        return []
    reads = [read for tree in trees for read in _reads_in(tree, name)]
    # Deep copies come last, so that no shallow copy can replace one.
    return sorted(set(reads), key=lambda read: (not read.is_shallow, -len(read.keys)))


def _reads_in(node: nodes.Node, name: str, is_shallow: bool = False) -> Iterator[TemplateRead]:
    defaults: list[nodes.Expr] = []
    if (tested := _as_lookup(node)) is not None:
        node, is_shallow = tested, True
    if (keys := _keys_to(node, name, defaults)) is not None:
        yield TemplateRead(keys, is_shallow)
    for child in node.iter_child_nodes() if keys is None else defaults:
        yield from _reads_in(child, name, keys is None and _uses_only_size(node, child))


def _as_lookup(node: nodes.Node) -> nodes.Node | None:
    """`'next' in x` reads no more than `x['next']` does."""
    if not isinstance(node, nodes.Compare) or len(node.ops) > 1:
        return None
    key, holder = _constant(node.expr), node.ops[0].expr
    is_key_test = node.ops[0].op in ("in", "notin") and type(key) is str and key not in METHODS
    return nodes.Getitem(holder, node.expr, "load") if is_key_test else None


def _uses_only_size(node: nodes.Node, child: nodes.Node) -> bool:
    if isinstance(node, nodes.CondExpr | nodes.If):
        return child is node.test
    is_length = isinstance(node, nodes.Filter) and node.name in ("length", "count")
    is_there = isinstance(node, nodes.Test) and node.name in ("defined", "undefined", "none")
    return is_length or is_there or isinstance(node, nodes.Not)


def _keys_to(node: nodes.Node, name: str, defaults: list[nodes.Expr]) -> tuple[Json, ...] | None:
    """The keys of a chain of constant lookups in `name`. It collects the defaults of `get`."""
    if isinstance(node, nodes.Name):
        return () if node.name == name else None
    key: Json
    if isinstance(node, nodes.Getattr) and node.attr not in METHODS:
        holder, key = node.node, node.attr
    elif isinstance(node, nodes.Getitem):
        holder, key = node.node, _constant(node.arg)
    elif isinstance(node, nodes.Call) and getattr(node.node, "attr", "") == "get" and node.args:
        holder, key = cast(nodes.Getattr, node.node).node, _constant(node.args[0])
        defaults += node.args[1:]
    else:
        return None
    keys = None if key is None else _keys_to(holder, name, defaults)
    return None if keys is None else (*keys, key)


def _constant(node: nodes.Expr) -> str | int | None:
    if isinstance(node, nodes.Neg) and isinstance(index := _constant(node.node), int):
        return -index
    return node.value if isinstance(node, nodes.Const) and type(node.value) in (str, int) else None
