"""Lists that the API embedded only in part."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from airbyte_cdk import models
from airbyte_cdk.sources.declarative.retrievers import Retriever
from airbyte_cdk.sources.types import Record, StreamSlice

from ..paths import Path, compile_path
from ..support import Json, counted
from .items import EmbeddedItems, Items
from .progress import Expansion, Progress

_NOT_RECORDS = (
    models.AirbyteMessage,
    models.AirbyteControlMessage,
    models.AirbyteLogMessage,
    models.AirbyteStateMessage,
    models.AirbyteTraceMessage,
)


@dataclass(frozen=True)
class TruncatedItems(EmbeddedItems):
    flag_path: Path
    retriever: Retriever | None
    # The Connector Builder stops after a few pages, so a short fetch means nothing there.
    expects_short_fetch: bool
    inner: Expansion | None

    def of(self, parent: Json, progress: Progress) -> Items:
        embedded = super().of(parent, progress)
        items = [item for _, one_list in embedded.lists for item in one_list]
        fetched = self.fetch(parent, len(items)) if self.flag_path.first(parent) else iter(())
        for first in fetched:
            progress.results[self.depth].found = True
            if self.inner:
                self.inner.count(items, progress)
            return Items(embedded.locations, [((), chain([first], fetched))], progress.uncounted())
        return embedded

    def fetch(self, parent: Json, embedded: int) -> Iterator[Json]:
        """The parent's whole list, as far as it can be had. Warns when that is not far enough."""
        total = self._total_count(parent)
        if self.retriever is None:
            self._warn_of_no_retriever(embedded, total)
            return
        fetched = 0
        for item in _read(self.retriever, parent):
            fetched += 1
            yield item
        if fetched < max(embedded, total or 0) and not self.expects_short_fetch:
            self._warn_of_short_fetch(fetched, embedded, total)

    def _total_count(self, parent: Json) -> int | None:
        total = compile_path((*self.flag_path.texts[:-1], "total_count"), True).first(parent)
        return total if type(total) is int else None

    def _warn_of_no_retriever(self, embedded: int, total: int | None) -> None:
        of_total = "" if total is None else f" of {total}"
        self.warnings.once(
            ("truncated", self.path.texts),
            f"The list at {self.path} is truncated, says {self.flag_path}: one parent embeds "
            f"{counted(embedded, 'item')}{of_total}, and the rest are not read. Set "
            "truncated_list_retriever to fetch whole lists.",
        )

    def _warn_of_short_fetch(self, fetched: int, embedded: int, total: int | None) -> None:
        stated = "" if total is None else f" and gives a total_count of {total}"
        fallback = "" if fetched else " The embedded items were used instead."
        self.warnings.once(
            ("short fetch", self.path.texts),
            f"truncated_list_retriever fetched {counted(fetched, 'item')} for {self.path}, "
            f"but the parent embeds {embedded}{stated}.{fallback} Check the retriever's request, "
            "field_path and paginator.",
        )


def _read(retriever: Retriever, parent: Json) -> Iterator[Json]:
    stream_slice = StreamSlice(partition={"parent_record": parent}, cursor_slice={})
    for item in retriever.read_records(records_schema={}, stream_slice=stream_slice):
        if isinstance(item, models.AirbyteMessage) and item.record is not None:
            yield item.record.data
        elif not isinstance(item, _NOT_RECORDS):
            yield item.data if isinstance(item, Record) else item
