"""Lists that the API embedded only in part."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from airbyte_cdk import models
from airbyte_cdk.sources.declarative.retrievers import Retriever
from airbyte_cdk.sources.types import Record, StreamSlice

from airbyte_cdk_ext.runtime.context import Warnings
from airbyte_cdk_ext.runtime.paths import Path, compile_path
from airbyte_cdk_ext.runtime.wording import counted

_NOT_RECORDS = (
    models.AirbyteMessage,
    models.AirbyteControlMessage,
    models.AirbyteLogMessage,
    models.AirbyteStateMessage,
    models.AirbyteTraceMessage,
)


@dataclass(frozen=True)
class Truncation:
    list_path: Path
    flag_path: Path
    retriever: Retriever | None
    warnings: Warnings
    # The Connector Builder stops after a few pages, so a short fetch means nothing there.
    expects_short_fetch: bool

    def applies_to(self, parent: Any) -> bool:
        return bool(self.flag_path.first(parent))

    def fetch(self, parent: Any, embedded: int) -> Iterator[Any]:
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

    def _total_count(self, parent: Any) -> int | None:
        total = compile_path((*self.flag_path.texts[:-1], "total_count"), True).first(parent)
        return total if type(total) is int else None

    def _warn_of_no_retriever(self, embedded: int, total: int | None) -> None:
        of_total = "" if total is None else f" of {total}"
        self.warnings.once(
            ("truncated", self.list_path.texts),
            f"The list at {self.list_path} is truncated, says {self.flag_path}: one parent embeds "
            f"{counted(embedded, 'item')}{of_total}, and the rest are not read. Set "
            "truncated_list_retriever to fetch whole lists.",
        )

    def _warn_of_short_fetch(self, fetched: int, embedded: int, total: int | None) -> None:
        stated = "" if total is None else f" and gives a total_count of {total}"
        fallback = "" if fetched else " The embedded items were used instead."
        self.warnings.once(
            ("short fetch", self.list_path.texts),
            f"truncated_list_retriever fetched {counted(fetched, 'item')} for {self.list_path}, "
            f"but the parent embeds {embedded}{stated}.{fallback} Check the retriever's request, "
            "field_path and paginator.",
        )


def _read(retriever: Retriever, parent: Any) -> Iterator[Any]:
    stream_slice = StreamSlice(partition={"parent_record": parent}, cursor_slice={})
    for item in retriever.read_records(records_schema={}, stream_slice=stream_slice):
        if isinstance(item, models.AirbyteMessage) and item.record is not None:
            yield item.record.data
        elif isinstance(item, Record):
            yield item.data
        elif not isinstance(item, _NOT_RECORDS):
            yield item
