"""Jinja's expressions as closures over a dict of names.

A closure has no side effect, so stock may evaluate the same template again after it has failed.
Each lookup that is not of a plain key in a plain dict goes through the sandbox's own methods.
"""

import datetime
import math
import operator
from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, cast

from jinja2 import Undefined, nodes
from jinja2.sandbox import SandboxedEnvironment

from . import Unsure

Names = dict[str, Any]
Expression = Callable[[Names], Any]

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gteq": operator.ge,
    "lt": operator.lt,
    "lteq": operator.le,
    "in": lambda item, holder: item in holder,
    "notin": lambda item, holder: item not in holder,
}
_DICT_ATTRIBUTES = frozenset(dir(dict))
_PLAIN_TYPES = frozenset({dict, str, list, datetime.datetime, datetime.date, datetime.timedelta})
# Methods that change nothing. `format` is left out, since the sandbox has its own rules for it.
_PURE_METHODS = frozenset(
    {name for name in dir(str) if not name.startswith(("_", "format"))}
    | {"get", "items", "keys", "values"}
    | {"astimezone", "date", "isoformat", "strftime", "timestamp", "total_seconds", "weekday"}
)
# Where the functions come from that are known to be pure. A connector may register others.
_KNOWN_MODULES = (
    "airbyte_cdk.sources.declarative.interpolation.",
    "jinja2.",
    "builtins",
    "_operator",
)


class ExpressionCompiler:
    """`compile` raises Unsure for a node that it has no closure for."""

    def __init__(self, environment: SandboxedEnvironment) -> None:
        self._environment = environment
        # Filters such as `map` take a context, and read only its environment.
        self._context = environment.from_string("").new_context()

    def compile(self, node: nodes.Node) -> Expression:
        kinds = (cls.__name__.lower() for cls in type(node).__mro__[:2])
        for method in filter(None, (getattr(self, f"_{kind}", None) for kind in kinds)):
            return cast(Expression, method(node))
        raise Unsure

    def _const(self, node: nodes.Const) -> Expression:
        value = node.value
        if isinstance(value, float) and not math.isfinite(value):
            raise Unsure
        return lambda names: value

    def _name(self, node: nodes.Name) -> Expression:
        if node.name in self._environment.globals:
            raise Unsure
        return itemgetter(node.name)

    def _list(self, node: nodes.List) -> Expression:
        items = [self.compile(item) for item in node.items]
        return lambda names: [item(names) for item in items]

    def _tuple(self, node: nodes.Tuple) -> Expression:
        items = [self.compile(item) for item in node.items]
        return lambda names: tuple([item(names) for item in items])

    def _dict(self, node: nodes.Dict) -> Expression:
        pairs = [(self.compile(pair.key), self.compile(pair.value)) for pair in node.items]
        if not pairs:
            return lambda names: {}
        return lambda names: {key(names): value(names) for key, value in pairs}

    def _getattr(self, node: nodes.Getattr) -> Expression:
        holder_of, name, sandboxed = self.compile(node.node), node.attr, self._environment.getattr
        if name in _DICT_ATTRIBUTES:
            return lambda names: sandboxed(holder_of(names), name)

        def attribute(names: Names) -> Any:
            holder = holder_of(names)
            if type(holder) is dict and name in holder:
                return holder[name]
            return sandboxed(holder, name)

        return attribute

    def _getitem(self, node: nodes.Getitem) -> Expression:
        holder_of, key_of = self.compile(node.node), self.compile(node.arg)
        if isinstance(node.arg, nodes.Slice):
            return lambda names: holder_of(names)[key_of(names)]
        sandboxed = self._environment.getitem
        return lambda names: sandboxed(holder_of(names), key_of(names))

    def _slice(self, node: nodes.Slice) -> Expression:
        parts = [
            self.compile(part or nodes.Const(None)) for part in (node.start, node.stop, node.step)
        ]
        return lambda names: slice(*[part(names) for part in parts])

    def _and(self, node: nodes.And) -> Expression:
        left, right = self.compile(node.left), self.compile(node.right)
        return lambda names: left(names) and right(names)

    def _or(self, node: nodes.Or) -> Expression:
        left, right = self.compile(node.left), self.compile(node.right)
        return lambda names: left(names) or right(names)

    def _not(self, node: nodes.Not) -> Expression:
        operand = self.compile(node.node)
        return lambda names: not operand(names)

    def _neg(self, node: nodes.Neg) -> Expression:
        operand = self.compile(node.node)
        return lambda names: -operand(names)

    def _binexpr(self, node: nodes.BinExpr) -> Expression:
        return self._operation(node.left, node.operator, node.right)

    def _compare(self, node: nodes.Compare) -> Expression:
        if len(node.ops) > 1:
            raise Unsure
        return self._operation(node.expr, node.ops[0].op, node.ops[0].expr)

    def _operation(self, first: nodes.Expr, symbol: str, second: nodes.Expr) -> Expression:
        if symbol not in _OPERATORS or symbol in self._environment.intercepted_binops:
            raise Unsure
        left, apply, right = self.compile(first), _OPERATORS[symbol], self.compile(second)
        return lambda names: apply(left(names), right(names))

    def _concat(self, node: nodes.Concat) -> Expression:
        parts = [self.compile(part) for part in node.nodes]
        return lambda names: "".join(map(str, [part(names) for part in parts]))

    def _condexpr(self, node: nodes.CondExpr) -> Expression:
        test, then, undefined = self.compile(node.test), self.compile(node.expr1), Undefined()
        otherwise = self.compile(node.expr2) if node.expr2 else lambda names: undefined
        return lambda names: then(names) if test(names) else otherwise(names)

    def _filter(self, node: nodes.Filter) -> Expression:
        return self._registered(self._environment.filters, node, self._environment.call_filter)

    def _test(self, node: nodes.Test) -> Expression:
        return self._registered(self._environment.tests, node, self._environment.call_test)

    def _registered(
        self, registry: Mapping[str, Any], node: Any, through_jinja: Callable[..., Any]
    ) -> Expression:
        call, name, context = _known(registry, node.name), node.name, self._context
        if hasattr(registry[name], "jinja_pass_arg"):

            def call(value: Any, *arguments: Any, **keywords: Any) -> Any:
                return through_jinja(name, value, arguments, keywords, context)

        return self._calling(call, node, [node.node, *node.args])

    def _call(self, node: nodes.Call) -> Expression:
        if isinstance(node.node, nodes.Name):
            return self._calling(_known(self._environment.globals, node.node.name), node, node.args)
        if not isinstance(node.node, nodes.Getattr) or node.node.attr not in _PURE_METHODS:
            raise Unsure
        name, environment, context = node.node.attr, self._environment, self._context

        def method(holder: Any, *arguments: Any, **keywords: Any) -> Any:
            if type(holder) in _PLAIN_TYPES and (own := getattr(holder, name, None)):
                return own(*arguments, **keywords)
            return environment.call(
                context, environment.getattr(holder, name), *arguments, **keywords
            )

        if name == "get" and len(node.args) in (1, 2) and not _has_more_arguments(node):
            return self._dict_get(method, node.node.node, *node.args)
        return self._calling(method, node, [node.node.node, *node.args])

    def _dict_get(self, method: Callable[..., Any], *operands: nodes.Expr) -> Expression:
        """By far the commonest call."""
        holder_of, key_of, *rest = map(self.compile, operands)
        if not rest:
            return lambda names: (
                holder.get(key_of(names))
                if type(holder := holder_of(names)) is dict
                else method(holder, key_of(names))
            )
        default_of = rest[0]
        return lambda names: (
            holder.get(key_of(names), default_of(names))
            if type(holder := holder_of(names)) is dict
            else method(holder, key_of(names), default_of(names))
        )

    def _calling(self, call: Callable[..., Any], node: Any, operands: list[Any]) -> Expression:
        if node.dyn_args or node.dyn_kwargs:
            raise Unsure
        arguments = [self.compile(each) for each in operands]
        keywords = {each.key: self.compile(each.value) for each in node.kwargs}
        if len(keywords) < len(node.kwargs):
            raise Unsure
        if len(arguments) == 1 and not keywords:
            (only,) = arguments
            return lambda names: call(only(names))
        if not keywords:
            return lambda names: call(*[each(names) for each in arguments])
        return lambda names: call(
            *[each(names) for each in arguments], **{k: v(names) for k, v in keywords.items()}
        )


def _has_more_arguments(node: nodes.Call) -> bool:
    return bool(node.kwargs or node.dyn_args or node.dyn_kwargs)


def _known(registry: Mapping[str, Any], name: str) -> Callable[..., Any]:
    """A filter, test or macro, for as long as the CDK's or Jinja's own is the one registered."""
    function = registry.get(name)
    is_known = str(getattr(function, "__module__", None)).startswith(_KNOWN_MODULES)
    if function is None or not is_known:
        raise Unsure

    def call(*arguments: Any, **keywords: Any) -> Any:
        if registry[name] is not function:
            raise Unsure
        return function(*arguments, **keywords)

    return call
