"""Reading JSON, with every digit of its integers."""

import codecs
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import orjson
import pydantic_core
import requests
from airbyte_cdk.models import FailureType

from ..support import ExtractionError, Json, adapter
from .faults import BodyReport, cut_short, encoding_of, is_success, named_charset

_WORDS = ("true", "false", "null", "NaN", "Infinity", "-Infinity")
_UNFINISHED_NUMBER = re.compile(r"(?<=\d)(\.|[eE][+-]?)\Z")
_UNFINISHED_ESCAPE = re.compile(r"\\?u[0-9a-fA-F]{0,4}(\\(u[0-9a-fA-F]{0,4})?)?\Z")
_PAST_64_BITS = re.compile(r"\d{19}")


def _fastest_exact_parser() -> Callable[[bytes | str], Json]:
    """The fastest parser that keeps every digit. orjson is not used, since it turns a long integer
    into a float.
    """
    with suppress(ModuleNotFoundError):
        from msgspec import DecodeError
        from msgspec import json as msgspec_json

        # A bundle runs on whatever is installed, and older releases raise another type.
        if issubclass(DecodeError, ValueError):
            return msgspec_json.decode
    # Earlier releases garble escapes such as that of an accented letter.
    if [*map(int, re.findall(r"\d+", pydantic_core.__version__))] >= [2, 18, 4]:
        return partial(pydantic_core.from_json, allow_inf_nan=False)
    decode = json.JSONDecoder(parse_constant=int).decode  # `int` refuses NaN and Infinity.
    return lambda text: decode(text if isinstance(text, str) else text.decode())


strict_json = _fastest_exact_parser()


def read_json(response: requests.Response, report: BodyReport) -> list[Json]:
    """The elements of a top-level array, or else the one value."""
    content = response.content or b""
    try:
        value = strict_json(content)
    except (ValueError, RecursionError):
        charset, value = encoding_of(content, named_charset(response)), None
        try:
            value = _from_text(text := content.decode(charset))
            # Paginators that we did not build read the same response, and take only bare UTF-8.
            adapter.replace_body(response, text.encode(errors="backslashreplace"))
        except (ValueError, RecursionError) as error:
            note_failure(content, charset, error, report, can_be_cut=is_success(response))
    report.is_json, report.is_array = True, type(value) is list
    return value if type(value) is list else [value] if value else []


def json_value(content: bytes, charset: str | None) -> Json:
    try:
        return strict_json(content)
    except (ValueError, RecursionError):
        return _from_text(content.decode(encoding_of(content, charset)))


def _from_text(text: str) -> Json:
    """As in stock, this second try takes NaN and lone surrogates."""
    try:
        return json.loads(text)
    except RecursionError:
        if _PAST_64_BITS.search(text):
            raise
        return orjson.loads(text)  # It takes 1,024 levels, as in stock.


def note_failure(
    content: bytes, charset: str | None, error: Exception, report: BodyReport, can_be_cut: bool
) -> None:
    """Raises for a body that was cut short or is too deep. An empty one is not at fault."""
    start = content.removeprefix(codecs.BOM_UTF8).lstrip()[:1]
    if can_be_cut:
        refuse_if_too_deep(error)
    if can_be_cut and ends_early(content, charset):
        raise cut_short(f"its JSON ends early, after {len(content)} bytes") from None
    if start:
        report.note_unreadable("JSON", _why_unreadable(start, error))


def refuse_if_too_deep(error: Exception) -> None:
    if isinstance(error, RecursionError) or isinstance(error.__context__, RecursionError):
        message = "The response is nested too deeply to read: JSON may have about 1,000 levels."
        raise ExtractionError(message, FailureType.system_error) from None


def ends_early(content: bytes, charset: str | None) -> bool:
    for encoding in filter(None, ("utf-8-sig", charset)):
        try:
            # An incremental decoder holds back a last character that lacks some of its bytes.
            json.loads(codecs.getincrementaldecoder(encoding)().decode(content).rstrip())
        except json.JSONDecodeError as error:
            if error.doc.lstrip()[:1] in ("{", "[", '"') and _failed_at_the_end(error):
                return True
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


def _why_unreadable(start: bytes, error: Exception) -> str:
    if start == b"<":
        return "it looks like HTML or XML"
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.lower()}, line {error.lineno}, column {error.colno}"
    if isinstance(error, UnicodeDecodeError):
        return f"it is not {error.encoding.upper()}, at byte {error.start}"
    return "a number is too long"
