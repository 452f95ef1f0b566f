"""Short ways to write definitions and manifests, and to read them through the real CDK."""

import json
from functools import partial
from importlib.metadata import version
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml
from airbyte_cdk.sources.declarative.models import declarative_component_schema as stock_models
from airbyte_cdk.sources.message import NoopMessageRepository
from airbyte_cdk.sources.types import StreamSlice

import airbyte_cdk_ext as ext
from airbyte_cdk_ext import testing
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.mocked_sync import collecting_warnings, read_with, serving
from airbyte_cdk_ext.cdk.offline import as_bytes, response_of
from airbyte_cdk_ext.manifest.schema import FAST_LOADER
from airbyte_cdk_ext.runtime import adapter

ROOT = Path(__file__).parents[1]
CDK = tuple(int(part) for part in version("airbyte-cdk").split(".")[:2])
needs_stock_components = pytest.mark.skipif(CDK < (7, 39), reason="This CDK lacks them.")
on_the_newest_cdk = pytest.mark.skipif(CDK < (7, 39), reason="No other CDK could differ here.")
needs_gate = pytest.mark.skipif(
    not versions.UNTRUSTED, reason="This CDK has no gate on class_name."
)

STREAMING = "CombinedExtractor is not supported with a streaming decoder."
UNION = 'CombinedExtractor mode "union" is not supported with an OffsetIncrement paginator.'
SCHEMA_LOADER = {"type": "InlineSchemaLoader", "schema": {"type": "object"}}


def load_yaml(text):
    return yaml.load(text, FAST_LOADER)


def at(*path, expand=None, **fields):
    expansion = {"record_expander": expand} if expand else {}
    return {"type": "DpathExtractor", "field_path": list(path), **expansion, **fields}


def expander(*path, **fields):
    return {"type": "RecordExpander", "expand_records_from_field": list(path), **fields}


def copies(**targets):
    return [{"parent_path": [source], "record_path": [to]} for to, source in targets.items()]


def combined(*extractors, **fields):
    return {"type": "CombinedExtractor", "extractors": list(extractors), **fields}


def custom(kind, name, **fields):
    return {"type": f"Custom{kind}", "class_name": f"unit_tests.components.{name}", **fields}


def selector(extractor, **fields):
    return {"type": "RecordSelector", "extractor": extractor, **fields}


def requester(path):
    return {"type": "HttpRequester", "url_base": "https://api.test", "path": path}


def paginator(strategy):
    kind = strategy.get("class_name", strategy["type"])
    name = "offset" if "Offset" in kind else "page" if "Page" in kind else "cursor"
    option = {"type": "RequestOption", "inject_into": "request_parameter", "field_name": name}
    return {
        "type": "DefaultPaginator",
        "pagination_strategy": strategy,
        "page_token_option": option,
    }


def retriever(extractor, path="/items", pagination=None, record_filter=None, **fields):
    condition = {"record_filter": {"type": "RecordFilter", "condition": record_filter}}
    return {
        "type": "SimpleRetriever",
        "requester": requester(path),
        "record_selector": selector(extractor, **(condition if record_filter else {})),
        **({"paginator": paginator(pagination)} if pagination else {}),
        **fields,
    }


def stream(its_retriever, name="items", **fields):
    return {
        "type": "DeclarativeStream",
        "name": name,
        "retriever": its_retriever,
        "schema_loader": SCHEMA_LOADER,
        **fields,
    }


def manifest(*streams, **fields):
    check = {"type": "CheckStream", "stream_names": ["items"]}
    whole = {"version": "6.0.0", "check": check, "streams": list(streams), **fields}
    return json.loads(json.dumps(whole))  # No two nodes share an object.


def simple(extractor, **retriever_fields):
    return manifest(stream(retriever(extractor, **retriever_fields)))


def read(whole, pages, source=None, config=None, name="items", **source_arguments):
    """Like `read_stream`, with a choice of source class and arguments."""
    source = partial(source or ext.ConcurrentDeclarativeSource, **source_arguments)
    return read_with(source, whole, name, pages, config or {}, None)


def refusal(whole, **arguments):
    """The error that building gives. No page is served, so a request would give another."""
    with pytest.raises(ValueError) as caught:  # noqa: PT011
        read(whole, [], **arguments)
    assert caught.value.failure_type.value == "config_error"
    return caught.value


def routes(**bodies):
    return lambda request: bodies[request.path.strip("/").replace("/", "_")]


def query(request):
    return dict(parse_qsl(urlsplit(request.url).query))


def paged(items, size, wrap=lambda page: {"data": page}):
    """A correct API, for offsets and for page numbers."""

    def answer(request):
        asked = query(request)
        start = int(asked.get("offset", 0)) + int(asked.get("page", 0)) * size
        return wrap(items[start : start + size])

    return answer


def families(parents, children):
    return [
        {"id": p, "kids": [{"id": f"{p}.{c}"} for c in range(children)]} for p in range(parents)
    ]


def build(definition, config=None, **arguments):
    model = getattr(ext.models, definition["type"])
    return ext.ModelToComponentFactory().create_component(
        model, definition, config or {}, **arguments
    )


def run(extractor, body):
    return list(extractor.extract_records(response_of(as_bytes(body))))


def ids(records):
    return [record["id"] for record in records]


def read_retriever(definition, pages):
    """Without a source round it, which would take most of a property's time."""
    got = testing.StreamRead()
    with serving(pages, got), collecting_warnings(got.warnings):
        built = ext.ModelToComponentFactory(
            message_repository=NoopMessageRepository()
        ).create_component(
            stock_models.SimpleRetriever,
            definition,
            {},
            name="items",
            primary_key=None,
            transformations=[],
            **adapter.fetcher_arguments("SimpleRetriever"),
        )
        whole = StreamSlice(partition={}, cursor_slice={})
        got.records = [record.data for record in built.read_records({"type": "object"}, whole)]
    return got


def containers_in(value):
    pending = [value]
    for each in pending:
        pending += (
            each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
        )
    return [each for each in pending if isinstance(each, dict | list)]


# Stock gives nothing for it on any CDK, since it knows neither option.
VALUES = at(expand=expander("values", item_value_field="id"))


def child_of(parent, name="items", extractor=VALUES):
    config = {
        "type": "ParentStreamConfig",
        "stream": parent,
        "parent_key": "id",
        "partition_field": "p",
    }
    router = {"type": "SubstreamPartitionRouter", "parent_stream_configs": [config]}
    path = f"/{name}/{{{{ stream_partition.p }}}}"
    return stream(retriever(extractor, path, partition_router=router), name)


FIRST_VALUE = combined(at("absent"), at("2024"), mode="first_present")


def async_retriever(**fields):
    statuses = {"running": ["running"], "completed": ["done"], "failed": ["failed"], "timeout": []}
    return {
        "type": "AsyncRetriever",
        "status_mapping": {"type": "AsyncJobStatusMap", **statuses},
        "status_extractor": FIRST_VALUE,
        "download_target_extractor": combined(at("parts"), at("more_parts")),
        "download_extractor": VALUES,
        "record_selector": selector(at()),
        "creation_requester": requester("/create"),
        "polling_requester": requester("/poll"),
        "download_requester": requester("/{{ download_target }}"),
        **fields,
    }


def async_api(**downloads):
    return routes(
        create={}, poll={"2024": "done", "parts": ["one"], "more_parts": ["two"]}, **downloads
    )


def failure_of(whole, pages, *arguments, **named):
    """The message that the stream fails with. None if it succeeds, and warns of nothing."""
    try:
        warnings = read(whole, pages, *arguments, **named).warnings
    except testing.StreamFailed as error:
        return error.message
    assert warnings == []
    return None


def says(message, words):
    """Whether the message has these words. With no words, whether there is no message."""
    return words in (message or "") if words else message is None
