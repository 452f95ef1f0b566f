"""What APIs commonly mean by a key, and the names that we make from keys."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, count

from ..runtime.support import Json, JsonObject

Keys = tuple[str, ...]

_ID_WORDS = ("id", "uuid", "guid", "gid", "uid", "sid")
_KEY_WORDS = ("key", "slug", "sha", "number")
# Keys that say only that records lie below.
_WRAPPERS = re.compile(
    r"data|d|edges|nodes?|results?|items|records|rows|values?|list|embedded|response|content"
)
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?([T ]\d.*)?")
# A number, a UUID or other long hex, or a push id.
_ID = re.compile(r"-?\d+|(?=.*\d)[\da-fA-F-]{16,}|-[\w-]{19}")


def words_of(key: str) -> str:
    """In snake case, without an XML prefix."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", key.rpartition(":")[2][:60])
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def singular(word: str) -> str:
    for ending, instead in ("ies$", "y"), ("(?<=ss|sh|ch|us)es$|(?<=x)es$|(?<![su])s$", ""):
        if (shorter := re.sub(ending, instead, word)) != word:
            return shorter or word
    return word


def telling_words(keys: Keys) -> list[str]:
    """Without wrappers, and without the `order` of `orders/order` or of `order/orders`."""
    words = [word for word in map(words_of, keys) if word and not _WRAPPERS.fullmatch(word)]
    singulars = {singular(word) for word in words if singular(word) != word}
    return [word for word in words if word not in singulars]


def unused(names: Sequence[str], taken: Collection[str]) -> str:
    """The first name that is free, or else the last with a number. `taken` is in lower case."""
    numbered = (f"{names[-1]}_{number}" for number in count(2))
    return next(name for name in chain(names, numbered) if name not in taken)


def objects_in(values: Iterable[Json]) -> list[JsonObject]:
    return [value for value in values if type(value) is dict]


def keys_of(values: Iterable[Json]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(objects_in(values))))


def is_scalar(value: Json) -> bool:
    return not isinstance(value, dict | list)


def id_keys(keys: Iterable[str], noun: str = "") -> Iterator[str]:
    """Those that name an object's own id, the likeliest first."""
    plain = {words_of(key): key for key in keys if re.fullmatch(r"[@_]?(\w+:)?[\w -]+", key)}
    plain |= {"id": "id"} if "id" in keys else {}
    return (plain[word] for word in (*_ID_WORDS, f"{noun}_id") if word in plain)


def likely_keys(keys: list[str]) -> list[str]:
    """Those that often stand in for an id, as a first field such as order_id does."""
    first = [key for key in keys[:1] if key.isidentifier() and words_of(key).endswith("_id")]
    return first + [key for key in keys if key.lower() in _KEY_WORDS]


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
