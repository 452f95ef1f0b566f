"""The formats that the CDK's parsers read from a stream of bytes, each with its faults noticed."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import Any

from airbyte_cdk.sources.declarative.decoders import composite_raw_decoder as stock

from ..support import Json, counted, with_numbers_changed
from ..support.known_code import may_decode_for
from .byte_streams import plain_bytes
from .csv_body import CsvFile
from .faults import BodyReport, cut_short, is_html, malformed
from .json_body import encoding_of, ends_early, json_value, note_failure, refuse_if_too_deep

Documents = Iterator[Json]
# Takes stock's parser for its settings, the bytes, the charset that was named, and the faults.
Format = Callable[[Any, io.BufferedReader, str | None, BodyReport], Documents]
FileReader = Callable[[Any, str | None, BodyReport], Documents]


def reader_for(parser: Any, csv_as_files: bool) -> FileReader | None:
    """None for a parser that we do not know.

    Gzip is recognised by its first bytes, with or without a GzipParser.
    """
    while type(parser) is stock.GzipParser and may_decode_for(parser, "GzipParser"):
        parser = parser.inner_parser
    name = type(parser).__name__
    is_stocks = name in _FORMATS and type(parser).__module__ == stock.__name__
    if not (is_stocks and may_decode_for(parser, name)):
        return None
    return partial(
        _read, _csv_file if csv_as_files and name == "CsvParser" else _FORMATS[name], parser
    )


def reads_csv(decoder: object) -> bool:
    parser = getattr(decoder, "parser", None)
    while isinstance(parser, stock.GzipParser):
        parser = parser.inner_parser
    return isinstance(parser, stock.CsvParser)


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
    charset = encoding_of(content, charset)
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
            refuse_if_too_deep(error)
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

    charset = encoding_of(data.peek(1), charset)
    start, count = data.peek(1).lstrip(b"\xff\xfe\0 \t\r\n")[:1], 0
    if not start:
        return
    utf8 = data if charset in (None, "utf-8") else codecs.EncodedFile(data, "utf-8", charset)
    try:
        # Asked for floats, ijson refuses an integer past 64 bits.
        for item in ijson.items(utf8, f"{parser.items_path}.item"):
            count += 1
            yield with_numbers_changed(item, Decimal, float)
    except ijson.JSONError as error:
        if start not in b"{[":
            report.note_unreadable("JSON", "it looks like HTML or XML" if start == b"<" else "text")
        elif re.search("premature EOF|Incomplete JSON", str(error)):
            raise cut_short(f"its JSON ends early, after {counted(count, 'item')}") from None
        else:
            raise malformed(f"its JSON fails after {counted(count, 'item')}") from None


def _csv_file(
    parser: Any, data: io.BufferedReader, charset: str | None, report: BodyReport
) -> Iterator[CsvFile]:
    if is_html(data.peek(1)):
        report.note_unreadable("CSV", "it is an HTML page")
    else:
        yield CsvFile(parser, data, report)


def _csv(
    parser: Any, data: io.BufferedReader, charset: str | None, report: BodyReport
) -> Documents:
    return chain.from_iterable(file.records() for file in _csv_file(parser, data, charset, report))


_FORMATS: dict[str, Format] = {
    "CsvParser": _csv,
    "JsonItemsParser": _json_items,
    "JsonLineParser": _json_lines,
    "JsonParser": _json,
}
