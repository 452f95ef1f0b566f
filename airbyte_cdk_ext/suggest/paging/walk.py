"""Following one paginator from the first page, and noting why it ends."""

from collections import Counter
from enum import Enum, auto

import requests

from ...runtime.conventions import errors_in
from ..api import Api, EnoughPages, send_pages
from ..calls import MOST_BYTES, LeadsElsewhere
from ..exchange import Response, Unreadable, refusal_of
from ..lists.envelope import top_of
from .candidate import Candidate
from .hints import Hints
from .paged_list import PagedList

# An API that filters each page after cutting it may send a few empty pages between full ones.
_MOST_EMPTY_PAGES = 3


class Ending(Enum):
    # The paginator asked for no further page.
    last_page = auto()
    # There may be more pages, but the walk has as many as it wanted.
    enough = auto()
    # A response was an error.
    refusal = auto()
    # A page had only records that earlier pages had.
    repeat = auto()
    # The paginator went on and on, through pages without records.
    empty_pages = auto()


class Walk:
    """`most_pages` counts the pages that have records. A trial's calls are counted as trials."""

    def __init__(
        self, api: Api, paged: PagedList, candidate: Candidate, most_pages: int, is_trial: bool
    ) -> None:
        self._api, self._paged, self._candidate = api, paged, candidate
        self._most_pages, self._is_trial = most_pages, is_trial
        self._requests: Counter[str] = Counter()
        self._identities: set[str] = set()
        self._empty_pages = 0
        self.pages: list[Hints] = []
        self.ending = Ending.last_page
        # Of the response that ended the walk with a refusal.
        self.status, self.refusal = 0, ""
        fields = api.body_format.retriever_fields() | {"paginator": candidate.paginator()}
        send_pages(candidate.endpoint, fields, list(paged.path.texts), self._send)

    @property
    def filled_pages(self) -> list[Hints]:
        return [page for page in self.pages if page.items]

    @property
    def record_count(self) -> int:
        return len(self._identities)

    @property
    def starts_at_the_top(self) -> bool:
        """False when the user's request leaves out the start of the list."""
        return (self._candidate.start or 0) <= 1

    @property
    def ends_in_a_short_page(self) -> bool:
        return bool(self.pages) and len(self.pages[-1].items) < len(self.pages[0].items)

    def _send(self, request: requests.PreparedRequest) -> requests.Response:
        caller = self._api.caller
        is_past_the_end = self._candidate.counts_items and self.ends_in_a_short_page
        if is_past_the_end and not caller.trial_calls_left:
            raise self._end(Ending.last_page)
        if self._has_enough():
            raise self._end(Ending.last_page if is_past_the_end else Ending.enough)
        identity = caller.identity_of(request)
        repeat = self._requests[identity]
        self._requests[identity] += 1
        response = caller.response_to(request, repeat, self._is_trial or is_past_the_end)
        self._take(self._page_of(response), is_repeated_request=repeat > 0)
        return response.replayed()

    def _has_enough(self) -> bool:
        size = sum(len(page.exchange.response.body) for page in self.pages)
        is_too_large = size > MOST_BYTES and not self._is_trial
        # Empty pages count too in the end, or a job that is never done would be polled for ever.
        count = max(len(self.filled_pages), len(self.pages) - _MOST_EMPTY_PAGES)
        return is_too_large or count >= self._most_pages

    def _page_of(self, response: Response) -> Hints:
        self.status, self.refusal = response.status, refusal_of(response.status) or ""
        if self.refusal:
            raise self._end(Ending.refusal)
        try:
            page = Hints(self._api.exchange(response), self._paged)
        except Unreadable as error:
            self.refusal = str(error)
            raise self._end(Ending.refusal) from None
        top = top_of(page.exchange.document, self._paged.path.under_xml)
        if not page.items and (errors := errors_in(top)):
            self.refusal = f"The response reports an error{errors.quoted()}."
            raise self._end(Ending.refusal)
        return page

    def _take(self, page: Hints, is_repeated_request: bool) -> None:
        identities = set(self._paged.identities(page.items))
        if identities and identities <= self._identities:
            raise self._end(Ending.repeat)
        self._identities |= identities
        self.pages.append(page)
        endpoint = self._candidate.endpoint
        if self._candidate.place is None and any(map(endpoint.leads_elsewhere, page.link_texts())):
            raise LeadsElsewhere("The link to the next page")
        self._empty_pages = 0 if identities else self._empty_pages + 1
        most = 2 if is_repeated_request else _MOST_EMPTY_PAGES
        if self._empty_pages >= most and not any(flag.says_more for flag in page.flags):
            raise self._end(Ending.empty_pages)

    def _end(self, ending: Ending) -> EnoughPages:
        self.ending = ending
        return EnoughPages()
