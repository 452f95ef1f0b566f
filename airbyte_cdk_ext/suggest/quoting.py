"""Writing keys and values into a manifest, where they must mean nothing but themselves."""

import re

from ..runtime.paths.segments import stock_meaning
from ..runtime.support import Json
from .words import Keys

# A wildcard, the start of a template or of a reference, or a line break, which Jinja would change.
_SPECIAL = re.compile(r"[*?\n\r]|\{[{%#]|^#/")
_TO_ESCAPE = re.compile(r"[*?\[{\n\r]|^#")
# A range of a glob that has both line breaks in it, and is spelled with neither.
_LINE_BREAK = "[\t-\x0e]"
# The CDK refuses any text with `stream_state` in it, and acts on the two keys with a dollar sign.
_NOT_LITERAL = re.compile(r"[\n\r]|\{[{%#]|^#/|stream_state|^\$(ref|parameters)$|^$")


def as_segments(keys: Keys) -> list[str]:
    """For a path. A key with special characters becomes a glob that fits just that key."""
    return [_TO_ESCAPE.sub(_escaped, key) if _SPECIAL.search(key) else key for key in keys]


def are_plain(keys: Keys) -> bool:
    """Only such keys can go in a path that names one place, since that path takes no glob."""
    return not any(map(_SPECIAL.search, keys))


def _escaped(found: re.Match[str]) -> str:
    return _LINE_BREAK if found[0] in "\n\r" else f"[{found[0]}]"


def as_literal(value: Json) -> Json:
    """For a part of a request. The CDK renders each text there, and reads the result as Python.

    Text that either step would change, such as "007" or "{{ x }}", is written as a Python string.
    """
    if type(value) is dict:
        return {as_literal(key): as_literal(each) for key, each in value.items()}
    if type(value) is list:
        return [as_literal(each) for each in value]
    return quoted(value) if type(value) is str and not survives_rendering(value) else value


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
