"""A paginator that may fit an API, and the usual ways to make one."""

from dataclasses import dataclass, replace

from ...runtime.support import Json, JsonObject
from ..endpoint import Endpoint, Parameter
from ..quoting import lookup, quoted, template
from .hints import Flag, Hints

# What the CDK calls the value that the paginator gave for this request. None on the first.
_TOKEN = "(next_page_token or {}).get('next_page_token')"


@dataclass(frozen=True)
class Candidate:
    # The likeliest candidate has the highest score.
    score: int
    # It completes the sentence "The API pages by ...".
    description: str
    # The request that the paginator adds its value to.
    endpoint: Endpoint
    strategy: JsonObject
    # The `page_token_option`. None when a template in the request takes the value.
    option: JsonObject | None
    # Jinja conditions of a CursorPagination. Paging ends on a page for which any of them is true.
    stops: tuple[str, ...] = ()
    # A request whose page must hold the last record of the first page. That shows that the second
    # page skips nothing. It is None where the API itself says what comes next.
    probe: Endpoint | None = None
    # Where the request takes the paging value. None for a link.
    place: Parameter | None = None
    # The first page's number or offset, for a paginator that counts on from there.
    start: int | None = None
    # The first page's link to the next, for a paginator that follows links.
    link: str | None = None
    # False when nothing in the request or the response points to this candidate.
    has_evidence: bool = True
    # A status with which the API refuses the page after its last.
    status_past_the_end: int | None = None

    @property
    def counts_items(self) -> bool:
        return bool(self.strategy["type"] != "CursorPagination")

    def paginator(self) -> JsonObject:
        stop = {"stop_condition": template(" or ".join(self.stops))} if self.stops else {}
        option = {"page_token_option": self.option} if self.option else {}
        return {"type": "DefaultPaginator", **option, "pagination_strategy": self.strategy | stop}

    def with_page_size(self, size: int) -> "Candidate":
        """A shorter page then ends the paging, which saves the request for an empty page."""
        return replace(self, strategy=self.strategy | {"page_size": size})


def cursor_strategy(value: str) -> JsonObject:
    return {"type": "CursorPagination", "cursor_value": value}


def stops_of(hints: Hints) -> tuple[str, ...]:
    """If some flags of the first page say "more", the others are about something else."""
    flags = [flag for flag in hints.flags if flag.says_more] or hints.flags
    return tuple(map(_says_no_more, flags[:1]))


def _says_no_more(flag: Flag) -> str:
    value = lookup("response", flag.keys)
    is_true = f"{value} | string | lower in ['true', '1']" if flag.is_text else value
    return f"not {is_true}" if flag.more else is_true


def sending(endpoint: Endpoint, place: Parameter) -> tuple[Endpoint, JsonObject | None]:
    """The request and the `page_token_option` that send a paginator's value in this place."""
    first_value = endpoint.values().get(place)
    if first_value in (None, ""):
        return endpoint.without(place), place.option()
    return endpoint.with_template(
        place, template(f"({_TOKEN} or {quoted(first_value)}) | tojson")
    ), None


def adding_to(endpoint: Endpoint, place: Parameter, start: Json) -> Endpoint:
    """The CDK counts an offset from 0. This request counts it from `start`."""
    return endpoint.with_template(place, template(f"({_TOKEN} or 0) + {start}"))
