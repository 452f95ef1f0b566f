"""The definition of the extractor that reads one list, with its fetches and its joins."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..runtime.conventions import Sign, SignKind
from ..runtime.expanders.items import SignFinder, option_for
from ..runtime.messages import spell
from ..runtime.paths import compile_path, follow, follow_each
from ..runtime.values import Json, JsonObject, as_items, objects_in
from .layout import Layout
from .list_shapes import LabelledLists, RecordList, SiblingLists, Table, Tree, WrappedItems
from .lists import ListNode, pair_keys
from .page_hints import Hint, link_at
from .paginators import following
from .request import Request
from .words import Keys, keys_of, unused
from .writing import Shared, are_plain, as_segments, filled, template, to_do

_CONCURRENT_FETCHES = 4
_UNION: JsonObject = {"type": "CombinedExtractor", "mode": "union"}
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
    return _reading(chain) | joins | filled(field_moves=moves)


def _reading(chain: list[ListLevel]) -> dict[Json, Json]:
    root, *below = chain
    for depth, level in enumerate(chain):
        if isinstance(level.records, SiblingLists):
            return _union_of_siblings(chain, depth, level.records)
    if isinstance(chain[-1].records, Table):
        return _table(chain, chain[-1].records)
    if isinstance(records := root.records, Tree):
        return _below_every_node(records, below) if below else _tree(records, root.layout)
    keys, has_others = records.place.keys, records.has_bare_values or records.has_nulls
    if root.layout.label_name or root.copies or (has_others and keys):
        return _dpath(as_segments(keys[:-1]), _expanders(chain, skipped_keys=len(keys[:-1])))
    return _dpath(records.path, _expanders(below))


def _dpath(path: list[str], expander: JsonObject | None) -> dict[Json, Json]:
    return {"type": "DpathExtractor", "field_path": path, **filled(record_expander=expander)}


def _union_of_siblings(chain: list[ListLevel], depth: int, lists: SiblingLists) -> dict[Json, Json]:
    level, labels = chain[depth], [each.place.keys[-1] for each in lists.members]
    # The union writes the label, and not the expander.
    unlabelled = level.layout._replace(label_name=None)
    members = (replace(level, records=each, layout=unlabelled) for each in lists.members)
    branches = [_reading([*chain[:depth], member, *chain[depth + 1 :]]) for member in members]
    labelling = {"branch_field": level.layout.label_name, "branch_labels": labels}
    return _UNION | {"extractors": branches, **labelling}


def _expanders(chain: list[ListLevel], skipped_keys: int = 0) -> dict[Json, Json] | None:
    """`skipped_keys` is how many keys of the first level's place the `field_path` has taken."""
    if not chain:
        return None
    level, layout, inner = chain[0], chain[0].layout, _expanders(chain[1:])
    key_field, index_field = layout.label_name, layout.position_name
    if isinstance(level.records, WrappedItems) and "fetched_items" not in level.truncation:
        # The wildcard of `[edges, "*", node]` counts the edges, those without a node too.
        key_field, index_field = index_field, None
    # Any other added field would wrap a bare value in an object too.
    is_bare = level.records.has_bare_values and not (inner or level.copies or layout.label_name)
    fields = filled(
        expand_records_from_field=level.records.path[skipped_keys:],
        **level.records.expander_options(),
        item_key_field=key_field,
        item_index_field=index_field,
        parent_fields=_copies(level.copies),
        item_value_field=is_bare and "value",
    )
    return fields | level.truncation | filled(record_expander=inner)


def _copies(copies: Mapping[Keys, str]) -> list[JsonObject]:
    return [{"parent_path": list(keys), "record_path": [name]} for keys, name in copies.items()]


def _tree(tree: Tree, layout: Layout) -> dict[Json, Json]:
    taken = {key.lower() for key in tree.fields}
    ids = {keys: name for keys, name in layout.passed_down.items() if name in layout.key_below}
    short_name = ["parent_id"] if len(ids) == 1 else []
    copies = {keys: unused([*short_name, f"parent_{name}"], taken) for keys, name in ids.items()}
    depth = unused(["depth", "tree_depth"], taken)
    paths = {"field_path": tree.path, "children_path": list(tree.children_keys)}
    added = filled(parent_fields=_copies(copies), depth_field=depth)
    return {"type": "TreeExtractor", **paths, **added}


def _below_every_node(tree: Tree, below: list[ListLevel]) -> dict[Json, Json]:
    """A TreeExtractor takes no expander, so the roots and the other nodes are two branches."""
    others = [*tree.path, "**", *tree.children_keys, *([] if tree.place.facts.is_xml else ["*"])]
    return _UNION | {"extractors": [_dpath(e, _expanders(below)) for e in (tree.path, others)]}


def _table(chain: list[ListLevel], table: Table) -> dict[Json, Json]:
    fields = dict(table.extractor_fields)
    if way := [segment for level in chain[:-1] for segment in level.records.path_to_each_item]:
        fields["field_path"] = way + fields["field_path"]
    # A table's parent_fields are read from the object that holds its rows.
    copies = chain[-1].copies if chain[1:] and len(table.place.keys) == 1 else {}
    return filled(type="TableExtractor", **fields, parent_fields=_copies(copies))


def _moves(node: ListNode, layout: Layout) -> Iterator[JsonObject]:
    for keys, name in layout.copied_up.items():
        yield {"source_path": list(keys), "record_path": [name], "keep_source": True}
    if node.records.lifted:
        yield {"source_path": [node.records.lifted], "record_path": []}
    for inner in node.inner:
        keys, (name, value) = node.records.in_record(inner.place.keys), pair_keys(inner) or ("", "")
        are_distinct = (len({e[name] for e in group if e}) == len(group) for group in inner.groups)
        if name and are_plain(keys) and all(are_distinct):
            paths = {"pair_name_path": [name], "pair_value_path": [value]}
            yield {"source_path": list(keys), "record_path": list(keys), **paths}


class _SignInParent(NamedTuple):
    sign: Sign
    # From the parent to the object that has the sign, and one such parent.
    holder_keys: Keys
    parent: Json

    @property
    def keys(self) -> Keys:
        return (*self.holder_keys, *self.sign.keys)

    @property
    def value(self) -> Json:
        return follow(self.parent, self.keys)

    @property
    def can_be_a_path(self) -> bool:
        """An indicator must be true for a truncated list. A sync itself checks `done: false`."""
        if self.sign.kind is SignKind.flag:
            return (self.value in (True, "true")) == self.sign.says_more
        return int not in map(type, self.keys)


def truncation_fields(node: ListNode, stream: str, request: Request, main_keys: Keys) -> Json:
    """For a nested list. `main_keys` is where a page has the main list."""
    records, parents = node.records, node.ancestors[-1].records.items
    signs = _signs_of(records, parents)
    usable = [each for each in signs if each.can_be_a_path]
    # An empty link too, since a longer list will have a link in that place.
    links = (e for e in usable if e.sign.kind is SignKind.link and isinstance(e.value, str | None))
    if (link := next(links, None)) and not request.leads_elsewhere(link.value or ""):
        retriever = Shared(f"rest_of_{stream}", _retriever(records, link, request, main_keys))
        # Some APIs send the link for every list, and a flag that says whether to follow it.
        flags = (e for e in usable if e.sign.kind is SignKind.flag and e.keys[-1] != "truncated")
        return {
            "truncation_indicator_path": list(next(flags, link).keys),
            "truncated_list_retriever": retriever.reference(),
            "fetched_items": "append",
            "max_concurrent_fetches": _CONCURRENT_FETCHES,
        }
    why = "its link leads to another host" if link else "the API may embed only the first items"
    remark = f"Give the record_expander of {spell(records.place.keys)} a truncated_list_retriever"
    paths: dict[Json, Json] = {option_for(each.sign): list(each.keys) for each in reversed(usable)}
    return paths | to_do(f"{remark}: {why}.") if signs else {}


def _signs_of(records: RecordList, parents: list[Json]) -> list[_SignInParent]:
    """One for each place. Those that say "more" in some parent come first."""
    path = compile_path(tuple(records.path), under_xml=records.place.facts.is_xml)
    finder = SignFinder.of(path, matches_are_items=isinstance(records, WrappedItems))
    is_plain = are_plain(records.place.keys) and not isinstance(records, LabelledLists | Table)
    holders = finder.holder_path.find(parents) if finder and is_plain else []
    if finder is None or not any(map(finder.may_be_a_sign, keys_of(holders))):
        return []
    holder_keys, found = records.place.keys[: len(finder.holder_path)], dict[Sign, _SignInParent]()
    for parent, holder in zip(parents, follow_each(parents, holder_keys), strict=True):
        for sign in finder.signs_in(holder) if type(holder) is dict else ():
            found.setdefault(sign, _SignInParent(sign, holder_keys, parent))
    in_order = sorted(found.values(), key=lambda e: (not e.sign.says_more, e.sign.kind.value))
    return [each for each in in_order if are_plain(tuple(map(str, each.keys)))]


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
    example = link.value or request.address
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
        "record_selector": {"type": "RecordSelector", "extractor": _dpath(path, None)},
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
    data, included = roots.get(("data",)), roots.get(("included",))
    if not data or not included or isinstance(data.records, Table):
        return Joins(nodes)
    references = compile_path(_REFERENCES).find(data.records.items)
    wanted = set(_identities(one for each in references for one in as_items(each)))
    if wanted.isdisjoint(offered := list(_identities(included.records.items))):
        return Joins(nodes)
    fields = {data: _lookup(list(_REFERENCES))}
    lift = {"field_moves": [{"source_path": ["attributes"], "record_path": []}]}
    for node in nodes:
        # Each record of such a stream is itself a reference.
        if node.ancestors == (data,) and node.records.place.keys[0] == "relationships":
            fields[node] = _lookup([]) | (lift if included.records.lifted else {})
    note = "It is a stream too, since no record refers to some of it."
    if len(offered) == len(included.records.items) and wanted.issuperset(offered):
        note = "It could be a stream of its own."
        nodes = [node for node in nodes if included not in node.chain]
    notes = [f"[included] is joined onto the records. {note}"]
    return Joins(nodes, fields, list(included.records.fields), notes)


def _lookup(reference_path: list[str]) -> JsonObject:
    keys = {"lookup_path": ["included"], "lookup_key_paths": [["type"], ["id"]]}
    return {"lookups": [keys | {"reference_path": reference_path}]}


def _identities(values: Iterable[Json]) -> Iterator[tuple[str, str]]:
    identified = (each for each in objects_in(values) if each.get("type") and each.get("id"))
    return ((str(each["type"]), str(each["id"])) for each in identified)
