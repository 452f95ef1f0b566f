"""Checks on the arguments that components are built with."""

from enum import Enum
from typing import TypeVar

from .errors import DefinitionError, Problem
from .wording import quote

MAX_NESTING = 32
E = TypeVar("E", bound=Enum)

TOO_DEEP = Problem(
    f"Extractors and expanders are nested more than {MAX_NESTING} deep.",
    "List the branches side by side, or cross several levels with one wildcard path.",
)


def as_member(enum: type[E], value: object, field: str) -> E:
    """Our enum's member, given that member, stock's member of the same name, or its value as a
    string.
    """
    if type(value) is enum:
        return value
    name = value.value if isinstance(value, Enum) else value
    try:
        return enum(name)
    except ValueError:
        choices = ", ".join(member.value for member in enum)
        problem = Problem(f"{field} cannot be {quote(name)}.", f"Use one of: {choices}.", (field,))
        raise DefinitionError(problem) from None


def is_overridden(component: object, method: str, original: object) -> bool:
    """Whether a subclass, or an attribute on the instance, has replaced the original method."""
    return getattr(getattr(component, method), "__func__", None) is not original
