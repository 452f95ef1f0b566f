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

from tools.benchmark import definitions, pages, syncs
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


def jsonl_rows(seconds: float) -> Iterator[Row]:
    records, growth = _alone(_growth_over_jsonl)
    cells = {
        "Streaming": "1 GB of JSONL through an expander, as a whole sync",
        "Records": f"{records:,}",
        "Above idle": f"{growth:.0f} MB",
        "Target": "50 MB",
    }
    yield Row(cells, growth < 50)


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
    logging.disable(logging.INFO)
    line = orjson.dumps(pages.parent(1)) + b"\n"
    parents = GIGABYTE // len(line) + 1
    definition = {**definitions.WITH_PARENT_FIELDS, "field_path": []}
    source = syncs.build("ours", definitions.manifest(definition, decoder="JsonlDecoder"))
    idle = _megabytes("VmRSS")
    output = syncs.lines_of(source, [{"body": io.BufferedReader(_RepeatedLine(line, parents))}])
    records = sum(each.startswith('{"type":"RECORD"') for each in output)
    if records != parents * 10:
        raise SystemExit(f"JSONL gave {records} records, not {parents * 10}.")
    return records, _megabytes("VmHWM") - idle
