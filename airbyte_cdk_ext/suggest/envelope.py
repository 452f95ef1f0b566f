"""The envelope: what lies around the lists of a response, and which list is the main one."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from ..runtime import conventions
from ..runtime.conventions import as_count, errors_in, plain_key, signs_beside, signs_in, top_of_xml
from ..runtime.messages import kind_of, spell
from ..runtime.values import Json, JsonObject, objects_in
from .list_shapes import OneRecord, RecordList, ValuesAtPath
from .words import (
    Keys,
    has_id,
    id_keys,
    is_generic,
    is_scalar,
    named,
    singular,
    words_of,
    words_of_url,
)
from .writing import Certainty, Choice

# As `plain_key` spells them.
_PAGING_KEY = re.compile(
    r"next(page)?(token|cursor|marker|offset)|(page|continuation)token|cursor|pagination|paging|"
    r"page(size|number|count)|perpage|currentpage|totalpages|totalresults|startat|maxresults"
)
_KEY_ABOUT_THE_REQUEST = re.compile(
    r"(request)?id|status|ok|success|code|message|kind|object|self(link)?|href|url|etag|count|"
    r"(api)?version|jsonrpc|took|time(stamp)?|xmlns|xs[di]"
)
_SUCCESS = ("true", "ok", "success", "succeeded", "200")
# The most fields of any other name that a wrapper with a successful status may have.
_MOST_OTHER_FIELDS = 3
# Keys under which an API describes its records, or adds what they refer to.
_SIDE_KEY = re.compile(
    r"included?|includes|linked|references|meta(data)?|facets?|aggregations|filters|schema|columns|"
    r"fields|errors|warnings|notices|args|params|sort|suggestions"
)
_PAGE_SIZE_KEY = re.compile(r"limit|perpage|pagesize|maxresults|size|count|total(count)?")
# A list that leads by less than this is the main list only by a guess.
_CLEAR_LEAD = 3


def is_envelope(place: ValuesAtPath) -> bool:
    """Whether an object that has an id is only a wrapper, and so no record."""
    value = place.objects[0]
    list_keys = [key for key, each in value.items() if _holds_records(each, place.facts.is_xml)]
    own_id = str(value[next(id_keys(value))])
    if own_id == urlsplit(place.facts.url).path.rstrip("/").rpartition("/")[2]:
        return False  # The request asked for this very object.
    if list_keys and _has_paging_fields(value):
        return True
    connections = [key for key, each in value.items() if type(each) is dict and "pageInfo" in each]
    if len(connections) == 1 and place.keys[:1] == ("data",):
        return True
    return len(list_keys) == 1 and _is_about_the_request(value, list_keys[0], place.facts.url)


def _holds_records(value: Json, is_xml: bool) -> bool:
    if type(value) is list:
        return bool(objects_in(value[:1]))
    if type(value) is dict and value and not any(map(str.isidentifier, value)) and not is_xml:
        return not any(map(is_scalar, value.values()))  # Its keys are data.
    # XML wraps a list in an element, and one item then decodes as an object.
    return is_xml and type(value) is dict and len(value) == 1 and not is_scalar(*value.values())


def _has_paging_fields(value: JsonObject) -> bool:
    keys = set(map(plain_key, value))
    # A record of any kind may be `done` or `truncated`.
    signs = (s for s in signs_beside(value, None, 0) if s.keys not in (("done",), ("truncated",)))
    is_counted = keys & {"offset", "page"} and keys & {"limit", "total", "pages"}
    return any(signs) or any(map(_PAGING_KEY.fullmatch, keys)) or bool(is_counted)


def _is_about_the_request(value: JsonObject, list_key: str, url: str) -> bool:
    fields = {plain_key(key): each for key, each in value.items() if key != list_key}
    others = [key for key in fields if not _KEY_ABOUT_THE_REQUEST.fullmatch(key)]
    outcomes = (str(fields.get(key)).lower() for key in ("status", "ok", "success"))
    if words_of_url(url)[-1:] == [words_of(list_key)]:
        return True
    if any(each in _SUCCESS for each in outcomes):
        return len(others) <= _MOST_OTHER_FIELDS
    return is_generic(list_key) and not others


def values_outside(document: Json, places: Iterable[Keys]) -> list[tuple[Keys, Json]]:
    """Every value that is no object and lies in none of these places, the shallowest first."""
    pending, taken = [(Keys(), document)], set(places)
    for keys, value in pending:
        if keys not in taken and type(value) is dict:
            pending += (((*keys, key), each) for key, each in value.items())
    return [(k, value) for k, value in pending[1:] if k not in taken and type(value) is not dict]


def notes_on_unread_parts(documents: list[Json], places: list[Keys]) -> Iterator[str]:
    values = [pair for document in documents for pair in values_outside(document, places)]
    filled = dict.fromkeys(keys for keys, value in values if value != [])
    if empty := named(spell(k) for k, _ in values if k not in filled and k != ("errors",)):
        yield f"These lists were always empty, and so have no stream: {empty}."
    # Each part is named by the shortest start of its keys under which no stream reads anything.
    read = {place[:length] for place in places for length in range(len(place) + 1)}
    starts = (next((k[:n] for n in range(1, len(k)) if k[:n] not in read), k) for k in filled)
    if unread := named(map(spell, starts)):
        yield f"No stream reads these parts of the response: {unread}."


def top_of(document: Json, is_xml: bool) -> JsonObject:
    """The object in which a response reports errors. Empty if there is none."""
    top = top_of_xml(document)[1] if is_xml and type(document) is dict else document
    return top if type(top) is dict else {}


def looks_like_graphql(document: Json) -> bool:
    """Its `data` is an object, whose keys are the fields that a query named."""
    if type(document) is not dict or not {"data", "errors", "extensions"}.issuperset(document):
        return False
    data = document.get("data")
    return type(data) is dict and not has_id(data) and all(map(str.isidentifier, data))


def holds_only_errors(document: Json, lists: list[RecordList], is_xml: bool) -> bool:
    """Whether the response reports a failure, and has no list but those inside that report."""
    are_errors = (conventions.ERROR_KEYS.keys() & map(plain_key, e.place.keys) for e in lists)
    top = top_of(document, is_xml)
    return bool(errors_in(top)) and (all(are_errors) or conventions.is_refusal(top, is_xml))


def why_nothing(document: Json, is_xml: bool) -> str:
    if errors := errors_in(top_of(document, is_xml)):
        question = "Did the request succeed?"
        return f"It reports an error, in place of records{errors.quoted()}. {question}"
    if not document:
        return "It is empty. Choose a request that gives records."
    if type(document) is not dict:
        return f"It is {kind_of(document)} with no objects in it."
    for keys in (keys for keys, value in values_outside(document, []) if type(value) is list):
        return f"Its list at {spell(keys)} is empty. Choose a request that gives records."
    remedy = "If the whole response is one record, use a DpathExtractor with field_path: []."
    return f"It has no list, and no object with an id. {remedy}"


def likeliest_first(roots: list[RecordList], document: Json) -> list[Choice[RecordList]]:
    """The lists in the order of how likely each is the main one. `document` is the first page."""
    outside = values_outside(document, [keys for root in roots for keys in root.places_used])
    sizes = {as_count(v) for keys, v in outside if _PAGE_SIZE_KEY.fullmatch(plain_key(keys[-1]))}
    scores = {root: _score(root, sizes) for root in roots}
    best, *others = sorted(roots, key=lambda e: (-scores[e], -len(e.items) * len(e.fields)))
    first = Choice(best, Certainty.certain)
    if others and scores[best] - scores[others[0]] < _CLEAR_LEAD:
        check = f"Check that {spell(best.place.keys)} is the list that the API pages."
        doubt = f"That is a guess, and it could be {spell(others[0].place.keys)}."
        first = Choice(best, Certainty.guess, f"{check} {doubt}")
    # Another list becomes the main one only by a test.
    return [first, *(Choice(each, Certainty.tested) for each in others)]


def _score(root: RecordList, page_sizes: set[int | None]) -> int:
    keys, length = root.place.keys, len(root.groups[0])
    nouns = [singular(word) for word in words_of_url(root.place.facts.url)]
    own_nouns = {singular(words_of(key)) for key in keys}
    has_own_signs = len(keys) > 1 and signs_in(root.place.holders[0], keys[-1], length)
    evidence = (
        (4, not own_nouns.isdisjoint(nouns[-1:])),
        (1, not own_nouns.isdisjoint(nouns)),
        (3, all(map(is_generic, keys[-1:]))),
        (3, length > 1 and length in page_sizes),
        (2, bool(has_own_signs)),
        (1, any(id_keys(root.fields, list(own_nouns)))),
        (-2, type(root) is OneRecord),
        (-6, any(_SIDE_KEY.fullmatch(plain_key(key)) for key in keys)),
    )
    return sum(points for points, holds in evidence if holds)
