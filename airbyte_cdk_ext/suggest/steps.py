"""The steps of `suggest` for one endpoint, in order."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ..runtime.conventions import errors_in
from ..runtime.decoding.faults import is_html
from ..runtime.paths import compile_path
from . import envelope
from .calls import Caller, OutOfTrialCalls
from .cursor import cursor_field, incremental_sync, likely_cursors
from .layout import CursorPlaces, Wishes
from .list_shapes import RecordList, ResponseFacts
from .lists import ListNode, outermost_lists, with_nested_lists
from .manifest import Endpoint
from .page_hints import Hints, PagedList
from .pages import Api, Pages, Walk, tested_pages, untested_pages
from .paginators import candidates_for
from .request import Request
from .responses import BodyFormat, CannotSuggest, NotFound, NothingToRead, Response, refusal_of
from .streams import Sample, streams_of
from .writing import Certainty, Choice

# When the likeliest list does not page, this many lists are tried as the main one.
_MOST_MAIN_LISTS = 3


class Options(NamedTuple):
    most_pages: int
    cursor: str | None = None
    cursor_parameter: str | None = None
    # With several endpoints, some may lack the field of --cursor or --key.
    needs_fields: bool = True
    # The names of the parameters that the endpoint is known to take.
    declared: Sequence[str] = ()
    wishes: Wishes = Wishes()


def first_response(request: Request, caller: Caller) -> tuple[Request, Response]:
    """The request as a sync must make it, and its response."""
    response = caller.call(request, is_trial=False)
    if refusal := refusal_of(response.status):
        raise NotFound(refusal) if response.status == 404 else CannotSuggest(refusal)
    assert response.request
    address = (response.request.url or "").partition("?")[0]
    if response.request.method == "POST" and response.is_redirected:
        return replace(request, address=address), response
    return replace(request, redirected_to=address if response.is_redirected else None), response


def endpoint_of(
    request: Request,
    response: Response,
    body_format: BodyFormat,
    caller: Caller | None,
    options: Options,
) -> Endpoint:
    """`caller` is None for a saved response."""
    if caller and is_html(response.body) and body_format.name != "XmlDecoder":
        raise CannotSuggest(
            "The response is an HTML page, and may be a login page. Check that the URL is the "
            "API's, and give the credentials with --header or --user."
        )
    first = body_format.decoded(response)
    facts = ResponseFacts(body_format.decoder, request.open_address)
    lists = _first_lists(request, first, body_format, caller, facts)
    main, pages = _pages(request, first, lists, body_format, caller, options)
    responses = [page.response for page in pages.seen]
    lists = outermost_lists([each.document for each in responses], facts)
    lists.sort(key=lambda each: each.place.keys != main.value.place.keys)
    nodes = with_nested_lists(lists)
    incremental = None
    if field := options.cursor and cursor_field(options.cursor, lists[0], options.needs_fields):
        api = Api(caller, body_format, pages.seen[0].paged) if caller else None
        incremental = incremental_sync(field, options.cursor_parameter, api, pages)
    cursor = incremental.places(lists[0]) if incremental else CursorPlaces()
    wishes = options.wishes.for_list(lists[0], options.needs_fields)
    streams, notes = streams_of(nodes, Sample(responses, body_format, request, cursor, wishes))
    if not streams:
        raise NothingToRead(" ".join(notes))
    endpoint = Endpoint(body_format, main, pages, incremental, streams, is_called=bool(caller))
    return replace(
        endpoint, notes=[*_notes(endpoint, nodes[0]), *notes, *_unread(lists, responses)]
    )


def _first_lists(
    request: Request,
    first: Response,
    body_format: BodyFormat,
    caller: Caller | None,
    facts: ResponseFacts,
) -> list[RecordList]:
    """Those of the first page that has any. An empty page may have a token or a link."""
    document = first.document
    lists = outermost_lists([document], facts)
    places = [each.place.keys for each in lists]
    if lists and not envelope.holds_only_errors(document, places, facts.is_xml):
        return lists
    hints = Hints(first, PagedList(("",), compile_path(("",))))

    def lists_of(walk: Walk) -> list[RecordList]:
        return outermost_lists([page.response.document for page in walk.pages[-1:]], facts)

    if (
        caller
        and not request.is_mutation
        and not errors_in(envelope.top_of(document, facts.is_xml))
    ):
        api = Api(caller, body_format, hints.paged)
        with suppress(OutOfTrialCalls):
            for each in candidates_for(hints, request):
                is_usable = each.hint and each.hint.value and body_format.can_page(each.paginator())
                if is_usable and (lists := lists_of(Walk(api, each, lists_of, is_trial=True))):
                    return lists
    raise NothingToRead(envelope.why_nothing(document, facts.is_xml))


def _pages(
    request: Request,
    first: Response,
    lists: list[RecordList],
    body_format: BodyFormat,
    caller: Caller | None,
    options: Options,
) -> tuple[Choice[RecordList], Pages]:
    """The first list that a tested paginator gives new records of, or else the likeliest."""
    ranked = envelope.likeliest_first(lists, first.document)
    likeliest = Choice(ranked.value[0], ranked.certainty, ranked.remark)
    hints = [Hints(first, PagedList.of(each, lists)) for each in ranked.value[:_MOST_MAIN_LISTS]]
    if caller is None or request.is_mutation:
        why = "a mutation is sent once" if caller else "the response is a saved one"
        return likeliest, untested_pages(hints[0], request, body_format, why)
    found, failures = [], []
    for records, page in zip(ranked.value, hints, strict=False):
        api = Api(caller, body_format, page.paged)
        try:
            found.append(tested_pages(api, page, request, options.most_pages, options.declared))
        except CannotSuggest as error:
            failures.append(error)
            continue
        if found[-1].paginator.certainty is Certainty.tested:
            is_first = records is likeliest.value
            return likeliest if is_first else Choice(records, Certainty.tested), found[-1]
    if failures:
        raise failures[0]
    return likeliest, found[0]


def _notes(endpoint: Endpoint, main: ListNode) -> Iterator[str]:
    yield from endpoint.pages.paginator.notes()
    if endpoint.incremental:
        yield from endpoint.incremental.filter.notes()
        if names := envelope.named(e.name for e in endpoint.streams if not e.cursor_field):
            yield f"These streams do not carry the cursor's value, so each sync is whole: {names}."
    elif name := next(likely_cursors(main.records), None):
        yield f"To make the streams incremental, add --cursor {name}."


def _unread(lists: list[RecordList], responses: list[Response]) -> Iterator[str]:
    places = [keys for each in lists for keys in each.places_used]
    return envelope.notes_on_unread_parts([each.document for each in responses], places)
