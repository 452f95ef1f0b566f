"""`try --steps`: running a stream's filter, transformations and normalisation."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.types import Config, StreamSlice

from ..cdk.factory import ModelToComponentFactory
from ..cdk.mocked_sync import collecting_warnings
from ..checks.slots import mapping_at
from ..runtime.building.definitions import type_of
from ..runtime.messages import counted
from ..runtime.values import Json

_ANY_OBJECT = {"type": "object"}


class StreamSteps:
    def __init__(
        self, factory: ModelToComponentFactory, stream: Mapping[str, Json], config: Config
    ) -> None:
        self._factory, self._stream, self._config = factory, stream, config
        self._definition = mapping_at(stream, ("retriever", "record_selector"))
        self._cursor = mapping_at(stream, ("incremental_sync",))
        self.notes: list[str] = []

    def run(self, records: list[Any]) -> list[Any]:
        transformations = list(map(self._build, self._stream.get("transformations") or ()))
        # The CDK's default, for which it looks at the stream's cursor.
        first = {"transform_before_filtering": bool(self._cursor.get("is_client_side_incremental"))}
        selector = self._build(
            {**first, **self._definition},
            name=str(self._stream.get("name")),
            transformations=transformations,
        )
        no_slice = StreamSlice(partition={}, cursor_slice={})
        steps = self._definition.get("record_filter"), self._stream.get("transformations")
        if re.search("stream_(slice|partition|interval)", str(steps)):
            self.notes.append("The steps read the stream's slice, which is empty here.")
        with collecting_warnings(self.notes):
            return [
                r.data for r in selector.filter_and_transform(records, {}, self._schema(), no_slice)
            ]

    def describe(self, given: int, kept: int) -> Iterator[str]:
        if self._definition.get("record_filter"):
            yield f"record_filter dropped {given - kept} of {counted(given, 'record')}."
        ran = [str(type_of(each)) for each in self._stream.get("transformations") or ()]
        if self._normalizes():
            ran.append("schema_normalization")
        if ran:
            yield f"Ran {', '.join(ran)}."
        elif not self._definition.get("record_filter"):
            yield "The stream has no filter, transformations or normalisation."
        if self._cursor.get("is_client_side_incremental") or self._cursor.get("is_data_feed"):
            yield "A sync would also drop the records that are older than its cursor."

    def _normalizes(self) -> bool:
        return self._definition.get("schema_normalization") not in (None, "None")

    def _schema(self) -> Mapping[str, Json]:
        loader = mapping_at(self._stream, ("schema_loader",))
        if not self._normalizes():
            return _ANY_OBJECT
        if type_of(loader) in ("InlineSchemaLoader", "JsonFileSchemaLoader"):
            # A file is found through the connector's package, which may not be installed here.
            with suppress(OSError, ImportError, RuntimeError):
                return self._build(loader).get_json_schema() or _ANY_OBJECT
        self.notes.append("The stream's schema is not in the manifest, so nothing was normalised.")
        return _ANY_OBJECT

    def _build(self, definition: Mapping[str, Json], **arguments: Any) -> Any:
        model_type = getattr(cdk_models, definition["type"])
        return self._factory.create_component(model_type, definition, self._config, **arguments)
