"""Step 5: putting the parts of a connector together as a manifest."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..cdk.response_filters import UNREAD_PAGES
from ..runtime.conventions import plain_key, sign_of_more, signs_beside
from ..runtime.messages import spell
from ..runtime.values import Json, JsonObject
from .cursor import Incremental
from .envelope import looks_like_graphql, top_of
from .list_shapes import RecordList, Table
from .pages import Pages
from .request import NO_URL, Login
from .responses import BodyFormat
from .streams import Stream
from .writing import Choice, Comment, Shared, as_segments, filled, template, to_do

_OLDEST_CDK = "6.61.6"
_WHAT_RUNS_IT = (
    "Run this manifest with airbyte-cdk-ext, or convert it with `airbyte-cdk-ext bundle`. The "
    "stock CDK would ignore some of its fields, and give other records."
)
_UNREAD = f"{UNREAD_PAGES} Correct the paginator, and then remove this filter."


@dataclass(frozen=True)
class Endpoint:
    """All that has been learnt of one URL."""

    body_format: BodyFormat
    main: Choice[RecordList]
    pages: Pages
    incremental: Incremental | None
    streams: list[Stream]
    # False for a saved response.
    is_called: bool
    notes: list[str] = field(default_factory=list)
    # For a child endpoint: its `partition_router`, and what adds the parent's key to a record.
    router: dict[Json, Json] | None = None
    transformations: list[JsonObject] = field(default_factory=list)

    @property
    def is_graphql(self) -> bool:
        document, is_json = self.pages.seen[0].response.document, self.body_format.is_json
        return bool(self.pages.request.graphql_query) or (is_json and looks_like_graphql(document))


def manifest_of(streams: list[Json], endpoints: list[Endpoint], login: Login) -> dict[Json, Json]:
    """Its references are still those of `Shared`."""
    fields = {key: {"type": "string", "airbyte_secret": True} for key in login.config}
    specification = {"type": "object", **filled(required=list(fields)), "properties": fields}
    return {
        Comment(_WHAT_RUNS_IT): None,
        "version": _OLDEST_CDK,
        "type": "DeclarativeSource",
        "check": {"type": "CheckStream", "stream_names": [endpoints[0].streams[0].name]},
        "definitions": {},
        "streams": streams,
        "spec": {"type": "Spec", "connection_specification": specification},
        "schemas": {stream.name: stream.schema for each in endpoints for stream in each.streams},
    }


def stream_definitions(endpoint: Endpoint, prefix: str) -> list[dict[Json, Json]]:
    """`prefix` starts the names of the endpoint's shared parts."""
    pages, incremental = endpoint.pages, endpoint.incremental
    retriever: dict[Json, Json] = {
        "type": "SimpleRetriever",
        "requester": Shared(f"{prefix}requester", _requester(endpoint)).reference(),
        **endpoint.body_format.retriever_fields(),
        **filled(partition_router=endpoint.router),
        **endpoint.main.comment(),
        **pages.paginator.comment(),
        **to_do(*pages.to_do),
        **filled(paginator=pages.paginator.value and pages.paginator.value.paginator()),
    }
    shared = Shared(f"{prefix}retriever", retriever)
    cursor = Shared(f"{prefix}cursor", incremental.definition()) if incremental else None
    return [_stream(each, endpoint, shared, cursor) for each in endpoint.streams]


def _requester(endpoint: Endpoint) -> dict[Json, Json]:
    paginator, incremental = endpoint.pages.paginator.value, endpoint.incremental
    request = paginator.request if paginator else endpoint.pages.request
    requester = (incremental.request(request) if incremental else request).requester()
    filters = list(_response_filters(endpoint))
    wait = {"type": "WaitTimeFromHeader", "header": "Retry-After"}
    handler = {"type": "DefaultErrorHandler", "backoff_strategies": [wait]}
    shared = Shared("error_handler", handler).reference()
    requester["error_handler"] = shared | filled(response_filters=filters)
    ignores = any(each["action"] == "IGNORE" for each in filters)
    has_several, can_share = len(endpoint.streams) > 1, not endpoint.body_format.is_streaming
    is_saved = not endpoint.is_called
    doubts = {
        "Check the API's quota: each stream makes its own requests, since share_responses has no "
        "effect under a decoder that streams.": has_several and not can_share,
        "Set the url, wherever the manifest has api.invalid.": request.address.startswith(NO_URL),
        "If this is GraphQL, set http_method to POST, and the query in request_body_json.": (
            endpoint.is_graphql and is_saved and request.body is None
        ),
        "The query is a mutation, and every sync will run it again. Check that this is safe.": (
            request.is_mutation
        ),
        "Add an authenticator, if the API needs one.": is_saved and not request.login.config,
    }
    requester |= filled(fail_if_all_ignored=ignores, share_responses=has_several and can_share)
    return requester | to_do(*(text for text, holds in doubts.items() if holds))


def _response_filters(endpoint: Endpoint) -> Iterator[dict[Json, Json]]:
    def on(action: str, why: str, **fields: Json) -> dict[Json, Json]:
        return {"type": "HttpResponseFilter", Comment(why): None, "action": action, **fields}

    pages, login = endpoint.pages, endpoint.pages.request.login
    if endpoint.router:
        yield on("IGNORE", "A parent may have been deleted since it was read.", http_codes=[404])
    if refusal := pages.paginator.value and pages.paginator.value.past_the_end:
        yield on("IGNORE", "The API refuses the page after its last.", **refusal)
    if (login.authenticator or {}).get("type") == "OAuthAuthenticator":
        yield on("RETRY", "A token may expire while a request is on its way.", http_codes=[401])
    if condition := pages.fails_if:
        # A predicate can read only a JSON body.
        is_readable = endpoint.body_format.is_json or "response" not in condition
        predicate = template(f"true if {condition} else false" if is_readable else "true")
        yield on("FAIL", "No sync may succeed short.", predicate=predicate, error_message=_UNREAD)


def _stream(
    stream: Stream, endpoint: Endpoint, retriever: Shared, cursor: Shared | None
) -> dict[Json, Json]:
    fields: dict[Json, Json] = {"type": "DeclarativeStream", "name": stream.name}
    fields |= stream.primary_key.comment() | filled(primary_key=list(stream.primary_key.value))
    if cursor and stream.cursor_field:
        fields["incremental_sync"] = cursor.reference() | {"cursor_field": stream.cursor_field}
    fields |= filled(transformations=endpoint.transformations)
    own_paging = _own_paging(stream.outermost, endpoint.main.value)
    options = ({} if own_paging else _page_options(endpoint)) | _error_options(endpoint)
    selector = {"type": "RecordSelector", "extractor": stream.extractor | options}
    schema = {"$ref": f"#/schemas/{stream.name}"}
    return fields | {
        "retriever": retriever.reference() | own_paging | {"record_selector": selector},
        "schema_loader": {"type": "InlineSchemaLoader", "schema": schema},
    }


def _own_paging(records: RecordList, main: RecordList) -> dict[Json, Json]:
    """Without the main list's paginator, a sync sees the list's own sign of more, and fails."""
    *holder, key = records.place.keys or ("",)
    is_apart = tuple(holder) != main.place.keys[: len(holder)]
    signs = signs_beside(records.place.holders[-1], key, len(records.items)) if is_apart else ()
    if (sign := sign_of_more(signs)) is None:
        return {}
    remedy = f"Give the stream of {spell(records.place.keys)} a paginator of its own"
    why = f"{spell((*holder, *sign.keys))} says that this list has more items"
    return to_do(f"{remedy}: {why}.") | {"paginator": {"type": "NoPagination"}}


def _page_options(endpoint: Endpoint) -> JsonObject:
    main, paginator, options = endpoint.main.value, endpoint.pages.paginator.value, {}
    is_total_whole = not endpoint.incremental or endpoint.incremental.keeps_the_total
    total = endpoint.pages.total if is_total_whole else None
    is_counted = paginator and paginator.strategy["type"] != "CursorPagination"
    if (is_counted or total) and (not isinstance(main, Table) or main.has_only_rows):
        options["page_items_path"] = main.paged_path
    return options | ({"page_total_path": as_segments(total.keys)} if total else {})


def _error_options(endpoint: Endpoint) -> JsonObject:
    top = top_of(endpoint.pages.seen[0].response.document, endpoint.main.value.place.facts.is_xml)
    has_outcome = not {"ok", "success"}.isdisjoint(map(plain_key, top))
    return {"on_reported_errors": "fail"} if endpoint.is_graphql or has_outcome else {}
