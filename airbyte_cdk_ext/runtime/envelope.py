"""The classes that an unmodified stock source names by `class_name`."""

from collections.abc import Iterable, Mapping
from dataclasses import InitVar, dataclass, field, replace
from typing import Any

import requests
from airbyte_cdk.sources.declarative.decoders import CompositeRawDecoder, Decoder, JsonParser
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.message import NoopMessageRepository
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.cdk.factory import NO_EXTRACTOR, ModelToComponentFactory
from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime import decoding, guards
from airbyte_cdk_ext.runtime import strategies as pagination
from airbyte_cdk_ext.runtime.build import Builder
from airbyte_cdk_ext.runtime.errors import DefinitionError, Warnings
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor
from airbyte_cdk_ext.runtime.wrapping import ENVELOPE, in_envelope


@dataclass
class Extractor(RecordExtractor):
    """Runs the extractor of ours that is written at `definition.extractor`."""

    config: Config
    parameters: InitVar[Mapping[str, Any]]
    definition: Mapping[str, Any] = field(default_factory=dict)
    decoder: Decoder | None = None

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        node = in_envelope(self.definition, parameters)
        if node is None:
            raise DefinitionError(NO_EXTRACTOR)
        if _is_buffered_by_the_builder(self.decoder):
            decoding.mark_as_streaming(self.decoder)
        # The CDK let this class load, so its gate on custom code is open for what is nested too.
        factory = ModelToComponentFactory(message_repository=NoopMessageRepository())
        self._extractor = factory._build_ours(replace(node, place=()), self.config, self.decoder)
        if isinstance(self._extractor, BaseExtractor):
            self._extractor._unset_on_missing_path = OnMissingPath.warn

    def extract_records(self, response: requests.Response) -> Iterable[Any]:
        records: Iterable[Any] = self._extractor.extract_records(response)
        return records


def _is_buffered_by_the_builder(decoder: Decoder | None) -> bool:
    """A stock factory makes this exact class for its four streaming decoders, and for no other."""
    return type(decoder) is CompositeRawDecoder and not isinstance(decoder.parser, JsonParser)


@dataclass
class OffsetIncrement(pagination.OffsetIncrement):
    """Stock's strategy and fields, counting what the API pages."""

    page_size: str | int | None = field(default=None, kw_only=True)
    # The stock factory passes this to a strategy that has the field.
    extractor_model: Any = field(default=None, kw_only=True, repr=False)

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        super().__post_init__(parameters or {})
        _check_paging(self)


@dataclass
class PageIncrement(pagination.PageIncrement):
    """Stock's strategy and fields, counting what the API pages."""

    page_size: str | int | None = field(default=None, kw_only=True)
    extractor_model: Any = field(default=None, kw_only=True, repr=False)

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        super().__post_init__(parameters or {})
        _check_paging(self)


def _check_paging(strategy: OffsetIncrement | PageIncrement) -> None:
    model = strategy.extractor_model
    if getattr(model, "class_name", None) != ENVELOPE:
        return
    node = in_envelope(getattr(model, "definition", None), model.parameters)
    if node and (extractor := Builder(strategy.config).attempt(node)):
        guards.check_paging(extractor, strategy, Warnings())
