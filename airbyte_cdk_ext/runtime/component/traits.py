"""What can be known about an extractor without a response."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from ..paths import Path

_SOURCES_NAMED = 8


class ExtractorTraits(NamedTuple):
    # For messages: the name and the path of each field that leads to the records.
    sources: tuple[tuple[str, object], ...] = ()
    decoders: tuple[object, ...] = ()
    # Paths that join several lists into one, so that a count cannot show where each list ended.
    flattening: tuple[Path, ...] = ()
    # For each branch, the keys that lead to its records. With no keys, the document is a record.
    record_ways: tuple[tuple[str, ...], ...] = ()
    # The keys that lead to a table's column names.
    header_ways: tuple[tuple[str, ...], ...] = ()
    # The fields at the top of a record that an expander's parent_fields write.
    copied_fields: tuple[str, ...] = ()
    expands: bool = False
    # The extractor gives more or fewer records than the page has items, as for a tree or a
    # collection.
    regroups: bool = False
    combines: bool = False
    has_union: bool = False
    has_value_field: bool = False
    reads_table: bool = False
    # A user's own code, or a fetch, gets the document or the response.
    runs_other_code: bool = False
    depth: int = 1

    @property
    def label(self) -> str:
        return ", ".join(f"{name} {source}" for name, source in self.sources[:_SOURCES_NAMED])

    def ways_after(self, path: Path) -> tuple[tuple[str, ...], ...]:
        """The `record_ways` of a component that applies this expander to what `path` selects."""
        return tuple(path.names + way for way in self.record_ways)

    def merged_with_children(self, parts: Iterable["ExtractorTraits"]) -> "ExtractorTraits":
        """This component's traits together with those of the components in it."""
        whole = [self, *(part._replace(depth=part.depth + 1) for part in parts)]
        merged: Iterable[Any] = (
            tuple(chain.from_iterable(values)) if isinstance(values[0], tuple) else max(values)
            for values in zip(*whole, strict=True)
        )
        return ExtractorTraits(*merged)


def flattening(path: Path) -> tuple[Path, ...]:
    """The path, if it joins several lists into one when used as a `field_path`.

    Otherwise nothing.
    """
    # One `*` gives a record for each element; any other wildcard gives each match's items.
    return (path,) if len(path.wildcards) > (1 if path.has_star else 0) else ()
