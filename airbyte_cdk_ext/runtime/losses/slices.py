"""What a slice of a stream, or a fetch, remembers from its first page to its last.

A component serves many slices at once, so the memory cannot live on the component. And the CDK
passes only a response to an extractor, and only a token to the next page. But one thread reads a
slice from its first page to its last, so a context variable holds the slices that are being read.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, TypeVar

import requests

from ..conventions import Sign
from ..support import Json, JsonObject, iterate_with

T = TypeVar("T")


class Role(Enum):
    """What an extractor's records are used for."""

    stream = auto()
    # The items of a truncated list.
    fetch = auto()
    # A job's status, a schema, or the records of a branch.
    other = auto()


class PreviousPage(NamedTuple):
    response: requests.Response
    # The token that the page gave.
    token: Json
    # What the paginator counted, and the last record that it was given.
    size: int
    last_record: Json
    # Whether a response would only repeat this page. None if the extractor must read every page.
    is_repeated_by: Callable[[requests.Response], bool] | None
    # Several parents gave more records than the page_size, and the offset moved by the records.
    overshot: bool = False


@dataclass
class SignsSeen:
    """At one level of expanders."""

    # Some page of the slice has had two parents, so a lone parent is no wrapper of the paged list.
    has_had_two_parents: bool = False
    # The signs of truncation that have not been reported yet.
    unreported: set[Sign] = field(default_factory=set)


class SliceState:
    """Most slices set few attributes, so the defaults are class attributes."""

    # Why records may be missing, as one or more sentences. None if none are.
    gap: str | None = None
    held_failure: Exception | None = None
    previous: PreviousPage | None = None
    pages_read = 0
    # The smallest number that page_total_path has found.
    total: int | None = None
    # The names in the header row of the first page's table.
    header: frozenset[str] | None = None
    # Whether the pages have a flag that says if there is more.
    has_flags = False
    # When the API began to repeat one page, by the monotonic clock.
    repeats_since: float | None = None

    def __init__(
        self,
        role: Role | None = None,
        items_before: int = 0,
        on_childless_parent: Callable[[JsonObject], None] | None = None,
    ) -> None:
        """`role` is that of the extractor whose pages belong to the slice, for `run`.

        `items_before` is how many items the parent embeds, when a fetch gives only the rest.
        """
        self.role, self.on_childless_parent = role, on_childless_parent
        self.items_read = self._items_before = items_before

    @cached_property
    def signs_seen(self) -> defaultdict[int, SignsSeen]:
        """By the id of a level's plan."""
        return defaultdict(SignsSeen)

    @cached_property
    def pages_seen(self) -> set[int]:
        """A hash of each page's token and body."""
        return set()

    def run(self, start: Callable[[], Iterable[T]]) -> Iterator[T]:
        """Yields the items of `start()`. The pages that are read for them belong to this slice."""
        slices: dict[Hashable, SliceState] = {self.role: self}
        return iterate_with(_open_slices, slices, start)

    def mark_incomplete(self, reason: str) -> None:
        self.gap = self.gap or reason

    def hold(self, failure: Exception) -> None:
        self.held_failure = self.held_failure or failure

    def note_total(self, total: int | None) -> None:
        if total is not None:
            self.total = total if self.total is None else min(total, self.total)

    def note_header(self, header: frozenset[str]) -> frozenset[str]:
        """Returns the first page's header."""
        self.header = self.header or header
        return self.header

    def note_flags(self, has_flags: bool) -> None:
        self.has_flags = has_flags

    def note_items(self, count: int) -> None:
        self.items_read += count

    def seconds_of_repeats(self, now: float) -> float:
        self.repeats_since = now if self.repeats_since is None else self.repeats_since
        return now - self.repeats_since

    def go_on(self, page: PreviousPage, *keys: Hashable) -> None:
        """Another page follows. Its extractor and its paginator find this state under the keys."""
        self.previous, self.pages_read, self.repeats_since = page, self.pages_read + 1, None
        if _open_slices.get(None) is None:
            _open_slices.set({})
        _open_slices.get().update(dict.fromkeys(keys, self))

    def end_paging(self) -> None:
        """Paging has ended, or starts again from the first page."""
        slices = open_slices()
        for key in [key for key, each in slices.items() if each is self and key is not self.role]:
            del slices[key]
        self.previous = self.total = self.header = None
        self.pages_read, self.items_read = 0, self._items_before
        vars(self).pop("pages_seen", None)


# By a role, for a slice that `run` has opened. Between two pages, also by the keys of `go_on`.
_open_slices: ContextVar[dict[Hashable, SliceState]] = ContextVar(__name__)


def open_slices() -> dict[Hashable, SliceState]:
    return _open_slices.get({})
