"""Wall time and requests for nested lists, against a slow API."""

import json
import logging
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import urlopen

from airbyte_cdk.models import ConfiguredAirbyteCatalog

from airbyte_cdk_ext.cdk.mocked_sync import catalog_of
from tools.benchmark import definitions, pages, slow_api, syncs
from tools.benchmark.timing import Row, require_same

_DLT, DLT_NAME = "dlt[duckdb,parquet]==1.31.0", "dlt 1.31.0"
_DLT_FOLDER = Path(__file__).parents[2] / ".venvs" / "dlt"
_RUNS = 5
_LAZY = "Stock, with `lazy_read_pointer`"
# The job, what it is, its pages, and how many times stock's speed we must reach.
_JOBS = (
    ("fetch", "500 orders; 100 have lines to fetch", 5, 4),
    ("family", "2,000 orders and three nested lists, at 10 requests a second", 20, 3),
)
_ORDER_ID = [{"type": "ParentFieldPath", "parent_path": ["id"], "record_path": ["order_id"]}]


def rows(seconds: float) -> Iterator[Row]:
    python = python_with_dlt()
    with serving() as base:
        for job, title, page_count, target in _JOBS:
            url = f"{base}/{job}?pages={page_count}"
            runs = {
                "Stock": partial(_sync, "stock", job, url),
                "Ours": partial(_sync, "ours", job, url),
                DLT_NAME: partial(_with_dlt, python, job, url),
            }
            if job == "family":
                runs[_LAZY] = partial(_sync, "stock", "lazy family", url)
            results = {name: _median_of(run, base) for name, run in runs.items()}
            require_same(title, {name: records for name, (_, records, _) in results.items()})
            cells = dict.fromkeys(["Stock", _LAZY], "-")
            cells |= {name: f"{t:.2f} s, {n} requests" for name, (t, _, n) in results.items()}
            is_met = results["Stock"][0] / results["Ours"][0] >= target
            yield Row({"Wall time": title, **cells, "Target": f"{target}x stock"}, is_met)


@contextmanager
def serving() -> Iterator[str]:
    """In another process, so that it takes no time from this one's interpreter."""
    command = [sys.executable, slow_api.__file__]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(iter(server.stdout or ())).strip()
        finally:
            server.terminate()


def manifest(job: str, url: str) -> pages.Json:
    """Stock ignores our two options. It gets `use_cache`, its nearest."""
    if job == "fetch":
        one_order = url.rpartition("/")[0] + "/lines?order={{ stream_slice.parent_record.id }}"
        expander = {
            "expand_records_from_field": ["lines", "data"],
            "truncation_indicator_path": ["lines", "has_more"],
            "truncated_list_retriever": _retriever(one_order, None),
            "max_concurrent_fetches": 8,
        }
        return _manifest({"lines": _retriever(url, expander)})
    expanders = {name: {"expand_records_from_field": [name]} for name in slow_api.LISTS}
    retrievers = {
        name: _retriever(url, expander, share_responses=True, use_cache=True)
        for name, expander in {**expanders, "orders": None}.items()
    }
    if job == "lazy family":
        retrievers |= {name: _lazy_substream(name, retrievers["orders"]) for name in slow_api.LISTS}
    rates = [{"limit": 10, "interval": "PT1S"}]
    policy = {"type": "MovingWindowCallRatePolicy", "rates": rates, "matchers": []}
    return _manifest(retrievers) | {"api_budget": {"type": "HTTPAPIBudget", "policies": [policy]}}


def _lazy_substream(name: str, orders: pages.Json) -> pages.Json:
    """Stock's best way: it takes each list from the parent's record, and the parent is cached.

    The records lack the order's id, which would need a transformation too.
    """
    parent = {
        "type": "ParentStreamConfig",
        "stream": _manifest({"orders": orders})["streams"][0],
        "parent_key": "id",
        "partition_field": "order_id",
        "lazy_read_pointer": [name],
    }
    return {
        "type": "SimpleRetriever",
        "requester": orders["requester"],
        "record_selector": {
            "type": "RecordSelector",
            "extractor": {"type": "DpathExtractor", "field_path": []},
        },
        "partition_router": {"type": "SubstreamPartitionRouter", "parent_stream_configs": [parent]},
    }


def records_of(source: str, whole: pages.Json) -> Iterator[Any]:
    names = [stream["name"] for stream in whole["streams"]]
    catalog = ConfiguredAirbyteCatalog([catalog_of(name).streams[0] for name in names])
    built = syncs.SOURCES[source](catalog=catalog, config={}, state=None, source_config=whole)
    return (m.record for m in built.read(logging.getLogger("airbyte"), {}, catalog, []) if m.record)


def _retriever(url: str, expander: Any, **requester: bool) -> pages.Json:
    extractor = dict(definitions.PLAIN)
    if expander:
        extractor["record_expander"] = {
            "type": "RecordExpander",
            "parent_fields": _ORDER_ID,
            **expander,
        }
    strategy = {"cursor_value": "{{ response.next }}", "stop_condition": "{{ not response.next }}"}
    token = {"type": "RequestOption", "inject_into": "request_parameter", "field_name": "page"}
    paginator = {
        "type": "DefaultPaginator",
        "pagination_strategy": {"type": "CursorPagination", **strategy},
        "page_token_option": token,
    }
    return {
        "type": "SimpleRetriever",
        "requester": {"type": "HttpRequester", "url": url, **requester},
        "record_selector": {"type": "RecordSelector", "extractor": extractor},
        **({"paginator": paginator} if "pages=" in url else {}),
    }


def _manifest(retrievers: pages.Json) -> pages.Json:
    loader = {"type": "InlineSchemaLoader", "schema": {"type": "object"}}
    stream = {"type": "DeclarativeStream", "schema_loader": loader}
    whole = {
        "version": "6.0.0",
        "check": {"type": "CheckStream", "stream_names": ["lines"]},
        "concurrency_level": {"type": "ConcurrencyLevel", "default_concurrency": 4},
        "streams": [{**stream, "name": n, "retriever": each} for n, each in retrievers.items()],
    }
    return dict(json.loads(json.dumps(whole)))  # No two nodes share an object.


def _sync(source: str, job: str, url: str) -> tuple[float, int]:
    # As the CDK's entrypoint sets it. Without it, all streams would share one cache.
    with TemporaryDirectory() as os.environ["REQUEST_CACHE_PATH"]:
        records = records_of(source, manifest(job, url))
        start = time.perf_counter()
        count = sum(1 for _ in records)
        seconds = time.perf_counter() - start
    del os.environ["REQUEST_CACHE_PATH"]
    return seconds, count


def _with_dlt(python: str, job: str, url: str) -> tuple[float, int]:
    script = Path(__file__).with_name("with_dlt.py")
    seconds, count = subprocess.check_output([python, "-I", script, job, url]).split()
    return float(seconds), int(count)


def _median_of(run: Callable[[], tuple[float, int]], base: str) -> tuple[float, int, int]:
    """The seconds, records and requests."""
    results = [(*run(), json.load(urlopen(f"{base}/requests"))) for _ in range(_RUNS)]
    return statistics.median_low(results)


@cache
def python_with_dlt() -> str:
    python = _DLT_FOLDER / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", _DLT_FOLDER], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", _DLT], check=True)
    return str(python)
