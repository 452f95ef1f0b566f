"""Reading CSV as people save it: as records, or as the rows of a table."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from ..losses import Loss, LossKind
from ..messages import ExtractionError, counted
from ..values import Json, numbered
from .faults import BodyReport, cut_short, malformed

# The comma is first, so that the comma wins a tie.
_SEPARATORS = ",;\t|"
# A spreadsheet's own first line.
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
# How many lines are looked at to find the separator and the header.
_LINES_SAMPLED = 20
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+\s*")
_UNDER_A_TITLE = "If a title stands above the header, use a TableExtractor with header_contains."
_NO_NAME = "The header of the CSV leaves a column without a name."
_UNNAMED_COLUMN = Loss(LossKind.unnamed_column, "no name", _NO_NAME, _UNDER_A_TITLE)
Row = list[str]


@dataclass
class CsvFile:
    """One CSV file of a response. It can be read only once, and is never held whole in memory."""

    _text: io.TextIOWrapper
    _report: BodyReport
    # None when the manifest sets none.
    _delimiter: str | None
    # The cell values that stand for null. They do not apply to the header.
    nulls: tuple[str, ...]
    _has_ended, _last_whole_line = False, 0

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            raise cut_short("its gzip data ends early") from None
        except UnicodeError as error:
            where = f"after line {self._last_whole_line}"
            if getattr(error, "reason", None) in ("unexpected end of data", "truncated data"):
                raise cut_short(f"its CSV ends inside a character, {where}") from None
            encoding = self._text.encoding.upper().removesuffix("-SIG")
            raise malformed(f"its CSV is not {encoding}, {where}") from None
        except csv.Error as error:
            # In a long body, an open quote meets the limit on a field's size before the end.
            closes = any('"' in line.replace('""', "") for line in self._text)
            if "field limit" in str(error) and not closes:
                raise self._open_quote() from None
            raise malformed(f"its CSV fails after line {self._last_whole_line} ({error})") from None

    def records(self) -> Iterator[dict[Json, Json]]:
        rows, nulls = self.rows(has_header=True), self.nulls
        header = next(rows, [])
        names, width = numbered(header), len(without_empty_end(header))
        for row in rows:
            is_even = len(row) == width
            record = dict(zip(names, row)) if is_even else self._uneven(names, width, row)  # noqa: B905
            yield {k: None if v in nulls else v for k, v in record.items()} if nulls else record

    def _uneven(self, names: Row, width: int, row: Row) -> dict[Json, Json]:
        """`width` is the number of names, less the empty ones that separators at the end make."""
        cells = row[: max(width, len(without_empty_end(row)))]
        record: dict[Json, Json] = dict.fromkeys(names[:width])
        record.update(zip(names, cells, strict=False))
        if len(cells) > len(names):
            seen = (
                f"Line {self._last_whole_line} of the CSV has {counted(len(cells), 'cell')}, but "
                f"the header has {len(names)}, so the rest have no name."
            )
            self._report.report(Loss(LossKind.unnamed_cells, "long row", seen, _UNDER_A_TITLE))
            record[None] = row[len(names) :]  # As in stock.
        return record

    def rows(self, has_header: bool) -> Iterator[Row]:
        """The rows that have a filled cell. With `has_header`, they start at the header."""
        with self._explaining_faults():
            reader, has_begun = self._reader(has_header), False
            for row in reader:
                # Python's reader gives a row after the end of the text only when a quote is open.
                if self._has_ended:
                    raise self._open_quote()
                self._last_whole_line = reader.line_num
                if has_begun and row and row[0].strip():
                    yield row
                elif _filled(row):
                    # An unnamed first column is a row's index.
                    if has_header and not has_begun and not all(without_empty_end(row)[1:]):
                        self._report.report(_UNNAMED_COLUMN)
                    has_begun = True
                    yield row
                elif row and has_begun:
                    self._report.empty_rows += 1

    def _reader(self, has_header: bool) -> Json:
        sample = list(islice(self._text, _LINES_SAMPLED))
        if named := _SEPARATOR_LINE.fullmatch(sample[0] if sample else ""):
            sample[0] = "\n"
        layout = _layout_of(sample, self._delimiter or (named[1] if named else None))
        lines = chain(sample, self._text, iter(partial(setattr, self, "_has_ended", True), None))
        reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=layout.is_spaced)
        deque(islice(reader, layout.header_at if has_header else 0), maxlen=0)
        return reader

    def _open_quote(self) -> ExtractionError:
        line = self._last_whole_line + 1
        return cut_short(f"a quote in the CSV row from line {line} never closes")


def without_empty_end(row: Row) -> Row:
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return row[:end]


class _Layout(NamedTuple):
    separator: str
    # The number of rows above the header.
    header_at: int
    # A space follows every separator.
    is_spaced: bool
    # How well the separator fits: the share of rows that are as wide as the header, and that width.
    fit: tuple[float, int]


def _layout_of(sample: list[str], separator: str | None) -> _Layout:
    if separator:
        return _layout_with(sample, separator, is_certain=True)
    text = "".join(sample)
    present = (each for each in _SEPARATORS if each == "," or each in text)
    comma, *others = (_layout_with(sample, each, is_certain=False) for each in present)
    # Under a title of several cells, few rows are as wide as the row that is taken for the header.
    likely = (
        each
        for each in others
        if each.fit[0] >= 0.5
        or all(each.separator in line for line in sample[each.header_at :] if line.strip())
    )
    return max([comma, *likely], key=lambda layout: layout.fit)


def _layout_with(sample: list[str], separator: str, is_certain: bool) -> _Layout:
    rows: list[Row] = []
    with suppress(csv.Error):  # Reading the file reports it, with its line.
        rows += csv.reader(sample, delimiter=separator)
    header_at = _header_position(rows, separator, is_certain)
    table = [row for row in rows[header_at:] if _filled(row)] or [[]]
    width = len(table[0])
    if width < 2:
        return _Layout(separator, header_at, False, (0, 0))
    share = sum(len(row) == width for row in table[1:] or table) / len(table[1:] or table)
    # A quoted cell after a space is split at its separators here, so such rows are not looked at.
    plain = [table[0], *(row for row in table if not any('"' in cell for cell in row))]
    is_spaced = all(cell[:1] in ("", " ") for row in plain for cell in row[1:])
    return _Layout(separator, header_at, is_spaced and any(table[0][1:]), (share, width))


def _header_position(rows: list[Row], separator: str, is_certain: bool) -> int:
    """Above the header stand titles: rows with at most one filled cell."""
    at = next((n for n, row in enumerate(rows) if _filled(row) > 1), 0)
    titles = [n for n in range(at) if _filled(rows[n])]
    if not titles:
        return 0
    header, last_title = rows[at], rows[titles[-1]]
    below = next((row for row in rows[at + 1 :] if _filled(row)), header)
    if len(below) < 2:
        return 0  # A file of one column, with a separator in one of its values.
    if not _filled(rows[at - 1]):
        return at
    if _NUMBER.fullmatch(header[0]):
        return 0  # A row of data, under a header that has only one name.
    if len(last_title) == len(header) == 2 and not last_title[0]:
        return at - 1  # A header whose first column, a row's index, has no name.
    if is_certain or all(len(rows[n]) > 1 for n in titles):
        return at
    # Nothing marks the title. So the "header" may be a value such as 1,5 or Smith, John.
    is_a_value = any(_NUMBER.fullmatch(cell) or cell.startswith(" ") for cell in header)
    return at if separator == "," and not is_a_value else 0


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)
