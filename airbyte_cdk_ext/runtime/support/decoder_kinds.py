"""Telling the CDK's decoders apart."""

from typing import TypeVar

from airbyte_cdk.sources.declarative.decoders import Decoder, PaginationDecoderDecorator, XmlDecoder

D = TypeVar("D")


def is_xml(decoder: object) -> bool:
    return isinstance(unwrapped(decoder), XmlDecoder)


def unwrapped(decoder: D) -> D | Decoder:
    """The decoder without the wrapper that the CDK puts around a paginator's decoder."""
    return decoder.decoder if isinstance(decoder, PaginationDecoderDecorator) else decoder
