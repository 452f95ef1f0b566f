"""One page, from its bytes to a list of records."""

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
    body: Callable[..., bytes]
    floor: Callable[[bytes], Any]
    target: float = 1.3
    in_stock: bool = True
    # A peer that runs in between empties the processor's caches, which swamps a small page.
    has_peers: bool = True
    decoder: str | None = None


only_ours = partial(Work, in_stock=False)
small = partial(Work, target=1.75, in_stock=False, has_peers=False)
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
    small("union, 100 small records", definitions.UNION, pages.three_small_lists, floors.union),
    small(
        "first_match, 100 small records",
        definitions.FIRST_MATCH,
        partial(pages.small_records, 100),
        floors.first_match,
    ),
    only_ours(
        "Three nested expanders", definitions.NESTED, pages.four_levels, floors.nested, target=1.75
    ),
    only_ours("Table, header row", definitions.TABLE, pages.header_and_rows, floors.table),
    only_ours("Table, analytics report", definitions.REPORT, pages.analytics_report, floors.report),
    only_ours(
        "on_repeated_name", definitions.NUMBERED_NAMES, pages.repeated_header, floors.numbered_names
    ),
    only_ours("field_moves", definitions.MOVES, pages.small_records, floors.field_moves),
    only_ours("lookups", definitions.JOIN, pages.side_loaded, floors.lookups),
    only_ours("TreeExtractor", definitions.TREE, pages.threads, floors.tree),
    only_ours("CollectedExtractor", definitions.COLLECTED, pages.small_records, floors.collected),
    only_ours("json_text_paths", definitions.JSON_TEXT, pages.lines_as_text, floors.json_text),
    only_ours("each_match_is_item", definitions.EACH_MATCH, pages.days, floors.each_match),
    only_ours("Name/value pairs", definitions.PAIRS, pages.with_pairs, floors.pairs),
    only_ours("A bag of values", definitions.BAG, pages.with_bag, floors.bag),
    only_ours("Prefixed fields", definitions.PREFIXED, pages.with_prefixes, floors.prefixed),
    only_ours(
        "Table, CSV", definitions.TITLED, pages.titled_csv, floors.csv_table, decoder="CsvDecoder"
    ),
)


def rows(seconds: float) -> Iterator[Row]:
    return (row(work, measure(work, seconds)) for work in WORKS)


def measure(work: Work, seconds: float) -> dict[str, float]:
    body, key = work.body(), work.floor.__name__
    contenders = {"ours": run_of_ours(work.definition, body, work.decoder)}
    contenders["floor"] = partial(work.floor, body)
    if work.in_stock:
        model = getattr(cdk_models, work.definition["type"])
        contenders["stock"] = _run(adapter.StockFactory(), model, work.definition, body)
    for name, peer in ("pandas", peers.PANDAS), ("glom", peers.GLOM):
        if key in peer and work.has_peers:
            contenders[name] = partial(peer[key], body)
    require_same(work.title, {name: run() for name, run in contenders.items()})
    return median_seconds(contenders, seconds)


def row(work: Work, times: dict[str, float]) -> Row:
    ratios = {name: time / times["floor"] for name, time in times.items()}
    cells = {
        "One page": work.title,
        "Floor": f"{times['floor'] * 1000:.2f} ms",
        **{n.capitalize(): f"{ratios[n]:.2f}x" if n in ratios else "-" for n in ("ours", *PEERS)},
        "Target": f"{work.target}x",
    }
    is_ahead = all(ratios["ours"] < ratios[peer] for peer in PEERS if peer in ratios)
    return Row(cells, ratios["ours"] <= work.target and is_ahead)


def run_of_ours(
    definition: pages.Json, body: bytes, decoder: str | None = None
) -> Callable[[], Any]:
    model, factory = getattr(models, definition["type"]), ModelToComponentFactory()
    more = {"decoder": offline.build_decoder(factory, {"type": decoder}, {})} if decoder else {}
    return _run(factory, model, definition, body, **more)


def _run(
    factory: Any, model: Any, definition: pages.Json, body: bytes, **more: Any
) -> Callable[[], Any]:
    extractor, response = (
        factory.create_component(model, definition, {}, **more),
        offline.response_of(body),
    )
    assert response.content  # Buffered, so that a streaming decoder can read it again.
    return lambda: list(extractor.extract_records(response))
