"""Everything that can be found wrong with a manifest without running it."""

from collections.abc import Iterator
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.checks.component import component_problems
from airbyte_cdk_ext.checks.findings import Finding, Unresolvable, placed
from airbyte_cdk_ext.checks.resolving import resolved
from airbyte_cdk_ext.checks.slots import slot_at, slot_of
from airbyte_cdk_ext.manifest.loading import ManifestFile
from airbyte_cdk_ext.manifest.schema import component_types, merged_with
from airbyte_cdk_ext.manifest.schema_errors import definition_problems, schema_problems
from airbyte_cdk_ext.manifest.yaml_nodes import spot_of
from airbyte_cdk_ext.runtime.errors import Place, Problem, closest
from airbyte_cdk_ext.runtime.wrapping import our_nodes_in


def check_manifest(file: ManifestFile, config: Config | None) -> list[Finding]:
    try:
        manifest = resolved(file)
    except Unresolvable as error:
        return error.findings
    return placed(file, _problems(file, manifest, config))


def check_part(
    file: ManifestFile, manifest: dict[str, Any], place: Place, config: Config | None
) -> list[Finding]:
    """The findings for the extractor at one place, its decoder and its paginator."""
    slot = slot_at(place, manifest)
    parts = [part for part in (place, slot.decoder_place, slot.strategy_place) if part]
    problems = _problems(file, _with_one_stream(manifest, str(place[0]), int(place[1])), config)
    return placed(file, (p for p in problems if any(p.at[: len(part)] == part for part in parts)))


def _with_one_stream(manifest: dict[str, Any], field: str, index: int) -> dict[str, Any]:
    """The others would only take time. It is a copy, since checking corrects misspelt types."""
    streams: list[Any] = [*({} for _ in range(index)), deepcopy(manifest[field][index])]
    return {**manifest, "streams": [], "dynamic_streams": [], field: streams}


def _problems(file: ManifestFile, manifest: dict[str, Any], config: Config | None) -> list[Problem]:
    # First, since checking against the schema recurses.
    too_deep = [problem for node in our_nodes_in(manifest) for problem in node.nesting_problems()]
    if too_deep:
        return too_deep
    problems = _schema_problems(manifest)
    for node in our_nodes_in(manifest):
        problems += component_problems(node, slot_of(node, manifest), config)
    return list(_without_echoes(file, problems))


def _schema_problems(manifest: dict[str, Any]) -> list[Problem]:
    """Corrects each misspelt type of ours as it goes, so that what is inside gets checked too."""
    schema = merged_with(versions.installed_schema())
    problems: list[Problem] = []
    while True:
        found = schema_problems(manifest, schema)
        # The CDK's schema does not look inside a custom component.
        for node in our_nodes_in(manifest):
            own = definition_problems(node.definition, node.type_name if node.is_ours else None)
            found += (problem.under(*node.place) for problem in own)
        problems += found
        corrected = [_correct_type(manifest, problem.at) for problem in found]
        if not any(corrected):
            return problems


def _correct_type(manifest: dict[str, Any], at: Place) -> bool:
    if at[-1:] != ("type",):
        return False
    holder: Any = reduce(getitem, at[:-1], manifest)  # type: ignore[arg-type]
    written = str(holder.get("type"))
    meant = closest(written, component_types(), cutoff=0.8)
    if meant is None or written in component_types():
        return False
    holder["type"] = meant
    return True


def _without_echoes(file: ManifestFile, problems: list[Problem]) -> Iterator[Problem]:
    """A misspelt field is not also missing, and a parameter is no node's unknown field."""
    misspelt = {(p.at[:-1], p.field_meant) for p in problems if p.is_about_name and p.field_meant}
    for problem in problems:
        if problem.is_about_name:
            if not spot_of(problem.at, file.root).is_from_parameters:
                yield problem
        elif (problem.at, problem.field_meant) not in misspelt:
            yield problem
