"""What surrounds an extractor in a manifest: the decoder before it and the paginator after it."""

from collections.abc import Mapping
from dataclasses import dataclass

from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.types import Config
from jinja2 import TemplateError

from ..cdk.strategies import strategy_named_by
from ..runtime.building.definitions import (
    COUNTING_STRATEGIES,
    INTO_CARRIER,
    PARAMETERS,
    Node,
    class_name_of,
    type_of,
)
from ..runtime.building.guards import UNKNOWN, StrategyFacts
from ..runtime.messages import Place
from ..runtime.values import Json


@dataclass(frozen=True)
class Slot:
    decoder: Mapping[str, Json]
    decoder_place: Place
    strategy: Mapping[str, Json]
    strategy_place: Place
    is_in_carrier: bool

    @property
    def has_paginator(self) -> bool:
        return bool(self.strategy)

    def paging(self, config: Config) -> StrategyFacts | None:
        name = strategy_named_by(class_name_of(self.strategy)) or type_of(self.strategy)
        if name not in (*COUNTING_STRATEGIES, "CursorPagination"):
            return None
        templates = self.strategy.get("cursor_value"), self.strategy.get("stop_condition")
        return StrategyFacts(name, self._page_size(config), templates)

    def _page_size(self, config: Config) -> object:
        size = self.strategy.get("page_size")
        if not isinstance(size, str):
            return size
        try:
            size = InterpolatedString(size, self.strategy.get(PARAMETERS, {})).eval(config)
        except (TemplateError, ValueError, ArithmeticError):
            return UNKNOWN
        return size if isinstance(size, int) else UNKNOWN


def slot_of(node: Node, manifest: Mapping[str, Json]) -> Slot:
    is_in_carrier = node.place[-2:] == INTO_CARRIER
    return slot_at(node.place[:-2] if is_in_carrier else node.place, manifest, is_in_carrier)


def slot_at(place: Place, manifest: Mapping[str, Json], is_in_carrier: bool = False) -> Slot:
    if place[-2:] == ("record_selector", "extractor"):
        retriever, decoder, paginator = place[:-2], "decoder", "paginator"
    elif place[-1] == "download_extractor":
        retriever, decoder, paginator = place[:-1], "download_decoder", "download_paginator"
    elif type_of(mapping_at(manifest, place[:-1])) == "AsyncRetriever":
        retriever, decoder, paginator = place[:-1], "decoder", "paginator"
    else:
        return Slot({}, (), {}, (), is_in_carrier)
    strategy = (*retriever, paginator, "pagination_strategy")
    return Slot(
        mapping_at(manifest, (*retriever, decoder)),
        (*retriever, decoder),
        mapping_at(manifest, strategy),
        strategy,
        is_in_carrier,
    )


def mapping_at(manifest: Mapping[str, Json], place: Place) -> Mapping[str, Json]:
    """The mapping there, or an empty one: the manifest may be invalid."""
    value: Json = manifest
    try:
        for key in place:
            value = value[key]
    except (LookupError, TypeError):
        return {}
    return value if isinstance(value, Mapping) else {}
