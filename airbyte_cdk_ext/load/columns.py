"""The type of a column: the narrowest that holds each of its values exactly."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto

from ..runtime.values import Json

# A DOUBLE holds every integer up to this one.
LARGEST_EXACT = 2**53


class Kind(Enum):
    """What a column has to hold."""

    boolean = auto()
    integer = auto()
    # An integer that a DOUBLE would round.
    long_integer = auto()
    fraction = auto()
    text = auto()
    nested = auto()
    date = auto()
    time = auto()


# The narrowest first. VARCHAR holds anything.
_HOLDS = {
    "BOOLEAN": {Kind.boolean},
    "BIGINT": {Kind.integer, Kind.long_integer},
    "DOUBLE": {Kind.integer, Kind.fraction},
    "DATE": {Kind.date},
    "TIMESTAMPTZ": {Kind.date, Kind.time},
    "JSON": {Kind.nested},
}
# What a column of each type is taken to hold. Whether a BIGINT has long integers is looked up.
KIND_OF_TYPE = {
    "BOOLEAN": Kind.boolean,
    "BIGINT": Kind.integer,
    "DOUBLE": Kind.fraction,
    "DATE": Kind.date,
    "TIMESTAMPTZ": Kind.time,
    "JSON": Kind.nested,
}
_KIND_OF_VALUE = {bool: Kind.boolean, float: Kind.fraction, dict: Kind.nested, list: Kind.nested}
_KIND_OF_FORMAT = {"date": Kind.date, "date-time": Kind.time}
_KIND_IN_SCHEMA = {
    "boolean": Kind.boolean,
    "integer": Kind.integer,
    "number": Kind.fraction,
    "string": Kind.text,
    "object": Kind.nested,
    "array": Kind.nested,
}
# DuckDB reads more spellings than these, but rounds or guesses in some of them.
_DAY = r"\d{4}-\d\d-\d\d"
_TIME = _DAY + r"([T ]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?(Z|[+-]\d\d(:?\d\d)?)?)?)?"


def type_for(kinds: set[Kind]) -> str:
    fitting = (name for name, holds in _HOLDS.items() if kinds and kinds <= holds)
    return next(fitting, "VARCHAR")


def kinds_of(values: Sequence[Json]) -> set[Kind]:
    types = set(map(type, values))
    kinds = {_KIND_OF_VALUE.get(each, Kind.text) for each in types - {int, type(None)}}
    if int in types:
        integers = values if len(types) == 1 else [each for each in values if type(each) is int]
        largest = max(max(integers), -min(integers) - 1)
        is_exact, fits = largest < LARGEST_EXACT, largest < 2**63
        kinds.add(Kind.integer if is_exact else Kind.long_integer if fits else Kind.text)
    return kinds


def kinds_in_schema(field: Json) -> set[Kind]:
    if not isinstance(field, Mapping):
        return set()
    names = field.get("type") or ()
    kinds = {_KIND_IN_SCHEMA[n] for n in _KIND_IN_SCHEMA if n == names or n in _as_list(names)}
    if Kind.text in kinds and (moment := _KIND_OF_FORMAT.get(str(field.get("format")))):
        kinds = kinds - {Kind.text} | {moment}
    choices = (*_as_list(field.get("anyOf")), *_as_list(field.get("oneOf")))
    return kinds.union(*map(kinds_in_schema, choices))


def _as_list(value: Json) -> Iterable[Json]:
    return value if isinstance(value, list) else ()


def kind_of_moments(text: str) -> str:
    """An SQL aggregate: the name of the kind that holds all of these strings."""

    def all_are(pattern: str, sql_type: str) -> str:
        is_valid = f"try_cast({text} AS {sql_type}) NOTNULL"
        has_the_form = f"regexp_full_match({text}, '{pattern}')"
        return f"bool_and({has_the_form} AND {is_valid}) FILTER ({text} NOTNULL)"

    dates, times = all_are(_DAY, "DATE"), all_are(_TIME, "TIMESTAMPTZ")
    return f"CASE WHEN {dates} IS NOT FALSE THEN 'date' WHEN {times} THEN 'time' ELSE 'text' END"


def widened(column: str, old_type: str, new_type: str) -> str:
    """SQL for a column's values in a wider type. As text they are spelled as an API would."""
    if (old_type, new_type) == ("DOUBLE", "VARCHAR"):
        is_whole = f"{column} = trunc({column}) AND abs({column}) <= {LARGEST_EXACT}"
        return f"CASE WHEN {is_whole} THEN {column}::BIGINT::VARCHAR ELSE {column}::VARCHAR END"
    if (old_type, new_type) == ("TIMESTAMPTZ", "VARCHAR"):
        return f"replace({column}::TIMESTAMP::VARCHAR, ' ', 'T') || 'Z'"
    return f"{column}::{new_type}"
