"""Writing for a person. Nothing from a file can act on the terminal, and no secret shows."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from airbyte_cdk.utils.airbyte_secrets_utils import filter_secrets
from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text


def inert(text: str) -> str:
    """The text with its control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def say(text: object, to: TextIO | None = None) -> None:
    """Prints the text.

    On a terminal, a long line is wrapped between words, and its later lines are indented.
    """
    to = to or sys.stderr
    for line in map(inert, filter_secrets(str(text)).split("\n")):
        if to.isatty():
            line = textwrap.fill(
                line,
                shutil.get_terminal_size().columns,
                subsequent_indent=" " * (len(line) - len(line.lstrip()) + 4),
                break_long_words=False,
                break_on_hyphens=False,
            )
        print(line.encode(to.encoding, "backslashreplace").decode(to.encoding), file=to, flush=True)


def say_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Numbers stand to the right. No cell is wrapped or cut, so a script can read the lines."""
    table = Table(box=None, pad_edge=False, header_style=None)
    for heading, first in zip(headings, rows[0] if rows else headings, strict=True):
        table.add_column(heading, justify="right" if isinstance(first, int) else "left")
    for row in rows:
        table.add_row(*(Text(inert(filter_secrets(str(cell)))) for cell in row))
    Console(stderr=True, width=10_000, highlight=False).print(table)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """One line on standard error that is written over. It shows only on a terminal."""
    spinner, console = Spinner("dots"), Console(stderr=True, quiet=not sys.stderr.isatty())
    with Live(spinner, console=console, transient=True, redirect_stdout=False):
        yield lambda text: spinner.update(text=Text(text))
