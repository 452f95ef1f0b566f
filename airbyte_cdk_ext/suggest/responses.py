"""A response, its format, and running a real decoder or extractor on it."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder

from ..cdk.factory import ModelToComponentFactory
from ..cdk.offline import KeptWarnings, build_decoder, decoder_definition, response_of
from ..manifest.schema_errors import node_problems
from ..runtime.adapter import is_xml
from ..runtime.building.builder import Builder
from ..runtime.building.definitions import Node
from ..runtime.component import BuildContext
from ..runtime.decoding.decoders import documents_of, is_plain_json, is_streaming
from ..runtime.decoding.faults import BodyReport
from ..runtime.decoding.whole_bodies import read_json
from ..runtime.losses import Role
from ..runtime.messages import ExtractionError
from ..runtime.values import Json, JsonObject
from .writing import plain

# For each decoder: the extensions of its files, and the endings of its Content-Type.
_FORMATS = {
    "JsonlDecoder": ((".jsonl", ".ndjson"), ("ndjson", "jsonl", "jsonlines")),
    "JsonDecoder": ((), ("json",)),
    "XmlDecoder": ((".xml",), ("xml",)),
    "CsvDecoder": ((".csv", ".tsv"), ("csv", "tab-separated-values")),
    "GzipDecoder": ((".gz",), ("gzip",)),
    "ZipfileDecoder": ((".zip",), ("zip",)),
}
_DECODERS_BY_EXTENSION = {end: name for name, (ends, _) in _FORMATS.items() for end in ends}
# These describe a body as it was sent. We hold it as it is once it has arrived.
TRANSPORT_HEADERS = ("content-length", "content-encoding", "transfer-encoding")
_ARCHIVES = ("GzipDecoder", "ZipfileDecoder")
_LIKELY_CAUSES = {
    400: "The API does not accept the request. Check its parameters and its body.",
    401: "The API needs credentials, or does not accept these. Give them with --header or --user.",
    403: "The credentials are missing, or do not allow this request.",
    404: "Check the URL. Some APIs also send this status when the credentials are missing.",
    405: "The API wants another method. --data makes the request a POST.",
    429: "The API's limit on requests has been reached. Try again later.",
}


class CannotSuggest(Exception):
    """Its message says why, and what to do."""


class NothingToRead(CannotSuggest):
    def __init__(self, why: str) -> None:
        super().__init__(f"The response has nothing to read. {why}")


class NotFound(CannotSuggest):
    pass


class Unreadable(CannotSuggest):
    """A body that its decoder cannot read to the end."""


class Response(NamedTuple):
    status: int
    # A name is found in any letter case.
    headers: Mapping[str, str]
    body: bytes
    # The request that got it, after any redirects. None for a saved response.
    request: requests.PreparedRequest | None = None
    is_redirected: bool = False
    # The decoded body, once a BodyFormat has decoded it.
    document: Json = None

    def replayed(self) -> requests.Response:
        """A new object each time, since a body can be streamed only once."""
        return response_of(self.body, self.headers)


def refusal_of(status: int) -> str | None:
    """What to tell the user of a status that is not a success."""
    if 200 <= status < 300:
        return None
    other = "The server has a fault. Try again later." if status >= 500 else "Check the request."
    return f"The response has status {status}. {_LIKELY_CAUSES.get(status, other)}"


def decoder_for(name: str | None, response: Response, file_name: str) -> JsonObject:
    """The decoder that is named, or else that of the Content-Type or of the extension."""
    content_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    by_type = (each for each, (_, endings) in _FORMATS.items() if content_type.endswith(endings))
    suffixes = PurePath(file_name).suffixes[-2:]
    by_extension = [_DECODERS_BY_EXTENSION.get(each.lower()) for each in suffixes] or [None]
    is_archive = by_extension[-1] in _ARCHIVES and response.body.startswith((b"\x1f\x8b", b"PK"))
    name = name or (None if is_archive else next(by_type, None)) or by_extension[-1]
    inner = next((each for each in by_extension if each and each not in _ARCHIVES), "JsonDecoder")
    inside = {"decoder": {"type": inner}} if name in _ARCHIVES else {}
    return {**decoder_definition({"type": name or "JsonDecoder"}), **inside}


def decode(
    response: Response, decoder: Decoder, noun: str, most_documents: int | None = None
) -> Json:
    """The one document, or else a list of them. All is decoded, to refuse a broken body."""
    report = BodyReport()
    try:
        read = read_json if is_plain_json(decoder) else partial(documents_of, decoder)
        documents = iter(read(response.replayed(), report))
        kept = list(islice(documents, most_documents))
        deque(documents, maxlen=0)
    except ExtractionError as error:
        is_worth_repeating = noun == "file" and "too deeply" not in str(error)
        raise Unreadable(f"{error} Save it again." if is_worth_repeating else str(error)) from None
    except Exception as error:
        # Only the error's type, since a decoder's own text may quote the body.
        cause = f"The stream's decoder cannot read the {noun} ({type(error).__name__})."
        raise Unreadable(f"{cause} It may be cut short.") from error
    if report.unreadable:
        remedy = "Check the decoder: a stream has its own, and otherwise --decoder names one."
        raise Unreadable(f"The {noun} {report.unreadable}. {remedy}")
    if any(type(each) is dict and None in each for each in kept):
        raise Unreadable(
            f"A row of the {noun} has more cells than its header. If a title of several cells "
            "stands above the header, write a TableExtractor with header_contains."
        )
    if report.skipped_lines:
        raise Unreadable(f"Line {report.first_skipped_line} is not JSON.")
    is_one = len(kept) == 1 and not report.is_array and (report.is_json or is_xml(decoder))
    return kept[0] if is_one else kept


@dataclass(frozen=True)
class BodyFormat:
    """The decoder of the API's responses."""

    definition: JsonObject
    # What messages call a body: "file" or "response".
    noun: str
    # By body, so that no body is decoded twice.
    _documents: dict[bytes, Json] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The type of the decoder, or of the decoder inside an archive."""
        return str(self.definition.get("decoder", self.definition)["type"])

    @cached_property
    def decoder(self) -> Decoder:
        return build_decoder(ModelToComponentFactory(), self.definition, {})

    @property
    def is_streaming(self) -> bool:
        return is_streaming(self.decoder)

    @property
    def is_json(self) -> bool:
        return self.definition == {"type": "JsonDecoder"}

    def can_page(self, paginator: JsonObject) -> bool:
        """A paginator's templates can read only JSON, gzipped JSON and XML."""
        is_zip = self.definition["type"] == "ZipfileDecoder"
        is_readable = self.name in ("JsonDecoder", "XmlDecoder") and not is_zip
        return is_readable or "response" not in str(paginator)

    def retriever_fields(self) -> JsonObject:
        return {} if self.is_json else {"decoder": self.definition}

    def decoded(self, response: Response) -> Response:
        if response.body not in self._documents:
            self._documents[response.body] = decode(response, self.decoder, self.noun)
        return response._replace(document=self._documents[response.body])

    def records(
        self, extractor: JsonObject, response: Response, warnings: KeptWarnings
    ) -> Iterator[Json]:
        """What a sync would get from one response."""
        definition, context = plain(extractor), BuildContext(warnings, Role.stream)
        builder = Builder({}, context, self.decoder, explain=node_problems)
        built = builder.build(Node((), definition, definition["type"]))
        return (each for each in built.extract_records(response.replayed()) if each is not None)
