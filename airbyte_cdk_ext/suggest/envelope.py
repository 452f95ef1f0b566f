"""What the rest of a response says: of more pages, of errors, and of why it has no records."""

import re
from collections.abc import Iterator
from itertools import islice

from ..runtime.conventions import errors_in
from ..runtime.support import Json, kind_of, spell
from .conventions import Keys, has_id, words_of

_MORE = re.compile(r"(^|_)(next|more|cursor|continuation|after|scroll|offset|page_token)(_|$)")
_TOTAL = re.compile(r"(^|_)(total|count)(_|$)")
_PAGES = re.compile(r"(^|_)(pages|page_count|last_page)$")
_MOST_UNREAD = 5


def values_outside(response: Json, places: list[Keys]) -> list[tuple[Keys, Json]]:
    """Every value of the envelope but its objects, the shallowest first."""
    pending: list[tuple[Keys, Json]] = [((), response)]
    taken = set(places)
    values: list[tuple[Keys, Json]] = []
    for keys, value in pending:
        if keys not in taken and type(value) is dict:
            pending += (((*keys, key), each) for key, each in value.items())
        elif keys and keys not in taken:
            values.append((keys, value))
    return values


def hint_of_pages(values: list[tuple[Keys, Json]], record_count: int) -> Keys | None:
    """Where the response says that it has more pages."""
    named = [(keys, words_of("_".join(keys[-2:])), value) for keys, value in values]
    more = [(keys, value) for keys, words, value in named if _MORE.search(words)]
    # A last page has a cursor too, so a flag decides.
    flags = [(keys, value) for keys, value in more if type(value) is bool]
    hints = [keys for keys, value in flags or more if value]
    for keys, words, value in named:
        number = int(value) if re.fullmatch(r"[0-9]{1,18}", str(value)) else 0
        if number > 1 if _PAGES.search(words) else _TOTAL.search(words) and number > record_count:
            hints.append(keys)
    return hints[0] if hints else None


def notes_on(
    response: Json, values: list[tuple[Keys, Json]], has_more_pages: bool
) -> Iterator[str]:
    yield from islice(_unread(values), _MOST_UNREAD)
    if not has_more_pages and any(_MORE.search(words_of(keys[-1])) for keys, _ in values):
        yield "This response is a last page. With more records, it will need a paginator."
    if reports_errors(response):
        yield "The response reports errors beside its records."


def is_graphql(response: Json) -> bool:
    """Its `data` is an object, whose keys are the fields that a query named."""
    if type(response) is not dict or not {"data", "errors", "extensions"}.issuperset(response):
        return False
    data = response.get("data")
    return type(data) is dict and not has_id(data) and all(map(str.isidentifier, data))


def reports_errors(response: Json) -> bool:
    return type(response) is dict and errors_in(response) is not None


def _unread(values: list[tuple[Keys, Json]]) -> Iterator[str]:
    for keys, value in values:
        if type(value) is list and keys != ("errors",):
            why = "holds no objects" if value else "is empty here"
            yield f"{spell(keys)} {why}, and is no stream."
        elif keys[-1] == "id" and len(keys) > 1:
            yield f"{spell(keys[:-1])} is read as part of the envelope. It could be a stream."


def why_nothing(response: Json) -> str:
    if reports_errors(response):
        return "It reports an error, in place of records. Did the request succeed?"
    if not response:
        return "It is empty. Save a response that has records."
    if type(response) is not dict:
        return f"It is {kind_of(response)} with no objects in it."
    for keys, value in values_outside(response, []):
        if type(value) is list:
            return f"Its list at {spell(keys)} is empty. Save a response that has records."
    return (
        "It has no list, and no object with an id. If the whole response is one record, use a "
        "DpathExtractor with field_path: []."
    )
