"""Showing records: JSON lines for a program, a table for a person."""

import json
import sys
from collections.abc import Mapping, Sequence
from itertools import chain

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..manifest import files
from ..runtime.messages import counted
from ..runtime.values import Json
from ..suggest.streams import columns_of, schema_of
from .terminal import inert

_ROWS = 30
_WIDEST_CELL = 24
_GAP = 3
_NAMES_LISTED = 12


def show(records: Sequence[Json], source: str) -> None:
    try:
        if not sys.stdout.isatty():
            # ASCII, so that a pager is as safe as the table.
            sys.stdout.writelines(json.dumps(record, default=str) + "\n" for record in records)
        elif records:
            show_table(records, Console(highlight=False))
    except RecursionError:
        cause = "A record is nested too deeply to print, and a sync could not send it either."
        raise files.FileError(source, f"{cause} For a tree, use a TreeExtractor.") from None
    sys.stdout.flush()


def show_schema(records: Sequence[Json]) -> None:
    columns = columns_of(dict(record) for record in records if isinstance(record, Mapping))
    print(json.dumps(schema_of(columns), indent=2), flush=True)


def show_table(records: Sequence[Json], console: Console) -> None:
    rows = [r if isinstance(r, Mapping) else {"(value)": r} for r in records[:_ROWS]]
    columns = {
        name: [_cell(row[name]) if name in row else "" for row in rows]
        for name in dict.fromkeys(chain.from_iterable(rows))
    }
    widths = _widths(columns, console.width)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    shown = [name for name in columns if name in widths]
    for name in shown:
        table.add_column(Text(_cell(name)), max_width=widths[name], no_wrap=True)
    for cells in zip(*(columns[name] for name in shown), strict=True):
        table.add_row(*map(Text, cells))
    console.print(table)
    hidden = [_cell(name) for name in columns if name not in widths]
    if note := _left_out(len(records) - len(rows), hidden):
        console.print(Text(note, style="dim"))


def _cell(value: Json) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return inert(text[:500])


def _widths(columns: Mapping[Json, list[str]], room: int) -> dict[Json, int]:
    """The widths of the columns that fit.

    Columns are taken from both ends, since the fields that an expander adds come last.
    """
    wanted = {name: max(map(cell_len, [_cell(name), *cells])) for name, cells in columns.items()}
    names, room = list(columns), room + _GAP
    widths: dict[Json, int] = {}
    for name in dict.fromkeys(chain.from_iterable(zip(names, reversed(names), strict=True))):
        width = min(wanted[name], _WIDEST_CELL)
        if width + _GAP <= room or not widths:
            widths[name], room = width, room - width - _GAP
    for name in widths:
        spare = max(0, min(wanted[name] - widths[name], room))
        widths[name], room = widths[name] + spare, room - spare
    return widths


def _left_out(records: int, fields: list[str]) -> str:
    parts = [counted(records, "more record")] if records else []
    if fields:
        names = ", ".join(name[:_WIDEST_CELL] for name in fields[:_NAMES_LISTED])
        more = ", ..." if len(fields) > _NAMES_LISTED else ""
        parts.append(f"{counted(len(fields), 'more field')} ({names}{more})")
    return f"Not shown: {' and '.join(parts)}. Pipe the output to get it all." if parts else ""
