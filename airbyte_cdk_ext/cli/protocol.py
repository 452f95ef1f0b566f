"""`spec`, `check`, `discover` and `read`: the CDK's entrypoint, for a manifest alone."""

import argparse
import gc
import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from os.path import isfile
from typing import Any

from airbyte_cdk import models
from airbyte_cdk.entrypoint import AirbyteEntrypoint
from airbyte_cdk.logger import PRINT_BUFFER

from ..cdk import versions
from ..cdk.secrets import hide_secrets, hide_secrets_of
from ..cdk.sources import ConcurrentDeclarativeSource
from ..manifest import files
from ..manifest.loading import ManifestFile, load_manifest
from ..manifest.schema_errors import did_you_mean
from ..runtime.messages import quote
from ..runtime.values import JsonObject
from . import protocol_errors, protocol_inputs
from .custom_code import load_components
from .protocol_inputs import SavedStates
from .read_summary import ReadSummary

_ALLOCATIONS_PER_COLLECTION = 100_000
_STATE_MESSAGE = '{"type":"STATE"'


class ManifestSource(ConcurrentDeclarativeSource):
    """Reads its files our way, however they were saved."""

    def __init__(
        self,
        file: ManifestFile,
        config: JsonObject,
        config_path: str | None,
        catalog: Any = None,
        states: Sequence[models.AirbyteStateMessage] = (),
    ) -> None:
        self._has_spec = bool(file.manifest.get("spec"))
        self._given_config, self._config_path = config, config_path
        self._catalog, self._states = catalog, list(states)
        super().__init__(
            catalog=self._catalog,
            config=self._given_config,
            state=self._states,
            source_config=file.manifest,
            config_path=config_path if config_path and isfile(config_path) else None,
            **versions.UNTRUSTED,
        )

    def read_config(self, config_path: str) -> Any:  # type: ignore[override]
        # A config migration may have rewritten a file by now. A pipe cannot be read again.
        is_file = config_path and isfile(config_path)
        return files.read_config(config_path) if is_file else self._given_config

    def checked_config(self) -> Any:
        config = self.read_config(self._config_path or "")
        AirbyteEntrypoint.validate_connection(self.spec(logging.getLogger("airbyte")), config)
        return config

    def read_catalog(self, catalog_path: str) -> Any:  # type: ignore[override]
        return self._catalog

    def read_state(self, state_path: str) -> Any:  # type: ignore[override]
        return self._states

    def spec(self, logger: logging.Logger) -> models.ConnectorSpecification:
        if self._has_spec:
            return super().spec(logger)
        return models.ConnectorSpecification({"type": "object", "properties": {}})

    def streams(self, config: Mapping[str, Any]) -> list[Any]:
        streams = super().streams(config)
        names = [stream.name for stream in streams]
        if self._catalog is None:
            return streams
        for configured in self._catalog.streams:
            if (name := configured.stream.name) not in names:
                message = f"The manifest has no stream {quote(name)}. {did_you_mean(name, names)}"
                logging.getLogger("airbyte").warning(message)
        return streams


class _CommandSource(ManifestSource):
    """For the protocol's commands, whose flags name the other files."""

    def __init__(
        self, file: ManifestFile, flags: argparse.Namespace, summary: ReadSummary | None
    ) -> None:
        self._summary, self._chosen_streams = summary, flags.streams
        config = protocol_inputs.read_config(flags.config, file.manifest, flags.command == "read")
        hide_secrets_of(file.manifest, config)
        catalog = protocol_inputs.read_catalog(flags.catalog) if flags.catalog else None
        self._saved = (
            protocol_inputs.read_state(flags.state) if flags.state else SavedStates([], False)
        )
        super().__init__(file, config, flags.config, catalog, self._saved.states)

    def read(
        self, logger: logging.Logger, config: Mapping[str, Any], catalog: Any, state: Any = None
    ) -> Iterator[models.AirbyteMessage]:
        yield from self._saved.to_keep(has_catalog=bool(catalog))
        streams = self.streams(config) if not catalog or self._saved.states else []
        catalog = catalog or protocol_inputs.catalog_of(streams, self._chosen_streams)
        names = [configured.stream.name for configured in catalog.streams]
        for warning in self._saved.warnings(streams):
            logger.warning(warning)
        messages = super().read(logger, config, catalog, state)
        yield from self._summary.counting(messages, names) if self._summary else messages


class _Entrypoint(AirbyteEntrypoint):
    @staticmethod
    def set_up_secret_filter(config: Any, connection_specification: Mapping[str, Any]) -> None:
        # Stock's method replaces the list of secrets, and knows only one spelling of each secret.
        hide_secrets(connection_specification, config)


def run(
    command: str,
    manifest_path: str | None,
    components_path: str | None,
    debug: bool,
    streams: Sequence[str] = (),
    **paths: str | None,
) -> int:
    # The platform asks for debug logs through LOG_LEVEL, which older CDKs do not read.
    debug = debug or os.environ.get("LOG_LEVEL", "").lower() == "debug"
    arguments = argparse.Namespace(
        command=command,
        debug=debug,
        streams=streams,
        **{"config": None, "catalog": None, "state": None, **paths},
    )
    reporter = protocol_errors.Reporter(debug)
    summary = ReadSummary() if command == "read" and sys.stderr.isatty() else None
    if summary:
        logging.getLogger().addHandler(summary)
    try:
        reporter.file = manifest_at(manifest_path)
        load_components(components_path)
        _launch(_CommandSource(reporter.file, arguments, summary), arguments, reporter)
    except BrokenPipeError:
        raise
    except Exception as error:
        return reporter.report(error, is_check=command == "check")
    finally:
        if summary:
            summary.show()
    return 0


def manifest_at(manifest_path: str | None) -> ManifestFile:
    if not manifest_path:
        raise files.FileError(
            "--manifest-path", "Name a manifest, here or in AIRBYTE_CDK_EXT_MANIFEST."
        )
    return load_manifest(manifest_path)


def _launch(
    source: ManifestSource, arguments: argparse.Namespace, reporter: protocol_errors.Reporter
) -> None:
    collect_garbage_less_often()
    with PRINT_BUFFER:
        for line in _Entrypoint(source).run(arguments):
            # `check` turns a refusal into a failed connection, without its place in the manifest.
            if reporter.logged_refusal and line.startswith(protocol_errors.STATUS_MESSAGE):
                raise reporter.logged_refusal
            # In one write, since other threads log to the same buffer.
            print(reporter.cleaned(line) + "\n", end="")
            if line.startswith(_STATE_MESSAGE):
                PRINT_BUFFER.flush()


def collect_garbage_less_often() -> None:
    """Records hold no cycles, so this costs no memory. Only a command may do it, not a library."""
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
