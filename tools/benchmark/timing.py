"""CPU time of several contenders, interleaved so that a noisy machine treats them alike."""

import gc
import random
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

Contenders = Mapping[str, Callable[[], Any]]
_FEWEST_ROUNDS = 5


@dataclass(frozen=True)
class Row:
    """One line of a table, and whether it meets its target."""

    cells: Mapping[str, str]
    met: bool


def require_same(work: str, results: Mapping[str, Any]) -> None:
    first = next(iter(results.values()))
    if differing := [name for name, result in results.items() if not result or result != first]:
        raise SystemExit(f"{work}: {', '.join(differing)} gave other records, or none.")


def median_seconds(contenders: Contenders, seconds: float) -> dict[str, float]:
    return median_after_setup({n: partial(_itself, run) for n, run in contenders.items()}, seconds)


def median_after_setup(setups: Contenders, seconds: float) -> dict[str, float]:
    """The median time of what each setup returns, over as many rounds as fit."""
    samples: dict[str, list[float]] = {name: [] for name in setups}
    order, shuffle = list(setups), random.Random(0).shuffle
    # What is alive now is the benchmark's own, and no contender should pay to scan it.
    gc.collect()
    gc.freeze()
    deadline = time.process_time() + seconds
    while time.process_time() < deadline or len(samples[order[0]]) < _FEWEST_ROUNDS:
        shuffle(order)
        for name in order:
            samples[name].append(seconds_of(setups[name]()))
    gc.unfreeze()
    return {name: statistics.median(times) for name, times in samples.items()}


def seconds_of(run: Callable[[], Any]) -> float:
    gc.collect()
    start = time.process_time()
    run()
    # Freeing counts, or a contender that leaves its document in a cycle would get that for free.
    gc.collect()
    return time.process_time() - start


def _itself(run: Callable[[], Any]) -> Callable[[], Any]:
    return run
