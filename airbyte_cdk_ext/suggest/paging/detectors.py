"""From a first page to the paginators that may fit. A new convention is one more function."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from ...runtime.conventions import as_count, is_link, plain_key
from ...runtime.paths import follow
from ...runtime.support import Json, spell
from ..endpoint import Endpoint, Parameter
from ..lists.envelope import looks_like_graphql
from ..quoting import lookup, quoted, survives_rendering, template
from ..words import words_of
from .candidate import Candidate, adding_to, cursor_strategy, sending, stops_of
from .hints import Hints, is_offset_name, is_page_name

Detector = Callable[[Hints, Endpoint], Iterator[Candidate]]

# As `words_of` spells them.
_TOKEN_WORD = re.compile(
    r"next|cursor|continu|(^|_)(token|after|marker|offset|bookmark|scroll_id|last_id)$"
)
_NOT_THE_NEXT = re.compile(
    r"(^|_)(prev|previous|before|start|first|has|sync|access|refresh|at|date)(_|$)"
)
_TOKEN_PARAMETER = re.compile(r"cursor|token|after|marker|continu|bookmark")
_USUAL_TOKEN_NAMES = ("cursor", "after", "page_token")
_RARER_TOKEN_NAMES = ("pageToken", "start_cursor", "starting_after", "page[after]", "offset")


def links_in_the_body(hints: Hints, endpoint: Endpoint) -> Iterator[Candidate]:
    for keys, link in hints.links():
        # An empty `next_page` is more often the place of a number.
        if link or plain_key(keys[-1]) != "nextpage":
            value = link_at("response", keys, hints.exchange.document)
            yield following(value, link, f"the link at {spell(keys)}", endpoint, stops_of(hints))


def link_header(hints: Hints, endpoint: Endpoint) -> Iterator[Candidate]:
    if link := hints.link_header:
        entry = ("link", "next")
        # Some APIs always send the link, and say in it whether it has results.
        is_empty = (f"{lookup('headers', (*entry, 'results'))} == 'false'",)
        stops = (*stops_of(hints), *(is_empty if "results" in link else ()))
        yield following(
            lookup("headers", (*entry, "url")), link["url"], "the Link header", endpoint, stops
        )


def relay(hints: Hints, endpoint: Endpoint) -> Iterator[Candidate]:
    *connection, _ = hints.paged.keys or ("",)
    keys = (*connection, "pageInfo", "endCursor")
    if type(follow(hints.exchange.document, keys[:-1])) is not dict:
        return
    if endpoint.graphql_query:
        variable = _after_variable(endpoint.graphql_query, connection[-1] if connection else "")
    else:
        # A saved response may come without its query.
        is_query_unknown = endpoint.body is None and looks_like_graphql(hints.exchange.document)
        variable = "after" if is_query_unknown else None
    if variable:
        place = Parameter(("variables", variable), is_in_body=True)
        yield _token(95, lookup("response", keys), "", spell(keys), place, hints, endpoint)


def tokens_in_the_body(hints: Hints, endpoint: Endpoint) -> Iterator[Candidate]:
    for keys, value in hints.values:
        words = "_".join(map(words_of, keys[-2:]))
        is_next = "next" in words
        is_named_so = _TOKEN_WORD.search(words_of(keys[-1])) or (is_next and is_page_name(keys[-1]))
        is_echo = value is not None and str(value) == str(
            endpoint.values().get(endpoint.place_for(keys[-1]))
        )
        # An offset of 0 or 1 is where this page starts, and not where the next one does.
        is_start = not is_next and as_count(value) in (0, 1) and as_count(value) != len(hints.items)
        is_token = type(value) in (str, int) and not is_link(value) and not is_echo and not is_start
        if (
            is_named_so
            and not _NOT_THE_NEXT.search(words)
            and (is_token or (is_next and value is None))
        ):
            score = (80 if is_next else 70) - (0 if value else 60)
            for rank, place in enumerate(_places_for_token(keys[-1], value, endpoint)):
                expression = lookup("response", keys)
                yield _token(
                    score - 4 * rank, expression, value, spell(keys), place, hints, endpoint
                )


def tokens_in_a_header(hints: Hints, endpoint: Endpoint) -> Iterator[Candidate]:
    for name, value in hints.exchange.response.headers.items():
        words = words_of(name).removeprefix("x_")
        if not re.search(r"(^|_)next(_|$)|cursor|continuation", words) or _NOT_THE_NEXT.search(
            words
        ):
            continue
        expression, source = lookup("headers", (name,)), f"the {name} header"
        if is_link(value):
            yield following(expression, value, source, endpoint, stops_of(hints))
        elif value:
            for rank, place in enumerate(_places_for_token(words, value, endpoint)):
                yield _token(75 - 4 * rank, expression, value, source, place, hints, endpoint)


def page_numbers(hints: Hints, endpoint: Endpoint) -> Iterator[Candidate]:
    if given := _given_number(endpoint, is_page_name):
        yield _page_number(77, *given, hints, endpoint)
    elif hints.page:
        for rank, name in enumerate(dict.fromkeys(("page", hints.page.keys[-1], "page[number]"))):
            yield _page_number(
                66 - 9 * rank, endpoint.place_for(name), hints.page.value, hints, endpoint
            )
    else:
        for score, name, start in (40, "page", 1), (39, "page", 0), (20, "page[number]", 1):
            candidate = _page_number(score, endpoint.place_for(name), start, hints, endpoint)
            yield replace(candidate, has_evidence=False)


def offsets(hints: Hints, endpoint: Endpoint) -> Iterator[Candidate]:
    if given := _given_number(endpoint, is_offset_name):
        yield _offset(76, *given, hints, endpoint)
        # Some APIs call their page number an offset.
        yield _page_number(50, *given, hints, endpoint)
    elif hints.offset and hints.offset.value <= 1:
        for rank, name in enumerate(dict.fromkeys((hints.offset.keys[-1], "offset"))):
            yield _offset(
                67 - 9 * rank, endpoint.place_for(name), hints.offset.value, hints, endpoint
            )
    else:
        has_limit = any(place.keys[-1] == "limit" for place in endpoint.values())
        guesses = [
            (41 if has_limit else 38, "offset", 0),
            (37, "offset", 1),
            (25, "skip", 0),
            (24, "start", 0),
        ]
        for score, name, start in guesses:
            candidate = _offset(score, endpoint.place_for(name), start, hints, endpoint)
            yield replace(candidate, has_evidence=False)


def last_id(hints: Hints, endpoint: Endpoint) -> Iterator[Candidate]:
    paged = hints.paged
    if not (paged.id_keys and hints.items) or paged.path.wildcards or paged.path.under_xml:
        return
    items = lookup("response", paged.keys) if paged.keys else "response_array"
    ids = [follow(item, paged.id_keys) for item in hints.items[-2:]]
    # A flag with no total beside it is the mark of this convention.
    is_likely = bool(hints.flags) and hints.total is None
    for score, name in (45 if is_likely else 30, "starting_after"), (22, "after"), (21, "since_id"):
        place, expression = endpoint.place_for(name), lookup(f"{items}[-1]", paged.id_keys)
        candidate = _token(
            score, expression, ids[-1], "the last record's id", place, hints, endpoint
        )
        yield replace(
            candidate,
            stops=(f"not {lookup('response', paged.keys)}", *stops_of(hints)),
            probe=endpoint.with_value(place, ids[0]) if len(ids) == 2 else endpoint,
            has_evidence=False,
        )


DETECTORS: tuple[Detector, ...] = (
    links_in_the_body,
    link_header,
    relay,
    tokens_in_the_body,
    tokens_in_a_header,
    page_numbers,
    offsets,
    last_id,
)


def candidates_for(hints: Hints, endpoint: Endpoint) -> list[Candidate]:
    """The likeliest first."""
    found = (candidate for detector in DETECTORS for candidate in detector(hints, endpoint))
    return sorted(found, key=lambda candidate: -candidate.score)


def following(
    value: str, link: Json, source: str, endpoint: Endpoint, stops: tuple[str, ...]
) -> Candidate:
    """`value` is the expression for the link, and `link` is what the first page has there."""
    return Candidate(
        score=100 if link else 23,
        description=source,
        endpoint=endpoint,
        strategy=cursor_strategy(endpoint.link_template(value, link or endpoint.address)),
        option={"type": "RequestPath"},
        stops=(f"not {value}", *stops),
        link=link or None,
    )


def link_at(root: str, keys: tuple[Json, ...], document: Json) -> str:
    """The expression for a link. In a list of links it goes by relation, and not by position."""
    if len(keys) < 3 or type(keys[-2]) is not int:
        return lookup(root, keys)
    entry = follow(document, keys[:-2])[keys[-2]]
    relation = next(key for key in entry if entry[key] == "next")
    entries = f"({lookup(root, keys[:-2])} or []) | selectattr({quoted(relation)}, 'eq', 'next')"
    return lookup(f"({entries} | first | default({{}}))", keys[-1:])


def _after_variable(query: str, connection: str) -> str | None:
    """The variable that the query gives to `after:`, in the named connection if it can be found."""
    arguments = re.search(rf"\b{re.escape(connection)}\s*(?::\s*\w+\s*)?\(([^)]*)", query)
    variable = re.search(r"\bafter\s*:\s*\$(\w+)", arguments[1] if arguments else query)
    return variable[1] if variable else None


def _places_for_token(key: str, value: Json, endpoint: Endpoint) -> list[Parameter]:
    given = [p.keys[-1] for p in endpoint.values() if _TOKEN_PARAMETER.search(words_of(p.keys[-1]))]
    without_next = re.sub(r"^_?next[_-]?", "", key, flags=re.IGNORECASE)
    if key[:1].islower():
        without_next = without_next[:1].lower() + without_next[1:]
    first, *others = words_of(without_next).split("_")
    spellings = (
        "_".join((first, *others)),
        first + "".join(map(str.title, others)),
        "-".join((first, *others)),
    )
    is_a_number = as_count(value) is not None and first in ("page", "offset")
    # `nextToken` goes back under its own name, and `last_id` never does.
    own = (
        (key, without_next) if first == "token" else () if first == "last" else (without_next, key)
    )
    names = (
        own if is_a_number else (*given, *own, *_USUAL_TOKEN_NAMES, *spellings, *_RARER_TOKEN_NAMES)
    )
    return [endpoint.place_for(name) for name in dict.fromkeys(names) if name]


def _token(
    score: int,
    value: str,
    example: Json,
    source: str,
    place: Parameter,
    hints: Hints,
    endpoint: Endpoint,
) -> Candidate:
    # Without the filter, the CDK would read a token such as "12" or "[1]" as Python.
    must_stay_text = type(example) is str and (place.is_in_body or not survives_rendering(example))
    sender, option = sending(endpoint, place)
    return Candidate(
        score=score,
        description=f"{source}, sent as {place}",
        endpoint=sender,
        strategy=cursor_strategy(template(f"{value} | tojson" if must_stay_text else value)),
        option=option,
        stops=(f"not {value}", *stops_of(hints)),
        place=place,
    )


def _given_number(
    endpoint: Endpoint, is_name: Callable[[str], bool]
) -> tuple[Parameter, int] | None:
    for place, value in endpoint.values().items():
        # A large number under `start` or `from` is a time.
        if is_name(place.keys[-1]) and (number := as_count(value)) is not None and number < 10**7:
            return place, number
    return None


def _page_number(
    score: int, place: Parameter, start: int, hints: Hints, endpoint: Endpoint
) -> Candidate:
    is_given = place in endpoint.values()
    candidate = Candidate(
        score=score,
        description=f"a page number in {place}",
        endpoint=endpoint.without(place),
        strategy={
            "type": "PageIncrement",
            "start_from_page": start,
            **({"inject_on_first_request": True} if is_given else {}),
        },
        option=place.option(),
        probe=endpoint if is_given or hints.page else endpoint.with_value(place, start),
        place=place,
        start=start,
    )
    if not (hints.page and hints.page.value == start and (hints.total_pages or hints.flags)):
        return candidate
    # A page that says which is the last is safer than counting: a short page may not be the last.
    page, stops = f"{lookup('response', hints.page.keys)} | int", stops_of(hints)
    if hints.total_pages and not stops:
        pages_read = f"{page} + 1" if start == 0 else page
        stops = (f"{pages_read} >= {lookup('response', hints.total_pages.keys)} | int",)
    sender, option = sending(endpoint, place)
    strategy = cursor_strategy(template(f"{page} + 1"))
    return replace(candidate, endpoint=sender, strategy=strategy, option=option, stops=stops)


def _offset(
    score: int, place: Parameter, start: int, hints: Hints, endpoint: Endpoint
) -> Candidate:
    is_sent_first = place in endpoint.values() and not start
    return Candidate(
        score=score,
        description=f"an offset in {place}",
        endpoint=adding_to(endpoint, place, start) if start else endpoint.without(place),
        strategy={
            "type": "OffsetIncrement",
            **({"inject_on_first_request": True} if is_sent_first else {}),
        },
        option=None if start else place.option(),
        probe=endpoint.with_value(place, start + len(hints.items) - 1),
        place=place,
        start=start,
    )
