"""Peak resident memory, each figure from a process of its own."""

import io
import logging
import multiprocessing
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import orjson

from tools.benchmark import definitions, pages, syncs, waiting
from tools.benchmark.timing import Row

T = TypeVar("T")
GIGABYTE = 10**9
_PAGES = 100
# A peak moves with the backlog in the CDK's queue, which depends on how threads were scheduled.
_RUNS = 5


def sync_rows(seconds: float) -> Iterator[Row]:
    for number, sync in enumerate(syncs.SYNCS):
        runs = {
            name: [_alone(_peak_of_sync, number, name) for _ in range(_RUNS)]
            for name in syncs.SOURCES
        }
        peaks = {name: statistics.median(each) for name, each in runs.items()}
        ratio = peaks["ours"] / peaks["stock"]
        cells = {
            f"Peak memory, {_PAGES} pages": sync.title,
            **{name.capitalize(): f"{peak:.0f} MB" for name, peak in peaks.items()},
            "Ratio": f"{ratio:.2f}x",
            "Our worst run": f"{max(runs['ours']) / peaks['stock']:.2f}x",
            "Target": "1.10x",
        }
        yield Row(cells, ratio <= 1.1)


def streaming_rows(seconds: float) -> Iterator[Row]:
    for title, measure, target in (
        ("1 GB of JSONL through an expander", _growth_over_jsonl, 50),
        ("200 MB of CSV through a table", _growth_over_csv, 20),
        ("A fetched list of a million items", _growth_over_a_fetch, 20),
    ):
        records, growth = _alone(measure)
        yield _growth_row(title, records, growth, target)
    (_, few), (records, many) = (_alone(_growth_over_sharing, count) for count in (20, 200))
    yield _growth_row("Ten times the shared pages, stream after stream", records, many - few, 20)


def _growth_row(title: str, records: int, growth: float, target: int) -> Row:
    cells = {"A whole sync": title, "Records": f"{records:,}", "Adds": f"{growth:.0f} MB"}
    return Row(cells | {"Target": f"{target} MB"}, growth < target)


def _alone(function: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def _megabytes(name: str) -> float:
    """From Linux's own account, since `ru_maxrss` starts at the parent process's peak."""
    fields = Path("/proc/self/status").read_text().split()
    return int(fields[fields.index(f"{name}:") + 1]) / 1024


def _peak_of_sync(number: int, source: str) -> float:
    logging.disable(logging.INFO)
    syncs.ready_to_run(replace(syncs.SYNCS[number], page_count=_PAGES), source)()
    return _megabytes("VmHWM")


class _RepeatedLine(io.RawIOBase):
    def __init__(self, line: bytes, times: int) -> None:
        self._line, self._position, self._end = line, 0, len(line) * times

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        start = self._position % len(self._line)
        part = self._line[start : start + min(len(buffer), self._end - self._position)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)


def _growth_over_jsonl() -> tuple[int, float]:
    line = orjson.dumps(pages.parent(1)) + b"\n"
    parents = GIGABYTE // len(line) + 1
    definition = {**definitions.WITH_PARENT_FIELDS, "field_path": []}
    body = io.BufferedReader(_RepeatedLine(line, parents))
    manifest = definitions.manifest(definition, decoder="JsonlDecoder")
    return _growth(manifest, [{"body": body}], parents * 10)


def _growth_over_csv() -> tuple[int, float]:
    line = ",".join(f"a cell of column {n}" for n in range(10)).encode() + b"\n"
    lines = GIGABYTE // 5 // len(line) + 1
    manifest = definitions.manifest(definitions.TABLE, decoder="CsvDecoder")
    return _growth(manifest, [{"body": io.BufferedReader(_RepeatedLine(line, lines))}], lines - 1)


def _growth_over_a_fetch() -> tuple[int, float]:
    whole = definitions.manifest({**definitions.PLAIN, "field_path": []}, decoder="JsonlDecoder")
    expander = {
        "expand_records_from_field": ["items"],
        "truncation_indicator_path": ["more"],
        "truncated_list_retriever": whole["streams"][0]["retriever"],
        "max_concurrent_fetches": 4,
    }
    manifest = definitions.manifest({**definitions.PLAIN, "record_expander": expander})
    parents = orjson.dumps({"data": [{"items": [], "more": True}, {"items": []}]})
    items = io.BufferedReader(_RepeatedLine(orjson.dumps(pages.child(1)) + b"\n", 10**6))
    return _growth(manifest, [{"content": parents}, {"body": items}], 10**6)


def _growth_over_sharing(page_count: int) -> tuple[int, float]:
    """Over a socket, since a mock keeps every response."""
    logging.disable(logging.INFO)
    with waiting.serving() as url:
        manifest = waiting.manifest("family", f"{url}/large?pages={page_count}")
        manifest["concurrency_level"]["default_concurrency"] = 1
        del manifest["api_budget"]
        for stream in manifest["streams"]:
            del stream["retriever"]["requester"]["use_cache"]
        idle = _megabytes("VmRSS")
        records = sum(1 for _ in waiting.records_of("ours", manifest))
    return records, _megabytes("VmHWM") - idle


def _growth(manifest: pages.Json, responses: list[Any], expected: int) -> tuple[int, float]:
    logging.disable(logging.INFO)
    source = syncs.build("ours", manifest)
    idle = _megabytes("VmRSS")
    records = sum(each.startswith('{"type":"RECORD"') for each in syncs.lines_of(source, responses))
    if records != expected:
        raise SystemExit(f"A sync gave {records} records, not {expected}.")
    return records, _megabytes("VmHWM") - idle
