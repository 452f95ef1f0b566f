"""A whole sync of one stream, with mocked responses."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import requests
import requests_mock
from airbyte_cdk import models
from airbyte_cdk.utils.constants import ENV_REQUEST_CACHE_PATH
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from ..manifest.schema_errors import did_you_mean
from ..runtime.messages import counted, quote
from ..runtime.values import Json
from .offline import as_bytes

Pages = Iterable[Any] | Callable[[requests.PreparedRequest], Any]


@dataclass(frozen=True)
class Reply:
    """A body that needs headers, or another status."""

    body: Any
    headers: Mapping[str, str] = field(default_factory=dict)
    status: int = 200


@dataclass
class StreamRead:
    """What one read of a stream gave."""

    records: list[Any] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The last checkpoint, or None. Pass it to `read_stream` to resume.
    state: dict[str, Json] | None = None
    requests: list[Any] = field(default_factory=list)


class StreamFailed(AirbyteTracedException):
    """The stream's first error. `read` holds what the stream gave in spite of it."""

    def __init__(self, error: Any, read: StreamRead) -> None:
        super().__init__(error.internal_message or error.message, error.message, error.failure_type)
        self.read = read


def read_with(
    source_class: Callable[..., Any],
    manifest: Mapping[str, Json],
    stream: str,
    pages: Pages,
    config: Mapping[str, Json],
    state: Mapping[str, Json] | None,
) -> StreamRead:
    read, errors = StreamRead(), list[Any]()
    catalog, states = catalog_of(stream), _state_messages(stream, state)
    with serving(pages, read), collecting_warnings(read.warnings):
        source = source_class(catalog=catalog, config=config, state=states, source_config=manifest)
        try:
            for message in source.read(logging.getLogger("airbyte"), config, catalog, states):
                _note(message, read, errors)
        except Exception:
            # After a stream's own error the CDK raises a summary, which says less.
            if not errors:
                raise
        # Reading a stream that does not exist is no error in stock.
        names = [] if errors or read.state is not None else [s.name for s in source.streams(config)]
    if errors:
        raise StreamFailed(errors[0], read)
    if names and stream not in names:
        raise ValueError(
            f"The manifest has no stream {quote(stream)}. {did_you_mean(stream, names)}"
        )
    return read


def _note(message: models.AirbyteMessage, read: StreamRead, errors: list[Any]) -> None:
    if message.record:
        read.records.append(message.record.data)
    elif message.state and message.state.stream:
        read.state = dict(vars(message.state.stream.stream_state))
    elif message.log and message.log.level == models.Level.WARN:
        read.warnings.append(message.log.message)
    elif message.trace and message.trace.error:
        errors.append(message.trace.error)


def catalog_of(name: str) -> models.ConfiguredAirbyteCatalog:
    stream = models.AirbyteStream(name, {}, list(models.SyncMode))
    mode, destination_mode = models.SyncMode.incremental, models.DestinationSyncMode.append
    return models.ConfiguredAirbyteCatalog(
        [models.ConfiguredAirbyteStream(stream, mode, destination_mode)]
    )


def _state_messages(name: str, state: Mapping[str, Json] | None) -> list[Any]:
    if state is None:
        return []
    stream = models.AirbyteStreamState(
        models.StreamDescriptor(name), models.AirbyteStateBlob(state)
    )
    return [models.AirbyteStateMessage(type=models.AirbyteStateType.STREAM, stream=stream)]


@contextmanager
def serving(pages: Pages, read: StreamRead) -> Iterator[None]:
    if isinstance(pages, Mapping | str | bytes):
        raise TypeError("pages is a list of bodies, or a function. Put a single body in a list.")
    respond = pages if callable(pages) else _in_order(list(pages))

    def content(request: Any, context: Any) -> bytes:
        read.requests.append(request)
        body = respond(request)
        if isinstance(body, Reply):
            context.headers.update(body.headers)
            context.status_code = body.status
        return as_bytes(body.body if isinstance(body, Reply) else body)

    with (
        # The CDK caches a parent stream's responses, by default for the life of the process.
        TemporaryDirectory(ignore_cleanup_errors=True) as cache,
        patch.dict(os.environ, {ENV_REQUEST_CACHE_PATH: cache}),
        requests_mock.Mocker(case_sensitive=True) as mock,
    ):
        mock.register_uri(requests_mock.ANY, requests_mock.ANY, content=content)
        yield


def _in_order(bodies: list[Any]) -> Callable[[Any], Any]:
    remaining = iter(bodies)

    def respond(request: Any) -> Any:
        for body in remaining:
            return body
        # A traced error, since the CDK would retry any other, for minutes.
        text = f"{request.url} was requested after all {counted(len(bodies), 'page')} were used."
        raise AirbyteTracedException(text, text, models.FailureType.config_error)

    return respond


@contextmanager
def collecting_warnings(warnings: list[str]) -> Iterator[None]:
    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno == logging.WARNING:
                warnings.append(record.getMessage())

    logger, collector = logging.getLogger("airbyte"), Collector()
    logger.addHandler(collector)
    try:
        yield
    finally:
        logger.removeHandler(collector)
