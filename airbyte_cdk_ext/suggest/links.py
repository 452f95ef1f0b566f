"""What identifies a list's items, and the names under which that reaches the records."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..runtime.paths import follow
from ..runtime.support import Json
from .conventions import (
    Keys,
    id_keys,
    is_date,
    likely_keys,
    singular,
    telling_words,
    unused,
    words_of,
)
from .discovery import Found
from .listing import Listing

_TYPE = "type"


@dataclass(frozen=True)
class Link:
    stream: str
    # The field with a record's own id, and where an item has it.
    id_field: str | None
    id_keys: Keys
    # What the records below call that id.
    id_name: str
    # The fields for the key that an item lies under, and for its position, where it needs them.
    label_name: str | None
    position_name: str | None
    # Empty when nothing tells the records apart.
    primary_key: tuple[str, ...]

    @property
    def key_below(self) -> tuple[str, ...]:
        """The primary key as the records below have it. They are not given the type."""
        if _TYPE in self.primary_key:
            return ()
        return tuple(self.id_name if each == self.id_field else each for each in self.primary_key)


def links_of(founds: list[Found], root_word: str) -> dict[Found, Link]:
    links: dict[Found, Link] = {}
    for found in founds:
        above = [links[each] for each in found.ancestors]
        taken = {
            key.lower() for each in founds if found in each.chain for key in each.listing.fields
        }
        taken.update(n for a in above for n in (a.id_name, a.label_name, a.position_name) if n)
        word = _word_for(found, root_word)
        name = f"{above[-1].stream}_{word}" if above else word
        name = unused([name], {link.stream for link in links.values()})
        links[found] = _link(found.listing, name, singular(word), above, taken)
    return links


def is_key(paths: Sequence[Keys], items: Iterable[Json]) -> bool:
    """Whether each item has values there that no other has, compared as text."""
    keys = [tuple(_as_id(follow(item, p)) for p in paths) for item in items if item is not None]
    return not any(None in key for key in keys) and len(set(keys)) == len(keys)


def _as_id(value: Json) -> str | None:
    return str(value) if type(value) in (str, int, float) else None


def _word_for(found: Found, root_word: str) -> str:
    keys = found.listing.spot.keys
    words = telling_words(keys)
    if found.ancestors:
        return "_".join(words[-2:]) or words_of(keys[-1]) or "items"
    word = words[-1] if words else root_word
    return word if word[0].isalpha() else f"{root_word}_{word}"


def _link(listing: Listing, stream: str, noun: str, above: list[Link], taken: set[str]) -> Link:
    def name(*choices: str) -> str:
        taken.add(chosen := unused(choices, taken))
        return chosen

    field = _own_id(listing, noun, is_root=not above)
    keys, label, position = listing.fields[field] if field else (), None, None
    if listing.labels:
        label = name(*_label_names(listing, noun, bool(field)))
    key = _own_key(listing, field, is_root=not above)
    needs_position = not listing.is_one_per_label and not (
        field and all(is_key([keys], group) for group in listing.groups)
    )
    if not key and needs_position and _can_be_counted(listing, is_root=not above):
        position = name(f"{noun}_position")
    outer = above[-1].key_below if above else ()
    if not key and (position or not needs_position) and (outer or not above):
        own = None if listing.is_one_per_label else position or field
        key = (*outer, *filter(None, (label, own)))
    return Link(stream, field, keys, name(f"{noun}_id", f"parent_{noun}_id"), label, position, key)


def _own_key(listing: Listing, field: str | None, is_root: bool) -> tuple[str, ...]:
    """The id if that is enough. In JSON:API it is unique only together with the type."""
    choices = [(field,), *[(_TYPE, field)] * (is_root and _TYPE in listing.fields)] if field else []
    return next((c for c in choices if is_key([listing.fields[f] for f in c], listing.items)), ())


def _can_be_counted(listing: Listing, is_root: bool) -> bool:
    """No expander can range over a top-level array, a lone record, a tree or a table."""
    spot = listing.spot
    is_lone = is_root and not (spot.lists or listing.labels or spot.under_xml)
    return bool(spot.keys + listing.after) and not (is_lone or listing.children or listing.table)


def _own_id(listing: Listing, noun: str, is_root: bool) -> str | None:
    fields = listing.fields
    for field in id_keys(fields, noun):
        if any(_as_id(follow(item, fields[field])) for item in listing.items):
            return field
    # A position would start again on each page, so here a likely key is the better guess.
    likely = likely_keys(list(fields)) if is_root and not listing.is_one_per_label else ()
    return next((field for field in likely if is_key([fields[field]], listing.items)), None)


def _label_names(listing: Listing, noun: str, has_id: bool) -> tuple[str, ...]:
    if type(listing.labels[0]) is int:
        return (f"{noun}_group",)
    if all(map(is_date, listing.labels)):
        return "date", f"{noun}_date"
    return (f"{noun}_id",) if listing.is_one_per_label and not has_id else (f"{noun}_key",)
