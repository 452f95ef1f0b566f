"""The formats that the CDK's parsers read from a stream of bytes, each with its faults noticed."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from airbyte_cdk.sources.declarative.decoders import composite_raw_decoder as stock

from ..support import ExtractionError, Json, adapter, counted, quote, with_numbers_changed
from ..support.known_code import may_decode_for
from .byte_streams import plain_bytes
from .faults import BodyReport, cut_short, is_html, malformed
from .json_body import ends_early, json_value, note_failure

Documents = Iterator[Json]
# Takes stock's parser for its settings, the bytes, the charset that was named, and the faults.
Format = Callable[[Any, io.BufferedReader, str | None, BodyReport], Documents]
FileReader = Callable[[Any, str | None, BodyReport], Documents]


def reader_for(parser: Any) -> FileReader | None:
    """None for a parser that we do not know. Gzip is told by the bytes, whatever holds it."""
    while type(parser) is stock.GzipParser and may_decode_for(parser, "GzipParser"):
        parser = parser.inner_parser
    name = type(parser).__name__
    is_stocks = name in _FORMATS and type(parser).__module__ == stock.__name__
    return (
        partial(_read, _FORMATS[name], parser)
        if is_stocks and may_decode_for(parser, name)
        else None
    )


def _read(
    read: Format, parser: Any, source: Any, charset: str | None, report: BodyReport
) -> Documents:
    configured = codecs.lookup(parser.encoding or "utf-8").name
    try:
        data = plain_bytes(source)
        yield from read(parser, data, charset if configured == "utf-8" else configured, report)
    except EOFError:
        raise cut_short("its gzip data ends early") from None


def _json(
    parser: Any, data: io.BufferedReader, charset: str | None, report: BodyReport
) -> Documents:
    content = data.read()
    try:
        value = json_value(content, charset)
    except (ValueError, RecursionError) as error:
        note_failure(content, charset, error, report, can_be_cut=True)
    else:
        yield from value if isinstance(value, list) else [value]


def _json_lines(
    parser: Any, data: io.BufferedReader, charset: str | None, report: BodyReport
) -> Documents:
    # The number of a line that ends early. It is only a bad line if another follows.
    unfinished = 0
    for number, line in enumerate(data, 1):
        if line.isspace():
            continue
        if unfinished:
            report.note_skipped_line(unfinished)
            unfinished = 0
        try:
            value = json_value(line, charset)
        except (ValueError, RecursionError) as error:
            if ends_early(line, charset):
                unfinished = number
            elif isinstance(error, UnicodeDecodeError):
                raise malformed(f"line {number} is not {error.encoding.upper()}") from None
            else:
                report.note_skipped_line(number)
        else:
            yield value
    if unfinished:
        raise cut_short(f"its JSONL ends early, in line {unfinished}")


def _json_items(
    parser: Any, data: io.BufferedReader, charset: str | None, report: BodyReport
) -> Documents:
    import ijson  # Only the CDKs that have this decoder install it.

    start, count = data.peek(1).lstrip()[:1], 0
    utf8 = data if charset in (None, "utf-8") else codecs.EncodedFile(data, "utf-8", charset)
    try:
        # Asked for floats, ijson refuses an integer past 64 bits.
        for item in ijson.items(utf8, f"{parser.items_path}.item") if start else ():
            count += 1
            yield with_numbers_changed(item, Decimal, float)
    except ijson.JSONError as error:
        if start not in b"{[":
            report.note_unreadable("JSON", "it looks like HTML or XML" if start == b"<" else "text")
        elif re.search("premature EOF|Incomplete JSON", str(error)):
            raise cut_short(f"its JSON ends early, after {counted(count, 'item')}") from None
        else:
            raise malformed(f"its JSON fails after {counted(count, 'item')}") from None


class _Lines:
    """Notes when it runs out. A CSV reader asks past the last line only inside an open quote."""

    def __init__(self, text: Iterator[str]) -> None:
        self.text, self.has_ended = text, False

    def __iter__(self) -> Iterator[str]:
        yield from self.text
        self.has_ended = True


def _csv(
    parser: Any, data: io.BufferedReader, charset: str | None, report: BodyReport
) -> Documents:
    if is_html(data.peek(1)):
        report.note_unreadable("CSV", "it is an HTML page")
        return
    lines = _Lines(io.TextIOWrapper(data, parser.encoding or "utf-8"))
    reader = csv.DictReader(iter(lines), delimiter=adapter.csv_delimiter(parser))
    try:
        yield from _csv_rows(reader, lines, parser.set_values_to_none, report)
    except UnicodeDecodeError as error:
        where = f"after line {reader.line_num}"
        if error.reason == "unexpected end of data":
            raise cut_short(f"its CSV ends inside a character, {where}") from None
        raise malformed(f"its CSV is not {error.encoding.upper()}, {where}") from None
    except csv.Error as error:
        # In a long body, an open quote meets the limit on a field's size before the end.
        if "field limit" in str(error) and not any('"' in x.replace('""', "") for x in lines.text):
            raise _open_quote(reader.line_num) from None
        raise malformed(f"its CSV fails after line {reader.line_num} ({error})") from None


def _csv_rows(reader: Any, lines: _Lines, nulls: list[str] | None, report: BodyReport) -> Documents:
    names = Counter(reader.fieldnames or ())
    if names and lines.has_ended:
        raise _open_quote(0)
    if repeated := [name for name, count in names.items() if count > 1]:
        report.warn(
            "repeated column",
            f"The CSV header repeats the name {quote(repeated[0])}, so only the last such column "
            "is kept. Ask the API for columns with names of their own.",
        )
    last_whole_line = reader.line_num
    for row in reader:
        if lines.has_ended:
            raise _open_quote(last_whole_line)
        last_whole_line = reader.line_num
        yield (
            {name: None if cell in nulls else cell for name, cell in row.items()} if nulls else row
        )


def _open_quote(last_whole_line: int) -> ExtractionError:
    return cut_short(f"a quote in the CSV row from line {last_whole_line + 1} never closes")


_FORMATS: dict[str, Format] = {
    "CsvParser": _csv,
    "JsonItemsParser": _json_items,
    "JsonLineParser": _json_lines,
    "JsonParser": _json,
}
