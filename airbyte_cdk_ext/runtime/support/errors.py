"""The errors that we raise, and the problems that a definition can have."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from airbyte_cdk.models import FailureType
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from .wording import about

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
