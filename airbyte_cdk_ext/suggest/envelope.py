"""The envelope: what lies around the lists of a response, and which list is the main one."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from ..runtime.conventions import (
    ERROR_KEYS,
    as_count,
    errors_in,
    is_refusal,
    plain_key,
    signs_beside,
    signs_in,
    top_of_xml,
)
from ..runtime.messages import kind_of, spell
from ..runtime.values import Json, JsonObject, objects_in
from .list_shapes import OneRecord, RecordList, ValuesAtPath
from .words import Keys, has_id, id_keys, is_generic, is_scalar, singular, words_of, words_of_url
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
_SUCCESS = ("ok", "success", "succeeded", "200")
# The most fields of any other name that a wrapper with a successful status may have.
_MOST_OTHER_FIELDS = 3
_MOST_NAMED = 12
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
    is_counted = "offset" in keys or "page" in keys
    return (
        any(signs)
        or any(map(_PAGING_KEY.fullmatch, keys))
        or (is_counted and not keys.isdisjoint(("limit", "total", "pages")))
    )


def _is_about_the_request(value: JsonObject, list_key: str, url: str) -> bool:
    if words_of_url(url)[-1:] == [words_of(list_key)]:
        return True
    others = [
        k for k in value if k != list_key and not _KEY_ABOUT_THE_REQUEST.fullmatch(plain_key(k))
    ]
    outcomes = (
        each for key, each in value.items() if plain_key(key) in ("status", "ok", "success")
    )
    if any(each is True or str(each).lower() in _SUCCESS for each in outcomes):
        return len(others) <= _MOST_OTHER_FIELDS
    return is_generic(list_key) and not others


def values_outside(document: Json, places: Iterable[Keys]) -> list[tuple[Keys, Json]]:
    """Every value that is no object and lies in none of these places, the shallowest first."""
    pending: list[tuple[Keys, Json]] = [((), document)]
    taken = set(places)
    values: list[tuple[Keys, Json]] = []
    for keys, value in pending:
        if keys not in taken and type(value) is dict:
            pending += (((*keys, key), each) for key, each in value.items())
        elif keys and keys not in taken:
            values.append((keys, value))
    return values


def notes_on_unread_parts(documents: list[Json], places: list[Keys]) -> Iterator[str]:
    values = [pair for document in documents for pair in values_outside(document, places)]
    filled = {keys for keys, value in values if value != []}
    empty = [keys for keys, _ in values if keys not in filled and keys != ("errors",)]
    if empty:
        yield f"These lists were always empty, and so have no stream: {named(map(spell, empty))}."
    unread = [_outermost_unread(keys, places) for keys, value in values if value != []]
    if unread:
        yield f"No stream reads these parts of the response: {named(map(spell, unread))}."


def _outermost_unread(keys: Keys, places: list[Keys]) -> Keys:
    """The shortest start of `keys` under which no stream reads anything."""
    starts = (keys[:length] for length in range(1, len(keys) + 1))
    return next((s for s in starts if not any(place[: len(s)] == s for place in places)), keys)


def named(names: Iterable[str]) -> str:
    """Each name once, and only the first few."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_NAMED
    return ", ".join(distinct[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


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


def holds_only_errors(document: Json, list_places: list[Keys], is_xml: bool) -> bool:
    """Whether the response reports a failure, and has no list but those inside that report."""
    top = top_of(document, is_xml)
    if not errors_in(top):
        return False
    are_errors = (not ERROR_KEYS.keys().isdisjoint(map(plain_key, keys)) for keys in list_places)
    return all(are_errors) or is_refusal(top, is_soap=is_xml)


def why_nothing(document: Json, is_xml: bool) -> str:
    if errors := errors_in(top_of(document, is_xml)):
        return (
            f"It reports an error, in place of records{errors.quoted()}. Did the request succeed?"
        )
    if not document:
        return "It is empty. Choose a request that gives records."
    if type(document) is not dict:
        return f"It is {kind_of(document)} with no objects in it."
    for keys, value in values_outside(document, []):
        if type(value) is list:
            return f"Its list at {spell(keys)} is empty. Choose a request that gives records."
    return (
        "It has no list, and no object with an id. If the whole response is one record, use a "
        "DpathExtractor with field_path: []."
    )


def likeliest_first(roots: list[RecordList], document: Json) -> Choice[list[RecordList]]:
    """The lists in the order of how likely each is the main one. `document` is the first page."""
    outside = values_outside(document, [keys for root in roots for keys in root.places_used])
    sizes = {as_count(v) for keys, v in outside if _PAGE_SIZE_KEY.fullmatch(plain_key(keys[-1]))}
    scores = {root: _score(root, sizes) for root in roots}
    best, *others = sorted(
        roots, key=lambda root: (-scores[root], -len(root.items) * len(root.fields))
    )
    if not others or scores[best] - scores[others[0]] >= _CLEAR_LEAD:
        return Choice([best, *others], Certainty.certain)
    return Choice(
        [best, *others],
        Certainty.guess,
        f"Check that {spell(best.place.keys)} is the list that the API pages. That is a guess, and "
        f"it could be {spell(others[0].place.keys)}.",
    )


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
