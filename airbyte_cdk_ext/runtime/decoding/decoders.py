"""The CDK's decoders, made to notice a broken body and to keep text and numbers as they came."""

import io
import zipfile
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

import requests
from airbyte_cdk.sources.declarative import decoders as stock
from airbyte_cdk.sources.declarative.decoders import Decoder

from .. import adapter
from ..known_code import may_decode_for
from ..support import BORROWED, OWNED, Json, Ownership, Problem, unwrapped
from .faults import BodyReport, cut_short, is_html, is_success, named_charset
from .formats import FileReader, ResponseBytes, reader_for
from .whole_bodies import read_json, read_xml

OnRead = Callable[[requests.Response, BodyReport], None]
_OUR_ATTRIBUTES = ("on_read", "streams_in_production", "csv_options_set", "decode")

STREAMING_GUARD = Problem(
    headline="CombinedExtractor is not supported with a streaming decoder.",
    cause=(
        "A streamed response can be read only once, so every branch after the first would find it "
        "empty. CsvDecoder, JsonlDecoder, JsonItemsDecoder, GzipDecoder and IterableDecoder stream."
    ),
    remedy="Use one extractor, or a decoder that buffers: JsonDecoder, XmlDecoder, ZipfileDecoder.",
)


class JsonDecoder(stock.JsonDecoder):
    def decode(self, response: requests.Response) -> Generator[Json, None, None]:
        if adapter.has_default_parser(self):
            yield from read_json(response, BodyReport()) or [{}]
        else:
            yield from super().decode(response)

    def __eq__(self, other: object) -> bool:
        return type(other) in (type(self), stock.JsonDecoder)


class _CheckedDecoder(stock.Decoder):
    """A decoder that notices a broken body.

    Our extractors call `checked_documents`, and report the faults as `on_missing_path` says.
    """

    # Called after code other than our extractors has used this decoder on a body.
    on_read: OnRead
    # The fields that the manifest sets on a CsvDecoder, this one or one inside it.
    csv_options_set: frozenset[str]

    @abstractmethod
    def documents(
        self, response: requests.Response, report: BodyReport, csv_as_files: bool
    ) -> Iterable[Json] | None:
        """None when its parser is not one that we know."""

    def decode(self, response: requests.Response) -> Generator[Json, None, None]:
        report = BodyReport()
        yield from self.checked_documents(response, report, False)
        self.on_read(response, report)

    def checked_documents(
        self, response: requests.Response, report: BodyReport, csv_as_files: bool
    ) -> Iterable[Json]:
        name, ours = type(self).__name__, _OUR_ATTRIBUTES
        is_known = is_success(response) and may_decode_for(self, name, ours)
        documents = self.documents(response, report, csv_as_files) if is_known else None
        return super().decode(response) if documents is None else documents  # type: ignore[safe-super]


class XmlDecoder(_CheckedDecoder, stock.XmlDecoder):
    def documents(
        self, response: requests.Response, report: BodyReport, csv_as_files: bool
    ) -> Iterable[Json]:
        return [read_xml(response, report)]


class CompositeRawDecoder(_CheckedDecoder, stock.CompositeRawDecoder):
    # Whether the decoder streams in a real sync. The Connector Builder buffers it in a test read.
    streams_in_production: bool

    def documents(
        self, response: requests.Response, report: BodyReport, csv_as_files: bool
    ) -> Iterable[Json] | None:
        read = reader_for(adapter.parser_for(self, response), csv_as_files, self.csv_options_set)
        return read and _streamed(read, response, report)


class ZipfileDecoder(_CheckedDecoder, stock.ZipfileDecoder):
    def documents(
        self, response: requests.Response, report: BodyReport, csv_as_files: bool
    ) -> Iterable[Json] | None:
        read = reader_for(self.parser, csv_as_files, self.csv_options_set)
        return read and _unzipped(read, response.content, report)


def _streamed(read: FileReader, response: requests.Response, report: BodyReport) -> Iterator[Json]:
    body = ResponseBytes(response)
    report.is_repeat = report.previous is not None and body.has_digest(report.previous)
    if not report.is_repeat:
        yield from read(body, named_charset(response), report)
    if not adapter.is_buffered(response):
        report.digest = body.digest
        response.raw.close()


def _unzipped(read: FileReader, content: bytes, report: BodyReport) -> Iterator[Json]:
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from read(archive.open(name), None, report)
    elif content.startswith(b"PK"):
        raise cut_short(f"its zip archive ends early, after {len(content)} bytes")
    elif content:
        why = "it is an HTML page" if is_html(content) else "it does not start as one"
        report.note_unreadable("a zip archive", why)


def our_version_of(
    decoder: Decoder, on_read: OnRead, streams_in_production: bool, model: object
) -> Decoder:
    """`model` is the CDK's model of the decoder, if it is known."""
    if type(decoder) is stock.JsonDecoder:
        return adapter.recast(decoder, JsonDecoder)
    state = {"on_read": on_read, "csv_options_set": adapter.csv_options_set(model) or frozenset()}
    if type(decoder) is stock.CompositeRawDecoder:
        return adapter.recast(
            decoder, CompositeRawDecoder, streams_in_production=streams_in_production, **state
        )
    ours = {stock.XmlDecoder: XmlDecoder, stock.ZipfileDecoder: ZipfileDecoder}.get(type(decoder))
    return adapter.recast(decoder, ours, **state) if ours else decoder


def documents_of(
    decoder: Decoder, response: requests.Response, report: BodyReport, csv_as_files: bool = False
) -> Iterable[Json]:
    """With `csv_as_files`, a file of CSV is one document, a CsvFile, to be read before the next."""
    if isinstance(decoder, _CheckedDecoder) and "decode" not in vars(decoder):
        return decoder.checked_documents(response, report, csv_as_files)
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
    if isinstance(inner, CompositeRawDecoder) and inner.streams_in_production:
        return True
    return isinstance(inner, stock.Decoder) and inner.is_stream_response()
