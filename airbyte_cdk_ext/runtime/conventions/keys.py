"""Keys and values that mean the same, however an API spells them."""

from functools import lru_cache

from ..support import Json

# An XML attribute starts with "@".
_ID_KEYS = ("id", "@id")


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
