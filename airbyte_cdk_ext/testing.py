"""For connector authors' tests: what a definition, or a whole stream, gives on given bodies.

A body is bytes or text, sent as it is, or any other value, sent as JSON.
"""

import os
from collections.abc import Mapping
from typing import Any

from airbyte_cdk.sources.message import NoopMessageRepository

from airbyte_cdk_ext.cdk.factory import ModelToComponentFactory, build_extractor
from airbyte_cdk_ext.cdk.mocked_sync import NamingSource, Pages, StreamFailed, StreamRead, read_with
from airbyte_cdk_ext.cdk.offline import as_bytes, build_decoder, response_of
from airbyte_cdk_ext.manifest.loading import load_manifest
from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime.context import BuildContext
from airbyte_cdk_ext.runtime.definitions import Node, type_of

__all__ = ["StreamFailed", "StreamRead", "extract", "read_stream"]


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
    context = BuildContext(on_missing_path=OnMissingPath.warn)
    extractor = build_extractor(
        node, config, build_decoder(factory, decoder, config), context, factory
    )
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
    return read_with(NamingSource, manifest, stream, pages, config or {}, state)
