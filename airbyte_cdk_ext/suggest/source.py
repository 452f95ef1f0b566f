"""What `suggest` starts from: a first response, from a call or from a file."""

from collections.abc import Callable
from dataclasses import dataclass

from ..runtime.conventions import plain_key
from ..runtime.support import JsonObject
from .api import Api, call_once
from .body_format import BodyFormat
from .calls import Caller
from .endpoint import Endpoint
from .exchange import CannotSuggest, Exchange, Request, Response, decoder_for, refusal_of
from .lists.csv_table import with_its_delimiter
from .lists.envelope import looks_like_graphql, top_of
from .lists.places import ResponseFacts


@dataclass(frozen=True)
class Source:
    first: Exchange
    endpoint: Endpoint
    body_format: BodyFormat
    # None for a saved response.
    api: Api | None

    @classmethod
    def by_calling(
        cls,
        request: Request,
        endpoint: Endpoint,
        decoder: str | None,
        show_progress: Callable[[str], None],
    ) -> "Source":
        caller = Caller(endpoint.address, not endpoint.is_mutation, show_progress)
        response = call_once(caller, endpoint, is_trial=False)
        if refusal := refusal_of(response.status):
            raise CannotSuggest(refusal)
        if _is_a_web_page(response) and not decoder:
            raise CannotSuggest(
                "The response is an HTML page, and may be a login page. Check that the URL is the "
                "API's, and give the credentials with --header or --user."
            )
        definition = decoder_for(decoder, response, endpoint.address)
        api = Api(caller, request, _format_of(response, definition, "response"))
        return cls(api.exchange(response), endpoint, api.body_format, api)

    @classmethod
    def saved(
        cls, request: Request, endpoint: Endpoint, response: Response, decoder: JsonObject
    ) -> "Source":
        body_format = _format_of(response, decoder, "file")
        return cls(body_format.exchange(request, response), endpoint, body_format, None)

    @property
    def facts(self) -> ResponseFacts:
        return ResponseFacts(self.body_format.decoder, self.endpoint.address)

    @property
    def is_graphql(self) -> bool:
        is_json = self.body_format.name == "JsonDecoder"
        return bool(self.endpoint.graphql_query) or (
            is_json and looks_like_graphql(self.first.document)
        )

    @property
    def reports_errors_with_200(self) -> bool:
        keys = map(plain_key, top_of(self.first.document, self.facts.is_xml))
        return self.is_graphql or not {"ok", "success"}.isdisjoint(keys)


def _is_a_web_page(response: Response) -> bool:
    start = response.body[:200].lstrip().lower()
    is_called_html = "html" in response.headers.get("Content-Type", "")
    return start.startswith((b"<!doctype html", b"<html")) or (
        is_called_html and start.startswith(b"<")
    )


def _format_of(response: Response, decoder: JsonObject, noun: str) -> BodyFormat:
    body_format = BodyFormat(decoder, noun)
    is_csv = body_format.name == "CsvDecoder"
    return with_its_delimiter(body_format, response) if is_csv else body_format
