"""Which of the lists inside records are streams of their own."""

import re
from collections import defaultdict

from ...runtime.conventions import plain_key
from ..quoting import are_plain
from ..words import are_alike, id_keys, words_of
from .shapes import RecordList, SiblingLists

_PAIR_NAME = re.compile(r"(.*_)?(name|key)|field|label|attribute|property")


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
    is_named_so = not {"link", "links"}.isdisjoint(map(plain_key, records.place.keys))
    has_address = not fields.isdisjoint(("href", "url", "uri"))
    has_relation = not fields.isdisjoint(("rel", "relation"))
    return has_address and (has_relation or is_named_so) and "id" not in fields


def holds_children(parents: RecordList, inner: RecordList) -> bool:
    """Whether a list inside the records holds more records of their own kind."""
    keys = inner.place.keys
    is_named_so = len(keys) == 1 and keys[0] in ("children", *parents.place.keys[-1:])
    if type(inner) is not RecordList or not (keys[0] in inner.fields or is_named_so):
        return False
    return are_alike(parents.fields.keys() - {keys[0]}, inner.fields.keys() - {keys[0]})


def with_siblings_joined(lists: list[RecordList]) -> list[RecordList]:
    """Keys of one object that hold the same kind of list become one SiblingLists."""
    by_kind: dict[object, list[RecordList]] = defaultdict(list)
    for each in lists:
        kind = (each.place.keys[:-1], frozenset(each.fields)) if _can_be_joined(each) else each
        by_kind[kind].append(each)
    joined: list[RecordList] = []
    for members in by_kind.values():
        joined += [_joined(members)] if len(members) > 1 and _are_one_kind(members) else members
    return joined


def _can_be_joined(records: RecordList) -> bool:
    """Joining needs a CombinedExtractor. A list that may be truncated needs its own fetch."""
    place = records.place
    if type(records) is not RecordList or records.lifted or place.facts.is_streaming:
        return False
    # A label is written as it is, so it must not look like a reference or a template.
    if not are_plain(place.keys):
        return False
    annotation = f"{place.keys[-1]}@"
    return not any(key.startswith(annotation) for key in set().union(*place.holders))


def _are_one_kind(members: list[RecordList]) -> bool:
    """They have the same fields. But lists of any kind may have just an id and a name."""
    fields = members[0].fields
    last_words = {words_of(each.place.keys[-1]).rpartition("_")[2] for each in members}
    return len(last_words) == 1 or len(fields) >= (3 if any(id_keys(fields)) else 2)


def _joined(members: list[RecordList]) -> SiblingLists:
    groups = [group for each in members for group in each.groups]
    labels = [each.place.keys[-1] for each in members for _ in each.groups]
    return SiblingLists(members[0].place, groups, labels, tuple(members))
