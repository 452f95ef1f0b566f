"""From a first page to the paginators that may fit. A new convention is one more function.

A paginator ends as its convention says, and never by what the sampled pages happened to do.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..runtime.conventions import as_count, plain_key
from ..runtime.paths import follow
from ..runtime.values import Json, JsonObject
from .envelope import looks_like_graphql
from .page_hints import NO_TOKEN, OFFSET_NAME, PAGE_NAME, SIZE_NAME, Hint, Hints, is_named
from .request import PAGE_TOKEN, Parameter, Request
from .words import words_of
from .writing import Expression, filled, lookup, quoted, survives_rendering, template

_TOKEN_PARAMETER = re.compile(r"cursor|token|after|marker|continu|bookmark")
_USUAL_TOKEN_NAMES = ("cursor", "after", "page_token")
_RARER_TOKEN_NAMES = ("pageToken", "start_cursor", "starting_after", "page[after]", "offset")
# By the name of a page's size: the names of the number and of the offset that go with it.
_PARTNERS = {
    "$top": (None, "$skip"),
    "_limit": ("_page", "_start"),
    "page[size]": ("page[number]", None),
    "page[limit]": (None, "page[offset]"),
    "pageSize": ("pageNumber", None),
    "maxResults": (None, "startAt"),
    "take": (None, "skip"),
    "limit": (None, "offset"),
}


@dataclass(frozen=True)
class Candidate:
    # The likeliest candidate has the highest score. Under 50, nothing points to the candidate.
    score: int
    # It completes the sentence "The API pages by ...".
    description: str
    # The request that the paginator adds its value to.
    request: Request
    strategy: JsonObject
    # The `page_token_option`. None when a template in the request takes the value.
    option: JsonObject | None
    # Jinja conditions of a CursorPagination. Paging ends on a page for which any of them is true.
    stops: tuple[str, ...] = ()
    # Where the request takes the paging value. None for a link.
    place: Parameter | None = None
    # The link or the token on the first page.
    hint: Hint | None = None
    # A request whose page must hold the last record of the first page. That shows that the second
    # page skips nothing. It is None where the API itself says what comes next.
    probe: Request | None = None
    # For a paginator that counts: whether it counts records and not pages, and its first value.
    is_offset: bool = False
    start: int | None = None
    # The fields of an HttpResponseFilter that knows the API's refusal of the page after its last.
    past_the_end: JsonObject | None = None

    @property
    def has_evidence(self) -> bool:
        return self.score >= 50

    @property
    def link(self) -> str | None:
        return self.hint.value if self.hint and not self.place else None

    def paginator(self) -> JsonObject:
        stop = filled(stop_condition=self.stops and template(" or ".join(self.stops)))
        option = filled(page_token_option=self.option)
        return {"type": "DefaultPaginator", **option, "pagination_strategy": self.strategy | stop}


def candidates_for(hints: Hints, request: Request, declared: Sequence[str] = ()) -> list[Candidate]:
    """The likeliest first. `declared` are the names of parameters that the endpoint takes."""
    rules = _links, _relay, _tokens, _counters, _last_id
    found = (each for rule in rules for each in rule(hints, request, declared))
    distinct: dict[str, Candidate] = {}
    for each in sorted(found, key=lambda candidate: -candidate.score):
        distinct.setdefault(str((each.paginator(), each.place)), each)
    return [each for each in distinct.values() if _can_be_sent(each, request)]


def following(link: Hint, request: Request, stops: tuple[str, ...] = ()) -> Candidate:
    base, value = request.link_parts(link.expression, link.value or request.address)
    name = f"the link at {link.name}" if link.is_in_body else link.name
    strategy, stops = _cursor(base + template(value)), (f"not {link.expression}", *stops)
    option: JsonObject | None = {"type": "RequestPath"}
    if "stream_slice" in base:  # Only a requester's templates can read the parent's values.
        rest = f"{PAGE_TOKEN} or {quoted(request.url.removeprefix(base))}"
        request = replace(request, url_with_link=base + template(rest))
        strategy, option = _cursor(template(value)), None
    return Candidate(100 if link.value else 50, name, request, strategy, option, stops, hint=link)


def counting(score: int, place: Parameter, start: int, is_offset: bool, of: Request) -> Candidate:
    """Without a page_size, so that only a page with no items, or a flag, ends the paging."""
    strategy: JsonObject = {"type": "OffsetIncrement" if is_offset else "PageIncrement"}
    strategy |= {} if is_offset else {"start_from_page": start}
    request, option = of.with_value(place, None), place.option()
    if is_offset and start:  # The CDK counts an offset from 0.
        request, option = of.with_value(place, Expression(f"({PAGE_TOKEN} or 0) + {start}")), {}
    elif place in of.values():
        strategy["inject_on_first_request"] = True
    name = f"{'an offset' if is_offset else 'a page number'} in {place}"
    candidate = Candidate(score, name, request, strategy, option, place=place)
    return replace(candidate, is_offset=is_offset, start=start)


def next_number(candidate: Candidate, first: Hints) -> str:
    """The expression for the page or offset that follows the one just read."""
    step = f"({first.paged.expression} or []) | length" if candidate.is_offset else "1"
    return f"(last_token or {candidate.start}) + {step}"


def counting_until(candidate: Candidate, first: Hints, given: Request, end: str) -> Candidate:
    """For an API that refuses the page after its last. `end` is true on the last page."""
    assert candidate.place
    value = next_number(candidate, first)
    # An absent flag or count says nothing, so the paging then goes on.
    goes_on = f"{first.paged.expression} and not ({end})"
    request, option = _sending(given, candidate.place)
    strategy = _cursor(template(f"{value} if {goes_on}"))
    return replace(candidate, request=request, strategy=strategy, option=option)


def until_the_token_repeats(candidate: Candidate, first: Hints) -> Candidate:
    """For an API that ends with an empty page and no new token."""
    assert candidate.hint
    is_new = f"{candidate.hint.expression} ~ '' != last_token ~ ''"
    value = candidate.strategy["cursor_value"].removesuffix(" }}")
    goes_on = f"{lookup('response', first.paged.keys)} or {is_new}"
    return replace(candidate, strategy=_cursor(f"{value} if {goes_on} }}}}"))


def given_counter(request: Request) -> tuple[Parameter, int] | None:
    """The page number or offset that the request has."""
    for place, value in request.values().items():
        name, number = place.keys[-1], as_count(value)
        # A larger number under `start` or `from` may be a year or a time.
        most = 1 if plain_key(name) in ("start", "from") else 10**7
        is_named_so = is_named(name, PAGE_NAME) or is_named(name, OFFSET_NAME)
        if is_named_so and number is not None and number <= most:
            return place, number
    return None


def given_size(hints: Hints, request: Request) -> int | None:
    """The size of a page, as the request asks for it or as the response echoes it."""
    asked = (v for place, v in request.values().items() if is_named(place.keys[-1], SIZE_NAME))
    echoed = hints.numbers(re.compile(r"limit|perpage|maxresults"))
    return as_count(next(asked, None)) or next((each.value for each in echoed), None)


def _links(hints: Hints, request: Request, declared: Sequence[str]) -> Iterator[Candidate]:
    # An empty `next_page` is more often the place of a number.
    links = (each for each in hints.links() if each.value or plain_key(each.keys[-1]) != "nextpage")
    return (following(each, request, _stops_of(hints)) for each in links)


def _relay(hints: Hints, request: Request, declared: Sequence[str]) -> Iterator[Candidate]:
    *connection, _ = hints.paged.keys or ("",)
    keys, document = (*connection, "pageInfo", "endCursor"), hints.response.document
    if type(follow(document, keys[:-1])) is not dict:
        return
    # A saved response may come without its query.
    query = request.graphql_query or ("after: $after" if looks_like_graphql(document) else "")
    name = re.escape(connection[-1] if connection else "")
    arguments = re.search(rf"\b{name}\s*(?::\s*\w+\s*)?\(([^)]*)", query)
    if variable := re.search(r"\bafter\s*:\s*\$(\w+)", arguments[1] if arguments else query):
        place = Parameter(("variables", variable[1]), is_in_body=True)
        yield _token(95, hints.at(keys)._replace(value=""), place, hints, request)


def _tokens(hints: Hints, request: Request, declared: Sequence[str]) -> Iterator[Candidate]:
    for token in hints.tokens():
        name = token.keys[-1]
        if token.value and str(token.value) == str(request.values().get(request.place_for(name))):
            continue  # The response only echoes the request.
        score = 80 if "next" in plain_key("".join(token.keys)) else 70
        known = [*declared, *(place.keys[-1] for place in request.values())]
        for rank, each in enumerate(dict.fromkeys(filter(None, _names_for(token, known)))):
            points = max(score - 4 * rank, 51) if token.value else 50 - 30 * bool(rank)
            yield _token(points, token, request.place_for(each), hints, request)


def _names_for(token: Hint, known: list[str]) -> list[str]:
    key = token.keys[-1]
    if type(token.value) is dict:
        return ["ExclusiveStartKey" if key[0].isupper() else "exclusiveStartKey"]
    short = re.sub(r"(?i)^_?next[_-]?", "", key)
    short = short[:1].lower() + short[1:] if key[:1].islower() else short
    first, *others = words = words_of(short).split("_")
    spellings = ["_".join(words), first + "".join(map(str.title, others)), first, "-".join(words)]
    # `nextToken` goes back under its own name, and `last_id` never does.
    own = [key, short] if first == "token" else [] if first == "last" else [short, key]
    own = own if token.is_in_body else spellings[:3]
    if as_count(token.value) is not None and first in ("page", "offset"):
        return own
    given = [name for name in known if _TOKEN_PARAMETER.search(words_of(name))]
    return [*given, *own, *_USUAL_TOKEN_NAMES, *spellings, *_RARER_TOKEN_NAMES]


def _counters(hints: Hints, request: Request, declared: Sequence[str]) -> Iterator[Candidate]:
    if given := given_counter(request):
        if is_named(given[0].keys[-1], OFFSET_NAME):
            yield counting(77, *given, True, request)
        # Some APIs call their page number an offset.
        yield counting(76, *given, False, request)
    names = [*declared, *(place.keys[-1] for place in request.values())]
    partners = [_PARTNERS[name] for name in names if name in _PARTNERS]
    kinds = (PAGE_NAME, ("page", "page[number]")), (OFFSET_NAME, ("offset", "skip", "start"))
    for is_offset, (pattern, usual) in enumerate(kinds):
        echo = next(hints.numbers(pattern), None)
        if not is_offset and hints.total_pages:
            echo = echo or next(hints.numbers(re.compile("number")), None)
        scores = {name: 40 - is_offset - 15 * rank for rank, name in enumerate(usual)}
        scores |= {each[is_offset] or "": 45 for each in partners}
        if echo and echo.value <= 1:
            scores |= {usual[0]: 62} | {echo.keys[-1]: 65 if is_offset else 58}
        scores |= {name: 75 for name in declared if is_named(name, pattern)}
        start = echo.value if echo and echo.value <= 1 else int(not is_offset)
        for name in filter(None, scores):
            # A parameter that the user gave, such as `start` with a time, has another meaning.
            if (place := request.place_for(name)) not in request.values():
                yield counting(scores[name], place, start, bool(is_offset), request)


def _last_id(hints: Hints, request: Request, declared: Sequence[str]) -> Iterator[Candidate]:
    paged = hints.paged
    if not (paged.id_keys and hints.items) or paged.path.wildcards or paged.path.under_xml:
        return
    ids = [follow(item, paged.id_keys) for item in hints.items[-2:]]
    expression = lookup(f"{paged.expression}[-1]", paged.id_keys)
    last = Hint((), ids[-1], "the last record's id", expression)
    # A flag with no total beside it is the mark of this convention.
    scores = {"starting_after": 46 if hints.flag and not hints.total else 30, "after": 22}
    for name, score in (scores | {"since_id": 21, "after_id": 0}).items():
        if (place := request.place_for(name)) not in request.values():
            candidate = _token(74 if name in declared else score, last, place, hints, request)
            stops = (f"not {lookup('response', paged.keys)}", *_stops_of(hints))
            probe = request.with_value(place, ids[0]) if len(ids) == 2 else request
            yield replace(candidate, stops=stops, probe=probe, hint=None)


def _token(score: int, token: Hint, place: Parameter, hints: Hints, request: Request) -> Candidate:
    text, value = token.expression, token.value
    # Without the filter, the CDK would read a token such as "12" or "[1]" as Python.
    stays_text = type(value) is str and (place.is_in_body or not survives_rendering(value))
    request, option = _sending(request, place)
    strategy = _cursor(template(f"{text} | tojson" if stays_text else text))
    stops = (f"({text} or 0) in {NO_TOKEN}", *_stops_of(hints))
    name = f"{token.name}, sent as {place}"
    return Candidate(score, name, request, strategy, option, stops, place, token)


def _cursor(value: str) -> JsonObject:
    return {"type": "CursorPagination", "cursor_value": value}


def _stops_of(hints: Hints) -> tuple[str, ...]:
    return (hints.flag[0].says(False),) if hints.flag else ()


def _sending(request: Request, place: Parameter) -> tuple[Request, JsonObject | None]:
    """The request and the `page_token_option` that send a paginator's value in this place."""
    if (first := request.values().get(place)) in (None, ""):
        return request.with_value(place, None), place.option()
    value = Expression(f"({PAGE_TOKEN} or {quoted(first)})", stays_text=True)
    return request.with_value(place, value), None


def _can_be_sent(candidate: Candidate, request: Request) -> bool:
    """A GraphQL query takes only its own variables, and a URL takes no object."""
    place, query = candidate.place, request.graphql_query
    if place and query:
        return not set(re.findall(r"\$(\w+)", query)).isdisjoint(place.keys[1:2])
    value: Json = candidate.hint and candidate.hint.value
    return type(value) is not dict or request.body is not None
