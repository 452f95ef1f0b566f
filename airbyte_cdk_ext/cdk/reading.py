"""What a source's streams have in common while it reads, and must not outlast the read."""

from collections.abc import Iterator

from airbyte_cdk.models import AirbyteMessage, AirbyteStreamStatus, ConfiguredAirbyteCatalog

from ..runtime.component import Cleanups
from .shared_responses import SharedResponses

_FINISHED = (AirbyteStreamStatus.COMPLETE, AirbyteStreamStatus.INCOMPLETE)


class Reading:
    def __init__(self) -> None:
        self.cleanups, self.shared = Cleanups(), SharedResponses()

    def around(
        self, messages: Iterator[AirbyteMessage], catalog: ConfiguredAirbyteCatalog
    ) -> Iterator[AirbyteMessage]:
        self.shared.begin(each.stream.name for each in catalog.streams)
        with self.cleanups.for_a_read(), self.cleanups.until_done(self.shared.end):
            for message in messages:
                status = message.trace and message.trace.stream_status
                if status and status.status in _FINISHED:
                    self.shared.finish(status.stream_descriptor.name)
                yield message
