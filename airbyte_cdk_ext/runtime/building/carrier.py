"""The carrier: how our components, and our selector's work, run inside a stock source.

A bundle must keep stock's selector, so our part of that work runs before stock's.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import InitVar, dataclass, field, replace
from functools import partial
from typing import Any, NoReturn, cast

import requests
from airbyte_cdk.sources.declarative import decoders
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors import RecordSelector
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.message import NoopMessageRepository
from airbyte_cdk.sources.types import Config

from .. import adapter, counting_paging, cursor_paging
from ..adapter import unwrapped
from ..component import BuildContext, current_context
from ..cursor_paging import paginators_decoder
from ..extractors.base import counted_records, makes_an_object, not_an_object, truthy, without_nulls
from ..losses import Role, Warnings
from ..messages import DefinitionError, Problem, quote
from ..page import page_of, replace_stock_decoder
from ..values import Json, JsonObject, copy_json
from . import guards
from .builder import Builder, build_nested
from .definitions import Node, extractor_in, for_a_stock_factory, open_carrier, rewritten

_EMPTY_DROPPED = (
    "An empty record, {}, was dropped, because this CDK would take it for the end of the sync. To "
    "keep such records, give them a field with AddFields and make the bundle again."
)
# The role for each value of `used_for`. A stock factory does not tell a custom component where it
# stands, so the bundle writes that into the carrier.
_ROLES = {None: Role.stream, "records": Role.stream, "downloads": Role.stream, "values": Role.other}


def fit_for_stock(
    extractor: RecordExtractor, response: requests.Response, warnings: Warnings, keeps_empty: bool
) -> Iterator[Any]:
    passed, records = 0, counted_records(extractor, response, warnings)
    for record in without_nulls(records, extractor, warnings):
        if record == {} and not keeps_empty:
            warnings.once("empty record", _EMPTY_DROPPED)
            continue
        passed += 1
        is_fit = type(record) is dict or makes_an_object(record)
        yield record if is_fit else _fails_when_used_as_object(record, extractor)
    # Stock's selector counts these for a user's own strategy, and then removes them.
    if adapter.PLACEHOLDER is not None:
        yield from [adapter.PLACEHOLDER()] * ((page_of(response).record_count or 0) - passed)


def with_64_bit_numbers(record: Json) -> Any:
    """The Builder cannot send a longer integer, so it gets the float that stock would show."""

    def shortened(value: Json) -> Json:
        return float(str(value)) if type(value) is int and not -(2**63) <= value < 2**64 else value

    return copy_json(record, shortened, shared=frozenset())


def allow_falsy_records(component: object) -> object:
    """A stock retriever whose items may be bare numbers or nulls. Anything else is unchanged."""
    if type(selector := getattr(component, "record_selector", None)) is not RecordSelector:
        return component
    return adapter.copy_with(component, record_selector=adapter.recast(selector, _TruthySelector))


class _TruthySelector(RecordSelector):
    def filter_and_transform(self, *arguments: Any, **named: Any) -> Iterator[Any]:
        return map(truthy, super().filter_and_transform(*arguments, **named))


def _fails_when_used_as_object(record: Json, extractor: RecordExtractor) -> Any:
    """The value as a filter would see it. Used as an object later, it raises our clear error."""
    if type(record) not in (str, int, float, list):
        return record

    def refuse_it(*arguments: object) -> NoReturn:
        raise not_an_object(extractor, record)

    methods = {"keys": refuse_it, "__setitem__": refuse_it}
    return type(type(record).__name__, (type(record),), methods)(record)


@dataclass
class Extractor(RecordExtractor):
    """Brings our extractors to a source that is not ours, as a CustomRecordExtractor.

    It runs the extractor that is written at `definition.extractor`.

    >>> definition = {"extractor": {"type": "TableExtractor"}}
    >>> isinstance(Extractor({}, {}, definition), RecordExtractor)
    True
    """

    config: Config
    parameters: InitVar[Mapping[str, Json]]
    definition: Mapping[str, Json] = field(default_factory=dict)
    decoder: decoders.Decoder | None = None

    def __post_init__(self, parameters: Mapping[str, Json]) -> None:
        self._node = open_carrier(self.definition, parameters)
        self._use = self.definition.get("used_for")
        if self._use not in _ROLES:
            cause = f"used_for cannot be {quote(self._use)}."
            raise DefinitionError(Problem(cause, "Use one of: records, downloads, values."))
        name = self.definition.get("stream") or (parameters or {}).get("name")
        self._context = _context_for(name, _ROLES[self._use])
        field_name = "download_decoder" if self._use == "downloads" else "decoder"
        self._decoder_model = getattr(adapter.retriever_being_built(), field_name, None)
        self._built = self._build()

    def extract_records(self, response: requests.Response) -> Iterable[Json]:
        if self._built[0] is not self.decoder:
            self._built = self._build()
        extractor, warnings = self._built[1], self._context.warnings
        if self._use in ("records", "downloads"):
            keeps_empty = bool(self.definition.get("keep_empty_records"))
            records = fit_for_stock(extractor, response, warnings, keeps_empty)
        else:
            records = counted_records(extractor, response, warnings)
        return map(with_64_bit_numbers, records) if adapter.is_test_read(self.config) else records

    def _build(self) -> tuple[decoders.Decoder | None, RecordExtractor]:
        """The extractor, after its decoder. A connector may assign another decoder later."""
        built = _build(self._node, self.config, self._context, self.decoder, self._decoder_model)
        return self.decoder, built


@dataclass
class NestedComponent:
    """Builds and returns the component at `definition.extractor`, for a user's class to hold."""

    config: Config
    parameters: InitVar[Mapping[str, Json]]
    definition: Mapping[str, Json]

    def __new__(cls, config: Config, definition: Json, parameters: Json = None) -> Any:
        held = definition.get("extractor")
        if isinstance(held, list):
            return [cls(config, definition={"extractor": e}, parameters=parameters) for e in held]
        context = replace(_context_for(None, Role.other), role=Role.other)
        return _build(open_carrier(definition, parameters), config, context, None)


def _context_for(stream: object, role: Role) -> BuildContext:
    """The context of the carrier around this one, if there is one. Otherwise a new context."""
    repository, retriever = adapter.builders_repository(), adapter.retriever_being_built()
    name = stream if isinstance(stream, str) else None
    warnings = Warnings(repository, name, shows_records_first=repository is not None)
    return replace(
        current_context.get() or BuildContext(warnings, role),
        has_paginator=adapter.has_paginator(retriever),
        lists_read=adapter.kept_by_the_source().setdefault(adapter.endpoint_of(retriever), set()),
    )


def _build(
    node: Node, config: Config, context: BuildContext, decoder: Decoder | None, model: object = None
) -> Any:
    """`model` is the CDK's model of the decoder."""
    if (decoder := unwrapped(decoder)) is not None:
        # A stock factory makes this class only for four decoders, which the Builder buffers.
        parser = decoder.parser if type(decoder) is decoders.CompositeRawDecoder else None
        streams = parser is not None and not isinstance(parser, decoders.JsonParser)
        decoder = replace_stock_decoder(decoder, context.warnings, streams, model)
    return Builder(config, context, decoder, partial(_build_with_stock, config)).build(node)


def _build_with_stock(config: Config, definition: JsonObject, decoder: Decoder | None) -> object:
    # The CDK let this module load, so its gate on custom code is open for what is nested too.
    factory = adapter.StockFactory(message_repository=NoopMessageRepository())
    built = build_nested(factory, config, rewritten(definition, for_a_stock_factory), decoder)
    return allow_falsy_records(built)


@dataclass
class OffsetIncrement(counting_paging.OffsetIncrement):
    """Stock's strategy and fields, for a source that is not ours. It counts what the API pages."""

    page_size: str | int | None = field(default=None, kw_only=True)
    # The stock factory passes this to a strategy that has the field.
    extractor_model: Any = field(default=None, kw_only=True, repr=False)

    def __post_init__(self, parameters: Mapping[str, Json]) -> None:
        self.extractor = _given_extractor(self) or _extractor_to_count_with(self)
        super().__post_init__(parameters or {})
        _check_paging(self)


@dataclass
class PageIncrement(counting_paging.PageIncrement):
    """Stock's strategy and fields, for a source that is not ours. It counts what the API pages."""

    page_size: str | int | None = field(default=None, kw_only=True)
    extractor_model: Any = field(default=None, kw_only=True, repr=False)

    def __post_init__(self, parameters: Mapping[str, Json]) -> None:
        self.extractor = _given_extractor(self)
        super().__post_init__(parameters or {})
        _check_paging(self)


@dataclass
class CursorPagination(cursor_paging.CursorPagination):
    """Stock's strategy and fields, for a bundle and for the retrievers inside a carrier."""

    def __post_init__(self, parameters: Mapping[str, Json]) -> None:
        if isinstance(self.page_size, str) and self.page_size.isdigit():
            self.page_size = int(self.page_size)
        super().__post_init__(parameters or {})
        self.decoder = paginators_decoder(self.decoder)


def _given_extractor(strategy: OffsetIncrement | PageIncrement) -> RecordExtractor | None:
    """A parameter that happens to be named `extractor` lands in that field too."""
    extractor = getattr(strategy, "extractor", None)
    return extractor if hasattr(extractor, "extract_records") else None


def _extractor_to_count_with(strategy: OffsetIncrement) -> RecordExtractor | None:
    """Older CDKs run the extractor again to count a page. We need that only for a user's own."""
    model = strategy.extractor_model
    is_users = isinstance(model, cdk_models.CustomRecordExtractor) and not extractor_in(model)
    if adapter.STOCK_READS_COUNT or not is_users:
        return None
    definition = model.dict(by_alias=True)
    built = build_nested(adapter.StockFactory(), strategy.config, definition, strategy.decoder)
    return cast(RecordExtractor, built)


def _check_paging(strategy: OffsetIncrement | PageIncrement) -> None:
    node = extractor_in(strategy.extractor_model)
    if node and (extractor := Builder(strategy.config).attempt(node)):
        guards.check_paging(extractor, strategy, (current_context.get() or BuildContext()).warnings)
