"""The signs by which an API says that a list has more items than this response holds."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from ..support import Json, JsonObject
from .keys import as_count, as_flag, plain_key


class SignKind(Enum):
    flag = auto()
    link = auto()
    count = auto()


class Convention(NamedTuple):
    kind: SignKind
    # From the object that holds the list. Each is a `plain_key`.
    keys: tuple[str, ...]
    # Of a flag: the value that says "there is more".
    more: bool = True
    # Of a count: the object must have one of these keys too.
    needs_one_of: tuple[str, ...] = ()


CONVENTIONS = (
    Convention(SignKind.flag, ("hasmore",)),
    Convention(SignKind.flag, ("truncated",)),
    Convention(SignKind.flag, ("istruncated",)),
    Convention(SignKind.flag, ("pageinfo", "hasnextpage")),
    Convention(SignKind.flag, ("islast",), more=False),
    Convention(SignKind.flag, ("done",), more=False),
    Convention(SignKind.flag, ("endofstream",), more=False),
    # Both `next` and `__next`, and both `links` and `_links`.
    Convention(SignKind.link, ("next",)),
    Convention(SignKind.link, ("nexturl",)),
    Convention(SignKind.link, ("nextpage",)),
    Convention(SignKind.link, ("nextlink",)),
    Convention(SignKind.link, ("nextrecordsurl",)),
    Convention(SignKind.link, ("paging", "next")),
    Convention(SignKind.link, ("paging", "next", "link")),
    Convention(SignKind.link, ("links", "next")),
    Convention(SignKind.link, ("links", "next", "href")),
    Convention(SignKind.count, ("totalcount",)),
    Convention(SignKind.count, ("totalsize",)),
    Convention(SignKind.count, ("total",), needs_one_of=("maxresults", "limit")),
)
# A Relay connection that is read from its end. This counts for an embedded list only.
_PREVIOUS_PAGE = Convention(SignKind.flag, ("pageinfo", "haspreviouspage"))
_FIRST_KEYS = frozenset(each.keys[0] for each in CONVENTIONS) | {"link"}
# OData's `Trips@odata.nextLink` and `@count`: the list's key or nothing, and then an annotation.
_ANNOTATION = re.compile(r"(?:(.*)@(?:[\w.]+\.)?|odata\.)(nextLink|count)")
_LINK = re.compile(r"https?://|/", re.IGNORECASE)


class Sign(NamedTuple):
    kind: SignKind
    # From the object that holds the list, as the response spells them.
    keys: tuple[Json, ...]
    # False for a flag that says "no more", an empty link, or a count that the list reaches.
    says_more: bool


def is_link(value: Json) -> bool:
    """A URL or an absolute path."""
    return isinstance(value, str) and _LINK.match(value) is not None


def is_about_its_page_only(flag_keys: Sequence[Json]) -> bool:
    """`truncated: false` says only that this page is whole, and some APIs send it on every page."""
    return plain_key(flag_keys[-1]) == "truncated"


def leads_to_results(link_header_entry: Mapping[str, str]) -> bool:
    """Some APIs always send a next link in the Link header, and say in it whether it has any."""
    return bool(link_header_entry) and link_header_entry.get("results") != "false"


@lru_cache(maxsize=8192)
def may_be_a_sign(key: object) -> bool:
    """A quick test, so that an object without any such key costs almost nothing."""
    return plain_key(key) in _FIRST_KEYS or _ANNOTATION.fullmatch(str(key)) is not None


def signs_in(
    holder: JsonObject, list_key: Json, length: int, is_embedded: bool = False
) -> list[Sign]:
    """Every sign in the object that holds a list of this length, whatever the sign says."""
    signs = list(_annotations(holder, (list_key, ""), length))
    for key in filter(may_be_a_sign, holder):
        for convention in _conventions_of(plain_key(key), is_embedded):
            if sign := _read(convention, holder, key, length):
                signs.append(sign)
        if plain_key(key) in ("links", "link") and type(holder[key]) is list:
            signs += _entries_for_next(key, holder[key])
    return signs


def signs_named_after(parent: JsonObject, list_key: Json, length: int) -> list[Sign]:
    """Those whose key starts with the list's. A parent's other flags may be about anything."""
    return list(_annotations(parent, (list_key,), length))


def signs_beside(holder: JsonObject, list_key: Json, length: int) -> list[Sign]:
    """Like `signs_in`, with those in the object's `meta` and `pagination`."""
    signs = signs_in(holder, list_key, length)
    for key, value in holder.items():
        if type(value) is dict and key != list_key and plain_key(key) in ("meta", "pagination"):
            inside = signs_beside(value, None, length)
            signs += [sign._replace(keys=(key, *sign.keys)) for sign in inside]
    return signs


def sign_of_more(signs: Iterable[Sign]) -> Sign | None:
    """The best of the signs that say "more": a flag, or else a link, or else a count.

    A flag that says "no more" outweighs a count. It outweighs a link too, unless the flag is about
    its own page only.
    """
    in_order = sorted(signs, key=lambda sign: sign.kind.value)
    ends = [sign for sign in in_order if sign.kind is SignKind.flag and not sign.says_more]
    outweighed = {SignKind.count} if ends else set()
    if not all(is_about_its_page_only(sign.keys) for sign in ends):
        outweighed.add(SignKind.link)
    return next((s for s in in_order if s.says_more and s.kind not in outweighed), None)


@lru_cache(maxsize=256)
def _conventions_of(first_key: str, is_embedded: bool) -> list[Convention]:
    conventions = (*CONVENTIONS, _PREVIOUS_PAGE) if is_embedded else CONVENTIONS
    return [each for each in conventions if each.keys[0] == first_key]


def _read(convention: Convention, holder: JsonObject, key: Json, length: int) -> Sign | None:
    keys, value = (key,), holder[key]
    for wanted in convention.keys[1:]:
        names = value if type(value) is dict else ()
        name = next((name for name in names if plain_key(name) == wanted), None)
        if name is None:
            return None
        keys, value = (*keys, name), value[name]  # type: ignore[assignment]
    if convention.kind is SignKind.flag:
        flag = as_flag(value)
        is_about_the_start = convention is _PREVIOUS_PAGE and not flag
        if flag is None or is_about_the_start:
            return None
        return Sign(SignKind.flag, keys, flag is convention.more)
    if convention.kind is SignKind.link:
        return _link_sign(keys, value)
    if convention.needs_one_of and set(map(plain_key, holder)).isdisjoint(convention.needs_one_of):
        return None
    return _count_sign(keys, value, length)


def _link_sign(keys: tuple[Json, ...], value: Json) -> Sign | None:
    if not value:
        return Sign(SignKind.link, keys, says_more=False)
    is_any_text = plain_key(keys[-1]) == "nextrecordsurl" and isinstance(value, str)
    # `paging.next` may be an object that holds a token and no link.
    is_token_holder = type(value) is dict and plain_key(keys[0]) == "paging" and "link" not in value
    return (
        Sign(SignKind.link, keys, True)
        if is_link(value) or is_any_text or is_token_holder
        else None
    )


def _count_sign(keys: tuple[Json, ...], value: Json, length: int) -> Sign | None:
    count = as_count(value)
    return None if count is None else Sign(SignKind.count, keys, count > length)


def _annotations(holder: JsonObject, prefixes: tuple[Json, ...], length: int) -> Iterator[Sign]:
    for key in filter(may_be_a_sign, holder):
        match, value = _ANNOTATION.fullmatch(str(key)), holder[key]
        if match is None or (match[1] or "") not in prefixes:
            continue
        if match[2] == "nextLink":
            yield Sign(SignKind.link, (key,), isinstance(value, str) and bool(value))
        elif sign := _count_sign((key,), value, length):
            yield sign


def _entries_for_next(key: Json, links: list[Json]) -> Iterator[Sign]:
    """As in `links: [{"rel": "next", "href": "..."}]`."""
    for index, entry in enumerate(links):
        fields = {plain_key(name): name for name in entry} if type(entry) is dict else {}
        relation = fields.get("rel") or fields.get("relation")
        if relation and entry[relation] == "next":
            for name in entry:
                if is_link(entry[name]):
                    yield Sign(SignKind.link, (key, index, name), says_more=True)
