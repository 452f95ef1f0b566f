"""Everything that can be found wrong with a manifest without running it."""

from collections.abc import Iterator
from itertools import chain

from airbyte_cdk.sources.types import Config

from ..cdk import versions
from ..cdk.finding import components_in, held_by, our_nodes_in
from ..manifest.loading import ManifestFile
from ..manifest.schema import merged_with
from ..manifest.schema_errors import schema_problems
from ..manifest.yaml_nodes import typed_place_of
from ..runtime.messages import Place, Problem
from ..runtime.values import Json, JsonObject
from .component import component_problems
from .findings import Finding, Unresolvable, placed
from .idle_fields import misplaced_fields
from .resolving import resolved
from .slots import slot_at, slot_of


def check_manifest(file: ManifestFile, config: Config | None) -> list[Finding]:
    try:
        manifest = resolved(file)
    except Unresolvable as error:
        return error.findings
    return placed(file, _problems(file, manifest, config))


def check_part(
    file: ManifestFile, manifest: JsonObject, place: Place, config: Config | None
) -> list[Finding]:
    """The findings for the extractor at one place, and for the components that serve it."""
    slot = slot_at(place, manifest)
    parts = [part for part in (place, slot.decoder_place, slot.strategy_place) if part]
    problems = _problems(file, _with_one_stream(manifest, str(place[0]), int(place[1])), config)
    inside = (p for p in problems if any(p.at[: len(part)] == part for part in parts))
    # A field of ours that slipped out of the extractor lands on a component above it.
    above = (p for p in problems if p.is_warning and p.at[:-1] == place[: len(p.at) - 1])
    return placed(file, chain(inside, above))


def _with_one_stream(manifest: JsonObject, field: str, index: int) -> JsonObject:
    """The manifest with only this stream, since checking the other streams would only take time."""
    streams: list[Json] = [*({} for _ in range(index)), manifest[field][index]]
    return {**manifest, "streams": [], "dynamic_streams": [], field: streams}


def _problems(file: ManifestFile, manifest: JsonObject, config: Config | None) -> list[Problem]:
    # Nesting is checked first, since checking against the schema recurses.
    too_deep = [problem for node in our_nodes_in(manifest) for problem in node.nesting_problems()]
    if too_deep:
        return too_deep
    problems = schema_problems(manifest, merged_with(versions.installed_schema()))
    wrong_types = {p.at[:-1]: p for p in problems if p.at[-1:] == ("type",)}
    held = (node for place, holder in components_in(manifest) for node in held_by(place, holder))
    misspelt = [node for node in held if node.place in wrong_types and not node.has_our_type]
    for node in (*our_nodes_in(manifest), *misspelt):
        known = [wrong_types[node.place]] if node.place in wrong_types else []
        problems += component_problems(node, slot_of(node, manifest), config, known)
    return list(_without_echoes(file, [*problems, *misplaced_fields(manifest)]))


def _without_echoes(file: ManifestFile, problems: list[Problem]) -> Iterator[Problem]:
    """Removes the problems that only follow from others.

    A misspelt field is not also reported as missing, and a parameter is not reported as an unknown
    field.
    """
    misspelt = {(p.at[:-1], p.field_meant) for p in problems if p.is_about_name and p.field_meant}
    for problem in problems:
        if problem.is_about_name:
            if not typed_place_of(problem.at, file.root).is_from_parameters:
                yield problem
        elif (problem.at, problem.field_meant) not in misspelt:
            yield problem
