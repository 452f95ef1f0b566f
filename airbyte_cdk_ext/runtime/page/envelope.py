"""What a page says around its list: whether more pages follow."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..conventions import Sign, SignKind, id_of, next_link_in, sign_of_more, signs_beside
from ..paths import Path
from ..support import Json, JsonObject, spell
from .counts import Counts

_LINK_HEADER = Sign(SignKind.link, ("Link",), says_more=True)


class MorePages(NamedTuple):
    # Names the sign, for a message.
    sign: str
    # The sign lies inside an expander's parent, where the expander may have seen it too.
    is_inside_parent: bool = False


class _Holder(NamedTuple):
    """An object on the way to a list."""

    labels: tuple[str, ...]
    value: JsonObject
    # The key that leads on to the list.
    key: str
    is_inside_parent: bool

    def signs(self, length: int, items_before: int) -> list[Sign]:
        # A count may be that of another list in the same object.
        lengths = (len(each) for each in self.value.values() if type(each) is list)
        return signs_beside(self.value, self.key, max([length, *lengths]) + items_before)


class _Way(NamedTuple):
    holders: list[_Holder]
    # The items of the list at its end. None when the way ends at one object, and at no list.
    items: list[Json] | None


class Envelope:
    def __init__(
        self, body: Json, link_header: str, counts: Counts, page_items_path: Path | None
    ) -> None:
        """`body` is the page's one document, or None."""
        parts = [part for part in counts.that_gave_records() if part.levels]
        ways = [_way_to_list(body, part.paths_to_paged_list(), part.is_table) for part in parts]
        if page_items_path is not None:
            ways = [_way_to_list(body, [page_items_path], is_table=False)]
        self._link_header, self._has_records = link_header, counts.innermost > 0
        # The innermost first.
        self._holders = [holder for way in ways for holder in reversed(way.holders)]
        self._is_a_list = any(way.items is not None for way in ways)
        # The first list on the way to the records. An API that has signs beside it pages that list.
        self.lists = [way.items for way in ways if way.items]
        is_table = any(part.is_table for part in parts)
        self.length = counts.innermost if is_table else sum(map(len, self.lists)) or counts.parents

    def sign_of_more(self, items_before: int, kinds: Collection[SignKind]) -> MorePages | None:
        """On a page without items, only a flag is a sign."""
        if not (self.length or self._has_records):
            kinds = [SignKind.flag]
        elif not self._is_a_list:
            kinds = [kind for kind in kinds if kind is not SignKind.count]
        # A flag near the list outweighs the signs further out too.
        flags: list[Sign] = []
        for holder in self._holders:
            signs = [each for each in holder.signs(self.length, items_before) if each.kind in kinds]
            flags += (each for each in signs if each.ends_the_list and not holder.is_inside_parent)
            if sign := sign_of_more([*signs, *flags]):
                return MorePages(spell((*holder.labels, *sign.keys)), holder.is_inside_parent)
        has_link = SignKind.link in kinds and next_link_in(self._link_header)
        if has_link and sign_of_more([*flags, _LINK_HEADER]):
            return MorePages('its Link header (rel="next")')
        return None

    def own_flags(self) -> list[Sign]:
        """The flags that are certainly about the list: no other list stands beside them."""
        holders = (each for each in self._holders if not each.is_inside_parent)
        signs = (sign for holder in holders if _has_one_list(holder) for sign in holder.signs(0, 0))
        return [sign for sign in signs if sign.kind is SignKind.flag]


def _has_one_list(holder: _Holder) -> bool:
    others = (value for key, value in holder.value.items() if key != holder.key)
    return not any(type(value) is list and value for value in others)


def _way_to_list(body: Json, paths: Sequence[Path], is_table: bool) -> _Way:
    """`paths` are the field_path, and then those below it.

    The way ends at the first path that gives a list. A path that gives one object has found a
    wrapper, and the next path goes on from there.
    """
    holders: list[_Holder] = []
    values, labels = [body], tuple[str, ...]()
    for depth, path in enumerate(paths):
        # An object with an id is a thing of its own, and its flags may be about anything.
        if depth and not is_table and id_of(values[0]) is not None:
            return _Way(holders, values if path.under_xml else None)
        last_star = path.wildcards[-1] if path.wildcards else None
        for position, matcher in enumerate(path.matchers):
            is_among_others = position - 1 in path.wildcards and len(values) > 1
            if position != last_star and not is_among_others:
                objects = (each for each in values if type(each) is dict)
                is_inside = bool(depth and position and not is_table)
                holders += (_Holder(labels, each, matcher.name, is_inside) for each in objects)
            values, labels = matcher.values(values), (*labels, path.labels[position])
            if position == last_star:
                return _Way(holders, values)
        if len(values) != 1 or type(values[0]) is not dict:
            return _Way(holders, [item for each in values if type(each) is list for item in each])
    if is_table:
        return _Way([*holders, _Holder(labels, values[0], "", False)], [])  # Parallel lists.
    # XML cannot tell a list of one from a lone object.
    return _Way(holders, list(filter(None, values)) if paths[-1].under_xml else None)
