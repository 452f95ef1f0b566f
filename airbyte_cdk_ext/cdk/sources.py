"""The stock sources, with our factory and our schema."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from jsonschema import ValidationError

from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.factory import ModelToComponentFactory
from airbyte_cdk_ext.manifest.loading import load_manifest
from airbyte_cdk_ext.manifest.schema import merged_with
from airbyte_cdk_ext.manifest.schema_errors import schema_problems
from airbyte_cdk_ext.runtime.definitions import Transformer
from airbyte_cdk_ext.runtime.errors import DefinitionError, Problem, refuse
from airbyte_cdk_ext.runtime.options import MAX_NESTING
from airbyte_cdk_ext.runtime.wrapping import our_nodes_in

_TOO_DEEP_TO_RESOLVE = Problem(
    "The manifest is nested too deeply to resolve.",
    f"Extractors and expanders may be nested {MAX_NESTING} deep at most.",
)


class InvalidManifest(DefinitionError, ValidationError):  # type: ignore[misc]
    """A ValidationError too, since that is what stock raises."""

    def __init__(self, *problems: Problem) -> None:
        DefinitionError.__init__(self, *problems)
        # jsonschema's own text would be some fifty lines of the schema.
        vars(self).update(vars(ValidationError(str(self.message))))


class ConcurrentDeclarativeSource(versions.SourceHooks):
    """Stock's source, with the same arguments, running on our extractors."""

    _factory_class = ModelToComponentFactory
    _transformer_class = Transformer

    def _resolve(
        self, manifest: dict[str, Any], stock: Callable[[], dict[str, Any]]
    ) -> dict[str, Any]:
        try:
            return stock()
        except RecursionError:
            raise DefinitionError(_TOO_DEEP_TO_RESOLVE) from None

    def _extend_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return merged_with(schema)

    def _check(
        self, manifest: dict[str, Any], schema: dict[str, Any], stock: Callable[[], None]
    ) -> None:
        # First, since checking against the schema recurses.
        refuse(problem for node in our_nodes_in(manifest) for problem in node.nesting_problems())
        try:
            stock()
        except ValidationError as error:
            raise InvalidManifest(*schema_problems(manifest, schema)) from error.__cause__


class YamlDeclarativeSource(versions.YamlSourceHooks, ConcurrentDeclarativeSource):
    """Stock's source for a YAML file, with the same arguments, running on our extractors."""

    def _load(self, path: str, stock: Callable[[str], Mapping[str, Any]]) -> Mapping[str, Any]:
        # As in stock: the working directory first, then the connector's own package.
        package = sys.modules.get(type(self).__module__.partition(".")[0])
        for folder in ("", *getattr(package, "__path__", ())):
            if Path(folder, path).is_file():
                return load_manifest(str(Path(folder, path))).manifest
        return stock(path)
