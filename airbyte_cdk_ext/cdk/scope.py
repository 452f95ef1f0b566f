"""Which stream the factory is building, and for what.

The CDK passes no such context down, and builds a substream's parent with another factory.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.message import MessageRepository

from airbyte_cdk_ext.runtime.errors import Warnings

_AUXILIARY = {"DynamicSchemaLoader", "HttpComponentsResolver", "PropertiesFromEndpoint"}


@dataclass(frozen=True)
class Scope:
    warnings: Warnings
    # A stream may be built several times over, as a parent, and should still warn once.
    warnings_by_stream: dict[str, Warnings]
    streams_deep: int = 0
    # Inside a retriever that serves a stream's schema, properties or lists, not its records.
    is_auxiliary: bool = False
    is_in_custom_code: bool = False
    custom_decoder: Decoder | None = None

    @property
    def records_go_straight_out(self) -> bool:
        return self.streams_deep == 1 and not self.is_auxiliary and not self.is_in_custom_code

    def inside(self, model: Any, decoder: Decoder | None, repository: MessageRepository) -> "Scope":
        name = type(model).__name__
        if name == "DeclarativeStream":
            warnings = Warnings(repository, model.name)
            if model.name:
                warnings = self.warnings_by_stream.setdefault(model.name, warnings)
            deeper = self.streams_deep + 1
            return replace(self, warnings=warnings, streams_deep=deeper, is_auxiliary=False)
        if name.startswith("Custom"):
            return replace(self, is_in_custom_code=True, custom_decoder=decoder)
        return replace(self, is_auxiliary=True) if name in _AUXILIARY else self


current: ContextVar[Scope | None] = ContextVar("airbyte_cdk_ext.scope", default=None)


@contextmanager
def entered(scope: Scope) -> Iterator[Scope]:
    token = current.set(scope)
    try:
        yield scope
    finally:
        current.reset(token)
