"""What tells the items of one list apart: one rule for a main record, and one for a child."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..runtime.paths import follow, follow_each
from ..runtime.values import Json
from .list_shapes import KeyedRecords, LabelledLists, RecordList, Table
from .words import Keys, id_keys, is_date, is_id_word, keys_of, words_of, words_of_url
from .writing import are_plain

# Objects in which an API keeps a record's own id. Any other object may be what it refers to.
_WRAPPER = re.compile(r"metadata|meta|sys|resource|properties|attributes|source|data|info")
# Fields that may identify a record that has no id, the likeliest first. NOUN is the record's name.
_NAMED_AFTER_IT = r"NOUN_?(arn|identifier|key|code|number|no|ref|slug|sha|hash)"
_LIKELY_KEYS = (
    r"key|[a-z]id|identifier|arn|urn|doi|pk|object_id|unique_id|resource_name",
    r"path",
    r"sha|hash|digest|slug|code|number|reference|sku|isbn|iso(_\w+)?|fingerprint",
    r"NOUN(_?name)?|full_name",
    r"name|login|user_?name|handle|email(_address)?|symbol|ticker|domain",
    r"self(_link|_url)?|(full_)?url|uri|href|link",
    r"ts",
)
_LAST_RESORTS = (r".*_arn", r".*_(key|code|number|name)", r".*_at|time(stamp)?|date")
_KEY_TYPES = {str, int, float}
_DIMENSIONS = ("dimensions", "metric", "labels")


class OwnKey(NamedTuple):
    # Where an item has each part of the key.
    paths: tuple[Keys, ...] = ()
    # The key that the item lies under, and the item's position in its list.
    has_label: bool = False
    has_position: bool = False
    is_guess: bool = False


def key_of_main(records: RecordList, nouns: Sequence[str]) -> OwnKey | None:
    """For a list of the envelope. A position is never used, since it starts again on each page."""
    pages = [records.items] if isinstance(records, LabelledLists) else records.groups
    key = next((key for key in _possible_keys(records, nouns) if is_key(key.paths, pages)), None)
    if not isinstance(records, LabelledLists) or (key and not key.is_guess):
        return key
    if isinstance(records, KeyedRecords):
        return OwnKey(has_label=True)
    if type(records.labels[0]) is int:
        return key
    inner = (k for k in _possible_keys(records, nouns) if _is_key_in_each_list(k.paths, records))
    return next((each._replace(has_label=True, is_guess=True) for each in inner), None)


def key_of_child(records: RecordList, nouns: Sequence[str]) -> OwnKey | None:
    """What tells the children of one parent apart."""
    if isinstance(records, KeyedRecords):
        return OwnKey(has_label=True)
    has_label = isinstance(records, LabelledLists)
    for field in id_keys(records.fields, nouns):
        if _is_key_in_each_list(paths := (records.fields[field],), records):
            return OwnKey(paths, has_label)
    # A TableExtractor does not number its rows.
    return None if isinstance(records, Table) else OwnKey((), has_label, has_position=True)


def is_key(paths: Sequence[Keys], pages: Iterable[list[Json]]) -> bool:
    """Whether no two items have the same text at these paths. One may recur on another page."""
    seen: dict[tuple[str, ...], Json] = {}
    for page in pages:
        items = [item for item in page if item is not None]
        keys = _keys_of_items(paths, items)
        if keys is None or len(by_key := dict(zip(keys, items, strict=True))) < len(items):
            return False
        if any(seen[key] != by_key[key] for key in seen.keys() & by_key.keys()):
            return False
        seen |= by_key
    return True


def _is_key_in_each_list(paths: Sequence[Keys], records: RecordList) -> bool:
    keys = _keys_of_items(paths, records.items)
    numbers = (n for n, group in enumerate(records.groups) for item in group if item is not None)
    return keys is not None and len(set(zip(numbers, keys, strict=True))) == len(records.items)


def _keys_of_items(paths: Sequence[Keys], items: list[Json]) -> Iterator[tuple[str, ...]] | None:
    """None if an item lacks a part of the key."""
    columns = [follow_each(items, path) for path in paths]
    if any("" in column or not _KEY_TYPES.issuperset(map(type, column)) for column in columns):
        return None
    return zip(*(map(str, column) for column in columns), strict=True)


def _possible_keys(records: RecordList, nouns: Sequence[str]) -> Iterator[OwnKey]:
    """The likeliest first."""
    fields = {name: keys for name, keys in records.fields.items() if are_plain(keys)}
    ids = [fields[name] for name in id_keys(fields, nouns)]
    # In JSON:API an id is unique only together with the type.
    is_resource = "type" in fields and (records.lifted or "relationships" in fields)
    if ids and is_resource and len({str(follow(item, ("type",))) for item in records.items}) > 1:
        yield OwnKey((("type",), ids[0]))
    yield from (OwnKey((keys,)) for keys in ids)
    wrapped = list(_wrapped_ids(records, fields, nouns))
    yield from (key for key in wrapped if not key.is_guess)
    guesses = _guesses(records, fields, ids, nouns)
    yield from (OwnKey(paths, is_guess=True) for paths in guesses)
    yield from (key for key in wrapped if key.is_guess)


def _wrapped_ids(
    records: RecordList, fields: dict[str, Keys], nouns: Sequence[str]
) -> Iterator[OwnKey]:
    for name, keys in fields.items():
        word, inner = words_of(name), keys_of(follow_each(records.items[:1], keys))
        if word in ("id", "guid"):  # As in {"_id": {"$oid": "..."}}, and in XML.
            parts = (key for key in inner if re.search(r"id$|text$|value$", words_of(key)))
            yield from (OwnKey(((*keys, key),)) for key in parts)
        for key in id_keys(inner, [*nouns, word]):
            yield OwnKey(((*keys, key),), is_guess=not _WRAPPER.fullmatch(word))
        # The first object of a record that starts with one is often the record itself.
        if inner and (_WRAPPER.fullmatch(word) or name == next(iter(fields))):
            inside = {key: (*keys, key) for key in inner if are_plain((key,))}
            guesses = _guesses(records, inside, [], [*nouns, word])
            yield from (OwnKey(paths, is_guess=True) for paths in guesses)


def _guesses(
    records: RecordList, fields: dict[str, Keys], ids: list[Keys], nouns: Sequence[str]
) -> Iterator[tuple[Keys, ...]]:
    first = records.items[0]
    words = {keys: words_of(name) for name, keys in fields.items()}
    leading = list(words)[:1]
    if isinstance(records, Table):
        # The first column of a table is a key only as the dates of a series.
        yield from ((keys,) for keys in leading if is_date(str(follow(first, keys))))
        leading = []
    yield from ((("type",), keys) for keys in ids if "type" in fields)
    by_word = {word: keys for keys, word in words.items()}
    other_ids = [word for word in by_word if is_id_word(word) or re.fullmatch(r"\w{3,}id", word)]
    # The name of an id may be short for the record's, as `revid` is for a revision.
    place = records.place
    known = "_".join([*nouns, *words_of_url(place.facts.url)[-1:], *map(words_of, place.keys)])
    stems = {word: re.sub(r"_?[ugs]?u?id$", "", word).split("_", 1)[-1] for word in other_ids}
    yield from ((by_word[word],) for word, stem in stems.items() if stem[2:] and stem in known)
    noun = f"({'|'.join(map(re.escape, nouns)) or '-'})"
    named = filter(re.compile(_NAMED_AFTER_IT.replace("NOUN", noun)).fullmatch, by_word)
    yield from ((by_word[word],) for word in named)
    # Only now, since an id that is named after something else may be that of another record.
    yield from ((keys,) for keys in leading if is_id_word(keys[-1]))
    for likely in _LIKELY_KEYS:
        for word in filter(re.compile(likely.replace("NOUN", noun)).fullmatch, by_word):
            # A name is often unique only within its type. A longer key can drop no more rows.
            if word == "name" and "type" in by_word:
                yield by_word[word], by_word["type"]
            yield (by_word[word],)
    for keys in (by_word[word] for word in _DIMENSIONS if word in by_word):
        if inner := [(*keys, key) for key in keys_of([follow(first, keys)]) if are_plain((key,))]:
            yield tuple(inner)
    yield from ((by_word[word],) for word in other_ids)
    yield from ((keys,) for keys in leading if type(follow(first, keys)) is str)
    for ending in _LAST_RESORTS:
        yield from ((keys,) for keys, word in words.items() if re.fullmatch(ending, word))
