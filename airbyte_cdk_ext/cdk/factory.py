"""The CDK's factory, extended to build our components and to fit its own around them."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, TypeVar

from airbyte_cdk.sources.declarative import extractors
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.retrievers import AsyncRetriever, SimpleRetriever
from airbyte_cdk.sources.types import Config

from .. import models
from ..manifest.schema_errors import node_problems
from ..runtime import adapter
from ..runtime.adapter import StockFactory, is_overridden
from ..runtime.building import guards
from ..runtime.building.builder import Builder, build_nested
from ..runtime.building.definitions import (
    CARRIER,
    COUNTING_STRATEGIES,
    STRATEGIES,
    Node,
    component_types,
    open_carrier,
    type_of,
)
from ..runtime.component import BuildContext, current_context, within
from ..runtime.extractors.base import BaseExtractor
from ..runtime.extractors.dpath_extractor import DpathExtractor
from ..runtime.losses import Role, Warnings
from ..runtime.page import replace_stock_decoder
from ..runtime.paths import Segments
from ..runtime.values import Json
from . import versions
from .cursors import never_past_the_start, with_cheaper_parts
from .parents import ParentWatch, lineage_of
from .reading import SourceRead
from .response_filters import keeping_records_out_of_logs
from .scope import context_inside
from .secrets import keeping_secrets
from .selector import RecordSelector, WayToLoad
from .sharing.retriever import sharing_requester, sharing_retriever
from .strategies import decoder_for_paging, native_model, our_paginator, our_strategy
from .wrapping import for_the_cdks_models

T = TypeVar("T")
_STOCK_PARENT_BUILDER = getattr(StockFactory, versions.PARENT_BUILDER)
# For each type that stock has too, the name of stock's method. A subclass may override these.
_METHODS = {
    "CombinedExtractor": "create_combined_extractor",
    "DpathExtractor": "create_dpath_extractor",
    "ParentFieldPath": "create_parent_field_path",
    "RecordExpander": "create_record_expander",
}


class ModelToComponentFactory(StockFactory):
    """Builds components from definitions, ours among them, and refuses unsafe combinations.

    It takes stock's arguments.

    >>> definition = {"type": "DpathExtractor", "field_path": ["data"]}
    >>> ModelToComponentFactory().create_component(models.DpathExtractor, definition, {}).field_path
    ['data']
    """

    def create_component(
        self,
        model_type: type[Any],
        component_definition: Mapping[str, Json],
        config: Config,
        **kwargs: Any,
    ) -> Any:
        name = model_type.__name__
        if name in component_types() and type_of(component_definition, name) == name:
            node = Node((), component_definition, name)
            return self._builder(config, kwargs.get("decoder")).build(node)
        wrapped = for_the_cdks_models(component_definition)
        return super().create_component(model_type, wrapped, config, **kwargs)

    def create_custom_component(self, model: Any, config: Config, **kwargs: Any) -> Any:
        context = self._context
        if model.class_name != CARRIER:
            named = replace(context, custom_class=model.class_name)
            return within(named, partial(super().create_custom_component, model, config, **kwargs))
        definition = getattr(model, "definition", None)
        node = open_carrier(definition, model.parameters, context.warnings.stream)
        return self._builder(config, kwargs.get("decoder")).build(node)

    def create_dpath_extractor(
        self, model: Any, config: Config, decoder: Decoder | None = None, **kwargs: Any
    ) -> Any:
        """Builds a model of any type in `_METHODS`.

        A subclass's override reaches this through `super()`.
        """
        if type(model).__module__ == models.__name__:
            return self._builder(config, decoder).build_model(model)
        # One of stock's models, which a connector has parsed itself.
        definition = json.loads(model.json(by_alias=True, exclude_none=True))
        ours = getattr(models, definition["type"]).model_validate(definition)
        return self._builder(config, decoder).build_model(ours)

    create_combined_extractor = create_dpath_extractor
    create_parent_field_path = create_dpath_extractor
    create_record_expander = create_dpath_extractor

    @versions.with_signature_of(StockFactory.create_async_retriever)
    def create_async_retriever(self, model: Any, config: Config, **kwargs: Any) -> Any:
        # The CDK builds the retriever for downloads by hand, and keeps it in a closure.
        context, downloads = self._context, list[Any]()

        def default_extractor(field_path: Segments, decoder: Decoder, **fields: Any) -> Any:
            ours = replace_stock_decoder(decoder, context.warnings)
            return DpathExtractor(field_path, decoder=ours, build_context=context, **fields)

        def download_retriever(record_selector: Any, **fields: Any) -> SimpleRetriever:
            selector = RecordSelector.from_stock(record_selector, context)
            if isinstance(extractor := selector.extractor, BaseExtractor):
                # What is downloaded becomes the stream's records.
                its_context = replace(extractor.stream_context, role=context.selector_role)
                extractor = adapter.copy_with(extractor, build_context=its_context)
                selector = adapter.copy_with(selector, extractor=extractor)
            downloads.append(selector.extractor)
            return _checked_retriever(SimpleRetriever(record_selector=selector, **fields), context)

        def retriever(record_selector: Any, **fields: Any) -> AsyncRetriever:
            if type(record_selector) is RecordSelector:
                record_selector = RecordSelector.from_stock(record_selector, context, downloads[0])
            return AsyncRetriever(record_selector=record_selector, **fields)

        stock = adapter.with_globals(
            StockFactory.create_async_retriever,
            AsyncRetriever=retriever,
            DpathExtractor=default_extractor,
            SimpleRetriever=download_retriever,
        )
        return stock(self, model, config, **kwargs)

    @versions.with_signature_of(StockFactory.create_concurrent_cursor_from_datetime_based_cursor)
    def create_concurrent_cursor_from_datetime_based_cursor(self, *args: Any, **kwargs: Any) -> Any:
        stock = super().create_concurrent_cursor_from_datetime_based_cursor
        cursor = with_cheaper_parts(stock(*args, **kwargs))
        given = inspect.signature(stock).bind(*args, **kwargs).arguments
        name, definition = given["stream_name"], given["component_definition"]
        cursor = self.source_read.fit_cursor(cursor, name, definition)
        has_end = any(definition.get(field) for field in ("end_datetime", "clamping"))
        return never_past_the_start(
            cursor, self.source_read.began, self._warnings_of(name), has_end
        )

    @versions.with_signature_of(StockFactory.create_concurrent_cursor_from_perpartition_cursor)
    def create_concurrent_cursor_from_perpartition_cursor(self, *args: Any, **kwargs: Any) -> Any:
        stock = super().create_concurrent_cursor_from_perpartition_cursor
        cursor = with_cheaper_parts(stock(*args, **kwargs))
        name = inspect.signature(stock).bind(*args, **kwargs).arguments["stream_name"]
        catalog_stream = self._context.catalog_stream or name
        cursor = self.source_read.fit_partitioned_cursor(cursor, name, catalog_stream)
        return never_past_the_start(cursor, self.source_read.began, self._warnings_of(name))

    @versions.with_signature_of(_STOCK_PARENT_BUILDER)
    def _build_parent(self, *args: Any, **kwargs: Any) -> Any:
        # The CDK builds a substream's parent with a new factory, naming its own class.
        def new_factory(**options: Any) -> Any:
            return _as_class(type(self), {**vars(self), **vars(StockFactory(**options))})

        stock = adapter.with_globals(_STOCK_PARENT_BUILDER, ModelToComponentFactory=new_factory)
        return stock(self, *args, **kwargs)

    create_parent_stream_config_with_substream_wrapper = _build_parent
    _create_message_repository_substream_wrapper = _build_parent

    def _create_nested_component(
        self, model: Any, model_field: str, model_value: Any, config: Config, **kwargs: Any
    ) -> Any:
        """A component in a field of a custom one. As in stock, it gets no decoder from there."""
        name = type_of(model_value)
        context = replace(self._context, role=Role.other)
        if name in component_types():
            return self._builder(config, None, context).build(Node((), model_value, name))
        stock, wrapped = super()._create_nested_component, for_the_cdks_models(model_value)
        return within(context, partial(stock, model, model_field, wrapped, config, **kwargs))

    def _create_component_from_model(self, model: Any, config: Config, **kwargs: Any) -> Any:
        if type(model).__name__ == "CustomPaginationStrategy":
            model = native_model(model)
        name, outer = type(model).__name__, self._context
        if name in COUNTING_STRATEGIES:
            # The selector counts the page; some CDKs would build a second extractor to do it.
            kwargs.pop("extractor_model", None)
        if decoder := kwargs.get("decoder"):
            kwargs["decoder"] = replace_stock_decoder(decoder, outer.warnings)
        if (
            name == "DefaultPaginator"
            and decoder
            and not self._is_supported_decoder_for_pagination(decoder)
        ):
            kwargs["decoder"] = decoder_for_paging(model, kwargs["decoder"])
        if name == "DeclarativeStream":
            is_parent = outer.catalog_stream is not None
            self.source_read.note_stream(model, config, is_parent)
            warnings, stream = self._warnings_of(model.name), outer.catalog_stream or model.name
            context = BuildContext(
                warnings,
                cleanups=self.source_read.cleanups,
                catalog_stream=stream,
                is_in_a_parent=is_parent,
            )
        else:
            context = context_inside(model, decoder, outer, self.source_read.lists_read)
        stock = partial(super()._create_component_from_model, model, config, **kwargs)
        return self._in_place_of(within(context, stock), model, context)

    def _in_place_of(self, stock: Any, model: Any, context: BuildContext) -> Any:
        """Our subclass of a component that the CDK has built, where we have one."""
        type_name = type(model).__name__
        if type_name == "HttpRequester":
            requester = sharing_requester(keeping_secrets(stock), model)
            return self.source_read.ignored.watching(requester, model, context.warnings.stream)
        if type_name == "HttpResponseFilter":
            return keeping_records_out_of_logs(stock, model)
        if type_name.endswith("Decoder"):
            # The Connector Builder buffers four of the streaming decoders, so the type's name
            # decides.
            return replace_stock_decoder(
                stock, context.warnings, type_name in versions.STREAMING_DECODERS, model
            )
        if type_name in (*STRATEGIES, "CustomPaginationStrategy"):
            return our_strategy(stock)
        if type_name == "DefaultPaginator":
            return our_paginator(stock)
        if type_name in ("SimpleRetriever", "CustomRetriever"):
            retriever, facts = (
                _checked_retriever(stock, context),
                self.source_read.facts_of(context.warnings.stream),
            )
            return sharing_retriever(
                retriever, model, context.catalog_stream, facts, self.source_read.shared
            )
        if type(stock) is extractors.RecordSelector:
            return RecordSelector.from_stock(
                stock, context, to_load=self._way_to_load(stock, context)
            )
        return stock

    def _way_to_load(self, selector: Any, context: BuildContext) -> WayToLoad | None:
        read, name = self.source_read, context.warnings.stream
        if not (read.courier and name) or context.is_in_a_parent or context.role is not Role.stream:
            return None
        if lineage := lineage_of(selector, context):
            read.lineages[name] = lineage
        facts = read.facts_of(name)
        return WayToLoad(read.courier, facts, ParentWatch.of(selector, facts, context))

    @cached_property
    def source_read(self) -> SourceRead:
        """What this factory's streams have in common while a source reads them."""
        return SourceRead()

    def _warnings_of(self, stream: str | None) -> Warnings:
        is_builders = bool(self._emit_connector_builder_messages)
        return self.source_read.warnings_of(stream, self.get_message_repository(), is_builders)

    @property
    def _context(self) -> BuildContext:
        return current_context.get() or BuildContext(Warnings(self.get_message_repository()))

    def _builder(
        self, config: Config, decoder: Decoder | None, context: BuildContext | None = None
    ) -> Builder:
        def through(method: str, model: object, decoder: Decoder | None) -> object:
            more = {"decoder": decoder} if method.endswith("extractor") else {}
            return getattr(self, method)(model=model, config=config, **more)

        overrides = {
            type_name: partial(through, method)
            for type_name, method in _METHODS.items()
            if is_overridden(self, method, _CREATE_OURS)
        }
        others = partial(build_nested, self, config)
        return Builder(config, context or self._context, decoder, others, node_problems, overrides)


def _checked_retriever(retriever: T, context: BuildContext) -> T:
    selector = getattr(retriever, "record_selector", None)
    if isinstance(selector, RecordSelector):
        strategy = versions.strategy_of(getattr(retriever, "paginator", None))
        guards.check_paging(selector.extractor, strategy, context.warnings)
    return retriever


_CREATE_OURS = ModelToComponentFactory.create_dpath_extractor


def extended(factory: StockFactory) -> ModelToComponentFactory:
    """A factory of ours that carries on from a stock one, or from a user's subclass of stock's."""
    if isinstance(factory, ModelToComponentFactory):
        return factory
    # The user's class comes first, so that its overrides run, and their `super()` reaches us.
    users = type(factory)
    ours = ModelToComponentFactory
    cls = ours if users is StockFactory else type(users.__name__, (users, ours), {})
    return _as_class(cls, vars(factory))


def _as_class(cls: type, state: Mapping[str, Json]) -> ModelToComponentFactory:
    factory: ModelToComponentFactory = adapter.recast(SimpleNamespace(**state), cls)
    factory._init_mappings()  # They hold the other instance's bound methods.
    return factory
