"""The options that `suggest` shares with curl.

A message never repeats one, as it may be a secret.
"""

import re
from collections.abc import Sequence

from ..manifest import files
from ..runtime.support import JsonObject
from ..suggest.exchange import Request

_HEADER = re.compile(r"([!#$%&'*+.^`|~\w-]+):[ \t]*([\t\x20-\x7e\xa0-\xff]*)", re.ASCII)


def request_of(
    url: str | None, headers: Sequence[str], user: str | None, data: str | None
) -> Request:
    if user is not None and ":" not in user:
        raise files.FileError("--user", "Give NAME:PASSWORD. The password may be empty.")
    return Request(url, dict(map(_header, headers)), None if data is None else _body(data), user)


def _header(text: str) -> tuple[str, str]:
    header = _HEADER.fullmatch(text.strip())
    if header is None:
        raise files.FileError("--header", 'Give "Name: value", on one line and in Latin letters.')
    if header[1].lower() == "authorization" and header[2].lower() in (
        "",
        "bearer",
        "token",
        "basic",
    ):
        raise files.FileError(
            "--header", "The Authorization header has no token. Is a shell variable empty?"
        )
    return header[1], header[2]


def _body(data: str) -> JsonObject:
    body = files.read_json(data[1:]) if data.startswith("@") else files.as_json(data, "--data")
    if not isinstance(body, dict):
        raise files.FileError("--data", 'The body must be a JSON object, such as {"query": "..."}.')
    return body
