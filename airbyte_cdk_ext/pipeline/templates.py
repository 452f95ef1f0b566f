"""A whole template as a closure. It gives a value whose `str` is the text that Jinja renders."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple, cast

from jinja2 import meta, nodes
from jinja2.sandbox import SandboxedEnvironment

from . import Unsure
from .expressions import Expression, ExpressionCompiler, Names


class CompiledTemplate(NamedTuple):
    # Stock fails when one of these is missing, even from a branch that is not taken.
    needs: frozenset[str]
    evaluate: Expression


@lru_cache(maxsize=4096)
def compile_template(environment: SandboxedEnvironment, text: str) -> CompiledTemplate | None:
    try:
        tree = environment.parse(text)
        evaluate = _body(_compiler_for(environment), tree.body)
        needs = frozenset(meta.find_undeclared_variables(tree))
        environment.compile(text)  # Jinja's own compiler may refuse what ours takes.
    except Exception:
        return None
    assigned = {cast(nodes.Name, each.target).name for each in tree.find_all(nodes.Assign)}
    if assigned & environment.globals.keys():
        return None
    # What a template sets lasts for one rendering.
    return CompiledTemplate(needs, (lambda names: evaluate(names.copy())) if assigned else evaluate)


_compiler_for = cache(ExpressionCompiler)


def _body(compiler: ExpressionCompiler, statements: list[nodes.Node]) -> Expression:
    parts = [part for statement in statements for part in _parts_of(compiler, statement)]
    if len(parts) == 1:
        return parts[0]
    return lambda names: "".join([str(part(names)) for part in parts])


def _parts_of(compiler: ExpressionCompiler, statement: nodes.Node) -> Iterator[Expression]:
    if isinstance(statement, nodes.Output):
        for node in statement.nodes:
            yield compiler.compile(
                nodes.Const(node.data) if isinstance(node, nodes.TemplateData) else node
            )
    elif isinstance(statement, nodes.If):
        yield _choice(compiler, statement)
    elif isinstance(statement, nodes.Assign) and isinstance(statement.target, nodes.Name):
        yield _assignment(statement.target.name, compiler.compile(statement.node))
    else:
        raise Unsure


def _choice(compiler: ExpressionCompiler, statement: nodes.If) -> Expression:
    branches = [
        (compiler.compile(branch.test), _body(compiler, branch.body))
        for branch in (statement, *statement.elif_)
    ]
    otherwise = _body(compiler, statement.else_)

    def choose(names: Names) -> Any:
        for test, body in branches:
            if test(names):
                return body(names)
        return otherwise(names)

    return choose


def _assignment(name: str, value_of: Expression) -> Expression:
    def assign(names: Names) -> str:
        names[name] = value_of(names)
        return ""

    return assign
