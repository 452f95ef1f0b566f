"""Our pagination strategies in place of those that the CDK's factory builds."""

from collections.abc import Generator
from typing import Any

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder, JsonDecoder
from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.declarative.requesters.paginators import DefaultPaginator, strategies

from ..runtime import adapter, counting_paging, cursor_paging
from ..runtime.building import guards
from ..runtime.building.definitions import COUNTING_STRATEGIES, STRATEGIES, bundled
from ..runtime.cursor_paging import PageTurn, begin_slice
from ..runtime.losses import PreviousPage
from ..runtime.values import Json
from . import versions

# The classes that a manifest for a stock source names, each with the type that it stands for.
NAMED_STRATEGIES = {f"airbyte_cdk_ext.{name}": name for name in COUNTING_STRATEGIES}
_LAST_TOKEN = "last_page_token_value"


def strategy_named_by(class_name: object) -> str | None:
    """The type that one of our strategies stands for, installed or in a bundle."""
    in_bundles = {bundled(name): name for name in STRATEGIES}
    return (NAMED_STRATEGIES | in_bundles).get(str(class_name))


def native_model(model: Any) -> Any:
    """Stock's model for a custom strategy that names one of ours, which needs no custom code."""
    name = NAMED_STRATEGIES.get(model.class_name)
    if name is None:
        return model
    return getattr(cdk_models, name).parse_obj({**model.dict(by_alias=True), "type": name})


def decoder_for_paging(paginator_model: Any, decoder: Decoder) -> Decoder:
    """Stock refuses every paginator under a decoder such as CsvDecoder.

    But a count, or a token from a header or from the last record, does not need the body.
    """
    strategy = paginator_model.pagination_strategy
    texts = (
        getattr(strategy, name, "") for name in ("cursor_value", "stop_condition", "page_size")
    )
    needs_body = strategy.type not in STRATEGIES or "response" in str(list(texts))
    return decoder if needs_body else _NoBody({})


class _NoBody(JsonDecoder):
    def decode(self, response: requests.Response) -> Generator[Json, None, None]:
        yield {}


def our_strategy(strategy: Any) -> Any:
    if type(strategy) is strategies.OffsetIncrement:
        decoder = counting_paging.decoder_for_page_size(strategy)
        return adapter.recast(strategy, counting_paging.OffsetIncrement, decoder=decoder)
    if type(strategy) is strategies.PageIncrement:
        return adapter.recast(strategy, counting_paging.PageIncrement)
    if type(strategy) is strategies.CursorPaginationStrategy:
        return adapter.recast(strategy, cursor_paging.CursorPagination)
    return (
        strategy
        if guards.StrategyFacts.of(strategy)
        else versions.counting_dropped_records(strategy)
    )


def our_paginator(paginator: Any) -> Any:
    """A paginator that checks later pages.

    Our strategies do that themselves, so only a user's strategy needs this.
    """
    ours = counting_paging.OffsetIncrement, counting_paging.PageIncrement
    notices = isinstance(versions.strategy_of(paginator), (*ours, cursor_paging.CursorPagination))
    if notices or type(paginator) is not DefaultPaginator:
        return paginator
    return adapter.recast(paginator, _PageCheckingPaginator)


class _PageCheckingPaginator(DefaultPaginator):
    def get_initial_token(self) -> Json:
        begin_slice(self)
        return super().get_initial_token()

    @versions.with_signature_of(DefaultPaginator.next_page_token)
    def next_page_token(self, response: requests.Response, *args: Any, **kwargs: Any) -> Json:
        strategy = versions.strategy_of(self)
        turn = PageTurn(self, response, args[2] if len(args) > 2 else kwargs.get(_LAST_TOKEN))
        turn.report_if_empty(isinstance(strategy, strategies.CursorPaginationStrategy))
        turn.count_items()
        if token := super().next_page_token(response, *args, **kwargs):
            return turn.go_on(PreviousPage(response, token, 0, None, None))
        # A data feed's cursor wraps the strategy, and may be what has ended the slice.
        return turn.end() if strategy is self.pagination_strategy else turn.state.end_paging()
