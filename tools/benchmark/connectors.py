"""The streams of released connectors, each with its own steps and a mocked requester.

Their wheels are fetched with pip. Only `manifest.yaml` and the schemas are read; no code is run.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from airbyte_cdk_ext.checks.resolving import resolved
from airbyte_cdk_ext.manifest.loading import parse_manifest
from tools.benchmark import definitions
from tools.benchmark.pages import Json

VERSIONS = {
    "stripe": "5.14.1",
    "jira": "4.0.0",
    "github": "2.7.1",
    "zendesk-support": "4.9.1",
    "hubspot": "5.7.0",
    "klaviyo": "2.13.1",
    "mailchimp": "2.0.37",
    "intercom": "0.8.3",
    "pinterest": "2.1.12",
    "tiktok-marketing": "4.7.0",
}
_CACHE = Path(__file__).resolve().parents[2] / ".cache/connectors"
# The rest of a cursor shapes requests, and needs the connector's own config.
_CURSOR_FIELDS = {
    "type",
    "cursor_field",
    "datetime_format",
    "cursor_datetime_formats",
    "is_client_side_incremental",
    "$parameters",
}
_START = {"type": "MinMaxDatetime", "datetime": "2024-01-01", "datetime_format": "%Y-%m-%d"}


class RealStream(NamedTuple):
    name: str
    manifest: Json
    schema: Json
    cursor: Json | None
    # A filter, a transformation or normalisation.
    has_steps: bool


def real_streams() -> Iterator[RealStream]:
    """Those that have a schema and a `SimpleRetriever`, and no custom code in what is kept."""
    for connector, version in VERSIONS.items():
        path = _manifest_of(connector, version)
        manifest = resolved(parse_manifest(str(path), path.read_text("utf-8")))
        for listed in manifest.get("streams", []):
            stream = listed.get("incremental_stream", listed)
            schema = _schema_of(stream, path.parent)
            is_simple = stream.get("retriever", {}).get("type") == "SimpleRetriever"
            if is_simple and schema.get("properties"):
                yield from _mocked(f"{connector}.{stream.get('name')}", stream, schema)


def _manifest_of(connector: str, version: str) -> Path:
    folder = _CACHE / f"{connector}-{version}"
    if not folder.is_dir():
        options = "--quiet", "--no-deps", "--only-binary=:all:", "--ignore-requires-python"
        wheel = f"airbyte-source-{connector}=={version}"
        command = [sys.executable, "-m", "pip", "install", *options, "--target", str(folder), wheel]
        subprocess.run(command, check=True)
    return next(folder.glob("source_*/manifest.yaml"))


def _schema_of(stream: Json, folder: Path) -> Any:
    loader = stream.get("schema_loader")
    if isinstance(loader, dict) and loader.get("type") == "InlineSchemaLoader":
        return loader.get("schema") or {}
    file = folder / f"schemas/{stream.get('name')}.json"
    return json.loads(file.read_bytes()) if file.is_file() else {}


def _mocked(name: str, stream: Json, schema: Json) -> Iterator[RealStream]:
    selector = {**stream["retriever"]["record_selector"], "extractor": definitions.PLAIN}
    steps, cursor = stream.get("transformations", []), _cursor_of(stream)
    if "class_name" in repr([selector, steps, cursor]):
        return
    loader = {"type": "InlineSchemaLoader", "schema": schema}
    manifest = definitions.manifest(definitions.PLAIN, transformations=steps, schema_loader=loader)
    manifest["streams"][0] |= {"incremental_sync": cursor} if cursor else {}
    manifest["streams"][0]["retriever"] |= {"record_selector": selector, **_one_partition(stream)}
    normalises = selector.get("schema_normalization") == "Default"
    has_steps = bool(steps or selector.get("record_filter") or normalises)
    yield RealStream(name, manifest, schema, cursor, has_steps)


def _cursor_of(stream: Json) -> Json | None:
    cursor = stream.get("incremental_sync") or {}
    if cursor.get("type") != "DatetimeBasedCursor":
        return None
    return {k: v for k, v in cursor.items() if k in _CURSOR_FIELDS} | {"start_datetime": _START}


def _one_partition(stream: Json) -> Json:
    """In place of a parent stream, since templates read the partition."""
    routers = stream["retriever"].get("partition_router") or [{}]
    parents = (routers[0] if isinstance(routers, list) else routers).get("parent_stream_configs")
    if not parents:
        return {}
    field = parents[0]["partition_field"]
    router = {"type": "ListPartitionRouter", "cursor_field": field, "values": ["parent"]}
    return {"partition_router": router}
