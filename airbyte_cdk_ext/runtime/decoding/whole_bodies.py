"""Reading JSON, with every digit of its integers, and XML. Both are read whole."""

import codecs
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from xml.parsers import expat

import orjson
import pydantic_core
import requests
import xmltodict
from airbyte_cdk.models import FailureType

from .. import adapter
from ..messages import ExtractionError
from ..values import Json
from .faults import (
    BodyReport,
    cut_short,
    encoding_of,
    is_html,
    is_success,
    malformed,
    named_charset,
)

_WORDS = ("true", "false", "null", "NaN", "Infinity", "-Infinity")
_UNFINISHED_NUMBER = re.compile(r"(?<=\d)(\.|[eE][+-]?)\Z")
_UNFINISHED_ESCAPE = re.compile(r"\\?u[0-9a-fA-F]{0,4}(\\(u[0-9a-fA-F]{0,4})?)?\Z")
_PAST_64_BITS = re.compile(r"\d{19}")
_ENDS_EARLY = {
    expat.errors.codes[getattr(expat.errors, f"XML_ERROR_{name}")]
    for name in ("NO_ELEMENTS", "UNCLOSED_TOKEN", "PARTIAL_CHAR", "UNCLOSED_CDATA_SECTION")
}
_DECLARED = re.compile(rb"<\?xml[^>]*\sencoding\s*=\s*[\"']([\w.-]+)")


def _exact_parser() -> Callable[[bytes | str], Json]:
    """Both keep every digit of a long integer, which orjson would turn into a float."""
    with suppress(ModuleNotFoundError):  # A bundle runs on what the CDK brings.
        from msgspec.json import decode

        return decode
    return partial(pydantic_core.from_json, allow_inf_nan=False)


strict_json = _exact_parser()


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
        if ends_early(content, charset):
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
    is_in_a_number = bool(_UNFINISHED_NUMBER.match(error.doc, error.pos))
    return not rest or is_in_a_number or error.msg.startswith("Unterminated string")


def _why_unreadable(start: bytes, error: Exception) -> str:
    if start == b"<":
        return "it looks like HTML or XML"
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.lower()}, line {error.lineno}, column {error.colno}"
    if isinstance(error, UnicodeDecodeError):
        return f"it is not {error.encoding.upper()}, at byte {error.start}"
    return "a number is too long"


def read_xml(response: requests.Response, report: BodyReport) -> Json:
    """The document, or `{}` as in stock when there is none."""
    content = _as_utf8(response.content or b"", named_charset(response))
    try:
        return xmltodict.parse(content, "utf-8") if content.strip() else {}
    except expat.ExpatError as error:
        _note_xml_failure(content, error, report)
        return {}


def _as_utf8(content: bytes, charset: str | None) -> bytes:
    """Expat cannot read a multi-byte encoding such as Shift JIS."""
    declared = _DECLARED.match(content)
    encoding = encoding_of(content, charset or (declared[1].decode() if declared else None))
    try:
        if encoding == "utf-8":
            return content
        # An incremental decoder holds back a last character that was cut.
        return codecs.getincrementaldecoder(encoding)().decode(content).encode()
    except UnicodeDecodeError as error:
        raise malformed(f"its XML is not {encoding}, at byte {error.start}") from None


def _note_xml_failure(content: bytes, error: expat.ExpatError, report: BodyReport) -> None:
    root, start = _root_of(content), content.lstrip()
    where = f"line {error.lineno}, column {error.offset + 1}"
    if is_html(start) or (root or "").lower() == "html":
        report.note_unreadable("XML", "it is an HTML page")
    elif error.code in _ENDS_EARLY and (root or start.startswith(b"<")):
        raise cut_short(f"its XML ends early, at {where}") from None
    elif root:
        raise malformed(f"its XML fails at {where} ({expat.ErrorString(error.code)})") from None
    else:
        report.note_unreadable("XML", f"{expat.ErrorString(error.code)}, {where}")


def _root_of(content: bytes) -> str | None:
    """The name of the root element, if the body gets as far as opening one."""
    names: list[str] = []
    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler = lambda name, attributes: names.append(name)
    parser.DefaultHandler = lambda text: None  # Leaves entities unexpanded, as xmltodict does.
    with suppress(expat.ExpatError):
        parser.Parse(content, True)
    return names[0] if names else None
