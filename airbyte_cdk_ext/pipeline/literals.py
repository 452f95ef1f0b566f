"""Stock renders a template to text, then reads the text as a Python literal if it is one.

That round trip is skipped here for the values whose outcome is certain, and made for the rest.
"""

import math
import re
from collections.abc import Callable

from ..runtime.values import Json
from . import Unsure

# A name at the start rules out a literal, unless it is a constant, a string's prefix or `set()`.
# So does a date, in which Python sees a subtraction.
_NO_LITERAL = re.compile(
    r"(?!True|False|None|[bBfFrRuU]{1,2}['\"])[A-Za-z_][^(]*\Z|[0-9]{4}-[0-9]{2}-[0-9]{2}"
).match
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch
# Python's parser can fail in other ways on longer text, larger integers and deeper nesting.
_LONGEST_TEXT, _LARGEST_INTEGER, _DEEPEST = 1000, 10**100, 20

ValidTypes = tuple[type, ...] | None


def literal_reader(
    stock_literal: Callable[[str, Json], Json], valid_types: ValidTypes
) -> Callable[[Json], Json]:
    """Gives what stock makes of a template that renders `str(value)`."""

    def from_text(text: str) -> Json:
        if len(text) <= _LONGEST_TEXT and (not text or _NO_LITERAL(text)):
            return text
        if _INTEGER(text):
            return int(text) if not valid_types or isinstance(0, valid_types) else text
        return stock_literal(text, valid_types)

    def read(value: Json) -> Json:
        if type(value) is str:
            return from_text(value)
        try:
            literal = _round_trip(value, _DEEPEST)
        except Unsure:
            return from_text(str(value))
        return literal if not valid_types or isinstance(literal, valid_types) else str(value)

    return read


def _round_trip(value: Json, depth: int) -> Json:
    """A copy of a value whose `repr` reads back as itself."""
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return value
    if (kind is int and abs(value) < _LARGEST_INTEGER) or (kind is float and math.isfinite(value)):
        return value
    if kind is list and depth:
        return [_round_trip(item, depth - 1) for item in value]
    if kind is dict and depth and all(type(key) is str for key in value):
        return {key: _round_trip(item, depth - 1) for key, item in value.items()}
    raise Unsure
