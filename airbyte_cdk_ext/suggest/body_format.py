"""The format of an API's responses, and running a real extractor on one of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from airbyte_cdk.sources.declarative.decoders import Decoder

from ..cdk.factory import ModelToComponentFactory
from ..cdk.offline import build_decoder
from ..manifest.schema_errors import node_problems
from ..runtime.building.builder import Builder
from ..runtime.building.definitions import Node
from ..runtime.component import BuildContext
from ..runtime.decoding.decoders import is_streaming
from ..runtime.losses import KeptWarnings, Role
from ..runtime.support import Json, JsonObject
from .exchange import Exchange, Request, Response, decode
from .yaml_text import plain


@dataclass(frozen=True)
class BodyFormat:
    """The decoder of the API's responses."""

    definition: JsonObject
    # What messages call a body: "file" or "response".
    noun: str

    @property
    def name(self) -> str:
        """The type of the decoder, or of the decoder inside an archive."""
        return str(self.definition.get("decoder", self.definition)["type"])

    @cached_property
    def decoder(self) -> Decoder:
        return build_decoder(ModelToComponentFactory(), self.definition, {})

    @property
    def is_streaming(self) -> bool:
        return is_streaming(self.decoder)

    @property
    def can_be_paged(self) -> bool:
        """The CDK builds a paginator only over JSON, gzipped JSON and XML."""
        is_zip = self.definition["type"] == "ZipfileDecoder"
        return self.name in ("JsonDecoder", "XmlDecoder") and not is_zip

    def retriever_fields(self) -> JsonObject:
        return {} if self.definition == {"type": "JsonDecoder"} else {"decoder": self.definition}

    def exchange(self, request: Request, response: Response) -> Exchange:
        # CSV has no document of its own. Its rows are read by a TableExtractor.
        is_csv = self.name == "CsvDecoder"
        document = decode(response, self.decoder, self.noun, most_documents=0 if is_csv else None)
        return Exchange(request, response, document)

    def records(
        self, extractor: JsonObject, response: Response, warnings: KeptWarnings
    ) -> Iterator[Json]:
        """What a sync would get from one response."""
        definition, context = plain(extractor), BuildContext(warnings, Role.stream)
        builder = Builder({}, context, self.decoder, explain=node_problems)
        built = builder.build(Node((), definition, definition["type"]))
        return (each for each in built.extract_records(response.replayed()) if each is not None)
