"""What the streams of a source have in common during one read."""

from collections.abc import Iterator
from datetime import datetime, timezone
from functools import partial
from typing import Any

from airbyte_cdk.models import AirbyteMessage, AirbyteStreamStatus, ConfiguredAirbyteCatalog
from airbyte_cdk.sources.message import MessageRepository
from airbyte_cdk.sources.types import Config

from ..runtime.component import Cleanups
from ..runtime.losses import Warnings
from ..runtime.values import Json
from .batches import Batch, Courier
from .parents import Lineage
from .response_filters import IgnoredResponses
from .scope import ListsRead
from .sharing import cursors
from .sharing.definitions import has_sharing_mark
from .sharing.series import SharedResponses
from .stream_facts import StreamFacts

_FINISHED = (AirbyteStreamStatus.COMPLETE, AirbyteStreamStatus.INCOMPLETE)


class SourceRead:
    def __init__(self) -> None:
        self.cleanups, self.shared = Cleanups(), SharedResponses()
        self.began = datetime.now(timezone.utc)
        self.lists_read: ListsRead = {}
        self.ignored = IgnoredResponses()
        self.courier: Courier | None = None
        # By the name of each stream that has been built.
        self.lineages: dict[str, Lineage] = {}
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
        self.ignored = IgnoredResponses()
        with self.cleanups.for_a_read(), self.cleanups.until_done(self._end):
            for message in messages:
                status = message.trace and message.trace.stream_status
                if status and status.status in _FINISHED:
                    self.shared.finish(status.stream_descriptor.name)
                if status and status.status is AirbyteStreamStatus.COMPLETE:
                    warnings = self._warnings.get(status.stream_descriptor.name) or Warnings()
                    yield from map(warnings.as_message, warnings.never_found())
                    yield from self.ignored.before_completion(status)
                yield message
                if type(message) is Batch and self.courier:
                    self.courier.note_delivered()
        if self.ignored.failure:
            raise self.ignored.failure

    def warnings_of(
        self, stream: str | None, repository: MessageRepository, is_builders: bool
    ) -> Warnings:
        """A stream may be built several times over, as a parent, and should still warn once."""
        is_reading = self._cursor_ends is not None
        warnings = Warnings(
            repository, stream, shows_records_first=is_builders, is_told_of_the_end=is_reading
        )
        return self._warnings.setdefault(stream, warnings) if stream else warnings

    def send_batches(self, courier: Courier) -> None:
        """From now on, the streams that are built send the messages of `batches.py`."""
        self.courier = courier

    def note_stream(self, model: Any, config: Config, is_parent: bool) -> None:
        # A stream's parent may have the same name as a stream of the catalog.
        if not (is_parent and model.name in self._facts):
            self._facts[model.name] = StreamFacts.of(model, config)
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
