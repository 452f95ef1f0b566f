"""What the streams of a source have in common during one read."""

from collections.abc import Iterator
from datetime import datetime, timezone
from functools import partial
from typing import Any

from airbyte_cdk.models import AirbyteMessage, AirbyteStreamStatus, ConfiguredAirbyteCatalog
from airbyte_cdk.sources.message import MessageRepository

from ..runtime.component import Cleanups
from ..runtime.losses import Warnings
from ..runtime.support import Json
from .scope import ListsRead
from .sharing import cursors
from .sharing.definitions import StreamFacts, has_sharing_mark
from .sharing.series import SharedResponses

_FINISHED = (AirbyteStreamStatus.COMPLETE, AirbyteStreamStatus.INCOMPLETE)


class SourceRead:
    def __init__(self) -> None:
        self.cleanups, self.shared = Cleanups(), SharedResponses()
        self.began = datetime.now(timezone.utc)
        self.lists_read: ListsRead = {}
        # By the name of each stream that has been built.
        self._warnings: dict[str, Warnings] = {}
        self._facts: dict[str | None, StreamFacts] = {}
        self._sharing_streams: set[str] = set()
        # The "now" of the cursors of sharing streams. None between reads.
        self._cursor_ends: dict[str, Json] | None = None

    def around(
        self, messages: Iterator[AirbyteMessage], catalog: ConfiguredAirbyteCatalog
    ) -> Iterator[AirbyteMessage]:
        """The messages of a read. The CDK builds the streams when the first one is asked for."""
        self.shared = SharedResponses(each.stream.name for each in catalog.streams)
        self._cursor_ends, self.began = {}, datetime.now(timezone.utc)
        self._warnings.clear()
        with self.cleanups.for_a_read(), self.cleanups.until_done(self._end):
            for message in messages:
                status = message.trace and message.trace.stream_status
                if status and status.status in _FINISHED:
                    self.shared.finish(status.stream_descriptor.name)
                if status and status.status is AirbyteStreamStatus.COMPLETE:
                    warnings = self._warnings.get(status.stream_descriptor.name) or Warnings()
                    yield from map(warnings.as_message, warnings.never_found())
                yield message

    def warnings_of(
        self, stream: str | None, repository: MessageRepository, is_builders: bool
    ) -> Warnings:
        """A stream may be built several times over, as a parent, and should still warn once."""
        is_reading = self._cursor_ends is not None
        warnings = Warnings(
            repository, stream, shows_records_first=is_builders, is_told_of_the_end=is_reading
        )
        return self._warnings.setdefault(stream, warnings) if stream else warnings

    def note_stream(self, model: Any) -> None:
        self._facts[model.name] = StreamFacts.of(model)
        if has_sharing_mark(getattr(model.retriever, "requester", None)):
            self._sharing_streams.add(model.name)

    def facts_of(self, stream: str | None) -> StreamFacts:
        return self._facts.get(stream, StreamFacts())

    def fit_cursor(self, cursor: Any, stream: str, definition: Json) -> Any:
        if stream not in self._sharing_streams or self._cursor_ends is None:
            return cursor
        return cursors.with_shared_end(cursor, definition, self._cursor_ends)

    def fit_partitioned_cursor(self, cursor: Any, stream: str, catalog_stream: str) -> Any:
        if stream in self._sharing_streams:
            cursor = cursors.for_sharing_partitions(cursor)
        # A stream's parent may take stored responses, even when the stream itself does not.
        oldest_taken = partial(self.shared.oldest_taken.get, catalog_stream)
        return cursors.with_lookback_for_age(cursor, oldest_taken)

    def _end(self) -> None:
        self._cursor_ends = None
        self.shared.end()
