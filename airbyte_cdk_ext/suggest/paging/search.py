"""Choosing the paginator, and reading the pages with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..api import Api
from ..calls import MOST_TRIAL_CALLS, LeadsElsewhere, OutOfTrialCalls
from ..doubt import Certainty, Choice
from ..endpoint import Endpoint, Parameter
from ..exchange import Exchange
from .candidate import Candidate
from .detectors import candidates_for
from .ending import doubts_about, fitted, is_whole, loop_error
from .hints import Hints
from .trial import Outcome, try_out
from .walk import Walk


@dataclass(frozen=True)
class PagesSeen:
    """The pages to learn from, and the way to them."""

    exchanges: list[Exchange]
    paginator: Choice[Candidate | None]
    # Whether the API has no other pages. None when that is not known.
    are_all: bool | None
    to_do: tuple[str, ...] = ()


def without_calls(first: Hints, endpoint: Endpoint, why_not_tried: str) -> PagesSeen:
    """`why_not_tried` completes the sentence "It was not tried, since ..."."""
    candidates, to_do = _candidates(first, endpoint)
    reason = first.reason_to_expect_more()
    best = next((each for each in candidates if each.has_evidence or reason), None)
    if best is None:
        return with_no_paginator(
            first, endpoint, f"Nothing was tried, since {why_not_tried}.", to_do
        )
    if best.link:
        choice: Choice[Candidate | None] = Choice(
            best, Certainty.certain, f"The API pages by {best.description}."
        )
    else:
        choice = _guess(best, why_not_tried)
    return PagesSeen([first.exchange], choice, False if reason or best.link else None, to_do)


def by_calling(api: Api, first: Hints, endpoint: Endpoint, most_pages: int) -> PagesSeen:
    candidates, to_do = _candidates(first, endpoint)
    if endpoint.body is not None and not _shows_paging(first, candidates):
        return without_calls(first, endpoint, "a POST whose response shows no paging is sent once")
    outcomes: list[tuple[Candidate, Outcome]] = []
    try:
        for candidate in _worth_trying(candidates, first, outcomes):
            try:
                outcomes.append((candidate, try_out(api, first, candidate)))
                if outcomes[-1][1] is Outcome.works:
                    return _walked(api, first, candidate, most_pages, to_do)
            except LeadsElsewhere as error:
                to_do = tuple(dict.fromkeys((*to_do, str(error))))
    except OutOfTrialCalls:
        pass
    return _when_none_works(api, first, endpoint, outcomes, to_do)


def with_no_paginator(
    first: Hints, endpoint: Endpoint, why: str, to_do: tuple[str, ...] = ()
) -> PagesSeen:
    """`why` is a sentence that says what was tried."""
    if reason := first.reason_to_expect_more():
        hint = " The query must give a variable to `after:`." if endpoint.graphql_query else ""
        remark = f"Add a paginator: {reason}, and a sync would read only the first. {why}{hint}"
        return PagesSeen([first.exchange], Choice(None, Certainty.guess, remark), False, to_do)
    if _says_it_is_all(first):
        remark = (
            "Add a paginator before the list outgrows one page. None is written, since the "
            "response says that it has no more pages."
        )
        return PagesSeen([first.exchange], Choice(None, Certainty.guess, remark), True, to_do)
    remark = (
        f"No paginator is written, since the response shows no paging. {why} Add one if the API "
        "has pages."
    )
    return PagesSeen([first.exchange], Choice(None, Certainty.guess, remark), None, to_do)


def _candidates(first: Hints, endpoint: Endpoint) -> tuple[list[Candidate], tuple[str, ...]]:
    """Those that may be used, and what to say of a link that may not."""
    usable, to_do, given = [], [], endpoint.values()
    for candidate in candidates_for(first, endpoint):
        if candidate.link and endpoint.leads_elsewhere(candidate.link):
            to_do = [str(LeadsElsewhere("The link to the next page"))]
        elif not _is_declared(candidate.place, endpoint):
            continue
        # A parameter that the user gave, such as `start` with a time, has another meaning.
        elif candidate.has_evidence or not (first.paged.is_one_record or candidate.place in given):
            usable.append(candidate)
    return usable, tuple(to_do)


def _is_declared(place: Parameter | None, endpoint: Endpoint) -> bool:
    """A GraphQL query takes only its own variables."""
    if endpoint.graphql_query is None or place is None:
        return True
    return not set(re.findall(r"\$(\w+)", endpoint.graphql_query)).isdisjoint(place.keys[1:2])


def _shows_paging(first: Hints, candidates: list[Candidate]) -> bool:
    has_token = any(each.has_evidence and each.start is None for each in candidates)
    return bool(has_token or first.reason_to_expect_more() or first.page or first.offset)


def _says_it_is_all(first: Hints) -> bool:
    is_counted = first.total == len(first.items)
    return not first.reason_to_expect_more() and (bool(first.flags) or is_counted)


def _worth_trying(
    candidates: list[Candidate], first: Hints, outcomes: list[tuple[Candidate, Outcome]]
) -> Iterator[Candidate]:
    """It reads `outcomes` as they grow, to spend no trial call on what is known already."""
    for candidate in candidates:
        ignored = (
            each.place
            for each, outcome in outcomes
            if outcome is Outcome.no_effect and each.start is not None
        )
        is_one_page = _says_it_is_all(first) or any(
            o is Outcome.one_page and c.counts_items for c, o in outcomes
        )
        if candidate.has_evidence or not (is_one_page or candidate.place in ignored):
            yield candidate


def _walked(
    api: Api, first: Hints, candidate: Candidate, most_pages: int, to_do: tuple[str, ...]
) -> PagesSeen:
    walk = Walk(api, first.paged, candidate, most_pages, is_trial=False)
    candidate = fitted(candidate, walk)
    remark = f"The API pages by {candidate.description}. This was tested."
    # With a page_size, a sync does not ask for the empty page that follows a short one.
    pages = walk.filled_pages if "page_size" in candidate.strategy else walk.pages
    return PagesSeen(
        exchanges=[page.exchange for page in pages],
        paginator=Choice(candidate, Certainty.tested, remark),
        are_all=is_whole(walk),
        to_do=(*to_do, *doubts_about(candidate, walk)),
    )


def _when_none_works(
    api: Api,
    first: Hints,
    endpoint: Endpoint,
    outcomes: list[tuple[Candidate, Outcome]],
    to_do: tuple[str, ...],
) -> PagesSeen:
    if looping := [
        each for each, outcome in outcomes if each.link and outcome is Outcome.no_effect
    ]:
        raise loop_error(looping[0], 2)
    plausible = [each for each, outcome in outcomes if outcome is Outcome.one_page]
    # A wrong guess of a token or a link makes a sync warn or fail. A wrong number may loop.
    safe = [each for each in plausible if not each.counts_items]
    if plausible:
        best = safe[0] if safe else plausible[0].with_page_size(len(first.items))
        guess = _guess(best, "the API has only one page today")
        return PagesSeen([first.exchange], guess, are_all=True, to_do=to_do)
    tried = ", ".join(
        dict.fromkeys(".".join(each.place.keys) for each, _ in outcomes if each.place)
    )
    limit = (
        f" suggest makes {MOST_TRIAL_CALLS} trial calls at most."
        if not api.caller.trial_calls_left
        else ""
    )
    why = f"These gave no second page: {tried}.{limit}" if tried else "There was nothing to try."
    return with_no_paginator(first, endpoint, why, to_do)


def _guess(candidate: Candidate, why_not_tried: str) -> Choice[Candidate | None]:
    return Choice(
        candidate,
        Certainty.guess,
        f"Check the paginator. It was not tried, since {why_not_tried}. It takes the API to page "
        f"by {candidate.description}.",
    )
