"""One page, from its bytes to a list of records."""

import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models

from airbyte_cdk_ext import ModelToComponentFactory, models
from airbyte_cdk_ext.cdk import offline
from airbyte_cdk_ext.runtime import adapter
from tools.benchmark import definitions, floors, pages, peers
from tools.benchmark.timing import Row, median_seconds, require_same

PEERS = ("stock", "pandas", "glom")


@dataclass(frozen=True)
class Work:
    title: str
    definition: pages.Json
    body: Callable[[], bytes]
    floor: Callable[[bytes], Any]
    target: float = 1.25
    in_stock: bool = True


WORKS = (
    Work("Plain path", definitions.PLAIN, pages.listing, floors.plain),
    Work("Expansion", definitions.lines(), pages.listing, floors.expansion),
    Work("parent_fields", definitions.WITH_PARENT_FIELDS, pages.listing, floors.parent_fields),
    Work(
        "remain_original_record",
        definitions.lines(remain_original_record=True),
        pages.listing,
        floors.original_record,
    ),
    Work("union of three", definitions.UNION, pages.three_lists, floors.union),
    Work("first_match, last branch", definitions.FIRST_MATCH, pages.listing, floors.first_match),
    Work(
        "Three nested expanders", definitions.NESTED, pages.four_levels, floors.nested, 1.5, False
    ),
    Work(
        "Table, header row",
        {"type": "TableExtractor"},
        pages.header_and_rows,
        floors.table,
        1.5,
        False,
    ),
    Work(
        "Table, analytics report",
        definitions.REPORT,
        pages.analytics_report,
        floors.report,
        1.5,
        False,
    ),
)


def measure(work: Work, seconds: float) -> dict[str, float]:
    body, key = work.body(), work.floor.__name__
    contenders = {"ours": _ours(work.definition, body)}
    contenders["floor"] = partial(work.floor, body)
    if work.in_stock:
        model = getattr(cdk_models, work.definition["type"])
        contenders["stock"] = _run(adapter.StockFactory(), model, work.definition, body)
    for name, peer in ("pandas", peers.PANDAS), ("glom", peers.GLOM):
        if key in peer:
            contenders[name] = partial(peer[key], body)
    require_same(work.title, {name: run() for name, run in contenders.items()})
    return median_seconds(contenders, seconds)


def row(work: Work, times: dict[str, float]) -> Row:
    ratios = {name: time / times["floor"] for name, time in times.items()}
    cells = {
        "One page": work.title,
        "Floor": f"{times['floor'] * 1000:.1f} ms",
        **{n.capitalize(): f"{ratios[n]:.2f}x" if n in ratios else "-" for n in ("ours", *PEERS)},
        "Target": f"{work.target}x",
    }
    is_ahead = all(ratios["ours"] < ratios[peer] for peer in PEERS if peer in ratios)
    return Row(cells, ratios["ours"] <= work.target and is_ahead)


def scaling(seconds: float) -> Iterator[Row]:
    """Parsing itself slows down once a page outgrows the CPU's cache, so the floor sets the bar."""
    for name, size in ("parents", (1000, 10)), ("children", (100, 100)):
        small, large = pages.listing(), pages.listing(*size)
        ours = [_ours(definitions.WITH_PARENT_FIELDS, body) for body in (small, large)]
        floor: list[Callable[[], Any]] = [
            partial(floors.parent_fields, body) for body in (small, large)
        ]
        runs = {str(number): run for number, run in enumerate([*ours, *floor])}
        times = list(median_seconds(runs, seconds).values())
        peaks = [_peak_bytes(run) for run in runs.values()]
        growth = {
            "Our time": times[1] / times[0],
            "Floor's time": times[3] / times[2],
            "Our memory": peaks[1] / peaks[0],
            "Floor's memory": peaks[3] / peaks[2],
        }
        cells = {"Ten times the": name, **{k: f"{v:.1f}x" for k, v in growth.items()}}
        met = all(growth[f"Our {n}"] <= 1.1 * growth[f"Floor's {n}"] for n in ("time", "memory"))
        yield Row({**cells, "Target": "the floor's, +10%"}, met)


def _ours(definition: pages.Json, body: bytes) -> Callable[[], Any]:
    model = getattr(models, definition["type"])
    return _run(ModelToComponentFactory(), model, definition, body)


def _run(factory: Any, model: Any, definition: pages.Json, body: bytes) -> Callable[[], Any]:
    extractor, response = factory.create_component(model, definition, {}), offline.response_of(body)
    return lambda: list(extractor.extract_records(response))


def _peak_bytes(run: Callable[[], Any]) -> int:
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
