"""Names and arguments that differ between the CDK's releases.

`unit_tests/cdk/test_versions.py` fails when a release moves one of them.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import requests
from airbyte_cdk.sources.declarative import concurrent_declarative_source
from airbyte_cdk.sources.declarative.requesters.paginators import (
    PaginatorTestReadDecorator,
    strategies,
)
from airbyte_cdk.sources.declarative.requesters.paginators.strategies.stop_condition import (
    StopConditionPaginationStrategyDecorator,
)

from ..runtime import adapter
from ..runtime.page import page_of

StockSource = concurrent_declarative_source.ConcurrentDeclarativeSource
T = TypeVar("T")


def _first_name(owner: object, *names: str) -> str:
    return next((name for name in names if hasattr(owner, name)), names[0])


# The method that builds a substream's parent, with a new factory.
PARENT_BUILDER = _first_name(
    adapter.StockFactory,
    "create_parent_stream_config_with_substream_wrapper",
    "_create_message_repository_substream_wrapper",
)
# Older CDKs have no gate on `class_name`, and no such argument.
UNTRUSTED: dict[str, Any] = (
    {"custom_components_trusted": False}
    if "custom_components_trusted" in inspect.signature(adapter.StockFactory).parameters
    else {}
)
STREAMING_DECODERS = frozenset(
    {"CsvDecoder", "GzipDecoder", "IterableDecoder", "JsonItemsDecoder", "JsonlDecoder"}
)


def with_signature_of(stock: Callable[..., Any]) -> Callable[[T], T]:
    """For an override: the CDK reads a method's signature to decide what to pass it."""

    def decorate(override: T) -> T:
        override.__signature__ = inspect.signature(stock)  # type: ignore[attr-defined]
        return override

    return decorate


def is_unchanged(component: object, cls: type) -> bool:
    """Whether it is of exactly this class, and nothing has replaced a method of either."""
    return type(component) is cls and all(
        name not in vars(component) and _module_of(member) == cls.__module__
        for name, member in vars(cls).items()
        if callable(member) and not name.startswith("__")
    )


def _module_of(method: object) -> object:
    """The module in which the method was defined.

    Unlike `__module__`, `functools.wraps` does not change this.
    """
    return getattr(getattr(method, "__func__", method), "__globals__", {}).get("__name__")


def installed_schema() -> dict[str, Any]:
    module = concurrent_declarative_source
    names = "get_declarative_component_schema", "_get_declarative_component_schema"
    return dict(getattr(module, _first_name(module, *names))())


def strategy_of(paginator: object) -> object:
    """A paginator's strategy, without the CDK's decorators around the paginator or the strategy."""
    if isinstance(paginator, PaginatorTestReadDecorator):
        paginator = paginator._decorated
    strategy = getattr(paginator, "pagination_strategy", None)
    if isinstance(strategy, StopConditionPaginationStrategyDecorator):
        return strategy._delegate
    return strategy


def counting_dropped_records(strategy: T) -> T:
    """Makes a user's subclass of a stock strategy count dropped records on older CDKs, as it does
    on the newest.
    """
    for base in (strategies.OffsetIncrement, strategies.PageIncrement):
        if isinstance(strategy, base) and not adapter.STOCK_READS_COUNT:
            return cast(
                T, adapter.recast(strategy, _with_count_reader(cast(type, type(strategy)), base))
            )
    return strategy


@cache
def _with_count_reader(users_class: type, base: Any) -> Any:
    @with_signature_of(base.next_page_token)
    def next_page_token(
        self: Any, response: requests.Response, last_page_size: int, *args: Any, **kwargs: Any
    ) -> Any:
        count = page_of(response).record_count
        size = last_page_size if count is None else count
        return base.next_page_token(self, response, size, *args, **kwargs)

    # Between the user's class and stock's, which is where the newest CDK swaps the count in.
    reader = type(base.__name__, (base,), {"next_page_token": next_page_token})
    bases = (reader,) if users_class is base else (users_class, reader)
    return type(users_class.__name__, bases, {"__module__": users_class.__module__})


def reading_whole_slices(retriever: T) -> T:
    """A retriever whose `read_records` reads every page of a slice.

    Older CDKs read a substream's parent one page for each call, through a cursor for page tokens.
    """
    is_paged_by_cursor = (
        type(getattr(retriever, "cursor", None)).__name__ == "ResumableFullRefreshCursor"
    )
    return adapter.copy_with(retriever, cursor=None) if is_paged_by_cursor else retriever
