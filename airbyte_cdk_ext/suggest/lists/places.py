"""A place in the responses, and all the values that lie there."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from airbyte_cdk.sources.declarative.decoders import Decoder

from ...runtime.decoding.decoders import is_streaming
from ...runtime.support import Json, JsonObject, is_xml
from ..words import Keys, objects_in


class ResponseFacts(NamedTuple):
    """What is known of the responses, apart from their bodies."""

    # None stands for JSON.
    decoder: Decoder | None = None
    url: str = ""

    @property
    def is_xml(self) -> bool:
        return is_xml(self.decoder)

    @property
    def is_streaming(self) -> bool:
        return is_streaming(self.decoder)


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
