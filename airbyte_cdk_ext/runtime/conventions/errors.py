"""The ways in which an API says that a request failed, though the status is 200."""

from collections.abc import Callable
from typing import NamedTuple

from ..support import Json, JsonObject, quote
from .keys import as_flag, is_set, plain_key


def _holds_an_error(value: Json) -> bool:
    return value is True or (isinstance(value, str | list | dict) and is_set(value))


def _is_filled(value: Json) -> bool:
    return value not in (None, "", 0, "0")


def _is_false(value: Json) -> bool:
    return as_flag(value) is False


def _is_a_failure(value: Json) -> bool:
    return isinstance(value, str) and value.lower() in ("error", "fail", "failed", "failure")


# By `plain_key`: whether the value at that key, at the top of a body, reports an error.
ERROR_KEYS: dict[str, Callable[[Json], bool]] = {
    "errors": _holds_an_error,
    "error": _holds_an_error,
    "fault": _holds_an_error,
    "errormessage": _is_filled,
    "errorcode": _is_filled,
    "ok": _is_false,
    "success": _is_false,
    "status": _is_a_failure,
}
# Where an error has its own words, the likeliest first.
_MESSAGE_KEYS = (
    "message",
    "errormessage",
    "errordescription",
    "faultstring",
    "reason",
    "info",
    "msg",
    "text",
    "#text",
    "title",
    "description",
    "error",
    "errors",
)
# Often a stack trace, so it is quoted only when there are no other words.
_LAST_RESORT = ("detail", "details")
_SPELLINGS_OF_ERRORS = ("errors", "Errors", "ERRORS")
_LONGEST_MESSAGE = 200


class ReportedErrors(NamedTuple):
    number: int
    # The words of the first error, if it has any.
    message: str | None

    def quoted(self) -> str:
        """The end of a sentence about the errors. Secrets are masked, and a long text is cut."""
        if not self.message:
            return ""
        which = ", the first of them" if self.number > 1 else ""
        return f"{which}: {quote(self.message, _LONGEST_MESSAGE)}"


def top_of_xml(document: JsonObject) -> tuple[tuple[str, ...], Json]:
    """The SOAP body, or else the root element, and the keys that lead to it."""
    for root, element in document.items():
        is_soap = plain_key(root) == "envelope" and type(element) is dict
        body = next((key for key in element if plain_key(key) == "body"), None) if is_soap else None
        return ((root, body), element[body]) if body else ((root,), element)
    return (), None


def listed_errors(top: JsonObject, keys_read: frozenset[str]) -> ReportedErrors | None:
    """A list at `errors`. This is the one sign that counts even when the page has records."""
    for key in _SPELLINGS_OF_ERRORS:
        if type(errors := top.get(key)) is list and errors and key not in keys_read:
            return ReportedErrors(len(errors), _message_of(errors, top))
    return None


def errors_in(top: JsonObject, keys_read: frozenset[str] = frozenset()) -> ReportedErrors | None:
    """For a page that has no record. `keys_read` are those that the extractor reads as data."""
    found = {plain_key(key): value for key, value in top.items() if key not in keys_read}
    for key, reports_an_error in ERROR_KEYS.items():
        if key in found and reports_an_error(error := found[key]):
            has_words = key in ("errors", "error", "fault", "errormessage")
            number = len(error) if type(error) is list else 1
            return ReportedErrors(number, _message_of(error if has_words else None, top))
    return None


def is_refusal(top: JsonObject, is_soap: bool) -> bool:
    """Whether the body says that it holds no data: `ok` or `success` is false, or a SOAP fault."""
    names = ("ok", "success", "fault") if is_soap else ("ok", "success")
    return any(
        plain_key(key) in names and ERROR_KEYS[plain_key(key)](value) for key, value in top.items()
    )


def _message_of(error: Json, top: JsonObject) -> str | None:
    """From the error itself, or else from beside it."""
    with_detail = _MESSAGE_KEYS + _LAST_RESORT
    places = (error, _MESSAGE_KEYS), (top, _MESSAGE_KEYS), (error, with_detail), (top, with_detail)
    return next(filter(None, (_words_in(value, keys) for value, keys in places)), None)


def _words_in(value: Json, keys: tuple[str, ...]) -> str | None:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str) and value and as_flag(value) is None:
            return value
        if type(value) is list:
            pending += value[:1]
        elif type(value) is dict:
            by_plain_key = {plain_key(key): each for key, each in value.items()}
            if type(message := by_plain_key.get("message")) is dict and "value" in message:
                by_plain_key["message"] = message["value"]  # OData 2 has the language beside it.
            pending += (by_plain_key[key] for key in reversed(keys) if key in by_plain_key)
    return None
