"""One read of one list, from its first page to its last: a slice of a stream, or a fetch.

The CDK calls an extractor with nothing but a response. A ListRead is how the pages tell the code
that started the read what they noticed.
"""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from ..component import Role
from ..support import JsonObject, iterate_with

T = TypeVar("T")


@dataclass
class ListRead:
    # Only the pages of an extractor with this role belong to the read.
    role: Role
    # How many items of the list the parent had already given, when the read gives only the rest.
    items_before: int = 0
    # Called with the parent fields of each parent that has no children.
    on_childless_parent: Callable[[JsonObject], None] | None = None
    # Why records may be missing from the read, as one or more sentences. None if none are.
    gap: str | None = None

    def note_gap(self, reason: str) -> None:
        self.gap = self.gap or reason

    def run(self, start: Callable[[], Iterable[T]]) -> Iterator[T]:
        """Yields the items of `start()`. The pages that are read for them belong to this read."""
        return iterate_with(_current_read, self, start)


_current_read: ContextVar[ListRead | None] = ContextVar(__name__, default=None)


def current_read(role: Role) -> ListRead | None:
    read = _current_read.get()
    return read if read and read.role is role else None
