"""Words for messages. They name paths, keys, kinds and counts, never a record's values."""

import difflib
import itertools
import json
import re
from collections.abc import Container, Iterable, Mapping, Sequence

from airbyte_cdk.utils.airbyte_secrets_utils import filter_secrets

from .values import Json

TEXT_HINT = "To read the JSON that a string holds, list its path in json_text_paths."
_LONGEST_NAME = 80
_BARE_NAME = re.compile(r"[^\W\d][\w.-]*")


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
