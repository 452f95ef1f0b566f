"""`lookups` and `field_moves` at work on one page, round an extractor's own work."""

from collections.abc import Callable, Sequence
from typing import Any

from airbyte_cdk.sources.declarative.decoders import Decoder

from airbyte_cdk_ext.runtime import decoding, paths
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.paths import Path
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS
from airbyte_cdk_ext.runtime.reading import Batches, Page
from airbyte_cdk_ext.runtime.stages.field_move import FieldMove
from airbyte_cdk_ext.runtime.stages.record_lookup import RecordLookup

_NONE_YET = object()


class Reshaping:
    def __init__(
        self,
        page: Page,
        decoder: Decoder,
        lookups: Sequence[RecordLookup] | None,
        moves: Sequence[FieldMove] | None,
    ) -> None:
        self._page, self._decoder, self._lookups = page, decoder, lookups or ()
        self._moves = [move.bind() for move in moves or ()]
        self._changes, self._indexed = self._moves, _NONE_YET

    def of(self, select: Callable[[], Batches], record_roots: Sequence[Path]) -> Batches:
        """`select` does the extractor's own work."""
        if self._lookups:
            candidates = [lookup.candidates_path() for lookup in self._lookups]
            self._page.follow_documents(
                keep_whole=paths.overlaps_a_later_group([candidates, record_roots])[0]
            )
        for batch in select():
            # A lazy batch may run on from one document into the next.
            for records in [batch] if type(batch) is list else ([record] for record in batch):
                yield self._reshaped(records)

    def _reshaped(self, records: list[Any]) -> list[Any]:
        if not self._page.has_one_reader(self._decoder):
            records = [copy_json(dict(r)) if isinstance(r, MAPPINGS) else r for r in records]
        objects = [record for record in records if type(record) is dict]
        if objects and self._lookups:
            self._index_current_document()
        for change in self._changes if objects else ():
            change(objects)
        return records

    def _index_current_document(self) -> None:
        document = self._page.current_document(self._decoder)
        if document is not self._indexed:
            under_xml = decoding.is_xml(self._decoder)
            joins = [lookup.bind(document, under_xml) for lookup in self._lookups]
            self._changes, self._indexed = [*joins, *self._moves], document
