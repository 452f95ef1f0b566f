"""What the extractors that hold other extractors have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import decoding, paths
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor, reader_of


@dataclass
class HoldingExtractor(BaseExtractor):
    # Unset, these are those of the first extractor inside that has them.
    config: Config | None = field(default=None, kw_only=True)
    decoder: Decoder | None = field(default=None, kw_only=True)

    @abstractmethod
    def held_extractors(self) -> Sequence[RecordExtractor]: ...

    def decoder_and_config(self) -> tuple[Decoder, Config]:
        if self.decoder is not None and self.config is not None:
            return self.decoder, self.config
        first = next((e for e in self.held_extractors() if isinstance(e, BaseExtractor)), None)
        decoder, config = first.decoder_and_config() if first else (decoding.JsonDecoder({}), {})
        return self.decoder or decoder, config if self.config is None else self.config

    def record_roots(self) -> list[paths.Path]:
        return [path for held in self.held_extractors() for path in reader_of(held).paths_read()]


def inheriting(extractor: RecordExtractor, decoder: Decoder | None) -> RecordExtractor:
    """The CDK builds the extractors inside a user's subclass without the stream's decoder."""
    if decoder is None or not isinstance(extractor, BaseExtractor):
        return extractor
    return extractor.with_decoder(decoder)
