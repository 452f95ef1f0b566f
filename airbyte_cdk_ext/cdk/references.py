"""Refusing references that multiply an extractor, before the CDK writes them all out."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from airbyte_cdk.sources.declarative.parsers.custom_exceptions import UndefinedReferenceException
from airbyte_cdk.sources.declarative.parsers.manifest_reference_resolver import (
    ManifestReferenceResolver,
)

from ..runtime.messages import Place, Problem
from ..runtime.values import Json

# Each copy is resolved, checked and built on its own, in about half a millisecond.
MAX_REPEATED_BRANCHES = 5000
_HOLDS_EXTRACTORS = ("$ref", "extractors", "extractor")


def multiplying_problems(manifest: Mapping[str, Json]) -> list[Problem]:
    combined = [(at, each) for at, each in mappings_in(manifest) if "extractors" in each]
    lists = (each["extractors"] for _, each in combined)
    most = MAX_REPEATED_BRANCHES + sum(len(each) for each in lists if isinstance(each, list))
    sizes: dict[int, int] = {}
    for place, each in combined:
        if _size_of(each, manifest, sizes) > most:
            cause = (
                f"References and aliases repeat more than {MAX_REPEATED_BRANCHES:,} branches "
                "inside this extractor."
            )
            return [Problem(cause, "List each branch once.", (*place, "extractors"))]
    return []


def mappings_in(manifest: Mapping[str, Json]) -> Iterator[tuple[Place, Mapping[str, Json]]]:
    """Every mapping that was typed, once however many aliases name it."""
    pending: list[tuple[Place, Json]] = [((), manifest)]
    seen = set()
    for place, holder in pending:
        if id(holder) not in seen:
            seen.add(id(holder))
            if type(holder) is not list:
                yield place, holder
            children = enumerate(holder) if type(holder) is list else holder.items()
            pending += (((*place, k), v) for k, v in children if isinstance(v, dict | list))


def _size_of(value: Json, manifest: Mapping[str, Json], known: dict[int, int]) -> int:
    """How many extractors a value holds once its references are written out."""
    if id(value) not in known:
        known[id(value)] = 0  # The CDK has a message for a circle.
        inside = value if isinstance(value, list) else []
        if isinstance(value, dict):
            inside = [value[name] for name in _HOLDS_EXTRACTORS if name in value]
        elif isinstance(value, str):
            with suppress(UndefinedReferenceException, TypeError, ValueError):
                inside = [ManifestReferenceResolver()._lookup_ref_value(value, manifest)]
        own = isinstance(value, dict) and "$ref" not in value
        known[id(value)] = own + sum(_size_of(each, manifest, known) for each in inside)
    return known[id(value)]
