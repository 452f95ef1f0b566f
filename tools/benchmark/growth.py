"""What ten times the input costs: a larger page, or a larger manifest."""

import json
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import orjson

from airbyte_cdk_ext.checks.manifest import check_manifest
from airbyte_cdk_ext.manifest.loading import parse_manifest
from tools.benchmark import definitions, pages
from tools.benchmark.one_page import WORKS, run_of_ours
from tools.benchmark.timing import Row, median_seconds

# The page's work, what grows, and the smaller size with what makes a body of that size.
_LARGER_PAGES: tuple[tuple[str, str, int, Callable[[int], bytes]], ...] = (
    ("parent_fields", "parents", 100, pages.listing),
    ("parent_fields", "children", 10, partial(pages.listing, 100)),
    ("on_repeated_name", "rows", 1000, pages.repeated_header),
    ("field_moves", "records", 1000, pages.small_records),
    ("lookups", "records and candidates", 1000, pages.side_loaded),
    ("TreeExtractor", "nodes", 25, pages.threads),
    ("TreeExtractor", "depth", 10, pages.chains),
    ("CollectedExtractor", "records", 1000, pages.small_records),
    ("json_text_paths", "parents", 100, pages.lines_as_text),
    ("each_match_is_item", "matches", 1000, pages.days),
)
# Linear is 10x and quadratic 100x. The rest is room for the CPU's cache.
_MOST_FOR_A_MANIFEST = 15


def page_rows(seconds: float) -> Iterator[Row]:
    """Parsing itself slows down once a page outgrows the CPU's cache, so the floor sets the bar."""
    works = {work.title: work for work in WORKS}
    for title, what, size, body_of in _LARGER_PAGES:
        bodies = body_of(size), body_of(size * 10)
        our_runs = [run_of_ours(works[title].definition, body) for body in bodies]
        floor_runs: list[Callable[[], Any]] = [partial(works[title].floor, b) for b in bodies]
        runs = our_runs + floor_runs
        times, peaks = _seconds_of(runs, seconds), list(map(_peak_bytes, runs))
        growth = {
            "Our time": times[1] / times[0],
            "Floor's time": times[3] / times[2],
            "Our memory": peaks[1] / peaks[0],
            "Floor's memory": peaks[3] / peaks[2],
        }
        met = all(
            growth[f"Our {n}"] <= 1.1 * max(10, growth[f"Floor's {n}"]) for n in ("time", "memory")
        )
        cells = {"Page": title, "Ten times the": what}
        yield Row(cells | {name: f"{each:.1f}x" for name, each in growth.items()}, met)


def manifest_rows(seconds: float) -> Iterator[Row]:
    for title, size, run_of in (
        ("table_columns entries, built and read", 100, _columns),
        ("$refs, in validate", 1000, _references),
        ("branches of a union, built and read", 100, _branches),
    ):
        small, large = _seconds_of([run_of(size), run_of(size * 10)], seconds)
        cells = {
            "Ten times the": title,
            "From": f"{size:,}: {small * 1000:.0f} ms",
            "To": f"{size * 10:,}: {large * 1000:.0f} ms",
            "Time": f"{large / small:.1f}x",
            "Target": f"{_MOST_FOR_A_MANIFEST}x",
        }
        yield Row(cells, large / small <= _MOST_FOR_A_MANIFEST)


def _columns(count: int) -> Callable[[], Any]:
    names = [f"key_{n}" for n in range(count)]
    columns = [{"column_name": name, "values_path": [name]} for name in names]
    table = {**definitions.TABLE, "table_columns": columns}
    body = orjson.dumps([dict.fromkeys(names, 1)])
    return lambda: run_of_ours(table, body)()


def _branches(count: int) -> Callable[[], Any]:
    names = [f"key_{n}" for n in range(count)]
    union = {**definitions.UNION, "extractors": list(map(definitions.at, names))}
    body = orjson.dumps({name: [{"id": 1}] for name in names})
    return lambda: run_of_ours(union, body)()


def _references(count: int) -> Callable[[], Any]:
    targets = {f"text_{n}": "text" for n in range(count)}
    shared = {**targets, "uses": [f"#/definitions/{name}" for name in targets]}
    text = json.dumps({**definitions.manifest(definitions.PLAIN), "definitions": shared})
    return lambda: check_manifest(parse_manifest("manifest.yaml", text), None)


def _seconds_of(runs: list[Callable[[], Any]], seconds: float) -> list[float]:
    return list(median_seconds({str(n): run for n, run in enumerate(runs)}, seconds).values())


def _peak_bytes(run: Callable[[], Any]) -> int:
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
