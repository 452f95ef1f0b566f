"""Step 2: testing the paginators, and reading the pages with the one that works.

A sample proves what works, and never where the data ends.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

import requests

from ..runtime.conventions import SignKind, errors_in, sign_of_more
from . import calls, paginators
from .calls import Caller, EnoughPages, LeadsElsewhere, NoAnswer, OutOfTrialCalls
from .envelope import top_of
from .page_hints import OFFSET_NAME, PAGE_NAME, Hint, Hints, PagedList
from .paginators import Candidate
from .request import Parameter, Request
from .responses import BodyFormat, CannotSuggest, Response, Unreadable, refusal_of
from .writing import Certainty, Choice, are_plain, as_jinja, filled, lookup, template

# An API that filters each page after cutting it may send empty pages between full ones.
_MOST_EMPTY_PAGES = 20
_LONG_REFUSAL = 300
_STATUSES_PAST_THE_END = (400, 404, 416, 422)
_SENT_ONCE = "a POST whose response shows no paging is sent once"
Paginator = Choice[Candidate | None]


@dataclass(frozen=True)
class Pages:
    """The pages to learn from, and the way to them."""

    request: Request
    seen: list[Hints]
    paginator: Paginator
    # Whether the API has no other pages. None when that is not known.
    are_all: bool | None
    to_do: tuple[str, ...] = ()
    # A condition on a response that shows records which the manifest cannot reach.
    fails_if: str | None = None

    @property
    def total(self) -> Hint | None:
        """A count of all the records, against which a sync can check itself."""
        total = self.seen[0].total
        distinct = {each for page in self.seen for each in page.identities}
        counts = (page.total.value for page in self.seen if page.total)
        is_a_path = total and total.is_in_body and are_plain(total.keys)
        # On one page, a total may be that of the page. A paginator must not end at such a total.
        if self.paginator.value and len(self.seen) == 1 and total and total.value <= len(distinct):
            return None
        return total if is_a_path and max(counts) >= len(distinct) else None


class Ending(Enum):
    # The paginator asked for no further page.
    last_page = auto()
    # There may be more pages, but the walk has as many as it wanted.
    enough = auto()
    refusal = auto()
    # A page had only records that earlier pages had.
    repeat = auto()
    # A page had no records and no new token.
    same_token = auto()
    # The paginator went on and on, through pages without records.
    empty_pages = auto()


@dataclass(frozen=True)
class Api:
    caller: Caller
    body_format: BodyFormat
    paged: PagedList

    def page(self, response: Response) -> Hints:
        """Raises Unreadable for a response that is an error."""
        if refusal := refusal_of(response.status):
            raise Unreadable(refusal)
        page = Hints(self.body_format.decoded(response), self.paged)
        top = top_of(page.response.document, self.paged.path.under_xml)
        if not page.items and (errors := errors_in(top)):
            raise Unreadable(f"The response reports an error{errors.quoted()}.")
        return page

    def identities(self, request: Request, repeat: int = 0) -> list[str]:
        """Of the records that one trial call gives."""
        with suppress(Unreadable):
            return self.page(self.caller.call(request, repeat=repeat)).identities
        return []

    def first_number(self, request: Request, place: Parameter) -> int:
        """0 or 1. When in doubt it is 0, which may repeat a page but cannot skip one."""
        with suppress(OutOfTrialCalls):
            one = self.identities(request.with_value(place, 1))
            with suppress(NoAnswer):
                if (zero := self.identities(request.with_value(place, 0))) in ([], one):
                    return int(bool(one))
                if zero == self.identities(request.with_value(place, None)):
                    return 0
            # Asked again, since a new record may have moved the records meanwhile.
            one, usual = (self.identities(request.with_value(place, n), 1) for n in (1, None))
            return int(one == usual)
        return 0


class Walk:
    """Follows one paginator from its first page, and notes why it ends."""

    def __init__(
        self, api: Api, candidate: Candidate, is_enough: Callable[["Walk"], object], is_trial: bool
    ) -> None:
        self._api, self._candidate, self._is_enough = api, candidate, is_enough
        self._requests: Counter[str] = Counter()
        self.pages: list[Hints] = []
        # The pages that had new records.
        self.filled: list[Hints] = []
        self.identities: set[str] = set()
        self.ending, self._is_trial, self._was_known = Ending.last_page, is_trial, False
        # The response that ended the walk with an error, and what to say of that response.
        self.refused: Response | None = None
        self.refusal, self.status = "", 0
        paginator = filled(paginator=candidate.strategy and candidate.paginator())
        fields = api.body_format.retriever_fields() | paginator
        api.caller.send_pages(candidate.request, fields, list(api.paged.path.texts), self._send)

    def _send(self, request: requests.PreparedRequest) -> requests.Response:
        identity, caller = calls.identity_of(request), self._api.caller
        if self._requests[identity] and not self.pages[-1].items:
            raise self._end(Ending.same_token)
        size = sum(len(page.response.body) for page in self.pages)
        if self._is_enough(self) or (size > calls.MOST_BYTES and not self._is_trial):
            raise self._end(Ending.enough)
        total = self.pages[0].total if self.pages else None
        most = 2 if total and _count_of(self.pages) >= total.value else _MOST_EMPTY_PAGES
        if sum(not page.items for page in self.pages[-most:]) == most:
            raise self._end(Ending.empty_pages)
        is_trial = self._is_trial and all(page.items for page in self.pages[1:])
        response = caller.response_to(request, self._requests[identity], is_trial)
        self._requests[identity] += 1
        try:
            page = self._api.page(response)
        except Unreadable as error:
            self.refused, self.refusal, self.status = response, str(error), response.status
            raise self._end(Ending.refusal) from None
        self._take(page)
        links = () if self._candidate.place else filter(None, (e.value for e in page.links()))
        if any(map(self._candidate.request.leads_elsewhere, links)):
            raise LeadsElsewhere("The link to the next page")
        return response.replayed()

    def _take(self, page: Hints) -> None:
        is_known = bool(page.items) and self.identities.issuperset(page.identities)
        # A count from 0 may get the first page twice. A sync then goes on to page 2.
        is_page_1 = (self._candidate.start, len(self._requests)) == (0, 2)
        if is_page_1 and not self._candidate.is_offset and _holds_the_first(self.pages[0], page):
            return
        # New records may push a few known ones onto a short page of their own.
        is_same = any(page.identities == each.identities for each in self.pages)
        if is_known and (is_same or self._was_known):
            raise self._end(Ending.repeat)
        self._was_known = is_known
        self.identities.update(page.identities)
        self.pages.append(page)
        self.filled += [page] if page.items and not is_known else []

    def _end(self, ending: Ending) -> EnoughPages:
        self.ending = ending
        return EnoughPages()


def untested_pages(first: Hints, request: Request, body_format: BodyFormat, why: str) -> Pages:
    """`why` completes the sentence "It was not tried, since ..."."""
    candidates, to_do = _usable(first, request, body_format, ())
    more = first.more()
    best = next((each for each in candidates if each.has_evidence or more), None)
    if best is None or request.is_mutation:
        return _without_paginator(first, request, f"Nothing was tried, since {why}.", to_do)
    certain = Paginator(best, Certainty.certain, f"The API pages by {best.description}.")
    choice = certain if best.link else guessed(best, why)
    return Pages(request, [first], choice, False if more else None, to_do)


def tested_pages(
    api: Api, first: Hints, request: Request, most_pages: int, declared: Sequence[str]
) -> Pages:
    candidates, to_do = _usable(first, request, api.body_format, declared)
    points_on = any(each.hint and each.hint.value for each in candidates)
    has_echo = any(first.numbers(PAGE_NAME)) or any(first.numbers(OFFSET_NAME))
    shows_paging = points_on or has_echo or first.more() or _is_full(first, request)
    if request.body is not None and not shows_paging:
        return untested_pages(first, request, api.body_format, _SENT_ONCE)
    if (given := paginators.given_counter(request)) and given[1]:
        request = request.with_value(given[0], api.first_number(request, given[0]))
        first = api.page(api.caller.call(request, is_trial=False))
        candidates, to_do = _usable(first, request, api.body_format, declared)
    search = _Search(api, first, request, most_pages)
    best = search.best_among(candidates) or _without_paginator(first, request, search.tried(), ())
    return replace(best, to_do=tuple(dict.fromkeys((*to_do, *search.to_do, *best.to_do))))


class _Search:
    def __init__(self, api: Api, first: Hints, request: Request, most_pages: int) -> None:
        self._api, self._first, self._request, self._most_pages = api, first, request, most_pages
        self._tried: list[Candidate] = []
        self.to_do: list[str] = []

    def best_among(self, candidates: list[Candidate]) -> Pages | None:
        """A candidate that ends before the API's own count gives way to the next."""
        found: list[Pages] = []
        failures: list[CannotSuggest] = []
        for candidate in candidates:
            if found and not found[0].to_do and not candidate.has_evidence:
                break
            try:
                found += filter(None, [pages := self._pages_with(candidate)])
                self._tried.append(candidate)
                if pages and pages.paginator.certainty is Certainty.tested and not pages.to_do:
                    return pages
            except LeadsElsewhere as error:
                self.to_do.append(str(error))
            except CannotSuggest as error:
                failures.append(error)
            except OutOfTrialCalls:
                break
        best = max(found, key=lambda each: _count_of(each.seen), default=None)
        if failures and (best is None or len(best.seen) == 1):
            raise failures[0]
        return best

    def tried(self) -> str:
        names = dict.fromkeys(".".join(each.place.keys) for each in self._tried if each.place)
        return f"These gave no second page: {', '.join(names)}." if names else "Nothing was tried."

    def _pages_with(self, candidate: Candidate) -> Pages | None:
        first = self._first
        trial = self._two_pages(candidate)
        if candidate.start is not None and (recounted := self._recounted(candidate, trial)):
            candidate, trial = recounted, self._two_pages(recounted)
        if trial.ending is Ending.repeat and candidate.link:
            raise _loop(candidate, trial)
        if _goes_on(trial):
            return self._walked(candidate) if self._skips_nothing(candidate) else None
        is_taken = len(trial.pages) > 1 or trial.status in (404, 416)
        is_open = candidate.has_evidence and trial.ending is Ending.last_page
        if len(trial.filled) > 1 or not (is_taken or is_open) or not self._skips_nothing(candidate):
            return None
        # An API may take an unknown parameter for a filter, and so give nothing for any value.
        if candidate.probe and not (candidate.has_evidence or first.items[1:]):
            return None
        at_start = candidate.place and self._request.with_value(candidate.place, candidate.start)
        if at_start and candidate.start is not None and not self._api.identities(at_start):
            return None
        # The API has one page. A token that leads to no records is no reason to expect more.
        if first.more(heeds_pointers=not (is_taken and candidate.hint)):
            return None
        choice = guessed(self._with_its_end(candidate, trial), "the API has only one page today")
        return Pages(self._request, [first], choice, are_all=True)

    def _two_pages(self, candidate: Candidate) -> Walk:
        wanted = 2 if self._first.items else 1
        return Walk(self._api, candidate, lambda walk: len(walk.filled) >= wanted, is_trial=True)

    def _recounted(self, candidate: Candidate, trial: Walk) -> Candidate | None:
        """Counting from the API's true first page, if the API takes the number at all."""
        place, first = candidate.place, self._first
        assert place
        is_ignored = trial.ending is Ending.repeat or (trial.filled[1:] and not _goes_on(trial))
        if place in self._request.values() or not trial.pages or is_ignored:
            return None
        overlaps = trial.filled[1:] and trial.filled[1].identities[0] == first.identities[-1]
        if candidate.is_offset and not overlaps:
            return None
        is_unknown = trial.status not in (0, 404, 416)
        if is_unknown and not self._api.identities(self._request.with_value(place, 1)):
            return None
        start, score = self._api.first_number(self._request, place), candidate.score
        return paginators.counting(score, place, start, candidate.is_offset, self._request)

    def _skips_nothing(self, candidate: Candidate) -> bool:
        probe, known = candidate.probe, self._first.identities
        if candidate.is_offset and candidate.place and known:
            position = (candidate.start or 0) + len(known) - 1
            probe = self._request.with_value(candidate.place, position)
        return probe is None or known[-1] in self._api.identities(probe)

    def _walked(self, candidate: Candidate) -> Pages:
        most, api = self._most_pages, self._api
        walk = Walk(api, candidate, lambda walk: len(walk.filled) >= most, is_trial=False)
        is_counted = candidate.start is not None
        if walk.ending is Ending.repeat and not is_counted:
            raise _loop(candidate, walk)
        if walk.refusal and not (is_counted and walk.status in _STATUSES_PAST_THE_END):
            raise CannotSuggest(f"Page {len(walk.pages) + 1} cannot be read. {walk.refusal}")
        candidate = self._with_its_end(candidate, walk)
        remark = f"The API pages by {candidate.description}. This was tested."
        choice = Paginator(candidate, Certainty.tested, remark)
        pages = Pages(self._request, walk.pages, choice, walk.ending is not Ending.enough)
        if walk.refusal and not candidate.past_the_end and "cursor_value" not in candidate.strategy:
            doubt = f"Give the paginator an end: a sync fails at the last page. {walk.refusal}"
            return replace(pages, to_do=(doubt,))
        return _failing_if_short(pages) if pages.are_all else pages

    def _with_its_end(self, candidate: Candidate, walk: Walk) -> Candidate:
        """Made to end as the API does."""
        first = walk.pages[0]
        if walk.ending is Ending.same_token and candidate.hint and candidate.place:
            return paginators.until_the_token_repeats(candidate, first)
        if walk.ending is Ending.empty_pages and candidate.start is None:
            if not (first.total and first.total.is_in_body):
                raise CannotSuggest(
                    f"The API pages by {candidate.description}, but it still goes on after "
                    f"{_MOST_EMPTY_PAGES} empty pages. If an empty page is the end, suggest from a "
                    "saved response, and add that to the paginator's stop_condition."
                )
            # The total then shows a sync whether an empty page was the end.
            is_empty = f"not {lookup('response', first.paged.keys)}"
            return replace(candidate, stops=(*candidate.stops, is_empty))
        with suppress(OutOfTrialCalls):
            return candidate if candidate.start is None else self._before_a_refusal(candidate, walk)
        return candidate

    def _before_a_refusal(self, candidate: Candidate, walk: Walk) -> Candidate:
        """For a paginator that counts. Some APIs refuse the page after their last."""
        assert candidate.place
        api, first, status = self._api, walk.pages[0], walk.status
        if walk.ending is Ending.enough and not first.flag:
            with suppress(NoAnswer):
                status = api.caller.call(self._request.with_value(candidate.place, 10**6)).status
        if status not in _STATUSES_PAST_THE_END:
            return candidate
        if end := next(self._ends(candidate, first), None):
            return paginators.counting_until(candidate, first, self._request, end)
        if status in (404, 416):
            return replace(candidate, past_the_end={"http_codes": [status]})
        # Status 400 may also be a limit on paging. So only the very words seen at the end count.
        body = None
        with suppress(Unreadable):
            body = walk.refused and api.body_format.decoded(walk.refused).document
        if type(body) is not dict or not api.body_format.is_json or len(str(body)) >= _LONG_REFUSAL:
            return candidate
        is_that = template(f"response == {as_jinja(body)}")
        return replace(candidate, past_the_end={"predicate": is_that})

    def _ends(self, candidate: Candidate, first: Hints) -> Iterator[str]:
        """Conditions on which the next page or offset lies past the end."""
        number = f"({paginators.next_number(candidate, first)})"
        total, pages, place = first.total, first.total_pages, candidate.place
        if not (self._api.body_format.is_json and place):
            return
        if first.flag:
            yield first.flag[0].says(False)
        if total and total.is_in_body:
            # A sync checks the total too, so it notices if the pages have become shorter.
            size = "" if candidate.is_offset else f" * {len(first.items)}"
            yield f"({number} - {candidate.start}){size} >= {total.expression} | int(10 ** 15)"
        for shift in (0, 1) if pages and not candidate.is_offset else ():
            assert pages
            last, after = (self._request.with_value(place, pages.value - shift + n) for n in (0, 1))
            if self._api.identities(last) and not self._api.identities(after):
                yield f"{number} + {shift} > {pages.expression} | int(10 ** 15)"


def _count_of(pages: list[Hints]) -> int:
    return sum(len(page.items) for page in pages)


def _failing_if_short(pages: Pages) -> Pages:
    """For pages that a paginator has read to its end."""
    first, last, count = pages.seen[0], pages.seen[-1], _count_of(pages.seen)

    def short(why: str, fails_if: str | None = "true") -> Pages:
        doubt = f"Check the paginator: it ended after {count} records, but {why}. A sync fails."
        return replace(pages, are_all=False, to_do=(doubt,), fails_if=fails_if)

    # The smallest total, since records may have been added meanwhile.
    totals = (page.total for page in pages.seen if page.total)
    total = min(totals, key=lambda each: each.value, default=None)
    if total and total.value > count:
        why, condition = total.exceeds(count)
        return short(why, None if pages.total else condition)
    if last.items and last.flag and last.flag[1]:
        return short(f"{last.flag[0].name} says that there is more")
    is_by_token = pages.paginator.value and pages.paginator.value.start is None
    page_count = first.total_pages if is_by_token and not total else None
    if page_count and page_count.value > len(pages.seen):
        return short(f"{page_count.name} counts more pages")
    return pages


def _goes_on(trial: Walk) -> bool:
    """New records may push known ones onto the second page. But not the very first record."""
    if len(trial.filled) < 2:
        return bool(trial.filled) and trial.filled[0] is not trial.pages[0]
    return not _holds_the_first(*trial.filled[:2])


def _holds_the_first(first: Hints, second: Hints) -> bool:
    return not set(first.identities[:1]).isdisjoint(second.identities)


def _is_full(first: Hints, request: Request) -> bool:
    says_it_is_all = first.total or first.flag or first.total_pages
    return not says_it_is_all and paginators.given_size(first, request) == len(first.items)


def _usable(
    first: Hints, request: Request, body_format: BodyFormat, declared: Sequence[str]
) -> tuple[list[Candidate], tuple[str, ...]]:
    """The candidates that may be used, and what to say of a link that may not."""
    usable, to_do = [], []
    for candidate in paginators.candidates_for(first, request, declared):
        if candidate.link and request.leads_elsewhere(candidate.link):
            to_do = [str(LeadsElsewhere("The link to the next page"))]
        elif candidate.has_evidence or not first.paged.is_one_record:
            usable += [candidate] if body_format.can_page(candidate.paginator()) else []
    return usable, tuple(to_do)


def _without_paginator(first: Hints, request: Request, why: str, to_do: tuple[str, ...]) -> Pages:
    length, more = len(first.items), first.more()
    if not more and _is_full(first, request):
        items = lookup("response", first.paged.keys)
        more = "the page is as long as its limit", f"({items} or []) | length >= {length}"
    is_all = None if more or not (first.flag or first.total) else True
    remark = f"Add a paginator if the API has pages. The response shows no paging. {why}"
    if more:
        hint = " The query must give a variable to `after:`." if request.graphql_query else ""
        remark = f"Add a paginator: {more[0]}. Until then, a sync fails. {why}{hint}"
    elif is_all:
        remark = "Add a paginator before the list outgrows one page. The response says it is all."
    pages = Pages(request, [first], Choice(None, Certainty.guess, remark), is_all, to_do)
    if not more:
        # A flag that a sync does not know will show when the list has outgrown its page.
        flag = None if any(sign.kind is SignKind.flag for sign in first.signs) else first.flag
        return replace(pages, fails_if=flag[0].says(True)) if flag else pages
    is_noticed = sign_of_more(first.signs) or (pages.total and pages.total.value > length)
    return replace(pages, are_all=False, fails_if=None if is_noticed else more[1])


def guessed(candidate: Candidate, why_not_tried: str) -> Paginator:
    remark = f"Check the paginator. It was not tried, since {why_not_tried}. It takes the API"
    return Choice(candidate, Certainty.guess, f"{remark} to page by {candidate.description}.")


def _loop(candidate: Candidate, walk: Walk) -> CannotSuggest:
    return CannotSuggest(
        f"The pages go in a loop: page {len(walk.pages) + 1} has only records that earlier pages "
        f"had. The API pages by {candidate.description}. Check the request, or save one response "
        "and suggest from that."
    )
