"""Noticing that the last page of a slice says that there are more pages."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import requests

from ..conventions import Sign, SignKind, id_of, leads_to_results, sign_of_more, signs_beside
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


def sign_of_more_pages(
    response: requests.Response,
    body: Json,
    counts: Counts,
    page_items_path: Path | None,
    items_before: int | None,
) -> MorePages | None:
    """`body` is the page's one document, or None.

    `items_before` is how many items of the list came before this page. Where that is not known it
    is None, and a count is then no sign.
    """
    parts = [part for part in counts.that_gave_records() if part.levels]
    ways = [_way_to_list(body, part.paths_to_paged_list(), part.is_table) for part in parts]
    if page_items_path is not None:
        ways = [_way_to_list(body, [page_items_path], is_table=False)]
    length = max(sum(length for _, length in ways), counts.parents)
    if not (counts.innermost or any(length for _, length in ways)):
        return None
    flags: list[Sign] = []
    for holder in (holder for holders, _ in ways for holder in reversed(holders)):
        signs = list(_signs(holder, length, items_before))
        if sign := sign_of_more(signs):
            return MorePages(spell((*holder.labels, *sign.keys)), holder.is_inside_parent)
        flags += signs
    next_link = getattr(response, "links", {}).get("next", {})
    if leads_to_results(next_link) and sign_of_more([*flags, _LINK_HEADER]):
        return MorePages('its Link header (rel="next")')
    return None


def _signs(holder: _Holder, length: int, items_before: int | None) -> Iterator[Sign]:
    # A count may be that of another list in the same object.
    longest = max((len(each) for each in holder.value.values() if type(each) is list), default=0)
    for sign in signs_beside(holder.value, holder.key, max(length, longest) + (items_before or 0)):
        if sign.kind is not SignKind.count or items_before is not None:
            yield sign


def _way_to_list(body: Json, paths: Sequence[Path], is_table: bool) -> tuple[list[_Holder], int]:
    """The objects on the way to the list that the API pages, and that list's length.

    `paths` are the field_path, and then those below it. The way ends at the first path that gives a
    list. A path that gives one object has found a wrapper, and the next path goes on from there.
    """
    holders: list[_Holder] = []
    values, labels = [body], ()
    for depth, path in enumerate(paths):
        # An object with an id is a thing of its own, and its flags may be about anything.
        if depth and not is_table and id_of(values[0]) is not None:
            return holders, 1
        last_star = path.wildcards[-1] if path.wildcards else None
        for position, matcher in enumerate(path.matchers):
            is_among_others = position - 1 in path.wildcards and len(values) > 1
            if position != last_star and not is_among_others:
                objects = (each for each in values if type(each) is dict)
                is_inside = bool(depth and position and not is_table)
                holders += (_Holder(labels, each, matcher.name, is_inside) for each in objects)
            values, labels = matcher.values(values), (*labels, path.labels[position])  # type: ignore[assignment]
            if position == last_star:
                return holders, len(values)
        if len(values) != 1 or type(values[0]) is not dict:
            return holders, sum(len(each) for each in values if type(each) is list)
    if is_table:
        holders.append(_Holder(labels, values[0], "", False))  # Parallel lists.
    return holders, int(bool(values[0]) and not is_table)
