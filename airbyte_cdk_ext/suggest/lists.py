"""Step 3: every list of records in some pages, and which of the lists are streams."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ..runtime.conventions import plain_key
from ..runtime.messages import spell
from ..runtime.paths import follow
from ..runtime.values import Json, as_items, objects_in
from .list_rules import LAST_RESORTS, RULES, Rule
from .list_shapes import (
    LabelledLists,
    OneRecord,
    RecordList,
    ResponseFacts,
    SiblingLists,
    Table,
    Tree,
    ValuesAtPath,
)
from .words import Keys, are_alike, id_keys, keys_of, naming_words, words_of, words_of_url
from .writing import are_plain

_PAIR_NAME = re.compile(r"(.*_)?(name|key)|field|label|attribute|property")


@dataclass(frozen=True, eq=False)
class ListNode:
    """A list that can be a stream, and its place among the other lists."""

    records: RecordList
    # The lists that it lies in, the outermost first.
    ancestors: tuple["ListNode", ...]
    # Every list in its items, whether or not that is a stream.
    inner: tuple[RecordList, ...]
    # The places in its items that never held more than an empty list.
    always_empty: tuple[Keys, ...]
    # The places in its items that hold rows without names, such as [time, value] pairs.
    lists_of_rows: tuple[Keys, ...]

    @property
    def chain(self) -> tuple["ListNode", ...]:
        return (*self.ancestors, self)

    def describe(self, *more_keys: str) -> str:
        """The list's place, for a message."""
        keys = [key for e in self.chain for key in (*e.records.place.keys, *e.records.way_in)]
        return spell([*keys, *more_keys]) if keys or more_keys else "The response"


def outermost_lists(documents: list[Json], facts: ResponseFacts) -> list[RecordList]:
    """The lists of the envelope. `documents` has one decoded body for each page."""
    top = ValuesAtPath((), [_as_selected(each) for each in documents], [], True, facts)
    roots = [each for each in _lists_at([top], RULES) if not are_links(each)]
    # An object with an id beside the lists, such as the account, is part of the envelope.
    lone = (each for each in roots if type(each) is OneRecord and not lists_inside(each)[0])
    beside = [e for e in lone if e.place.keys[-1:] not in ((), ("data",)) and not facts.is_xml]
    return [each for each in roots if each not in beside] or roots or _lists_at([top], LAST_RESORTS)


def with_nested_lists(roots: list[RecordList]) -> list[ListNode]:
    nodes = [_explored(root, ()) for root in roots]
    for parent in nodes:
        lists = (each for each in parent.inner if not (pair_keys(each) or are_links(each)))
        own = [each for each in lists if not holds_children(parent.records, each)]
        nodes += (_explored(each, parent.chain) for each in _with_siblings_joined(own))
    return nodes


def _as_selected(document: Json) -> Json:
    """The document as an extractor sees it, without what only the protocol needs."""
    if type(document) is dict:
        # GraphQL and JSON:API keep these two keys beside `data`.
        protocol_keys = ("errors", "extensions") if "data" in document else ()
        return {key: value for key, value in document.items() if key not in protocol_keys}
    if type(document) is not list:
        return document
    # An element of a top-level array that is a list gives its items, and `{}` gives nothing.
    if any(type(each) is list and objects_in(each[:1]) for each in document):
        return [item for each in document for item in as_items(each)]
    return [each for each in document if each != {}]


def _lists_at(places: list[ValuesAtPath], rules: tuple[Rule, ...]) -> list[RecordList]:
    """It appends to `places` each place that it goes on to."""
    found = []
    for place in places:
        if records := next(filter(None, (rule(place) for rule in rules)), None):
            found.append(records)
        else:
            places += place.inside()
    names_of_tables = {keys for each in found for keys in each.places_used[1:]}
    return [each for each in found if each.place.keys not in names_of_tables]


def lists_inside(records: RecordList) -> tuple[list[RecordList], list[ValuesAtPath]]:
    """The lists of records in the items, and the places that hold any other list."""
    if isinstance(records, Table):
        return [], []
    places = list(ValuesAtPath((), records.items, [], False, records.place.facts).inside())
    found = _lists_at(places, RULES)
    used = {keys for each in found for keys in each.places_used}
    return found, [each for each in places if each.lists and each.keys not in used]


def _explored(records: RecordList, ancestors: tuple[ListNode, ...]) -> ListNode:
    inner, others = lists_inside(records)
    children = next((each.place.keys for each in inner if holds_children(records, each)), ())
    # A TreeExtractor reads only the outermost list, and gives its records no label.
    can_be_a_tree = not ancestors and not isinstance(records, LabelledLists)
    if children and can_be_a_tree and are_plain(children):
        groups = [list(_tree_nodes(roots, children)) for roots in records.groups]
        # A TreeExtractor would drop any node that is not an object.
        if all(len(objects_in(nodes)) == len(nodes) for nodes in groups):
            records = Tree(records.place, groups, records, children, lifted=records.lifted)
            inner, others = lists_inside(records)
            inner = [each for each in inner if each.place.keys != children]
    empty = (each.keys for each in others if not any(each.values))
    rows = (each.keys for each in others if each.items and type(each.items[0]) is list)
    return ListNode(records, ancestors, tuple(inner), tuple(empty), tuple(rows))


def _tree_nodes(roots: list[Json], children: Keys) -> Iterator[Json]:
    nodes = list(roots)
    for node in nodes:
        below = follow(node, children)
        nodes += below if type(below) is list else [below] if type(below) is dict and below else []
    return (node for node in nodes if node is not None)


def pair_keys(records: RecordList) -> tuple[str, str] | None:
    """The keys of the name and of the value, if the items are name/value pairs."""
    if type(records) is not RecordList or len(records.fields) != 2:
        return None
    by_word = {words_of(key): key for key in records.fields if re.fullmatch(r"[@#]?\w+", key)}
    value = by_word.pop("value", None)
    if not value or not by_word:
        return None
    ((word, name),) = by_word.items()
    are_named = all(type(item) is dict and type(item.get(name)) is str for item in records.items)
    return (name, value) if are_named and _PAIR_NAME.fullmatch(word) else None


def are_links(records: RecordList) -> bool:
    """As in `[{"rel": "self", "href": "..."}]`."""
    fields = set(map(plain_key, records.fields))
    has_address = not fields.isdisjoint(("href", "url", "uri"))
    return has_address and not fields.isdisjoint(("rel", "relation")) and "id" not in fields


def holds_children(parents: RecordList, inner: RecordList) -> bool:
    """Whether a list inside the records holds more records of their own kind."""
    keys = inner.place.keys
    is_named_so = len(keys) == 1 and keys[0] in ("children", *parents.place.keys[-1:])
    if type(inner) is not RecordList or not (keys[0] in inner.fields or is_named_so):
        return False
    return are_alike(parents.fields.keys() - {keys[0]}, inner.fields.keys() - {keys[0]})


def _with_siblings_joined(lists: list[RecordList]) -> Iterator[RecordList]:
    """Keys of one object that hold the same kind of list become one SiblingLists."""
    by_kind: dict[object, list[RecordList]] = defaultdict(list)
    for each in lists:
        kind = (each.place.keys[:-1], frozenset(each.fields)) if _can_be_joined(each) else each
        by_kind[kind].append(each)
    for first, *others in by_kind.values():
        members, fields = (first, *others), first.fields
        endings = {words_of(each.place.keys[-1]).rpartition("_")[2] for each in members}
        # They have the same fields. But lists of any kind may have just an id and a name.
        if others and (len(endings) == 1 or len(fields) >= (3 if any(id_keys(fields)) else 2)):
            labels = [each.place.keys[-1] for each in members for _ in each.groups]
            yield SiblingLists(first.place, [g for e in members for g in e.groups], labels, members)
        else:
            yield from members


def _can_be_joined(records: RecordList) -> bool:
    """Joining needs a CombinedExtractor, and a label that is no reference and no template."""
    place = records.place
    is_plain = type(records) is RecordList and not records.lifted and are_plain(place.keys)
    # A list that may be truncated needs its own fetch.
    has_signs = any(key.startswith(f"{place.keys[-1]}@") for key in keys_of(place.holders))
    return is_plain and not (place.facts.is_streaming or has_signs)


def word_for(node: ListNode) -> str:
    """What the list's stream is named after."""
    records, keys = node.records, node.records.place.keys
    if isinstance(records, SiblingLists):
        words = [words_of(each.place.keys[-1]) or "items" for each in records.members]
        endings = {word.rpartition("_")[2] for word in words}
        return endings.pop() if len(endings) == 1 else "_".join(words[:3])
    words = naming_words(keys)
    if node.ancestors:
        return "_".join(words[-2:]) or words_of(keys[-1]) or "items"
    of_url = (words_of_url(records.place.facts.url) or ["records"])[-1]
    word = words[-1] if words else of_url
    return word if word[0].isalpha() else f"{of_url}_{word}"
