"""The CDK's decoders, made to notice a broken body and to keep text and numbers as they came."""

import io
import zipfile
from abc import abstractmethod
from collections.abc import Generator, Iterable
from typing import Any

import requests
from airbyte_cdk.sources.declarative import decoders as stock

from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.context import Warnings
from airbyte_cdk_ext.runtime.decoding.byte_streams import ResponseBytes
from airbyte_cdk_ext.runtime.decoding.faults import (
    BodyFaults,
    cut_short,
    is_html,
    is_success,
    named_charset,
)
from airbyte_cdk_ext.runtime.decoding.formats import reader_for
from airbyte_cdk_ext.runtime.decoding.json_body import read_json
from airbyte_cdk_ext.runtime.decoding.xml_body import read_xml
from airbyte_cdk_ext.runtime.errors import Problem
from airbyte_cdk_ext.runtime.known_code import may_decode_for
from airbyte_cdk_ext.runtime.options import is_overridden
from airbyte_cdk_ext.runtime.page import state_of

STREAMING_GUARD = Problem(
    headline="CombinedExtractor is not supported with a streaming decoder.",
    cause=(
        "A streamed response can be read only once, so every branch after the first would find it "
        "empty. CsvDecoder, JsonlDecoder, JsonItemsDecoder, GzipDecoder and IterableDecoder stream."
    ),
    remedy="Use one extractor, or a decoder that buffers: JsonDecoder, XmlDecoder, ZipfileDecoder.",
)


class JsonDecoder(stock.JsonDecoder):
    def decode(self, response: requests.Response) -> Generator[Any, None, None]:
        if adapter.has_default_parser(self):
            yield from read_json(response, BodyFaults()).documents or [{}]
        else:
            yield from super().decode(response)

    def __eq__(self, other: object) -> bool:
        return type(other) in (type(self), stock.JsonDecoder)


class _CheckedDecoder(stock.Decoder):
    """Our extractors call `documents`, and report the faults as `on_missing_path` says."""

    warnings: Warnings

    @abstractmethod
    def documents(self, response: requests.Response, faults: BodyFaults) -> Iterable[Any]: ...

    def decode(self, response: requests.Response) -> Generator[Any, None, None]:
        faults = BodyFaults()
        yield from self.checked_documents(response, faults)
        # Unless an extractor has been here first, as when a paginator decodes.
        for key, message in faults.descriptions() if state_of(response).warnings is None else ():
            self.warnings.once(key, message)

    def checked_documents(self, response: requests.Response, faults: BodyFaults) -> Iterable[Any]:
        name, ours = type(self).__name__, ("warnings", "streams_in_production", "decode")
        if is_success(response) and may_decode_for(self, name, ours):
            return self.documents(response, faults)
        return self._as_stock(response)

    def _as_stock(self, response: requests.Response) -> Iterable[Any]:
        return super().decode(response)  # type: ignore[safe-super]


class XmlDecoder(_CheckedDecoder, stock.XmlDecoder):
    def documents(self, response: requests.Response, faults: BodyFaults) -> Iterable[Any]:
        return [read_xml(response, faults)]


class CompositeRawDecoder(_CheckedDecoder, stock.CompositeRawDecoder):
    # True also where the Connector Builder buffers it.
    streams_in_production: bool

    def documents(self, response: requests.Response, faults: BodyFaults) -> Iterable[Any]:
        read = reader_for(adapter.parser_for(self, response))
        if read is None:
            yield from self._as_stock(response)
            return
        body = ResponseBytes(response)
        yield from read(body, named_charset(response), faults)
        if not adapter.is_buffered(response):
            state_of(response).streamed_digest = body.digest
            response.raw.close()


class ZipfileDecoder(_CheckedDecoder, stock.ZipfileDecoder):
    def documents(self, response: requests.Response, faults: BodyFaults) -> Iterable[Any]:
        read, content = reader_for(self.parser), response.content
        if read is None:
            yield from self._as_stock(response)
        elif zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                for name in archive.namelist():
                    yield from read(archive.open(name), None, faults)
        elif content.startswith(b"PK"):
            raise cut_short(f"its zip archive ends early, after {len(content)} bytes")
        elif content:
            why = "it is an HTML page" if is_html(content) else "it does not start as one"
            faults.note_unreadable("a zip archive", why)


_CHECKED: dict[type, type] = {
    stock.XmlDecoder: XmlDecoder,
    stock.ZipfileDecoder: ZipfileDecoder,
}
_DECODE: dict[type, object] = {cls: cls.decode for cls in (JsonDecoder, stock.JsonDecoder)}


def checked(decoder: Any, warnings: Warnings, streams_in_production: bool = False) -> Any:
    """Ours in place of one of the CDK's own decoders. Any other comes back as it is."""
    if type(decoder) is stock.JsonDecoder:
        return adapter.recast(decoder, JsonDecoder)
    if type(decoder) is stock.CompositeRawDecoder:
        state = {"warnings": warnings, "streams_in_production": streams_in_production}
        return adapter.recast(decoder, CompositeRawDecoder, **state)
    ours = _CHECKED.get(type(decoder))
    return adapter.recast(decoder, ours, warnings=warnings) if ours else decoder


def documents_of(decoder: Any, response: requests.Response, faults: BodyFaults) -> Iterable[Any]:
    if isinstance(decoder, _CheckedDecoder) and "decode" not in vars(decoder):
        return decoder.checked_documents(response, faults)
    documents: Iterable[Any] = decoder.decode(response)
    return documents


def is_plain_json(decoder: Any) -> bool:
    original = _DECODE.get(type(decoder))
    return (
        original is not None
        and not is_overridden(decoder, "decode", original)
        and adapter.has_default_parser(decoder)
    )


def is_checked(decoder: object) -> bool:
    """Whether we decode for it, so that nothing else holds on to the documents."""
    if isinstance(decoder, _CheckedDecoder):
        return "decode" not in vars(decoder)
    return is_plain_json(decoder)


def is_xml(decoder: object) -> bool:
    return isinstance(unwrapped(decoder), stock.XmlDecoder)


def streams(decoder: object) -> bool:
    """Whether a response can be read only once, here or when the connector is published."""
    inner = unwrapped(decoder)
    if isinstance(inner, CompositeRawDecoder) and inner.streams_in_production:
        return True
    return isinstance(inner, stock.Decoder) and inner.is_stream_response()


def unwrapped(decoder: Any) -> Any:
    return decoder.decoder if isinstance(decoder, stock.PaginationDecoderDecorator) else decoder
