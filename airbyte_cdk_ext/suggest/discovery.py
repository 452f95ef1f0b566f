"""Finding every list in a response, the shallowest first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..runtime.paths import follow
from ..runtime.support import Json
from .conventions import Keys, objects_in
from .listing import Listing, Spot
from .segments import are_plain
from .shapes import LAST_RESORTS, RULES, Rule, holds_children, pair_keys

# Beside `data`, GraphQL and JSON:API keep these for the protocol.
_PROTOCOL_KEYS = ("errors", "extensions")


@dataclass(frozen=True, eq=False)
class Found:
    listing: Listing
    # Those that it lies in, the outermost first.
    ancestors: tuple["Found", ...]
    # Every list in its items, whether or not it is a stream.
    inner: tuple[Listing, ...]

    @property
    def chain(self) -> tuple["Found", ...]:
        return (*self.ancestors, self)

    @property
    def is_tree_inside(self) -> bool:
        """A tree that a TreeExtractor cannot read, since its records need their ancestors' ids."""
        return any(holds_children(self.listing, each) for each in self.inner)


def discover(response: Json, under_xml: bool) -> list[Found]:
    found = [_explored(root, ()) for root in _roots(response, under_xml)]
    for parent in found:
        found += (
            _explored(each, parent.chain)
            for each in parent.inner
            if not pair_keys(each) and not holds_children(parent.listing, each)
        )
    return found


def _roots(response: Json, under_xml: bool) -> list[Listing]:
    if type(response) is dict and "data" in response:
        response = {key: value for key, value in response.items() if key not in _PROTOCOL_KEYS}
    top = Spot((), [_as_selected(response)], [], True, under_xml)
    roots = _listings([top], RULES)
    # An object with an id beside the lists, such as the account, is part of the envelope.
    lists = [root for root in roots if not _is_only_a_record(root)]
    return lists or roots or _listings([top], LAST_RESORTS)


def _as_selected(response: Json) -> Json:
    """Of a top-level array's elements, a list of records gives those, and `{}` gives none."""
    if type(response) is not list:
        return response
    if any(type(each) is list and objects_in(each[:1]) for each in response):
        return [item for each in response for item in (each if type(each) is list else [each])]
    return [each for each in response if each != {}]


def _is_only_a_record(root: Listing) -> bool:
    is_one = root.items == root.spot.objects and not root.spot.lists and not root.spot.under_xml
    return is_one and root.spot.keys[-1:] not in ((), ("data",)) and not _inside(root)


def _listings(spots: list[Spot], rules: tuple[Rule, ...]) -> list[Listing]:
    listings = []
    for spot in spots:
        if listing := next(filter(None, (rule(spot) for rule in rules)), None):
            listings.append(listing)
        else:
            spots += spot.inside()
    used = {keys for listing in listings for keys in listing.uses}
    return [listing for listing in listings if listing.spot.keys not in used]


def _inside(listing: Listing) -> list[Listing]:
    items = Spot((), listing.items, [], False, listing.spot.under_xml)
    return [] if listing.table is not None else _listings(list(items.inside()), RULES)


def _explored(listing: Listing, ancestors: tuple[Found, ...]) -> Found:
    inner = _inside(listing)
    children = next((each.spot.keys for each in inner if holds_children(listing, each)), ())
    if children and not ancestors and not listing.labels and are_plain(children):
        nodes = list(_nodes(listing.items, children))
        # A TreeExtractor would drop any other node.
        if len(objects_in(nodes)) == len(nodes):
            listing = replace(listing, groups=[nodes], children=children)
            inner = [each for each in _inside(listing) if each.spot.keys != children]
    return Found(listing, ancestors, tuple(inner))


def _nodes(roots: list[Json], children: Keys) -> Iterator[Json]:
    nodes = list(roots)
    for node in nodes:
        below = follow(node, children)
        nodes += below if type(below) is list else [below] if type(below) is dict and below else []
    return (node for node in nodes if node is not None)
