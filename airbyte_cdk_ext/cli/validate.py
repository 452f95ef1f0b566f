"""`validate`: every mistake in a manifest, with its place."""

import sys
from collections.abc import Sequence

from airbyte_cdk.sources.types import Config

from ..cdk.secrets import hide_secrets_of
from ..checks.manifest import check_manifest
from ..manifest import files
from ..manifest.bare import as_manifest
from ..manifest.loading import load_manifest
from ..runtime.messages import counted
from .terminal import say


def run(manifests: Sequence[str], config: str | None, strict: bool) -> int:
    try:
        values = None if config is None else files.read_config(config)
    except files.FileError as error:
        say(error.as_finding(), sys.stdout)
        return 1
    passed = [_validate(path, values, strict) for path in manifests]
    return int(not all(passed))


def _validate(path: str, config: Config | None, strict: bool) -> bool:
    try:
        file = as_manifest(load_manifest(path))
        hide_secrets_of(file.manifest, config)
        findings = check_manifest(file, config)
    except files.FileError as error:
        say(error.as_finding(), sys.stdout)
        return False
    for finding in findings:
        say(finding, sys.stdout)
    warnings = sum(finding.is_warning for finding in findings)
    errors = len(findings) - warnings
    counts = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
    say(f"{files.name_of(path)}: {counts if findings else 'valid'}", sys.stdout)
    return not (findings if strict else errors)
