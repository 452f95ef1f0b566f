"""Our errors, and the wording of messages. A message never shows a secret."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from airbyte_cdk.models import FailureType
from airbyte_cdk.utils.airbyte_secrets_utils import filter_secrets
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

TEXT_HINT = "To read the JSON that a string holds, list its path in json_text_paths."
_LONGEST_NAME = 80
_BARE_NAME = re.compile(r"[^\W\d][\w.-]*")
MAX_NESTING = 32
_KINDS: dict[Any, str] = {
    type(None): "null",
    bool: "a boolean",
    str: "a string",
    int | float: "a number",
    Mapping: "an object",
    list | tuple: "a list",
}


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
    names = (name for types, name in _KINDS.items() if isinstance(value, types))
    return next(names, f"a {type(value).__name__}")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def closest(name: object, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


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
        super().__init__(details, headline or details, FailureType.config_error)


class ExtractionError(AirbyteTracedException):
    """A response that cannot be turned into records."""

    def __init__(self, message: str, failure_type: FailureType = FailureType.config_error) -> None:
        super().__init__(message, message, failure_type)


TOO_DEEP = Problem(
    f"Extractors and expanders are nested more than {MAX_NESTING} deep.",
    "List the branches side by side, or cross several levels with one wildcard path.",
)
STREAMING_GUARD = Problem(
    headline="CombinedExtractor is not supported with a streaming decoder.",
    cause="A streamed response can be read only once, so every branch after the first would find it"
    " empty. CsvDecoder, JsonlDecoder, JsonItemsDecoder, GzipDecoder and IterableDecoder stream.",
    remedy="Use one extractor, or a decoder that buffers: JsonDecoder, XmlDecoder, ZipfileDecoder.",
)
