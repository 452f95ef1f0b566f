"""The benchmark's tables, and their place in the docs."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from tools.benchmark.timing import Row

DOCS = Path(__file__).resolve().parents[2] / "docs"
_FIGURES = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)


def table(rows: Sequence[Row]) -> str:
    """For the terminal: the figures, each with its target and whether it is met."""
    return _markdown([{**row.cells, "Met": "yes" if row.met else "**no**"} for row in rows])


def _figures_only(rows: Sequence[Row]) -> str:
    return _markdown([{k: v for k, v in row.cells.items() if k != "Target"} for row in rows])


def _markdown(rows: Sequence[dict[str, str]]) -> str:
    lines = [[*rows[0]], ["---"] * len(rows[0]), *([*row.values()] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"Measured on {os.cpu_count()} cores of {model[1] if model else platform.machine()}, with "
        f"Python {platform.python_version()} and airbyte-cdk {version('airbyte-cdk')}.\n"
    )


def write(tables: Sequence[Sequence[Row]]) -> None:
    page = DOCS / "performance.md"
    figures = "\n".join([*map(_figures_only, tables), machine()])
    page.write_text(_FIGURES.sub(lambda _: figures, page.read_text("utf-8")), "utf-8")
