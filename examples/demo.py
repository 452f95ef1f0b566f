"""Each example through the command line, and then a first connector from a URL to tables."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import duckdb
import yaml
from rich.console import Console
from rich.pretty import Pretty

from airbyte_cdk_ext.cli.records import show_table
from airbyte_cdk_ext.runtime.messages import counted
from examples import api

MANIFESTS = sorted(Path(__file__).parent.glob("*.yaml"))
QUERY = "SELECT order_id, count(*) AS lines FROM orders_lines GROUP BY 1 ORDER BY 1 LIMIT 3"
console = Console(highlight=False, markup=False)


def sync(manifest: Path, base_url: str, earlier_output: str | None = None) -> str:
    """The output of one `read`."""
    with tempfile.TemporaryDirectory() as folder:
        config, state = Path(folder, "config.json"), Path(folder, "output.jsonl")
        config.write_text(json.dumps({"base_url": base_url}))
        state.write_text(earlier_output or "[]", "utf-8")
        flags = ["--manifest-path", manifest, "--config", config, "--state", state]
        return output_of(["read", *map(str, flags)])


def output_of(arguments: list[str]) -> str:
    command = [sys.executable, "-m", "airbyte_cdk_ext", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, encoding="utf-8").stdout


def stream_of(manifest: Path) -> Any:
    return yaml.safe_load(manifest.read_bytes())["streams"][0]


def records_in(output: str) -> dict[str, list[Any]]:
    """By stream."""
    records = defaultdict(list)
    for message in map(json.loads, output.splitlines()):
        if message["type"] == "RECORD":
            records[message["record"]["stream"]].append(message["record"]["data"])
    return dict(sorted(records.items()))


def show_records(output: str) -> None:
    for stream, records in records_in(output).items():
        console.print(f"\n{stream}: {counted(len(records), 'record')}", style="bold")
        show_table(records, console)


def show_first_connector(server: api.Api) -> None:
    console.rule("From a URL to tables")
    with tempfile.TemporaryDirectory() as folder:
        manifest, config, database = (
            str(Path(folder, name)) for name in ("shop.yaml", "config.json", "shop.duckdb")
        )

        def run(*arguments: str) -> None:
            command = shlex.join(arguments).replace(folder + os.sep, "")
            console.print(f"\n$ airbyte-cdk-ext {command}", style="bold")
            output_of(list(arguments))

        request = (f"{server.url}/api/orders", "-H", f"Authorization: Bearer {api.TOKEN}")
        cursor = ("--cursor", "updated_at", "--cursor-parameter", "since")
        run("suggest", *request, *cursor, "--config", config, "--output", manifest)
        for _ in range(2):
            run("load", "--manifest-path", manifest, "--config", config, "--to", database)
        with duckdb.connect(database) as connection:
            for query in ("SHOW TABLES", QUERY):
                console.print(f"\n{query}", style="bold")
                console.print(str(connection.sql(query)), end="")


def show(manifest: Path, server: api.Api) -> None:
    server.responses.clear()
    output = sync(manifest, server.url)
    console.rule(f"examples/{manifest.name}")
    console.print(f"The first of the API's {len(server.responses)} responses", style="bold")
    console.print(Pretty(server.responses[0], max_length=4))
    console.print("\nThe first stream's extractor", style="bold")
    extractor = stream_of(manifest)["retriever"]["record_selector"]["extractor"]
    console.print(yaml.safe_dump(extractor, sort_keys=False, default_flow_style=None), end="")
    show_records(output)
    if "incremental_sync" in stream_of(manifest):
        console.print("\nA second run, from the first one's output", style="bold")
        show_records(sync(manifest, server.url, output))
    console.print()


if __name__ == "__main__":
    with api.running() as example_api:
        for each in MANIFESTS:
            show(each, example_api)
        show_first_connector(example_api)
