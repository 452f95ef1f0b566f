"""The extractors that are measured, and a manifest around one."""

from typing import Any

from tools.benchmark.pages import BRANCHES, Json


def at(*path: str, **more: Any) -> Json:
    return {"type": "DpathExtractor", "field_path": list(path), **more}


def expander(*path: str, **more: Any) -> Json:
    return {"type": "RecordExpander", "expand_records_from_field": list(path), **more}


def copies(**targets: str) -> list[Json]:
    return [
        {"type": "ParentFieldPath", "parent_path": [source], "record_path": [target]}
        for target, source in targets.items()
    ]


def lines(**options: Any) -> Json:
    return at("data", record_expander=expander("lines", "data", **options))


PLAIN = at("data")
WITH_PARENT_FIELDS = lines(parent_fields=copies(parent_id="id", parent_created="created"))
UNION = {"type": "CombinedExtractor", "extractors": [at(name) for name in BRANCHES]}
FIRST_MATCH = {**UNION, "mode": "first_match", "extractors": [at("items"), at("results"), PLAIN]}
NESTED = lines(
    parent_fields=copies(parent_id="id"),
    record_expander=expander(
        "taxes",
        parent_fields=copies(line_id="id"),
        record_expander=expander("rates", parent_fields=copies(tax_id="id")),
    ),
)
REPORT = {
    "type": "TableExtractor",
    "rows_path": ["rows"],
    "table_columns": [
        {
            "column_names_path": [f"{kind}Headers", "*", "name"],
            "values_path": [f"{kind}Values", "*", "value"],
        }
        for kind in ("dimension", "metric")
    ],
}
MOVES = at(
    "data",
    field_moves=[
        {"source_path": ["price", "amount"], "record_path": ["amount"]},
        {"source_path": ["id"], "record_path": ["key"], "keep_source": True},
    ],
)
JOIN = at(
    "data",
    lookups=[
        {
            "lookup_path": ["included"],
            "lookup_key_paths": [["type"], ["id"]],
            "reference_path": ["relationships", "owner", "data"],
            "lookup_value_path": ["attributes"],
            "record_path": ["owner"],
        }
    ],
)
TREE = {
    "type": "TreeExtractor",
    "field_path": ["data"],
    "children_path": ["replies"],
    "parent_fields": copies(parent_id="id"),
    "depth_field": "depth",
}
COLLECTED = {"type": "CollectedExtractor", "extractor": PLAIN, "collect_key_path": ["id"]}
JSON_TEXT = {**lines(), "json_text_paths": [["data", "*", "lines", "data"]]}
EACH_MATCH = at(
    "data",
    record_expander=expander(
        "days", "*", each_match_is_item=True, item_key_field="day", item_value_field="hours"
    ),
)
TABLE = {"type": "TableExtractor"}
NUMBERED_NAMES = {**TABLE, "on_repeated_name": "number"}
TITLED = {**TABLE, "header_contains": ["column_0"]}
_PAIR = {"pair_name_path": ["name"], "pair_value_path": ["value"]}
PAIRS = at("data", field_moves=[{"source_path": ["props"], "record_path": [], **_PAIR}])
BAG = at(
    "data", field_moves=[{"source_path": ["props", "*", "value"], "record_path": ["props", "*"]}]
)
PREFIXED = at("data", field_moves=[{"source_path": ["cf_*"], "record_path": ["custom", "*"]}])
TRANSFORMATIONS = [
    {
        "type": "AddFields",
        "fields": [
            {"path": ["account"], "value": "{{ config['account'] }}"},
            {"path": ["amount"], "value": "{{ record['price']['amount'] }}"},
        ],
    },
    {"type": "RemoveFields", "field_pointers": [["price", "unit"], ["field_4"]]},
]
PAGINATOR = {
    "type": "DefaultPaginator",
    "page_token_option": {
        "type": "RequestOption",
        "inject_into": "request_parameter",
        "field_name": "cursor",
    },
    "pagination_strategy": {"type": "CursorPagination", "cursor_value": "{{ response['next'] }}"},
}


def manifest(
    extractor: Json, streams: int = 1, decoder: str | None = None, **stream_fields: Any
) -> Json:
    retriever = {
        "type": "SimpleRetriever",
        "requester": {"type": "HttpRequester", "url": "https://api.test/items"},
        "record_selector": {"type": "RecordSelector", "extractor": extractor},
        **({"decoder": {"type": decoder}} if decoder else {"paginator": PAGINATOR}),
    }
    stream = {
        "type": "DeclarativeStream",
        "retriever": retriever,
        "schema_loader": {"type": "InlineSchemaLoader", "schema": {"type": "object"}},
        **stream_fields,
    }
    return {
        "version": "7.0.0",
        "check": {"type": "CheckStream", "stream_names": ["items_0"]},
        "streams": [{**stream, "name": f"items_{n}"} for n in range(streams)],
    }
