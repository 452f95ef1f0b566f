"""The formats that the CDK's parsers read from a stream of bytes, each with its faults noticed."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

import requests
from airbyte_cdk.sources.declarative.decoders import composite_raw_decoder as stock
from urllib3.exceptions import ProtocolError

from .. import adapter
from ..known_code import may_decode_for
from ..messages import counted
from ..values import Json, copy_json
from .csv_body import CsvFile
from .faults import BodyReport, Digest, cut_short, encoding_of, is_html, malformed
from .whole_bodies import ends_early, json_value, note_failure, refuse_if_too_deep

Documents = Iterator[Json]
# Takes the bytes, the charset that was named, and the report to fill.
FileReader = Callable[[Any, str | None, BodyReport], Documents]
# Of a body without the list at items_path: the bytes kept in memory, and the JSON events described.
_BYTES_KEPT, _EVENTS_KEPT = 2**20, 100_000
_CHUNK = 32 * 1024
_GZIP = b"\x1f\x8b"
# A gzipped file may be gzipped again for transport.
_MOST_GZIP_LAYERS = 2
_MOST_READ_AHEAD = 16 * 2**20


class _File(NamedTuple):
    data: io.BufferedReader
    encoding: str
    # Stock's parser, for its settings, and those of them that the manifest sets on a CsvDecoder.
    parser: Any
    options_set: frozenset[str]
    report: BodyReport


def reader_for(parser: Any, csv_as_files: bool, options_set: frozenset[str]) -> FileReader | None:
    """None for a parser that we do not know. Gzip is known by its first bytes, under any parser."""
    while type(parser) is stock.GzipParser and may_decode_for(parser, "GzipParser"):
        parser = parser.inner_parser
    name = type(parser).__name__
    is_stocks = name in _FORMATS and type(parser).__module__ == stock.__name__
    if not (is_stocks and may_decode_for(parser, name)):
        return None
    read_format = _csv_file if csv_as_files and name == "CsvParser" else _FORMATS[name]

    def read(source: Any, charset: str | None, report: BodyReport) -> Documents:
        configured = codecs.lookup(parser.encoding or "utf-8").name
        try:
            data = plain_bytes(source)
            encoding = encoding_of(data.peek(1), None if "encoding" in options_set else charset)
            if configured != "utf-8" and encoding != "utf-8-sig":
                encoding = configured
            yield from read_format(_File(data, encoding, parser, options_set, report))
        except EOFError:
            raise cut_short("its gzip data ends early") from None

    return read


def plain_bytes(source: Any) -> Any:
    data: Any = io.BufferedReader(source, _CHUNK)
    for _ in range(_MOST_GZIP_LAYERS):
        if data.peek(len(_GZIP)).startswith(_GZIP):
            data = io.BufferedReader(gzip.GzipFile(fileobj=data), _CHUNK)
    return data


def reads_csv(decoder: object) -> bool:
    parser = getattr(decoder, "parser", None)
    while isinstance(parser, stock.GzipParser):
        parser = parser.inner_parser
    return isinstance(parser, stock.CsvParser)


def _json(file: _File) -> Documents:
    content = file.data.read()
    try:
        value = json_value(content, file.encoding)
    except (ValueError, RecursionError) as error:
        note_failure(content, file.encoding, error, file.report, can_be_cut=True)
    else:
        yield from value if isinstance(value, list) else [value]


def _json_lines(file: _File) -> Documents:
    report, encoding = file.report, file.encoding
    # The number of a line that ends early. It is only a bad line if another follows.
    unfinished = 0
    # In UTF-16, a newline is more than its one byte.
    for number, line in enumerate(_as_utf8(file) if encoding.startswith("utf-") else file.data, 1):
        if line.isspace():
            continue
        if unfinished:
            report.note_skipped_line(unfinished)
            unfinished = 0
        try:
            value = json_value(line, encoding)
        except (ValueError, RecursionError) as error:
            refuse_if_too_deep(error)
            if ends_early(line, encoding_of(line, encoding)):
                unfinished = number
            elif isinstance(error, UnicodeDecodeError):
                raise malformed(f"line {number} is not {error.encoding.upper()}") from None
            else:
                report.note_skipped_line(number)
        else:
            yield value
    if unfinished:
        raise cut_short(f"its JSONL ends early, in line {unfinished}")


def _as_utf8(file: _File) -> Any:
    is_utf8 = file.encoding == "utf-8"
    return file.data if is_utf8 else codecs.EncodedFile(file.data, "utf-8", file.encoding)


def _json_items(file: _File) -> Documents:
    import ijson  # Only the CDKs that have this decoder install it.

    start, count = file.data.peek(1).decode(file.encoding, "ignore").lstrip()[:1], 0
    if not start:
        return
    utf8, path = _as_utf8(file), file.parser.items_path
    # The bytes before the first item, to find out why there is none.
    with SpooledTemporaryFile(_BYTES_KEPT) as before:

        def read(size: int) -> bytes:
            chunk: bytes = utf8.read(size) if size else b""
            before.write(b"" if count else chunk)
            return chunk

        try:
            # Asked for floats, ijson refuses an integer past 64 bits.
            for item in ijson.items(SimpleNamespace(read=read), f"{path}.item"):
                count += 1
                yield copy_json(item, copy_other=float)  # The other values are Decimals.
        except ijson.JSONError as error:
            _note_items_failure(start, count, error, file.report)
        else:
            if not count:
                _note_no_items(before, path, file.report)


def _note_items_failure(start: str, count: int, error: Exception, report: BodyReport) -> None:
    if start not in "{[":
        report.note_unreadable("JSON", "it looks like HTML or XML" if start == "<" else "text")
    elif re.search("premature EOF|Incomplete JSON", str(error)):
        raise cut_short(f"its JSON ends early, after {counted(count, 'item')}") from None
    else:
        raise malformed(f"its JSON fails after {counted(count, 'item')}") from None


def _note_no_items(body: IO[bytes], items_path: str, report: BodyReport) -> None:
    import ijson

    body.seek(0)
    events = list(islice((event for at, event, _ in ijson.parse(body) if at == items_path), 2))
    if events == ["start_map", "map_key"]:
        report.note_unreadable("a list", "items_path leads to an object")
    elif not events:
        body.seek(0)
        start = ijson.ObjectBuilder()
        for _, event, value in islice(ijson.parse(body), _EVENTS_KEPT):
            start.event(event, value)
        report.items_miss = items_path, start.value


def _csv_file(file: _File) -> Iterator[CsvFile]:
    file.report.is_csv, delimiter = True, adapter.csv_delimiter(file.parser)
    if is_html(file.data.peek(1).removeprefix(codecs.BOM_UTF8)):
        file.report.note_unreadable("CSV", "it is an HTML page")
        return
    chosen = delimiter if delimiter != "," or "delimiter" in file.options_set else None
    nulls = tuple(file.parser.set_values_to_none or ())
    yield CsvFile(io.TextIOWrapper(file.data, file.encoding), file.report, chosen, nulls)


def _csv(file: _File) -> Documents:
    return chain.from_iterable(each.records() for each in _csv_file(file))


_FORMATS: dict[str, Callable[[_File], Documents]] = {
    "CsvParser": _csv,
    "JsonItemsParser": _json_items,
    "JsonLineParser": _json_lines,
    "JsonParser": _json,
}


class ResponseBytes(io.RawIOBase):
    """A response's body, buffered or not. `digest` stands for what has been read of it."""

    def __init__(self, response: requests.Response) -> None:
        self.digest, self._pending = (0, 0), memoryview(b"")
        if adapter.is_buffered(response):
            self._chunks = iter([response.content or b""])
        elif response.headers.get("Content-Encoding", "gzip").lower() in ("gzip", "x-gzip"):
            # urllib3 would unzip this too, but does not notice when the data is cut short.
            self._chunks = iter(partial(response.raw.read, _CHUNK), b"")
        else:
            self._chunks = response.iter_content(_CHUNK)

    def has_digest(self, digest: Digest) -> bool:
        """Reads ahead to find out. A body that is too large to hold counts as another one."""
        chunks = []
        while self.digest[0] <= digest[0] <= _MOST_READ_AHEAD and (chunk := self._next_chunk()):
            chunks.append(chunk)
        self._pending = memoryview(b"".join(chunks))
        return self.digest == digest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._pending = self._pending or memoryview(self._next_chunk())
        part, self._pending = self._pending[: len(buffer)], self._pending[len(buffer) :]
        buffer[: len(part)] = part
        return len(part)

    def _next_chunk(self) -> bytes:
        size, checksum = self.digest
        try:
            chunk = next(self._chunks, b"")
        except (ProtocolError, requests.exceptions.ChunkedEncodingError):
            raise cut_short(f"the connection closed after {size} bytes") from None
        self.digest = size + len(chunk), zlib.crc32(chunk, checksum)
        return chunk
