"""Making a paginator end where its API's pages end, from a walk through them."""

from collections.abc import Iterator
from dataclasses import replace

from ..exchange import CannotSuggest
from ..quoting import lookup
from .candidate import Candidate
from .hints import Hints
from .walk import Ending, Walk

# An API may refuse the page after its last with one of these.
STATUSES_PAST_THE_END = (400, 404, 416, 422)


class PagesLoop(CannotSuggest):
    pass


def loop_error(candidate: Candidate, page_number: int) -> PagesLoop:
    return PagesLoop(
        f"The pages go in a loop: page {page_number} has only records that earlier pages had. The "
        f"API pages by {candidate.description}. A sync would repeat records or never end, so no "
        "manifest is written. Check the request, or save one response and suggest from that."
    )


def fitted(candidate: Candidate, walk: Walk) -> Candidate:
    """Raises CannotSuggest if a sync could not reach the end either."""
    is_counted_too_far = candidate.counts_items and not _expects_more(walk)
    if walk.ending is Ending.repeat and not is_counted_too_far:
        raise loop_error(candidate, len(walk.pages) + 1)
    if walk.ending is Ending.refusal:
        if not (is_counted_too_far and walk.status in STATUSES_PAST_THE_END):
            raise CannotSuggest(f"Page {len(walk.pages) + 1} cannot be read. {walk.refusal}")
        if not walk.ends_in_a_short_page:
            candidate = replace(candidate, status_past_the_end=walk.status)
    if walk.ending is Ending.empty_pages:
        is_empty = f"not {lookup('response', walk.pages[0].paged.keys)}"
        return replace(candidate, stops=(*candidate.stops, is_empty))
    lengths = [len(page.items) for page in walk.filled_pages]
    # If a page in the middle is short, only an empty page shows the end.
    if candidate.counts_items and set(lengths[:-1]) <= {lengths[0]}:
        return candidate.with_page_size(lengths[0])
    return candidate


def doubts_about(candidate: Candidate, walk: Walk) -> Iterator[str]:
    """What the user must check, though the paginator works."""
    if walk.ending is Ending.refusal:
        yield (
            f"The API refuses the page after its last with status {walk.status}, and a sync asks "
            "for that page whenever the last page is full. "
            + (
                "The error_handler takes this status for the end. Check that it means nothing else."
                if candidate.status_past_the_end
                else "That sync will fail, unless an error_handler ignores the status."
            )
        )
    if walk.ending is Ending.repeat:
        yield (
            "Past its last page, the API repeats an earlier page. So a sync would never end when "
            "the last page is full. If the response shows which page is the last, use a "
            "CursorPagination with a stop_condition."
        )
    if walk.ending is not Ending.enough and (reason := _expects_more(walk)):
        yield f"Check the paginator: it ended after {walk.record_count} records, but {reason}."
    if not walk.starts_at_the_top:
        yield (
            f"The request starts at {candidate.start} in {candidate.place}. Nothing before that "
            "is read."
        )


def is_whole(walk: Walk) -> bool:
    return walk.ending is not Ending.enough and not _expects_more(walk)


def _expects_more(walk: Walk) -> str | None:
    last: Hints = walk.pages[-1]
    if last.items and (sign := last.sign_of_more()):
        return f"{sign} on the last page says that there are more"
    total, count = walk.pages[0].total or 0, sum(len(page.items) for page in walk.pages)
    return f"the response counts {total}" if total > count and walk.starts_at_the_top else None
