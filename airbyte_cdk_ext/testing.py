"""For connector authors' tests: what a definition, or a whole stream, gives on given bodies.

A body is bytes or text, sent as it is, or any other value, sent as JSON.
"""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import requests
import requests_mock
from airbyte_cdk import models
from airbyte_cdk.sources.message import NoopMessageRepository
from airbyte_cdk.utils.constants import ENV_REQUEST_CACHE_PATH
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from airbyte_cdk_ext.cdk.factory import ModelToComponentFactory
from airbyte_cdk_ext.cdk.offline import as_bytes, build_decoder, response_of
from airbyte_cdk_ext.cdk.sources import ConcurrentDeclarativeSource
from airbyte_cdk_ext.manifest.loading import load_manifest
from airbyte_cdk_ext.manifest.schema_errors import suggest
from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime.definitions import Node, type_of
from airbyte_cdk_ext.runtime.errors import counted, quote
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor

__all__ = ["StreamFailed", "StreamRead", "extract", "read_stream"]

Pages = Iterable[Any] | Callable[[requests.PreparedRequest], Any]


@dataclass
class StreamRead:
    """What one read of a stream gave."""

    records: list[Any] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The last checkpoint, or None. Pass it to `read_stream` to resume.
    state: dict[str, Any] | None = None
    requests: list[Any] = field(default_factory=list)


class StreamFailed(AirbyteTracedException):
    """The stream's first error. `read` holds what the stream gave in spite of it."""

    def __init__(self, error: Any, read: StreamRead) -> None:
        super().__init__(error.internal_message or error.message, error.message, error.failure_type)
        self.read = read


def extract(
    definition: Mapping[str, Any],
    body: Any,
    *,
    config: Mapping[str, Any] | None = None,
    decoder: Mapping[str, Any] | None = None,
) -> list[Any]:
    """The records that an extractor gives on one body. Warnings go to the `airbyte` logger."""
    factory = ModelToComponentFactory(message_repository=NoopMessageRepository())
    config = config or {}
    node = Node((), definition, type_of(definition, "DpathExtractor"))
    extractor = factory._build_ours(node, config, build_decoder(factory, decoder, config))
    if isinstance(extractor, BaseExtractor):
        extractor._unset_on_missing_path = OnMissingPath.warn
    return list(extractor.extract_records(response_of(as_bytes(body))))


def read_stream(
    manifest: Mapping[str, Any] | str | os.PathLike[str],
    stream: str,
    pages: Pages,
    *,
    config: Mapping[str, Any] | None = None,
    state: Mapping[str, Any] | None = None,
) -> StreamRead:
    """Sync one stream of a manifest, or of a manifest file, with no network.

    `pages` answers the requests: a list of bodies in order, or a function from request to body.
    """
    if not isinstance(manifest, Mapping):
        manifest = load_manifest(os.fspath(manifest)).manifest
    return _read(_Source, manifest, stream, pages, config or {}, state)


class _Source(ConcurrentDeclarativeSource):
    """Remembers its streams' names, since reading one that does not exist is no error in stock."""

    names: Sequence[str] | None = None

    def streams(self, config: Mapping[str, Any]) -> list[Any]:
        streams = super().streams(config)
        self.names = [stream.name for stream in streams]
        return streams


def _read(
    source_class: Callable[..., Any],
    manifest: Mapping[str, Any],
    stream: str,
    pages: Pages,
    config: Mapping[str, Any],
    state: Mapping[str, Any] | None,
) -> StreamRead:
    read, errors = StreamRead(), list[Any]()
    catalog, states = _catalog_of(stream), _state_messages(stream, state)
    with _serving(pages, read), _collecting_warnings(read):
        source = source_class(catalog=catalog, config=config, state=states, source_config=manifest)
        try:
            for message in source.read(logging.getLogger("airbyte"), config, catalog, states):
                _note(message, read, errors)
        except Exception:
            # After a stream's own error the CDK raises a summary, which says less.
            if not errors:
                raise
    if errors:
        raise StreamFailed(errors[0], read)
    names = getattr(source, "names", None)
    if names is not None and stream not in names:
        raise ValueError(f"The manifest has no stream {quote(stream)}. {suggest(stream, names)}")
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


def _catalog_of(name: str) -> models.ConfiguredAirbyteCatalog:
    stream = models.AirbyteStream(name, {}, list(models.SyncMode))
    mode, destination_mode = models.SyncMode.incremental, models.DestinationSyncMode.append
    return models.ConfiguredAirbyteCatalog(
        [models.ConfiguredAirbyteStream(stream, mode, destination_mode)]
    )


def _state_messages(name: str, state: Mapping[str, Any] | None) -> list[Any]:
    if state is None:
        return []
    stream = models.AirbyteStreamState(
        models.StreamDescriptor(name), models.AirbyteStateBlob(state)
    )
    return [models.AirbyteStateMessage(type=models.AirbyteStateType.STREAM, stream=stream)]


@contextmanager
def _serving(pages: Pages, read: StreamRead) -> Iterator[None]:
    if isinstance(pages, Mapping | str | bytes):
        raise TypeError("pages is a list of bodies, or a function. Put a single body in a list.")
    answer = pages if callable(pages) else _in_order(list(pages))

    def content(request: Any, context: Any) -> bytes:
        read.requests.append(request)
        return as_bytes(answer(request))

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

    def answer(request: Any) -> Any:
        for body in remaining:
            return body
        # A traced error, since the CDK would retry any other, for minutes.
        text = f"{request.url} was requested after all {counted(len(bodies), 'page')} were used."
        raise AirbyteTracedException(text, text, models.FailureType.config_error)

    return answer


@contextmanager
def _collecting_warnings(read: StreamRead) -> Iterator[None]:
    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno == logging.WARNING:
                read.warnings.append(record.getMessage())

    logger, collector = logging.getLogger("airbyte"), Collector()
    logger.addHandler(collector)
    try:
        yield
    finally:
        logger.removeHandler(collector)
