"""Having a CDK factory build what lies inside our components: a retriever or a custom extractor."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.http_logger import format_http_message
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime import adapter
from airbyte_cdk_ext.runtime.context import BuildContext

# The name that stock gives this retriever; it shows in the Connector Builder and in cache files.
_FETCHER_NAME = "record_expander_truncated_list"


def is_fetcher(definition: Mapping[str, Any]) -> bool:
    return not definition["type"].endswith("Extractor")


def nested_context(
    context: BuildContext, definition: Mapping[str, Any], is_root: bool
) -> BuildContext:
    """A fetcher's extractor warns of a miss, and a branch leaves that to the outermost."""
    if is_fetcher(definition):
        return replace(context, on_missing_path=OnMissingPath.warn)
    return context if is_root else replace(context, on_missing_path=OnMissingPath.ignore)


def build_nested(factory: Any, definition: Mapping[str, Any], config: Config, decoder: Any) -> Any:
    arguments: dict[str, Any] = {"decoder": decoder}
    if is_fetcher(definition):
        arguments = {
            "name": _FETCHER_NAME,
            "primary_key": None,
            "transformations": [],
            "log_formatter": _log_fetch,
            **adapter.fetcher_arguments(definition["type"]),
        }
    model_type = getattr(cdk_models, definition["type"])
    return factory.create_component(model_type, definition, config, **arguments)


def _log_fetch(response: Any) -> Any:
    description = "Fetches the whole of a list that a parent embedded only in part."
    return format_http_message(
        response, "Truncated list request", description, _FETCHER_NAME, is_auxiliary=True
    )
