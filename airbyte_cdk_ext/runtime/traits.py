"""What can be told of an extractor without a response."""

from collections.abc import Iterable
from typing import NamedTuple

from airbyte_cdk_ext.runtime.paths import Path


class ExtractorTraits(NamedTuple):
    # For messages: each path that records come through, after its field's name.
    sources: tuple[tuple[str, object], ...] = ()
    decoders: tuple[object, ...] = ()
    # Paths that run several lists together, so that no count shows where one list ended.
    flattening: tuple[Path, ...] = ()
    expands: bool = False
    has_union: bool = False
    # A user's own code, or a fetch, sees the document or the response.
    runs_other_code: bool = False
    depth: int = 1

    @property
    def label(self) -> str:
        return ", ".join(f"{name} {source}" for name, source in self.sources)

    def holding(self, parts: Iterable["ExtractorTraits"]) -> "ExtractorTraits":
        """This component's traits together with those of the components in it."""
        whole = self
        for part in parts:
            whole = ExtractorTraits(
                whole.sources + part.sources,
                whole.decoders + part.decoders,
                whole.flattening + part.flattening,
                whole.expands or part.expands,
                whole.has_union or part.has_union,
                whole.runs_other_code or part.runs_other_code,
                max(whole.depth, part.depth + 1),
            )
        return whole


def flattening(path: Path) -> tuple[Path, ...]:
    """The path, if as a `field_path` it runs several lists together."""
    # One `*` gives a record for each element; any other wildcard gives each match's items.
    return (path,) if len(path.wildcards) > (1 if path.has_star else 0) else ()
