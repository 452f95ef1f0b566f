"""Two options that write the same field, so that one value would be lost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from airbyte_cdk_ext.runtime.errors import Place, Problem
from airbyte_cdk_ext.runtime.expanders.parent_field_path import ParentFieldPath
from airbyte_cdk_ext.runtime.wording import spell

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
            return False  # A record is wrapped once at most.
        return all(ours == theirs for ours, theirs in zip(self.target, other.target, strict=False))


def claims_of(parent_fields: Sequence[Any] | None) -> list[Claim]:
    claims = []
    for number, field in enumerate(parent_fields or ()):
        at = ("parent_fields", number, "record_path")
        if isinstance(field, ParentFieldPath):
            path = field.claimed_path()
            claims.append(Claim(tuple(step.name for step in path.steps), at, path.labels))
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
            # Among stock's options on one level, the last write wins, as it does there.
            if not {claim.option, other.option} <= _ALSO_IN_STOCK:
                cause = f"{other.option} and {claim.option} both write {target}."
                yield Problem(cause, remedy, claim.at)
