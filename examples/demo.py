"""Sync each example through the command line, and show what went in and what came out."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml
from rich.console import Console
from rich.pretty import Pretty

from airbyte_cdk_ext.cli.records import show_table
from examples import api

MANIFESTS = sorted(Path(__file__).parent.glob("*.yaml"))
console = Console(highlight=False, markup=False)


def sync(manifest: Path, base_url: str, state: list[Any] | None = None) -> list[dict[str, Any]]:
    """The protocol messages of one `read`."""
    with tempfile.TemporaryDirectory() as folder:
        output = output_of(["read", *input_flags(manifest, base_url, Path(folder), state)])
    return [json.loads(line) for line in output.splitlines()]


def input_flags(
    manifest: Path, base_url: str, folder: Path, state: list[Any] | None = None
) -> list[str]:
    """Writes the files that `read` needs, and gives the flags that name them."""
    name = stream_of(manifest)["name"]
    stream = {"name": name, "json_schema": {}, "supported_sync_modes": ["incremental"]}
    configured = {"stream": stream, "sync_mode": "incremental", "destination_sync_mode": "append"}
    inputs = {
        "config": {"base_url": base_url},
        "catalog": {"streams": [configured]},
        "state": state or [],
    }
    flags = ["--manifest-path", str(manifest)]
    for name, content in inputs.items():
        (folder / name).write_text(json.dumps(content))
        flags += [f"--{name}", str(folder / name)]
    return flags


def output_of(arguments: list[str]) -> str:
    command = [sys.executable, "-m", "airbyte_cdk_ext", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, encoding="utf-8").stdout


def stream_of(manifest: Path) -> Any:
    return yaml.safe_load(manifest.read_bytes())["streams"][0]


def records_in(messages: list[dict[str, Any]]) -> list[Any]:
    return [message["record"]["data"] for message in messages if message["type"] == "RECORD"]


def show(manifest: Path, server: api.Api) -> None:
    server.answers.clear()
    messages = sync(manifest, server.url)
    console.rule(f"examples/{manifest.name}")
    console.print("The API's first response", style="bold")
    console.print(Pretty(server.answers[0], max_length=4))
    console.print("\nThe extractor", style="bold")
    extractor = stream_of(manifest)["retriever"]["record_selector"]["extractor"]
    console.print(yaml.safe_dump(extractor, sort_keys=False, default_flow_style=None))
    records = records_in(messages)
    console.print(f"{len(records)} records, from {len(server.answers)} responses", style="bold")
    show_table(records, console)
    if "incremental_sync" in stream_of(manifest):
        state = [message["state"] for message in messages if message["type"] == "STATE"][-1]
        cursor = json.dumps(state["stream"]["stream_state"])
        console.print(f"\nA second run, from the state {cursor}", style="bold")
        show_table(records_in(sync(manifest, server.url, [state])), console)
    console.print()


if __name__ == "__main__":
    with api.running() as example_api:
        for each in MANIFESTS:
            show(each, example_api)
