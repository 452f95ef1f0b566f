"""What can be wrong with a body. Messages give a position, never the text."""

import codecs
import re
from collections.abc import Iterator
from email.message import Message

import requests
from airbyte_cdk.models import FailureType

from airbyte_cdk_ext.runtime.errors import ExtractionError
from airbyte_cdk_ext.runtime.wording import counted, quote

_HTML = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html)\b", re.IGNORECASE)


class BodyFaults:
    """What a decoder found wrong with one body, short of failing the stream."""

    # Completes "A page's body ...".
    unreadable: str | None = None
    skipped_lines = 0
    first_skipped_line = 0
    repeated_column: str | None = None

    def note_unreadable(self, form: str, why: str) -> None:
        self.unreadable = f"could not be read as {form} ({why})"

    def note_skipped_line(self, number: int) -> None:
        self.skipped_lines += 1
        self.first_skipped_line = self.first_skipped_line or number

    def describe_skipped_lines(self) -> str:
        others = self.skipped_lines - 1
        more = f", as were {counted(others, 'later line')}" if others else ""
        return (
            f"Line {self.first_skipped_line} of a JSONL body is not JSON, and was passed over"
            f"{more}. Look there for an error from the API, or set on_missing_path to ignore."
        )

    def describe_repeated_column(self) -> str:
        return (
            f"The CSV header repeats the name {quote(self.repeated_column)}, so only the last "
            "such column is kept. Ask the API for columns with names of their own."
        )

    def descriptions(self) -> Iterator[tuple[str, str]]:
        if self.unreadable:
            yield "unreadable", f"A page's body {self.unreadable}."
        if self.skipped_lines:
            yield "skipped lines", self.describe_skipped_lines()
        if self.repeated_column is not None:
            yield "repeated column", self.describe_repeated_column()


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
