"""Our pagination strategies in place of those that the CDK's factory builds."""

from typing import Any

import requests
from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.declarative.requesters.paginators import DefaultPaginator, strategies

from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.interpolation import CompiledEval
from airbyte_cdk_ext.runtime import adapter, guards
from airbyte_cdk_ext.runtime.paging import counting_strategies, cursor_strategy
from airbyte_cdk_ext.runtime.paging.history import check_later_page
from airbyte_cdk_ext.runtime.wrapping import bundled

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
        return counting_strategies.OffsetIncrement.from_stock(strategy)
    if type(strategy) is strategies.PageIncrement:
        return adapter.recast(strategy, counting_strategies.PageIncrement)
    if type(strategy) is strategies.CursorPaginationStrategy:
        return adapter.recast(strategy, _CompiledCursorPagination)
    return strategy if guards.Paging.of(strategy) else versions.counting_dropped_records(strategy)


def our_paginator(paginator: Any) -> Any:
    """Our strategies notice an empty later page. Above a user's, the paginator must."""
    ours = counting_strategies.OffsetIncrement, counting_strategies.PageIncrement
    notices = isinstance(versions.strategy_of(paginator), (*ours, cursor_strategy.CursorPagination))
    if notices or type(paginator) is not DefaultPaginator:
        return paginator
    return adapter.recast(paginator, _WatchfulPaginator)


class _CompiledCursorPagination(cursor_strategy.CursorPagination):
    def evaluator_of(self, template: Any) -> Any:
        return CompiledEval(template)


class _WatchfulPaginator(DefaultPaginator):
    @versions.with_signature_of(DefaultPaginator.next_page_token)
    def next_page_token(
        self,
        response: requests.Response,
        last_page_size: int,
        last_record: Any,
        last_page_token_value: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        check_later_page(response, last_page_token_value, self.pagination_strategy.initial_token)
        return super().next_page_token(
            response, last_page_size, last_record, last_page_token_value, *args, **kwargs
        )
