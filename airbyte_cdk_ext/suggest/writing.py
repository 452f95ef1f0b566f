"""Writing a manifest as a person would. Keys and values in it mean nothing but themselves."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

import yaml

from ..runtime.paths.segments import stock_meaning
from ..runtime.values import Json
from .words import Keys, unused

# A wildcard, the start of a template or of a reference, or a line break, which Jinja would change.
_SPECIAL = re.compile(r"[*?\n\r]|\{[{%#]|^#/")
_TO_ESCAPE = re.compile(r"[*?\[{\n\r]|^#")
# A range of a glob that has both line breaks in it, and is spelled with neither.
_LINE_BREAK = "[\t-\x0e]"
# The CDK refuses any text with `stream_state` in it, and acts on the two keys with a dollar sign.
_NOT_LITERAL = re.compile(r"[\n\r]|\{[{%#]|^#/|stream_state|^\$(ref|parameters)$|^$")
_WIDTH = 100
_LOOKS_PLAIN = re.compile(r"[$A-Za-z_][\w./-]*( [\w./-]+)*|\d+\.\d+\.\d+", re.ASCII)
_OTHER_TYPES = ("null", "true", "false", "yes", "no", "on", "off")
# YAML takes a longer key only after a question mark.
_LONGEST_KEY = 1000
T = TypeVar("T")


def as_segments(keys: Keys) -> list[str]:
    """For a path. A key with special characters becomes a glob that fits just that key."""
    return [_TO_ESCAPE.sub(_escaped, key) if _SPECIAL.search(key) else key for key in keys]


def are_plain(keys: Keys) -> bool:
    """Only such keys can go in a path that names one place, since that path takes no glob."""
    return not any(map(_SPECIAL.search, keys))


def _escaped(found: re.Match[str]) -> str:
    return _LINE_BREAK if found[0] in "\n\r" else f"[{found[0]}]"


@dataclass(frozen=True)
class Expression:
    """A value of a request that Jinja computes."""

    text: str
    # The CDK reads what a template gives as Python, and so would take the text 12e5 for a number.
    stays_text: bool = False


def as_literal(value: Json) -> Json:
    """For a part of a request. The CDK renders each text there, and reads the result as Python.

    Text that either step would change, such as "007" or "{{ x }}", is written as a Python string.
    """
    if isinstance(value, Expression):
        return template(value.text + " | tojson" * value.stays_text)
    if type(value) is dict and None in value.values():
        return template(as_jinja(value))  # The CDK would leave the nulls of a mapping out.
    if type(value) is dict:
        return {as_literal(key): as_literal(each) for key, each in value.items()}
    if type(value) is list:
        return [as_literal(each) for each in value]
    return quoted(value) if type(value) is str and not survives_rendering(value) else value


def as_jinja(value: Json) -> str:
    if type(value) is dict:
        return "{" + ", ".join(f"{quoted(k)}: {as_jinja(v)}" for k, v in value.items()) + "}"
    if type(value) is list:
        return f"[{', '.join(map(as_jinja, value))}]"
    return f"({value.text})" if isinstance(value, Expression) else quoted(value)


def survives_rendering(text: str) -> bool:
    return not _NOT_LITERAL.search(text) and stock_meaning(text) == text


def quoted(text: Json) -> str:
    """A string that both Python and Jinja read as this text."""
    return repr(text).replace("{", r"\x7b").replace("stream_state", r"stream\x5fstate")


def lookup(root: str, keys: Keys) -> str:
    """A Jinja expression for the value under these keys. It gives None where any key is absent."""
    for number, key in enumerate(keys):
        holder = f"({root} or {{}})" if number else root
        root = f"{holder}.get({quoted(key)})"
    return root


def template(expression: str) -> str:
    return f"{{{{ {expression} }}}}"


def filled(**fields: Json) -> dict[Json, Json]:
    """The fields of a definition that have a value."""
    return {name: value for name, value in fields.items() if value}


@dataclass(frozen=True)
class Comment:
    """Stands as a key in a mapping. Its value is not written."""

    text: str
    is_to_do: bool = False


@dataclass(frozen=True, eq=False)
class Shared:
    """A part that is written once, under `definitions`. It stands as the value of a `$ref`."""

    name: str
    definition: dict[Json, Json]

    def reference(self) -> dict[Json, Json]:
        return {"$ref": self}


def plain(value: Json) -> Json:
    """The definition that the CDK will see: without comments, and with references written out."""
    if type(value) is list:
        return [plain(each) for each in value]
    if type(value) is not dict:
        return value
    base = plain(value["$ref"].definition) if "$ref" in value else {}
    own = {key: plain(each) for key, each in value.items() if type(key) is str and key != "$ref"}
    return base | own


def with_references(value: Json, definitions: dict[str, Json]) -> Json:
    """A copy in which each Shared is a path. It adds to `definitions` the parts that it lacks."""
    if type(value) is list:
        return [with_references(each, definitions) for each in value]
    if type(value) is dict:
        return {key: with_references(each, definitions) for key, each in value.items()}
    if not isinstance(value, Shared):
        return value
    part = with_references(value.definition, definitions)
    others = [name for name, each in definitions.items() if each != part]
    definitions[name := unused([value.name], others)] = part
    return f"#/definitions/{name}"


def to_dos_in(value: Json) -> Iterator[str]:
    """In the order in which they are written."""
    for each in value if type(value) is list else ():
        yield from to_dos_in(each)
    for key, each in value.items() if type(value) is dict else ():
        yield from [key.text] if isinstance(key, Comment) and key.is_to_do else to_dos_in(each)


def to_yaml(document: dict[Json, Json]) -> str:
    """With a blank line before each top-level part that takes several lines."""
    parts = (list(yaml_lines({key: value}, "")) for key, value in document.items())
    return "".join("\n" * bool(part[1:]) + "\n".join(part) + "\n" for part in parts).lstrip("\n")


def yaml_lines(mapping: dict[Json, Json], indent: str) -> Iterator[str]:
    for key, value in mapping.items():
        if isinstance(key, Comment):
            yield from (f"{indent}# {line}" for line in _wrapped(key, _WIDTH - len(indent) - 2))
            continue
        name = inline(key)
        head = f"{indent}{name}:" if len(name) < _LONGEST_KEY else f"{indent}? {name}\n{indent}:"
        if value and type(value) is dict:
            yield head
            yield from yaml_lines(value, indent + "  ")
        elif value and type(value) is list and all(type(each) is dict and each for each in value):
            yield head
            for item in value:
                first, *others = yaml_lines(item, indent + "    ")
                yield from (f"{indent}  - {first.lstrip()}", *others)
        else:
            yield f"{head} {inline(value)}"


def _wrapped(comment: Comment, width: int) -> list[str]:
    text = f"TODO: {comment.text}" if comment.is_to_do else comment.text
    # A comment may name a key of the response, and YAML refuses control characters.
    text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    return textwrap.wrap(text, max(width, 40), break_long_words=False, break_on_hyphens=False)


def inline(value: Json) -> str:
    if type(value) is list:
        return f"[{', '.join(map(inline, value))}]"
    if type(value) is dict:
        return "{" + ", ".join(f"{inline(k)}: {inline(v)}" for k, v in value.items()) + "}"
    if type(value) is not str:
        return str(yaml.safe_dump(value)).partition("\n")[0]
    if _LOOKS_PLAIN.fullmatch(value) and value.lower() not in _OTHER_TYPES:
        return value
    options: Json = {"allow_unicode": value.isprintable(), "width": float("inf")}
    return str(yaml.safe_dump(value, default_style='"', **options)).rstrip("\n")


class Certainty(Enum):
    # The response leaves no doubt.
    certain = auto()
    # A call to the API has shown that it works.
    tested = auto()
    # The user must check it.
    guess = auto()


@dataclass(frozen=True)
class Choice(Generic[T]):
    """A guess becomes a TODO in the manifest, and the terminal lists the manifest's TODOs."""

    value: T
    certainty: Certainty
    # Whole sentences for the user. A guess must have them.
    remark: str = ""

    def __post_init__(self) -> None:
        assert self.remark or self.certainty is not Certainty.guess

    def comment(self) -> dict[Json, Json]:
        """To merge into the mapping of the manifest that the choice is about."""
        if self.certainty is Certainty.guess:
            return to_do(self.remark)
        return {Comment(self.remark): None} if self.remark else {}

    def notes(self) -> list[str]:
        return [self.remark] if self.remark and self.certainty is not Certainty.guess else []


def to_do(*texts: str) -> dict[Json, Json]:
    return {Comment(text, is_to_do=True): None for text in texts}
