"""What `read` tells a person at its end, since the records and warnings go to standard output."""

import logging
from collections.abc import Iterable, Iterator

from airbyte_cdk.models import AirbyteMessage, Level

from .terminal import say, say_table


class ReadSummary(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._counts: dict[str, int] = {}
        self._warnings: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:
            self._warnings.append(record.getMessage())

    def counting(
        self, messages: Iterable[AirbyteMessage], streams: list[str]
    ) -> Iterator[AirbyteMessage]:
        self._counts = dict.fromkeys(streams, 0)
        for message in messages:
            if message.record:
                self._counts[message.record.stream] = self._counts.get(message.record.stream, 0) + 1
            elif message.log and message.log.level == Level.WARN:
                self._warnings.append(message.log.message)
            yield message

    def show(self) -> None:
        if not self._counts:
            return
        say_table(("Stream", "Records"), list(self._counts.items()))
        for text in dict.fromkeys(self._warnings):
            say(f"warning: {text}")
