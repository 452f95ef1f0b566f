"""What ordinary words in keys and URLs mean, and the names that we make from them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from urllib.parse import urlsplit

import inflection

from ..runtime.values import Json, JsonObject, free_name, objects_in

Keys = tuple[str, ...]

_ID_WORDS = ("id", "uuid", "guid", "gid", "uid", "sid")
# Keys that say only that records lie below them.
_GENERIC = re.compile(
    r"data|d|edges|nodes?|results?|items?|records?|rows?|values?|list|embedded|response|content|"
    r"message|hits|entry|entries|objects|elements|resources|payload|body|member|"
    r"attributes|relationships|collection"
)
# Parts of a URL that name an action or a protocol, and not the records.
_NOT_A_NOUN = re.compile(r"api|rest|graphql|search|query|get|all|paged|recent|modified|export")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?([T ]\d.*)?")
# A number, a UUID or other long hex, or a push id.
_ID = re.compile(r"-?\d+|(?=.*\d)[\da-fA-F-]{16,}|-[\w-]{19}")
_MOST_NAMED = 12


@lru_cache(maxsize=8192)
def words_of(key: str) -> str:
    """The key in snake case, without an XML prefix."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", key.rpartition(":")[2][:60])
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


@lru_cache(maxsize=8192)
def singular(word: str) -> str:
    # The library also knows Latin, and would make `datum` of `data`.
    return str(inflection.singularize(word)) or word if word.endswith("s") else word


def is_generic(key: str) -> bool:
    return bool(_GENERIC.fullmatch(words_of(key)))


def naming_words(keys: Keys) -> list[str]:
    """Those that say what the records are: no generic key, nor `order` in `orders/order`."""
    words = [word for word in map(words_of, keys) if word and not _GENERIC.fullmatch(word)]
    singulars = {singular(word) for word in words if singular(word) != word}
    return [word for word in words if word not in singulars]


def words_of_url(url: str | None) -> list[str]:
    """The parts of the URL's path that may name the records. Ids and versions are left out."""
    parts = (part.partition(".")[0] for part in urlsplit(url or "").path.split("/"))
    words = naming_words(tuple(filter(re.compile(r"[A-Za-z][A-Za-z_-]+").fullmatch, parts)))
    nouns = [word for word in words if not _NOT_A_NOUN.fullmatch(word)]
    # `/carts/7/items` gives a cart's items, and not carts.
    ending = re.search(r"/(items|entries|records)(\.\w+)?/?$", urlsplit(url or "").path)
    return [*nouns[:-1], f"{singular(nouns[-1])}_{ending[1]}"] if nouns and ending else nouns


def unused(names: Sequence[str], taken: Collection[str]) -> str:
    """The first name that is free, or else the last with a number. `taken` is in lower case."""
    return next((name for name in names if name not in taken), None) or free_name(names[-1], taken)


def named(names: Iterable[str]) -> str:
    """Each name once, and only the first few."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_NAMED
    return ", ".join(distinct[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def keys_of(values: Iterable[Json]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(objects_in(values))))


def is_scalar(value: Json) -> bool:
    return not isinstance(value, dict | list)


def id_keys(keys: Iterable[str], nouns: Sequence[str] = ()) -> Iterator[str]:
    """The keys that name an object's own id, the likeliest first. `nouns` say what it is."""
    by_word = {words_of(key): key for key in keys if re.fullmatch(r"[@_]?(\w+:)?[\w -]+", key)}
    by_word |= {"id": "id"} if "id" in keys else {}
    nouns = [*nouns, *(noun.replace("_", "") for noun in nouns if "_" in noun)]
    named = (f"{noun}{joint}{word}" for noun in nouns for word in _ID_WORDS for joint in ("_", ""))
    return (by_word[word] for word in (*_ID_WORDS, *named, "sys_id") if word in by_word)


def is_id_word(key: str) -> bool:
    """For `id`, and for `customer_id` too."""
    return words_of(key).rpartition("_")[2] in _ID_WORDS


def has_id(value: JsonObject) -> bool:
    return any(type(value[key]) in (str, int) for key in id_keys(value))


def is_date(key: str) -> bool:
    return bool(_DATE.fullmatch(key))


def is_id_or_date(key: str) -> bool:
    return is_date(key) or bool(_ID.fullmatch(key))


def are_alike(some: Iterable[str], others: Iterable[str]) -> bool:
    """Whether two sets of keys have at least half of all their keys in common."""
    first, second = set(some), set(others)
    return bool(first) and 2 * len(first & second) >= len(first | second)


def nouns_for(keys: Keys, url: str | None) -> list[str]:
    """What one record of the list at these keys may be called, the likeliest first."""
    words = [*(naming_words(keys) or words_of_url(url))[-1:], *map(words_of, keys[-1:])]
    # A list may be `orderList` or `orderSet`, and a record of `manual_journals` is a `journal`.
    whole = [singular(re.sub(r"_(list|set)$", "", word)) for word in words]
    ends = (noun.split("_", n)[-1] for n in (1, 9) for noun in whole)
    return list(dict.fromkeys([*whole, *ends]))
