"""The definition of the extractor that reads one list."""

from collections.abc import Iterator, Mapping

from ..runtime.conventions import signs_in, signs_named_after
from ..runtime.expanders.embedded_signs import option_for
from ..runtime.support import Json, JsonObject
from .conventions import Keys, objects_in, unused
from .discovery import Found
from .links import Link
from .listing import Listing
from .segments import are_plain, as_segments
from .shapes import pair_keys

Links = Mapping[Found, Link]


def extractor_for(found: Found, links: Links) -> JsonObject:
    root = found.chain[0].listing
    if found.listing.table is not None:
        return _table(found, links)
    if found.listing.children:
        extractor = _tree(root, links[found])
    elif root.children:
        extractor = _below_every_node(found, links)
    elif _needs_expander(root, links[found.chain[0]]):
        extractor = _dpath(as_segments(root.spot.keys[:-1]), _expanders(found.chain, links))
    else:
        extractor = _dpath(_path(root), _expanders(found.chain[1:], links))
    moves = list(_moves(found))
    return extractor | ({"field_moves": moves} if moves else {})


def truncation_paths(listing: Listing) -> dict[str, list[str]]:
    """For each option, the first sign that fits it, a raised one if there is any."""
    *way, key = keys = listing.spot.keys
    if listing.labels or listing.table is not None or not are_plain(keys):
        return {}
    signs = {
        sign
        for each in listing.spot.holders
        for sign in (signs_in if way else signs_named_after)(each, key, len(each[key]))
    }
    in_order = sorted(signs, key=lambda sign: (sign.says_more, sign.keys))
    return {option_for(sign): [*way, *sign.keys] for sign in in_order}


def _path(listing: Listing) -> list[str]:
    return [*as_segments(listing.spot.keys), *listing.after]


def _dpath(path: list[str], expander: JsonObject | None) -> JsonObject:
    expansion = {"record_expander": expander} if expander else {}
    return {"type": "DpathExtractor", "field_path": path, **expansion}


def _needs_expander(root: Listing, link: Link) -> bool:
    is_mixed = len(objects_in(root.items)) < sum(map(len, root.groups))
    return bool(link.label_name or link.position_name or (is_mixed and root.spot.keys))


def _expanders(chain: tuple[Found, ...], links: Links) -> JsonObject | None:
    if not chain:
        return None
    found, inner = chain[0], _expanders(chain[1:], links)
    listing, link = found.listing, links[found]
    keys = listing.spot.keys if found.ancestors else listing.spot.keys[-1:]
    is_relay = len(listing.after) > 1
    has_nulls = len(listing.items) < sum(map(len, listing.groups))
    fields = {
        "expand_records_from_field": [*as_segments(keys), *listing.after],
        **listing.options,
        "skip_null_items": has_nulls and not is_relay,
        "item_key_field": link.position_name if is_relay else link.label_name,
        "item_index_field": None if is_relay else link.position_name,
        "parent_fields": found.ancestors and _id_copy(links[found.ancestors[-1]]),
        **(truncation_paths(listing) if found.ancestors else {}),
        "record_expander": inner,
    }
    return {name: value for name, value in fields.items() if value}


def _id_copy(link: Link, name: str | None = None) -> list[JsonObject]:
    copy = {"parent_path": list(link.id_keys), "record_path": [name or link.id_name]}
    return [copy] if link.id_field else []


def _tree(listing: Listing, link: Link) -> JsonObject:
    taken = {key.lower() for key in listing.fields}
    copies = _id_copy(link, unused(["parent_id", f"parent_{link.id_name}"], taken))
    return {
        "type": "TreeExtractor",
        "field_path": _path(listing),
        "children_path": list(listing.children),
        **({"parent_fields": copies} if copies else {}),
        "depth_field": unused(["depth", "tree_depth"], taken),
    }


def _below_every_node(found: Found, links: Links) -> JsonObject:
    """A TreeExtractor takes no expander, so the roots and the other nodes are two branches."""
    tree, expander = found.chain[0].listing, _expanders(found.chain[1:], links)
    below = [*_path(tree), "**", *tree.children, *(() if tree.spot.under_xml else "*")]
    branches = [_dpath(_path(tree), expander), _dpath(below, expander)]
    return {"type": "CombinedExtractor", "mode": "union", "extractors": branches}


def _table(found: Found, links: Links) -> JsonObject:
    fields: dict[str, Json] = dict(found.listing.table or {})
    if found.ancestors:
        way = [segment for each in found.ancestors for segment in _path_to_items(each.listing)]
        fields["field_path"] = way + fields["field_path"]
        # A table's parent_fields are read from the object that holds its rows.
        if len(found.listing.spot.keys) == 1:
            fields["parent_fields"] = _id_copy(links[found.ancestors[-1]])
    return {"type": "TableExtractor"} | {name: value for name, value in fields.items() if value}


def _path_to_items(listing: Listing) -> list[str]:
    in_a_list = listing.spot.lists and listing.spot.keys and not listing.after
    in_keyed_lists = listing.labels and not listing.is_one_per_label
    return [*_path(listing), *("*" if in_a_list or in_keyed_lists else ())]


def _moves(found: Found) -> Iterator[JsonObject]:
    if found.listing.lifted:
        yield {"source_path": [found.listing.lifted], "record_path": []}
    for inner in found.inner:
        keys: Keys = found.listing.in_record(inner.spot.keys)
        if (pair := pair_keys(inner)) and are_plain(keys) and _names_are_distinct(inner, pair[0]):
            paths = {"pair_name_path": [pair[0]], "pair_value_path": [pair[1]]}
            yield {"source_path": list(keys), "record_path": list(keys), **paths}


def _names_are_distinct(pairs: Listing, name: str) -> bool:
    return all(len({p[name] for p in group if p}) == len(group) for group in pairs.groups)
