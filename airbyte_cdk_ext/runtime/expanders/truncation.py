"""Lists that the API embedded only in part, as a flag or a total in the parent says."""

from collections.abc import Iterator
from dataclasses import dataclass

from airbyte_cdk import models
from airbyte_cdk.sources.declarative.retrievers import Retriever
from airbyte_cdk.sources.types import Record, StreamSlice

from ...models import FetchedItems
from ..conventions import as_count, id_of, is_set
from ..losses import Loss, LossKind, Role, SliceState
from ..messages import counted
from ..paths import Path, compile_path
from ..values import MAPPINGS, Json, copy_json
from .items import EmbeddedItems, Expansion, Fetch, Items, Progress

_NOT_RECORDS = tuple(
    getattr(models, f"Airbyte{kind}Message") for kind in ("", "Control", "Log", "State", "Trace")
)
# What was seen at a path, and the remedy.
_NOT_FETCHED = (
    "truncated_list_retriever fetched none of the items that a parent embeds at {}, and the "
    "fetched items replace those.",
    "If the retriever gives only the rest of the list, set fetched_items to append. If it gives "
    "the whole list, set fetched_items to replace.",
)
_FETCHED_AGAIN = (
    "truncated_list_retriever fetched the first item that a parent embeds at {} again, so the "
    "embedded items come twice.",
    "If the retriever gives the whole list, set fetched_items to replace.",
)


@dataclass
class TruncatedLists(EmbeddedItems):
    """Reports truncated lists, for an expander that has no retriever."""

    flag_path: Path | None
    total_path: Path | None

    def of(self, parent: Json, progress: Progress) -> Items:
        items = super().of(parent, progress)
        if says := self._what_says_truncated(parent):
            of_total = "" if (total := self._total(parent)) is None else f" of {total}"
            seen = (
                f"The list at {self.path} is truncated, as {says} shows: one parent embeds "
                f"{counted(self.length_in(parent), 'item')}{of_total}, and the rest are not read."
            )
            kind = LossKind.flagged_list if self.flag_path else LossKind.truncated_list
            remedy = "Set truncated_list_retriever to fetch whole lists."
            progress.report(Loss(kind, ("truncated", self.path.texts), seen, remedy), self.policy)
        return items

    def _stays_truncated(self, parent: Json) -> bool:
        return self._what_says_truncated(parent) is not None

    def _what_says_truncated(self, parent: Json) -> Path | None:
        # Both paths are always read, so that `try` can report either of them as wrong.
        is_flagged = self.flag_path and is_set(self.flag_path.first(parent))
        total = self._total(parent) if self.total_path else None
        if is_flagged:
            return self.flag_path
        return self.total_path if total and self.length_in(parent) < total else None

    def _total(self, parent: Json) -> int | None:
        if self.total_path:
            return as_count(self.total_path.first(parent))
        # As in stock, a `total_count` beside the flag is used as the total.
        beside_flag = self.flag_path.texts[:-1] if self.flag_path else ()
        total = compile_path((*beside_flag, "total_count"), True).first(parent)
        return total if type(total) is int else None


@dataclass
class FetchedLists(TruncatedLists):
    retriever: Retriever
    fetched_items: FetchedItems | None
    most_at_once: int
    # The Connector Builder stops after a few pages, so a fetch that lacks items means nothing.
    is_capped: bool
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

    def _stays_truncated(self, parent: Json) -> bool:
        """A fetch that falls short says so itself."""
        return False

    def is_truncated(self, parent: Json) -> bool:
        return self._what_says_truncated(parent) is not None

    def fetch_for(self, parent: Json) -> Fetch:
        appends = self.fetched_items is FetchedItems.append
        state = SliceState(Role.fetch, items_before=self.length_in(parent) if appends else 0)
        return Fetch(state.run(lambda: self._fetched_items(parent)), state)

    def _fetched_items(self, parent: Json) -> Iterator[Json]:
        stream_slice = StreamSlice(partition={"parent_record": parent}, cursor_slice={})
        for item in self.retriever.read_records(records_schema={}, stream_slice=stream_slice):
            if isinstance(item, models.AirbyteMessage) and item.record is not None:
                yield item.record.data
            elif not isinstance(item, _NOT_RECORDS):
                yield item.data if isinstance(item, Record) else item

    def _whole(
        self, parent: Json, embedded: list[Json], fetch: Fetch, progress: Progress
    ) -> Iterator[Json]:
        appends = self.fetched_items is FetchedItems.append
        if appends:
            # Copies, since steps write to records while the fetch's requests still read the parent.
            yield from copy_json(embedded)
        known = [item for item in embedded if item is not None]
        count, may_have_dropped = 0, bool(known) and self.fetched_items is None
        for item in fetch.items:
            count += 1
            progress.results[self.depth].found = True
            if appends and count == 1 and known and _has_same_id(known[0], item):
                self._report_wrong_choice(_FETCHED_AGAIN, progress)
            if may_have_dropped and any(_is_same_item(each, item) for each in known):
                may_have_dropped = False
            # A null node is no item, whether it was embedded or fetched.
            if item is not None or not self.path.has_star:
                yield item
        if not self.is_capped:
            # A page that could not be read explains missing items best.
            if count and may_have_dropped and not fetch.state.gap:
                progress.short_fetches.add(id(parent))
                self._report_wrong_choice(_NOT_FETCHED, progress)
            self._report_if_short(parent, count, fetch.state.gap, progress)
        if not (count or appends):
            yield from embedded

    def _report_if_short(
        self, parent: Json, fetched: int, gap: str | None, progress: Progress
    ) -> None:
        appends = self.fetched_items is FetchedItems.append
        embedded, total = self.length_in(parent), self._total(parent)
        seen = f"truncated_list_retriever fetched {counted(fetched, 'item')} for {self.path}, but "
        if fetched + embedded * appends < max(embedded, total or 0):
            name = "total" if self.total_path else "total_count"
            stated = "" if total is None else f" and gives a {name} of {total}"
            seen += f"the parent embeds {embedded}{stated}."
        elif gap:
            seen += "the list is not whole."
        else:
            return
        progress.short_fetches.add(id(parent))
        remedy = gap or "Check the retriever's request, field_path and paginator."
        loss = Loss(LossKind.short_fetch, ("short fetch", self.path.texts), seen, remedy)
        progress.report(loss, self.policy)

    def _report_wrong_choice(self, words: tuple[str, str], progress: Progress) -> None:
        seen, remedy = words[0].format(self.path), words[1]
        place = "fetched_items", self.path.texts
        progress.report(Loss(LossKind.wrong_fetched_items, place, seen, remedy), self.policy)


def _has_same_id(embedded: Json, fetched: Json) -> bool | None:
    """None unless both have an id."""
    ids = [id_of(each) if isinstance(each, MAPPINGS) else None for each in (embedded, fetched)]
    return None if None in ids else bool(ids[0] == ids[1])


def _is_same_item(embedded: Json, fetched: Json) -> bool:
    if not (isinstance(embedded, MAPPINGS) and isinstance(fetched, MAPPINGS)):
        return bool(embedded == fetched)
    agrees = (value == fetched[key] for key, value in embedded.items() if key in fetched)
    return all(agrees) if (has_same_id := _has_same_id(embedded, fetched)) is None else has_same_id
