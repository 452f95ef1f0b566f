"""The CDK's factory, made to build our components and to fit the CDK's own round them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from airbyte_cdk.sources.declarative import decoders, extractors
from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.declarative.requesters.paginators import strategies
from airbyte_cdk.sources.declarative.retrievers import SimpleRetriever
from airbyte_cdk.sources.http_logger import format_http_message
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.cdk import scope, versions
from airbyte_cdk_ext.cdk.selector import RecordSelector
from airbyte_cdk_ext.manifest.schema import component_types
from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime import decoding, guards
from airbyte_cdk_ext.runtime import strategies as pagination
from airbyte_cdk_ext.runtime.build import Builder
from airbyte_cdk_ext.runtime.definitions import Node, type_of
from airbyte_cdk_ext.runtime.errors import DefinitionError, Problem, Warnings
from airbyte_cdk_ext.runtime.expanders.record_expander import RecordExpander
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor
from airbyte_cdk_ext.runtime.extractors.combined_extractor import CombinedExtractor
from airbyte_cdk_ext.runtime.extractors.dpath_extractor import DpathExtractor
from airbyte_cdk_ext.runtime.wrapping import ENVELOPE, in_envelope, wrap_extractors

NO_EXTRACTOR = Problem(
    f"{ENVELOPE} has no extractor in its definition.",
    "Write definition: {extractor: {type: DpathExtractor, field_path: [data]}}.",
)
OUR_STRATEGIES = {f"airbyte_cdk_ext.{name}": name for name in guards.COUNTING_STRATEGIES}
# The name that stock gives this retriever; it shows in the Connector Builder and in cache files.
_FETCHER_NAME = "record_expander_truncated_list"


class ModelToComponentFactory(versions.FactoryHooks):
    """Takes stock's arguments. Builds our components, and refuses unsafe combinations."""

    def create_component(
        self,
        model_type: type[Any],
        component_definition: Mapping[str, Any],
        config: Config,
        **kwargs: Any,
    ) -> Any:
        name = model_type.__name__
        if name in component_types() and type_of(component_definition, name) == name:
            return self._build_ours(
                Node((), component_definition, name), config, kwargs.get("decoder")
            )
        return super().create_component(
            model_type, wrap_extractors(component_definition), config, **kwargs
        )

    def create_custom_component(self, model: Any, config: Config, **kwargs: Any) -> Any:
        if model.class_name != ENVELOPE:
            return super().create_custom_component(model, config, **kwargs)
        node = in_envelope(getattr(model, "definition", None), model.parameters)
        if node is None:
            raise DefinitionError(NO_EXTRACTOR, stream=self._scope.warnings.stream)
        return self._build_ours(replace(node, place=()), config, kwargs.get("decoder"))

    @versions.with_signature_of(versions.StockFactory.create_async_retriever)
    def create_async_retriever(self, model: Any, config: Config, **kwargs: Any) -> Any:
        # The CDK builds the retriever for downloads by hand, and keeps it in a closure.
        downloads: list[SimpleRetriever] = []

        def download_retriever(record_selector: Any, **fields: Any) -> SimpleRetriever:
            selector = self._our_selector(record_selector)
            downloads.append(SimpleRetriever(record_selector=selector, **fields))
            self._check_retriever(downloads[-1])
            return downloads[-1]

        stock = versions.with_globals(
            versions.StockFactory.create_async_retriever,
            SimpleRetriever=download_retriever,
            DpathExtractor=DpathExtractor,
        )
        retriever: Any = stock(self, model, config, **kwargs)
        for download in downloads:
            retriever.record_selector._records_come_from = download.record_selector.extractor  # type: ignore[attr-defined]
        return retriever

    @cached_property
    def _warnings_by_stream(self) -> dict[str, Warnings]:
        return {}

    @property
    def _scope(self) -> scope.Scope:
        return scope.current.get() or scope.Scope(
            Warnings(self.get_message_repository()), self._warnings_by_stream
        )

    def _build_ours(self, node: Node, config: Config, decoder: decoders.Decoder | None) -> Any:
        return Builder(
            config,
            decoder,
            self._scope.warnings,
            self.get_message_repository(),
            partial(self._build_within_ours, config, decoder),
        ).build(node)

    def _build_within_ours(
        self, config: Config, decoder: decoders.Decoder | None, definition: dict[str, Any]
    ) -> Any:
        model_type = getattr(cdk_models, definition["type"])
        if definition["type"].endswith("Extractor"):
            return self.create_component(model_type, definition, config, decoder=decoder)
        with scope.entered(replace(self._scope, is_auxiliary=True)):
            return self.create_component(
                model_type,
                definition,
                config,
                name=_FETCHER_NAME,
                primary_key=None,
                transformations=[],
                log_formatter=_log_fetch,
                **versions.auxiliary_retriever_arguments(definition["type"]),
            )

    def _build_field(
        self, definition: Mapping[str, Any], config: Config, stock: Callable[[Any], Any]
    ) -> Any:
        """A component in a field of a custom one. As in stock, it gets no decoder from there."""
        name = type_of(definition)
        if name not in component_types():
            return stock(wrap_extractors(definition))
        component = self._build_ours(Node((), definition, name), config, None)
        if isinstance(component, RecordExpander):
            component._under_xml = decoding.is_xml(self._scope.custom_decoder)
        return component

    def _build_model(self, model: Any, config: Config, **kwargs: Any) -> Any:
        name = type(model).__name__
        if name in guards.COUNTING_STRATEGIES or getattr(model, "class_name", "") in OUR_STRATEGIES:
            # The selector counts the page; some CDKs would build a second extractor to do it.
            kwargs.pop("extractor_model", None)
        if "decoder" in kwargs:
            kwargs["decoder"] = _our_decoder(kwargs["decoder"])
        decoder = kwargs.get("decoder")
        with scope.entered(self._scope.inside(model, decoder, self.get_message_repository())):
            component = self._our_subclass(super()._build_model(model, config, **kwargs))
            self._fit(name, component, decoder)
            return component

    def _our_subclass(self, component: Any) -> Any:
        if type(component) is extractors.RecordSelector:
            selector = self._our_selector(component)
            if isinstance(selector.extractor, BaseExtractor) and not self._scope.is_auxiliary:
                selector.extractor._unset_on_missing_path = OnMissingPath.warn
            return selector
        if type(component) is strategies.OffsetIncrement:
            strategy = versions.recast(component, pagination.OffsetIncrement)
            strategy._skip_needless_decoding()
            return strategy
        if type(component) is strategies.PageIncrement:
            return versions.recast(component, pagination.PageIncrement)
        return _our_decoder(component)

    def _our_selector(self, stock: extractors.RecordSelector) -> RecordSelector:
        selector = versions.recast(stock, RecordSelector)
        selector._stream_warnings = self._scope.warnings
        return selector

    def _fit(self, type_name: str, component: Any, decoder: decoders.Decoder | None) -> None:
        if type_name in guards.STREAMING_DECODERS:
            decoding.mark_as_streaming(component)  # The Connector Builder buffers four of them.
        elif type_name in ("SimpleRetriever", "CustomRetriever"):
            self._check_retriever(component)
        elif type_name == "CustomPaginationStrategy" and not guards.Paging.of(component):
            versions.teach_stock_count(component)
        elif type_name == "CustomRecordExtractor" and isinstance(component, BaseExtractor):
            component._stream_warnings = self._scope.warnings
            if decoder is not None and isinstance(component, CombinedExtractor):
                component._inherit_decoder(decoder)

    def _check_retriever(self, retriever: Any) -> None:
        selector = getattr(retriever, "record_selector", None)
        if not isinstance(selector, RecordSelector):
            return
        strategy = versions.strategy_of(getattr(retriever, "paginator", None))
        guards.check_paging(selector.extractor, strategy, self._scope.warnings)
        selector._is_last_to_write = (
            self._scope.records_go_straight_out
            and type(strategy) is strategies.CursorPaginationStrategy
            and not getattr(retriever, "additional_query_properties", None)
        )


def _our_decoder(decoder: Any) -> Any:
    return decoding.JsonDecoder(parameters={}) if type(decoder) is decoders.JsonDecoder else decoder


def _log_fetch(response: Any) -> Any:
    description = "Fetches the whole of a list that a parent embedded only in part."
    return format_http_message(
        response, "Truncated list request", description, _FETCHER_NAME, is_auxiliary=True
    )
