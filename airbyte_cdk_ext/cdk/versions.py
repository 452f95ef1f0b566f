"""Every private name of the CDK or requests that we touch, and every version difference.

`unit_tests/test_compat.py` fails when a release moves one of them.
"""

import importlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from types import FunctionType
from typing import Any, TypeVar

import requests
from airbyte_cdk.sources.declarative import concurrent_declarative_source
from airbyte_cdk.sources.declarative.extractors import RecordSelector, record_selector
from airbyte_cdk.sources.declarative.parsers import model_to_component_factory
from airbyte_cdk.sources.declarative.parsers.manifest_component_transformer import (
    ManifestComponentTransformer,
)
from airbyte_cdk.sources.declarative.requesters.paginators import strategies
from airbyte_cdk.sources.declarative.yaml_declarative_source import YamlDeclarativeSource
from airbyte_cdk.sources.types import Config
from airbyte_cdk.sources.utils.transform import TransformConfig, TypeTransformer

StockFactory = model_to_component_factory.ModelToComponentFactory
StockSource = concurrent_declarative_source.ConcurrentDeclarativeSource
T = TypeVar("T")


def _optional(module: str, name: str) -> Any:
    try:
        return getattr(importlib.import_module(module), name, None)
    except ModuleNotFoundError:
        return None


def _first_attribute(owner: object, *names: str) -> Any:
    return getattr(owner, next((name for name in names if hasattr(owner, name)), names[0]))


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


def with_signature_of(stock: Callable[..., Any]) -> Callable[[T], T]:
    """For an override: the CDK reads a method's signature to decide what to pass it."""

    def decorate(override: T) -> T:
        override.__signature__ = inspect.signature(stock)  # type: ignore[attr-defined]
        return override

    return decorate


def recast(component: object, subclass: type[T]) -> T:
    """The same state under a subclass, whatever arguments this CDK's constructor takes."""
    result = subclass.__new__(subclass)
    vars(result).update(vars(component))
    return result


def replace_body(response: requests.Response, body: bytes) -> None:
    response._content = body


def installed_schema() -> dict[str, Any]:
    load = _first_attribute(
        concurrent_declarative_source,
        "get_declarative_component_schema",
        "_get_declarative_component_schema",
    )
    return dict(load())


# Counting a page

_COUNT_ATTRIBUTE = getattr(record_selector, "_EXTRACTED_RECORD_COUNT", None)
_STOCK_READS_COUNT = _COUNT_ATTRIBUTE is not None
_COUNT: str = _COUNT_ATTRIBUTE or "_airbyte_cdk_ext_stock_count"
# What stock's CombinedExtractor yields for a record that it dropped.
PLACEHOLDER = _optional(
    "airbyte_cdk.sources.declarative.extractors.combined_extractor", "_DroppedEmptyRecord"
)


def leave_stock_count(response: requests.Response, count: int) -> None:
    """Put a page's size where the stock counting strategies look for it."""
    setattr(response, _COUNT, count)


def teach_stock_count(strategy: object) -> None:
    """Make a user's subclass of a stock strategy count dropped records on older CDKs too."""
    for base in (strategies.OffsetIncrement, strategies.PageIncrement):
        if isinstance(strategy, base) and not _STOCK_READS_COUNT:
            strategy.__class__ = _with_count_reader(type(strategy), base)  # type: ignore[arg-type]


@cache
def _with_count_reader(users_class: type, base: Any) -> Any:
    @with_signature_of(base.next_page_token)
    def next_page_token(
        self: Any, response: requests.Response, last_page_size: int, *args: Any, **kwargs: Any
    ) -> Any:
        count = vars(response).get(_COUNT, last_page_size)
        return base.next_page_token(self, response, count, *args, **kwargs)

    # Between the user's class and stock's, which is where the newest CDK swaps the count in.
    reader = type(base.__name__, (base,), {"next_page_token": next_page_token})
    bases = (reader,) if users_class is base else (users_class, reader)
    return type(users_class.__name__, bases, {"__module__": users_class.__module__})


def strategy_of(paginator: object) -> object:
    """A paginator's strategy, without the CDK's decorators round either."""
    paginator = getattr(paginator, "_decorated", paginator)
    strategy = getattr(paginator, "pagination_strategy", None)
    return getattr(strategy, "_delegate", strategy)


def offset_page_size(strategy: strategies.OffsetIncrement, document: object) -> Any:
    template = strategy._page_size
    return template.eval(strategy.config, response=document) if template else None


# Hooks: each private method that we override calls a method of ours.


class SelectorHooks(RecordSelector):
    def _transform(self, records: Iterable[Any], *args: Any, **kwargs: Any) -> Iterable[Any]:
        stock = super()._transform
        return self._transformed(records, lambda some: stock(some, *args, **kwargs))

    def _normalize_by_schema(self, records: Iterable[Any], schema: Any) -> Iterable[Any]:
        return super()._normalize_by_schema(self._objects(records) if schema else records, schema)

    def _transformed(
        self, records: Iterable[Any], transform: Callable[[Iterable[Any]], Iterable[Any]]
    ) -> Iterable[Any]:
        raise NotImplementedError

    def _objects(self, records: Iterable[Any]) -> Iterable[Any]:
        raise NotImplementedError


def normalizes(selector: RecordSelector) -> bool:
    """Whether schema normalisation may write into this selector's records."""
    normalizer = selector.schema_normalization
    return (
        type(normalizer) is not TypeTransformer or normalizer._config != TransformConfig.NoTransform
    )


_STOCK_PARENT_BUILDER = _first_attribute(
    StockFactory,
    "create_parent_stream_config_with_substream_wrapper",
    "_create_message_repository_substream_wrapper",
)
_RETRIEVER_NEEDS_SLICER = "stream_slicer" in (
    inspect.getfullargspec(StockFactory.create_simple_retriever).kwonlyargs
)


# Older CDKs have no gate on `class_name`, and no such argument.
UNTRUSTED: dict[str, Any] = (
    {"custom_components_trusted": False}
    if "custom_components_trusted" in inspect.signature(StockFactory).parameters
    else {}
)


def auxiliary_retriever_arguments(type_name: str) -> dict[str, Any]:
    needs_slicer = _RETRIEVER_NEEDS_SLICER and type_name == "SimpleRetriever"
    return {"stream_slicer": None} if needs_slicer else {}


class FactoryHooks(StockFactory):
    @classmethod
    def _adopt(cls, stock: StockFactory) -> Any:
        """A factory of this class that carries on from a stock one, or from a user's subclass."""
        if isinstance(stock, cls):
            return stock
        mixed = cls if type(stock) is StockFactory else type(cls.__name__, (cls, type(stock)), {})
        factory: StockFactory = recast(stock, mixed)
        factory._init_mappings()  # They hold the stock instance's bound methods.
        return factory

    def _create_component_from_model(self, model: Any, config: Config, **kwargs: Any) -> Any:
        return self._build_model(model, config, **kwargs)

    def _build_model(self, model: Any, config: Config, **kwargs: Any) -> Any:
        return super()._create_component_from_model(model, config, **kwargs)

    def _create_nested_component(
        self, model: Any, model_field: str, model_value: Any, config: Config, **kwargs: Any
    ) -> Any:
        stock = super()._create_nested_component
        return self._build_field(
            model_value, config, lambda value: stock(model, model_field, value, config, **kwargs)
        )

    def _build_field(
        self, definition: Mapping[str, Any], config: Config, stock: Callable[[Any], Any]
    ) -> Any:
        raise NotImplementedError

    @with_signature_of(_STOCK_PARENT_BUILDER)
    def _build_parent(self, *args: Any, **kwargs: Any) -> Any:
        # The CDK builds a substream's parent with a new factory, naming its own class.
        def new_factory(**options: Any) -> Any:
            return self._adopt(StockFactory(**options))

        stock = with_globals(_STOCK_PARENT_BUILDER, ModelToComponentFactory=new_factory)
        return stock(self, *args, **kwargs)

    create_parent_stream_config_with_substream_wrapper = _build_parent
    _create_message_repository_substream_wrapper = _build_parent


class SourceHooks(StockSource):
    _factory_class: type[FactoryHooks]
    _transformer_class: type[ManifestComponentTransformer]

    @property
    def _constructor(self) -> StockFactory:
        return self._extended_factory

    @_constructor.setter
    def _constructor(self, factory: StockFactory) -> None:
        self._extended_factory: StockFactory = self._factory_class._adopt(factory)

    def _pre_process_manifest(self, manifest: dict[str, Any]) -> dict[str, Any]:
        stock = with_globals(
            StockSource._pre_process_manifest, ManifestComponentTransformer=self._transformer_class
        )
        return self._resolve(manifest, lambda: stock(self, manifest))

    def _validate_source(self) -> None:
        schema = self._extend_schema(self._declarative_component_schema)
        self._declarative_component_schema = schema
        self._check(self._source_config, schema, super()._validate_source)

    def _resolve(
        self, manifest: dict[str, Any], stock: Callable[[], dict[str, Any]]
    ) -> dict[str, Any]:
        raise NotImplementedError

    def _extend_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def _check(
        self, manifest: dict[str, Any], schema: dict[str, Any], stock: Callable[[], None]
    ) -> None:
        raise NotImplementedError


class YamlSourceHooks(YamlDeclarativeSource):
    def _read_and_parse_yaml_file(self, path_to_yaml_file: str) -> Mapping[str, Any]:
        return self._load(path_to_yaml_file, super()._read_and_parse_yaml_file)

    def _load(self, path: str, stock: Callable[[str], Mapping[str, Any]]) -> Mapping[str, Any]:
        raise NotImplementedError
