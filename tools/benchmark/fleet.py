"""Whole syncs of released connectors' streams, ours against stock."""

import copy
import gc
import os
import statistics
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from typing import Any

from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from tools.benchmark import made_up, pages, syncs
from tools.benchmark.connectors import RealStream, real_streams
from tools.benchmark.timing import Row, require_same, seconds_of

_PAGES = 12
# By whether the streams have steps.
_TITLES = {True: "With a filter, transformation or normalisation", False: "With none"}
_TARGETS = {True: 3, False: 1.5}


def rows(seconds: float) -> Iterator[Row]:
    """Each stream is timed once: the median over many streams absorbs the noise."""
    gains: dict[bool, list[float]] = {True: [], False: []}
    for stream in list(real_streams()):
        gain = _gain_on(stream)
        print(f"{stream.name}: {f'{gain:.1f}x' if gain else 'left out'}", file=sys.stderr)
        if gain:
            gains[stream.has_steps].append(gain)
    for has_steps, each in gains.items():
        low, median, high = statistics.quantiles(each, n=4)
        cells = {
            "Real streams": _TITLES[has_steps],
            "Streams": str(len(each)),
            "Median": f"{median:.1f}x",
            "Middle half": f"{low:.1f}x to {high:.1f}x",
            "Least": f"{min(each):.1f}x",
            "Most": f"{max(each):.1f}x",
            "Target": f"median {_TARGETS[has_steps]}x, least 1x",
        }
        yield Row(cells, median >= _TARGETS[has_steps] and min(each) >= 1)


def _gain_on(stream: RealStream) -> float | None:
    """None when stock gives no record: the made-up ones do not suit the stream's templates."""
    body = made_up.page_for(stream.schema, stream.cursor)
    expected = _first_page(stream, "stock", body)
    if not expected:
        return None
    results = {"stock": expected, "ours": _first_page(stream, "ours", body)}
    # A template may read the clock, and then stock differs from itself.
    is_repeatable = _first_page(stream, "stock", body) == expected
    require_same(stream.name, {k: repr(v) if is_repeatable else len(v) for k, v in results.items()})
    gc.collect()
    gc.freeze()
    stock, ours = (
        seconds_of(partial(_print_all, _lines(stream, name, body, _PAGES))) for name in results
    )
    gc.unfreeze()
    return stock / ours


def _first_page(stream: RealStream, source: str, body: bytes) -> list[Any]:
    try:
        return syncs.records_in(_lines(stream, source, body, 1))
    except (AirbyteTracedException, ValueError):
        return []


def _lines(stream: RealStream, source: str, body: bytes, count: int) -> Iterator[str]:
    built = syncs.build(source, copy.deepcopy(stream.manifest))
    return syncs.lines_of(built, pages.in_sequence(body, count))


def _print_all(lines: Iterator[str]) -> None:
    with open(os.devnull, "w") as sink, redirect_stdout(sink):
        for line in lines:
            print(line)
