"""Putting the parts of a connector together as a manifest."""

from dataclasses import dataclass

from ..runtime.support import Json, JsonObject
from .doubt import to_do
from .lists.shapes import Table
from .paging.candidate import Candidate
from .source import Source
from .streams.building import Stream
from .streams.incremental import Incremental
from .survey import Survey
from .yaml_text import Comment, Shared, shared_parts

_OLDEST_CDK = "6.61.6"
_WHAT_RUNS_IT = (
    "Run this manifest with airbyte-cdk-ext, or convert it with `airbyte-cdk-ext bundle`. The "
    "stock CDK would ignore some of its fields, and give other records."
)


@dataclass(frozen=True)
class Connector:
    source: Source
    survey: Survey
    incremental: Incremental | None
    streams: list[Stream]

    @property
    def paginator(self) -> Candidate | None:
        return self.survey.pages.paginator.value


def manifest_of(connector: Connector) -> dict[Json, Json]:
    retriever = Shared("retriever", _retriever(connector))
    cursor = Shared("cursor", connector.incremental.definition()) if connector.incremental else None
    streams = [_stream(each, connector, retriever, cursor) for each in connector.streams]
    specification = connector.source.endpoint.credentials.specification()
    return {
        Comment(_WHAT_RUNS_IT): None,
        "version": _OLDEST_CDK,
        "type": "DeclarativeSource",
        "check": {"type": "CheckStream", "stream_names": [connector.streams[0].name]},
        "definitions": shared_parts([retriever, streams]),
        "streams": streams,
        "spec": {"type": "Spec", "connection_specification": specification},
        "schemas": {stream.name: stream.schema for stream in connector.streams},
    }


def _requester(connector: Connector) -> dict[Json, Json]:
    paginator = connector.paginator
    endpoint = paginator.endpoint if paginator else connector.source.endpoint
    requester = (
        connector.incremental.request(endpoint) if connector.incremental else endpoint
    ).requester()
    if paginator and paginator.status_past_the_end:
        ignore = {
            "type": "HttpResponseFilter",
            "http_codes": [paginator.status_past_the_end],
            "action": "IGNORE",
        }
        requester["error_handler"] = {"type": "DefaultErrorHandler", "response_filters": [ignore]}
    if len(connector.streams) > 1 and not connector.source.body_format.is_streaming:
        requester["share_responses"] = True
    elif len(connector.streams) > 1:
        requester |= to_do(
            "Check the API's quota: each stream makes its own requests, since share_responses has "
            "no effect under a decoder that streams."
        )
    if not endpoint.has_url:
        requester |= to_do("Set the url, wherever the manifest has api.invalid.")
    if connector.source.is_graphql and connector.source.api is None and endpoint.body is None:
        requester |= to_do(
            "If this is GraphQL, set http_method to POST, and the query in request_body_json."
        )
    if endpoint.is_mutation:
        requester |= to_do(
            "The query is a mutation, and every sync will run it again. Check that this is safe."
        )
    if connector.source.api is None and not endpoint.credentials.config:
        requester |= to_do("Add an authenticator, if the API needs one.")
    return requester


def _retriever(connector: Connector) -> dict[Json, Json]:
    pages = connector.survey.pages
    retriever: dict[Json, Json] = {
        "type": "SimpleRetriever",
        "requester": Shared("requester", _requester(connector)).reference(),
        **connector.source.body_format.retriever_fields(),
        **(connector.incremental.retriever_fields() if connector.incremental else {}),
        **connector.survey.main.comment(),
        **pages.paginator.comment(),
        **to_do(*pages.to_do),
    }
    if connector.paginator:
        retriever["paginator"] = connector.paginator.paginator()
    return retriever


def _stream(
    stream: Stream, connector: Connector, retriever: Shared, cursor: Shared | None
) -> dict[Json, Json]:
    fields: dict[Json, Json] = {
        "type": "DeclarativeStream",
        "name": stream.name,
        **stream.primary_key.comment(),
    }
    if stream.primary_key.value:
        fields["primary_key"] = list(stream.primary_key.value)
    if cursor and stream.cursor_field:
        fields["incremental_sync"] = cursor.reference() | {"cursor_field": stream.cursor_field}
    if stream.empty_columns:
        pointers = [[name] for name in stream.empty_columns]
        fields["transformations"] = [{"type": "RemoveFields", "field_pointers": pointers}]
    selector = {"type": "RecordSelector", "extractor": stream.extractor | _page_options(connector)}
    return fields | {
        "retriever": retriever.reference() | {"record_selector": selector},
        "schema_loader": {
            "type": "InlineSchemaLoader",
            "schema": {"$ref": f"#/schemas/{stream.name}"},
        },
    }


def _page_options(connector: Connector) -> JsonObject:
    main, options = connector.survey.main.value, {}
    is_selectable = not isinstance(main, Table) or main.has_only_rows
    if connector.paginator and connector.paginator.counts_items and is_selectable:
        options["page_items_path"] = main.paged_path
    return options | (
        {"on_reported_errors": "fail"} if connector.source.reports_errors_with_200 else {}
    )
