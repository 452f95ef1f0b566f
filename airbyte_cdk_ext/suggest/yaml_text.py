"""YAML as a person would write it: mappings in blocks, paths on one line, and comments."""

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
    """Stands as a key in a mapping. The value is not written."""

    text: str


def to_yaml(document: dict[Json, Json]) -> str:
    """With a blank line before each part that takes several."""
    parts = [list(_lines({key: value}, "")) for key, value in document.items()]
    lines = (line for part in parts for line in ([""] if len(part) > 1 else []) + part)
    return "\n".join(lines).lstrip("\n") + "\n"


def _lines(mapping: dict[Json, Json], indent: str) -> Iterator[str]:
    for key, value in mapping.items():
        if isinstance(key, Comment):
            for line in textwrap.wrap(key.text, max(_WIDTH - len(indent) - 2, 40)):
                yield f"{indent}# {line}"
            continue
        name = _inline(key)
        head = f"{indent}{name}:" if len(name) < _LONGEST_KEY else f"{indent}? {name}\n{indent}:"
        if value and type(value) is dict:
            yield head
            yield from _lines(value, indent + "  ")
        elif value and type(value) is list and type(value[0]) is dict:
            yield head
            for item in value:
                first, *others = _lines(item, indent + "    ")
                yield from (f"{indent}  - {first.lstrip()}", *others)
        else:
            yield f"{head} {_inline(value)}"


def _inline(value: Json) -> str:
    if type(value) is list:
        return f"[{', '.join(map(_inline, value))}]"
    if type(value) is not str:
        return str(value).lower()  # True, or an empty mapping.
    if _LOOKS_PLAIN.fullmatch(value) and value.lower() not in _OTHER_TYPES:
        return value
    options: Json = {"allow_unicode": value.isprintable(), "width": float("inf")}
    return str(yaml.safe_dump(value, default_style='"', **options)).rstrip("\n")
