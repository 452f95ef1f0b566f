"""One response while it is read: its documents, and all that was counted or noticed.

Components serve all of a stream's threads, so a page lives on its response and not on them.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, tee

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder, ZipfileDecoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from ...models import OnLoss
from .. import adapter
from ..component import BuildContext, ExtractorTraits, Surroundings
from ..conventions import BodyTop, ReportedErrors, as_count, top_of_xml
from ..decoding.decoders import documents_of, is_plain_json, is_streaming, ownership_of_documents
from ..decoding.faults import BodyReport
from ..decoding.whole_bodies import read_json
from ..losses import Loss, LossPolicy, SliceState, open_slices
from ..messages import STREAMING_GUARD, DefinitionError
from ..paths import Path, PathResult
from ..values import BORROWED, OWNED, Json, JsonObject
from .counts import Counts, Envelope

# By module, so that a bundle and the installed package each keep their own.
_ATTRIBUTE = __name__


# Records move in batches, so that the work per record stays in C wherever it can.
Batches = Iterator[Iterable[Json]]
# Runs on each batch of documents before any extractor does. It may change them.
DocumentStage = Callable[[list[Json]], None]
# Changes records in place. A stage takes a document, and gives the change for its records.
RecordChange = Callable[[list[JsonObject]], None]
RecordStage = Callable[[Json], RecordChange]
# Is told of each parent once its records have been given: the fields that those records inherit,
# whether the parent's list was whole, and the depth of the expander.
OnParent = Callable[[JsonObject, bool, int], None]


@dataclass
class PageRules:
    """The options of a plan that apply to the page as a whole."""

    context: BuildContext = field(default_factory=BuildContext)
    # The options that accept a loss, as the author has set them.
    choices: dict[str, OnLoss | None] = field(default_factory=dict)
    document_stages: tuple[DocumentStage, ...] = ()
    page_items_path: Path | None = None
    total_path: Path | None = None
    traits: ExtractorTraits = field(default_factory=ExtractorTraits)

    def __post_init__(self) -> None:
        self.policy = LossPolicy(self.context.warnings, self.choices, self.context.role)
        self.on_reported_errors = self.choices.get("on_reported_errors")
        # It stands for all of the extractor's paths.
        self.label = self.traits.label


class DocumentSource:
    """How a reader gets a page's documents, and whether it may change them."""

    def __init__(self, decoder: Decoder, around: Surroundings, csv_as_files: bool = False) -> None:
        # Building checks this too, but a decoder may be replaced afterwards.
        if around.has_several_readers and is_streaming(decoder):
            raise DefinitionError(STREAMING_GUARD)
        self.decoder, self.is_plain_json = decoder, is_plain_json(decoder)
        # Of the documents as the decoder gives them, and then as this reader gets them.
        self.from_decoder = ownership_of_documents(decoder)
        self.ownership = self.from_decoder.unless(around.documents is BORROWED)
        # An archive may unpack to more than memory holds, so each reader unpacks it again.
        is_read_anew = csv_as_files or isinstance(decoder, ZipfileDecoder)
        self.is_kept = around.has_several_readers and not is_read_anew
        self.csv_as_files = csv_as_files
        self.one_at_a_time = around.follows_documents


class Page:
    # Most pages set few of these attributes, so the defaults are class attributes.
    counts: Counts | None = None
    page_items: PathResult | None = None
    # The errors that count even if the page has records.
    reported_errors: ReportedErrors | None = None
    # The body, when it is one document. Errors and signs are looked for there.
    only_document: Json = None
    _top: BodyTop | None = None
    # The number of records that stock's selector would have counted.
    record_count: int | None = None
    # A copy of the parts of the body that the paginator's templates read.
    kept_for_paginator: Json = None
    _current: Iterable[Json] = ()
    is_read = False
    _envelope: Envelope | None = None

    def __init__(
        self,
        response: requests.Response,
        rules: PageRules,
        body: BodyReport | None = None,
        on_parent: OnParent | None = None,
    ) -> None:
        self._response, self.rules, self.body = response, rules, body or BodyReport()
        self.on_parent, slices = on_parent, open_slices()
        self.slice = slices.get(id(rules)) or slices.get(rules.context.role) or SliceState()
        # For a second reader: documents by their decoder's id, and records by their extractor's.
        self._kept: dict[int | None, Iterable[Json]] = {}

    @property
    def envelope(self) -> Envelope:
        """An ordinary page never needs it. Call it after `finish`."""
        if self._envelope is None:
            assert self.counts is not None
            link_header, path = self._headers.get("Link", ""), self.rules.page_items_path
            self._envelope = Envelope(self.only_document, link_header, self.counts, path)
        return self._envelope

    @property
    def own_lists(self) -> list[list[Json]]:
        """The outermost lists that the records came from, whatever page_items_path says."""
        return Envelope(self.only_document, "", self.counts, None).lists if self.counts else []

    def join(self, state: SliceState) -> None:
        """For a page that a user's extractor has read, which cannot find its slice by itself."""
        self.slice = state

    def skips_as_a_repeat(self) -> bool:
        """Whether the response only repeats the previous page, whose records were emitted."""
        previous, response = self.slice.previous, self._response
        if previous is None or previous.is_repeated_by is None or previous.response is response:
            return False
        if previous.is_repeated_by(response):
            # A streamed body is compared while it is read.
            digest = page_of(previous.response).body.digest
            self.body.previous, self.body.is_repeat = digest, digest is None
        return self.body.is_repeat

    def documents(self, source: DocumentSource) -> Iterable[list[Json]]:
        """The decoded documents, in batches. A stream gives them one at a time."""
        key = None if source.is_plain_json else id(source.decoder)
        if source.csv_as_files or (batches := self._kept.get(key)) is None:
            batches = self._prepared(self._decode_json() if key is None else self._decode(source))
            if key is None or source.is_kept:
                batches = self._kept[key] = list(batches)
        return self._one_at_a_time(batches) if source.one_at_a_time else batches

    def current_document(self, source: DocumentSource) -> Json:
        """The document of the latest record. Under a user's extractor, it is the first one."""
        if not self._current and not is_streaming(source.decoder):
            next(iter(self.documents(source)), None)
        return next(iter(self._current), None)

    def return_to(self, documents: list[Json]) -> None:
        """Makes these the current documents again, for a record that comes after later ones."""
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
        # Decoders other than JSON's give `{}` for an empty body, which is no element.
        return sum(d is None or (self.body.is_json and not d and d != []) for d in documents)

    def look_at_body(self, has_records: bool) -> None:
        """Notes what the body says beside its records. Call it before `finish`."""
        if not has_records and self._top and not self.reported_errors:
            self.reported_errors = self._top.errors_without_records()
        if self.rules.total_path:
            self.slice.note_total(as_count(self.rules.total_path.first(self.only_document)))

    def note_paths_found(self, counts: Counts) -> None:
        """For a page without records."""
        results = [level for part in counts.walk() for level in part.levels]
        found = (each.path for each in (*results, self.page_items) if each and each.found)
        self.rules.context.warnings.paths_found.update(found)

    def has_found(self, path: Path) -> bool:
        """Whether some page of the stream has had this path, or has had records."""
        return not self.rules.context.warnings.paths_found.isdisjoint((path, self.rules.label))

    def finish(self, counts: Counts | None, record_count: int | None) -> None:
        """Stores this page on the response, where the paginator finds it."""
        self.counts, self.record_count = counts, record_count
        if counts and (items := self.page_items):
            for part in counts.that_gave_records():
                if (rows := part.rows_selected_by(items)) is not None:
                    items.count, items.selected_a_lone_object = rows, False
        if not self.body.is_json:
            self.body.digest = self.body.digest or page_of(self._response).body.digest
        # Tests of connectors pass None for the response, next to a stub decoder.
        getattr(self._response, "__dict__", {})[_ATTRIBUTE] = self
        self._headers = getattr(self._response, "headers", {})
        del self._response, self._kept
        self._current, self._top, self.is_read = (), None, True

    def release_body(self) -> None:
        """Call it when no paginator and no message will ask about the page."""
        self.only_document = self._envelope = self.kept_for_paginator = None
        for branch in self.counts.branches.values() if self.counts else ():
            for level in branch.levels:
                level.release_origins()

    def recount(self, counts: Counts, record_count: int) -> None:
        """For a subclass's `extract_records`, which may give other records than ours gave it."""
        self.record_count = record_count + (self.counts.dropped if self.counts else 0)
        self.counts = self.counts or counts

    def size(self, page_size: int | None) -> int:
        """How many of the things that the API pages were on this page."""
        assert self.counts is not None
        if self.page_items is not None and not self.page_items.missed:
            return self.page_items.count + self.body.empty_rows
        if self.body.empty_rows or self.counts.innermost == page_size:
            return self.counts.innermost + self.body.empty_rows
        sizes = (count for part in self.counts.walk() for count in part.possible_sizes())
        is_a_level = page_size is not None and page_size >= 2 and page_size in sizes
        return page_size if page_size and is_a_level else self.counts.innermost

    def items(self) -> int:
        """How many items the page holds, to compare with page_total_path."""
        return self.envelope.length if self.page_items is None else self.size(None)

    def warn(self, key: Hashable, message: str) -> None:
        self.rules.context.warnings.once(key, message)

    def report(self, loss: Loss, policy: LossPolicy | None = None) -> None:
        """`policy` is that of an expander or a branch, which has options of its own."""
        policy = replace(policy, role=self.rules.context.role) if policy else self.rules.policy
        policy.report(loss, self.slice, is_before_records=not self.is_read)

    def _decode_json(self) -> Iterable[list[Json]]:
        documents, context = read_json(self._response, self.body), self.rules.context
        if (templates := context.paginator_templates) and context.parts_read:
            self.kept_for_paginator = context.parts_read(templates, (documents or [{}])[0])
        if documents and not self.body.is_array:
            self.only_document = documents[0]
            self._check_for_errors(documents, (), documents[0])
        return [documents]

    def _decode(self, source: DocumentSource) -> Iterator[list[Json]]:
        self.body.report_to(partial(self.rules.policy.report, state=self.slice))
        decoded = documents_of(source.decoder, self._response, self.body, source.csv_as_files)
        if self.rules.document_stages:
            decoded = source.from_decoder.each_owned(decoded)
        is_checked = adapter.is_xml(source.decoder) and source.from_decoder is OWNED
        for number, document in enumerate(decoded):
            batch, self.only_document = [document], None if number else document
            if is_checked and document:
                self._check_for_errors(batch, *top_of_xml(document))
            yield batch

    def _check_for_errors(self, documents: list[Json], keys: tuple[str, ...], top: Json) -> None:
        """Once on_reported_errors is set, a body that says that it failed is no document."""
        if type(top) is dict:
            self._top = BodyTop(keys, top, self.rules.traits.record_ways)
            if refusal := self.rules.on_reported_errors and self._top.refusal():
                documents.clear()
            self.reported_errors = refusal or self._top.listed_errors()

    def _prepared(self, batches: Iterable[list[Json]]) -> Iterator[list[Json]]:
        path = self.rules.page_items_path if self.page_items is None else None
        items = None if path is None else PathResult("page_items_path", path)
        for documents in batches:
            for stage in self.rules.document_stages:
                stage(documents)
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
