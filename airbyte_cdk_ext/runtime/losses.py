"""The kinds of loss, what a slice remembers of them, and the one policy that decides on each.

A slice is the part of a stream that the CDK reads with one series of pages.

A component serves many slices at once, so the memory cannot live on the component. And the CDK
passes only a response to an extractor, and only a token to the next page. But one thread reads a
slice from its first page to its last, so a context variable holds the slices that are being read.
"""

import logging
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

import requests
from airbyte_cdk.models import AirbyteLogMessage, AirbyteMessage, FailureType, Level, Type
from airbyte_cdk.sources.message import MessageRepository, NoopMessageRepository
from airbyte_cdk.utils.airbyte_secrets_utils import filter_secrets

from ..models import OnLoss
from . import adapter
from .conventions import Sign
from .messages import ExtractionError, about
from .values import Json, JsonObject

T = TypeVar("T")
FAIL, WARN, IGNORE = OnLoss.fail, OnLoss.warn, OnLoss.ignore
_PAGES, _LISTS, _PATHS = ("on_unread_pages",), ("on_truncation",), ("on_missing_path",)
_ERRORS, _TRANSIENT = ("on_reported_errors",), FailureType.transient_error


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
    # Under a cursor: the place of a flag that says that there is more.
    flag: str | None = None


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
        # While the state holds these, no new object can get the id of one, and so find this state.
        self._readers: dict[int, object] = {}
        # A hash of each page's token and body.
        self.pages_seen: set[int] = set()
        # Levels of expanders that have had two parents on a page, so that a lone one is no wrapper.
        self.levels_with_parents: set[int] = set()
        # By level, the signs of truncation that have not been reported yet.
        self.unreported_signs: dict[int, set[Sign]] = {}

    def run(self, start: Callable[[], Iterable[T]]) -> Iterator[T]:
        """Yields the items of `start()`. The pages that are read for them belong to this slice."""
        return iterate_with(_open_slices, {self.role: self}, start)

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

    def go_on(self, page: PreviousPage, *readers: object) -> None:
        """Another page follows. Its paginator and its rules find this state under their ids."""
        self._readers |= {id(each): each for each in readers}
        self.previous, self.pages_read, self.repeats_since = page, self.pages_read + 1, None
        _open_slices.set(slices := open_slices())
        slices.update(dict.fromkeys(self._readers, self))

    def end_paging(self) -> None:
        """Paging has ended, or starts again from the first page."""
        slices = open_slices()
        for key in [key for key, each in slices.items() if each is self and key is not self.role]:
            del slices[key]
        self.previous = self.total = self.header = None
        self.pages_read, self.items_read = 0, self._items_before
        self.pages_seen.clear()


# By a role, for a slice that `run` has opened. Between two pages, also by the ids of `go_on`.
_open_slices: ContextVar[dict[Hashable, SliceState]] = ContextVar(__name__)


def open_slices() -> dict[Hashable, SliceState]:
    return _open_slices.get({})


def iterate_with(
    variable: ContextVar[Any], value: object, start: Callable[[], Iterable[T]]
) -> Iterator[T]:
    """Yields the items of `start()`. The variable has the value only while an item is being made.

    A fetch runs in the middle of a page of its stream, so a plain `set` would reach both.
    """
    run = copy_context().run
    run(variable.set, value)
    items = run(lambda: iter(start()))
    with suppress(StopIteration):
        while True:
            yield run(next, items)


class LossKind(Enum):
    unread_pages = auto()
    repeated_page = auto()
    miscounted_page = auto()
    truncated_list = auto()
    flagged_list = auto()
    wrapper_with_a_sign = auto()
    short_fetch = auto()
    wrong_fetched_items = auto()
    errors_beside_records = auto()
    errors_without_records = auto()
    unreadable_json = auto()
    unreadable_file = auto()
    promised_page_is_empty = auto()
    later_page_is_empty = auto()
    unnamed_cells = auto()
    unnamed_column = auto()
    wrong_path = auto()
    absent_path = auto()
    absent_nested_list = auto()
    dropped_object = auto()
    skipped_value = auto()
    repeated_collect_key = auto()


class Rule(NamedTuple):
    # The options that decide. The first of them that the author has set counts.
    options: tuple[str, ...]
    default: OnLoss = FAIL
    # The default for an extractor that gives neither a stream's records nor a fetch's. WARN is for
    # a call from Python, outside any stream, where stock does not fail either.
    elsewhere: OnLoss = IGNORE
    failure: FailureType = FailureType.config_error
    fails_check: bool = False
    # On a page of a fetch, the loss makes the fetch short, and the expander reports that.
    shortens_a_fetch: bool = False
    # The default warning is given when the stream ends, and only if no page had the path.
    waits_for_the_end: bool = False
    # The value of the first option that accepts the loss.
    accepted_by: str = "warn or ignore"


RULES = {
    LossKind.unread_pages: Rule(_PAGES, shortens_a_fetch=True),
    LossKind.repeated_page: Rule(_PAGES, elsewhere=FAIL, shortens_a_fetch=True),
    LossKind.miscounted_page: Rule(_PAGES, elsewhere=WARN, shortens_a_fetch=True),
    LossKind.truncated_list: Rule(_LISTS, elsewhere=WARN),
    # A truncation_indicator_path without a retriever is stock's way to ask for a warning.
    LossKind.flagged_list: Rule(_LISTS, WARN, elsewhere=WARN),
    # A lone parent is often only a wrapper, and its signs are then about the paginator's list.
    LossKind.wrapper_with_a_sign: Rule(_LISTS, IGNORE),
    LossKind.short_fetch: Rule(_LISTS, elsewhere=WARN, failure=_TRANSIENT),
    LossKind.wrong_fetched_items: Rule(_LISTS, elsewhere=WARN),
    LossKind.errors_beside_records: Rule(_ERRORS, failure=_TRANSIENT),
    LossKind.errors_without_records: Rule(_ERRORS + _PATHS, failure=_TRANSIENT, fails_check=True),
    LossKind.unreadable_json: Rule(_PATHS, fails_check=True, shortens_a_fetch=True),
    LossKind.unreadable_file: Rule(_PATHS, elsewhere=WARN, fails_check=True, shortens_a_fetch=True),
    LossKind.promised_page_is_empty: Rule(_PATHS, shortens_a_fetch=True),
    LossKind.later_page_is_empty: Rule(_PATHS, IGNORE),
    LossKind.unnamed_cells: Rule(_PATHS, elsewhere=WARN, shortens_a_fetch=True),
    # The values are kept, under the name "".
    LossKind.unnamed_column: Rule(_PATHS, WARN, elsewhere=WARN),
    LossKind.wrong_path: Rule(_PATHS, fails_check=True, shortens_a_fetch=True),
    # Many APIs leave a list out when it is empty.
    LossKind.absent_path: Rule(_PATHS, IGNORE, fails_check=True),
    LossKind.absent_nested_list: Rule(_PATHS, WARN, fails_check=True, waits_for_the_end=True),
    LossKind.dropped_object: Rule(("on_non_list",), elsewhere=WARN, accepted_by="skip"),
    # Many APIs send false or "" in place of an empty list.
    LossKind.skipped_value: Rule(("on_non_list",), WARN, elsewhere=WARN, accepted_by="skip"),
    LossKind.repeated_collect_key: Rule(("allow_repeated_keys",), FAIL, FAIL, accepted_by="true"),
}


class Loss(NamedTuple):
    kind: LossKind
    # A stream gives one warning for each place.
    place: Hashable
    # Both are whole sentences: what was seen, and how to get the rest.
    seen: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.seen} {self.remedy}"

    def as_error(self) -> ExtractionError:
        rule = RULES[self.kind]
        message = f"{self} To accept the loss, set {rule.options[0]} to {rule.accepted_by}."
        return ExtractionError(message, rule.failure)


@dataclass(eq=False)
class Warnings:
    """Where one stream's warnings go. Safe to share between threads."""

    repository: MessageRepository | None = None
    stream: str | None = None
    # For the Connector Builder: a failure waits until the page's records have been given.
    shows_records_first: bool = False
    # Whether a source will say when the stream ends. If not, the end of a slice stands for it.
    is_told_of_the_end: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.repository, NoopMessageRepository):
            self.repository = None
        # The paths that some page of the stream has had.
        self.paths_found: set[Hashable] = set()
        self._given: dict[Hashable, object] = {}
        self._waiting: dict[tuple[Hashable, ...], str] = {}

    def once(self, key: Hashable, message: str) -> None:
        if self._is_new(key):
            self.emit(message)

    def emit(self, message: str) -> None:
        if self.repository is None:
            logging.getLogger("airbyte").warning(self._worded(message))
        else:
            self.repository.emit_message(self.as_message(message))

    def as_message(self, message: str) -> AirbyteMessage:
        log = AirbyteLogMessage(level=Level.WARN, message=self._worded(message))
        return AirbyteMessage(type=Type.LOG, log=log)

    def unless_found(self, paths: Any, message: str) -> None:
        """Keeps a message for the end, in case none of these paths is found by then."""
        self._waiting.setdefault(paths, message)

    def never_found(self) -> Iterator[str]:
        """The messages of `unless_found` that still hold. Each is given once."""
        for paths, message in list(self._waiting.items()):
            if self.paths_found.isdisjoint(paths) and self._is_new(paths):
                yield message

    def give_what_waits(self) -> None:
        for message in self.never_found() if self._waiting and not self.is_told_of_the_end else ():
            self.emit(message)

    def keeps(self, loss: Loss, action: OnLoss) -> bool:
        """Whether the loss was collected, so that nothing more is to be done about it."""
        return False

    def _is_new(self, key: Hashable) -> bool:
        claim = object()
        return self._given.setdefault(key, claim) is claim

    def _worded(self, message: str) -> str:
        return filter_secrets(about(self.stream, message))

    def __deepcopy__(self, memo: object) -> "Warnings":
        # A copied component still belongs to the same stream, and a queue cannot be copied.
        return self


@dataclass(frozen=True)
class LossPolicy:
    warnings: Warnings
    # What the author has set, by the name of the option.
    choices: Mapping[str, OnLoss | None]
    role: Role = Role.other

    def report(self, loss: Loss, state: SliceState, is_before_records: bool = False) -> None:
        rule = RULES[loss.kind]
        chosen = next(filter(None, map(self.choices.get, rule.options)), None)
        action = chosen or self._default(rule)
        if chosen is IGNORE or self.warnings.keeps(loss, action) or action is IGNORE:
            return
        if chosen is None and rule.waits_for_the_end:
            self.warnings.unless_found(loss.place, str(loss))
            return
        state.mark_incomplete(str(loss))
        if chosen is None and rule.shortens_a_fetch and state.role is Role.fetch:
            return
        if action is WARN or (not rule.fails_check and adapter.is_called_for("check")):
            self.warnings.once(loss.place, str(loss))
        elif is_before_records and self.warnings.shows_records_first:
            state.hold(loss.as_error())
        else:
            raise loss.as_error()

    def _default(self, rule: Rule) -> OnLoss:
        if self.role is not Role.other:
            return rule.default
        # A user's own component may run ours inside a stream.
        is_in_a_stream = rule.elsewhere is WARN and adapter.is_called_for("read")
        return rule.default if is_in_a_stream else rule.elsewhere
