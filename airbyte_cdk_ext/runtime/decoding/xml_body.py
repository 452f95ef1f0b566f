"""Reading XML, in the encoding that it was sent in."""

import codecs
import json
import re
from contextlib import suppress
from xml.parsers import expat

import requests
import xmltodict

from ..support import Json
from .faults import BodyReport, cut_short, is_html, malformed, named_charset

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
    content, encoding = _for_expat(response.content or b"", named_charset(response))
    if not content.removeprefix(codecs.BOM_UTF8).strip():
        return {}
    try:
        return xmltodict.parse(content, encoding)
    except expat.ExpatError as error:
        _note_failure(content, encoding, error, report)
        return {}


def _for_expat(content: bytes, charset: str | None) -> tuple[bytes, str | None]:
    """The content and the encoding to give to expat.

    Expat reads a byte-order mark itself, but cannot read a multi-byte encoding such as Shift JIS.
    """
    if (marked := json.detect_encoding(content)) in ("utf-8-sig", "utf-16"):
        return content, "utf-8" if marked == "utf-8-sig" else None
    declared = _DECLARED.match(content)
    charset = charset or (declared[1].decode() if declared else None)
    if charset is None or charset.lower() == "utf-8":
        return content, charset
    try:
        # .NET servers name UTF-16 and send UTF-8. Real UTF-16 or UTF-32 has a zero in each tag.
        if "<".encode(charset).count(0) and 0 not in content[:4]:
            return content, "utf-8"
        if (name := codecs.lookup(charset).name) in ("utf-16", "utf-32"):
            charset = f"{name}-le" if content[0] else f"{name}-be"
        text = codecs.getincrementaldecoder(charset)().decode(content)
    except UnicodeDecodeError as error:
        raise malformed(f"its XML is not {charset}, at byte {error.start}") from None
    except (LookupError, UnicodeError):
        return content, "utf-8"
    return text.encode(), "utf-8"


def _note_failure(
    content: bytes, encoding: str | None, error: expat.ExpatError, report: BodyReport
) -> None:
    root = _root_of(content, encoding)
    where = f"line {error.lineno}, column {error.offset + 1}"
    start = content.removeprefix(codecs.BOM_UTF8).lstrip()
    if is_html(start) or (root or "").lower() == "html":
        report.note_unreadable("XML", "it is an HTML page")
    elif error.code in _ENDS_EARLY and (root or start.startswith(b"<")):
        raise cut_short(f"its XML ends early, at {where}") from None
    elif root:
        raise malformed(f"its XML fails at {where} ({expat.ErrorString(error.code)})") from None
    else:
        report.note_unreadable("XML", f"{expat.ErrorString(error.code)}, {where}")


def _root_of(content: bytes, encoding: str | None) -> str | None:
    """The name of the root element, if the body gets as far as opening one."""
    names: list[str] = []
    parser = expat.ParserCreate(encoding)
    parser.StartElementHandler = lambda name, attributes: names.append(name)
    parser.DefaultHandler = lambda text: None  # Leaves entities unexpanded, as xmltodict does.
    with suppress(expat.ExpatError):
        parser.Parse(content, True)
    return names[0] if names else None
