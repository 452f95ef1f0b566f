"""The definition of the extractor that reads one list."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ...runtime.support import Json, JsonObject
from ..lists.discovery import ListNode
from ..lists.nested import pair_keys
from ..lists.shapes import RecordList, SiblingLists, Table, Tree, WrappedItems
from ..quoting import are_plain, as_segments
from ..words import Keys, objects_in, unused
from .layout import Layout


@dataclass(frozen=True)
class ListLevel:
    """One list on the way from a page to a stream's records."""

    records: RecordList
    layout: Layout
    # From where the object that the level expands has a value, to the field that it is copied to.
    copies: Mapping[Keys, str]
    # The expander's fields for a list that may be truncated.
    truncation: dict[Json, Json]


def extractor_for(node: ListNode, chain: list[ListLevel], joins: JsonObject) -> dict[Json, Json]:
    """`chain` has a ListLevel for each of the node's ancestors, and then the node's own."""
    moves = [*joins.get("field_moves", ()), *_moves(node, chain[-1].layout)]
    return _reading(chain) | joins | ({"field_moves": moves} if moves else {})


def _reading(chain: list[ListLevel]) -> dict[Json, Json]:
    root, *below = chain
    for depth, level in enumerate(chain):
        if isinstance(level.records, SiblingLists):
            return _union_of_siblings(chain, depth, level.records)
    if isinstance(chain[-1].records, Table):
        return _table(chain, chain[-1].records)
    if isinstance(root.records, Tree):
        return _below_every_node(root.records, below) if below else _tree(root.records, root.layout)
    if _needs_expander(root):
        keys = root.records.place.keys
        return _dpath(as_segments(keys[:-1]), _expanders(chain, skipped_keys=max(len(keys) - 1, 0)))
    return _dpath(root.records.path, _expanders(below))


def _dpath(path: list[str], expander: JsonObject | None) -> dict[Json, Json]:
    expansion = {"record_expander": expander} if expander else {}
    return {"type": "DpathExtractor", "field_path": path, **expansion}


def _union(branches: list[dict[Json, Json]]) -> dict[Json, Json]:
    return {"type": "CombinedExtractor", "mode": "union", "extractors": branches}


def _union_of_siblings(
    chain: list[ListLevel], depth: int, siblings: SiblingLists
) -> dict[Json, Json]:
    level = chain[depth]
    # The union writes the label, and not the expander.
    unlabelled = replace(level.layout, label_name=None)
    members = (replace(level, records=each, layout=unlabelled) for each in siblings.members)
    branches = [_reading([*chain[:depth], member, *chain[depth + 1 :]]) for member in members]
    labels = [each.place.keys[-1] for each in siblings.members]
    return _union(branches) | {"branch_field": level.layout.label_name, "branch_labels": labels}


def _needs_expander(root: ListLevel) -> bool:
    records = root.records
    has_other_values = len(objects_in(records.items)) < sum(map(len, records.groups))
    return bool(root.layout.label_name or root.copies or (has_other_values and records.place.keys))


def _expanders(chain: list[ListLevel], skipped_keys: int = 0) -> dict[Json, Json] | None:
    """`skipped_keys` is how many keys of the first level's place the `field_path` has taken."""
    if not chain:
        return None
    level, layout = chain[0], chain[0].layout
    # The wildcard of `[edges, "*", node]` counts the edges, those without a node too.
    is_wrapped = isinstance(level.records, WrappedItems)
    fields = {
        "expand_records_from_field": level.records.path[skipped_keys:],
        **level.records.expander_options(),
        "item_key_field": layout.position_name if is_wrapped else layout.label_name,
        "item_index_field": None if is_wrapped else layout.position_name,
        "parent_fields": _copies(level.copies),
    }
    if is_wrapped and "truncated_list_retriever" in level.truncation:
        fields |= {"item_key_field": None, "item_index_field": layout.position_name}
    inner = _expanders(chain[1:])
    # Any other added field would wrap a bare value in an object too.
    if not (inner or level.copies or layout.label_name) and level.records.has_bare_values:
        fields["item_value_field"] = "value"
    written = {name: value for name, value in fields.items() if value}
    return written | level.truncation | ({"record_expander": inner} if inner else {})


def _copies(copies: Mapping[Keys, str]) -> list[JsonObject]:
    return [{"parent_path": list(keys), "record_path": [name]} for keys, name in copies.items()]


def _tree(tree: Tree, layout: Layout) -> dict[Json, Json]:
    taken = {key.lower() for key in tree.fields}
    ids = [keys for keys, name in layout.passed_down.items() if name in layout.key_below]
    short_name = ["parent_id"] if len(ids) == 1 else []
    copies = {
        keys: unused([*short_name, f"parent_{layout.passed_down[keys]}"], taken) for keys in ids
    }
    return {
        "type": "TreeExtractor",
        "field_path": tree.path,
        "children_path": list(tree.children_keys),
        **({"parent_fields": _copies(copies)} if copies else {}),
        "depth_field": unused(["depth", "tree_depth"], taken),
    }


def _below_every_node(tree: Tree, below: list[ListLevel]) -> dict[Json, Json]:
    """A TreeExtractor takes no expander, so the roots and the other nodes are two branches."""
    each_child = [] if tree.place.facts.is_xml else ["*"]
    other_nodes = [*tree.path, "**", *tree.children_keys, *each_child]
    return _union([_dpath(tree.path, _expanders(below)), _dpath(other_nodes, _expanders(below))])


def _table(chain: list[ListLevel], table: Table) -> dict[Json, Json]:
    fields = dict(table.extractor_fields)
    if len(chain) > 1:
        way = [segment for level in chain[:-1] for segment in level.records.path_to_each_item]
        fields["field_path"] = way + fields["field_path"]
        # A table's parent_fields are read from the object that holds its rows.
        if len(table.place.keys) == 1:
            fields["parent_fields"] = _copies(chain[-1].copies)
    return {"type": "TableExtractor"} | {name: value for name, value in fields.items() if value}


def _moves(node: ListNode, layout: Layout) -> Iterator[JsonObject]:
    records = node.records
    for keys, name in layout.copied_up.items():
        yield {"source_path": list(keys), "record_path": [name], "keep_source": True}
    if records.lifted:
        yield {"source_path": [records.lifted], "record_path": []}
    for inner in node.inner:
        keys = records.in_record(inner.place.keys)
        if (pair := pair_keys(inner)) and are_plain(keys) and _names_are_distinct(inner, pair[0]):
            paths = {"pair_name_path": [pair[0]], "pair_value_path": [pair[1]]}
            yield {"source_path": list(keys), "record_path": list(keys), **paths}


def _names_are_distinct(pairs: RecordList, name: str) -> bool:
    return all(len({pair[name] for pair in group if pair}) == len(group) for group in pairs.groups)
