"""Two options that write the same field, so that one value would be lost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..support import Place, Problem, spell
from .parent_field_path import TARGET, ParentFieldPath

_ALSO_IN_STOCK = {"parent_fields", "remain_original_record"}


@dataclass(frozen=True)
class Claim:
    target: tuple[str, ...]
    at: Place
    # The target, for messages.
    labels: tuple[str, ...] = ()

    @property
    def option(self) -> str:
        return str(self.at[0])

    def overlaps(self, other: "Claim") -> bool:
        if self.option == other.option == "item_value_field":
            return False  # Only one level wraps a bare item, so the two cannot clash.
        return all(ours == theirs for ours, theirs in zip(self.target, other.target, strict=False))


def claims_of(parent_fields: Sequence[ParentFieldPath] | None) -> list[Claim]:
    claims = []
    for number, field in enumerate(parent_fields or ()):
        at = ("parent_fields", number, "record_path")
        if isinstance(field, ParentFieldPath):
            path = TARGET.as_written(field)
            claims.append(Claim(path.names, at, path.labels))
        else:
            claims.append(Claim(tuple(map(str, field.evaluated_record_path())), at))
    return claims


def clashes(own: Sequence[Claim], below: Sequence[Claim]) -> Iterator[Problem]:
    remedy = "Give one of them another name."
    for number, claim in enumerate(own):
        target = spell(claim.labels or claim.target)
        for other in filter(claim.overlaps, below):
            cause = (
                f"Two levels write {target}: {claim.option} here, and {other.option} in a nested "
                "record_expander."
            )
            yield Problem(cause, remedy, claim.at)
        for other in filter(claim.overlaps, own[:number]):
            # Stock lets its own options on one level write the same field, and the last write wins.
            # We do the same.
            if not {claim.option, other.option} <= _ALSO_IN_STOCK:
                cause = f"{other.option} and {claim.option} both write {target}."
                yield Problem(cause, remedy, claim.at)
