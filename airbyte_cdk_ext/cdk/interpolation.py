"""The CDK's interpolated strings and conditions, evaluated by closures where that is certain."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from airbyte_cdk.sources.declarative.interpolation import (
    InterpolatedBoolean,
    InterpolatedString,
    interpolated_boolean,
    jinja,
)
from airbyte_cdk.sources.types import Config
from jinja2 import UndefinedError

from ..pipeline.expressions import Expression, Names
from ..pipeline.literals import literal_reader
from ..pipeline.templates import compile_template
from ..runtime.known_code import may_replace
from .versions import is_unchanged

_stock_literal = jinja.JinjaInterpolation()._literal_eval
_read_any = literal_reader(_stock_literal, None)


class _Bound:
    """A template, together with the names that it is given on one page.

    Only one thread may use it.
    """

    def __init__(self, template: Any, config: Config, given: Names, text: Any) -> None:
        self.template, self._config, self._given = template, config, tuple(given)
        self.names = dict(given)
        self.evaluate = self._compiled(text)

    def _compiled(self, text: Any) -> Expression | None:
        # Stock refuses any text that holds this word.
        if type(text) is not str or "stream_state" in text or not may_replace("templates"):
            return None
        if type(self.template._interpolation) is not jinja.JinjaInterpolation:
            return None
        self.names.update(config=self._config, parameters=self.template._parameters)
        for alias, name in jinja._ALIASES.items():
            if name in self.names:
                self.names[alias] = self.names[name]
        compiled = compile_template(jinja._ENVIRONMENT, text)
        return compiled.evaluate if compiled and compiled.needs <= self.names.keys() else None

    def by_stock(self, **options: Any) -> Any:
        given = {name: self.names[name] for name in self._given}
        return self.template.eval(self._config, **options, **given)


def bind_string(
    template: Any, config: Config, given: Names, **options: Any
) -> tuple[Names, Callable[[], Any]]:
    """The names that the template reads, which the caller keeps up to date, and its `eval`."""
    is_usual = is_unchanged(template, InterpolatedString)
    text = template.string if is_usual and template.default == template.string else None
    bound = _Bound(template, config, given, text)
    names, evaluate, by_stock = bound.names, bound.evaluate, partial(bound.by_stock, **options)
    if evaluate is None:
        return names, by_stock
    read = literal_reader(_stock_literal, options.get("valid_types"))

    def value() -> Any:
        # From its first result, stock decides once whether a string is a template at all. Until
        # then, stock must evaluate it.
        if template._is_plain_string is False:
            try:
                return read(evaluate(names))
            except Exception:
                pass
        return template.string if template._is_plain_string else by_stock()

    return names, value


def bind_condition(template: Any, config: Config, given: Names) -> tuple[Names, Callable[[], bool]]:
    is_usual = is_unchanged(template, InterpolatedBoolean) and template._default == "False"
    bound = _Bound(template, config, given, template.condition if is_usual else None)
    names, evaluate, false_values = bound.names, bound.evaluate, interpolated_boolean.FALSE_VALUES
    if evaluate is None:
        return names, bound.by_stock

    def holds() -> bool:
        try:
            value = evaluate(names)
            if type(value) is bool:
                return value
            if type(value) is dict or type(value) is list:
                return bool(value)
            return _read_any(value) not in false_values
        except UndefinedError:
            return False
        except Exception:
            pass
        return cast(bool, bound.by_stock())

    return names, holds
