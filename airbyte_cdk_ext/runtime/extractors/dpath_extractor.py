"""Records at one path."""

from collections.abc import Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import decoding, paths
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.errors import DefinitionError
from airbyte_cdk_ext.runtime.expanders.record_expander import (
    LevelContext,
    RecordExpander,
    bind,
    traits_of,
)
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor
from airbyte_cdk_ext.runtime.options import MAX_NESTING, TOO_DEEP
from airbyte_cdk_ext.runtime.reading import Batches, Page
from airbyte_cdk_ext.runtime.traits import ExtractorTraits, flattening


@dataclass
class DpathExtractor(BaseExtractor):
    """The usual extractor: takes the records at `field_path`, and expands each if told to.

    `docs/reference.md` describes the fields.
    """

    field_path: Sequence[paths.Segment]
    config: Config
    parameters: InitVar[Mapping[str, Any]]
    decoder: Decoder = field(default_factory=lambda: decoding.JsonDecoder(parameters={}))
    record_expander: RecordExpander | None = None

    def __post_init__(self, parameters: Mapping[str, Any]) -> None:
        self.prepare_options(parameters)
        self._field_path = paths.as_templates(self.field_path, parameters, "field_path")
        if traits_of(self.record_expander).depth >= MAX_NESTING:
            raise DefinitionError(TOO_DEEP.under("record_expander"))

    def select_batches(self, page: Page, counts: PageCounts) -> Batches:
        path = paths.resolve(self._field_path, self.config)
        selected = select_at(path, page, self.decoder, counts)
        return self._expanded(selected, page, counts) if self.record_expander else selected

    def _expanded(self, selected: Batches, page: Page, counts: PageCounts) -> Batches:
        under_xml = decoding.is_xml(self.decoder)
        where = LevelContext(counts, under_xml, owns_items=page.has_one_reader(self.decoder))
        expansion = bind(self.record_expander, where)
        if expansion is None:
            yield from selected
            return
        counts.expands = True
        # A user's expander may write into a parent that another branch has yet to read.
        needs_copies = page.is_read_again and traits_of(self.record_expander).runs_other_code
        for parents in selected:
            yield from expansion.expand(
                map(copy_json, parents) if needs_copies else parents, {}, ()
            )

    def is_present_on(self, page: Page, skip_empty: bool) -> bool:
        path = paths.resolve(self._field_path, self.config)
        return any(map(path.is_present, page.documents(self.decoder)))

    def record_roots(self) -> list[paths.Path]:
        return [paths.resolve(self._field_path, self.config)]

    def extractor_traits(self) -> ExtractorTraits:
        path = paths.resolve_or_placeholder(self._field_path, self.config)
        own = ExtractorTraits((("field_path", path),), (self.decoder,), flattening(path))
        return own.holding([traits_of(self.record_expander)]) if self.record_expander else own


def select_at(path: paths.Path, page: Page, decoder: Decoder, counts: PageCounts) -> Batches:
    """What a `field_path` selects. The call itself makes it the page's outermost level."""
    return _selected(counts.add_level("field_path", path), page, decoder, counts)


def _selected(
    result: paths.PathResult, page: Page, decoder: Decoder, counts: PageCounts
) -> Batches:
    for documents in page.documents(decoder):
        records = result.select(documents)
        if not result.path.steps:
            result.count += page.empty_slots(result.path, documents)
            result.has_only_nulls |= not records
        counts.documents += len(documents)
        counts.is_array = page.json is not None and page.json.is_array
        if not records:
            counts.has_only_null_documents = documents.count(None) == len(documents)
        # Only `**` can match one value inside another.
        yield map(copy_json, records) if result.path.descends else records
