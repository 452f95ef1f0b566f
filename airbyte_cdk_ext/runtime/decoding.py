"""Reading a JSON body: once, and without passing a broken one off as empty."""

import codecs
import json
import re
from collections.abc import Generator
from typing import Any, NamedTuple

import orjson
import requests
from airbyte_cdk.models import FailureType
from airbyte_cdk.sources.declarative import decoders

from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.runtime.errors import ExtractionError, Problem
from airbyte_cdk_ext.runtime.options import is_overridden

_SHARED_BODY = "_airbyte_cdk_ext_body"
_STREAMS_IN_PRODUCTION = "_airbyte_cdk_ext_streams_in_production"
_WORDS = ("true", "false", "null", "NaN", "Infinity", "-Infinity")
_UNFINISHED_NUMBER = re.compile(r"(?<=\d)(\.|[eE][+-]?)\Z")
_UNFINISHED_ESCAPE = re.compile(r"\\?u[0-9a-fA-F]{0,4}(\\(u[0-9a-fA-F]{0,4})?)?\Z")

STREAMING_GUARD = Problem(
    headline="CombinedExtractor is not supported with a streaming decoder.",
    cause=(
        "A streamed response can be read only once, so every branch after the first would find it "
        "empty. CsvDecoder, JsonlDecoder, JsonItemsDecoder, GzipDecoder and IterableDecoder stream."
    ),
    remedy="Use one extractor, or a decoder that buffers: JsonDecoder, XmlDecoder, ZipfileDecoder.",
)


class Body(NamedTuple):
    # The elements of a top-level array, or else the one value.
    documents: list[Any]
    is_array: bool = False
    # Why the body is not JSON.
    unreadable: str | None = None


class JsonDecoder(decoders.JsonDecoder):
    """The stock decoder, except that a body cut short fails and a byte-order mark is ignored."""

    def decode(self, response: requests.Response) -> Generator[Any, None, None]:
        yield from read_json(response).documents or [{}]


_PLAIN_JSON = {cls: cls.decode for cls in (JsonDecoder, decoders.JsonDecoder)}


def is_plain_json(decoder: object) -> bool:
    original = _PLAIN_JSON.get(type(decoder))  # type: ignore[arg-type]
    return original is not None and not is_overridden(decoder, "decode", original)


def is_xml(decoder: object) -> bool:
    return isinstance(_unwrapped(decoder), decoders.XmlDecoder)


def streams(decoder: object) -> bool:
    """Whether a response can be read only once, here or when the connector is published."""
    inner = _unwrapped(decoder)
    return isinstance(inner, decoders.Decoder) and (
        inner.is_stream_response() or hasattr(inner, _STREAMS_IN_PRODUCTION)
    )


def mark_as_streaming(decoder: object) -> None:
    setattr(decoder, _STREAMS_IN_PRODUCTION, True)


def _unwrapped(decoder: object) -> object:
    return decoder.decoder if isinstance(decoder, decoders.PaginationDecoderDecorator) else decoder


def is_success(response: object) -> bool:
    # The CDK makes up responses that have no status, for embedded pages and file records.
    status = getattr(response, "status_code", None)
    return not isinstance(status, int) or 200 <= status < 300


def share_body(response: requests.Response) -> None:
    """Let the next reader's parse serve later ones. Only safe when nothing writes into it."""
    setattr(response, _SHARED_BODY, [])


def is_body_shared(response: requests.Response) -> bool:
    return _SHARED_BODY in vars(response)


def read_json(response: requests.Response) -> Body:
    shared = vars(response).get(_SHARED_BODY)
    if shared is None:
        return _parse(response)
    if not shared:
        shared.append(_parse(response))
    body: Body = shared[0]
    return body


def _parse(response: requests.Response) -> Body:
    content = response.content or b""
    if content.startswith(codecs.BOM_UTF8):
        content = content[len(codecs.BOM_UTF8) :]
        # Paginators that we did not build read the same response.
        versions.replace_body(response, content)
    try:
        return _as_body(orjson.loads(content))
    except orjson.JSONDecodeError:
        return _parse_leniently(content, is_success(response))


def _as_body(value: Any) -> Body:
    return Body(value, is_array=True) if isinstance(value, list) else Body([value] if value else [])


def _parse_leniently(content: bytes, is_success: bool) -> Body:
    """As in stock, the standard library gets a second try: it takes NaN and lone surrogates."""
    if not content.strip():
        return Body([])
    try:
        return _as_body(json.loads(content.decode()))
    except RecursionError:
        return Body([], unreadable="it is nested too deeply")
    except ValueError as error:
        if is_success and _ends_early(content):
            raise ExtractionError(
                f"The response was cut short: its JSON ends early, after {len(content)} bytes.",
                FailureType.transient_error,
            ) from None
        return Body([], unreadable=_why_unreadable(content, error))


def _ends_early(content: bytes) -> bool:
    try:
        # An incremental decoder holds back a last character that lacks some of its bytes.
        json.loads(codecs.getincrementaldecoder("utf-8")().decode(content).rstrip())
    except json.JSONDecodeError as error:
        return error.doc.lstrip()[:1] in ("{", "[", '"') and _failed_at_the_end(error)
    except (ValueError, RecursionError):
        pass
    return False


def _failed_at_the_end(error: json.JSONDecodeError) -> bool:
    rest = error.doc[error.pos :]
    if error.msg.startswith("Invalid \\u"):
        return bool(_UNFINISHED_ESCAPE.match(rest))
    if error.msg.startswith("Expecting value"):
        return any(word.startswith(rest) for word in _WORDS)
    return (
        not rest
        or error.msg.startswith("Unterminated string")
        or bool(_UNFINISHED_NUMBER.match(error.doc, error.pos))
    )


def _why_unreadable(content: bytes, error: ValueError) -> str:
    if content.lstrip().startswith(b"<"):
        return "it looks like HTML or XML"
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.lower()}, line {error.lineno}, column {error.colno}"
    return "it is not UTF-8" if isinstance(error, UnicodeError) else "a number is too long"
