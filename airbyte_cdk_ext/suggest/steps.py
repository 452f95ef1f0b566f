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
from .envelope import top_of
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
from .words import named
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
    request: Request, response: Response, body: BodyFormat, caller: Caller | None, options: Options
) -> Endpoint:
    """`caller` is None for a saved response."""
    if caller and is_html(response.body) and body.name != "XmlDecoder":
        raise CannotSuggest(
            "The response is an HTML page, and may be a login page. Check that the URL is the "
            "API's, and give the credentials with --header or --user."
        )
    facts = ResponseFacts(body.decoder, request.open_address)
    start = _Start(request, body.decoded(response), body, caller, facts)
    main, pages = start.pages(options)
    responses = [page.response for page in pages.seen]
    lists = outermost_lists(documents := [each.document for each in responses], facts)
    lists.sort(key=lambda each: each.place.keys != main.value.place.keys)
    nodes, incremental = with_nested_lists(lists), None
    if field := options.cursor and cursor_field(options.cursor, lists[0], options.needs_fields):
        api = Api(caller, body, pages.seen[0].paged) if caller else None
        incremental = incremental_sync(field, options.cursor_parameter, api, pages)
    cursor = incremental.places(lists[0]) if incremental else CursorPlaces()
    wishes = options.wishes.for_list(lists[0], options.needs_fields)
    streams, notes = streams_of(nodes, Sample(responses, body, request, cursor, wishes))
    if not streams:
        raise NothingToRead(" ".join(notes))
    notes += envelope.notes_on_unread_parts(documents, [k for e in lists for k in e.places_used])
    endpoint = Endpoint(body, main, pages, incremental, streams, is_called=bool(caller))
    return replace(endpoint, notes=[*_notes(endpoint, nodes[0]), *notes])


class _Start(NamedTuple):
    """The first response, from which the main list and its pages are found."""

    request: Request
    first: Response
    body: BodyFormat
    caller: Caller | None
    facts: ResponseFacts

    def pages(self, options: Options) -> tuple[Choice[RecordList], Pages]:
        """The first list that a tested paginator gives new records of, or else the likeliest."""
        ranked = envelope.likeliest_first(lists := self._lists(), self.first.document)
        found, failures = [], []
        for main in ranked[:_MOST_MAIN_LISTS]:
            page = Hints(self.first, PagedList.of(main.value, lists))
            if self.caller is None or self.request.is_mutation:
                why = "a mutation is sent once" if self.caller else "the response is a saved one"
                return main, untested_pages(page, self.request, self.body, why)
            api, most = Api(self.caller, self.body, page.paged), options.most_pages
            try:
                found.append(pages := tested_pages(api, page, self.request, most, options.declared))
                if pages.paginator.certainty is Certainty.tested:
                    return main, pages
            except CannotSuggest as error:
                failures.append(error)
        if failures:
            raise failures[0]
        return ranked[0], found[0]

    def _lists(self) -> list[RecordList]:
        """Those of the first page that has any. An empty page may have a token or a link."""
        document, is_xml = self.first.document, self.facts.is_xml
        lists = outermost_lists([document], self.facts)
        if lists and not envelope.holds_only_errors(document, lists, is_xml):
            return lists
        hints = Hints(self.first, PagedList(("",), compile_path(("",))))
        if self.caller and not (self.request.is_mutation or errors_in(top_of(document, is_xml))):
            api = Api(self.caller, self.body, hints.paged)
            with suppress(OutOfTrialCalls):
                for each in candidates_for(hints, self.request):
                    if each.hint and each.hint.value and self.body.can_page(each.paginator()):
                        walk = Walk(api, each, self._last_lists, is_trial=True)
                        if lists := self._last_lists(walk):
                            return lists
        raise NothingToRead(envelope.why_nothing(document, is_xml))

    def _last_lists(self, walk: Walk) -> list[RecordList]:
        return outermost_lists([page.response.document for page in walk.pages[-1:]], self.facts)


def _notes(endpoint: Endpoint, main: ListNode) -> Iterator[str]:
    yield from endpoint.pages.paginator.notes()
    if endpoint.incremental:
        yield from endpoint.incremental.filter.notes()
        if names := named(e.name for e in endpoint.streams if not e.cursor_field):
            yield f"These streams do not carry the cursor's value, so each sync is whole: {names}."
    elif name := next(likely_cursors(main.records), None):
        yield f"To make the streams incremental, add --cursor {name}."
