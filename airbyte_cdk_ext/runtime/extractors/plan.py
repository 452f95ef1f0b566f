"""An extractor, compiled. A plan never changes, and runs against one page at a time.

decode -> document stages -> select -> expand -> record stages
"""

from collections import deque
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count
from typing import Protocol

import requests
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from ..conventions import SignKind
from ..decoding.decoders import is_streaming
from ..decoding.faults import is_success
from ..expanders.fetching import check_not_stopped
from ..losses import LossKind
from ..messages import STREAMING_GUARD, DefinitionError
from ..page import Batches, Counts, DocumentSource, OnParent, Page, PageRules
from ..page.findings import report_errors, report_findings, report_last_page
from ..page.page import RecordChange, RecordStage
from ..values import BORROWED, MAPPINGS, Json, Ownership, copy_json, objects_in

_SOME = "It has records too, but some may be missing or incomplete."


class Reader(Protocol):
    """The part of a plan that one extractor contributes. An outer extractor uses only this."""

    def read(self, page: Page) -> tuple[Counts, Batches]:
        """The counts are complete once the batches have all been taken."""

    def is_present(self, page: Page, skip_empty: bool) -> bool:
        """Whether the reader's path exists on the page, as `mode: first_present` defines that."""


@dataclass(frozen=True)
class OuterReader:
    """The base of a reader that changes what another reader gives."""

    reader: Reader

    def is_present(self, page: Page, skip_empty: bool) -> bool:
        return self.reader.is_present(page, skip_empty)


@dataclass(frozen=True)
class Plan:
    rules: PageRules
    reader: Reader
    source: DocumentSource
    # Whether a paginator may use our counts. False under a user's subclass, which may give other
    # records, unless `page_items_path` says what to count.
    tells_page_size: bool

    def batches(
        self, response: requests.Response, on_parent: OnParent | None = None
    ) -> Generator[Iterable[Json], None, None]:
        check_not_stopped()
        page, records = Page(response, self.rules, None, on_parent), 0
        if page.slice.previous and page.skips_as_a_repeat():
            page.finish(None, 0)
            return
        counts, batches = self.reader.read(page)
        for batch in batches:
            if page.reported_errors and not records:
                batch = first_filled(iter([batch])) or []
                if batch and counts.collected != 0 and is_success(response):
                    report_errors(page, page.reported_errors, LossKind.errors_beside_records, _SOME)
            if type(batch) is list:
                records += len(batch)
                yield batch
            else:
                # `compress` takes one number for each record, and all of the numbers are true.
                yield compress(batch, numbers := count(1))
                records += next(numbers) - 1
        if self.rules.page_items_path is not None and page.page_items is None:
            deque(page.documents(self.source), maxlen=0)  # A user's extractor decodes for itself.
        has_records = records > 0 and counts.collected != 0
        page.look_at_body(has_records)
        page.finish(counts if self.tells_page_size else None, records + counts.dropped)
        if page.slice.held_failure:
            raise page.slice.held_failure
        if is_success(response) and not page.body.is_repeat:
            self._report_on(page, counts, has_records)

    def _report_on(self, page: Page, counts: Counts, has_records: bool) -> None:
        context, state = self.rules.context, page.slice
        report_findings(page, counts, has_records)
        if context.has_paginator is False and page.counts:
            items_before = state.items_read
            state.note_items(page.items() if self.rules.total_path else 0)
            report_last_page(page, items_before, tuple(SignKind))
            state.end_paging()
        elif context.has_paginator is None:
            context.warnings.give_what_waits()
        # A paginator may ask about the page, and `try` does.
        if not (context.has_paginator or context.trace_path):
            page.release_body()


@dataclass(frozen=True)
class StagedReader(OuterReader):
    stages: Sequence[RecordStage]
    # None when no stage reads the document.
    source: DocumentSource | None
    # The ownership of the reader's records. The stages write to records.
    takes: Ownership

    def read(self, page: Page) -> tuple[Counts, Batches]:
        counts, batches = self.reader.read(page)
        return counts, self._changed(page, batches)

    def _changed(self, page: Page, batches: Batches) -> Batches:
        changes, known = list[RecordChange](), None
        for batch in batches:
            # A lazy batch may run on from one document into the next.
            for some in [batch] if type(batch) is list else ([record] for record in batch):
                if self.takes is BORROWED:
                    some = [copy_json(dict(r)) if isinstance(r, MAPPINGS) else r for r in some]
                if objects := some if {dict}.issuperset(map(type, some)) else objects_in(some):
                    document = self.source and page.current_document(self.source)
                    if not changes or document is not known:
                        changes, known = [stage(document) for stage in self.stages], document
                    for change in changes:
                        change(objects)
                yield some


@dataclass(frozen=True)
class CustomReader:
    """Runs an extractor whose `extract_records` is not ours, and which decodes for itself."""

    extractor: RecordExtractor
    has_several_readers: bool

    def read(self, page: Page) -> tuple[Counts, Batches]:
        counts = Counts()
        return counts, iter([counts.counting(self._records(page))])

    def is_present(self, page: Page, skip_empty: bool) -> bool:
        records = Counts().counting(self._records(page, peek=True))
        return any(record or not skip_empty for record in records)

    def _records(self, page: Page, peek: bool = False) -> Iterable[Json]:
        if self.has_several_readers and is_streaming(getattr(self.extractor, "decoder", None)):
            raise DefinitionError(STREAMING_GUARD)
        return page.records_of(self.extractor, peek=peek)


def first_filled(batches: Batches) -> Iterable[Json] | None:
    """The first batch that has a record. Only one record of a lazy batch is made to find out."""
    for batch in batches:
        if type(batch) is list and batch:
            return batch
        records = iter(batch)
        for first in records:
            return chain([first], records)
    return None
