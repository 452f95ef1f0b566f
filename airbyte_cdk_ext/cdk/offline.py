"""Running the CDK's components on responses that do not come from the CDK's own network code."""

import json
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, cast

import requests
import requests_mock
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.streams.http import HttpClient
from airbyte_cdk.sources.types import Config, StreamSlice

from ..manifest.schema_errors import did_you_mean
from ..models import OnLoss
from ..runtime import adapter
from ..runtime.building.builder import build_nested
from ..runtime.losses import Loss, Warnings
from ..runtime.messages import DefinitionError, Problem, quote
from ..runtime.values import Json, JsonObject
from .factory import ModelToComponentFactory


def as_bytes(body: Json) -> bytes:
    """Bytes and text are the body itself. Anything else is a value to send as JSON."""
    if isinstance(body, bytes):
        return body
    return (body if isinstance(body, str) else json.dumps(body)).encode()


def response_of(body: bytes, headers: Mapping[str, str] | None = None) -> requests.Response:
    """A 200 response whose body, like a real one, can be streamed only once."""
    request = requests.Request("GET", "https://offline.invalid").prepare()
    response: requests.Response = requests_mock.create_response(
        request, content=body, headers=dict(headers or {})
    )
    return response


def decoder_definition(definition: Mapping[str, Json] | None) -> Mapping[str, Json]:
    """The definition, once it is known to be a decoder's. By default that of JsonDecoder."""
    definition = definition or {"type": "JsonDecoder"}
    known = [name for name in vars(cdk_models) if name.endswith("Decoder")]
    if (name := definition.get("type")) not in known:
        raise DefinitionError(
            Problem(f"{quote(name)} is not a decoder.", did_you_mean(name, known))
        )
    return definition


def build_decoder(
    factory: ModelToComponentFactory, definition: Mapping[str, Json] | None, config: Config
) -> Decoder:
    definition = decoder_definition(definition)
    model_type = getattr(cdk_models, definition["type"])
    return cast(Decoder, factory.create_component(model_type, definition, config))


def page_through(
    retriever: JsonObject,
    config: Config,
    partition: JsonObject,
    send: Callable[[requests.PreparedRequest], requests.Response],
) -> None:
    """Runs the CDK's own requester and paginator, and gives each of their requests to `send`."""
    built = build_nested(ModelToComponentFactory(), config, retriever, None)
    client = adapter.recast(built.requester._http_client, _RoutedClient, send=send)
    built = adapter.copy_with(
        built, requester=adapter.copy_with(built.requester, _http_client=client)
    )
    one_slice = StreamSlice(partition=partition, cursor_slice={}, extra_fields=partition)
    deque(built.read_records({}, one_slice), maxlen=0)


class _RoutedClient(HttpClient):
    send: Callable[[requests.PreparedRequest], requests.Response]

    def _send_with_retry(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> Any:
        return self.send(request)


class KeptWarnings(Warnings):
    """Collects the warnings and the losses for a command, which prints them itself."""

    def __init__(self) -> None:
        super().__init__()
        self.kept: list[str] = []
        # Each with what a sync would do about it.
        self.losses: dict[Loss, OnLoss] = {}

    def emit(self, message: str) -> None:
        self.kept.append(message)

    def keeps(self, loss: Loss, action: OnLoss) -> bool:
        if all((each.kind, each.place) != (loss.kind, loss.place) for each in self.losses):
            self.losses[loss] = action
        return True
