"""Reading CSV, as stock's records or as the rows of a table."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from airbyte_cdk.sources.declarative.decoders.composite_raw_decoder import CsvParser

from ..support import ExtractionError, Json, adapter, counted, quote
from .faults import BodyReport, cut_short, malformed

_SEPARATORS = {";": "a semicolon", "\t": "a tab", ",": "a comma", "|": "a bar"}
_UNDER_A_TITLE = "If a title stands above the header, use a TableExtractor with header_contains."


class CsvFile:
    """One CSV file of a response. It can be read only once, and is never held whole in memory."""

    def __init__(self, parser: CsvParser, data: io.BufferedReader, report: BodyReport) -> None:
        self._text = io.TextIOWrapper(data, parser.encoding or "utf-8")
        self._reader = csv.reader(
            chain(self._text, self._end()), delimiter=adapter.csv_delimiter(parser)
        )
        self._report, self._has_ended = report, False
        # The cell values that stand for null. They do not apply to the header.
        self.nulls = parser.set_values_to_none or ()

    def rows(self) -> Iterator[list[str]]:
        reader, last_whole_line = self._reader, 0
        try:
            for row in reader:
                # Python's reader returns a row after the end of the text only when a quote was left
                # open.
                if self._has_ended:
                    raise _open_quote(last_whole_line)
                last_whole_line = reader.line_num
                yield row
        except EOFError:
            raise cut_short("its gzip data ends early") from None
        except UnicodeError as error:
            where = f"after line {reader.line_num}"
            if getattr(error, "reason", None) == "unexpected end of data":
                raise cut_short(f"its CSV ends inside a character, {where}") from None
            raise malformed(f"its CSV is not {self._text.encoding.upper()}, {where}") from None
        except csv.Error as error:
            # In a long body, an open quote meets the limit on a field's size before the end.
            if "field limit" in str(error) and not any(
                '"' in x.replace('""', "") for x in self._text
            ):
                raise _open_quote(last_whole_line) from None
            raise malformed(f"its CSV fails after line {last_whole_line} ({error})") from None

    def records(self) -> Iterator[dict[str | None, Json]]:
        """As stock gives them: the first line has the names, and extra cells go under null."""
        rows, nulls = self.rows(), self.nulls
        names = next(rows, [])
        self.check_header(names)
        self._check_repeats(names)
        for row in filter(None, rows):
            record: dict[str | None, Json] = dict(zip(names, row))  # noqa: B905
            if len(row) > len(names):
                record[None] = row[len(names) :]
                self._warn_of_long_row(len(row), len(names))
            elif len(row) < len(names):
                record |= dict.fromkeys(names[len(row) :])
            yield {k: None if v in nulls else v for k, v in record.items()} if nulls else record

    def check_header(self, names: list[str]) -> None:
        self.check_delimiter(names)
        # An unnamed first column is a row's index, and an unnamed last one a trailing separator.
        if len(names) > 1 and not (any(names[1:]) and all(names[1:-1])):
            message = "The first line of the CSV leaves columns without a name."
            self._report.warn("title", f"{message} {_UNDER_A_TITLE}")
        elif len(names) > 1 and all(name.startswith(" ") for name in names[1:]):
            message = "The CSV has a space after each separator, which stays in names and values."
            self._report.warn("spaces", message)

    def check_delimiter(self, row: list[str]) -> None:
        if len(row) == 1 and (found := [sign for sign in _SEPARATORS if sign in row[0]]):
            self._report.warn(
                "delimiter",
                f"The first line of the CSV is one cell that holds {_SEPARATORS[found[0]]}. If "
                "that is what separates its columns, set delimiter on the CsvDecoder.",
            )

    def _check_repeats(self, names: list[str]) -> None:
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            self._report.warn(
                "repeated column",
                f"The CSV header repeats the name {quote(repeated[0])}, so only the last such "
                "column is kept. To keep each, use a TableExtractor with on_repeated_name.",
            )

    def _warn_of_long_row(self, cells: int, names: int) -> None:
        self._report.warn(
            "long row",
            f"Line {self._reader.line_num} of the CSV has {counted(cells, 'cell')}, but its header "
            f"has {names}, so the rest have no name. {_UNDER_A_TITLE}",
        )

    def _end(self) -> Iterator[str]:
        self._has_ended = True
        yield from ()


def _open_quote(last_whole_line: int) -> ExtractionError:
    return cut_short(f"a quote in the CSV row from line {last_whole_line + 1} never closes")
