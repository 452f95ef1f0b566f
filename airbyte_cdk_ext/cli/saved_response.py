"""A response that a person saved to a file, as the API would have sent it."""

import json
from collections import deque
from collections.abc import Iterable, Mapping
from itertools import islice

from airbyte_cdk.sources.declarative.decoders import Decoder

from ..cdk.offline import response_of
from ..manifest import files
from ..runtime.decoding.decoders import documents_of, is_plain_json, is_xml
from ..runtime.decoding.faults import BodyReport
from ..runtime.decoding.json_body import read_json
from ..runtime.support import ExtractionError, Json

_NOT_TEXT = ("GzipDecoder", "ZipfileDecoder", "CustomDecoder")
_DOCUMENTS_KEPT = 1000


def read_body(path: str, decoder: Mapping[str, Json]) -> bytes:
    body = files.read_bytes(path, files.MAX_DATA_BYTES)
    if decoder.get("type") in _NOT_TEXT or decoder.get("encoding", "utf-8") != "utf-8":
        return body
    if json.detect_encoding(body) in ("utf-8", "utf-8-sig"):
        return body
    # With a mark, which overrides whatever encoding an XML declaration still names.
    return files.as_text(body, path).encode("utf-8-sig")


def first_documents(path: str, body: bytes, decoder: Decoder) -> list[Json]:
    return _decoded(path, body, decoder, _DOCUMENTS_KEPT)[0]


def whole(path: str, body: bytes, decoder: Decoder) -> Json:
    """The body's one document, or else the list of them."""
    documents, report = _decoded(path, body, decoder, None)
    is_one = len(documents) == 1 and not report.is_array and (report.is_json or is_xml(decoder))
    return documents[0] if is_one else documents


def _decoded(
    path: str, body: bytes, decoder: Decoder, most: int | None
) -> tuple[list[Json], BodyReport]:
    """Decodes the whole body, to refuse one that the decoder cannot read to its end."""
    name, faults = files.name_of(path), BodyReport()
    try:
        documents = iter(_documents(body, decoder, faults))
        kept = list(islice(documents, most))
        deque(documents, maxlen=0)
    except ExtractionError as error:
        remedy = "" if "too deeply" in str(error) else " Save it again."
        raise files.FileError(name, f"{error}{remedy}") from None
    except Exception as error:
        # Only its type, since a decoder's own text may quote the body.
        cause = f"The stream's decoder cannot read the file ({type(error).__name__})."
        raise files.FileError(name, f"{cause} It may be cut short.") from error
    if faults.unreadable:
        remedy = "Check the decoder: a stream has its own, and otherwise --decoder names one."
        raise files.FileError(name, f"The file {faults.unreadable}. {remedy}")
    if faults.skipped_lines:
        raise files.FileError(name, f"Line {faults.first_skipped_line} is not JSON.")
    return kept, faults


def _documents(body: bytes, decoder: Decoder, faults: BodyReport) -> Iterable[Json]:
    if is_plain_json(decoder):
        return read_json(response_of(body), faults)
    return documents_of(decoder, response_of(body), faults)
