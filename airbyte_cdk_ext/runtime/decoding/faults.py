"""What can be wrong with a body. Messages give a position, never the text."""

import codecs
import re
from email.message import Message

import requests
from airbyte_cdk.models import FailureType

from ..support import ExtractionError, counted

_HTML = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html)\b", re.IGNORECASE)


class BodyReport:
    """What a decoder found out about one body, short of failing the stream."""

    # It was read as plain JSON, and that was an array.
    is_json = is_array = False
    # The size and checksum of a streamed body, which cannot be read again.
    digest: tuple[int, int] | None = None
    # Completes "A page's body ...".
    unreadable: str | None = None
    skipped_lines = 0
    first_skipped_line = 0
    # Each warning has a key. A stream gives only the first warning of each key.
    warnings: tuple[tuple[str, str], ...] = ()

    def note_unreadable(self, form: str, why: str) -> None:
        self.unreadable = f"could not be read as {form} ({why})"

    def note_skipped_line(self, number: int) -> None:
        self.skipped_lines += 1
        self.first_skipped_line = self.first_skipped_line or number

    def describe_skipped_lines(self) -> str:
        others = self.skipped_lines - 1
        more = f", as were {counted(others, 'later line')}" if others else ""
        return (
            f"Line {self.first_skipped_line} of a JSONL body is not JSON, and was skipped"
            f"{more}. Look there for an error from the API, or set on_missing_path to ignore."
        )

    def warn(self, key: str, message: str) -> None:
        if key not in dict(self.warnings):
            self.warnings += ((key, message),)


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
    """The charset in Content-Type, if Python knows it. `response.encoding` would guess one."""
    header = Message()
    header["Content-Type"] = response.headers.get("Content-Type", "")
    try:
        return codecs.lookup(header.get_content_charset("")).name
    except LookupError:
        return None
