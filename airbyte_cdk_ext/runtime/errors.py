"""Errors and warnings. They name paths, keys, kinds and counts, never a record's values."""

import difflib
import json
import logging
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from airbyte_cdk.models import AirbyteLogMessage, AirbyteMessage, FailureType, Level, Type
from airbyte_cdk.sources.message import MessageRepository, NoopMessageRepository
from airbyte_cdk.utils.airbyte_secrets_utils import filter_secrets
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

Place = tuple[str | int, ...]
_LONGEST_NAME = 80
_BARE_NAME = re.compile(r"[^\W\d][\w.-]*")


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


class Warnings:
    """Where one stream's warnings go. Safe to share between threads."""

    def __init__(self, repository: MessageRepository | None = None, stream: str | None = None):
        self.stream = stream
        self._repository = None if isinstance(repository, NoopMessageRepository) else repository
        self._given: dict[Hashable, object] = {}

    def once(self, key: Hashable, message: str) -> None:
        claim = object()
        if self._given.setdefault(key, claim) is claim:
            self.emit(message)

    def emit(self, message: str) -> None:
        message = about(self.stream, message)
        if self._repository is None:
            logging.getLogger("airbyte").warning(message)
        else:
            log = AirbyteLogMessage(level=Level.WARN, message=filter_secrets(message))
            self._repository.emit_message(AirbyteMessage(type=Type.LOG, log=log))

    def __deepcopy__(self, memo: Any) -> "Warnings":
        # A copied component still belongs to the same stream, and a queue cannot be copied.
        return self


def about(stream: str | None, message: str) -> str:
    return f"Stream {quote(stream)}: {message}" if stream else message


def quote(name: object) -> str:
    text = str(name)
    if len(text) > _LONGEST_NAME:
        text = text[:_LONGEST_NAME] + "..."
    return json.dumps(text, ensure_ascii=not text.isprintable())


def spell(names: Iterable[object]) -> str:
    """Names as an author would type them in a YAML list."""
    return "[" + ", ".join(map(_spell_name, names)) + "]"


def _spell_name(name: object) -> str:
    text = str(name)
    return text if len(text) <= _LONGEST_NAME and _BARE_NAME.fullmatch(text) else quote(text)


def kind_of(value: object) -> str:
    kinds: Sequence[tuple[Any, str]] = (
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
