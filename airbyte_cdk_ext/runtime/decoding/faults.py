"""What can be wrong with a body. Messages give a position, never the text."""

import codecs
import json
import re
from collections.abc import Callable
from contextlib import suppress
from email.message import Message

import requests
from airbyte_cdk.models import FailureType

from ..losses import Loss, LossKind
from ..messages import ExtractionError, counted
from ..values import Json

_HTML = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html)\b", re.IGNORECASE)

# A body's size and checksum.
Digest = tuple[int, int]


class BodyReport:
    """What a decoder found out about one body."""

    # It was read as plain JSON, and that was an array.
    is_json = is_array = False
    is_csv = False
    # Of a streamed body, which cannot be read again.
    digest: Digest | None = None
    # The digest of the previous page. A body that is the same is a repeat, and is not read.
    previous: Digest | None = None
    is_repeat = False
    # Completes "A page's body ...".
    unreadable: str | None = None
    skipped_lines = first_skipped_line = 0
    # Rows of CSV that have no filled cell. They give no record, but took a place on the page.
    empty_rows = 0
    # Of a JsonItemsDecoder that found no list: its items_path, and the start of the body.
    items_miss: tuple[str, Json] | None = None
    # Those that `report` has kept.
    losses: tuple[Loss, ...] = ()
    _report: Callable[[Loss], None] | None = None

    def report_to(self, report: Callable[[Loss], None]) -> None:
        """`report` then hears of a loss at once, before the record that it spoils."""
        self._report = report

    def report(self, loss: Loss) -> None:
        if self._report:
            self._report(loss)
        else:
            self.losses = self.losses or (loss,)

    def note_unreadable(self, form: str, why: str) -> None:
        self.unreadable = f"could not be read as {form} ({why})"

    def note_skipped_line(self, number: int) -> None:
        self.skipped_lines += 1
        self.first_skipped_line = self.first_skipped_line or number

    def unread_part(self, consequence: str = "") -> Loss | None:
        if self.skipped_lines:
            others = self.skipped_lines - 1
            more = f", and neither {'is' if others == 1 else 'are'} {counted(others, 'later line')}"
            seen = f"Line {self.first_skipped_line} of a JSONL body is not JSON"
            seen, remedy = f"{seen}{more * bool(others)}.", "Look there for an error from the API."
            return Loss(LossKind.unreadable_file, "skipped lines", seen, remedy)
        if self.unreadable:
            kind = LossKind.unreadable_json if self.is_json else LossKind.unreadable_file
            seen = f"A page's body {self.unreadable}{consequence}."
            return Loss(kind, "unreadable", seen, "Check the request and the decoder.")
        return None


def cut_short(how: str) -> ExtractionError:
    return ExtractionError(f"The response was cut short: {how}.", FailureType.transient_error)


def malformed(how: str) -> ExtractionError:
    return ExtractionError(f"The response is malformed: {how}.", FailureType.system_error)


def is_html(start: bytes) -> bool:
    return _HTML.match(start) is not None


def is_success(response: object) -> bool:
    # The CDK makes up responses that have no status, for embedded pages and file records.
    status = getattr(response, "status_code", None)
    return not isinstance(status, int) or 200 <= status < 300


def named_charset(response: requests.Response) -> str | None:
    """The charset in Content-Type. `response.encoding` would guess one."""
    header = Message()
    header["Content-Type"] = response.headers.get("Content-Type", "")
    return header.get_content_charset()


def encoding_of(content: bytes, named: str | None = None) -> str:
    """The encoding of a body or a file, from its first bytes and the charset that was named.

    A byte-order mark comes first. And servers name the wrong charset so often that text which is
    valid UTF-8 is UTF-8. So is text that is named UTF-16, as .NET does, but has no zero byte.
    """
    marked = json.detect_encoding(content)
    with suppress(LookupError):
        if marked == "utf-8" and named and not _is_utf8(content):
            is_wide = 0 in "<".encode(named)
            return marked if is_wide and 0 not in content else codecs.lookup(named).name
    return marked


def _is_utf8(content: bytes) -> bool:
    """ASCII proves nothing, since the content may be only the start of the body."""
    with suppress(UnicodeDecodeError):
        return not codecs.getincrementaldecoder("utf-8")().decode(content).isascii()
    return False
