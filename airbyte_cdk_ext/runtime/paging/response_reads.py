"""Setting aside what a paginator's templates read of a page, which saves decoding it twice.

The paginator must see the page as it was sent, but it runs after the steps have written into the
records. Most templates read one small value, such as `response.meta.next`.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, cast

from jinja2 import Environment, TemplateSyntaxError, nodes

from airbyte_cdk_ext.runtime.copying import copy_json

# Past this many values, decoding again is as cheap as copying.
_MOST_VALUES_COPIED = 500
_METHODS = frozenset(dir(dict)) | frozenset(dir(list))


class _Read(NamedTuple):
    keys: tuple[Any, ...]
    # Only the value's length or truth is used.
    is_shallow: bool


def parts_read(templates: tuple[str, ...], document: Any) -> Any:
    """A document on which the templates give the same results for good, or None."""
    reads = _reads_of(templates)
    top = {None: document}
    copies: set[int] = set()
    for read in reads or ():
        if not _copy_along(top, read, copies):
            return None
    return top[None] if reads else None


def _copy_along(top: dict[Any, Any], read: _Read, copies: set[int]) -> bool:
    holder: Any = top
    for depth, key in enumerate((None, *read.keys)):
        try:
            value = holder[key]
        except (LookupError, TypeError):
            return key not in _METHODS  # Jinja would go on to a method, which may read anything.
        if type(value) is not dict and type(value) is not list:
            return True
        if depth == len(read.keys) and not read.is_shallow:
            if not _is_small(value):
                return False
            holder[key] = copy_json(value)
        elif id(value) not in copies:
            holder[key] = value.copy()
            copies.add(id(holder[key]))
        holder = holder[key]
    return True


def _is_small(container: Any) -> bool:
    values = [container]
    for value in values:
        values += value.values() if type(value) is dict else value if type(value) is list else ()
        if len(values) > _MOST_VALUES_COPIED:
            return False
    return True


@lru_cache(maxsize=1024)
def _reads_of(templates: tuple[str, ...]) -> list[_Read] | None:
    try:
        reads = [read for text in templates for read in _reads_in(Environment().parse(text))]
    except TemplateSyntaxError:
        return None
    # Deep copies last, so that no later copy takes the place of one.
    return sorted(set(reads), key=lambda read: (not read.is_shallow, -len(read.keys)))


def _reads_in(node: nodes.Node, is_shallow: bool = False) -> Iterator[_Read]:
    defaults: list[nodes.Expr] = []
    if (keys := _keys_to(node, defaults)) is not None:
        yield _Read(keys, is_shallow)
    for child in node.iter_child_nodes() if keys is None else defaults:
        yield from _reads_in(child, keys is None and _uses_only_size(node, child))


def _uses_only_size(node: nodes.Node, child: nodes.Node) -> bool:
    if isinstance(node, nodes.CondExpr | nodes.If):
        return child is node.test
    is_length = isinstance(node, nodes.Filter) and node.name in ("length", "count")
    return is_length or isinstance(node, nodes.Not)


def _keys_to(node: nodes.Node, defaults: list[nodes.Expr]) -> tuple[Any, ...] | None:
    """The keys of a chain of constant lookups in `response`. It collects the defaults of `get`."""
    if isinstance(node, nodes.Name):
        return () if node.name == "response" else None
    key: Any
    if isinstance(node, nodes.Getattr) and node.attr not in _METHODS:
        holder, key = node.node, node.attr
    elif isinstance(node, nodes.Getitem):
        holder, key = node.node, _constant(node.arg)
    elif isinstance(node, nodes.Call) and getattr(node.node, "attr", "") == "get" and node.args:
        holder, key = cast(nodes.Getattr, node.node).node, _constant(node.args[0])
        defaults += node.args[1:]
    else:
        return None
    keys = None if key is None else _keys_to(holder, defaults)
    return None if keys is None else (*keys, key)


def _constant(node: nodes.Expr) -> str | int | None:
    if isinstance(node, nodes.Neg) and isinstance(index := _constant(node.node), int):
        return -index
    return node.value if isinstance(node, nodes.Const) and type(node.value) in (str, int) else None
