"""The CDK's factory, made to build our components and to fit the CDK's own round them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, TypeVar

from airbyte_cdk.sources.declarative import extractors
from airbyte_cdk.sources.declarative.retrievers import AsyncRetriever, SimpleRetriever
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext import models
from airbyte_cdk_ext.cdk import scope, versions
from airbyte_cdk_ext.cdk.cursors import with_cheaper_parts
from airbyte_cdk_ext.cdk.selector import RecordSelector
from airbyte_cdk_ext.cdk.strategies import native_model, our_paginator, our_strategy
from airbyte_cdk_ext.manifest.schema_errors import node_problems
from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime import adapter, decoding, guards
from airbyte_cdk_ext.runtime.adapter import StockFactory
from airbyte_cdk_ext.runtime.build import Builder
from airbyte_cdk_ext.runtime.context import BuildContext, Warnings, offering
from airbyte_cdk_ext.runtime.definitions import Node, component_types, type_of
from airbyte_cdk_ext.runtime.extractors.dpath_extractor import DpathExtractor
from airbyte_cdk_ext.runtime.nested import build_nested, nested_context
from airbyte_cdk_ext.runtime.options import is_overridden
from airbyte_cdk_ext.runtime.wrapping import ENVELOPE, open_envelope, wrap_extractors

T = TypeVar("T")
_STOCK_PARENT_BUILDER = getattr(StockFactory, versions.PARENT_BUILDER)
# Stock's method for each type that it has too. A subclass may override these.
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
        component_definition: Mapping[str, Any],
        config: Config,
        **kwargs: Any,
    ) -> Any:
        name = model_type.__name__
        if name in component_types() and type_of(component_definition, name) == name:
            node = Node((), component_definition, name)
            return self._builder(config, kwargs.get("decoder")).build(node)
        wrapped = wrap_extractors(component_definition)
        return super().create_component(model_type, wrapped, config, **kwargs)

    def create_custom_component(self, model: Any, config: Config, **kwargs: Any) -> Any:
        context = self._scope.context
        if model.class_name != ENVELOPE:
            with offering(context, model.class_name):
                return super().create_custom_component(model, config, **kwargs)
        definition = getattr(model, "definition", None)
        node = open_envelope(definition, model.parameters, context.warnings.stream)
        return self._builder(config, kwargs.get("decoder"), not node.has_our_type).build(node)

    def create_dpath_extractor(
        self, model: Any, config: Config, decoder: Any = None, **kwargs: Any
    ) -> Any:
        """What an override of any of `_METHODS` reaches with `super()`."""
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
        context, downloads = self._scope.context, list[Any]()

        def default_extractor(field_path: Any, decoder: Any, **fields: Any) -> Any:
            ours = decoding.checked(decoder, context.warnings)
            return DpathExtractor(field_path, decoder=ours, build_context=context, **fields)

        def download_retriever(record_selector: Any, **fields: Any) -> SimpleRetriever:
            selector = RecordSelector.from_stock(record_selector, context)
            downloads.append(selector.extractor)
            return self._checked_retriever(SimpleRetriever(record_selector=selector, **fields))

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
        stock = super().create_concurrent_cursor_from_datetime_based_cursor(*args, **kwargs)
        return with_cheaper_parts(stock)

    @versions.with_signature_of(StockFactory.create_concurrent_cursor_from_perpartition_cursor)
    def create_concurrent_cursor_from_perpartition_cursor(self, *args: Any, **kwargs: Any) -> Any:
        stock = super().create_concurrent_cursor_from_perpartition_cursor(*args, **kwargs)
        return with_cheaper_parts(stock)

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
        with scope.entered(self._scope.having(on_missing_path=OnMissingPath.ignore)):
            if name in component_types():
                return self._builder(config, None).build(Node((), model_value, name))
            wrapped = wrap_extractors(model_value)
            return super()._create_nested_component(model, model_field, wrapped, config, **kwargs)

    def _create_component_from_model(self, model: Any, config: Config, **kwargs: Any) -> Any:
        if type(model).__name__ == "CustomPaginationStrategy":
            model = native_model(model)
        name, outer = type(model).__name__, self._scope
        if name in guards.COUNTING_STRATEGIES:
            # The selector counts the page; some CDKs would build a second extractor to do it.
            kwargs.pop("extractor_model", None)
        if "decoder" in kwargs:
            kwargs["decoder"] = decoding.checked(kwargs["decoder"], outer.context.warnings)
        inner = outer.inside(model, kwargs.get("decoder"), self.get_message_repository())
        token = scope.current.set(inner)
        try:
            stock = super()._create_component_from_model(model, config, **kwargs)
            return self._in_place_of(stock, name, inner.context)
        finally:
            scope.current.reset(token)

    def _in_place_of(self, stock: Any, type_name: str, context: BuildContext) -> Any:
        """Our subclass of a component that the CDK has built, where we have one."""
        if type_name.endswith("Decoder"):
            # The Connector Builder buffers four of those that stream.
            return decoding.checked(stock, context.warnings, type_name in guards.STREAMING_DECODERS)
        if type_name in (*guards.STRATEGIES, "CustomPaginationStrategy"):
            return our_strategy(stock)
        if type_name == "DefaultPaginator":
            return our_paginator(stock)
        if type_name in ("SimpleRetriever", "CustomRetriever"):
            return self._checked_retriever(stock)
        if type(stock) is extractors.RecordSelector:
            return RecordSelector.from_stock(stock, context)
        return stock

    def _checked_retriever(self, retriever: T) -> T:
        selector = getattr(retriever, "record_selector", None)
        if isinstance(selector, RecordSelector):
            strategy = versions.strategy_of(getattr(retriever, "paginator", None))
            guards.check_paging(selector.extractor, strategy, self._scope.context.warnings)
        return retriever

    @cached_property
    def _warnings_by_stream(self) -> dict[str, Warnings]:
        return {}

    @property
    def _scope(self) -> scope.Scope:
        return scope.current.get() or scope.Scope(
            BuildContext(Warnings(self.get_message_repository())), self._warnings_by_stream
        )

    def _builder(self, config: Config, decoder: Any, root_is_custom: bool = False) -> Builder:
        outer = self._scope
        decoder = decoding.checked(decoder, outer.context.warnings)

        def within(context: BuildContext, build: Callable[[], Any]) -> Any:
            with scope.entered(scope.Scope(context, outer.warnings_by_stream)):
                return build()

        def build_other(definition: dict[str, Any]) -> Any:
            context = nested_context(outer.context, definition, root_is_custom)
            return within(context, partial(build_nested, self, definition, config, decoder))

        def through(method: str, model: Any, context: BuildContext) -> Any:
            more = {"decoder": decoder} if method.endswith("extractor") else {}
            return within(
                context, partial(getattr(self, method), model=model, config=config, **more)
            )

        overrides = {
            type_name: partial(through, method)
            for type_name, method in _METHODS.items()
            if is_overridden(self, method, _CREATE_OURS)
        }
        return Builder(config, outer.context, decoder, build_other, node_problems, overrides)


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


def _as_class(cls: type, state: Mapping[str, Any]) -> ModelToComponentFactory:
    factory: ModelToComponentFactory = adapter.recast(SimpleNamespace(**state), cls)
    factory._init_mappings()  # They hold the other instance's bound methods.
    return factory


def build_extractor(
    node: Node,
    config: Config,
    decoder: Any,
    context: BuildContext,
    factory: ModelToComponentFactory,
) -> Any:
    """An extractor on its own, as a stream with this context would have it."""
    with scope.entered(scope.Scope(replace(context, under_xml=decoding.is_xml(decoder)), {})):
        return factory._builder(config, decoder, not node.has_our_type).build(node)
