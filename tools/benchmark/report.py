"""The benchmark's tables and chart, and their place in the docs."""

import os
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from math import log10
from pathlib import Path

from tools.benchmark.timing import Row

DOCS = Path(__file__).resolve().parents[2] / "docs"
_FIGURES = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)
_COLOURS = {"ours": "#1a7f64", "stock": "#c2571a", "pandas": "#8a8f98", "glom": "#5b7db1"}
_LEFT, _PER_DECADE, _BAR, _TOP = 190, 230, 14, 40
_SHORTEST = 0.25


def table(rows: Sequence[Row]) -> str:
    verdicts = {True: "yes", False: "**no**"}
    head = [*rows[0].cells, "Met"]
    lines = [head, ["---"] * len(head), *([*r.cells.values(), verdicts[r.met]] for r in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{n} {version(n)}" for n in ("airbyte-cdk", "orjson", "pandas", "glom"))
    return (
        f"Measured on {os.cpu_count()} cores of {model[1] if model else platform.machine()}, with "
        f"Python {platform.python_version()}, {versions}.\n"
    )


def write(tables: Sequence[str], times: Mapping[str, Mapping[str, float]]) -> None:
    page = DOCS / "performance.md"
    figures = "\n".join([machine(), *tables])
    page.write_text(_FIGURES.sub(lambda _: figures, page.read_text("utf-8")), "utf-8")
    (DOCS / "performance.svg").write_text("\n".join(_chart(times)) + "\n", "utf-8")


def _chart(times: Mapping[str, Mapping[str, float]]) -> Iterator[str]:
    height = _TOP + _BAR * sum(map(len, times.values()))
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="860" height="{height}" font-family="sans-serif" font-size="11">'
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield '<text x="10" y="18" font-size="13">CPU time for one page, as a multiple of a hand-written loop (log scale; shorter is better)</text>'
    y = _TOP
    for title, by_name in times.items():
        yield f'<text x="{_LEFT - 8}" y="{y + 10}" text-anchor="end">{title}</text>'
        for name in filter(by_name.__contains__, _COLOURS):
            ratio = by_name[name] / by_name["floor"]
            yield f'<rect x="{_LEFT}" y="{y}" width="{_x(ratio) - _LEFT}" height="{_BAR - 2}" fill="{_COLOURS[name]}"/>'
            yield f'<text x="{max(_x(ratio), _x(1)) + 5}" y="{y + 10}">{name} {ratio:.2f}x</text>'
            y += _BAR
        y += _BAR
    yield f'<path d="M{_x(1)} {_TOP - 6}V{height - 8}" stroke="black" stroke-dasharray="3"/>'
    yield "</svg>"


def _x(ratio: float) -> int:
    return _LEFT + max(1, round(_PER_DECADE * log10(ratio / _SHORTEST)))
