"""A response's keys as the segments of a path, where they must mean nothing but themselves."""

import re

from .conventions import Keys

# A wildcard, the start of a template or of a reference, or a line break, which Jinja would change.
_SPECIAL = re.compile(r"[*?\n\r]|\{[{%#]|^#/")
_TO_ESCAPE = re.compile(r"[*?\[{\n\r]|^#")
# A range that has both line breaks in it, and is spelled with neither.
_LINE_BREAK = "[\t-\x0e]"


def as_segments(keys: Keys) -> list[str]:
    """A special key becomes a glob that fits just that key."""
    return [_TO_ESCAPE.sub(_escaped, key) if _SPECIAL.search(key) else key for key in keys]


def are_plain(keys: Keys) -> bool:
    """Only such keys can go in a path that names one place, since it takes no glob."""
    return not any(map(_SPECIAL.search, keys))


def _escaped(found: re.Match[str]) -> str:
    return _LINE_BREAK if found[0] in "\n\r" else f"[{found[0]}]"
