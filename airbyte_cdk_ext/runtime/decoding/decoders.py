"""The CDK's decoders, made to notice a broken body and to keep text and numbers as they came."""

import io
import zipfile
from collections.abc import Callable, Generator, Iterable
from typing import Any

import requests
from airbyte_cdk.sources.declarative import decoders as stock
from airbyte_cdk.sources.declarative.decoders import Decoder

from .. import adapter
from ..adapter import unwrapped
from ..known_code import may_decode_for
from ..values import BORROWED, OWNED, Json, Ownership
from .faults import BodyReport, cut_short, is_html, is_success, named_charset
from .formats import Documents, FileReader, ResponseBytes, reader_for
from .whole_bodies import read_json, read_xml

OnRead = Callable[[requests.Response, BodyReport], None]
_OUR_ATTRIBUTES = ("on_read", "streams_in_production", "csv_options_set", "decode")


class JsonDecoder(stock.JsonDecoder):
    def decode(self, response: requests.Response) -> Generator[Json, None, None]:
        if adapter.has_default_parser(self):
            yield from read_json(response, BodyReport()) or [{}]
        else:
            yield from super().decode(response)

    def __eq__(self, other: object) -> bool:
        return type(other) in (type(self), stock.JsonDecoder)


class _CheckedDecoder(stock.Decoder):
    """A mixin that notices a broken body. Our extractors call `checked`, and report the faults."""

    # Called after code other than our extractors has used this decoder on a body.
    on_read: OnRead
    # The fields that the manifest sets on a CsvDecoder, this one or one inside it.
    csv_options_set: frozenset[str]
    # Whether the decoder streams in a real sync. The Connector Builder buffers it in a test read.
    streams_in_production: bool

    def decode(self, response: requests.Response) -> Generator[Json, None, None]:
        yield from self.checked(response, report := BodyReport(), as_files=False)
        self.on_read(response, report)

    def checked(self, response: requests.Response, report: BodyReport, as_files: bool) -> Documents:
        if is_success(response) and may_decode_for(self, type(self).__name__, _OUR_ATTRIBUTES):
            if isinstance(self, stock.XmlDecoder):
                return iter([read_xml(response, report)])
            parser = adapter.parser_for(self, response)
            if read := reader_for(parser, as_files, self.csv_options_set):
                unpack = _unzipped if isinstance(self, stock.ZipfileDecoder) else _streamed
                return unpack(read, response, report)
        return super().decode(response)  # type: ignore[safe-super]


def _streamed(read: FileReader, response: requests.Response, report: BodyReport) -> Documents:
    body = ResponseBytes(response)
    report.is_repeat = report.previous is not None and body.has_digest(report.previous)
    if not report.is_repeat:
        yield from read(body, named_charset(response), report)
    if not adapter.is_buffered(response):
        report.digest = body.digest
        response.raw.close()


def _unzipped(read: FileReader, response: requests.Response, report: BodyReport) -> Documents:
    if zipfile.is_zipfile(io.BytesIO(content := response.content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from read(archive.open(name), None, report)
    elif content.startswith(b"PK"):
        raise cut_short(f"its zip archive ends early, after {len(content)} bytes")
    elif content:
        why = "it is an HTML page" if is_html(content) else "it does not start as one"
        report.note_unreadable("a zip archive", why)


def our_version_of(decoder: Decoder, on_read: OnRead, streams: bool, model: object) -> Decoder:
    """`streams` is about a real sync. `model` is the CDK's model of the decoder, if it is known."""
    if type(decoder) is stock.JsonDecoder:
        return adapter.recast(decoder, JsonDecoder)
    if type(decoder) not in (stock.XmlDecoder, stock.CompositeRawDecoder, stock.ZipfileDecoder):
        return decoder
    options_set = adapter.csv_options_set(model) or frozenset()
    state = {"on_read": on_read, "csv_options_set": options_set, "streams_in_production": streams}
    return adapter.with_mixin(decoder, _CheckedDecoder, **state)


def documents_of(
    decoder: Decoder, response: requests.Response, report: BodyReport, csv_as_files: bool = False
) -> Iterable[Json]:
    """With `csv_as_files`, a file of CSV is one document, a CsvFile, to be read before the next."""
    if isinstance(decoder, _CheckedDecoder) and "decode" not in vars(decoder):
        return decoder.checked(response, report, csv_as_files)
    return decoder.decode(response)


def is_plain_json(decoder: Any) -> bool:
    return type(decoder) in (JsonDecoder, stock.JsonDecoder) and adapter.has_default_parser(decoder)


def ownership_of_documents(decoder: object) -> Ownership:
    """OWNED when our own code decodes the body. A user's decoder may keep what it yields."""
    if isinstance(decoder, _CheckedDecoder):
        return OWNED.unless("decode" in vars(decoder))
    return OWNED if is_plain_json(decoder) else BORROWED


def is_streaming(decoder: object) -> bool:
    """Whether a response can be read only once, here or when the connector is published."""
    inner = unwrapped(decoder)
    if isinstance(inner, stock.CompositeRawDecoder) and vars(inner).get("streams_in_production"):
        return True
    return isinstance(inner, stock.Decoder) and inner.is_stream_response()
