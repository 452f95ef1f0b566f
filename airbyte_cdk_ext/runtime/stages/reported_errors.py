"""Finding the errors that GraphQL, JSON:API and SOAP servers send with a status of 200."""

from dataclasses import dataclass

from ..decoding.faults import BodyReport
from ..page import ReportedErrors
from ..support import Json

# Where an error keeps its own words, in JSON and then in SOAP 1.1 and 1.2.
_MESSAGE_KEYS = (
    "message",
    "detail",
    "title",
    "description",
    "faultstring",
    "Reason",
    "Text",
    "#text",
)


@dataclass(frozen=True)
class JsonErrors:
    # The keys at the top of the body that the extractor reads as data.
    keys_read: frozenset[str | None]

    def __call__(self, documents: list[Json], body: BodyReport) -> ReportedErrors | None:
        document = documents[0] if documents and not body.is_array else None
        if type(document) is not dict:
            return None
        errors, error = document.get("errors"), document.get("error")
        if errors and type(errors) is list and "errors" not in self.keys_read:
            return ReportedErrors(len(errors), _message_of(errors[0]), True)
        if error and type(error) in (str, dict) and "error" not in self.keys_read:
            return ReportedErrors(1, _message_of(error), False)
        return None


def soap_fault(documents: list[Json], body: BodyReport) -> ReportedErrors | None:
    fault = _child(_child(_child(documents[0], "Envelope"), "Body"), "Fault")
    return ReportedErrors(1, _message_of(fault), False) if fault else None


def _child(element: Json, name: str) -> Json:
    """Whatever its prefix."""
    children = element.items() if type(element) is dict else ()
    return next((value for key, value in children if key.rpartition(":")[2] == name), None)


def _message_of(error: Json) -> str | None:
    while error and not isinstance(error, str):
        inside = error if type(error) is list else (_child(error, key) for key in _MESSAGE_KEYS)
        error = next(filter(None, inside), None)
    return error or None
