"""Whole processes, from a loopback API to DuckDB: `load` beside dlt, and beside `read`."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import requests

from tools.benchmark import waiting
from tools.benchmark.timing import Row, require_same

_ORDERS, _RUNS = 100_000, 3
_DLT_FORMATS = ("jsonl", "parquet")
_OURS = [sys.executable, "-m", "airbyte_cdk_ext"]
_SUMS = """
    SELECT count(*), sum(total), count(*) FILTER (status = 'paid'), (SELECT sum(quantity) FROM {})
    FROM {}
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float


def rows(seconds: float) -> Iterator[Row]:
    times: dict[str, list[tuple[float, float]]] = defaultdict(list)
    with _shop(_ORDERS) as url:
        for _ in range(_RUNS):
            for name, first_and_second in _round(url).items():
                times[name].append(first_and_second)
    titles = "100,000 orders and 300,000 lines", "A second sync, with 1% changed"
    for sync, (title, target) in enumerate(zip(titles, (5, 2), strict=True)):
        median = {
            name: statistics.median(run[sync] for run in runs) for name, runs in times.items()
        }
        ours, dlt = median["load"], min(median[each] for each in _DLT_FORMATS)
        cells = {
            "To DuckDB": title,
            "`load`": f"{ours:.1f} s",
            "`read` to /dev/null": f"{median['read']:.1f} s",
            waiting.DLT_NAME: f"{dlt:.1f} s",
            "Target": f"{target}x dlt, 1.5x read",
        }
        yield Row(cells, dlt / ours >= target and ours <= 1.5 * median["read"])


def growth_rows(seconds: float) -> Iterator[Row]:
    runs = {}
    for count in (_ORDERS, 10 * _ORDERS):
        with _shop(count) as url, TemporaryDirectory() as folder:
            runs[count] = run = _timed(
                [*_OURS, "load", *_flags(url, folder), "--to", f"{folder}/db"]
            )
        cells = {
            "`load`": f"{count:,} orders and {3 * count:,} lines",
            "Time": f"{run.seconds:.1f} s",
            "Memory": f"{run.megabytes:.0f} MB",
            "Target": "linear, under 1 GB",
        }
        yield Row(cells, run.megabytes < 1000 and run.seconds <= 11 * runs[_ORDERS].seconds)


def _round(url: str) -> dict[str, tuple[float, float]]:
    with TemporaryDirectory() as folder:
        flags, script = _flags(url, folder), str(Path(__file__).with_name("load_with_dlt.py"))
        commands = {"load": [*_OURS, "load", *flags, "--to", f"{folder}/ours.duckdb"]}
        commands["read"] = [*_OURS, "read", *flags, "--state", f"{folder}/state.json"]
        for each in _DLT_FORMATS:
            os.mkdir(own := f"{folder}/{each}")
            commands[each] = [waiting.python_with_dlt(), script, url, own, each]
        requests.get(f"{url}/reset")
        Path(folder, "state.json").write_text("[]")
        first = {name: _timed(command).seconds for name, command in commands.items()}
        _save_state(folder)
        requests.get(f"{url}/edit")
        times = {name: (first[name], _timed(command).seconds) for name, command in commands.items()}
        sums = {"load": _ask(f"{folder}/ours.duckdb", _SUMS.format("orders_lines", "orders"))}
        for each in _DLT_FORMATS:
            query = _SUMS.format("shop.orders__lines", "shop.orders")
            sums[each] = _ask(f"{folder}/{each}/dlt.duckdb", query)
        require_same("To DuckDB", sums)
        return times


def _flags(url: str, folder: str) -> list[str]:
    path = Path(folder, "manifest.json")
    text = Path(__file__).with_name("shop.yaml").read_text().replace("https://api.test", url)
    path.write_text(text)
    return ["--manifest-path", str(path)]


def _save_state(folder: str) -> None:
    """So that `read` resumes where `load` does."""
    saved = _ask(f"{folder}/ours.duckdb", "SELECT name, state FROM _airbyte_cdk_ext.streams")
    streams = [{"stream_descriptor": {"name": n}, "stream_state": json.loads(s)} for n, s in saved]
    states = [{"type": "STREAM", "stream": each} for each in streams]
    Path(folder, "state.json").write_text(json.dumps(states))


def _ask(path: str, query: str) -> list[tuple[str, str]]:
    with duckdb.connect(path, read_only=True) as connection:
        return connection.sql(query).fetchall()


def _timed(command: list[str]) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(command)}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024)


@contextmanager
def _shop(orders: int) -> Iterator[str]:
    command = [sys.executable, "-m", "tools.benchmark.shop_api", str(orders)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()  # type: ignore[union-attr]
        finally:
            server.kill()
