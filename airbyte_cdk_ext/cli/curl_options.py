"""The options that `suggest` shares with curl.

A message never repeats one, as it may be a secret.
"""

import json
import re
from collections.abc import Sequence

from requests.structures import CaseInsensitiveDict

from ..manifest import files
from ..runtime.values import JsonObject

_HEADER = re.compile(r"([!#$%&'*+.^`|~\w-]+):[ \t]*([\t\x20-\x7e\xa0-\xff]*)", re.ASCII)


def headers_of(texts: Sequence[str]) -> dict[str, str]:
    """A name that is repeated gets all its values, as HTTP joins them."""
    headers: CaseInsensitiveDict[str] = CaseInsensitiveDict()
    for name, value in map(_header, texts):
        joint = "; " if name.lower() == "cookie" else ", "
        headers[name] = headers[name] + joint + value if name in headers else value
    return dict(headers)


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


def body_of(data: str | None) -> JsonObject | None:
    if data is None:
        return None
    body = files.read_json(data[1:]) if data.startswith("@") else files.as_json(data, "--data")
    if not isinstance(body, dict):
        raise files.FileError("--data", 'The body must be a JSON object, such as {"query": "..."}.')
    try:
        json.dumps(body, allow_nan=False)
    except ValueError:
        raise files.FileError("--data", "JSON has no NaN, and no infinite number.") from None
    return body
