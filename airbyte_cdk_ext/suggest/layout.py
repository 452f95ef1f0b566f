"""The names of each stream and of the fields that we add to its records."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ..runtime.messages import spell
from .keys import OwnKey, is_key, key_of_child, key_of_main
from .list_shapes import KeyedRecords, LabelledLists, RecordList, SiblingLists, Table, Tree
from .lists import ListNode, word_for
from .responses import CannotSuggest
from .words import Keys, id_keys, is_date, is_id_word, nouns_for, singular, unused, words_of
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


class Layout(NamedTuple):
    stream: str
    # The fields for the key that an item lies under, and for its position, where it has them.
    label_name: str | None
    position_name: str | None
    # From where an item has a value, to the top-level field that its own record copies it to.
    copied_up: dict[Keys, str]
    # From where an item has a value, to the field that the records below the item get it in.
    passed_down: dict[Keys, str]
    # For a list beside the main one: from where their holder has a value, to its field.
    copied_from_page: dict[Keys, str]
    # Empty when nothing tells the records apart.
    primary_key: tuple[str, ...]
    is_key_a_guess: bool
    cursor_field: str | None
    # The primary key and the cursor's field, as the records below have them.
    key_below: tuple[str, ...]
    cursor_below: str | None

    @property
    def names_below(self) -> list[str]:
        own = filter(None, (self.label_name, self.position_name))
        return [*own, *self.passed_down.values(), *self.copied_from_page.values()]


def layouts_of(
    nodes: list[ListNode], cursor: CursorPlaces, joined_fields: list[str], wishes: Wishes
) -> dict[ListNode, Layout]:
    """The first node is the main list. A lookup may add `joined_fields` to a record."""
    layouts: dict[ListNode, Layout] = {}
    for node in nodes:
        above, word = [layouts[each] for each in node.ancestors], word_for(node)
        taken = [name for each in nodes if node in each.chain for name in each.records.fields]
        taken += (*joined_fields, *(name for each in above for name in each.names_below))
        namer = _Namer(node.records, singular(word), above[-1] if above else None, taken)
        if not layouts:
            key = namer.key(wishes.key, cursor)
            layouts[node] = namer.layout(wishes.name_for(word), key, cursor.in_item, None)
            continue
        long_name = f"{(above or [layouts[nodes[0]]])[-1].stream}_{word}"
        streams = {*wishes.streams_taken, *(each.stream for each in layouts.values())}
        stream = unused([long_name] if above else [word, long_name], streams)
        layouts[node] = namer.layout(stream, namer.key((), cursor), None, cursor.in_page)
    return layouts


class _Namer:
    """Names the fields that are added to one list's records, such that no record has them."""

    def __init__(self, records: RecordList, noun: str, parent: Layout | None, taken: list[str]):
        self._records, self._noun, self._parent = records, noun, parent
        self._taken = {name.lower() for name in taken}

    def key(self, given: Sequence[str], cursor: CursorPlaces) -> OwnKey | None:
        records, parent = self._records, self._parent
        if given:
            return OwnKey(tuple(map(records.path_of, given)))
        nouns = nouns_for(records.place.keys, None if parent else records.place.facts.url)
        key = key_of_child(records, nouns) if parent else key_of_main(records, nouns)
        # With a cursor, a wrong key makes a later sync overwrite rows.
        is_unsafe = (cursor.in_item and key and key.is_guess) or (parent and not parent.key_below)
        return None if is_unsafe else key

    def layout(
        self, stream: str, found: OwnKey | None, cursor: Keys | None, cursor_in_page: Keys | None
    ) -> Layout:
        records, parent, key = self._records, self._parent, found or self._id_alone()
        label = self._label(records, key) if isinstance(records, LabelledLists) else None
        position = self._take(f"{self._noun}_position") if key.has_position else None
        paths = {path: records.in_record(path) for path in (*key.paths, *filter(None, [cursor]))}
        # Some destinations take only a top-level field as a key or a cursor.
        up = {p: self._take("_".join(map(words_of, k))) for p, k in paths.items() if len(k) > 1}
        own = {path: up.get(path, keys[0]) for path, keys in paths.items()}
        down = {path: self._name_below(path, key) for path in paths}
        from_page = self._from_page(cursor_in_page) if cursor_in_page and not parent else {}
        inherited = parent.cursor_below if parent else next(iter(from_page.values()), None)
        added = filter(None, [label if key.has_label else None, position])
        start = (*(parent.key_below if parent else ()), *added)
        return Layout(
            *(stream, label, position, up, down, from_page),
            primary_key=(*start, *(own[path] for path in key.paths)) if found else (),
            is_key_a_guess=key.is_guess,
            cursor_field=own[cursor] if cursor else inherited,
            key_below=(*start, *(down[path] for path in key.paths)) if found else (),
            cursor_below=down[cursor] if cursor else inherited,
        )

    def _take(self, *choices: str) -> str:
        self._taken.add(name := unused(choices, self._taken))
        return name

    def _id_alone(self) -> OwnKey:
        """For a list without a key. An id that repeats still tells a child where it came from."""
        return OwnKey(tuple(filter(are_plain, self._records.id_paths()))[:1])

    def _from_page(self, cursor: Keys) -> dict[Keys, str]:
        """With the main list's cursor, this stream makes the same requests, and can share them."""
        holder = self._records.place.keys[:-1]
        if cursor[: len(holder)] != holder or isinstance(self._records, Table | Tree):
            return {}
        return {cursor[len(holder) :]: self._take(f"page_{words_of(cursor[-1])}")}

    def _name_below(self, path: Keys, key: OwnKey) -> str:
        is_the_id = [each for each in key.paths if is_id_word(each[-1])] == [path]
        word = "id" if is_the_id else words_of(path[-1]).removeprefix(f"{self._noun}_") or "key"
        return self._take(f"{self._noun}_{word}", f"parent_{self._noun}_{word}")

    def _label(self, records: LabelledLists, key: OwnKey) -> str:
        if isinstance(records, SiblingLists):
            return self._take("list_key", f"{self._noun}_key")
        if type(records.labels[0]) is int:
            return self._take(f"{self._noun}_group")
        if all(map(is_date, records.labels)):
            return self._take("date", f"{self._noun}_date")
        has_an_id = key.paths or any(id_keys(records.fields))
        is_the_id = isinstance(records, KeyedRecords) and not has_an_id
        return self._take(f"{self._noun}_{'id' if is_the_id else 'key'}")
