"""Refusing references that multiply an extractor, before the CDK writes them all out."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from airbyte_cdk.sources.declarative.parsers.custom_exceptions import UndefinedReferenceException
from airbyte_cdk.sources.declarative.parsers.manifest_reference_resolver import (
    ManifestReferenceResolver,
)

from airbyte_cdk_ext.runtime.errors import Place, Problem

# Each copy is resolved, checked and built on its own, in about half a millisecond.
MAX_REPEATED_BRANCHES = 5000
_HOLDS_EXTRACTORS = ("$ref", "extractors", "extractor")


def multiplying_problems(manifest: Mapping[str, Any]) -> list[Problem]:
    combined = [(at, each) for at, each in mappings_in(manifest) if "extractors" in each]
    lists = (each["extractors"] for _, each in combined)
    most = MAX_REPEATED_BRANCHES + sum(len(each) for each in lists if isinstance(each, list))
    sizes = _Sizes(manifest)
    for place, each in combined:
        if sizes.of(each) > most:
            cause = (
                f"References and aliases repeat more than {MAX_REPEATED_BRANCHES:,} branches "
                "inside this extractor."
            )
            return [Problem(cause, "List each branch once.", (*place, "extractors"))]
    return []


def mappings_in(manifest: Mapping[str, Any]) -> Iterator[tuple[Place, Mapping[str, Any]]]:
    """Every mapping that was typed, once however many aliases name it."""
    pending: list[tuple[Place, Any]] = [((), manifest)]
    seen = set()
    for place, holder in pending:
        if id(holder) not in seen:
            seen.add(id(holder))
            if type(holder) is not list:
                yield place, holder
            children = enumerate(holder) if type(holder) is list else holder.items()
            pending += (((*place, k), v) for k, v in children if isinstance(v, dict | list))


class _Sizes:
    """How many extractors a value holds once its references are written out."""

    def __init__(self, manifest: Mapping[str, Any]) -> None:
        self._manifest = manifest
        self._known: dict[int, int] = {}

    def of(self, value: Any) -> int:
        if id(value) not in self._known:
            self._known[id(value)] = 0  # The CDK has a message for a circle.
            self._known[id(value)] = self._count(value)
        return self._known[id(value)]

    def _count(self, value: Any) -> int:
        if isinstance(value, list):
            return sum(map(self.of, value))
        if isinstance(value, dict):
            inside = sum(self.of(value[name]) for name in _HOLDS_EXTRACTORS if name in value)
            return inside + ("$ref" not in value)
        with suppress(UndefinedReferenceException, TypeError, ValueError):
            return self.of(ManifestReferenceResolver()._lookup_ref_value(value, self._manifest))
        return 0
