"""A whole sync, from mocked HTTP to serialised protocol messages, and building its source."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import orjson
import requests_mock
from airbyte_cdk.entrypoint import AirbyteEntrypoint

from airbyte_cdk_ext import ConcurrentDeclarativeSource
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.mocked_sync import catalog_of
from tools.benchmark import definitions, pages
from tools.benchmark.timing import Row, median_after_setup, median_seconds, require_same

SOURCES = {"ours": ConcurrentDeclarativeSource, "stock": versions.StockSource}
CONFIG = {
    "account": "acme",
    "account_id": "1",
    "credentials": {},
    "start_date": "2024-01-01T00:00:00Z",
}
CATALOG = catalog_of("items_0")
STREAMS_BUILT = 60


@dataclass(frozen=True)
class Sync:
    title: str
    definition: pages.Json
    body: Callable[..., bytes]
    page_count: int
    target: float
    stream_fields: pages.Json = field(default_factory=dict)

    def lines(self, source: str) -> Iterator[str]:
        """Builds a source now, since one can be read only once, and reads it lazily."""
        responses = pages.in_sequence(self.body(), self.page_count)
        manifest = definitions.manifest(self.definition, **self.stream_fields)
        return lines_of(build(source, manifest), responses)


SYNCS = (
    Sync("Plain path", definitions.PLAIN, pages.listing, 50, 2.3),
    Sync("parent_fields", definitions.WITH_PARENT_FIELDS, pages.listing, 20, 3),
    Sync("union of three", definitions.UNION, pages.three_lists, 50, 4),
    Sync(
        "parent_fields, AddFields, RemoveFields",
        definitions.WITH_PARENT_FIELDS,
        pages.listing,
        10,
        4,
        {"transformations": definitions.TRANSFORMATIONS},
    ),
)


def build(source: str, manifest: pages.Json) -> Any:
    return SOURCES[source](catalog=CATALOG, config=CONFIG, state=None, source_config=manifest)


def lines_of(source: Any, responses: list[Any]) -> Iterator[str]:
    with requests_mock.Mocker() as mock:
        mock.get(requests_mock.ANY, responses)
        messages = source.read(logging.getLogger("airbyte"), CONFIG, CATALOG, [])
        yield from map(AirbyteEntrypoint.airbyte_message_to_string, messages)


def ready_to_run(sync: Sync, source: str) -> Callable[[], Any]:
    return partial(deque, sync.lines(source), maxlen=0)


def sync_rows(seconds: float) -> Iterator[Row]:
    for sync in SYNCS:
        require_same(sync.title, {name: records_in(sync.lines(name)) for name in SOURCES})
        times = median_after_setup({n: partial(ready_to_run, sync, n) for n in SOURCES}, seconds)
        speed = times["stock"] / times["ours"]
        cells = {
            "Whole sync": sync.title,
            "Pages": str(sync.page_count),
            **{name.capitalize(): f"{time:.2f} s" for name, time in times.items()},
            "Speed": f"{speed:.1f}x",
            "Target": f"{sync.target}x",
        }
        yield Row(cells, speed >= sync.target)


def build_rows(seconds: float) -> Iterator[Row]:
    def stream_names(source: str, manifest: pages.Json) -> list[str]:
        return [stream.name for stream in build(source, manifest).streams(CONFIG)]

    for sync in SYNCS:
        manifest = definitions.manifest(sync.definition, STREAMS_BUILT, **sync.stream_fields)
        target = 1.25 if sync.stream_fields else 1.15
        runs = {name: partial(stream_names, name, manifest) for name in SOURCES}
        require_same(sync.title, {name: run() for name, run in runs.items()})
        times = median_seconds(runs, seconds)
        ratio = times["ours"] / times["stock"]
        cells = {
            f"Building {STREAMS_BUILT} streams": sync.title,
            **{name.capitalize(): f"{time:.2f} s" for name, time in times.items()},
            "Time": f"{ratio:.2f}x",
            "Target": f"{target}x",
        }
        yield Row(cells, ratio <= target)


def records_in(lines: Iterator[str]) -> list[Any]:
    messages = map(orjson.loads, lines)
    return [message["record"]["data"] for message in messages if "record" in message]
