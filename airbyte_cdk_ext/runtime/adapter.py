"""The private names and version differences, of the CDK and requests, that the runtime needs.

`unit_tests/cdk/test_versions.py` fails when a release moves one of them.
"""

import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from functools import cache
from operator import attrgetter
from types import FunctionType, SimpleNamespace
from typing import Any, Literal, TypeVar, cast, get_type_hints
from weakref import WeakKeyDictionary

import requests
from airbyte_cdk.sources.declarative import decoders
from airbyte_cdk.sources.declarative.auth.token_provider import SessionTokenProvider
from airbyte_cdk.sources.declarative.extractors import record_selector
from airbyte_cdk.sources.declarative.parsers import (
    manifest_component_transformer,
    model_to_component_factory,
)
from airbyte_cdk.sources.declarative.requesters.paginators import strategies
from airbyte_cdk.sources.message import MessageRepository
from airbyte_cdk.sources.types import Config

from .known_code import may_decode_for, may_replace
from .values import Json, JsonObject

T = TypeVar("T")
Cursors = strategies.CursorPaginationStrategy
StockTransformer = manifest_component_transformer.ManifestComponentTransformer
StockFactory = model_to_component_factory.ModelToComponentFactory

# What stock's CombinedExtractor yields for a dropped record, and its selector counts and removes.
PLACEHOLDER = getattr(record_selector, "_DroppedEmptyRecord", None)
_COUNT_ATTRIBUTE = getattr(record_selector, "_EXTRACTED_RECORD_COUNT", None)
# Whether stock's counting strategies take a page's size from the selector.
STOCK_READS_COUNT = _COUNT_ATTRIBUTE is not None
_kept_by_factory: WeakKeyDictionary[object, dict[Any, Any]] = WeakKeyDictionary()


def with_globals(function: Callable[..., T], **names: Any) -> Callable[..., T]:
    """A private copy of a CDK function in which the given global names mean something else.

    For the few methods that build a class by name and offer no hook. Nothing shared changes.
    """
    assert isinstance(function, FunctionType)
    scope = {**function.__globals__, **names}
    copy = FunctionType(
        function.__code__, scope, function.__name__, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def recast(component: object, subclass: type[T], **state: Any) -> T:
    """A new object with a component's state, whatever arguments this CDK's constructor takes."""
    result = subclass.__new__(subclass)
    vars(result).update(vars(component), **state)
    return result


def with_mixin(component: T, mixin: type, **state: Any) -> T:
    """A copy of a component of any class, in which the methods of `mixin` come first."""
    own_class: type = type(component)
    return cast(T, recast(component, _subclass(own_class, mixin), **state))


@cache
def _subclass(own_class: type, mixin: type) -> type:
    return type(own_class.__name__, (mixin, own_class), {})


def copy_with(component: T, **attributes: object) -> T:
    result = copy(component)
    vars(result).update(attributes)
    return result


def given(**arguments: object) -> dict[str, Json]:
    """The arguments that are not None. Older CDKs neither accept nor pass the newer arguments."""
    return {name: value for name, value in arguments.items() if value is not None}


def is_overridden(component: object, method: str, original: object) -> bool:
    """Whether a subclass, or an attribute on the instance, has replaced the original method."""
    return getattr(getattr(component, method), "__func__", None) is not original


def is_xml(decoder: object) -> bool:
    return isinstance(unwrapped(decoder), decoders.XmlDecoder)


def unwrapped(decoder: T) -> T | decoders.Decoder:
    """The decoder without the wrapper that the CDK puts around a paginator's decoder."""
    return decoder.decoder if isinstance(decoder, decoders.PaginationDecoderDecorator) else decoder


def is_buffered(response: requests.Response) -> bool:
    """Whether the body has been read into `content`, which leaves `raw` empty."""
    return response._content is not False  # type: ignore[comparison-overlap]


def replace_body(response: requests.Response, utf8: bytes) -> None:
    response._content, response.encoding = utf8, "utf-8"


def has_default_parser(decoder: decoders.JsonDecoder) -> bool:
    """False once a connector has replaced or changed the decoder inside a JsonDecoder."""
    inner = getattr(decoder, "_decoder", None)
    return (
        may_decode_for(decoder, "JsonDecoder")
        and type(inner) is decoders.CompositeRawDecoder
        and may_decode_for(inner, "CompositeRawDecoder")
        and type(inner.parser) is decoders.JsonParser
        and may_decode_for(inner.parser, "JsonParser")
        and inner.parser.encoding == "utf-8"
        and not (inner._stream_response or inner._parsers_by_header)
    )


def parser_for(decoder: Any, response: requests.Response) -> Any:
    is_zip = isinstance(decoder, decoders.ZipfileDecoder)
    return decoder.parser if is_zip else decoder._select_parser(response)


def csv_delimiter(parser: Any) -> str:
    return parser._get_delimiter() or ","


def leave_stock_count(response: requests.Response, count: int) -> None:
    """Put a page's size where this CDK's counting strategies look for it, if they do."""
    if _COUNT_ATTRIBUTE is not None:
        setattr(response, _COUNT_ATTRIBUTE, count)


def offset_page_size(strategy: strategies.OffsetIncrement, document: object) -> Any:
    template = strategy._page_size
    return template.eval(strategy.config, response=document) if template else None


def cursor_templates(strategy: Cursors) -> tuple[object, ...]:
    """The cursor's value, and the stop condition or None. Nothing, if a subclass lacks them."""
    is_known = vars(strategy).keys() >= {"_cursor_value", "_stop_condition"}
    return (strategy._cursor_value, strategy._stop_condition) if is_known else ()


def stock_cursor_strategy(
    strategy: Cursors, wrap: Callable[[Any], object], decoder: object
) -> Cursors:
    """A stock copy of the strategy, with this decoder and with its cursor_value wrapped."""
    return recast(strategy, Cursors, _cursor_value=wrap(strategy._cursor_value), decoder=decoder)


def without_stop_condition(strategy: Cursors) -> Cursors:
    return copy_with(strategy, _stop_condition=None)


def fetcher_arguments(type_name: str) -> dict[str, Json]:
    """What older factories need to build a retriever outside a stream."""
    keywords = inspect.getfullargspec(StockFactory.create_simple_retriever).kwonlyargs
    needs_slicer = type_name == "SimpleRetriever" and "stream_slicer" in keywords
    return {"stream_slicer": None} if needs_slicer else {}


def session_of(retriever: object) -> requests.Session | None:
    """None for a retriever that does not use the CDK's HTTP client."""
    client = getattr(getattr(retriever, "requester", None), "_http_client", None)
    session = getattr(client, "_session", None)
    return session if isinstance(session, requests.Session) else None


def with_session(retriever: T, session: requests.Session) -> T:
    """A copy of the retriever that uses this session, and the session's authenticator."""
    requester, login = attrgetter("requester")(retriever), given(_authenticator=session.auth)
    client = copy_with(requester._http_client, _session=session)
    return copy_with(retriever, requester=copy_with(requester, _http_client=client, **login))


def keep_more_connections(session: Any) -> None:
    """The CDK keeps 10 or 20 connections to a host. Each further one would log a warning."""
    with suppress(AttributeError):
        for each in session.adapters.values():
            each.init_poolmanager(each._pool_connections, 256)


def logs_in_for_each_request(retriever: object) -> bool:
    """True for a SessionTokenAuthenticator that has no expiration_duration."""
    authenticator = getattr(session_of(retriever), "auth", None)
    provider = getattr(authenticator, "token_provider", None)
    provider = getattr(provider, "session_token_provider", provider)
    return isinstance(provider, SessionTokenProvider) and provider.expiration_duration is None


def types_from_hints(class_name: str) -> dict[str, str | None]:
    """The type that the CDK assumes in each field of a custom class. This imports the class."""
    factory = StockFactory()
    hints = get_type_hints(factory._get_class_from_fully_qualified_class_name(class_name))
    return {name: factory._derive_component_type_from_type_hints(h) for name, h in hints.items()}


def parameter_propagator() -> Callable[..., dict[str, Json]]:
    """The CDK's function that propagates parameters, without its needless copies.

    The CDK deep-copies everything below each node, though it changes only the node and its lists.
    The time then grows with a manifest's size times its depth.
    """
    stock = StockTransformer.propagate_types_and_parameters
    if not may_replace("parameters"):
        return stock
    return with_globals(stock, copy=SimpleNamespace(deepcopy=_copy_fields))


def _copy_fields(definition: Mapping[str, Json]) -> JsonObject:
    fields: JsonObject = {k: list(v) if type(v) is list else v for k, v in definition.items()}
    if isinstance(fields.get("$parameters"), Mapping):
        fields["$parameters"] = _copy_fields(fields["$parameters"])
    return fields


def builders_repository() -> MessageRepository | None:
    """Where the Connector Builder collects logs. The Builder passes that to no custom class."""
    factory = next((names["self"] for names in _factory_calls()), None)
    is_builders = getattr(factory, "_emit_connector_builder_messages", False)
    return factory.get_message_repository() if factory and is_builders else None


def retriever_being_built() -> Any:
    """The CDK's model of the innermost retriever that a factory is building now, or None."""
    models = (names.get("model") for names in _factory_calls())
    return next((model for model in models if type(model).__name__.endswith("Retriever")), None)


def has_paginator(retriever_model: Any) -> bool | None:
    """None for a custom retriever, which may page in any way, and for no retriever at all."""
    fields = {"SimpleRetriever": "paginator", "AsyncRetriever": "download_paginator"}
    if field := fields.get(type(retriever_model).__name__):
        return type(getattr(retriever_model, field)).__name__ not in ("NoneType", "NoPagination")
    return None


def _factory_calls() -> Iterator[Mapping[str, Any]]:
    """The local variables of each method of the CDK's factory among our callers, nearest first."""
    callers = (frame.f_locals for frame, _ in traceback.walk_stack(inspect.currentframe()))
    return (names for names in callers if isinstance(names.get("self"), StockFactory))


def is_test_read(config: Config) -> bool:
    return config.get("__command") == "test_read"


def is_called_for(purpose: Literal["check", "read"]) -> bool:
    """The CDK tells a component in no other way what it is run for."""
    function = "check_availability" if purpose == "check" else "read_records"
    return any(frame.f_code.co_name == function for frame, _ in traceback.walk_stack(None))


def endpoint_of(retriever_model: Any) -> str:
    """The URL of a retriever's requests as it was typed, without its query."""
    requester = getattr(retriever_model, "requester", None)
    parts = (getattr(requester, name, None) for name in ("url", "url_base", "path"))
    return "/".join(str(part).strip("/") for part in parts if part).partition("?")[0]


def kept_by_the_source() -> dict[Any, Any]:
    """A dict that lives as long as the outermost stock factory among our callers."""
    factories = [names["self"] for names in _factory_calls()]
    return _kept_by_factory.setdefault(factories[-1], {}) if factories else {}


def csv_options_set(decoder_model: Any) -> frozenset[str] | None:
    """The fields that the manifest sets on a CsvDecoder, at any depth. A parser cannot tell."""
    while decoder_model is not None and type(decoder_model).__name__ != "CsvDecoder":
        decoder_model = getattr(decoder_model, "decoder", None)
    return decoder_model and frozenset(decoder_model.__fields_set__)
