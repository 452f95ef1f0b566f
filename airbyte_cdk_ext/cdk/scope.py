"""The context for the component that the factory is building.

The CDK passes no such thing down, and builds a substream's parent with another factory.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.message import MessageRepository

from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime import decoding
from airbyte_cdk_ext.runtime.context import BuildContext, Warnings
from airbyte_cdk_ext.runtime.known_code import may_replace

# Their retrievers serve a stream's schema, properties or lists, not its records.
AUXILIARY = {"DynamicSchemaLoader", "HttpComponentsResolver", "PropertiesFromEndpoint"}


@dataclass(frozen=True)
class Scope:
    context: BuildContext
    # A stream may be built several times over, as a parent, and should still warn once.
    warnings_by_stream: dict[str, Warnings]
    is_auxiliary: bool = False

    def inside(self, model: Any, decoder: Decoder | None, repository: MessageRepository) -> "Scope":
        name = type(model).__name__
        if name == "DeclarativeStream":
            warnings = Warnings(repository, model.name)
            if model.name:
                warnings = self.warnings_by_stream.setdefault(model.name, warnings)
            return Scope(BuildContext(warnings), self.warnings_by_stream)
        if name == "SimpleRetriever":
            return self.having(paginator_templates=_paginator_templates(model))
        if name == "RecordSelector":
            default = OnMissingPath.ignore if self.is_auxiliary else OnMissingPath.warn
            return self.having(on_missing_path=default, under_xml=decoding.is_xml(decoder))
        if name.startswith("Custom") and decoder is not None:
            return self.having(under_xml=decoding.is_xml(decoder))
        return replace(self, is_auxiliary=True) if name in AUXILIARY else self

    def having(self, **changes: Any) -> "Scope":
        return Scope(replace(self.context, **changes), self.warnings_by_stream, self.is_auxiliary)


def _paginator_templates(retriever: Any) -> tuple[str, ...]:
    strategy = getattr(retriever.paginator, "pagination_strategy", None)
    if type(strategy).__name__ != "CursorPagination" or not may_replace("templates"):
        return ()
    names = ("cursor_value", "stop_condition")
    return tuple(text for name in names if (text := getattr(strategy, name)) is not None)


current: ContextVar[Scope | None] = ContextVar("airbyte_cdk_ext.scope", default=None)


@contextmanager
def entered(scope: Scope) -> Iterator[Scope]:
    token = current.set(scope)
    try:
        yield scope
    finally:
        current.reset(token)
