"""From a manifest file to a bundle's two texts, checked before anything is written."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from airbyte_cdk.sources.declarative.parsers.manifest_reference_resolver import (
    ManifestReferenceResolver,
)

from ..cdk import versions
from ..cdk.strategies import strategy_named_by
from ..checks.findings import Finding, Unresolvable, placed
from ..checks.manifest import check_manifest
from ..checks.resolving import resolved
from ..checks.slots import mapping_at
from ..manifest import files
from ..manifest.loading import ManifestFile, parse_manifest
from ..manifest.schema_errors import schema_problems
from ..runtime.building.definitions import CARRIER, INTO_CARRIER, bundled, class_name_of
from ..runtime.messages import Place, Problem
from ..runtime.values import Json
from .authors_code import AuthorsCode
from .changes import MASK, Change, Wrap
from .components_file import components_text
from .manifest_text import ManifestEditor
from .needed_changes import NeededChanges

_DEFAULT_DOWNLOAD = {"type": "DpathExtractor", "field_path": []}
_CANNOT_REWRITE = Problem(
    "This cannot be rewritten without changing what it means.",
    "Write it out here, in place of a reference, alias or parameter that others share.",
)


class Bundle(NamedTuple):
    findings: list[Finding]
    # By name. Empty when a finding is an error.
    files: dict[str, str]


def make_bundle(file: ManifestFile, authors: AuthorsCode) -> Bundle:
    file = parse_manifest(file.path, re.sub("\r\n?", "\n", file.text))
    findings = check_manifest(file, None)
    if _has_errors(findings):
        return Bundle(findings, {})
    manifest = resolved(file)
    needed = NeededChanges(manifest, authors)
    findings = sorted({*findings, *placed(file, needed.problems)})
    if _has_errors(findings):
        return Bundle(findings, {})
    text = ManifestEditor(file, manifest).text_with(needed.changes)
    if problems := _faults_of(text, file, needed.changes):
        return Bundle([*findings, *placed(file, problems)], {})
    return Bundle(findings, {"manifest.yaml": text, "components.py": components_text(authors)})


def _has_errors(findings: Iterable[Finding]) -> bool:
    return any(not finding.is_warning for finding in findings)


def _faults_of(text: str, original: ManifestFile, changes: Sequence[Change]) -> list[Problem]:
    """The new manifest must say the same as the old, have every change, and suit a stock source."""
    try:
        file = parse_manifest(original.path, text)
        manifest = resolved(file)
    except (files.FileError, Unresolvable):
        return [_CANNOT_REWRITE]
    before, after = (
        _meaning(ManifestReferenceResolver().preprocess_manifest(each.manifest))
        for each in (original, file)
    )
    places = [*islice(_differences(before, after, ()), 1)]
    wraps = (change for change in changes if isinstance(change, Wrap))
    places += (
        w.place for w in wraps if class_name_of(mapping_at(manifest, w.place)) != w.class_name
    )
    problems = [_CANNOT_REWRITE.under(*place) for place in places]
    return problems or schema_problems(manifest, versions.installed_schema())


def _meaning(value: Json) -> Json:
    """The manifest without its carriers and placeholders.

    The result is equal for a manifest and its bundle.
    """
    if isinstance(value, list):
        kept = [_meaning(item) for item in value]
        return [item for item in kept if not isinstance(item, str) or item not in INTO_CARRIER]
    if not isinstance(value, dict):
        return value
    if class_name_of(value) in (CARRIER, bundled("Extractor"), bundled("NestedComponent")):
        return _meaning(mapping_at(value, ("definition",)).get("extractor"))
    fields = {name: _meaning(each) for name, each in value.items() if each != MASK}
    if name := strategy_named_by(fields.get("class_name")):
        del fields["class_name"]
        if fields.get("type", "Custom").startswith("Custom"):
            fields["type"] = name
    if fields.get("download_extractor", _DEFAULT_DOWNLOAD) == _DEFAULT_DOWNLOAD:
        fields.pop("download_extractor", None)
    return fields


def _differences(before: Json, after: Json, place: Place) -> Iterator[Place]:
    if isinstance(before, dict) and isinstance(after, dict):
        for name in {**before, **after}:
            yield from _differences(before.get(name), after.get(name), (*place, name))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _differences(*pair, (*place, index))
    elif repr(before) != repr(after):
        yield place
