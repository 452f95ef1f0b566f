"""What APIs commonly mean by a key: that a list goes on, or that a request failed.

A sync, `try` and `suggest` all read these tables. A new convention is one more place in a row.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from .messages import quote
from .values import Json, JsonObject

# An XML attribute starts with "@".
_ID_KEYS = ("id", "@id")
_NOT_RECORDS = ("links", "link", "errors", "warnings", "notices")
# OData's `Trips@odata.nextLink` and `@count`: the list's key or nothing, and then an annotation.
_ANNOTATION = re.compile(r"(?:(.*)@(?:[\w.]+\.)?|odata\.)(nextLink|count)")
_LINK = re.compile(r"https?://|/", re.IGNORECASE)
# The Link header, by RFC 8288. The parser in `requests` stops at a "=" in a parameter's value, and
# takes "next last" for one relation.
_PARAMETER = r"""\s*;\s*([^\s=;,]+)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,]*)))?"""
_HEADER_ENTRY = re.compile(rf"<([^>]*)>((?:{_PARAMETER})*)")
# Where an error has its own words, the likeliest first.
_MESSAGE_KEYS = (
    *("message", "errormessage", "errordescription", "faultstring", "reason", "info", "msg"),
    *("text", "#text", "title", "description", "error", "errors"),
)
# Often a stack trace, so it is quoted only when there are no other words.
_LAST_RESORT = ("detail", "details")
_FAILURES = ("error", "fail", "failed", "failure")
_SPELLINGS_OF_ERRORS = ("errors", "Errors", "ERRORS")
_LONGEST_MESSAGE = 200


@lru_cache(maxsize=8192)
def plain_key(key: object) -> str:
    """`has_more`, `hasMore`, `Has-More` and XML's `@ns:HasMore` all become `hasmore`."""
    name = str(key).rpartition(":")[2].removeprefix("@")
    return name.lower().replace("_", "").replace("-", "")


def by_plain_key(holder: JsonObject) -> JsonObject:
    return {plain_key(key): value for key, value in holder.items()}


def as_flag(value: Json) -> bool | None:
    """None for a value that is no flag. Under XML every flag is text."""
    if type(value) is str:
        return {"true": True, "1": True, "false": False, "0": False}.get(value.strip().lower())
    return value if type(value) is bool else None


def is_set(value: Json) -> bool:
    """Whether a value that the author named as a flag is true. A link or a cursor counts too."""
    return bool(value) and as_flag(value) is not False


def as_count(value: Json) -> int | None:
    """An integer, or digits as text."""
    is_digits = isinstance(value, str) and value.strip().isdecimal() and len(value) < 100
    return int(value) if is_digits or type(value) is int else None


def id_of(item: Json) -> Json:
    """The value of an object's `id`, in any letter case."""
    return next((value for key, value in item.items() if str(key).lower() in _ID_KEYS), None)


@lru_cache(maxsize=8192)
def is_nearly(wanted: str, key: object) -> bool:
    """Whether two keys differ only by letter case, separators, a plural or one slip."""
    first, second = sorted((re.sub(r"[\W_]", "", plain_key(k)) for k in (wanted, key)), key=len)
    if second in (first, f"{first}s", f"{first}es", f"{first.removesuffix('y')}ies"):
        return bool(first)
    # Many records have `links`, one slip from `lines`. And `address1` is no slip for `address2`.
    is_a_key_of_its_own = plain_key(key) == "links" or re.search(r"\d", first + second)
    if len(second) < 4 or is_a_key_of_its_own:
        return False
    same = next((n for n, each in enumerate(first) if each != second[n]), len(first))
    first, second = first[same:], second[same:]
    swapped = second[1::-1] + second[2:]
    return first in (second[1:], swapped) or first[1:] == second[1:]


def holds_records(key: object, items: list[Json]) -> bool:
    """Whether it is a list of objects, and not one of hypermedia links or of messages."""
    objects = [item for item in items if type(item) is dict]
    if any(id_of(item) is not None for item in objects):
        return True
    keys = [set(map(plain_key, item)) for item in objects]
    is_about_the_response = all("rel" in each or "message" in each for each in keys)
    return not is_about_the_response and plain_key(key) not in _NOT_RECORDS


class SignKind(Enum):
    """From the strongest to the weakest."""

    flag = auto()
    link = auto()
    token = auto()
    count = auto()


class Convention(NamedTuple):
    kind: SignKind
    # With spaces between them. Each leads from the object that holds the list, through keys that
    # have dots between them and are spelled as `plain_key` spells them.
    places: str
    # Of a flag: the value that says "there is more".
    more: bool = True
    # The object must have one of these keys too.
    needs_one_of: tuple[str, ...] = ()


CONVENTIONS = (
    Convention(SignKind.flag, "hasmore moreitemsincollection pageinfo.hasnextpage"),
    Convention(SignKind.flag, "truncated istruncated"),
    Convention(SignKind.flag, "islast endofstream", more=False),
    Convention(SignKind.flag, "done", more=False, needs_one_of=("totalsize", "nextrecordsurl")),
    # A Relay connection that is read from its end. This counts for an embedded list only.
    _PREVIOUS_PAGE := Convention(SignKind.flag, "pageinfo.haspreviouspage"),
    Convention(SignKind.link, "next nexturl nextpage nextlink nextrecordsurl"),
    # Here a link may be an object with an `href` or a `link`, or a list of such objects.
    Convention(SignKind.link, "paging.next pages.next links.next"),
    # Lists of entries such as {"rel": "next", "href": "..."}.
    Convention(SignKind.link, "links link paging.links"),
    Convention(SignKind.token, "nextpagetoken nexttoken nextcursor cursor paging.next.after"),
    Convention(SignKind.token, "lastevaluatedkey"),
    Convention(SignKind.count, "totalcount totalitems totalrows totalsize"),
    Convention(SignKind.count, "total", needs_one_of=("maxresults", "limit")),
)


class Sign(NamedTuple):
    kind: SignKind
    # From the object that holds the list, as the response spells them.
    keys: tuple[Json, ...]
    # False for a flag that says "no more", an empty link or token, or a count that is reached.
    says_more: bool

    @property
    def ends_the_list(self) -> bool:
        """A flag that says "no more". But `truncated: false` says only that this page is whole."""
        is_off = self.kind is SignKind.flag and not self.says_more
        return is_off and plain_key(self.keys[-1]) != "truncated"


def is_link(value: Json) -> bool:
    """A URL or an absolute path."""
    return isinstance(value, str) and _LINK.match(value) is not None


def links_in_header(header: str) -> dict[str, dict[str, str]]:
    """By relation: the link's `url` and its parameters."""
    links: dict[str, dict[str, str]] = {}
    for entry in _HEADER_ENTRY.finditer(header):
        found = reversed(re.findall(_PARAMETER, entry[2]))  # The first of a name counts.
        link = {name.lower(): quoted or bare.strip(" '") for name, quoted, bare in found}
        for relation in link.get("rel", "").lower().split():
            links.setdefault(relation, {**link, "url": entry[1].strip()})
    return links


def next_link_in(header: str) -> str | None:
    """Some APIs always send a next link, and say beside it whether the link has any results."""
    link = links_in_header(header).get("next", {})
    return None if link.get("results") == "false" else link.get("url")


@lru_cache(maxsize=8192)
def may_be_a_sign(key: object) -> bool:
    """A quick test, so that an object without any such key costs almost nothing."""
    return bool(_conventions_at(key) or _ANNOTATION.fullmatch(str(key)))


@lru_cache(maxsize=8192)
def _conventions_at(key: object) -> list[tuple[Convention, list[str]]]:
    """Each convention that has a place which starts with this key, and the place's keys."""
    places = ((each, place.split(".")) for each in CONVENTIONS for place in each.places.split())
    return [(each, keys) for each, keys in places if keys[0] == plain_key(key)]


def signs_in(holder: Json, list_key: Json, length: int, is_embedded: bool = False) -> list[Sign]:
    """Every sign in the object that holds a list of this length, whatever the sign says."""
    signs = list(annotations_in(holder, (list_key, ""), length))
    for key in filter(may_be_a_sign, holder):
        for each, keys in _conventions_at(key):
            applies = each.kind is not SignKind.token if is_embedded else each is not _PREVIOUS_PAGE
            if applies and (sign := _read(each, keys, holder, key, length)):
                signs.append(sign)
    return signs


def annotations_in(holder: JsonObject, prefixes: tuple[Json, ...], length: int) -> Iterator[Sign]:
    """The signs whose key starts with one of these names of a list."""
    for key in filter(may_be_a_sign, holder):
        match, value = _ANNOTATION.fullmatch(str(key)), holder[key]
        if match is None or (match[1] or "") not in prefixes:
            continue
        if match[2] == "nextLink":
            yield Sign(SignKind.link, (key,), isinstance(value, str) and bool(value))
        elif (count := as_count(value)) is not None:
            yield Sign(SignKind.count, (key,), count > length)


def signs_beside(holder: JsonObject, list_key: Json, length: int) -> list[Sign]:
    """Like `signs_in`, with those in `meta`, `pagination`, and a `pagination` one level in."""
    signs = signs_in(holder, list_key, length)
    for key, value in holder.items():
        if type(value) is not dict or key == list_key:
            continue
        if plain_key(key) not in ("meta", "pagination"):
            value = {k: v for k, v in value.items() if plain_key(k) == "pagination"}
            if not value or id_of(holder[key]) is not None:
                continue
        signs += [s._replace(keys=(key, *s.keys)) for s in signs_beside(value, None, length)]
    return signs


def sign_of_more(signs: Iterable[Sign]) -> Sign | None:
    """The strongest sign that says "more". A flag that ends the list outweighs all but flags."""
    in_order = sorted(signs, key=lambda sign: sign.kind.value)
    if any(sign.ends_the_list for sign in in_order):
        in_order = [sign for sign in in_order if sign.kind is SignKind.flag]
    return next((sign for sign in in_order if sign.says_more), None)


def _read(rule: Convention, way: list[str], holder: Json, key: Json, length: int) -> Sign | None:
    if rule.needs_one_of and set(map(plain_key, holder)).isdisjoint(rule.needs_one_of):
        return None
    keys: tuple[Json, ...] = (key,)
    value = holder[key]
    for wanted in way[1:]:
        names = value if type(value) is dict else ()
        if (name := next((name for name in names if plain_key(name) == wanted), None)) is None:
            return None
        keys, value = (*keys, name), value[name]
    if rule.kind is SignKind.link:
        return (_entry_for_next if way[-1] in ("links", "link") else _link_sign)(keys, value)
    says_more = _says_more(rule, way[-1], value, length)
    return None if says_more is None else Sign(rule.kind, keys, says_more)


def _says_more(rule: Convention, key: str, value: Json, length: int) -> bool | None:
    """None for a value that is no sign of this kind."""
    if rule.kind is SignKind.count:
        return None if (count := as_count(value)) is None else count > length
    if rule.kind is SignKind.flag:
        is_about_the_start = rule is _PREVIOUS_PAGE and not as_flag(value)
        return None if as_flag(value) is None or is_about_the_start else as_flag(value) is rule.more
    if not value or value == "0":
        return False
    return True if type(value) is (dict if key == "lastevaluatedkey" else str) else None


def _link_sign(keys: tuple[Json, ...], value: Json) -> Sign | None:
    if len(keys) > 1 and type(value) is list and value:
        keys, value = (*keys, 0), value[0]
    if len(keys) > 1 and type(value) is dict and (names := value.keys() & {"href", "link"}):
        keys, value = (*keys, min(names)), value[min(names)]
    is_any_text = plain_key(keys[-1]) == "nextrecordsurl" and isinstance(value, str)
    is_a_sign = not value or is_link(value) or is_any_text
    return Sign(SignKind.link, keys, bool(value)) if is_a_sign else None


def _entry_for_next(keys: tuple[Json, ...], links: Json) -> Sign | None:
    for index, entry in enumerate(links if type(links) is list else ()):
        fields = by_plain_key(entry) if type(entry) is dict else {}
        if (fields.get("rel") or fields.get("relation")) == "next":
            for name in (name for name in entry if is_link(entry[name])):
                return Sign(SignKind.link, (*keys, index, name), says_more=True)
    return None


# By `plain_key`: whether the value at that key, at the top of a body, reports an error.
ERROR_KEYS: dict[str, Callable[[Json], bool]] = {
    **dict.fromkeys(
        ("errors", "error", "fault"),
        lambda value: value is True or (isinstance(value, str | list | dict) and is_set(value)),
    ),
    **dict.fromkeys(("errormessage", "errorcode"), lambda value: value not in (None, "", 0, "0")),
    **dict.fromkeys(("ok", "success"), lambda value: as_flag(value) is False),
    "status": lambda value: isinstance(value, str) and value.lower() in _FAILURES,
}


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
    return any(ERROR_KEYS[key](value) for key, value in by_plain_key(top).items() if key in names)


class BodyTop(NamedTuple):
    """The object in which a body reports errors: all of JSON, or what `top_of_xml` gives."""

    keys: tuple[str, ...]
    value: JsonObject
    # For each of the extractor's branches, the keys that lead to its records.
    record_ways: tuple[tuple[str, ...], ...]

    def refusal(self) -> ReportedErrors | None:
        """The errors of a body that must not become a record, though the paths would select it."""
        if not is_refusal(self.value, is_soap := len(self.keys) > 1):
            return None
        read = self._keys_read()
        reads_the_fault = is_soap and any(plain_key(key) in ("fault", "*") for key in read or ())
        return errors_in(self.value) if read is None or reads_the_fault else None

    def listed_errors(self) -> ReportedErrors | None:
        """A list at `errors`. This is the one sign that counts even when the page has records."""
        for key in filter(self.value.get, _SPELLINGS_OF_ERRORS):
            read, errors = self._keys_read(), self.value[key]
            if type(errors) is list and read is not None and key not in read:
                return ReportedErrors(len(errors), _message_of(errors, self.value))
        return None

    def errors_without_records(self) -> ReportedErrors | None:
        return None if (read := self._keys_read()) is None else errors_in(self.value, read)

    def _keys_read(self) -> frozenset[str] | None:
        """Those that are data. None when the object is itself a record."""
        if any(way == self.keys[: len(way)] for way in self.record_ways):
            return None
        return frozenset(way[len(self.keys)] for way in self.record_ways if way[len(self.keys) :])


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
            fields = by_plain_key(value)
            if type(message := fields.get("message")) is dict and "value" in message:
                fields["message"] = message["value"]  # OData 2 has the language beside it.
            pending += (fields[key] for key in reversed(keys) if key in fields)
    return None
