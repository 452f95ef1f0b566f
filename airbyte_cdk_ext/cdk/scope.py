"""How each of the CDK's components changes the context of those inside it."""

from dataclasses import replace
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder

from ..runtime import adapter
from ..runtime.component import BuildContext
from ..runtime.known_code import may_replace
from ..runtime.losses import Role
from .page_parts import parts_read

# Their retrievers serve a stream's schema, properties or lists, not its records.
AUXILIARY = {"DynamicSchemaLoader", "HttpComponentsResolver", "PropertiesFromEndpoint"}
# By URL: the keys that lead to the records of each stream that reads it.
ListsRead = dict[str, set[tuple[str, ...]]]


def context_inside(
    model: Any, decoder: Decoder | None, context: BuildContext, lists_read: ListsRead
) -> BuildContext:
    name = type(model).__name__
    if name.endswith("Retriever"):
        context = replace(
            context,
            has_paginator=adapter.has_paginator(model),
            paginator_templates=(),
            lists_read=lists_read.setdefault(adapter.endpoint_of(model), set()),
        )
    if name == "SimpleRetriever":
        templates = _paginator_templates(model)
        return replace(context, paginator_templates=templates, parts_read=parts_read)
    if name == "RecordSelector":
        return replace(context, role=context.selector_role, decoder=decoder)
    if name.startswith("Custom") and decoder is not None:
        return replace(context, decoder=decoder)
    return replace(context, selector_role=Role.other) if name in AUXILIARY else context


def _paginator_templates(retriever: Any) -> tuple[str, ...]:
    strategy = getattr(retriever.paginator, "pagination_strategy", None)
    if type(strategy).__name__ != "CursorPagination" or not may_replace("templates"):
        return ()
    names = ("cursor_value", "stop_condition")
    return tuple(text for name in names if (text := getattr(strategy, name)) is not None)
