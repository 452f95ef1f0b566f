"""What a page says about paging, outside its records."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..runtime import conventions
from ..runtime.conventions import Sign, SignKind, as_count, as_flag, is_link, plain_key
from ..runtime.messages import spell
from ..runtime.paths import Path, compile_path, follow
from ..runtime.values import Json
from .envelope import values_outside
from .keys import is_key
from .list_shapes import OneRecord, RecordList, Tree
from .responses import Response
from .words import Keys, words_of
from .writing import lookup, quoted

# As `plain_key` spells them. These are too doubtful for a sync to fail on, but `suggest` can test
# what they mean.
_MORE = re.compile(r"(has|is)?more(items|records|results|pages|data)?(available)?|hasnext(page)?")
_NO_MORE = re.compile(r"(is)?last(page)?")
_TOTAL = re.compile(
    r"total(count|size|entries|results|records|items|elements|hits|rows)?|numfound|nbhits|"
    r"(odata\.)?count"
)
_TOTAL_PAGES = re.compile(r"(total|num|nb)?pages|(total)?pagecount|(last|total)page")
_ABOUT_PAGES = re.compile(r"meta|pag|info|cursor|result|response")
# What some APIs send in place of a token on their last page.
NO_TOKEN = [0, "0", -1, "-1"]
PAGE_NAME = re.compile(r"(current)?page(number|num|no|index)?")
OFFSET_NAME = re.compile(r"(page)?offset|start(at|index|position)?|skip|from")
SIZE_NAME = re.compile(r"(page)?(limit|size)|top|perpage|maxresults|take|rows|count|first")
# As `words_of` spells them.
_TOKEN_WORD = re.compile(
    r"next|cursor|continu|(^|_)(token|after|marker|offset|bookmark|scroll_id|last_id)$"
)
_NOT_NEXT = re.compile(r"prev(ious)?|before|start|first|has|sync|access|refresh|at|date")
_SURELY_A_TOKEN = re.compile(
    r"next_?(\w*(token|cursor|page|marker|offset|key|id|link|url|after))?$|cursor|continuation"
)


@dataclass(frozen=True)
class PagedList:
    """The list that an API pages, and how to tell its items apart from one page to the next."""

    # Where a page has the list. As a `field_path`, `path` selects its items.
    keys: Keys
    path: Path
    # The parts of a page that belong to other lists.
    other_places: tuple[Keys, ...] = ()
    # Where an item has its id, if it has one.
    id_keys: Keys | None = None
    is_one_record: bool = False

    @property
    def expression(self) -> str:
        """The list, in a cursor_value. `response` is only the first element of an array."""
        return lookup("response", self.keys) if self.keys else "response_array"

    @classmethod
    def of(cls, records: RecordList, every_list: list[RecordList]) -> "PagedList":
        keys, facts = records.place.keys, records.place.facts
        # The object that holds another list has that list's paging fields, unless it holds both.
        places = (each.place.keys for each in every_list if each is not records)
        others = (each if each[:-1] == keys[: len(each) - 1] else each[:-1] for each in places)
        ids = (each for each in records.id_paths() if is_key([each], [records.items]))
        is_lone = type(records.roots if isinstance(records, Tree) else records) is OneRecord
        path = compile_path(tuple(records.paged_path), under_xml=facts.is_xml)
        return cls(keys, path, tuple(others), next(ids, None), is_lone and not facts.is_xml)


class Hint(NamedTuple):
    """A value of the body or of a header, and the expression that reads it in a sync."""

    keys: Keys
    value: Json
    name: str
    expression: str

    @property
    def is_in_body(self) -> bool:
        return "response" in self.expression.partition(".get(")[0]

    def exceeds(self, count: int) -> tuple[str, str]:
        """For a total: the words, and the condition, for its being above this count."""
        condition = f"{self.expression} | int > {count}"
        return f"the response counts {self.value} records in all", condition

    def says(self, more: bool) -> str:
        """For a flag, whose `value` is the one that means "more". An absent flag says nothing."""
        texts = ["true", "1"] if more == self.value else ["false", "0"]
        return f"{self.expression} | lower in {texts}"


@dataclass(frozen=True)
class Hints:
    response: Response
    paged: PagedList

    @cached_property
    def items(self) -> list[Json]:
        document, path = self.response.document, self.paged.path
        if type(document) is dict and not path and not self.paged.is_one_record:
            return []  # An API that sends arrays sends an object only to report an error.
        return path.records_in(path.find(document if type(document) is list else [document]))

    @cached_property
    def identities(self) -> list[str]:
        """By id where there is one, since other fields may change from one call to the next."""
        keys = self.paged.id_keys
        return [json.dumps((keys and follow(e, keys)) or e, default=str) for e in self.items]

    @cached_property
    def values(self) -> list[Hint]:
        """Those of the body that are nearest to the paged list come first, and the headers last."""
        way = self.paged.keys
        outside = values_outside(self.response.document, [way, *self.paged.other_places])
        outside.sort(key=lambda pair: sum(pair[0][:n] != way[:n] for n in range(len(way))))
        headers = (
            Hint((re.sub(r"(?i)^x-(wp-)?", "", name),), value, f"the {name} header", _header(name))
            for name, value in self.response.headers.items()
        )
        return [*(self.at(keys) for keys, _ in outside), *headers]

    @cached_property
    def signs(self) -> list[Sign]:
        """What a sync itself looks for. Their keys start at the top of the page."""
        way, signs = self.paged.keys, []
        for length in reversed(range(len(way))):
            if type(holder := follow(self.response.document, way[:length])) is dict:
                beside = conventions.signs_beside(holder, way[length], len(self.items))
                signs += [sign._replace(keys=(*way[:length], *sign.keys)) for sign in beside]
        return signs

    @cached_property
    def flag(self) -> tuple[Hint, bool] | None:
        """The flag of more pages, and whether it says so here. One that says so comes first."""
        known = {sign.keys: sign for sign in self.signs if sign.kind is SignKind.flag}
        flags = []
        for each in self.values:
            flag, key, sign = as_flag(each.value), plain_key(each.keys[-1]), known.get(each.keys)
            if sign and (sign.says_more or sign.ends_the_list):
                flags.append((each._replace(value=flag == sign.says_more), sign.says_more))
            elif str(each.value).lower() in ("true", "false"):
                names = ((_MORE, True), (_NO_MORE, False))
                flags += ((each._replace(value=m), flag == m) for n, m in names if n.fullmatch(key))
        return max(flags, key=lambda pair: pair[1], default=None)

    @cached_property
    def total(self) -> Hint | None:
        """How many records the whole list has. A plain `count` is often that of this page."""
        totals, length, way = [], len(self.items), [key.lower() for key in self.paged.keys]
        for each in self.numbers(_TOTAL):
            *holders, name = (key.lower() for key in each.keys)
            # A plain `total` inside another object may be that of a quota, or of money.
            is_near = all(_ABOUT_PAGES.search(key) or key in way for key in holders)
            if {"total": is_near, "count": is_near and each.value > length}.get(name, True):
                totals.append(each)
        return max(totals, key=lambda each: each.value > length, default=None)

    @cached_property
    def total_pages(self) -> Hint | None:
        counts = self.numbers(_TOTAL_PAGES)
        is_of_items = "pagecount", len(self.items)
        return next((e for e in counts if (plain_key(e.keys[-1]), e.value) != is_of_items), None)

    def at(self, keys: Keys) -> Hint:
        document = self.response.document
        return Hint(keys, follow(document, keys), spell(keys), link_at("response", keys, document))

    def numbers(self, name: re.Pattern[str]) -> Iterator[Hint]:
        for each in self.values:
            if is_named(each.keys[-1], name) and (number := as_count(each.value)) is not None:
                yield each._replace(value=number)

    def links(self) -> Iterator[Hint]:
        """Each place for a link to the next page. On a last page, the place may be empty."""
        for each in (self.at(sign.keys) for sign in self.signs if sign.kind is SignKind.link):
            yield from [each] if isinstance(each.value, str | None) else ()
        for each in self.values:
            is_url = is_link(each.value) or re.match(r"[\w./-]*\?.*=", str(each.value))
            if is_url and any("next" in plain_key(key) for key in each.keys[-2:]):
                yield each
        entry = conventions.links_in_header(self.response.headers.get("Link", "")).get("next")
        if entry:
            link = lookup("headers", ("link", "next", "url"))
            if "results" in entry:  # Some APIs always send the link, and say if it has results.
                link = f"({link} if {lookup('headers', ('link', 'next', 'results'))} != 'false')"
            url = conventions.next_link_in(self.response.headers["Link"])
            yield Hint(("Link",), url, "the Link header", link)

    def tokens(self) -> Iterator[Hint]:
        """Each value that may ask for the next page. On a last page, the value may be None."""
        for each in (self.at(sign.keys) for sign in self.signs if sign.kind is SignKind.token):
            yield from [each] if type(each.value) is dict else ()
        for each in self.values:
            words, name = "_".join(map(words_of, each.keys[-2:])), words_of(each.keys[-1])
            is_next = "next" in words
            is_named_so = _TOKEN_WORD.search(name) or (is_next and is_named(name, PAGE_NAME))
            # An offset of 0 or 1 is where this page starts, and not where the next one does.
            is_start = not is_next and as_count(each.value) in {0, 1} - {len(self.items)}
            is_token = type(each.value) in (str, int) and not is_link(each.value) and not is_start
            is_sure = each.is_in_body or _SURELY_A_TOKEN.search(name) or name.endswith("page_token")
            if is_named_so and is_sure and not any(map(_NOT_NEXT.fullmatch, words.split("_"))):
                yield from [each] if is_token or (is_next and each.value is None) else ()

    def more(self, heeds_pointers: bool = True) -> tuple[str, str] | None:
        """Why this first page is not all, and the condition that shows it in a sync."""
        total, pages, length = self.total, self.total_pages, len(self.items)
        if total and total.value > length:
            return total.exceeds(length)
        if self.flag:
            hint, says_more = self.flag
            return (f"{hint.name} says that there is more", hint.says(True)) if says_more else None
        tokens = (e for e in self.tokens() if _SURELY_A_TOKEN.search(words_of(" ".join(e.keys))))
        for each in (*self.links(), *tokens) if heeds_pointers and not total else ():
            if each.value not in (None, "", *NO_TOKEN):
                return f"{each.name} leads to another page", each.expression
        if heeds_pointers and length and pages and pages.value > 1:
            return f"{pages.name} counts several pages", f"{pages.expression} | int > 1"
        return None


def is_named(name: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.fullmatch(plain_key(re.sub(r"[\[\]$]|(?<=page)\.", "", name))))


def _header(name: str) -> str:
    """A template finds a header only as it is spelled, and HTTP/2 spells it in lower case."""
    spellings = dict.fromkeys((name, name.title()) if name.islower() else (name,))
    text = " or ".join(lookup("headers", (each,)) for each in spellings)
    return f"({text})" if len(spellings) > 1 else text


def link_at(root: str, keys: tuple[Json, ...], document: Json) -> str:
    """The expression for a value. In a list of links it goes by relation, and not by position."""
    entries = follow(document, keys[:-2]) if len(keys) > 2 and type(keys[-2]) is int else None
    relation = entries and next((k for k, v in entries[keys[-2]].items() if v == "next"), None)
    if not relation:
        return lookup(root, keys)
    found = f"({lookup(root, keys[:-2])} or []) | selectattr({quoted(relation)}, 'eq', 'next')"
    return lookup(f"({found} | first | default({{}}))", keys[-1:])
