"""The config, the catalog and the state that `read` is given, or does without."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

from airbyte_cdk import models

from ..manifest import files
from ..manifest.schema_errors import did_you_mean
from ..runtime.messages import quote, spell
from ..runtime.paths import follow
from ..runtime.values import Json, JsonObject

_CATALOG = (
    '{"streams": [{"stream": {"name": "...", "json_schema": {}, "supported_sync_modes": '
    '["full_refresh"]}, "sync_mode": "full_refresh", "destination_sync_mode": "append"}]}'
)
_STATE = (
    '[{"type": "STREAM", "stream": {"stream_descriptor": {"name": "..."}, "stream_state": {...}}}]'
)
_MESSAGE_TYPES = ("LOG", "TRACE", "RECORD", "STATE")
# A stream without a cursor ends with one of these, and must be read from its start next time.
_NO_CURSOR = {"__ab_no_cursor_state_message", "__ab_full_refresh_sync_complete"}


def read_config(path: str | None, manifest: JsonObject, is_needed: bool) -> JsonObject:
    required = follow(manifest, ("spec", "connection_specification", "required"))
    if required and is_needed and not path:
        cause = f"Name a config file: the spec requires {spell(required)}."
        raise files.FileError("--config", cause)
    return files.read_config(path) if path else {}


def catalog_of(streams: Sequence[Any], chosen: Sequence[str]) -> models.ConfiguredAirbyteCatalog:
    """A catalog of the chosen streams, or of all streams if none is chosen.

    Streams that have a cursor are incremental.
    """
    by_name, configured = {stream.name: stream for stream in streams}, []
    for name in dict.fromkeys(chosen or by_name):
        if name not in by_name:
            cause = f"The manifest has no stream {quote(name)}. {did_you_mean(name, by_name)}"
            raise files.FileError("--stream", cause)
        modes = models.SyncMode
        mode = modes.incremental if by_name[name].cursor_field else modes.full_refresh
        stream = models.AirbyteStream(name, {}, [mode])
        configured.append(
            models.ConfiguredAirbyteStream(stream, mode, models.DestinationSyncMode.append)
        )
    return models.ConfiguredAirbyteCatalog(configured)


def read_catalog(path: str) -> models.ConfiguredAirbyteCatalog:
    document = files.read_json(path)
    try:
        catalog: Any = models.ConfiguredAirbyteCatalogSerializer.load(document)
    # The CDK's releases raise different types here.
    except Exception as error:
        cause = f"The file is not a configured catalog, which reads {_CATALOG}."
        raise files.FileError(path, cause) from error
    return catalog


class SavedStates(NamedTuple):
    states: list[models.AirbyteStateMessage]
    # They come from the output of an earlier read. This read's output will take that file's place.
    are_from_output: bool

    def to_keep(self, has_catalog: bool) -> list[models.AirbyteMessage]:
        """The states to print first, so that even an interrupted read's output can be resumed.

        A platform, which gives a catalog, keeps the states itself.
        """
        states = self.states if self.are_from_output or not has_catalog else ()
        return [models.AirbyteMessage(models.Type.STATE, state=deepcopy(each)) for each in states]

    def warnings(self, streams: Sequence[Any]) -> Iterator[str]:
        names = [stream.name for stream in streams]
        for name in (state.stream.stream_descriptor.name for state in self.states if state.stream):
            if name not in names:
                yield (
                    f"The state of {quote(name)} is not used, since the manifest has no such "
                    "stream. A stream that was renamed is read from its start. "
                    f"{did_you_mean(name, names)}"
                )


def read_state(path: str) -> SavedStates:
    text = files.as_text(files.read_bytes(path, files.MAX_DATA_BYTES), path)
    is_output = not text.lstrip().startswith("[") and any(_messages(text, _MESSAGE_TYPES))
    document = _last_states(text) if is_output else files.as_json(text, path) or []
    cause = f"The file is not the output of a read, nor a list of stream states: {_STATE}."
    try:
        states = [models.AirbyteStateMessageSerializer.load(each) for each in document]
    except Exception as error:
        raise files.FileError(path, cause) from error
    if not all(state.stream or state.global_ or state.data for state in states):
        raise files.FileError(path, cause)
    return SavedStates(states, is_output)


def _last_states(output: str) -> list[Json]:
    states = (message.get("state") for message in _messages(output, ("STATE",)))
    last = {str(follow(state, ("stream", "stream_descriptor", "name"))): state for state in states}
    # Only the top counts: a child's state holds its parent's, and the parent may have no cursor.
    own = {name: follow(state, ("stream", "stream_state")) for name, state in last.items()}
    return [state for name, state in last.items() if _NO_CURSOR.isdisjoint(own[name] or ())]


def _messages(output: str, types: Sequence[str]) -> Iterator[JsonObject]:
    for line in re.finditer(r"[^\r\n]+", output):
        # Most lines are records, which need no parsing when states are wanted.
        if any(f'"{name}"' in line[0] for name in types):
            # A read that was stopped may have left half a line. The state before it is still good.
            with suppress(ValueError):
                message = json.loads(line[0])
                if follow(message, ("type",)) in types:
                    yield message
