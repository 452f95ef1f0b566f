"""Keys and values that mean the same, however an API spells them."""

import re
from functools import lru_cache

from ..support import Json

# An XML attribute starts with "@".
_ID_KEYS = ("id", "@id")
_NOT_RECORDS = ("links", "link", "errors", "warnings", "notices")


@lru_cache(maxsize=8192)
def plain_key(key: object) -> str:
    """`has_more`, `hasMore`, `Has-More` and XML's `@ns:HasMore` all become `hasmore`."""
    name = str(key).rpartition(":")[2].removeprefix("@")
    return name.lower().replace("_", "").replace("-", "")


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
    first, second = sorted(
        (re.sub(r"[\W_]", "", plain_key(each)) for each in (wanted, key)), key=len
    )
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
