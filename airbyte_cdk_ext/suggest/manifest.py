"""The manifest for a response, and what is left for its author to do."""

import re
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from ..runtime.decoding.decoders import streams as is_streaming
from ..runtime.support import Json, JsonObject, spell
from . import envelope
from .conventions import Keys, telling_words
from .sample import Sample
from .streams import Reading, Stream, read_csv, read_document
from .yaml_text import Comment, to_yaml

_OLDEST_CDK = "6.61.6"
_NO_URL = "https://api.invalid/"


class NothingToRead(Exception):
    """Its message says why."""


@dataclass(frozen=True)
class Suggestion:
    text: str
    streams: list[Stream]
    notes: list[str]
    # The manifest repeats these in comments.
    to_do: list[str]


def suggest(sample: Sample, response: Json, url: str | None) -> Suggestion:
    """`response` is the decoded body: a list, if it has several documents."""
    reading = _read(sample, response, url)
    streams, outside = reading.streams, envelope.values_outside(response, reading.places)
    pages = envelope.hint_of_pages(outside, streams[0].record_count)
    notes = [*reading.notes, *envelope.notes_on(response, outside, has_more_pages=bool(pages))]
    is_graphql = sample.format == "JsonDecoder" and envelope.is_graphql(response)
    retriever = _retriever(sample.decoder_definition, pages)
    requester = _requester(url, len(streams), is_streaming(sample.decoder), is_graphql)
    manifest = {
        "version": _OLDEST_CDK,
        "type": "DeclarativeSource",
        "check": {"type": "CheckStream", "stream_names": [streams[0].name]},
        "definitions": {"requester": requester, "retriever": retriever},
        "streams": [_stream(stream, is_graphql) for stream in streams],
        "spec": {"type": "Spec", "connection_specification": {"type": "object", "properties": {}}},
        "schemas": {stream.name: stream.schema for stream in streams},
    }
    parts = [requester, retriever, *manifest["streams"]]
    to_do = [
        key.text.removeprefix("TODO: ") for part in parts for key in part if type(key) is Comment
    ]
    return Suggestion(to_yaml(manifest), streams, notes, to_do)


def _read(sample: Sample, response: Json, url: str | None) -> Reading:
    # The last part of the URL that is a word, and no id or version.
    parts = (part.partition(".")[0] for part in urlsplit(url or "").path.split("/"))
    words = telling_words(
        tuple(p for p in parts if re.fullmatch(r"(?!graphql)[A-Za-z][A-Za-z_-]+", p))
    )
    word = words[-1] if words else "records"
    is_csv = sample.format == "CsvDecoder"
    is_refusal = envelope.reports_errors(response) and response.keys() <= {"error", "errors"}
    if is_refusal:
        raise NothingToRead(envelope.why_nothing(response))
    reading = read_csv(sample, word) if is_csv else read_document(sample, response, word)
    if not reading.streams:
        why = "It has no rows." if is_csv else envelope.why_nothing(response)
        raise NothingToRead(" ".join(reading.notes) or why)
    return reading


def _to_do(text: str) -> dict[Json, Json]:
    return {Comment(f"TODO: {text}"): None}


def _requester(url: str | None, readers: int, streams: bool, is_graphql: bool) -> dict[Json, Json]:
    # Braces would start a template.
    address = re.sub(r"[{}\s]|^#", lambda found: quote(found[0]), url or _NO_URL)
    requester: dict[Json, Json] = {"type": "HttpRequester", "url": address}
    if readers > 1 and not streams:
        requester["share_responses"] = True
    if not url:
        requester |= _to_do("Set the url.")
    if readers > 1 and streams:
        requester |= _to_do(
            "Mind the API's quota: each stream makes its own requests, since share_responses has "
            "no effect under a decoder that streams."
        )
    if is_graphql:
        requester |= _to_do(
            "If this is GraphQL, set http_method to POST, and the query in request_body_json."
        )
    secret = " Move any secret in the url to the config." if re.search("[?@]", address) else ""
    return requester | _to_do(f"Add an authenticator, if the API needs one.{secret}")


def _retriever(decoder: JsonObject, hint_of_pages: Keys | None) -> dict[Json, Json]:
    retriever: dict[Json, Json] = {
        "type": "SimpleRetriever",
        "requester": {"$ref": "#/definitions/requester"},
    }
    if decoder != {"type": "JsonDecoder"}:
        retriever["decoder"] = decoder
    if hint_of_pages:
        retriever |= _to_do(f"Add a paginator: {spell(hint_of_pages)} hints at more pages.")
    return retriever


def _stream(stream: Stream, is_graphql: bool) -> dict[Json, Json]:
    fields: dict[Json, Json] = {"type": "DeclarativeStream", "name": stream.name}
    if stream.primary_key:
        fields["primary_key"] = list(stream.primary_key)
    if stream.is_keyed_by_page:
        fields |= _to_do(
            f"Choose another primary_key for {stream.name} before it has more pages: a position "
            "starts again on each."
        )
    elif not stream.primary_key:
        fields |= _to_do(f"Choose a primary_key for {stream.name}: its records have no unique id.")
    if stream.may_be_truncated:
        fields |= _to_do(
            f"Give the innermost record_expander of {stream.name} a truncated_list_retriever: "
            "the API may embed only the first items."
        )
    errors: JsonObject = {"on_reported_errors": "fail"} if is_graphql else {}
    selector = {"type": "RecordSelector", "extractor": stream.extractor | errors}
    schema = {"$ref": f"#/schemas/{stream.name}"}
    return fields | {
        "retriever": {"$ref": "#/definitions/retriever", "record_selector": selector},
        "schema_loader": {"type": "InlineSchemaLoader", "schema": schema},
    }
