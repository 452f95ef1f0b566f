"""What every paginator of ours does between two pages of a slice."""

import zlib
from collections.abc import Collection

import requests

from ..conventions import SignKind
from ..decoding.faults import Digest
from ..losses import Loss, LossKind, PreviousPage, Role, open_slices
from ..page import page_of, report_last_page
from ..support import Json, adapter

# A token is a sign only where there is no paginator.
SIGNS_WITHOUT_TOKENS = (SignKind.flag, SignKind.link, SignKind.count)


def begin_slice(paginator: object) -> None:
    """Forgets a slice that this thread has left early, as after an error or a data feed's stop."""
    if state := open_slices().get(id(paginator)):
        state.end_paging()


class PageTurn:
    """A page that has been read, while the paginator decides whether another follows."""

    def __init__(self, paginator: object, response: requests.Response, token: Json) -> None:
        """`token` is the token that requested this page."""
        if token is None:
            begin_slice(paginator)
        self._key, self.response, self.page = id(paginator), response, page_of(response)
        if state := open_slices().get(self._key):
            self.page.join(state)
        self.state, self.previous = self.page.slice, self.page.slice.previous
        self._items_before = self.state.items_read

    @property
    def repeats_the_body(self) -> bool:
        if self.page.body.is_repeat or self.previous is None:
            return self.page.body.is_repeat
        if adapter.is_buffered(self.response):
            return has_same_body(self.previous.response, self.response)
        return self.page.body.digest is not None and (
            self.page.body.digest == digest_of(self.previous.response)
        )

    def count_items(self, count: int | None = None) -> None:
        """Without a count, the items are counted only if a total is to be checked."""
        page = self.page
        if count is None and page.counts and page.rules.total_path:
            count = page.items()
        self.state.note_items(count or 0)

    def says_more(self) -> bool:
        """Call it after `count_items`."""
        total, envelope = self.state.total, self.page.envelope
        if total is not None and self.state.items_read < total and envelope.length:
            return True
        return envelope.sign_of_more(self._items_before, SIGNS_WITHOUT_TOKENS) is not None

    def sign_on_previous_page(self, kinds: Collection[SignKind]) -> str | None:
        assert self.previous is not None
        page = page_of(self.previous.response)
        before = self._items_before - self.previous.size
        more = page.envelope.sign_of_more(before, kinds) if page.counts else None
        return more.sign if more else None

    def report_if_empty(self, was_promised_by_a_token: bool) -> None:
        """For a later page that has no bytes."""
        is_buffered = adapter.is_buffered(self.response)
        is_empty = not self.response.content if is_buffered else self.page.body.digest == (0, 0)
        if not (is_empty and self.previous and self.response.status_code == 200):
            return
        sign = None if was_promised_by_a_token else self.sign_on_previous_page(SIGNS_WITHOUT_TOKENS)
        kind = LossKind.later_page_is_empty
        seen = "The body of a page after the first was empty, though its status was 200."
        if sign or was_promised_by_a_token:
            kind = LossKind.promised_page_is_empty
            how = f"at {sign}" if sign else "with a token"
            seen += f" The page before said that there is more, {how}."
        self.page.report(Loss(kind, "empty body", seen, "Check the API, and run the sync again."))

    def go_on(self, page: PreviousPage) -> Json:
        """Returns the page's token."""
        rules = self.page.rules
        if rules.context.role is Role.other:
            page = page._replace(is_repeated_by=None)
        # A user's extractor has no lasting rules, and so its next page cannot find the slice.
        keys = (id(rules),) if rules.traits.sources else ()
        self.state.go_on(page, self._key, *keys)
        return page.token

    def end(self, kinds: Collection[SignKind] = ()) -> None:
        """`kinds` are the signs on this page that show pages left unread."""
        try:
            if self.page.rules.traits.sources:
                report_last_page(self.page, self._items_before, kinds)
        finally:
            self.state.end_paging()


def has_same_body(first: requests.Response, second: requests.Response) -> bool:
    """True for streamed bodies too, which only the decoder can tell apart."""
    if adapter.is_buffered(first) and adapter.is_buffered(second):
        return isinstance(first.content, bytes) and first.content == second.content
    return page_of(first).body.digest is not None


def digest_of(response: requests.Response) -> Digest | None:
    """None for a stream that a user's decoder has read."""
    if not adapter.is_buffered(response):
        return page_of(response).body.digest
    body = response.content
    return (len(body), zlib.crc32(body)) if isinstance(body, bytes) else None
