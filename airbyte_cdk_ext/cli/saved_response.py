"""A response that a person saved to a file, as the API would have sent it."""

import json
import logging
from collections.abc import Mapping
from itertools import islice
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder

from airbyte_cdk_ext.cdk.offline import response_of
from airbyte_cdk_ext.manifest import files
from airbyte_cdk_ext.runtime import decoding
from airbyte_cdk_ext.runtime.errors import ExtractionError, counted

_NOT_TEXT = ("GzipDecoder", "ZipfileDecoder", "CustomDecoder")
_DOCUMENTS_KEPT = 1000


def read_body(path: str, decoder: Mapping[str, Any]) -> bytes:
    body = files.read_bytes(path, files.MAX_DATA_BYTES)
    if decoder.get("type") in _NOT_TEXT or decoder.get("encoding", "utf-8") != "utf-8":
        return body
    if json.detect_encoding(body) != "utf-8":
        body = files.as_text(body, path).encode()
    if decoder.get("type") == "JsonlDecoder":
        # The CDK complains of each blank line, and an editor adds them.
        return b"".join(line for line in body.splitlines(keepends=True) if line.strip())
    return body


def first_documents(path: str, body: bytes, decoder: Decoder) -> list[Any]:
    """Decodes the whole body, to refuse one that the decoder cannot read to its end."""
    try:
        documents = _decode(body, decoder)
    except ExtractionError as error:
        raise files.FileError(files.name_of(path), f"{error} Save it again.") from None
    except Exception as error:
        # Only its type, since a decoder's own text may quote the body.
        cause = f"The stream's decoder cannot read the file ({type(error).__name__})."
        raise files.FileError(files.name_of(path), f"{cause} It may be cut short.") from error
    return documents


def _decode(body: bytes, decoder: Decoder) -> list[Any]:
    if decoding.is_plain_json(decoder):
        parsed = decoding.read_json(response_of(body))
        if parsed.unreadable:
            raise ExtractionError(f"The file could not be read as JSON ({parsed.unreadable}).")
        return parsed.documents[:_DOCUMENTS_KEPT]
    with _Complaints() as complaints:
        documents = complaints.counting(decoder.decode(response_of(body)))
        kept = list(islice(documents, _DOCUMENTS_KEPT))
        for _ in documents:
            pass
    if complaints.first_after is not None:
        where = f" after {counted(n, 'line')}" if (n := complaints.first_after) else ""
        raise ExtractionError(f"The file is cut short or malformed{where}.")
    return kept


class _Complaints(logging.Handler):
    """The CDK's JSONL and XML decoders only log what they cannot read, and go on."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.first_after: int | None = None
        self._decoded = 0

    def counting(self, documents: Any) -> Any:
        for self._decoded, document in enumerate(documents, 1):
            yield document

    def emit(self, record: logging.LogRecord) -> None:
        if self.first_after is None:
            self.first_after = self._decoded

    def __enter__(self) -> "_Complaints":
        logging.getLogger().addHandler(self)
        return self

    def __exit__(self, *exception: object) -> None:
        logging.getLogger().removeHandler(self)
