"""The shapes that a list of records comes in. Each shape knows the paths that read it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from airbyte_cdk.sources.declarative.decoders import Decoder

from ..runtime.adapter import is_xml
from ..runtime.decoding.decoders import is_streaming
from ..runtime.paths import follow_each
from ..runtime.values import Json, JsonObject, objects_in
from .words import Keys, id_keys, keys_of, nouns_for
from .writing import as_segments


class ResponseFacts:
    """What is known of the responses, apart from their bodies. No decoder stands for JSON."""

    def __init__(self, decoder: Decoder | None = None, url: str = "") -> None:
        self.url, self.is_xml, self.is_streaming = url, is_xml(decoder), is_streaming(decoder)


@dataclass(frozen=True, eq=False)
class ValuesAtPath:
    """What lies under the same keys in each page, or in each record of a list."""

    keys: Keys
    # Only the lists and the objects.
    values: list[Json]
    # For each value, the object that it is in.
    holders: list[JsonObject]
    # The keys start at the top of a page, and not at a record.
    in_envelope: bool
    facts: ResponseFacts

    @cached_property
    def lists(self) -> list[list[Json]]:
        return [value for value in self.values if type(value) is list]

    @cached_property
    def objects(self) -> list[JsonObject]:
        return [value for value in objects_in(self.values) if value]

    @cached_property
    def items(self) -> list[Json]:
        return [item for each in self.lists for item in each if item is not None]

    def inside(self) -> Iterator["ValuesAtPath"]:
        """The places one key further down."""
        every_value = chain.from_iterable(map(dict.values, self.objects))
        if {dict, list}.isdisjoint(map(type, every_value)):
            return  # The same result as below, but much quicker.
        holders = defaultdict(list)
        for holder in self.objects:
            for key, value in holder.items():
                if type(value) is dict or type(value) is list:
                    holders[key].append(holder)
        for key, each in holders.items():
            values = [holder[key] for holder in each]
            yield ValuesAtPath((*self.keys, key), values, each, self.in_envelope, self.facts)


@dataclass(frozen=True, eq=False)
class RecordList:
    """Records that can be a stream. As it stands, this is a plain list of objects."""

    place: ValuesAtPath
    # The items of each list: one list for each page, or for each parent.
    groups: list[list[Json]]
    # The key of an object in each item whose fields belong at the top of the record.
    lifted: str = field(default="", kw_only=True)
    # How else the response could be read, as the end of a sentence about the list.
    other_reading: str | None = field(default=None, kw_only=True)

    @cached_property
    def items(self) -> list[Json]:
        return [item for group in self.groups for item in group if item is not None]

    @cached_property
    def has_bare_values(self) -> bool:
        return len(objects_in(self.items)) < len(self.items)

    @cached_property
    def has_nulls(self) -> bool:
        return len(self.items) < sum(map(len, self.groups))

    @cached_property
    def fields(self) -> dict[str, Keys]:
        """Each field of a record, and where an item has it."""
        own: dict[str, Keys] = {key: (key,) for key in keys_of(self.items)}
        inner = keys_of(follow_each(self.items, (self.lifted,))) if self.lifted else ()
        return own | {key: (self.lifted, key) for key in inner}

    def path_of(self, name: str) -> Keys:
        """Where an item has a field. `name` may be several keys with dots between them."""
        first, *others = name.split(".")
        return self.fields.get(name) or (*self.fields.get(first, (first,)), *others)

    def id_paths(self) -> Iterator[Keys]:
        """Where an item may have its own id, the likeliest first."""
        nouns = nouns_for(self.place.keys, self.place.facts.url)
        return (self.fields[name] for name in id_keys(self.fields, nouns))

    def in_record(self, keys: Keys) -> Keys:
        """Where a record has what an item has under these keys."""
        return keys[1:] if self.lifted and keys[0] == self.lifted and keys[1:] else keys

    @property
    def way_in(self) -> list[str]:
        """The segments that lead from the place to the items."""
        return []

    @property
    def path(self) -> list[str]:
        """From the top of the page, or from the parent."""
        return [*as_segments(self.place.keys), *self.way_in]

    @property
    def paged_path(self) -> list[str]:
        """As a `field_path`, it selects the items that an API would page."""
        return self.path

    @property
    def path_to_each_item(self) -> list[str]:
        """Each of its matches is one item."""
        is_a_list = self.place.lists and self.place.keys and not self.way_in
        return [*self.path, "*"] if is_a_list else self.paged_path

    @property
    def places_used(self) -> list[Keys]:
        """Every place of the response that is read for this list."""
        return [self.place.keys]

    def expander_options(self) -> JsonObject:
        # Under XML an only child needs no option.
        has_lone_items = self.place.objects and not self.place.facts.is_xml
        return {"on_non_list": has_lone_items and "single_item", "skip_null_items": self.has_nulls}


class OneRecord(RecordList):
    """An object of the envelope that is a record itself."""


@dataclass(frozen=True, eq=False)
class WrappedItems(RecordList):
    """Each entry of the list has its record under one key, as a Relay edge has its `node`."""

    wrapper: str

    @property
    def way_in(self) -> list[str]:
        # The elements of a top-level array are documents, so no "*" is needed to reach them.
        return [*(["*"] if self.place.keys else []), *as_segments((self.wrapper,))]

    def expander_options(self) -> JsonObject:
        return {"each_match_is_item": True}


@dataclass(frozen=True, eq=False)
class LabelledLists(RecordList):
    """Lists whose keys are data. A record is given the key that it lies under."""

    # For each group, its key.
    labels: Sequence[Json]


@dataclass(frozen=True, eq=False)
class KeyedLists(LabelledLists):
    """Every entry of an object, or of a list, holds a list of records."""

    # Where an entry has its list, if the entry is not the list itself.
    list_key: str | None = None

    @property
    def way_in(self) -> list[str]:
        return ["*", *as_segments((self.list_key,) if self.list_key else ())]

    @property
    def paged_path(self) -> list[str]:
        return [*self.path, "*"]

    def expander_options(self) -> JsonObject:
        return super().expander_options() | {"on_non_list": None}


class KeyedRecords(LabelledLists):
    """Every entry of an object is one record, as with prices by date."""

    @property
    def way_in(self) -> list[str]:
        return ["*"]

    def expander_options(self) -> JsonObject:
        return {"each_match_is_item": any(type(item) is list for item in self.items)}


@dataclass(frozen=True, eq=False)
class SiblingLists(LabelledLists):
    """Some keys of a record that hold the same kind of list, such as `to` and `cc`."""

    members: tuple[RecordList, ...]


@dataclass(frozen=True, eq=False)
class Tree(RecordList):
    """Its groups hold every node of each page, and not only the roots."""

    roots: RecordList
    children_keys: Keys

    @property
    def path(self) -> list[str]:
        return self.roots.path


@dataclass(frozen=True, eq=False)
class Table(RecordList):
    """Cells and the names of their columns. Its groups hold the rows as objects."""

    # The fields of the TableExtractor that reads it.
    extractor_fields: JsonObject
    # Where the response has the names of the columns.
    names_places: tuple[Keys, ...] = ()
    # False when the list at the place holds more than the rows, or is no list.
    has_only_rows: bool = True

    @property
    def places_used(self) -> list[Keys]:
        return [self.place.keys, *self.names_places]
