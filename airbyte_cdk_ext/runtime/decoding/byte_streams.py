"""A body as a stream of bytes: unzipped, and never held whole."""

import gzip
import io
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import requests
from urllib3.exceptions import ProtocolError

from ..support import adapter
from .faults import Digest, cut_short

_CHUNK = 32 * 1024
_GZIP = b"\x1f\x8b"
# A gzipped file may be gzipped again for transport.
_MOST_GZIP_LAYERS = 2
_MOST_READ_AHEAD = 16 * 2**20


class ResponseBytes(io.RawIOBase):
    """A response's body, buffered or not. `digest` stands for what has been read of it."""

    def __init__(self, response: requests.Response) -> None:
        self.digest = 0, 0
        self._chunks, self._pending = _chunks_of(response), memoryview(b"")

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


def _chunks_of(response: requests.Response) -> Iterator[bytes]:
    if adapter.is_buffered(response):
        return iter([response.content or b""])
    # urllib3 would unzip this too, but does not notice when the data is cut short.
    if response.headers.get("Content-Encoding", "gzip").lower() in ("gzip", "x-gzip"):
        return iter(partial(response.raw.read, _CHUNK), b"")
    return response.iter_content(_CHUNK)


def plain_bytes(source: Any) -> io.BufferedReader:
    data: Any = io.BufferedReader(source, _CHUNK)
    for _ in range(_MOST_GZIP_LAYERS):
        if data.peek(len(_GZIP)).startswith(_GZIP):
            data = io.BufferedReader(gzip.GzipFile(fileobj=data), _CHUNK)
    return cast(io.BufferedReader, data)
