"""Requesters and retrievers that share their responses."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from airbyte_cdk.sources.streams.http import HttpClient
from airbyte_cdk.sources.types import StreamSlice

from ...runtime import adapter
from ...runtime.losses import Role, SliceState, iterate_with
from ...runtime.values import Json
from .. import versions
from ..stream_facts import StreamFacts
from .childless import ChildlessParents
from .client import SharingClient, current_shared_read
from .definitions import has_sharing_mark, identity_of
from .series import Participant, SharedRead, SharedResponses


def sharing_requester(requester: Any, model: Any) -> Any:
    """A copy that can share, if the model has `share_responses`. Otherwise the requester itself.

    The copy shares only inside a `sharing_retriever`. So the requesters of an async job, or of a
    login, always make their own calls.
    """
    client = getattr(requester, "_http_client", None)
    if not has_sharing_mark(model) or type(client) is not HttpClient or requester.stream_response:
        return requester
    group = identity_of(model.authenticator, model.error_handler)
    return adapter.copy_with(
        requester, _http_client=adapter.recast(client, SharingClient, group=group)
    )


def sharing_retriever(
    retriever: Any, model: Any, stream: str | None, facts: StreamFacts, shared: SharedResponses
) -> Any:
    """A copy that shares, if its requester can. Otherwise the retriever itself."""
    client = getattr(getattr(retriever, "requester", None), "_http_client", None)
    if not stream or not isinstance(client, SharingClient):
        return retriever
    participant = Participant(
        stream=stream,
        group=client.group,
        paging=identity_of(getattr(model, "paginator", None), facts.is_data_feed),
        is_incremental=facts.is_incremental,
        reads_clock=facts.reads_clock,
    )
    shared.enrol(participant)
    return adapter.with_mixin(
        versions.reading_whole_slices(retriever),
        _SharingRetriever,
        _shared=shared,
        _participant=participant,
    )


class _SharingRetriever:
    """A mixin that comes before a retriever's own class.

    It marks where each slice begins and ends.
    """

    requester: Any
    _shared: SharedResponses
    _participant: Participant

    def read_records(
        self, records_schema: Mapping[str, Json], stream_slice: StreamSlice | None = None
    ) -> Iterator[Json]:
        stock: Any = super()
        start = partial(stock.read_records, records_schema, stream_slice)
        childless = ChildlessParents.of(getattr(self, "record_selector", None), stream_slice)
        state = SliceState(Role.stream, on_childless_parent=childless.add if childless else None)
        if childless:
            start = partial(state.run, start)
        shared_read, is_whole = SharedRead(self._shared, self._participant), False
        try:
            current = self.requester._http_client, shared_read
            yield from iterate_with(current_shared_read, current, start)
            is_whole = True
        finally:
            shared_read.close(has_read_every_page=is_whole)
        if childless and state.gap is None and not shared_read.last_call_failed:
            childless.move_cursor()
