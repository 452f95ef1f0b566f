"""Reading XML, in the encoding that it was sent in."""

import codecs
import re
from contextlib import suppress
from xml.parsers import expat

import requests
import xmltodict

from ..support import Json
from .faults import BodyReport, cut_short, encoding_of, is_html, malformed, named_charset

_ENDS_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}
_DECLARED = re.compile(rb"<\?xml[^>]*\sencoding\s*=\s*[\"']([\w.-]+)")


def read_xml(response: requests.Response, report: BodyReport) -> Json:
    """The document, or `{}` as in stock when there is none."""
    content = _as_utf8(response.content or b"", named_charset(response))
    if not content.strip():
        return {}
    try:
        return xmltodict.parse(content, "utf-8")
    except expat.ExpatError as error:
        _note_failure(content, error, report)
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


def _note_failure(content: bytes, error: expat.ExpatError, report: BodyReport) -> None:
    root = _root_of(content)
    where = f"line {error.lineno}, column {error.offset + 1}"
    start = content.lstrip()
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
