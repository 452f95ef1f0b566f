"""The job of `loading`, in dlt's own environment, with the settings that its docs give for speed.

usage: python load_with_dlt.py URL FOLDER FILE_FORMAT
"""

import os
import sys
from collections.abc import Iterator
from typing import Any

os.environ.update(
    RUNTIME__DLTHUB_TELEMETRY="false",
    # Several files, so that normalising can use every core.
    NORMALIZE__WORKERS=str(os.cpu_count()),
    DATA_WRITER__FILE_MAX_ITEMS="25000",
    DATA_WRITER__BUFFER_MAX_ITEMS="25000",
    DATA_WRITER__DISABLE_COMPRESSION="true",
)

import dlt
from dlt.sources.helpers import requests

_CURSOR = dlt.sources.incremental("updated_at", initial_value="2000-01-01T00:00:00Z")


def orders(url: str, cursor: Any = _CURSOR) -> Iterator[Any]:
    offset, since = 0, cursor.start_value
    while offset is not None:
        body = requests.get(f"{url}/orders", params={"since": since, "offset": offset}).json()
        yield body["data"]
        offset = body["next"]


if __name__ == "__main__":
    base, folder, file_format = sys.argv[1:]
    destination = dlt.destinations.duckdb(f"{folder}/dlt.duckdb")
    pipeline = dlt.pipeline("shop", folder, destination=destination, dataset_name="shop")
    resource = dlt.resource(orders, primary_key="id", write_disposition="merge")
    pipeline.run(resource(base), loader_file_format=file_format)
