"""One pass of an extractor over a response: the decoded documents, shared by all its branches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, tee
from typing import Any

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder, ZipfileDecoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from airbyte_cdk_ext.runtime import decoding
from airbyte_cdk_ext.runtime.copying import copy_json
from airbyte_cdk_ext.runtime.errors import DefinitionError
from airbyte_cdk_ext.runtime.page import state_of
from airbyte_cdk_ext.runtime.paging.response_reads import parts_read
from airbyte_cdk_ext.runtime.paths import Path, PathResult

# Records move in batches, so that the work per record stays in C wherever it can.
Batches = Iterator[Iterable[Any]]
# Takes documents that it may change, and gives those to read.
Preparation = Callable[[list[Any]], list[Any]]


class Page:
    # Several branches read the documents.
    is_read_again = False
    # Something reads the documents while records come out, so no record may be part of them.
    _keeps_documents_whole = False
    # Documents are handed out one at a time, and this is the latest.
    _follows_documents = False
    _latest: Sequence[Any] = ()
    # The body, once it has been read as plain JSON.
    json: decoding.JsonBody | None = None
    page_items: PathResult | None = None
    # A table reads it, whose columns have paths that can miss.
    has_columns = False

    def __init__(
        self,
        response: requests.Response,
        paginator_templates: tuple[str, ...] = (),
        prepare: Preparation | None = None,
        items_path: Path | None = None,
    ) -> None:
        self.response = response
        self.faults = decoding.BodyFaults()
        self._paginator_templates = paginator_templates
        self._prepare, self._items_path = prepare, items_path
        self._kept: dict[int, list[Any]] = {}
        self._peeked: dict[int, Iterator[Any]] = {}

    def documents(self, decoder: Decoder) -> Iterable[list[Any]]:
        """The decoded documents, in batches. A stream gives them one at a time."""
        kept = self._kept.get(id(decoder))
        batches = self._decode(decoder) if kept is None else (kept,)
        return self._tracked(batches) if self._follows_documents else batches

    def follow_documents(self, keep_whole: bool) -> None:
        """Makes `current_document` work. Call it before any document is read."""
        self._follows_documents = True
        self._keeps_documents_whole |= keep_whole

    def current_document(self, decoder: Decoder) -> Any:
        """The one that the latest record came from; the first, under a user's extractor."""
        if not self._latest and not decoding.streams(decoder):
            next(iter(self.documents(decoder)), None)
        return self._latest[0] if self._latest else None

    def refuse_if_streamed(self, decoder: object) -> None:
        """Building checks this too, but a decoder may be replaced afterwards."""
        if self.is_read_again and decoding.streams(decoder):
            raise DefinitionError(decoding.STREAMING_GUARD)

    def has_one_reader(self, decoder: Decoder) -> bool:
        """Whether the documents are ours to change. A user's decoder may keep what it yields."""
        is_shared = self.is_read_again or self._keeps_documents_whole
        return not is_shared and decoding.is_checked(decoder)

    def empty_slots(self, path: Path, documents: list[Any]) -> int:
        """Elements of a top-level array that give no record, but did take a place on the page."""
        if path.steps or all(documents):
            return 0
        # Other decoders give `{}` for an empty body, which took no place.
        is_array = self.json is not None
        return sum(d is None or (is_array and not d and d != []) for d in documents)

    def records_of(self, extractor: RecordExtractor, *, peek: bool = False) -> Iterable[Any]:
        """Run a user's extractor once, however often its records are looked at beforehand."""
        records = self._peeked.pop(id(extractor), None) or extractor.extract_records(self.response)
        if peek:
            self._peeked[id(extractor)], records = tee(records)
        return records

    def _decode(self, decoder: Decoder) -> Iterable[list[Any]]:
        if decoding.is_plain_json(decoder):
            documents = self._kept[id(decoder)] = self._json_documents()
            return (documents,)
        self.refuse_if_streamed(decoder)
        decoded = decoding.documents_of(decoder, self.response, self.faults)
        if self._prepare and not decoding.is_checked(decoder):
            decoded = map(copy_json, decoded)
        one_by_one = self._prepared([document] for document in decoded)
        # An archive may unpack to more than memory holds, so each reader unpacks it anew.
        if not self.is_read_again or isinstance(decoder, ZipfileDecoder):
            return one_by_one
        documents = self._kept[id(decoder)] = [document for (document,) in one_by_one]
        return (documents,)

    def _json_documents(self) -> list[Any]:
        if self.json is None:
            self.json = decoding.read_json(self.response, self.faults)
            if self._paginator_templates:
                self._keep_for_paginator(self.json.documents)
            if self._prepare or self._items_path is not None:
                (documents,) = self._prepared([self.json.documents])
                self.json = self.json._replace(documents=documents)
        return self.json.documents

    def _keep_for_paginator(self, documents: list[Any]) -> None:
        kept = parts_read(self._paginator_templates, documents[0] if documents else {})
        if kept is not None:
            state_of(self.response).kept_for_paginator = self._paginator_templates, kept

    def _prepared(self, batches: Iterable[list[Any]]) -> Iterable[list[Any]]:
        if self._prepare:
            batches = map(self._prepare, batches)
        if self._items_path is not None and self.page_items is None:
            return self._counted(batches, PathResult("page_items_path", self._items_path))
        return batches

    def _counted(self, batches: Iterable[list[Any]], result: PathResult) -> Iterator[list[Any]]:
        for documents in batches:
            result.select(documents)
            result.count += self.empty_slots(result.path, documents)
            # Now, since reading may change the documents that would show where the path stopped.
            result.explain()
            yield documents
        self.page_items = result

    def _tracked(self, batches: Iterable[list[Any]]) -> Iterator[list[Any]]:
        for document in chain.from_iterable(batches):
            self._latest = [document]
            yield [document]
