"""A file that holds only an extractor, as each recipe of the cookbook does."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import yaml

from ..runtime.values import Json
from .loading import ManifestFile
from .yaml_nodes import typed_place_of

_MANIFEST_FIELDS = {"check", "definitions", "dynamic_streams", "spec", "streams", "version"}
_FRAME = """
type: DeclarativeSource
version: 6.0.0
check: {type: CheckStream, stream_names: []}
streams:
  - type: DeclarativeStream
    name: extractor
    retriever:
      type: SimpleRetriever
      requester: {type: HttpRequester, url_base: none}
      record_selector: {type: RecordSelector, extractor: null}
"""
_SELECTOR = ("streams", 0, "retriever", "record_selector")


def is_bare_extractor(file: ManifestFile) -> bool:
    fields = file.manifest
    looks_like_one = "extract" in str(fields.get("type")).lower() or "field_path" in fields
    return looks_like_one and not fields.keys() & _MANIFEST_FIELDS


def as_manifest(file: ManifestFile, decoder: Mapping[str, Json] | None = None) -> ManifestFile:
    """A manifest of one stream around a bare extractor.

    The extractor's nodes keep their positions in the file.
    """
    if not is_bare_extractor(file):
        return file
    root, manifest = cast(yaml.Node, yaml.compose(_FRAME)), yaml.safe_load(_FRAME)
    selector = typed_place_of(_SELECTOR[:-1], root).value.value[-1][1]
    selector.value[-1] = selector.value[-1][0], file.root
    retriever = manifest["streams"][0]["retriever"]
    retriever["record_selector"]["extractor"] = file.manifest
    if decoder:
        retriever["decoder"] = decoder
    return replace(file, root=root, manifest=manifest)
