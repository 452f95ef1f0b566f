"""The definition of the extractor that reads one list, with its fetches and its joins."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..runtime.conventions import Sign, SignKind
from ..runtime.expanders.items import SignFinder, option_for
from ..runtime.messages import spell
from ..runtime.paths import compile_path, follow
from ..runtime.values import Json, JsonObject, objects_in
from .layout import Layout
from .list_shapes import LabelledLists, RecordList, SiblingLists, Table, Tree, WrappedItems
from .lists import ListNode, pair_keys
from .page_hints import Hint, link_at
from .paginators import following
from .request import Request
from .words import Keys, keys_of, unused
from .writing import Shared, are_plain, as_segments, template, to_do

_CONCURRENT_FETCHES = 4
INCLUDED = ("included",)
_REFERENCES = ("relationships", "*", "data")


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


class _SignInParent(NamedTuple):
    sign: Sign
    # From the parent to the object that has the sign, and one such parent.
    holder_keys: Keys
    parent: Json

    @property
    def keys(self) -> Keys:
        return (*self.holder_keys, *self.sign.keys)


def truncation_fields(
    records: RecordList, parents: list[Json], stream: str, request: Request, main_keys: Keys
) -> dict[Json, Json]:
    """`main_keys` is where a page has the main list."""
    signs = _signs_of(records, parents)
    link = next(filter(_is_a_link, signs), None)
    place = spell(records.place.keys)
    if link and not request.leads_elsewhere(_link_in(link)):
        retriever = Shared(f"rest_of_{stream}", _retriever(records, link, request, main_keys))
        # Some APIs send the link for every list, and a flag that says whether to follow it.
        flags = (each for each in signs if each.sign.kind is SignKind.flag and _can_be_a_path(each))
        indicator = next((each for each in flags if each.keys[-1] != "truncated"), link)
        return {
            "truncation_indicator_path": list(indicator.keys),
            "truncated_list_retriever": retriever.reference(),
            "fetched_items": "append",
            "max_concurrent_fetches": _CONCURRENT_FETCHES,
        }
    if not signs:
        return {}
    # An indicator must be true for a truncated list. `done: false` is left to the sync's own check.
    chosen = reversed([each for each in signs if _can_be_a_path(each)])
    why = "its link leads to another host" if link else "the API may embed only the first items"
    remark = f"Give the record_expander of {place} a truncated_list_retriever: {why}."
    return {option_for(each.sign): list(each.keys) for each in chosen} | to_do(remark)


def _signs_of(records: RecordList, parents: list[Json]) -> list[_SignInParent]:
    """One for each place. Those that say "more" in some parent come first."""
    if isinstance(records, LabelledLists | Table) or not are_plain(records.place.keys):
        return []
    path = compile_path(tuple(records.path), under_xml=records.place.facts.is_xml)
    finder = SignFinder.of(path, matches_are_items=isinstance(records, WrappedItems))
    if finder is None:
        return []
    holder_keys = records.place.keys[: len(finder.holder_path)]
    holders = finder.holder_path.find(parents)
    if not any(map(finder.may_be_a_sign, keys_of(holders))):
        return []
    found: dict[Sign, _SignInParent] = {}
    for parent in parents:
        for holder in objects_in([follow(parent, holder_keys)]):
            for sign in finder.signs_in(holder):
                found.setdefault(sign, _SignInParent(sign, holder_keys, parent))
    in_order = sorted(
        found.values(), key=lambda each: (not each.sign.says_more, each.sign.kind.value)
    )
    return [each for each in in_order if are_plain(tuple(map(str, each.keys)))]


def _is_a_link(found: _SignInParent) -> bool:
    """An empty one too, since a longer list will have a link in that place."""
    is_text = isinstance(follow(found.parent, found.keys), str | None)
    return found.sign.kind is SignKind.link and is_text and _can_be_a_path(found)


def _link_in(found: _SignInParent) -> str:
    return follow(found.parent, found.keys) or ""


def _is_true(found: _SignInParent) -> bool:
    return follow(found.parent, found.keys) in (True, "true")


def _can_be_a_path(found: _SignInParent) -> bool:
    if found.sign.kind is SignKind.flag:
        return _is_true(found) == found.sign.says_more
    return int not in map(type, found.keys)


def _retriever(
    records: RecordList, link: _SignInParent, request: Request, main_keys: Keys
) -> dict[Json, Json]:
    """The link is not called, so the shape of its response is a guess."""
    list_keys, link_keys = records.place.keys[len(link.holder_keys) :], link.sign.keys
    if not link.holder_keys:
        # OData: `Trips@odata.nextLink` leads to a page like any other.
        list_keys, link_keys = ("value",), ("@" + link_keys[0].rpartition("@")[2],)
    elif main_keys[-len(list_keys) :] == list_keys and "*" not in records.way_in:
        # The main list has the same shape, so the response has the same envelope around it.
        envelope = main_keys[: -len(list_keys)]
        list_keys, link_keys = (*envelope, *list_keys), (*envelope, *link_keys)
    example = _link_in(link) or request.address
    # A fetch cannot read the values of a child endpoint's parent.
    request = replace(request, segments={}, address=request.open_address)
    in_parent = link_at("stream_slice.parent_record", link.keys, link.parent)
    base, value = request.link_parts(in_parent, example)
    in_page = Hint(link_keys, example, "", link_at("response", link_keys, None))
    url, paginator = base + template(value), following(in_page, request).paginator()
    path = [*as_segments(list_keys), *records.way_in]
    return {
        **to_do(
            f"Check the fetch of the rest of {spell(records.place.keys)}. Its link was not called. "
            f"The response is taken to hold only the missing items, at {spell(path)}."
        ),
        "type": "SimpleRetriever",
        "requester": request.requester_for(url) | {"share_responses": True},
        **({"decoder": {"type": "XmlDecoder"}} if records.place.facts.is_xml else {}),
        "record_selector": {
            "type": "RecordSelector",
            "extractor": {"type": "DpathExtractor", "field_path": path},
        },
        "paginator": paginator,
    }


@dataclass(frozen=True)
class Joins:
    # The lists that are still streams.
    nodes: list[ListNode]
    # The fields of an extractor that make its join.
    fields: dict[ListNode, JsonObject] = field(default_factory=dict)
    # The fields that a join may add to a record.
    added_fields: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def joins_among(nodes: list[ListNode]) -> Joins:
    roots = {node.records.place.keys: node for node in nodes if not node.ancestors}
    data, included = roots.get(("data",)), roots.get(INCLUDED)
    if not data or not included or isinstance(data.records, Table):
        return Joins(nodes)
    references = compile_path(_REFERENCES).find(data.records.items)
    wanted = set(
        _identities(r for each in references for r in (each if type(each) is list else [each]))
    )
    offered = list(_identities(included.records.items))
    if wanted.isdisjoint(offered):
        return Joins(nodes)
    fields = {data: _lookup(list(_REFERENCES))}
    lift = {"field_moves": [{"source_path": ["attributes"], "record_path": []}]}
    for node in nodes:
        # Each record of such a stream is itself a reference.
        if node.ancestors == (data,) and node.records.place.keys[0] == "relationships":
            fields[node] = _lookup([]) | (lift if included.records.lifted else {})
    added = list(included.records.fields)
    if len(offered) < len(included.records.items) or not wanted.issuperset(offered):
        note = (
            "[included] is joined onto the records. It is a stream too, since no record refers "
            "to some of it."
        )
        return Joins(nodes, fields, added, [note])
    note = "[included] is joined onto the records. It could be a stream of its own."
    return Joins([node for node in nodes if included not in node.chain], fields, added, [note])


def _lookup(reference_path: list[str]) -> JsonObject:
    keys = {"lookup_path": list(INCLUDED), "lookup_key_paths": [["type"], ["id"]]}
    return {"lookups": [keys | {"reference_path": reference_path}]}


def _identities(values: Iterable[Json]) -> Iterator[tuple[str, str]]:
    identified = (each for each in objects_in(values) if each.get("type") and each.get("id"))
    return ((str(each["type"]), str(each["id"])) for each in identified)
