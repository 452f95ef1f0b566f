"""A response that a person saved to a file, with or without the headers of `curl -i`."""

import codecs
import re
from collections.abc import Mapping
from email.parser import BytesHeaderParser

from requests.structures import CaseInsensitiveDict

from ..manifest import files
from ..runtime.decoding.faults import encoding_of
from ..runtime.values import Json
from ..suggest.responses import TRANSPORT_HEADERS, Response, refusal_of

_NOT_TEXT = ("GzipDecoder", "ZipfileDecoder", "CustomDecoder")
# A status line, the header lines, and the empty line that ends them.
_HEAD = re.compile(rb"HTTP/[\d.]+ +(\d{3})[^\r\n]*\r?\n((?:[^\r\n]+\r?\n)*)(?:\r?\n|\Z)")


def load(path: str) -> Response:
    content = files.read_bytes(path, files.MAX_DATA_BYTES)
    encoding = encoding_of(content)
    if not content[:24].decode(encoding, "ignore").startswith("HTTP/"):
        return Response(200, {}, content)
    is_converted = encoding != "utf-8"
    content = files.as_text(content, path).encode() if is_converted else content
    status, lines, position = 200, b"", 0
    # curl also saves the headers of each redirect, and of a proxy. The last ones count.
    while head := _HEAD.match(content, position):
        status, lines, position = int(head[1]), head[2], head.end()
    if refusal := refusal_of(status):
        raise files.FileError(files.name_of(path), refusal)
    mark = codecs.BOM_UTF8 if is_converted else b""
    return Response(status, _headers(lines), mark + content[position:])


def _headers(lines: bytes) -> Mapping[str, str]:
    message = BytesHeaderParser().parsebytes(lines)
    names = (name for name in message if name.lower() not in TRANSPORT_HEADERS)
    return CaseInsensitiveDict(
        {name: ", ".join(map(str, message.get_all(name, ()))) for name in names}
    )


def for_decoder(response: Response, path: str, decoder: Mapping[str, Json]) -> Response:
    """With text in UTF-8, if an editor or a shell has saved it as UTF-16."""
    is_text = decoder.get("type") not in _NOT_TEXT and decoder.get("encoding", "utf-8") == "utf-8"
    if not is_text or encoding_of(response.body) in ("utf-8", "utf-8-sig"):
        return response
    # With a mark, which overrides whatever encoding an XML declaration still names.
    return response._replace(body=files.as_text(response.body, path).encode("utf-8-sig"))
