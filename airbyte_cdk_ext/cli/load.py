"""`load`: a manifest's streams, as tables in a DuckDB file."""

import io
import json
import logging
import os
import re
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

from airbyte_cdk import models
from airbyte_cdk.entrypoint import AirbyteEntrypoint
from airbyte_cdk.utils.constants import ENV_REQUEST_CACHE_PATH

from ..cdk.secrets import hide_secrets_of, secrets_of
from ..cdk.sources import ConcurrentDeclarativeSource
from ..load.database import Database
from ..load.loading import Load, StoredStates, refuse_changed
from ..load.staging import Stream
from ..load.table import Table
from ..manifest import files
from ..manifest.loading import ManifestFile
from ..runtime.messages import about, counted
from ..runtime.values import Json
from . import protocol, protocol_errors, protocol_inputs
from .custom_code import load_components
from .terminal import progress_line, say, say_table


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # A stream's error is logged too, and is shown at the end.
        if record.levelno == logging.WARNING:
            say(f"warning: {record.getMessage()}")


def run(
    manifest_path: str | None,
    components_path: str | None,
    config: str | None,
    streams: Sequence[str],
    to: str,
    full_refresh: bool,
) -> int:
    logging.getLogger().handlers = [_Warnings()]
    reporter = protocol_errors.Reporter(debug=False)
    try:
        reporter.file = protocol.manifest_at(manifest_path)
        load_components(components_path)
        # As in the CDK's entrypoint: the cache of parent streams must not outlive the read.
        with (
            TemporaryDirectory(ignore_cleanup_errors=True) as cache,
            redirect_stdout(_ConfigKeeper(config)),
        ):
            os.environ[ENV_REQUEST_CACHE_PATH] = cache
            return _load(reporter.file, config, streams, to, full_refresh)
    except files.FileError as error:
        say(error.as_finding())
    except Exception as error:
        say(f"error: {reporter.words_for(error)}")
    return 1


def _load(
    file: ManifestFile, config_path: str | None, chosen: Sequence[str], to: str, is_afresh: bool
) -> int:
    config = protocol_inputs.read_config(config_path, file.manifest, is_needed=True)
    hide_secrets_of(file.manifest, config)
    database, stored = Database(to), StoredStates(secrets_of(file.manifest, config))
    try:
        saved = database.saved_streams()
        states = [
            stored.as_message(n, s.state) for n, s in saved.items() if s.state and not is_afresh
        ]
        source = protocol.ManifestSource(file, config, config_path, states=states)
        source.send_batches()
        config = source.checked_config()
        built = {stream.name: stream for stream in source.streams(config)}
        catalog = protocol_inputs.catalog_of(list(built.values()), chosen)
        streams = [_stream(built[each.stream.name], source) for each in catalog.streams]
        database.refuse_names_taken([each.name for each in streams])
        refuse_changed(to, streams, {} if is_afresh else saved)
        streams = [each._replace(schema=_schema_of(built[each.name])) for each in streams]
        tables = [Table(database, each, saved.get(each.name), is_afresh) for each in streams]
        load = Load(database, tables, stored)
        protocol.collect_garbage_less_often()
        with progress_line() as progress:
            messages = source.read(logging.getLogger("airbyte"), config, catalog, states)
            load.follow(messages, partial(_show, load, progress))
            warnings = load.finish(source.source_read.lineages)
    finally:
        database.close()
    _report(load, warnings)
    return int(bool(load.errors))


def _stream(built: Any, source: ConcurrentDeclarativeSource) -> Stream:
    facts, field = source.source_read.facts_of(built.name), built.cursor_field
    # Older CDKs give a list, which is empty when the stream has no cursor.
    field = next(iter(field), None) if isinstance(field, list) else field
    return Stream(built.name, facts.key, field or None, facts.cursor_formats, {})


def _schema_of(built: Any) -> Json:
    """A schema may come from the API. If that fails, the stream's own read fails too."""
    with suppress(Exception):
        return built.get_json_schema() or {}
    return {}


def _show(
    load: Load, progress: Callable[[str], None], message: models.AirbyteMessage | None
) -> None:
    if message is None:
        progress(f"Read {counted(load.records_read.total(), 'record')}")
    elif message.log and message.log.level is models.Level.WARN:
        say(f"warning: {message.log.message}")
    elif message.control:
        print(AirbyteEntrypoint.airbyte_message_to_string(message))


class _ConfigKeeper(io.StringIO):
    """Stands for standard output, where the CDK prints a config that has changed, secrets and all.

    That happens when a refresh token works only once. The next load needs the new token.
    """

    def __init__(self, path: str | None) -> None:
        super().__init__()
        self._path = path if path and os.path.isfile(path) else None

    def write(self, line: str) -> int:
        if self._path and re.match(r'{"type": ?"CONTROL"', line):
            config = json.loads(line)["control"]["connectorConfig"]["config"]
            with files.replacing(self._path, json.dumps(config, indent=2) + "\n"):
                pass
        return len(line)


def _report(load: Load, warnings: list[str]) -> None:
    rows = [(name, *vars(table.changes).values()) for name, table in load.tables.items()]
    say_table(("Table", "Added", "Changed", "Removed", "In all"), rows)
    for warning in warnings:
        say(f"warning: {warning}")
    for name, message in load.errors.items():
        say(f"error: {about(name, message)}")
