"""What a page says about paging, outside its records."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from requests.utils import parse_header_links

from ...runtime.conventions import (
    Sign,
    SignKind,
    as_count,
    as_flag,
    is_link,
    next_link_in,
    plain_key,
    sign_of_more,
    signs_beside,
)
from ...runtime.paths import follow
from ...runtime.support import Json, spell
from ..exchange import Exchange
from ..lists.envelope import values_outside
from ..words import Keys
from .paged_list import PagedList

# These are as `plain_key` spells them. They are too doubtful for a sync to warn of, but `suggest`
# can test what they mean.
_MORE = re.compile(r"(has|is)?more(items|records|results|pages|data)?(available)?|hasnext(page)?")
_NO_MORE = re.compile(r"(is)?last(page)?")
_TOTAL = re.compile(r"total(count|size|entries|results|records|items|elements|hits)?|numfound")
_TOTAL_PAGES = re.compile(r"(total|num|nb)?pages|(total)?pagecount|(last|total)page")
_PAGE = re.compile(r"(current)?page(number|num|no|index)?")
_OFFSET = re.compile(r"offset|start(at|index|position)?|\$?skip|from")


class Value(NamedTuple):
    keys: Keys
    value: Json


class Flag(NamedTuple):
    keys: Keys
    # The value of the flag that says "there is more".
    more: bool
    says_more: bool
    is_text: bool


@dataclass(frozen=True)
class Hints:
    exchange: Exchange
    paged: PagedList

    @cached_property
    def items(self) -> list[Json]:
        return self.paged.items_in(self.exchange.document)

    @cached_property
    def values(self) -> list[Value]:
        """Those nearest to the paged list come first."""
        way = self.paged.keys

        def distance(each: Value) -> int:
            return sum(each.keys[:length] != way[:length] for length in range(len(way)))

        outside = values_outside(self.exchange.document, [way, *self.paged.other_places])
        return sorted((Value(*pair) for pair in outside), key=distance)

    @cached_property
    def signs(self) -> list[Sign]:
        """Their keys start at the top of the page."""
        way, signs = self.paged.keys, []
        for length in reversed(range(len(way))):
            if type(holder := follow(self.exchange.document, way[:length])) is dict:
                beside = signs_beside(holder, way[length], len(self.items))
                signs += [sign._replace(keys=(*way[:length], *sign.keys)) for sign in beside]
        return signs

    @cached_property
    def flags(self) -> list[Flag]:
        known = {sign.keys: sign.says_more for sign in self.signs if sign.kind is SignKind.flag}
        flags = []
        for keys, value in self.values:
            flag, key = as_flag(value), plain_key(keys[-1])
            if flag is not None and keys in known:
                flags.append(Flag(keys, flag == known[keys], known[keys], type(value) is str))
            elif type(value) is bool and (_MORE.fullmatch(key) or _NO_MORE.fullmatch(key)):
                more = bool(_MORE.fullmatch(key))
                flags.append(Flag(keys, more, value == more, is_text=False))
        return [each for each in flags if each.says_more or each.keys[-1] != "truncated"]

    @cached_property
    def link_header(self) -> dict[str, str]:
        """The entry of the Link header for the next page. Empty if there is none."""
        links = parse_header_links(self.exchange.response.headers.get("Link", ""))
        return next((link for link in links if link.get("rel") == "next"), {})

    @property
    def page(self) -> Value | None:
        """The number of this page, as the body echoes it."""
        is_called_number = self.total_pages and self._number(re.compile("number"))
        return self._number(_PAGE) or is_called_number or None

    @property
    def offset(self) -> Value | None:
        return self._number(_OFFSET)

    @property
    def total_pages(self) -> Value | None:
        return self._number(_TOTAL_PAGES)

    @property
    def total(self) -> int | None:
        """How many records the whole list has."""
        if named := self._number(_TOTAL):
            return int(named.value)
        counts = (self.at(sign.keys) for sign in self.signs if sign.kind is SignKind.count)
        return as_count(next(counts, self.exchange.response.headers.get("X-Total-Count")))

    def at(self, keys: Keys) -> Json:
        return follow(self.exchange.document, keys)

    def sign_of_more(self) -> str | None:
        """Names a flag or a link that says that another page follows."""
        if flag := next((each for each in self.flags if each.says_more), None):
            return spell(flag.keys)
        if self.flags:
            return None
        if sign := sign_of_more(each for each in self.signs if each.kind is SignKind.link):
            return spell(sign.keys)
        return (
            "the Link header"
            if next_link_in(self.exchange.response.headers.get("Link", ""))
            else None
        )

    def reason_to_expect_more(self) -> str | None:
        """For a first page, on which totals count too."""
        if sign := self.sign_of_more():
            return f"{sign} says that there are more pages"
        if (self.total or 0) > len(self.items):
            return f"the response counts {self.total} records in all"
        if self.total_pages and self.total_pages.value > 1:
            return f"{spell(self.total_pages.keys)} counts several pages"
        return None

    def links(self) -> Iterator[Value]:
        """Each place for a link to the next page. On a last page, the place may be empty."""
        for sign in self.signs:
            if sign.kind is SignKind.link and type(self.at(sign.keys)) is not dict:
                yield Value(sign.keys, self.at(sign.keys))
        for keys, value in self.values:
            is_url = is_link(value) or (type(value) is str and re.match(r"[\w./-]*\?.*=", value))
            if is_url and any("next" in plain_key(key) for key in keys[-2:]):
                yield Value(keys, value)

    def link_texts(self) -> list[str]:
        links = (*(each.value for each in self.links()), self.link_header.get("url"))
        return [link for link in links if link and type(link) is str]

    def _number(self, name: re.Pattern[str]) -> Value | None:
        named = (each for each in self.values if name.fullmatch(plain_key(each.keys[-1])))
        numbers = (Value(each.keys, as_count(each.value)) for each in named)
        return next((each for each in numbers if each.value is not None), None)


def is_page_name(name: str) -> bool:
    return bool(_PAGE.fullmatch(plain_key(re.sub(r"[\[\].]", "", name))))


def is_offset_name(name: str) -> bool:
    return bool(_OFFSET.fullmatch(plain_key(re.sub(r"^page\[|\]$", "", name))))
