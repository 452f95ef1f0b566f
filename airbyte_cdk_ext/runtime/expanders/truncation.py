"""Lists that the API embedded only in part, as a flag or a total in the parent says."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from airbyte_cdk import models
from airbyte_cdk.sources.declarative.retrievers import Retriever
from airbyte_cdk.sources.types import Record, StreamSlice

from ...models import FetchedItems
from ..component import Role
from ..page import ListRead
from ..paths import Path, compile_path
from ..support import MAPPINGS, Json, copy_json, counted
from .items import EmbeddedItems, Items
from .progress import Expansion, Fetch, Progress

_NOT_RECORDS = (
    models.AirbyteMessage,
    models.AirbyteControlMessage,
    models.AirbyteLogMessage,
    models.AirbyteStateMessage,
    models.AirbyteTraceMessage,
)


@dataclass(frozen=True)
class TruncatedLists(EmbeddedItems):
    """With no retriever, all that can be done is to say so."""

    flag_path: Path | None
    total_path: Path | None

    def watch(self, parents: Iterable[Json], progress: Progress) -> Iterable[Json]:
        """The paths say all that a sign could."""
        return parents

    def of(self, parent: Json, progress: Progress) -> Items:
        items = super().of(parent, progress)
        if says := self._what_says_truncated(parent):
            of_total = "" if (total := self._total(parent)) is None else f" of {total}"
            self.report_truncation(
                progress,
                ("truncated", self.path.texts),
                f"The list at {self.path} is truncated, says {says}: one parent embeds "
                f"{counted(self.length_in(parent), 'item')}{of_total}, and the rest are not read. "
                "Set truncated_list_retriever to fetch whole lists.",
            )
        return items

    def _what_says_truncated(self, parent: Json) -> Path | None:
        # Both are read, so that `try` can tell of either that it is wrong.
        is_flagged = self.flag_path and self.flag_path.first(parent)
        total = self._total(parent) if self.total_path else None
        if is_flagged:
            return self.flag_path
        return self.total_path if total and self.length_in(parent) < total else None

    def _total(self, parent: Json) -> int | None:
        if self.total_path:
            total = self.total_path.first(parent)
            is_digits = isinstance(total, str) and total.strip().isdecimal() and len(total) < 100
            return int(total) if is_digits or type(total) is int else None
        # As in stock, a `total_count` beside the flag serves.
        beside_flag = self.flag_path.texts[:-1] if self.flag_path else ()
        total = compile_path((*beside_flag, "total_count"), True).first(parent)
        return total if type(total) is int else None


@dataclass(frozen=True)
class Fetching:
    retriever: Retriever
    fetched_items: FetchedItems | None
    most_at_once: int
    # The Connector Builder stops after a few pages, so a fetch that lacks items means nothing.
    is_capped: bool


@dataclass(frozen=True)
class FetchedLists(TruncatedLists):
    fetching: Fetching
    inner: Expansion | None

    def of(self, parent: Json, progress: Progress) -> Items:
        lists = self.lists_in(parent, progress)
        # The matches of a Relay path are one list, whether or not there is more of it.
        locations, items = [at for at, _ in lists], [item for _, some in lists for item in some]
        fetch = progress.fetches.pop(id(parent), None)
        if fetch is None and not self.is_truncated(parent):
            return Items(locations, [((), items)] if items else [], progress)
        if self.inner:
            self.inner.count(items, progress)
        whole = self._whole(parent, items, fetch or self.fetch_for(parent), progress)
        return Items(locations, [((), whole)], progress.uncounted())

    def is_truncated(self, parent: Json) -> bool:
        return self._what_says_truncated(parent) is not None

    def fetch_for(self, parent: Json) -> Fetch:
        read = ListRead(Role.fetch)
        return Fetch(read.run(lambda: self._fetched_items(parent)), read)

    def _fetched_items(self, parent: Json) -> Iterator[Json]:
        stream_slice = StreamSlice(partition={"parent_record": parent}, cursor_slice={})
        for item in self.fetching.retriever.read_records(
            records_schema={}, stream_slice=stream_slice
        ):
            if isinstance(item, models.AirbyteMessage) and item.record is not None:
                yield item.record.data
            elif not isinstance(item, _NOT_RECORDS):
                yield item.data if isinstance(item, Record) else item

    def _whole(
        self, parent: Json, embedded: list[Json], fetch: Fetch, progress: Progress
    ) -> Iterator[Json]:
        appends = self.fetching.fetched_items is FetchedItems.append
        if appends:
            # Copies, since the steps write into records and the requests still read the parent.
            yield from copy_json(embedded)
        is_unsure = self.fetching.fetched_items is None and not self.fetching.is_capped
        unseen = [item for item in embedded if item is not None][:1] if is_unsure else []
        count = 0
        for item in fetch.items:
            count += 1
            progress.results[self.depth].found = True
            if unseen and _is_same_item(unseen[0], item):
                unseen = []
            # A null node is no item, whether it was embedded or fetched.
            if item is not None or not self.path.has_star:
                yield item
        if count and unseen:
            self._warn_of_dropped_items()
        if not self.fetching.is_capped:
            self._check_length(parent, count, appends, progress)
        if not (count or appends):
            yield from embedded

    def _check_length(self, parent: Json, fetched: int, appends: bool, progress: Progress) -> None:
        embedded, total = self.length_in(parent), self._total(parent)
        if fetched + embedded * appends >= max(embedded, total or 0):
            return
        name = "total" if self.total_path else "total_count"
        stated = "" if total is None else f" and gives a {name} of {total}"
        fallback = (
            "" if fetched or appends or self.fails else " The embedded items were used instead."
        )
        self.report_truncation(
            progress,
            ("short fetch", self.path.texts),
            f"truncated_list_retriever fetched {counted(fetched, 'item')} for {self.path}, "
            f"but the parent embeds {embedded}{stated}.{fallback} Check the retriever's request, "
            "field_path and paginator.",
            models.FailureType.transient_error,
        )

    def _warn_of_dropped_items(self) -> None:
        self.warnings.once(
            ("not among the fetched", self.path.texts),
            f"truncated_list_retriever did not fetch the first item that a parent embeds at "
            f"{self.path}, and what it fetched replaced the embedded items. If it gives only the "
            "rest of the list, set fetched_items to append. If it gives all, set it to replace.",
        )


def _is_same_item(embedded: Json, fetched: Json) -> bool:
    if not (isinstance(embedded, MAPPINGS) and isinstance(fetched, MAPPINGS)):
        return bool(embedded == fetched)
    ours, theirs = _id_of(embedded), _id_of(fetched)
    if ours is not None and theirs is not None:
        return bool(ours == theirs)
    return all(value == fetched[key] for key, value in embedded.items() if key in fetched)


def _id_of(item: Json) -> Json:
    return next((value for key, value in item.items() if str(key).lower() == "id"), None)
