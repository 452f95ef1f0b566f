"""Running a decoder and an extractor on a body that is already at hand."""

import json
from collections.abc import Mapping
from typing import Any

import requests
import requests_mock
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.cdk.factory import ModelToComponentFactory
from airbyte_cdk_ext.manifest.schema_errors import suggest
from airbyte_cdk_ext.runtime.errors import DefinitionError, Problem, quote


def as_bytes(body: Any) -> bytes:
    """Bytes and text are the body itself. Anything else is a value to send as JSON."""
    if isinstance(body, bytes):
        return body
    return (body if isinstance(body, str) else json.dumps(body)).encode()


def response_of(body: bytes) -> requests.Response:
    """A 200 response whose body, like a real one, can be streamed only once."""
    request = requests.Request("GET", "https://offline.invalid").prepare()
    response: requests.Response = requests_mock.create_response(request, content=body)
    return response


def build_decoder(
    factory: ModelToComponentFactory, definition: Mapping[str, Any] | None, config: Config
) -> Decoder:
    definition = definition or {"type": "JsonDecoder"}
    known = [name for name in vars(cdk_models) if name.endswith("Decoder")]
    name = definition.get("type")
    if name not in known:
        raise DefinitionError(Problem(f"{quote(name)} is not a decoder.", suggest(name, known)))
    decoder: Decoder = factory.create_component(getattr(cdk_models, name), definition, config)
    return decoder
