"""The saved response, and the real extractor at work on it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import PurePath

from airbyte_cdk.sources.declarative.decoders import Decoder

from ..cdk.factory import ModelToComponentFactory
from ..cdk.offline import build_decoder, decoder_definition, response_of
from ..manifest.schema_errors import node_problems
from ..runtime.building.builder import Builder, build_nested
from ..runtime.building.definitions import Node
from ..runtime.component import BuildContext, KeptWarnings
from ..runtime.support import ExtractionError, Json, JsonObject

_BY_EXTENSION = {
    ".jsonl": "JsonlDecoder",
    ".ndjson": "JsonlDecoder",
    ".xml": "XmlDecoder",
    ".csv": "CsvDecoder",
    ".tsv": "CsvDecoder",
    ".gz": "GzipDecoder",
    ".zip": "ZipfileDecoder",
}
_ARCHIVES = ("GzipDecoder", "ZipfileDecoder")
# More names than a row has cells, so that each row is read whole, a title or a header too.
_BY_POSITION = {
    "type": "TableExtractor",
    "table_columns": [{"column_names": list(map(str, range(2000)))}],
}
_ROWS_LOOKED_AT = 50


def decoder_for(path: str, name: str | None) -> JsonObject:
    """The one that is named, or else the one that the file's extension suggests."""
    extensions = [_BY_EXTENSION.get(each.lower()) for each in PurePath(path).suffixes[-2:]]
    name = name or (extensions or [None])[-1] or "JsonDecoder"
    inner = next((each for each in extensions if each and each not in _ARCHIVES), "JsonDecoder")
    inside = {"decoder": {"type": inner}} if name in _ARCHIVES else {}
    return {**decoder_definition({"type": name}), **inside}


@dataclass(frozen=True)
class Sample:
    body: bytes
    decoder_definition: JsonObject

    @property
    def format(self) -> str:
        """The type of the decoder inside any archive."""
        return str(self.decoder_definition.get("decoder", self.decoder_definition)["type"])

    @cached_property
    def decoder(self) -> Decoder:
        return build_decoder(ModelToComponentFactory(), self.decoder_definition, {})

    def records(self, definition: JsonObject, warnings: KeptWarnings) -> Iterator[Json]:
        others = partial(build_nested, ModelToComponentFactory(), {})
        builder = Builder({}, BuildContext(warnings), self.decoder, others, node_problems)
        extractor = builder.build(Node((), definition, definition["type"]))
        return (r for r in extractor.extract_records(response_of(self.body)) if r is not None)

    def first_rows(self) -> list[list[str]]:
        with suppress(ExtractionError):
            rows = self.records(_BY_POSITION, KeptWarnings())
            return [
                [c for c in row.values() if c is not None] for row in islice(rows, _ROWS_LOOKED_AT)
            ]
        return []

    def with_its_delimiter(self) -> "Sample":
        """For CSV, the separator that splits the most of the first rows."""
        if self.format != "CsvDecoder":
            return self
        # A comma is last, and so loses a tie, since it may be a decimal one.
        best = max([*map(self._split_at, ";\t|"), self], key=lambda s: _evenness(s.first_rows()))
        return best if _evenness(best.first_rows()) else self

    def _split_at(self, delimiter: str) -> "Sample":
        csv = {"type": "CsvDecoder", "delimiter": delimiter}
        outer = self.decoder_definition
        return replace(
            self, decoder_definition=outer | {"decoder": csv} if "decoder" in outer else csv
        )


def _evenness(rows: list[list[str]]) -> int:
    """How many rows are split into the commonest number of cells."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
