"""The names of each stream and of the fields that we add to its records."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..runtime.messages import spell
from .keys import OwnKey, is_key, key_of_child, key_of_main
from .list_shapes import KeyedRecords, LabelledLists, RecordList, SiblingLists, Table, Tree
from .lists import ListNode
from .responses import CannotSuggest
from .words import (
    Keys,
    id_keys,
    is_date,
    is_id_word,
    naming_words,
    nouns_for,
    singular,
    unused,
    words_of,
    words_of_url,
)
from .writing import are_plain


class CursorPlaces(NamedTuple):
    # Where an item of the main list has the cursor's value.
    in_item: Keys | None = None
    # Where a page has the newest such value. None unless the cursor goes into the request.
    in_page: Keys | None = None


class Wishes(NamedTuple):
    # The fields of the main records' primary key, as the user gave them.
    key: Sequence[str] = ()
    # From the word for the main list, to the name of its stream.
    name_for: Callable[[str], str] = str
    # The names of the streams of other endpoints.
    streams_taken: Collection[str] = ()

    def for_list(self, main: RecordList, needs_key: bool) -> "Wishes":
        paths = [main.path_of(name) for name in self.key]
        if not paths or (all(map(are_plain, paths)) and is_key(paths, main.groups)):
            return self
        if needs_key:
            raise CannotSuggest(f"--key {spell(self.key)} is missing or repeats in some records.")
        return self._replace(key=())


@dataclass(frozen=True)
class Layout:
    stream: str
    # The fields for the key that an item lies under, and for its position, where it has them.
    label_name: str | None
    position_name: str | None
    # From where an item has a value, to the top-level field that the item's own record copies it
    # to.
    copied_up: dict[Keys, str]
    # From where an item has a value, to the field that the records below the item get it in.
    passed_down: dict[Keys, str]
    # Empty when nothing tells the records apart.
    primary_key: tuple[str, ...]
    is_key_a_guess: bool
    # The primary key, as the records below have it.
    key_below: tuple[str, ...]
    cursor_field: str | None
    # The field in which the records below get the cursor's value.
    cursor_below: str | None
    # For a list beside the main one: from where the object that holds both has a value, to its
    # field.
    copied_from_page: dict[Keys, str]

    @property
    def names_below(self) -> list[str]:
        own = filter(None, (self.label_name, self.position_name))
        return [*own, *self.passed_down.values(), *self.copied_from_page.values()]


class _FreeNames:
    """Gives out field names that no record has."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {name.lower() for name in taken}

    def take(self, *choices: str) -> str:
        self._taken.add(name := unused(choices, self._taken))
        return name


def layouts_of(
    nodes: list[ListNode], cursor: CursorPlaces, joined_fields: list[str], wishes: Wishes
) -> dict[ListNode, Layout]:
    """The first node is the main list.

    `joined_fields` are those that a lookup may add to a record.
    """
    layouts: dict[ListNode, Layout] = {}
    for node in nodes:
        above = [layouts[each] for each in node.ancestors]
        own_fields = (name for each in nodes if node in each.chain for name in each.records.fields)
        names = _FreeNames(
            (*own_fields, *joined_fields, *(n for each in above for n in each.names_below))
        )
        word, is_main = _word_for(node), node is nodes[0]
        taken = {*wishes.streams_taken, *(each.stream for each in layouts.values())}
        parent = above[-1] if above else None
        if is_main:
            stream = wishes.name_for(word)
        else:
            long_name = f"{(parent or layouts[nodes[0]]).stream}_{word}"
            stream = unused([long_name] if parent else [word, long_name], taken)
        key = _key_of(node.records, parent, wishes.key if is_main else (), bool(cursor.in_item))
        in_item = cursor.in_item if is_main else None
        layout = _layout(node.records, stream, singular(word), parent, names, in_item, key)
        if not (parent or is_main):
            layout = _with_cursor_of_page(layout, node.records, cursor, names)
        layouts[node] = layout
    return layouts


def _with_cursor_of_page(
    layout: Layout, records: RecordList, cursor: CursorPlaces, names: _FreeNames
) -> Layout:
    """With the main list's cursor, this stream makes the same requests, and so can share them."""
    holder = records.place.keys[:-1]
    if (
        not cursor.in_page
        or cursor.in_page[: len(holder)] != holder
        or isinstance(records, Table | Tree)
    ):
        return layout
    name = names.take(f"page_{words_of(cursor.in_page[-1])}")
    return replace(
        layout,
        cursor_field=name,
        cursor_below=name,
        copied_from_page={cursor.in_page[len(holder) :]: name},
    )


def _word_for(node: ListNode) -> str:
    records = node.records
    keys = records.place.keys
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


def _key_of(
    records: RecordList, parent: Layout | None, given: Sequence[str], has_cursor: bool
) -> OwnKey | None:
    nouns = nouns_for(records.place.keys, None if parent else records.place.facts.url)
    if given:
        return OwnKey(tuple(map(records.path_of, given)))
    key = key_of_child(records, nouns) if parent else key_of_main(records, nouns)
    # With a cursor, a wrong key makes a later sync overwrite rows.
    return None if has_cursor and key and key.is_guess else key


def _layout(
    records: RecordList,
    stream: str,
    noun: str,
    parent: Layout | None,
    names: _FreeNames,
    cursor: Keys | None,
    key: OwnKey | None,
) -> Layout:
    is_keyed = key is not None and (parent is None or bool(parent.key_below))
    key = key if key and is_keyed else _id_alone(records)
    label = (
        names.take(*_label_names(records, noun, key))
        if isinstance(records, LabelledLists)
        else None
    )
    position = names.take(f"{noun}_position") if key.has_position else None
    paths = [*key.paths, *filter(None, [cursor])]
    in_record = {path: records.in_record(path) for path in paths}
    # Some destinations take only a top-level field as a key or a cursor.
    copied_up = {
        p: names.take("_".join(map(words_of, k))) for p, k in in_record.items() if len(k) > 1
    }
    own_names = {path: copied_up.get(path, keys[0]) for path, keys in in_record.items()}
    passed_down = {path: names.take(*_names_below(path, noun, key)) for path in in_record}
    inherited_cursor = parent.cursor_below if parent else None
    start = (
        *(parent.key_below if parent else ()),
        *filter(None, [label if key.has_label else None, position]),
    )
    return Layout(
        stream=stream,
        label_name=label,
        position_name=position,
        copied_up=copied_up,
        passed_down=passed_down,
        primary_key=(*start, *(own_names[path] for path in key.paths)) if is_keyed else (),
        is_key_a_guess=key.is_guess,
        key_below=(*start, *(passed_down[path] for path in key.paths)) if is_keyed else (),
        cursor_field=own_names[cursor] if cursor else inherited_cursor,
        cursor_below=passed_down[cursor] if cursor else inherited_cursor,
        copied_from_page={},
    )


def _id_alone(records: RecordList) -> OwnKey:
    """For a list without a key. An id that repeats still tells a child where it came from."""
    nouns = nouns_for(records.place.keys, records.place.facts.url)
    paths = (records.fields[name] for name in id_keys(records.fields, nouns))
    return OwnKey(tuple(filter(are_plain, paths))[:1])


def _names_below(path: Keys, noun: str, key: OwnKey) -> tuple[str, str]:
    is_the_id = (
        is_id_word(path[-1])
        and path in key.paths
        and sum(is_id_word(p[-1]) for p in key.paths) == 1
    )
    word = "id" if is_the_id else words_of(path[-1]).removeprefix(f"{noun}_") or "key"
    return f"{noun}_{word}", f"parent_{noun}_{word}"


def _label_names(records: LabelledLists, noun: str, key: OwnKey) -> tuple[str, ...]:
    if isinstance(records, SiblingLists):
        return ("list_key", f"{noun}_key")
    if type(records.labels[0]) is int:
        return (f"{noun}_group",)
    if all(map(is_date, records.labels)):
        return "date", f"{noun}_date"
    is_the_id = isinstance(records, KeyedRecords) and not (
        key.paths or any(id_keys(records.fields))
    )
    return (f"{noun}_id",) if is_the_id else (f"{noun}_key",)
