"""What can be told of an extractor without a response."""

from collections.abc import Iterable
from dataclasses import dataclass

from airbyte_cdk_ext.paths import Path


@dataclass(frozen=True)
class Outline:
    # For messages: each path that records come through, after its field's name.
    sources: tuple[tuple[str, object], ...] = ()
    decoders: tuple[object, ...] = ()
    # Paths that run several lists together, so that no count shows where one list ended.
    flattening: tuple[Path, ...] = ()
    expands: bool = False
    has_union: bool = False
    # A user's own code, or a fetch, sees the document or the response.
    runs_other_code: bool = False
    depth: int = 0

    @property
    def label(self) -> str:
        return ", ".join(f"{name} {source}" for name, source in self.sources)

    def holding(self, parts: Iterable["Outline"]) -> "Outline":
        """This component's outline together with those of the components in it."""
        inner = list(parts)
        every = [self, *inner]
        return Outline(
            sources=tuple(source for part in every for source in part.sources),
            decoders=tuple(decoder for part in every for decoder in part.decoders),
            flattening=tuple(path for part in every for path in part.flattening),
            expands=any(part.expands for part in every),
            has_union=any(part.has_union for part in every),
            runs_other_code=any(part.runs_other_code for part in every),
            depth=1 + max((part.depth for part in inner), default=0),
        )


def flattening(path: Path) -> tuple[Path, ...]:
    """The path, if as a `field_path` it runs several lists together."""
    # One `*` gives a record for each element; any other wildcard gives each match's items.
    return (path,) if len(path.wildcards) > (1 if path.has_star else 0) else ()
