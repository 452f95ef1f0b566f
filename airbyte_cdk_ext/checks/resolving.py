"""Resolving a manifest file's references and parameters, as a source would."""

from collections.abc import Iterator

import yaml
from airbyte_cdk.sources.declarative.parsers.custom_exceptions import (
    CircularReferenceException,
    UndefinedReferenceException,
)
from airbyte_cdk.sources.declarative.parsers.manifest_reference_resolver import (
    ManifestReferenceResolver,
)

from ..cdk.finding import MISSHAPEN_PARAMETERS
from ..cdk.references import multiplying_problems
from ..manifest.loading import ManifestFile
from ..manifest.yaml_nodes import is_reference, target_of, values_in
from ..runtime.building.definitions import PARAMETERS, Transformer
from ..runtime.messages import Problem, closest, quote
from ..runtime.values import JsonObject
from .findings import Finding, Unresolvable, placed


def resolved(file: ManifestFile) -> JsonObject:
    """What the streams are built from. Definitions that nothing refers to are left out."""
    try:
        if problems := multiplying_problems(file.manifest):
            raise Unresolvable(placed(file, problems))
        manifest = ManifestReferenceResolver().preprocess_manifest(file.manifest)
        manifest = {"type": "DeclarativeSource", **manifest, "definitions": {}}
        return Transformer().propagate_types_and_parameters("", manifest, {})
    except CircularReferenceException as error:
        found, reason = list(_circular(file, str(error))), str(error)
    except (
        UndefinedReferenceException,
        AttributeError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        found, reason = [*_undefined(file), *_misshapen_parameters(file)], str(error)
    fallback = Problem(f"The CDK cannot resolve the manifest: {reason}.", "Correct it.")
    raise Unresolvable(sorted(found) or [Finding.at(file, file.root, fallback)])


def _references(file: ManifestFile) -> Iterator[yaml.Node]:
    return filter(is_reference, values_in(file.root))


def _circular(file: ManifestFile, verdict: str) -> Iterator[Finding]:
    for node in _references(file):
        if verdict.endswith(f" {node.value}"):
            cause = f"The reference {quote(node.value)} leads back to itself."
            yield Finding.at(file, node, Problem(cause, "Break the circle."))


def _undefined(file: ManifestFile) -> Iterator[Finding]:
    for node in _references(file):
        if target_of(node, file.root) is None:
            cause = f"The reference {quote(node.value)} leads nowhere."
            yield Finding.at(file, node, Problem(cause, _nearest_target(node.value, file.root)))


def _nearest_target(reference: str, root: yaml.Node) -> str:
    folder, _, name = reference.rpartition("/")
    holder = target_of(yaml.ScalarNode("", f"{folder}/"), root)
    entries = holder.value if isinstance(holder, yaml.MappingNode) else ()
    near = closest(name, (str(key.value) for key, _ in entries))
    return f"Did you mean {quote(f'{folder}/{near}')}?" if near else "Define it, or correct it."


def _misshapen_parameters(file: ManifestFile) -> Iterator[Finding]:
    for node in values_in(file.root):
        if not isinstance(node, yaml.MappingNode):
            continue
        for key, value in node.value:
            is_object = isinstance(value, yaml.MappingNode) or is_reference(value)
            if key.value == PARAMETERS and not is_object:
                yield Finding.at(file, key, MISSHAPEN_PARAMETERS)
