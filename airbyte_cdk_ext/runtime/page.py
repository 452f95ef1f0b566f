"""One response while it is read, and what it turned out to hold.

An extractor serves all of a stream's threads, so everything about a page lives here.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import tee
from typing import Any

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder, ZipfileDecoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor

from airbyte_cdk_ext.runtime import decoding
from airbyte_cdk_ext.runtime.errors import DefinitionError, Warnings
from airbyte_cdk_ext.runtime.paths import Path, PathResult

# Records move in batches, so that the work per record stays in C wherever it can.
Batches = Iterator[Iterable[Any]]
_TALLY = "_airbyte_cdk_ext_tally"
_UNNAMED_STREAM = Warnings()


@dataclass
class PageCounts:
    """What one extractor found on one page. A combined extractor's has one for each branch."""

    # One for each path, outermost first. The last counts the innermost items.
    levels: list[PathResult] = field(default_factory=list)
    expands: bool = False
    documents: int = 0
    # Whether any parent was an object, and so might be an envelope round the paged list.
    has_objects: bool = False
    # Records from a user's own extractor.
    opaque: int = 0
    branches: list["PageCounts"] = field(default_factory=list)
    is_union: bool = False
    winner: int | None = None
    ran: bool = False
    missed: bool = False
    # Empty records that were dropped, and that stock would count.
    dropped: int = 0
    page_items: int | None = None
    unreadable: str | None = None
    # Stands for a streamed body, which cannot be read again, for as long as it gives no record.
    streamed_digest: int | None = None
    # The stream's, on the outermost counts.
    warnings: Warnings = _UNNAMED_STREAM

    def add_level(self, field_name: str, path: Path) -> PathResult:
        self.levels.append(PathResult(field_name, path))
        return self.levels[-1]

    @property
    def innermost(self) -> int:
        return self.levels[-1].count if self.levels else self.opaque

    @property
    def outer_counts(self) -> list[int]:
        return (
            [self.documents, *(level.count for level in self.levels[:-1])] if self.expands else []
        )

    def note_barren_stream(self, documents: list[Any]) -> None:
        with suppress(RecursionError):
            self.streamed_digest = hash((self.streamed_digest, repr(documents)))

    def walk(self) -> Iterator["PageCounts"]:
        yield self
        for branch in self.branches:
            yield from branch.walk()

    def misses(self) -> list[PathResult]:
        """The outermost path that missed, for each branch in which one did."""
        firsts = (next((s for s in counts.levels if s.missed), None) for counts in self.walk())
        return [result for result in firsts if result]

    def size(self, page_size: int | None) -> int:
        """How many of the things that the API pages were on this page."""
        if self.page_items is not None:
            return self.page_items
        if self.winner is not None:
            return self.branches[self.winner].size(page_size)
        if self.branches:
            sizes = [branch.size(page_size) for branch in self.branches]
            return sum(sizes) if self.is_union else max(sizes)
        if page_size is not None and page_size >= 2 and page_size in self.outer_counts:
            return page_size
        return self.innermost


def leave_counts(response: object, counts: PageCounts | None) -> None:
    # Tests of connectors pass None for the response, next to a stub decoder.
    if response is not None:
        setattr(response, _TALLY, counts)


def counts_on(response: object) -> PageCounts | None:
    counts = getattr(response, _TALLY, None)
    return counts if isinstance(counts, PageCounts) else None


class Page:
    """Decodes a response once, for every extractor that reads it."""

    def __init__(self, response: requests.Response, items_path: Path | None = None) -> None:
        self.response = response
        self.page_items: int | None = None
        self.is_read_again = False
        self.json: decoding.Body | None = None
        self._items_path = items_path
        self._kept: dict[int, list[Any]] = {}
        self._peeked: dict[int, Iterator[Any]] = {}

    def documents(self, decoder: Decoder) -> Iterable[list[Any]]:
        """The decoded documents, in batches. A stream gives them one at a time."""
        if decoding.is_plain_json(decoder):
            if self.json is None:
                self.json = decoding.read_json(self.response)
                return list(self._counting([self.json.documents]))
            return [self.json.documents]
        self.refuse_if_streamed(decoder)
        one_by_one = self._counting([document] for document in decoder.decode(self.response))
        # An archive may unpack to more than memory holds, so each reader unpacks it anew.
        if not self.is_read_again or isinstance(decoder, ZipfileDecoder):
            return one_by_one
        if id(decoder) not in self._kept:
            self._kept[id(decoder)] = [document for (document,) in one_by_one]
        return [self._kept[id(decoder)]]

    def refuse_if_streamed(self, decoder: object) -> None:
        """Building checks this too, but a decoder may be replaced afterwards."""
        if self.is_read_again and decoding.streams(decoder):
            raise DefinitionError(decoding.STREAMING_GUARD)

    def has_one_reader(self, decoder: Decoder) -> bool:
        """Whether the documents are ours alone. A user's decoder may keep what it yields."""
        return (
            not self.is_read_again
            and decoding.is_plain_json(decoder)
            and not decoding.is_body_shared(self.response)
        )

    def empty_slots(self, path: Path, documents: list[Any]) -> int:
        """Elements of a top-level array that give no record, but did take a place on the page."""
        if path or all(documents):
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

    def _counting(self, batches: Iterable[list[Any]]) -> Iterable[list[Any]]:
        if self._items_path is None or self.page_items is not None:
            return batches
        self.page_items = 0
        return map(partial(self._count, self._items_path), batches)

    def _count(self, path: Path, documents: list[Any]) -> list[Any]:
        records = path.records_in(path.find(documents))
        found = len(records) + self.empty_slots(path, documents)
        self.page_items = (self.page_items or 0) + found
        return documents
