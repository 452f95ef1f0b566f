"""The classes that an unmodified stock source names by `class_name`."""

from collections.abc import Iterable, Mapping
from dataclasses import InitVar, dataclass, field, replace
from typing import Any

import requests
from airbyte_cdk.sources.declarative import decoders
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.message import NoopMessageRepository
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime import adapter, decoding, guards
from airbyte_cdk_ext.runtime.build import Builder
from airbyte_cdk_ext.runtime.context import BuildContext, Warnings, offered_context, offering
from airbyte_cdk_ext.runtime.definitions import (
    Node,
    class_name_of,
    component_types,
    entries_of,
    extractor_types,
    type_of,
)
from airbyte_cdk_ext.runtime.errors import DefinitionError, Problem
from airbyte_cdk_ext.runtime.nested import build_nested, nested_context
from airbyte_cdk_ext.runtime.paging import counting_strategies, cursor_strategy
from airbyte_cdk_ext.runtime.paging.cursor_strategy import paginators_decoder
from airbyte_cdk_ext.runtime.records import counted_records
from airbyte_cdk_ext.runtime.stock_selector import (
    fit_for_stock,
    taking_any_value,
    with_64_bit_numbers,
)
from airbyte_cdk_ext.runtime.wording import quote
from airbyte_cdk_ext.runtime.wrapping import (
    ENVELOPE,
    bundled,
    envelope,
    in_envelope,
    is_envelope,
    open_envelope,
    rewritten,
    takes_extractor,
)

# By `used_for`, which tells an envelope what a stock factory does not: where it stands.
_DEFAULT_FOR_A_MISS = {
    None: OnMissingPath.warn,
    "records": OnMissingPath.warn,
    "downloads": OnMissingPath.ignore,
    "values": OnMissingPath.ignore,
}
_CUSTOM_STRATEGY = "CustomPaginationStrategy"


@dataclass
class Extractor(RecordExtractor):
    """Brings our extractors to a source that is not ours, as a CustomRecordExtractor.

    It runs the extractor that is written at `definition.extractor`.

    >>> definition = {"extractor": {"type": "TableExtractor"}}
    >>> isinstance(Extractor({}, {}, definition), RecordExtractor)
    True
    """

    config: Config
    parameters: InitVar[Mapping[str, Any]]
    definition: Mapping[str, Any] = field(default_factory=dict)
    decoder: decoders.Decoder | None = None

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        self._node = open_envelope(self.definition, parameters)
        self._use = self.definition.get("used_for")
        if self._use not in _DEFAULT_FOR_A_MISS:
            cause = f"used_for cannot be {quote(self._use)}."
            raise DefinitionError(Problem(cause, "Use one of: records, downloads, values."))
        self._context = offered_context() or self._own_context(parameters or {})
        self._built = self._build()

    def extract_records(self, response: requests.Response) -> Iterable[Any]:
        if self._built[0] is not self.decoder:
            self._built = self._build()
        extractor, warnings = self._built[1], self._context.warnings
        if self._use in ("records", "downloads"):
            keeps_empty = bool(self.definition.get("keep_empty_records"))
            records = fit_for_stock(extractor, response, warnings, keeps_empty)
        else:
            records = counted_records(extractor, response, warnings)
        return map(with_64_bit_numbers, records) if adapter.is_test_read(self.config) else records

    def _own_context(self, parameters: Mapping[str, Any]) -> BuildContext:
        name = self.definition.get("stream") or parameters.get("name")
        warnings = Warnings(adapter.builders_repository(), name if isinstance(name, str) else None)
        return BuildContext(warnings, _DEFAULT_FOR_A_MISS[self._use])

    def _build(self) -> tuple[decoders.Decoder | None, RecordExtractor]:
        """With the decoder that it was built for, since a connector may assign another."""
        return self.decoder, _build(self._node, self.config, self._context, self.decoder)


@dataclass
class NestedComponent:
    """Gives the very component of ours at `definition.extractor`, for a user's class to hold."""

    config: Config
    parameters: InitVar[Mapping[str, Any]]
    definition: Mapping[str, Any]

    def __new__(cls, config: Config, definition: Any, parameters: Any = None) -> Any:
        context = offered_context() or BuildContext(Warnings(adapter.builders_repository()))
        context = replace(context, on_missing_path=OnMissingPath.ignore)
        held = definition.get("extractor")
        if isinstance(held, list):
            return [
                cls(config=config, definition={"extractor": each}, parameters=parameters)
                for each in held
            ]
        return _build(open_envelope(definition, parameters), config, context, None)


def _build(node: Node, config: Config, context: BuildContext, decoder: Any) -> Any:
    decoder = decoding.unwrapped(decoder)
    decoder = decoding.checked(decoder, context.warnings, _is_buffered_by_the_builder(decoder))
    if decoder is not None:
        context = replace(context, under_xml=decoding.is_xml(decoder))

    def build_other(definition: dict[str, Any]) -> Any:
        # The CDK let this module load, so its gate on custom code is open for what is nested too.
        factory = adapter.StockFactory(message_repository=NoopMessageRepository())
        inner = nested_context(context, definition, is_root=not node.has_our_type)
        with offering(inner, class_name_of(definition) or ""):
            built = build_nested(factory, rewritten(definition, _for_stock), config, decoder)
        return taking_any_value(built)

    return Builder(config, context, decoder, build_other).build(node)


def _is_buffered_by_the_builder(decoder: Any) -> bool:
    """A stock factory makes this exact class for its four streaming decoders, and for no other."""
    is_raw = type(decoder) is decoders.CompositeRawDecoder
    return is_raw and not isinstance(decoder.parser, decoders.JsonParser)


def _for_stock(holder: Mapping[str, Any], field: str) -> Any:
    """A field of a nested definition, as a stock factory must be given it to build ours."""
    value, class_name = holder[field], class_name_of(holder)
    if takes_extractor(holder, field) and is_envelope(value):
        # A fetcher may share a stream's selector, but what it fetches is not yet a record.
        definition = {"extractor": value.get("definition", {}).get("extractor")}
        return {**value, "class_name": f"{__name__}.Extractor", "definition": definition}
    if takes_extractor(holder, field) and type_of(value) in extractor_types():
        return envelope(value, f"{__name__}.Extractor")
    if field == "pagination_strategy" and type_of(value) in guards.STRATEGIES:
        return {**value, "type": _CUSTOM_STRATEGY, "class_name": f"{__name__}.{value['type']}"}
    if class_name is None or not entries_of(value):
        return None
    if field == "definition" and in_envelope(value, None):
        return value
    default = adapter.types_from_hints(class_name).get(field)
    if isinstance(value, list):
        return [_held_by_a_users_class(entry, default) for entry in value]
    return _held_by_a_users_class(value, default)


def _held_by_a_users_class(value: Any, default_type: str | None) -> Any:
    if isinstance(value, Mapping) and type_of(value, default_type) in component_types():
        return envelope({"type": default_type, **value}, f"{__name__}.NestedComponent")
    return rewritten(value, _for_stock)


@dataclass
class OffsetIncrement(counting_strategies.OffsetIncrement):
    """Stock's strategy and fields, for a source that is not ours. It counts what the API pages."""

    page_size: str | int | None = field(default=None, kw_only=True)
    # The stock factory passes this to a strategy that has the field.
    extractor_model: Any = field(default=None, kw_only=True, repr=False)

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        self.extractor = _given_extractor(self) or _extractor_to_count_with(self)
        super().__post_init__(parameters or {})
        _check_paging(self)


@dataclass
class PageIncrement(counting_strategies.PageIncrement):
    """Stock's strategy and fields, for a source that is not ours. It counts what the API pages."""

    page_size: str | int | None = field(default=None, kw_only=True)
    extractor_model: Any = field(default=None, kw_only=True, repr=False)

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        self.extractor = _given_extractor(self)
        super().__post_init__(parameters or {})
        _check_paging(self)


@dataclass
class CursorPagination(cursor_strategy.CursorPagination):
    """Stock's strategy and fields, for a bundle and for the retrievers inside an envelope."""

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        if isinstance(self.page_size, str) and self.page_size.isdigit():
            self.page_size = int(self.page_size)
        super().__post_init__(parameters or {})
        self.decoder = paginators_decoder(self.decoder)


def _node_under(strategy: OffsetIncrement | PageIncrement) -> Node | None:
    model = strategy.extractor_model
    names = (ENVELOPE, bundled("Extractor"), f"{__name__}.Extractor")
    if getattr(model, "class_name", None) not in names:
        return None
    return in_envelope(getattr(model, "definition", None), model.parameters)


def _given_extractor(strategy: OffsetIncrement | PageIncrement) -> Any:
    """A parameter that happens to be named `extractor` lands in that field too."""
    extractor = getattr(strategy, "extractor", None)
    return extractor if hasattr(extractor, "extract_records") else None


def _extractor_to_count_with(strategy: OffsetIncrement) -> Any:
    """Older CDKs count a page by extracting it again. Under a user's extractor, so must we."""
    model = strategy.extractor_model
    if adapter.STOCK_READS_COUNT or not isinstance(model, cdk_models.CustomRecordExtractor):
        return None
    if _node_under(strategy):
        return None
    definition = model.dict(by_alias=True)
    return build_nested(adapter.StockFactory(), definition, strategy.config, strategy.decoder)


def _check_paging(strategy: OffsetIncrement | PageIncrement) -> None:
    node = _node_under(strategy)
    if node and (extractor := Builder(strategy.config).attempt(node)):
        guards.check_paging(extractor, strategy, (offered_context() or BuildContext()).warnings)
