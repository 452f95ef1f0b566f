"""One response: its documents while it is read, and then all that was counted or noticed.

Components serve all of a stream's threads, so a page lives on its response and not on them.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, tee

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder, ZipfileDecoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from ...models import OnMissingPath, OnUnreadPages
from ..component import BuildContext, ExtractorTraits, Planning, Role, Warnings
from ..conventions import ReportedErrors, top_of_xml
from ..decoding.decoders import (
    STREAMING_GUARD,
    documents_of,
    is_plain_json,
    is_streaming,
    our_version_of,
    ownership_of_documents,
)
from ..decoding.faults import BodyReport
from ..decoding.json_body import read_json
from ..paths import Path, PathResult
from ..support import BORROWED, OWNED, DefinitionError, ExtractionError, Json, is_xml
from .counts import Counts
from .list_read import current_read
from .reported_errors import BodyTop, ErrorRules
from .slice_memory import SliceMemory, leave_memory, take_memory
from .template_reads import parts_read
from .unread_pages import MorePages, sign_of_more_pages

# Records move in batches, so that the work per record stays in C wherever it can.
Batches = Iterator[Iterable[Json]]
# Runs on each batch of documents before any extractor does. It may change them.
DocumentStage = Callable[[list[Json]], None]
# By module, so that a bundle and the installed package each keep their own.
_ATTRIBUTE = __name__


@dataclass(frozen=True)
class PageRules:
    """The options of a plan that apply to the page as a whole."""

    context: BuildContext = field(default_factory=BuildContext)
    # As the author has set it. When it is None, the extractor's role gives the default.
    on_missing_path: OnMissingPath | None = None
    on_errors: ErrorRules = field(default_factory=ErrorRules)
    on_unread_pages: OnUnreadPages | None = None
    document_stages: tuple[DocumentStage, ...] = ()
    page_items_path: Path | None = None
    traits: ExtractorTraits = field(default_factory=ExtractorTraits)

    @cached_property
    def rule_for_a_miss(self) -> OnMissingPath:
        default = OnMissingPath.ignore if self.context.role is Role.other else OnMissingPath.warn
        return self.on_missing_path or default

    @cached_property
    def looks_for_unread_pages(self) -> bool:
        """A CursorPagination decides for itself where a list ends, so its pages are not checked."""
        context = self.context
        is_wanted = self.on_unread_pages or context.role is not Role.other or context.trace_path
        return (
            bool(is_wanted)
            and self.on_unread_pages is not OnUnreadPages.ignore
            and context.has_paginator is not None
            and not context.paginator_templates
        )


class DocumentSource:
    """How a reader gets a page's documents, and whether it may change them."""

    def __init__(self, decoder: Decoder, planning: Planning, csv_as_files: bool = False) -> None:
        # Building checks this too, but a decoder may be replaced afterwards.
        if planning.has_several_readers and is_streaming(decoder):
            raise DefinitionError(STREAMING_GUARD)
        self.decoder, self.is_plain_json = decoder, is_plain_json(decoder)
        # Of the documents as the decoder gives them, and then as this reader gets them.
        self.from_decoder = ownership_of_documents(decoder)
        self.ownership = self.from_decoder.unless(planning.documents is BORROWED)
        # An archive may unpack to more than memory holds, so each reader unpacks it again.
        is_read_anew = csv_as_files or isinstance(decoder, ZipfileDecoder)
        self.is_kept = planning.has_several_readers and not is_read_anew
        self.csv_as_files = csv_as_files
        self.one_at_a_time = planning.follows_documents


class Page:
    # Most pages set few of these attributes, so the defaults are class attributes.
    counts: Counts | None = None
    page_items: PathResult | None = None
    # The errors that count even if the page has records.
    reported_errors: ReportedErrors | None = None
    # Looks for a sign of further pages. It holds the body until we know whether this page is the
    # last, since only the last page is looked at.
    _find_more_pages: Callable[[requests.Response], MorePages | None] | None = None
    # A warning has said that records of this page may be missing.
    has_gap = False
    # The body, when it is one document. Errors and signs are looked for there.
    _only_document: Json = None
    # The part of the body in which errors are reported. None under a streaming decoder.
    _top: BodyTop | None = None
    # The number of records that stock's selector would have counted.
    record_count: int | None = None
    # A copy of the parts of the body that the paginator's templates read.
    kept_for_paginator: Json = None
    _current: Iterable[Json] = ()

    def __init__(
        self, response: requests.Response, rules: PageRules, body: BodyReport | None = None
    ) -> None:
        self._response, self.rules, self.body = response, rules, body or BodyReport()
        self.list_read = current_read(rules.context.role)
        # What is kept for a second reader: documents by the id of their decoder, and records by the
        # id of a user's extractor.
        self._kept: dict[int | None, Iterable[Json]] = {}

    @cached_property
    def slice_memory(self) -> SliceMemory:
        return take_memory(id(self.rules))

    def hand_over_to_next_page(self) -> None:
        """Call it when the paginator asks for another page."""
        self._find_more_pages = None
        if "slice_memory" in vars(self):
            leave_memory(id(self.rules), self.slice_memory)

    def end_as_last_page(self, response: requests.Response) -> MorePages | None:
        """Call it when no page follows. Returns the page's sign that there are more, if any."""
        find, self._find_more_pages = self._find_more_pages, None
        return find(response) if find else None

    def documents(self, source: DocumentSource) -> Iterable[list[Json]]:
        """The decoded documents, in batches. A stream gives them one at a time."""
        key = None if source.is_plain_json else id(source.decoder)
        batches = None if source.csv_as_files else self._kept.get(key)
        if batches is None:
            if key is None:
                batches = self._kept[key] = self._decode_json()
            elif source.is_kept:
                batches = self._kept[key] = list(self._decode(source))
            else:
                batches = self._decode(source)
        return self._one_at_a_time(batches) if source.one_at_a_time else batches

    def current_document(self, source: DocumentSource) -> Json:
        """The document that the latest record came from.

        Under a user's extractor that is not known, and it is the first document.
        """
        if not self._current and not is_streaming(source.decoder):
            next(iter(self.documents(source)), None)
        return next(iter(self._current), None)

    def return_to(self, documents: list[Json]) -> None:
        """Makes these the current documents again, for a record that is emitted after later
        documents have been read.
        """
        self._current = documents or self._current

    def records_of(self, extractor: RecordExtractor, *, peek: bool = False) -> Iterable[Json]:
        """Runs a user's extractor once, however often its records are looked at beforehand."""
        records = self._kept.pop(id(extractor), None) or extractor.extract_records(self._response)
        if peek:
            self._kept[id(extractor)], records = tee(records)
        return records

    def empty_slots(self, documents: list[Json]) -> int:
        """Elements of a top-level array that give no record, but did take a place on the page."""
        if all(documents):
            return 0
        # Decoders other than JSON's give `{}` for an empty body, and that is no element of the
        # page.
        return sum(d is None or (self.body.is_json and not d and d != []) for d in documents)

    def look_at_body(self, counts: Counts, has_records: bool) -> None:
        """Notes what the body says beside its records. Call it before `finish`."""
        rules = self.rules
        if not has_records and self._top and not self.reported_errors:
            self.reported_errors = rules.on_errors.errors_in(self._top, has_records)
        if rules.looks_for_unread_pages:
            # Under a paginator a count may include rows that a filter of the API has left out.
            before = self.list_read.items_before if self.list_read else 0
            self._find_more_pages = partial(
                sign_of_more_pages,
                body=self._only_document,
                counts=counts,
                page_items_path=rules.page_items_path,
                items_before=None if rules.context.has_paginator else before,
            )

    def finish(self, counts: Counts | None, record_count: int | None) -> None:
        """Releases the documents, and stores this page on the response, where the paginator finds
        it.
        """
        self.counts, self.record_count = counts, record_count
        if counts and (items := self.page_items):
            for part in counts.that_gave_records():
                if (rows := part.rows_selected_by(items)) is not None:
                    items.count, items.selected_a_lone_object = rows, False
        if not self.body.is_json:
            self.body.digest = self.body.digest or page_of(self._response).body.digest
        # Tests of connectors pass None for the response, next to a stub decoder.
        getattr(self._response, "__dict__", {})[_ATTRIBUTE] = self
        del self._response, self._kept
        self._current, self._only_document, self._top = (), None, None

    def recount(self, counts: Counts, record_count: int) -> None:
        """For a subclass's `extract_records`, which may give other records than ours gave it."""
        self.counts, self.record_count = (
            counts,
            record_count + (self.counts.dropped if self.counts else 0),
        )

    def size(self, page_size: int | None) -> int:
        """How many of the things that the API pages were on this page."""
        assert self.counts is not None
        if self.page_items is not None and not self.page_items.missed:
            return self.page_items.count
        if self.counts.innermost == page_size:
            return self.counts.innermost
        candidates = (count for part in self.counts.walk() for count in part.possible_sizes())
        is_a_level = page_size is not None and page_size >= 2 and page_size in candidates
        return page_size if page_size and is_a_level else self.counts.innermost

    def warn(self, key: Hashable, message: str) -> None:
        self.rules.context.warnings.once(key, message)

    def report_miss(self, key: Hashable, message: str) -> None:
        if self.rules.rule_for_a_miss is OnMissingPath.fail:
            raise ExtractionError(message)
        if self.rules.rule_for_a_miss is OnMissingPath.warn:
            self.warn(key, message)
            self.note_gap(message)

    def note_gap(self, reason: str) -> None:
        """Tells the slice or the fetch that this page belongs to that records may be missing."""
        self.has_gap = True
        if self.list_read:
            self.list_read.note_gap(reason)

    def _decode_json(self) -> Iterable[list[Json]]:
        documents = read_json(self._response, self.body)
        if templates := self.rules.context.paginator_templates:
            self.kept_for_paginator = parts_read(templates, documents[0] if documents else {})
        if documents and not self.body.is_array:
            self._only_document = documents[0]
            self._check_for_errors(documents, ((), documents[0]))
        if self.rules.page_items_path is not None:
            return list(self._prepared([documents]))
        self._run_stages(documents)
        return (documents,)

    def _check_for_errors(self, documents: list[Json], top: BodyTop) -> None:
        """Takes the body out of `documents` if the body must not become a record."""
        if type(top[1]) is not dict:
            return
        self._top, rules = top, self.rules.on_errors
        if rules.is_set_by_author and (refusal := rules.refusal_in(top)):
            self.reported_errors = refusal
            documents.clear()
        else:
            self.reported_errors = rules.errors_in(top, has_records=True)

    def _run_stages(self, documents: list[Json]) -> None:
        for stage in self.rules.document_stages:
            stage(documents)

    def _decode(self, source: DocumentSource) -> Iterable[list[Json]]:
        decoded = documents_of(source.decoder, self._response, self.body, source.csv_as_files)
        if self.rules.document_stages:
            decoded = source.from_decoder.each_owned(decoded)
        return self._prepared(self._batches_of_one(decoded, source))

    def _batches_of_one(
        self, decoded: Iterable[Json], source: DocumentSource
    ) -> Iterator[list[Json]]:
        is_checked = is_xml(source.decoder) and source.from_decoder is OWNED
        for number, document in enumerate(decoded):
            batch = [document]
            self._only_document = None if number else document
            if is_checked and document:
                self._check_for_errors(batch, top_of_xml(document))
            yield batch

    def _prepared(self, batches: Iterable[list[Json]]) -> Iterator[list[Json]]:
        path = self.rules.page_items_path if self.page_items is None else None
        items = None if path is None else PathResult("page_items_path", path)
        for documents in batches:
            self._run_stages(documents)
            if items is not None:
                items.select(documents)
                items.count += 0 if items.path else self.empty_slots(documents)
                # Now, since reading may change the documents that show where the path stopped.
                items.explain()
            yield documents
        if items is not None:
            self.page_items = items

    def _one_at_a_time(self, batches: Iterable[list[Json]]) -> Iterator[list[Json]]:
        for document in chain.from_iterable(batches):
            self._current = [document]
            yield self._current


def page_of(response: requests.Response) -> Page:
    """The page that was read from a response; a blank one, if nothing of ours has read it."""
    return getattr(response, "__dict__", {}).get(_ATTRIBUTE) or Page(response, PageRules())


def replace_stock_decoder(
    decoder: Decoder, warnings: Warnings, streams_in_production: bool = False
) -> Decoder:
    """Ours in place of one of the CDK's own decoders. Any other comes back as it is."""
    return our_version_of(decoder, partial(_note_read, warnings), streams_in_production)


def _note_read(warnings: Warnings, response: requests.Response, body: BodyReport) -> None:
    """Reports the faults of a body that other code has decoded with our decoder.

    If one of our extractors has read the response, that other code is the paginator, and the faults
    are reported already.
    """
    if _ATTRIBUTE not in getattr(response, "__dict__", ()):
        Page(response, PageRules(BuildContext(warnings)), body).finish(None, None)
        if body.unreadable:
            warnings.once("unreadable", f"A page's body {body.unreadable}.")
        if body.skipped_lines:
            warnings.once("skipped lines", body.describe_skipped_lines())
        for key, message in body.warnings:
            warnings.once(key, message)
