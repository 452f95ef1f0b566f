"""Testing whether a candidate gives the second page."""

from enum import Enum, auto

from ...runtime.support import Json
from ..api import Api, call_once
from ..endpoint import Endpoint
from ..exchange import Unreadable, refusal_of
from .candidate import Candidate
from .hints import Hints
from .paged_list import PagedList
from .walk import Ending, Walk


class Outcome(Enum):
    works = auto()
    # Nothing speaks against the candidate, but the API has only one page.
    one_page = auto()
    # The second request gave the first page again.
    no_effect = auto()
    fails = auto()


def try_out(api: Api, first: Hints, candidate: Candidate) -> Outcome:
    walk = Walk(api, first.paged, candidate, most_pages=2, is_trial=True)
    if len(walk.filled_pages) == 2:
        is_right = _is_new(walk.filled_pages[1], first, candidate)
        return (
            Outcome.works if is_right and _skips_nothing(api, first, candidate) else Outcome.fails
        )
    if walk.ending is Ending.repeat:
        return Outcome.no_effect
    # A sync with this candidate would fail on the same refusal.
    is_plausible = walk.ending is not Ending.refusal and (
        candidate.has_evidence or len(walk.pages) > 1
    )
    if is_plausible and not first.reason_to_expect_more() and _skips_nothing(api, first, candidate):
        return Outcome.one_page
    return Outcome.fails


def _is_new(second: Hints, first: Hints, candidate: Candidate) -> bool:
    """A number that is counted wrongly makes pages overlap. A token may repeat its own record."""
    known = set(first.paged.identities(first.items))
    repeats = sum(each in known for each in first.paged.identities(second.items))
    if candidate.start is not None and first.paged.id_keys:
        return not repeats
    return candidate.probe is None or 2 * repeats <= len(second.items)


def _skips_nothing(api: Api, first: Hints, candidate: Candidate) -> bool:
    if candidate.probe is None:
        return True
    items = trial_items(api, candidate.probe, first.paged) or []
    return set(first.paged.identities(first.items[-1:])) <= set(first.paged.identities(items))


def trial_items(api: Api, request: Endpoint, paged: PagedList) -> list[Json] | None:
    """The items that one trial call gives. None if the API refuses it."""
    response = call_once(api.caller, request, is_trial=True)
    try:
        return None if refusal_of(response.status) else Hints(api.exchange(response), paged).items
    except Unreadable:
        return None
