"""How sure `suggest` is of each choice that it makes."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

from ..runtime.support import Json
from .yaml_text import Comment

T = TypeVar("T")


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
