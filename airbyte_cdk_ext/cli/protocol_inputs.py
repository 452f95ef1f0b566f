"""The catalog and the state that `read` is given."""

from typing import Any

from airbyte_cdk import models

from ..manifest import files

_CATALOG = (
    '{"streams": [{"stream": {"name": "...", "json_schema": {}, "supported_sync_modes": '
    '["full_refresh"]}, "sync_mode": "full_refresh", "destination_sync_mode": "append"}]}'
)
_STATE = (
    '[{"type": "STREAM", "stream": {"stream_descriptor": {"name": "..."}, "stream_state": {...}}}]'
)


def read_catalog(path: str) -> models.ConfiguredAirbyteCatalog:
    document = files.read_json(path)
    try:
        catalog: Any = models.ConfiguredAirbyteCatalogSerializer.load(document)
    # The CDK's releases raise different types here.
    except Exception as error:
        cause = f"The file is not a configured catalog, which reads {_CATALOG}."
        raise files.FileError(path, cause) from error
    return catalog


def read_state(path: str) -> list[models.AirbyteStateMessage]:
    document = files.read_json(path) or []
    cause = f"The file is not a list of stream states, which reads {_STATE}."
    try:
        states = [models.AirbyteStateMessageSerializer.load(each) for each in document]
    except Exception as error:
        raise files.FileError(path, cause) from error
    if not all(state.stream or state.global_ or state.data for state in states):
        raise files.FileError(path, cause)
    return states
