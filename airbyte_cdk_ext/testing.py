"""For connector authors' tests: what a definition, or a whole stream, gives on given bodies.

A body is bytes or text, sent as it is, or any other value, sent as JSON.
"""

import os
from collections.abc import Mapping
from functools import partial

from airbyte_cdk.sources.message import NoopMessageRepository

from .cdk.factory import ModelToComponentFactory
from .cdk.mocked_sync import Pages, StreamFailed, StreamRead, read_with
from .cdk.offline import as_bytes, build_decoder, response_of
from .cdk.sources import ConcurrentDeclarativeSource
from .manifest.loading import load_manifest
from .manifest.schema_errors import node_problems
from .runtime.building.builder import Builder, build_nested
from .runtime.building.definitions import Node, type_of
from .runtime.component import BuildContext
from .runtime.losses import Role
from .runtime.values import Json

__all__ = ["StreamFailed", "StreamRead", "extract", "read_stream"]


def extract(
    definition: Mapping[str, Json],
    body: Json,
    *,
    config: Mapping[str, Json] | None = None,
    decoder: Mapping[str, Json] | None = None,
) -> list[Json]:
    """The records that an extractor gives on one body. Warnings go to the `airbyte` logger."""
    factory = ModelToComponentFactory(message_repository=NoopMessageRepository())
    config = config or {}
    node = Node((), definition, type_of(definition, "DpathExtractor"))
    its_decoder, others = (
        build_decoder(factory, decoder, config),
        partial(build_nested, factory, config),
    )
    builder = Builder(config, BuildContext(role=Role.stream), its_decoder, others, node_problems)
    return list(builder.build(node).extract_records(response_of(as_bytes(body))))


def read_stream(
    manifest: Mapping[str, Json] | str | os.PathLike[str],
    stream: str,
    pages: Pages,
    *,
    config: Mapping[str, Json] | None = None,
    state: Mapping[str, Json] | None = None,
) -> StreamRead:
    """Sync one stream of a manifest, or of a manifest file, with no network.

    `pages` gives the responses: a list of bodies in order, or a function from a request to a body.
    """
    if not isinstance(manifest, Mapping):
        manifest = load_manifest(os.fspath(manifest)).manifest
    return read_with(ConcurrentDeclarativeSource, manifest, stream, pages, config or {}, state)
