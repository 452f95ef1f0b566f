"""Deciding which stream makes a call, and which streams get its response.

Streams do not share single responses. They share a *series*: the calls of one slice, or of one
fetch, from the first page on. A stream joins a series with its first request or not at all. So it
never mixes its own pages with those that another stream read at another time or in another session.

A stream waits only for a call that is under way, so two streams cannot wait for each other.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple, Protocol

import requests
from airbyte_cdk.models import FailureType

from ...runtime.messages import ExtractionError
from .store import ResponseStore, StoredFile

# For how many seconds after its first response an incremental stream may join an unfinished series.
# A stream that joined later would get old first pages and new last pages. The new pages could then
# move its cursor past a row of the old pages that was edited in between.
LATEST_JOIN = 2.0
_UNSAFE_SCROLL = (
    "This stream shared a scroll with another stream, and one of the scroll's responses could not "
    "be shared. The API serves each page of a scroll once, so going on could skip a page. Run the "
    "sync again. If this error comes back, remove share_responses from the stream."
)


class Participant(NamedTuple):
    """A retriever that has `share_responses`."""

    # The stream of the catalog that the retriever reads for.
    stream: str
    # Stands for the definitions of the authenticator and the error handler.
    group: str
    # Stands for all that decides on which page the retriever stops.
    paging: str
    is_incremental: bool
    # Its records get the time of reading, so it must not take a response that is older.
    reads_clock: bool


class Call(Protocol):
    """A request that a stream wants to make."""

    # Equal for two requests that are the same, with the same cookies.
    key: bytes
    key_without_cookies: bytes
    # The request has the word "scroll" in it.
    mentions_scroll: bool

    def make(self) -> requests.Response:
        """Calls the API, with the stream's own retries."""

    def pack(self, response: requests.Response) -> bytes | None:
        """What another stream needs to rebuild the response. None if it must not be shared."""

    def unpack(self, content: bytes) -> requests.Response: ...

    def was_refused(self) -> bool:
        """After `make` has failed: whether the API certainly served no page."""


@dataclass(eq=False)
class _SharedCall:
    key: bytes
    started_at: float = field(default_factory=monotonic)
    is_under_way: bool = True
    # None when there was no room for the response.
    file: StoredFile | None = None


@dataclass(eq=False)
class _Series:
    first_key: bytes
    paging: str
    # The streams that may still join.
    invited: set[str]
    # For each stream that is reading the series, the position of the next call that it needs.
    positions: dict[str, int] = field(default_factory=dict)
    # By position. An entry is removed when no stream needs it any more.
    entries: dict[int, _SharedCall] = field(default_factory=dict)
    first_kept: int = 0
    first_response_at: float | None = None
    # A stream has read the series to its last page.
    is_whole: bool = False
    # A request was repeated, so the API keeps the position, and serves each page once.
    is_scroll: bool = False
    # The API may have served a page that not every stream of the series got.
    has_lost_a_page: bool = False

    def is_open_to(self, who: Participant) -> bool:
        if who.stream not in self.invited or who.reads_clock:
            return False
        if not who.is_incremental or self.first_response_at is None:
            return True
        has_every_page = self.is_whole and self.paging == who.paging
        return has_every_page or monotonic() - self.first_response_at < LATEST_JOIN


class SharedResponses:
    """All the series of one read."""

    def __init__(self, streams: Iterable[str] = ()) -> None:
        self.changed = threading.Condition()
        self.store = ResponseStore()
        self._unfinished_streams = set(streams)
        self._streams_by_group: dict[str, set[str]] = defaultdict(set)
        # By the key of the first request, oldest first.
        self._series: dict[bytes, list[_Series]] = {}
        # By stream: when the oldest response that it took was asked for, by the monotonic clock.
        self.oldest_taken: dict[str, float] = {}

    def enrol(self, who: Participant) -> None:
        if not who.reads_clock:
            self._streams_by_group[who.group].add(who.stream)

    def finish(self, stream: str) -> None:
        with self.changed:
            self._unfinished_streams.discard(stream)
            for series in [each for same_start in self._series.values() for each in same_start]:
                series.invited.discard(stream)
                self.drop_unneeded(series)

    def end(self) -> None:
        with self.changed:
            self._unfinished_streams.clear()
            self._series.clear()
        self.store.close()

    def join(self, who: Participant, key: bytes) -> _Series | None:
        """The oldest series that starts with this request, or else a new one.

        None when no other stream could use the responses.
        """
        series = next((each for each in self._series.get(key, ()) if each.is_open_to(who)), None)
        if series is None:
            others = self._streams_by_group[who.group] & self._unfinished_streams - {who.stream}
            if not others or who.stream not in self._unfinished_streams:
                return None
            series = _Series(key, who.paging, others)
            self._series.setdefault(key, []).append(series)
        series.invited.discard(who.stream)
        series.positions[who.stream] = 0
        return series

    def drop_unneeded(self, series: _Series) -> None:
        if not (series.positions or series.is_whole):
            # The streams that have not begun do better to start again, with new pages.
            series.invited.clear()
        if series.invited:
            return
        first_needed = min(series.positions.values(), default=math.inf)
        while series.entries and series.first_kept < first_needed:
            if file := series.entries.pop(series.first_kept).file:
                self.store.delete(file)
            series.first_kept += 1
        same_start = self._series.get(series.first_key, [])
        if series in same_start:
            same_start.remove(series)
            if not same_start:
                del self._series[series.first_key]


class SharedRead:
    """One stream's way through one series."""

    def __init__(self, shared: SharedResponses, who: Participant) -> None:
        self._shared, self._who = shared, who
        self._series: _Series | None = None
        self._requests_made: set[bytes] = set()
        self.last_call_failed = False

    def response_for(self, call: Call) -> requests.Response:
        with self._shared.changed:
            self._note_request(call)
            entry = self._next_entry(call)
        if entry is None:
            return self._call_alone(call)
        if entry.is_under_way:
            return self._call_for_all(call, entry)
        content = entry.file.read() if entry.file and entry.key == call.key else None
        with self._shared.changed:
            if content is None:
                self._part_from_the_others()
            else:
                self._note_taken(entry)
        return self._call_alone(call) if content is None else call.unpack(content)

    def close(self, has_read_every_page: bool) -> None:
        with self._shared.changed:
            if series := self._series_being_read():
                series.is_whole |= has_read_every_page and not self.last_call_failed
                self._leave(series)

    def _series_being_read(self) -> _Series | None:
        series = self._series
        return series if series and self._who.stream in series.positions else None

    def _note_request(self, call: Call) -> None:
        is_first, is_repeat = (
            not self._requests_made,
            call.key_without_cookies in self._requests_made,
        )
        self._requests_made.add(call.key_without_cookies)
        if is_first:
            self._series = self._shared.join(self._who, call.key)
        elif self._series and (is_repeat or call.mentions_scroll):
            self._series.is_scroll = True

    def _next_entry(self, call: Call) -> _SharedCall | None:
        """Another stream's finished call, or else a new entry that this stream must fill."""
        series = self._series_being_read()
        if series is None:
            return None
        position, entries = series.positions[self._who.stream], series.entries
        self._shared.changed.wait_for(
            lambda: position not in entries or not entries[position].is_under_way
        )
        if position not in entries:
            self._refuse_unsafe_scroll()
            entries[position] = _SharedCall(call.key)
        return entries[position]

    def _call_alone(self, call: Call) -> requests.Response:
        self._refuse_unsafe_scroll()
        return call.make()

    def _call_for_all(self, call: Call, entry: _SharedCall) -> requests.Response:
        series, content = self._series, None
        assert series is not None
        try:
            response = call.make()
            content = call.pack(response)
            return response
        finally:
            with self._shared.changed:
                is_wanted = bool(series.invited) or len(series.positions) > 1
            entry.file = self._shared.store.put(content) if content and is_wanted else None
            with self._shared.changed:
                self.last_call_failed = content is None
                if content is None:
                    self._note_failure(series, call)
                else:
                    self._note_success(series, entry)
                self._shared.changed.notify_all()

    def _note_success(self, series: _Series, entry: _SharedCall) -> None:
        entry.is_under_way = False
        series.first_response_at = series.first_response_at or monotonic()
        if entry.file is None:
            series.invited.clear()
        self._advance(series)

    def _note_failure(self, series: _Series, call: Call) -> None:
        """Removes the entry, so that the next stream that needs the page calls for all."""
        position = series.positions[self._who.stream]
        del series.entries[position]
        if position and not call.was_refused():
            series.invited.clear()
            series.has_lost_a_page |= len(series.positions) > 1

    def _note_taken(self, entry: _SharedCall) -> None:
        assert self._series is not None
        oldest, stream = self._shared.oldest_taken, self._who.stream
        oldest[stream] = min(entry.started_at, oldest.get(stream, entry.started_at))
        self._advance(self._series)

    def _part_from_the_others(self) -> None:
        """This stream needs another request than the others made, or their response is gone."""
        series = self._series
        assert series is not None
        has_shared_pages = series.positions[self._who.stream] > 0
        self._leave(series)
        if not has_shared_pages:
            self._series = None
        elif series.is_scroll:
            # Failing before the call leaves the scroll whole for the others.
            raise ExtractionError(_UNSAFE_SCROLL, FailureType.transient_error)
        else:
            series.has_lost_a_page = True

    def _refuse_unsafe_scroll(self) -> None:
        if self._series and self._series.is_scroll and self._series.has_lost_a_page:
            raise ExtractionError(_UNSAFE_SCROLL, FailureType.transient_error)

    def _advance(self, series: _Series) -> None:
        series.positions[self._who.stream] += 1
        self._shared.drop_unneeded(series)

    def _leave(self, series: _Series) -> None:
        del series.positions[self._who.stream]
        self._shared.drop_unneeded(series)
