"""What all other modules use: JSON values and their copies, errors, and the wording of messages."""

import difflib
import itertools
import json
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar, copy_context
from copy import deepcopy
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar

from airbyte_cdk.models import FailureType
from airbyte_cdk.sources.declarative.decoders import Decoder, PaginationDecoderDecorator, XmlDecoder
from airbyte_cdk.utils.airbyte_secrets_utils import filter_secrets
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

# A decoded value, or a part of a definition as it was typed.
Json = Any
JsonObject = dict[str, Json]

SEQUENCES = (list, tuple)
# dict first: asking the Mapping ABC costs several times more.
MAPPINGS = (dict, Mapping)


TEXT_HINT = "To read the JSON that a string holds, list its path in json_text_paths."
_LONGEST_NAME = 80
_BARE_NAME = re.compile(r"[^\W\d][\w.-]*")
MAX_NESTING = 32
E = TypeVar("E", bound=Enum)
T = TypeVar("T")
V = TypeVar("V")
D = TypeVar("D")
IMMUTABLE = frozenset({str, int, float, bool, type(None)})


def about(stream: str | None, message: str) -> str:
    return f"Stream {quote(stream)}: {message}" if stream else message


def shortened(text: str, length: int) -> str:
    """Secrets are masked first: one that was cut or escaped would no longer be recognised."""
    text = filter_secrets(text)
    return text if len(text) <= length else text[:length] + "..."


def quote(name: object, length: int = _LONGEST_NAME) -> str:
    text = shortened(str(name), length)
    return json.dumps(text, ensure_ascii=not text.isprintable())


def spell(names: Iterable[object]) -> str:
    """Names as an author would type them in a YAML list."""
    return "[" + ", ".join(map(_spell_name, names)) + "]"


def _spell_name(name: object) -> str:
    text = filter_secrets(str(name))
    return text if len(text) <= _LONGEST_NAME and _BARE_NAME.fullmatch(text) else quote(text)


def kind_of(value: object) -> str:
    kinds: Sequence[tuple[Json, str]] = (
        (type(None), "null"),
        (bool, "a boolean"),
        (str, "a string"),
        (int | float, "a number"),
        (Mapping, "an object"),
        (list | tuple, "a list"),
    )
    fallback = f"a {type(value).__name__}"
    return next((name for types, name in kinds if isinstance(value, types)), fallback)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def closest(name: object, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def as_name(value: Json) -> str:
    """A scalar as a key or a column's name: booleans and null are spelled as in JSON."""
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def looks_like_json(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith(("[", "{"))


def free_name(name: str, taken: Container[str]) -> str:
    """`tag_2`, or the next number that is free."""
    return next(each for n in itertools.count(2) if (each := f"{name}_{n}") not in taken)


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number on each one that repeats an earlier one."""
    taken, result = set(names), dict[str, None]()
    for name in names:
        if name in result:
            taken.add(name := free_name(name, taken))
        result[name] = None
    return list(result)


Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a definition."""

    cause: str
    remedy: str
    at: Place = ()
    is_warning: bool = False
    # A guard's fixed message, which callers match on.
    headline: str | None = None
    # The fault is the last key of `at` itself, not its value.
    is_about_name: bool = False
    # The field that is missing, or that a misspelt one resembles.
    field_meant: str | None = None

    def under(self, *place: str | int) -> "Problem":
        return replace(self, at=(*place, *self.at))

    def __str__(self) -> str:
        return " ".join(filter(None, (self.headline, self.cause, self.remedy)))

    def with_place(self) -> str:
        where = ".".join(map(str, self.at))
        return f"{where}: {self}" if where else str(self)


class DefinitionError(AirbyteTracedException, ValueError):
    """A definition that cannot work. A ValueError too, since that is what stock raises."""

    def __init__(self, *problems: Problem, stream: str | None = None) -> None:
        self.problems = problems
        details = about(stream, "\n".join(problem.with_place() for problem in problems))
        headline = next((problem.headline for problem in problems if problem.headline), None)
        AirbyteTracedException.__init__(
            self, details, headline or details, FailureType.config_error
        )


class ExtractionError(AirbyteTracedException):
    """A response that cannot be turned into records."""

    def __init__(self, message: str, failure_type: FailureType = FailureType.config_error) -> None:
        super().__init__(message, message, failure_type)


def refuse(problems: Iterable[Problem]) -> None:
    if found := tuple(problems):
        raise DefinitionError(*found)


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


def iterate_with(
    variable: ContextVar[V], value: V, start: Callable[[], Iterable[T]]
) -> Iterator[T]:
    """Yields the items of `start()`. The variable has the value only while an item is being made.

    Iterators take turns on one thread: a fetch runs in the middle of a page of its stream. So a
    plain `variable.set(value)` would be seen by the wrong iterator.
    """
    run = copy_context().run
    run(variable.set, value)
    items = run(lambda: iter(start()))
    while True:
        try:
            item = run(next, items)
        except StopIteration:
            return
        yield item


def is_xml(decoder: object) -> bool:
    return isinstance(unwrapped(decoder), XmlDecoder)


def unwrapped(decoder: D) -> D | Decoder:
    """The decoder without the wrapper that the CDK puts around a paginator's decoder."""
    return decoder.decoder if isinstance(decoder, PaginationDecoderDecorator) else decoder


def copy_json(value: Json) -> Json:
    if type(value) in IMMUTABLE:
        return value
    if type(value) is dict and IMMUTABLE.issuperset(map(type, value.values())):
        return value.copy()
    top = [value]
    holders: list[Json] = [top]
    for holder in holders:
        for key, child in _mutable_children(holder):
            if type(child) is dict or type(child) is list:
                holder[key] = child = child.copy()
                holders.append(child)
            else:
                holder[key] = deepcopy(child)
    return top[0]


def copier_for(value: Json) -> Callable[[], Json]:
    """Makes copies of a value as it is now. Each costs one `copy` for each container in it."""
    if type(value) in IMMUTABLE:
        return lambda: value
    if type(value) is dict and IMMUTABLE.issuperset(map(type, value.values())):
        return value.copy().copy
    holders = [_shallow(value)]
    # Each container below the top: its holder's number, its key there, and its content.
    parts: list[tuple[int, Json, Json]] = []
    for number, holder in enumerate(holders):
        for key, child in _mutable_children(holder):
            holders.append(part := _shallow(child))
            parts.append((number, key, part))

    def copy() -> Json:
        made = [holders[0].copy()]
        for holder, key, part in parts:
            made[holder][key] = child = part.copy()
            made.append(child)
        return made[0]

    return copy


def with_numbers_changed(value: Json, kind: type, change: Callable[[Json], Json]) -> Json:
    """Changes each number of this type, at any depth, in place."""
    top = [value]
    holders: list[Json] = [top]
    for holder in holders:
        for key, child in holder.items() if type(holder) is dict else enumerate(holder):
            if type(child) is kind:
                holder[key] = change(child)
            elif type(child) is dict or type(child) is list:
                holders.append(child)
    return top[0]


def _shallow(value: Json) -> Json:
    """An object whose `copy` method gives the value.

    A value of a type that JSON lacks, such as a set, is deep-copied.
    """
    if type(value) is dict or type(value) is list:
        return value.copy()
    return SimpleNamespace(copy=partial(deepcopy, deepcopy(value)))


def _mutable_children(holder: Json) -> list[tuple[Json, Json]]:
    if type(holder) is dict:
        return [pair for pair in holder.items() if type(pair[1]) not in IMMUTABLE]
    if type(holder) is list:
        return [pair for pair in enumerate(holder) if type(pair[1]) not in IMMUTABLE]
    return []


class Ownership(Enum):
    """Whether anything else will read a value, such as a document, a parent or a record.

    The rule: **a step may write to a value only if the value is OWNED.** Each step of a plan is
    told the ownership of what it takes. Given a BORROWED value, a step has two choices:

    - It leaves the value unchanged, and builds a new object for any change. What the step gives may
      still share parts with the value, so that is BORROWED too.
    - It calls `owned`, and gets a deep copy that is OWNED.

    A value is BORROWED when a later branch or a lookup will read it, when a fetch still needs it,
    when it may lie inside another match of `**`, or when it comes from a user's own code.
    """

    OWNED = auto()
    BORROWED = auto()

    def unless(self, is_read_elsewhere: object) -> "Ownership":
        """BORROWED if something else reads the value. Otherwise this ownership."""
        return Ownership.BORROWED if is_read_elsewhere else self

    def owned(self, value: Json) -> Json:
        """The value in a form that may be written to."""
        return value if self is Ownership.OWNED else copy_json(value)

    def each_owned(self, values: Iterable[Json]) -> Iterable[Json]:
        return values if self is Ownership.OWNED else map(copy_json, values)


OWNED, BORROWED = Ownership.OWNED, Ownership.BORROWED
