"""What the extractors that hold other extractors have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.types import Config

from ..decoding.decoders import JsonDecoder
from ..paths import Parameters, Path
from .base import BaseExtractor, paths_read_by


@dataclass
class WrapperExtractor(BaseExtractor):
    # When unset, these come from the first inner extractor that has them.
    config: Config | None = field(default=None, kw_only=True)
    decoder: Decoder | None = field(default=None, kw_only=True)

    @abstractmethod
    def held_extractors(self) -> Sequence[RecordExtractor]: ...

    def page_decoder(self) -> Decoder:
        if self.decoder is None and (first := self._first_of_ours()):
            return first.page_decoder()
        return self.decoder or JsonDecoder({})

    def template_inputs(self) -> tuple[Config, Parameters]:
        if self.config is None and (first := self._first_of_ours()):
            return first.template_inputs()[0], self._path_parameters
        return super().template_inputs()

    def record_roots(self) -> list[Path]:
        return [path for held in self.held_extractors() for path in paths_read_by(held)]

    def _first_of_ours(self) -> BaseExtractor | None:
        return next((e for e in self.held_extractors() or () if isinstance(e, BaseExtractor)), None)


def with_stream_decoder(extractor: RecordExtractor, decoder: Decoder | None) -> RecordExtractor:
    """The CDK builds the extractors inside a user's subclass without the stream's decoder."""
    if decoder is None or not isinstance(extractor, BaseExtractor):
        return extractor
    return extractor.with_decoder(decoder)
