"""The stock sources, with our factory and our schema."""

import logging
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from airbyte_cdk.models import AirbyteMessage, AirbyteStateMessage, ConfiguredAirbyteCatalog
from airbyte_cdk.sources.concurrent_source.concurrent_source import ConcurrentSource
from airbyte_cdk.sources.declarative import yaml_declarative_source
from jsonschema import ValidationError

from ..manifest.loading import load_manifest
from ..manifest.schema import merged_with
from ..manifest.schema_errors import schema_problems
from ..runtime import adapter
from ..runtime.building.definitions import PARAMETERS, Transformer
from ..runtime.known_code import may_replace
from ..runtime.messages import MAX_NESTING, DefinitionError, Problem
from ..runtime.values import Json, JsonObject
from . import versions
from .batches import Courier
from .factory import extended
from .finding import MISSHAPEN_PARAMETERS, our_nodes_in
from .messages import DirectMessages
from .reading import SourceRead
from .references import mappings_in, multiplying_problems
from .secrets import hide_secrets_of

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


class ConcurrentDeclarativeSource(versions.StockSource):
    """Runs a manifest as stock's source of this name does, on our extractors and faster steps.

    It takes the same arguments, so a connector changes only its import.
    """

    @versions.with_signature_of(versions.StockSource.__init__)
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if may_replace("messages") and type(self._concurrent_source) is ConcurrentSource:
            self._concurrent_source = adapter.recast(self._concurrent_source, DirectMessages)

    def read(
        self,
        logger: logging.Logger,
        config: Mapping[str, Json],
        catalog: ConfiguredAirbyteCatalog,
        state: list[AirbyteStateMessage] | None = None,
    ) -> Iterator[AirbyteMessage]:
        messages = super().read(logger, config, catalog, state)
        return self.source_read.around(messages, catalog)

    def send_batches(self) -> None:
        """For `load`. Call it on the thread that will read the messages."""
        self.source_read.send_batches(Courier(self._concurrent_source._queue))

    @property
    def source_read(self) -> SourceRead:
        return self._extended_factory.source_read

    def streams(self, config: Mapping[str, Json]) -> list[Any]:
        # The CDK's entrypoint has just replaced the list of secrets, with one spelling of each.
        hide_secrets_of(self._source_config, config)
        return super().streams(config)

    @property
    def _constructor(self) -> adapter.StockFactory:
        return self._extended_factory

    @_constructor.setter
    def _constructor(self, factory: adapter.StockFactory) -> None:
        self._extended_factory = extended(factory)

    def _pre_process_manifest(self, manifest: JsonObject) -> JsonObject:
        stock = adapter.with_globals(
            versions.StockSource._pre_process_manifest, ManifestComponentTransformer=Transformer
        )
        try:
            _refuse(multiplying_problems(manifest))
            return stock(self, manifest)
        except RecursionError:
            raise DefinitionError(_TOO_DEEP_TO_RESOLVE) from None
        except TypeError:
            _refuse(_misshapen_parameters(manifest))
            raise

    def _validate_source(self) -> None:
        manifest, schema = self._source_config, merged_with(self._declarative_component_schema)
        self._declarative_component_schema = schema
        # Nesting is checked first, since checking against the schema recurses.
        _refuse(problem for node in our_nodes_in(manifest) for problem in node.nesting_problems())
        try:
            super()._validate_source()
        except ValidationError as error:
            raise InvalidManifest(*schema_problems(manifest, schema)) from error.__cause__


def _misshapen_parameters(manifest: Mapping[str, Json]) -> Iterator[Problem]:
    for place, holder in mappings_in(manifest):
        parameters = holder.get(PARAMETERS, {})
        if not isinstance(parameters, Mapping) and not str(parameters).startswith("#/"):
            yield MISSHAPEN_PARAMETERS.under(*place, PARAMETERS)


class YamlDeclarativeSource(
    yaml_declarative_source.YamlDeclarativeSource, ConcurrentDeclarativeSource
):
    """Runs a manifest file as stock's source of this name does, on our extractors and faster steps.

    It takes the same arguments, so a connector changes only its import.
    """

    def _read_and_parse_yaml_file(self, path_to_yaml_file: str) -> Mapping[str, Json]:
        # As in stock: the working directory first, then the connector's own package.
        package = sys.modules.get(type(self).__module__.partition(".")[0])
        for folder in ("", *getattr(package, "__path__", ())):
            if Path(folder, path_to_yaml_file).is_file():
                return load_manifest(str(Path(folder, path_to_yaml_file))).manifest
        return super()._read_and_parse_yaml_file(path_to_yaml_file)


def _refuse(problems: Iterable[Problem]) -> None:
    if found := tuple(problems):
        raise DefinitionError(*found)
