"""One job of `waiting`, in dlt's own environment. Prints the seconds and the number of rows."""

import os
import sys
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any

os.environ.update(EXTRACT__WORKERS="8", RUNTIME__DLTHUB_TELEMETRY="false")

import dlt
from dlt.sources.helpers import requests

job, url = sys.argv[1:]


def orders() -> Iterator[Any]:
    started, page = time.perf_counter(), 0
    while True:
        # The quota: ten requests a second.
        time.sleep(max(0, started + page // 10 - time.perf_counter()))
        body = requests.get(url, params={"page": page}).json()
        # One by one to be fetched side by side, and else as a batch, which is faster.
        yield from body["data"] if job == "fetch" else [body["data"]]
        if not (page := body["next"]):
            return


def lines(order: Any) -> Any:
    found = order["lines"]
    if found["has_more"]:
        found = requests.get(
            f"{url.rpartition('/')[0]}/lines", params={"order": order["id"]}
        ).json()
    return [line | {"order_id": order["id"]} for line in found["data"]]


parents = dlt.resource(orders, selected=job != "fetch")
source = dlt.transformer(lines, data_from=parents, parallelized=True) if job == "fetch" else parents
with TemporaryDirectory() as folder:
    pipeline = dlt.pipeline(job, folder, destination=dlt.destinations.filesystem(folder))
    start = time.perf_counter()
    pipeline.extract(source, loader_file_format="jsonl")
    tables = pipeline.normalize().row_counts
    print(time.perf_counter() - start, sum(n for t, n in tables.items() if not t.startswith("_")))
