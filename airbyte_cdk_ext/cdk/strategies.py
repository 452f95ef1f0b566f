"""Our pagination strategies in place of those that the CDK's factory builds."""

from typing import Any

import requests
from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.declarative.requesters.paginators import DefaultPaginator, strategies

from ..runtime.building import guards
from ..runtime.building.wrapping import bundled
from ..runtime.page import page_of
from ..runtime.paging import counting_strategies, cursor_strategy
from ..runtime.paging.history import check_page
from ..runtime.support import Json, adapter
from . import versions

# The classes that a manifest for a stock source names, each with the type that it stands for.
NAMED_STRATEGIES = {f"airbyte_cdk_ext.{name}": name for name in guards.COUNTING_STRATEGIES}


def strategy_named_by(class_name: object) -> str | None:
    """The type that one of our strategies stands for, installed or in a bundle."""
    in_bundles = {bundled(name): name for name in guards.STRATEGIES}
    return (NAMED_STRATEGIES | in_bundles).get(str(class_name))


def native_model(model: Any) -> Any:
    """Stock's model for a custom strategy that names one of ours, which needs no custom code."""
    name = NAMED_STRATEGIES.get(model.class_name)
    if name is None:
        return model
    return getattr(cdk_models, name).parse_obj({**model.dict(by_alias=True), "type": name})


def our_strategy(strategy: Any) -> Any:
    if type(strategy) is strategies.OffsetIncrement:
        decoder = counting_strategies.decoder_for_page_size(strategy)
        return adapter.recast(strategy, counting_strategies.OffsetIncrement, decoder=decoder)
    if type(strategy) is strategies.PageIncrement:
        return adapter.recast(strategy, counting_strategies.PageIncrement)
    if type(strategy) is strategies.CursorPaginationStrategy:
        return adapter.recast(strategy, cursor_strategy.CursorPagination)
    return (
        strategy
        if guards.StrategyFacts.of(strategy)
        else versions.counting_dropped_records(strategy)
    )


def our_paginator(paginator: Any) -> Any:
    """A paginator that checks later pages.

    Our strategies do that themselves, so only a user's strategy needs this.
    """
    ours = counting_strategies.OffsetIncrement, counting_strategies.PageIncrement
    notices = isinstance(versions.strategy_of(paginator), (*ours, cursor_strategy.CursorPagination))
    if notices or type(paginator) is not DefaultPaginator:
        return paginator
    return adapter.recast(paginator, _PageCheckingPaginator)


class _PageCheckingPaginator(DefaultPaginator):
    @versions.with_signature_of(DefaultPaginator.next_page_token)
    def next_page_token(self, response: requests.Response, *args: Any, **kwargs: Any) -> Json:
        token = args[2] if len(args) > 2 else kwargs.get("last_page_token_value")
        check_page(self.pagination_strategy, response, token)
        next_token = super().next_page_token(response, *args, **kwargs)
        if next_token:
            page_of(response).hand_over_to_next_page()
        return next_token
