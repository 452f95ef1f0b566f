"""Records at one path."""

from collections.abc import Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import decoding, paths
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.errors import DefinitionError
from airbyte_cdk_ext.runtime.expanders.levels import Expansion
from airbyte_cdk_ext.runtime.expanders.record_expander import (
    LevelContext,
    RecordExpander,
    bind,
    traits_of,
)
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor
from airbyte_cdk_ext.runtime.options import MAX_NESTING, TOO_DEEP
from airbyte_cdk_ext.runtime.page import Batches, Page, PageCounts
from airbyte_cdk_ext.runtime.traits import ExtractorTraits, flattening


@dataclass
class DpathExtractor(BaseExtractor):
    """Takes the records at `field_path`, each replaced by its expansion if there is an expander.

    `docs/reference.md` describes the fields.
    """

    field_path: Sequence[paths.Segment]
    config: Config
    parameters: InitVar[Mapping[str, Any]]
    decoder: Decoder = field(default_factory=lambda: decoding.JsonDecoder(parameters={}))
    record_expander: RecordExpander | None = None

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        self._prepare(parameters)
        self._field_path = paths.as_templates(self.field_path, parameters, "field_path")
        if traits_of(self.record_expander).depth >= MAX_NESTING:
            raise DefinitionError(TOO_DEEP.under("record_expander"))

    def _read_page(self, page: Page, counts: PageCounts) -> Batches:
        path = paths.resolve(self._field_path, self.config)
        result = counts.add_level("field_path", path)
        expansion = self._expansion(page, counts) if self.record_expander else None
        counts.expands = expansion is not None
        # A user's expander may write into a parent that another branch has yet to read.
        needs_copies = path.descends or (
            page.is_read_again
            and counts.expands
            and traits_of(self.record_expander).runs_other_code
        )
        for documents in page.documents(self.decoder):
            records = result.select(documents)
            result.count += page.empty_slots(path, documents)
            counts.documents += len(documents)
            batch = map(copy_json, records) if needs_copies else records
            if expansion is None:
                yield batch
            else:
                counts.has_objects = counts.has_objects or any(isinstance(r, dict) for r in records)
                yield from expansion.expand(batch, {}, ())
                if not counts.innermost and self.decoder.is_stream_response():
                    counts.note_barren_stream(documents)
        counts.missed = any(level.missed for level in counts.levels)

    def _expansion(self, page: Page, counts: PageCounts) -> Expansion | None:
        owns_items = page.has_one_reader(self.decoder)
        level_context = LevelContext(counts, decoding.is_xml(self.decoder), owns_items=owns_items)
        return bind(self.record_expander, level_context)

    def _is_present_on(self, page: Page, skip_empty: bool) -> bool:
        path = paths.resolve(self._field_path, self.config)
        return any(map(path.is_present, page.documents(self.decoder)))

    def _roots(self) -> list[paths.Path]:
        return [paths.resolve(self._field_path, self.config)]

    def extractor_traits(self) -> ExtractorTraits:
        path = paths.resolve_or_placeholder(self._field_path, self.config)
        own = ExtractorTraits((("field_path", path),), (self.decoder,), flattening(path))
        return own.holding([traits_of(self.record_expander)]) if self.record_expander else own
