"""The conventions by which an API says that a list has more items than it embeds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..paths import Path, follow
from ..support import Json, JsonObject, spell

_FLAGS = (("has_more",), ("hasMore",), ("pageInfo", "hasNextPage"))
_LINKS = (("nextRecordsUrl",), ("paging", "next"))
_TOTALS = ("total_count", "totalCount", "totalSize", "total")
_FIRST_KEYS = frozenset(_TOTALS).union(keys[0] for keys in _FLAGS + _LINKS)
_ODATA_LINK = "{}@odata.nextLink"


class Sign(NamedTuple):
    # The field of an expander that should name it.
    option: str
    # From the object that holds the list.
    keys: tuple[str, ...]
    is_raised: bool


def signs_in(holder: JsonObject, list_key: str, is_inside_parent: bool) -> Iterator[Sign]:
    """Those that are there, raised or not. A parent's own flags may be about anything."""
    flags, links = (_FLAGS, _LINKS) if is_inside_parent else ((), ())
    for keys in flags:
        if type(flag := follow(holder, keys)) is bool:
            yield Sign("truncation_indicator_path", keys, flag)
    for keys in ((_ODATA_LINK.format(list_key),), *links):
        if follow(holder, keys):
            yield Sign("truncation_indicator_path", keys, True)
    items = holder.get(list_key)
    for key in _TOTALS if is_inside_parent and isinstance(items, list | dict) else ():
        if type(holder.get(key)) is int and (key != "total" or "maxResults" in holder):
            yield Sign("truncation_total_path", (key,), holder[key] > len(items or ()))


@dataclass(frozen=True)
class SignFinder:
    """For one expander's path."""

    list_path: Path
    holder_path: Path
    list_key: str
    odata_link: str
    # A holder with none of these keys has no sign.
    telling_keys: frozenset[str]

    @classmethod
    def of(cls, path: Path, matches_are_items: bool) -> "SignFinder | None":
        position = len(path) - 1
        if matches_are_items and path.wildcards:
            position = path.wildcards[-1] - 1  # As in [edges, "*", node].
        if position < 0 or position in path.wildcards or path.descends:
            return None
        key = path.names[position]
        link = _ODATA_LINK.format(key)
        return cls(path, path.part(0, position), key, link, _FIRST_KEYS | {link})

    def raised_in(self, parents: list[Json]) -> list[Sign]:
        raised, is_inside = [], bool(self.holder_path.matchers)
        # Without an object round it, a list has only OData's link, and one key is quick to try.
        link = None if is_inside else self.odata_link
        for holder in self.holder_path.find(parents) if is_inside else parents:
            if type(holder) is dict and (
                link in holder if link else not holder.keys().isdisjoint(self.telling_keys)
            ):
                raised += [s for s in signs_in(holder, self.list_key, is_inside) if s.is_raised]
        return raised

    def describe(self, sign: Sign) -> str:
        path = spell((*self.holder_path.labels, *sign.keys))
        remedy = f"Set {sign.option} to {path}"
        if self.holder_path.wildcards:
            remedy = f'Give each "*" a record_expander, set {sign.option} on the last'
        return (
            f"The list at {self.list_path} is truncated, says {path}, and the rest of it is not "
            f"read. {remedy}, and a truncated_list_retriever to fetch it. If the list is whole, "
            "set on_truncation to ignore."
        )
