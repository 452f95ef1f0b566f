"""A place in the response, and the list of records that was found at one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..runtime.support import Json, JsonObject
from .conventions import Keys, keys_of, objects_in


@dataclass(frozen=True)
class Spot:
    """What lies under the same keys in the envelope, or in each record of a list."""

    keys: Keys
    values: list[Json]
    # For each value, the object that it is in.
    holders: list[JsonObject]
    in_envelope: bool
    under_xml: bool

    @cached_property
    def lists(self) -> list[list[Json]]:
        return [value for value in self.values if type(value) is list]

    @cached_property
    def objects(self) -> list[JsonObject]:
        return [value for value in objects_in(self.values) if value]

    @cached_property
    def items(self) -> list[Json]:
        return [item for each in self.lists for item in each if item is not None]

    def inside(self) -> Iterator["Spot"]:
        holders = defaultdict(list)
        for holder in self.objects:
            for key, value in holder.items():
                if isinstance(value, dict | list):
                    holders[key].append(holder)
        for key, each in holders.items():
            values = [holder[key] for holder in each]
            yield Spot((*self.keys, key), values, each, self.in_envelope, self.under_xml)


@dataclass(frozen=True, eq=False)
class Listing:
    """Records that can be a stream."""

    spot: Spot
    # The items of each list. A position is unique within one of these.
    groups: list[list[Json]]
    # The segments that lead from the spot to the items.
    after: Keys = ()
    # What an expander needs to read them.
    options: JsonObject = field(default_factory=dict)
    # For each group, the key or index that it lies under, if that is data.
    labels: Sequence[Json] = ()
    is_one_per_label: bool = False
    # The key of an object in each item whose fields belong at the top of the record.
    lifted: str | None = None
    # The fields of the TableExtractor that reads it, if it is a table.
    table: JsonObject | None = None
    # Where a node has its children, if it is a tree. The groups then hold every node.
    children: Keys = ()
    # Other spots that are part of this one, as a table's header is.
    uses: tuple[Keys, ...] = ()
    # The other reading, where there is one.
    doubt: str | None = None

    @cached_property
    def items(self) -> list[Json]:
        return [item for group in self.groups for item in group if item is not None]

    @cached_property
    def fields(self) -> dict[str, Keys]:
        """Each field of a record, and where an item has it."""
        inner = (item.get(self.lifted) for item in objects_in(self.items) if self.lifted)
        own: dict[str, Keys] = {key: (key,) for key in keys_of(self.items)}
        return own | {key: (str(self.lifted), key) for key in keys_of(inner)}

    def in_record(self, keys: Keys) -> Keys:
        """Where a record has what an item has under these keys."""
        return keys[1:] if keys[0] == self.lifted and keys[1:] else keys
