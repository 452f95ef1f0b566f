"""Writing a manifest as a person would: with comments, short paths, and no repeats."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from ..runtime.support import Json

_WIDTH = 100
_LOOKS_PLAIN = re.compile(r"[$A-Za-z_][\w./-]*( [\w./-]+)*|\d+\.\d+\.\d+", re.ASCII)
_OTHER_TYPES = ("null", "true", "false", "yes", "no", "on", "off")
# YAML takes a longer key only after a question mark.
_LONGEST_KEY = 1000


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


def shared_parts(value: Json) -> dict[str, Json]:
    """By name, each after the parts that it refers to."""
    if isinstance(value, Shared):
        return shared_parts(value.definition) | {value.name: value.definition}
    inside = value.values() if type(value) is dict else value if type(value) is list else ()
    return {name: part for each in inside for name, part in shared_parts(each).items()}


def to_dos_in(value: Json) -> Iterator[str]:
    """In the order in which they are written."""
    if type(value) is list:
        for each in value:
            yield from to_dos_in(each)
    elif type(value) is dict:
        for key, each in value.items():
            yield from [key.text] if isinstance(key, Comment) and key.is_to_do else to_dos_in(each)


def to_yaml(document: dict[Json, Json]) -> str:
    """With a blank line before each top-level part that takes several lines."""
    parts = [list(_lines({key: value}, "")) for key, value in document.items()]
    lines: list[str] = []
    for part in parts:
        lines += ["", *part] if len(part) > 1 else part
    return "\n".join(lines).lstrip("\n") + "\n"


def _lines(mapping: dict[Json, Json], indent: str) -> Iterator[str]:
    for key, value in mapping.items():
        if isinstance(key, Comment):
            yield from (f"{indent}# {line}" for line in _wrapped(key, _WIDTH - len(indent) - 2))
            continue
        name = _inline(key)
        head = f"{indent}{name}:" if len(name) < _LONGEST_KEY else f"{indent}? {name}\n{indent}:"
        if value and type(value) is dict:
            yield head
            yield from _lines(value, indent + "  ")
        elif value and type(value) is list and all(type(each) is dict and each for each in value):
            yield head
            for item in value:
                first, *others = _lines(item, indent + "    ")
                yield from (f"{indent}  - {first.lstrip()}", *others)
        else:
            yield f"{head} {_inline(value)}"


def _wrapped(comment: Comment, width: int) -> list[str]:
    text = f"TODO: {comment.text}" if comment.is_to_do else comment.text
    # A comment may name a key of the response, and YAML refuses control characters.
    text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    return textwrap.wrap(text, max(width, 40), break_long_words=False, break_on_hyphens=False)


def _inline(value: Json) -> str:
    if isinstance(value, Shared):
        return f'"#/definitions/{value.name}"'
    if type(value) is list:
        return f"[{', '.join(map(_inline, value))}]"
    if type(value) is dict:
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if type(value) is not str:
        return str(yaml.safe_dump(value)).partition("\n")[0]
    if _LOOKS_PLAIN.fullmatch(value) and value.lower() not in _OTHER_TYPES:
        return value
    options: Json = {"allow_unicode": value.isprintable(), "width": float("inf")}
    return str(yaml.safe_dump(value, default_style='"', **options)).rstrip("\n")
