"""Who may write to a record."""

from collections.abc import Iterable
from enum import Enum, auto

from .copying import copy_json
from .values import Json


class Ownership(Enum):
    """Whether anything else will read a value, such as a document, a parent or a record.

    The rule: **a step may write to a value only if the value is OWNED.** Each step of a plan is
    told the ownership of what it takes. Given a BORROWED value, a step has two choices:

    - It leaves the value unchanged, and builds a new object for any change. What the step gives may
      still share parts with the value, so that is BORROWED too.
    - It calls `owned`, and gets a deep copy that is OWNED.

    A value is BORROWED when a later branch or a lookup will read it, when a fetch still needs it,
    when it may lie inside another match of `**`, or when it comes from a user's own code.
    """

    OWNED = auto()
    BORROWED = auto()

    def unless(self, is_read_elsewhere: object) -> "Ownership":
        """BORROWED if something else reads the value. Otherwise this ownership."""
        return Ownership.BORROWED if is_read_elsewhere else self

    def owned(self, value: Json) -> Json:
        """The value in a form that may be written to."""
        return value if self is Ownership.OWNED else copy_json(value)

    def each_owned(self, values: Iterable[Json]) -> Iterable[Json]:
        return values if self is Ownership.OWNED else map(copy_json, values)


OWNED, BORROWED = Ownership.OWNED, Ownership.BORROWED
