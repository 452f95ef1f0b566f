"""Generated from schemas/extractors.yaml by bin/generate_models. Do not edit."""

from __future__ import annotations

from enum import Enum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel, StrictInt, StrictStr


class ParentFieldPath(BaseModel):
    type: Annotated[
        Literal["ParentFieldPath"] | None,
        Field(
            description="The kind of component.",
            examples=["ParentFieldPath"],
            title="Type",
        ),
    ] = None
    parent_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="The one place to read in the parent. A parent without it gives null.",
            examples=[["owner", "login"]],
            title="Parent Path",
        ),
    ]
    record_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="The one place to write in the record. Objects are created on the way, and a value already there is replaced.",
            examples=[["owner_login"]],
            title="Record Path",
        ),
    ]
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values that fill unset fields, here and in every component below.",
            examples=[{"root": "data"}],
            title="Parameters",
        ),
    ] = None


class TableColumns(BaseModel):
    type: Annotated[
        Literal["TableColumns"] | None,
        Field(
            description="The kind of component.",
            examples=["TableColumns"],
            title="Type",
        ),
    ] = None
    column_name: Annotated[
        StrictStr | StrictInt | None,
        Field(
            description="The name of a single column.",
            examples=["date"],
            title="Column Name",
        ),
    ] = None
    column_names: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The names of several columns, in the order of their cells.",
            examples=[["at", "open", "close"]],
            title="Column Names",
        ),
    ] = None
    column_names_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="Where the names are, from the table.",
            examples=[["metricHeaders", "*", "name"]],
            title="Column Names Path",
        ),
    ] = None
    values_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="Where the cells are, from the row; in the columns layout, from the table. A wildcard gives one entry for each element, null where the rest of the path is missing.",
            examples=[["metricValues", "*", "value"]],
            title="Values Path",
        ),
    ] = []
    record_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="An object in the record to put these columns in.",
            examples=[["metrics"]],
            title="Record Path",
        ),
    ] = None
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values that fill unset fields, here and in every component below.",
            examples=[{"root": "data"}],
            title="Parameters",
        ),
    ] = None


class RecordLookup(BaseModel):
    type: Annotated[
        Literal["RecordLookup"] | None,
        Field(
            description="The kind of component.",
            examples=["RecordLookup"],
            title="Type",
        ),
    ] = None
    lookup_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="The one place, from the top of the document, of a list or an object of candidates. When it is absent there are none.",
            examples=[["included"]],
            title="Lookup Path",
        ),
    ]
    lookup_key_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="The places in a candidate that identify it. Unset, it goes by its key in the object or its index in the list. Keys are compared as text, a null matches nothing, and the first candidate of a key wins.",
            examples=[[["type"], ["id"]]],
            min_length=1,
            title="Lookup Key Paths",
        ),
    ] = None
    reference_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="Where the references are in the record; wildcards are allowed. A list holds several. An object is read with lookup_key_paths, and a scalar is its own key.",
            examples=[["relationships", "*", "data"]],
            title="Reference Path",
        ),
    ]
    lookup_value_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The one place in the match to take the value from. Each record gets its own copy.",
            examples=[["attributes"]],
            title="Lookup Value Path",
        ),
    ] = []
    record_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="Where the value goes: null with no match, and a list for a list of references or a wildcard. Unset, the value replaces the reference, or is laid over it when both are objects, and a reference with no match stays.",
            examples=[["owner"]],
            title="Record Path",
        ),
    ] = None
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values that fill unset fields, here and in every component below.",
            examples=[{"root": "data"}],
            title="Parameters",
        ),
    ] = None


class FieldMove(BaseModel):
    type: Annotated[
        Literal["FieldMove"] | None,
        Field(description="The kind of component.", examples=["FieldMove"], title="Type"),
    ] = None
    source_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="What to move. An empty path is the whole record, a wildcard gives the list of its matches, and an absent value gives null.",
            examples=[["item", "code"]],
            title="Source Path",
        ),
    ]
    record_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description='The one place for it to go. An empty path lays an object over the record, and leaves any other value where it was. After a source_path with a wildcard or a glob it may end in "*", and each match then goes to the key that the first wildcard matched.',
            examples=[["code"]],
            title="Record Path",
        ),
    ]
    pair_name_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="Reads the source as a list of name/value pairs, and moves the object that they make. This is the one place of the name in a pair. The last of a name wins, and an entry with no name is left out; either gives a warning.",
            examples=[["name"]],
            title="Pair Name Path",
        ),
    ] = None
    pair_value_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The one place of the value in a pair, which gives null where it is absent.",
            examples=[["value"]],
            title="Pair Value Path",
        ),
    ] = []
    keep_source: Annotated[
        bool | None,
        Field(
            description="Copies the value instead of moving it.",
            examples=[True],
            title="Keep Source",
        ),
    ] = False
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values that fill unset fields, here and in every component below.",
            examples=[{"root": "data"}],
            title="Parameters",
        ),
    ] = None


class CombineMode(Enum):
    union = "union"
    first_match = "first_match"
    first_present = "first_present"


class OnNoRecords(Enum):
    skip = "skip"
    emit_parent = "emit_parent"
    emit_parent_fields = "emit_parent_fields"


class OnNonList(Enum):
    skip = "skip"
    single_item = "single_item"


class OnMissingPath(Enum):
    warn = "warn"
    ignore = "ignore"
    fail = "fail"


class OnReportedErrors(Enum):
    warn = "warn"
    ignore = "ignore"
    fail = "fail"


class OnUnreadPages(Enum):
    warn = "warn"
    ignore = "ignore"
    fail = "fail"


class FetchedItems(Enum):
    replace = "replace"
    append = "append"


class OnTruncation(Enum):
    warn = "warn"
    ignore = "ignore"
    fail = "fail"


class OnRepeatedName(Enum):
    fail = "fail"
    number = "number"


class TableLayout(Enum):
    rows = "rows"
    columns = "columns"


class CustomRecordExtractor(BaseModel):
    model_config = ConfigDict(
        extra="allow",
    )
    type: Annotated[
        Literal["CustomRecordExtractor"],
        Field(
            description="The kind of component.",
            examples=["CustomRecordExtractor"],
            title="Type",
        ),
    ]
    class_name: Annotated[
        StrictStr,
        Field(
            description="The class, with its module.",
            examples=["components.Example"],
            title="Class Name",
        ),
    ]


class SimpleRetriever(BaseModel):
    model_config = ConfigDict(
        extra="allow",
    )
    type: Annotated[
        Literal["SimpleRetriever"],
        Field(
            description="The kind of component.",
            examples=["SimpleRetriever"],
            title="Type",
        ),
    ]


class CustomRetriever(BaseModel):
    model_config = ConfigDict(
        extra="allow",
    )
    type: Annotated[
        Literal["CustomRetriever"],
        Field(
            description="The kind of component.",
            examples=["CustomRetriever"],
            title="Type",
        ),
    ]
    class_name: Annotated[
        StrictStr,
        Field(
            description="The class, with its module.",
            examples=["components.Example"],
            title="Class Name",
        ),
    ]


class RecordExpander(BaseModel):
    type: Annotated[
        Literal["RecordExpander"] | None,
        Field(
            description="The kind of component.",
            examples=["RecordExpander"],
            title="Type",
        ),
    ] = None
    expand_records_from_field: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="Where the list is, from the parent. Wildcards match several lists. An empty path passes the parent on untouched.",
            examples=[["lines", "data"], ["sections", "*", "items"]],
            title="Expand Records From Field",
        ),
    ]
    record_expander: Annotated[
        RecordExpander | None,
        Field(
            description="Expands each item in turn, as the API sent it. What every level attaches lands on the final records.",
            examples=[{"expand_records_from_field": ["comments", "nodes"]}],
            title="Nested Record Expander",
        ),
    ] = None
    parent_fields: Annotated[
        list[ParentFieldPath] | None,
        Field(
            description="Values to copy from the parent onto each record.",
            examples=[[{"parent_path": ["id"], "record_path": ["invoice_id"]}]],
            title="Parent Fields",
        ),
    ] = None
    merge_parent: Annotated[
        bool | None,
        Field(
            description="Puts the parent's fields, less the expanded list, underneath each record. The record's own fields win.",
            examples=[True],
            title="Merge Parent",
        ),
    ] = False
    remain_original_record: Annotated[
        bool | None,
        Field(
            description="Gives each record its own copy of the whole parent, as original_record.",
            examples=[True],
            title="Remain Original Record",
        ),
    ] = False
    item_key_field: Annotated[
        StrictStr | None,
        Field(
            description="Field for the key or index that the path's last wildcard matched.",
            examples=["date"],
            title="Item Key Field",
        ),
    ] = None
    item_index_field: Annotated[
        StrictStr | None,
        Field(
            description="Field for the item's position in its list, from 0.",
            examples=["line_number"],
            title="Item Index Field",
        ),
    ] = None
    item_value_field: Annotated[
        StrictStr | None,
        Field(
            description='Field for an item that is not an object. Unset, such an item is emitted as it is, or under "value" when anything is attached to it.',
            examples=["tag"],
            title="Item Value Field",
        ),
    ] = None
    skip_null_items: Annotated[
        bool | None,
        Field(
            description="Drops null items, such as GraphQL nodes that failed to resolve.",
            examples=[True],
            title="Skip Null Items",
        ),
    ] = False
    each_match_is_item: Annotated[
        bool | None,
        Field(
            description="Every match that is not null is one item, even when it is a list.",
            examples=[True],
            title="Each Match Is Item",
        ),
    ] = False
    on_no_records: Annotated[
        OnNoRecords | None,
        Field(
            description="What a parent gives when its expansion gives no record.",
            examples=["emit_parent_fields"],
            title="On No Records",
        ),
    ] = OnNoRecords.skip
    on_non_list: Annotated[
        OnNonList | None,
        Field(
            description="What to do with a match that is not a list. Unset, it is single_item with item_key_field, or under XmlDecoder when the path does not end in a wildcard; otherwise skip, with a warning.",
            examples=["single_item"],
            title="On Non-List",
        ),
    ] = None
    truncation_indicator_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="A flag in the parent that is truthy when the API embedded only part of the list, or a link or a cursor that is there only then.",
            examples=[["lines", "has_more"]],
            title="Truncation Indicator Path",
        ),
    ] = None
    truncation_total_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The list's full length in the parent, as an integer or as digits. The list is truncated when it embeds fewer items, and a fetch that ends below it is short.",
            examples=[["comment", "total"]],
            title="Truncation Total Path",
        ),
    ] = None
    truncated_list_retriever: Annotated[
        SimpleRetriever | CustomRetriever | None,
        Field(
            description="Fetches a list that either truncation path says is truncated. Its templates see the parent as stream_slice['parent_record']. It takes no partition_router or pagination_reset.",
            examples=[{"$ref": "#/definitions/invoice_lines_retriever"}],
            title="Truncated List Retriever",
        ),
    ] = None
    fetched_items: Annotated[
        FetchedItems | None,
        Field(
            description="Whether the retriever gives the whole list or the rest of it. Unset, it is replace, with a warning when the first embedded item is not among those fetched.",
            examples=["append"],
            title="Fetched Items",
        ),
    ] = None
    max_concurrent_fetches: Annotated[
        StrictInt | None,
        Field(
            description="How many parents' lists are fetched at once, for each partition, from 1 to 16. The records and their order stay the same.",
            examples=[8],
            title="Max Concurrent Fetches",
        ),
    ] = 1
    on_truncation: Annotated[
        OnTruncation | None,
        Field(
            description="What to do when a list is truncated and is not had whole, since there is no retriever or its fetch is short.",
            examples=["fail"],
            title="On Truncation",
        ),
    ] = OnTruncation.warn
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values that fill unset fields, here and in every component below.",
            examples=[{"root": "data"}],
            title="Parameters",
        ),
    ] = None


class TableExtractor(BaseModel):
    type: Annotated[
        Literal["TableExtractor"],
        Field(
            description="The kind of component.",
            examples=["TableExtractor"],
            title="Type",
        ),
    ]
    field_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="Where the table is; a wildcard selects several. When this and rows_path are both empty, the elements of a top-level array, or the lines of JSONL or CSV, are the rows.",
            examples=[["reports", "*"]],
            title="Field Path",
        ),
    ] = []
    table_layout: Annotated[
        TableLayout | None,
        Field(
            description="Whether the table lists its cells by row or by column.",
            examples=["columns"],
            title="Table Layout",
        ),
    ] = TableLayout.rows
    rows_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description='Where the list of rows is, from the table. With a "*" segment, each match is one row. For the rows layout only.',
            examples=[["rows"]],
            title="Rows Path",
        ),
    ] = []
    table_columns: Annotated[
        list[TableColumns] | None,
        Field(
            description="Where the names and the cells are. Unset, the first row holds the names; in the columns layout, each key that holds a list is a column.",
            examples=[[{"column_names": ["at", "open", "close"]}]],
            title="Table Columns",
        ),
    ] = None
    parent_fields: Annotated[
        list[ParentFieldPath] | None,
        Field(
            description="Values to copy from the table onto each record.",
            examples=[[{"parent_path": ["currency"], "record_path": ["currency"]}]],
            title="Parent Fields",
        ),
    ] = None
    header_contains: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="Names that the header row holds. The first row with all of them is the header, and the rows above it are passed over. It needs the rows layout, and no table_columns.",
            examples=[["day", "clicks"]],
            min_length=1,
            title="Header Contains",
        ),
    ] = None
    on_repeated_name: Annotated[
        OnRepeatedName | None,
        Field(
            description="What to do when two columns have the same name.",
            examples=["number"],
            title="On Repeated Name",
        ),
    ] = OnRepeatedName.fail
    page_items_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The list that the API pages, from the top of the response. OffsetIncrement and PageIncrement count what it selects. Read on the outermost extractor only.",
            examples=[["data"]],
            title="Page Items Path",
        ),
    ] = None
    on_missing_path: Annotated[
        OnMissingPath | None,
        Field(
            description="What to do when a successful page lacks the path. Unset, a stream's own extractor warns and any other ignores it. Read on the outermost extractor only.",
            examples=["fail"],
            title="On Missing Path",
        ),
    ] = None
    on_reported_errors: Annotated[
        OnReportedErrors | None,
        Field(
            description="What to do when a successful page reports errors, as GraphQL, JSON:API and SOAP servers do. Unset, a stream's own extractor warns beside records, and does as on_missing_path says without any; that of a truncated_list_retriever fails without any. Read on the outermost extractor only.",
            examples=["fail"],
            title="On Reported Errors",
        ),
    ] = None
    on_unread_pages: Annotated[
        OnUnreadPages | None,
        Field(
            description="What to do when the last page that is read says that there are more pages. This is checked when there is no paginator, and under OffsetIncrement and PageIncrement. When it is not set, a stream warns, and a truncated_list_retriever follows its expander's on_truncation. It works on the outermost extractor only.",
            examples=["fail"],
            title="On Unread Pages",
        ),
    ] = None
    json_text_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="Strings that hold JSON, from the top of the response and in order. Each is replaced by what it holds before anything else is read. Read on the outermost extractor only.",
            examples=[[["rows", "*", "payload"]]],
            title="JSON Text Paths",
        ),
    ] = None
    lookups: Annotated[
        list[RecordLookup] | None,
        Field(
            description="Joins data from elsewhere in the same response onto each record, in order.",
            examples=[
                [
                    {
                        "lookup_path": ["users"],
                        "reference_path": ["owner_id"],
                        "record_path": ["owner"],
                    }
                ]
            ],
            title="Lookups",
        ),
    ] = None
    field_moves: Annotated[
        list[FieldMove] | None,
        Field(
            description="Moves or copies values within each record, in order, after the lookups.",
            examples=[[{"source_path": ["attributes"], "record_path": []}]],
            title="Field Moves",
        ),
    ] = None
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values that fill unset fields, here and in every component below.",
            examples=[{"root": "data"}],
            title="Parameters",
        ),
    ] = None


class TreeExtractor(BaseModel):
    type: Annotated[
        Literal["TreeExtractor"],
        Field(
            description="The kind of component.",
            examples=["TreeExtractor"],
            title="Type",
        ),
    ]
    field_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="Where the roots are, selected as a DpathExtractor selects. Only the roots count towards a page.",
            examples=[["comments"]],
            title="Field Path",
        ),
    ]
    children_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="The one place in a node that holds its children: a list, or an object as an only child. Any other value there stays in the record, unless it is null or empty.",
            examples=[["replies"]],
            title="Children Path",
        ),
    ]
    parent_fields: Annotated[
        list[ParentFieldPath] | None,
        Field(
            description="Values to copy from a node's own parent, as the API sent it. Null on a root.",
            examples=[[{"parent_path": ["id"], "record_path": ["parent_id"]}]],
            title="Parent Fields",
        ),
    ] = None
    depth_field: Annotated[
        StrictStr | None,
        Field(
            description="Field for the node's depth, which is 0 on a root.",
            examples=["depth"],
            title="Depth Field",
        ),
    ] = None
    page_items_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The list that the API pages, from the top of the response. OffsetIncrement and PageIncrement count what it selects. Read on the outermost extractor only.",
            examples=[["data"]],
            title="Page Items Path",
        ),
    ] = None
    on_missing_path: Annotated[
        OnMissingPath | None,
        Field(
            description="What to do when a successful page lacks the path. Unset, a stream's own extractor warns and any other ignores it. Read on the outermost extractor only.",
            examples=["fail"],
            title="On Missing Path",
        ),
    ] = None
    on_reported_errors: Annotated[
        OnReportedErrors | None,
        Field(
            description="What to do when a successful page reports errors, as GraphQL, JSON:API and SOAP servers do. Unset, a stream's own extractor warns beside records, and does as on_missing_path says without any; that of a truncated_list_retriever fails without any. Read on the outermost extractor only.",
            examples=["fail"],
            title="On Reported Errors",
        ),
    ] = None
    on_unread_pages: Annotated[
        OnUnreadPages | None,
        Field(
            description="What to do when the last page that is read says that there are more pages. This is checked when there is no paginator, and under OffsetIncrement and PageIncrement. When it is not set, a stream warns, and a truncated_list_retriever follows its expander's on_truncation. It works on the outermost extractor only.",
            examples=["fail"],
            title="On Unread Pages",
        ),
    ] = None
    json_text_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="Strings that hold JSON, from the top of the response and in order. Each is replaced by what it holds before anything else is read. Read on the outermost extractor only.",
            examples=[[["rows", "*", "payload"]]],
            title="JSON Text Paths",
        ),
    ] = None
    lookups: Annotated[
        list[RecordLookup] | None,
        Field(
            description="Joins data from elsewhere in the same response onto each record, in order.",
            examples=[
                [
                    {
                        "lookup_path": ["users"],
                        "reference_path": ["owner_id"],
                        "record_path": ["owner"],
                    }
                ]
            ],
            title="Lookups",
        ),
    ] = None
    field_moves: Annotated[
        list[FieldMove] | None,
        Field(
            description="Moves or copies values within each record, in order, after the lookups.",
            examples=[[{"source_path": ["attributes"], "record_path": []}]],
            title="Field Moves",
        ),
    ] = None
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values that fill unset fields, here and in every component below.",
            examples=[{"root": "data"}],
            title="Parameters",
        ),
    ] = None


class DpathExtractor(BaseModel):
    type: Annotated[
        Literal["DpathExtractor"],
        Field(
            description="The kind of component.",
            examples=["DpathExtractor"],
            title="Type",
        ),
    ]
    field_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description='Where the records are. A list there gives its items and any other non-empty value gives itself. With a "*" segment, each match is one record.',
            examples=[["data", "items"], ["edges", "*", "node"]],
            title="Field Path",
        ),
    ]
    record_expander: Annotated[
        RecordExpander | None,
        Field(
            description="Replaces each selected record by the items of a list inside it.",
            examples=[{"expand_records_from_field": ["lines", "data"]}],
            title="Record Expander",
        ),
    ] = None
    page_items_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The list that the API pages, from the top of the response. OffsetIncrement and PageIncrement count what it selects. Read on the outermost extractor only.",
            examples=[["data"]],
            title="Page Items Path",
        ),
    ] = None
    on_missing_path: Annotated[
        OnMissingPath | None,
        Field(
            description="What to do when a successful page lacks the path. Unset, a stream's own extractor warns and any other ignores it. Read on the outermost extractor only.",
            examples=["fail"],
            title="On Missing Path",
        ),
    ] = None
    on_reported_errors: Annotated[
        OnReportedErrors | None,
        Field(
            description="What to do when a successful page reports errors, as GraphQL, JSON:API and SOAP servers do. Unset, a stream's own extractor warns beside records, and does as on_missing_path says without any; that of a truncated_list_retriever fails without any. Read on the outermost extractor only.",
            examples=["fail"],
            title="On Reported Errors",
        ),
    ] = None
    on_unread_pages: Annotated[
        OnUnreadPages | None,
        Field(
            description="What to do when the last page that is read says that there are more pages. This is checked when there is no paginator, and under OffsetIncrement and PageIncrement. When it is not set, a stream warns, and a truncated_list_retriever follows its expander's on_truncation. It works on the outermost extractor only.",
            examples=["fail"],
            title="On Unread Pages",
        ),
    ] = None
    json_text_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="Strings that hold JSON, from the top of the response and in order. Each is replaced by what it holds before anything else is read. Read on the outermost extractor only.",
            examples=[[["rows", "*", "payload"]]],
            title="JSON Text Paths",
        ),
    ] = None
    lookups: Annotated[
        list[RecordLookup] | None,
        Field(
            description="Joins data from elsewhere in the same response onto each record, in order.",
            examples=[
                [
                    {
                        "lookup_path": ["users"],
                        "reference_path": ["owner_id"],
                        "record_path": ["owner"],
                    }
                ]
            ],
            title="Lookups",
        ),
    ] = None
    field_moves: Annotated[
        list[FieldMove] | None,
        Field(
            description="Moves or copies values within each record, in order, after the lookups.",
            examples=[[{"source_path": ["attributes"], "record_path": []}]],
            title="Field Moves",
        ),
    ] = None
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values that fill unset fields, here and in every component below.",
            examples=[{"root": "data"}],
            title="Parameters",
        ),
    ] = None


class CombinedExtractor(BaseModel):
    type: Annotated[
        Literal["CombinedExtractor"],
        Field(
            description="The kind of component.",
            examples=["CombinedExtractor"],
            title="Type",
        ),
    ]
    extractors: Annotated[
        list[
            DpathExtractor
            | CombinedExtractor
            | TableExtractor
            | TreeExtractor
            | CollectedExtractor
            | CustomRecordExtractor
        ],
        Field(
            description="The branches, in order. Each declares its type and uses the stream's decoder.",
            examples=[
                [
                    {"type": "DpathExtractor", "field_path": ["issues"]},
                    {"type": "DpathExtractor", "field_path": ["pulls"]},
                ]
            ],
            title="Extractors",
        ),
    ]
    mode: Annotated[
        CombineMode | None,
        Field(
            description="Which branches give records.",
            examples=["first_match"],
            title="Mode",
        ),
    ] = CombineMode.union
    skip_empty_records: Annotated[
        bool | None,
        Field(
            description="Drops null and empty records before the mode sees them, with a warning. They still count toward the page's size.",
            examples=[True],
            title="Skip Empty Records",
        ),
    ] = False
    branch_field: Annotated[
        StrictStr | None,
        Field(
            description="Field for the label of the branch that an object record came from.",
            examples=["kind"],
            title="Branch Field",
        ),
    ] = None
    branch_labels: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="One label for each branch. Unset, a branch's label is its index, from 0.",
            examples=[["issue", "pull_request"]],
            title="Branch Labels",
        ),
    ] = None
    page_items_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The list that the API pages, from the top of the response. OffsetIncrement and PageIncrement count what it selects. Read on the outermost extractor only.",
            examples=[["data"]],
            title="Page Items Path",
        ),
    ] = None
    on_missing_path: Annotated[
        OnMissingPath | None,
        Field(
            description="What to do when a successful page lacks the path. Unset, a stream's own extractor warns and any other ignores it. Read on the outermost extractor only.",
            examples=["fail"],
            title="On Missing Path",
        ),
    ] = None
    on_reported_errors: Annotated[
        OnReportedErrors | None,
        Field(
            description="What to do when a successful page reports errors, as GraphQL, JSON:API and SOAP servers do. Unset, a stream's own extractor warns beside records, and does as on_missing_path says without any; that of a truncated_list_retriever fails without any. Read on the outermost extractor only.",
            examples=["fail"],
            title="On Reported Errors",
        ),
    ] = None
    on_unread_pages: Annotated[
        OnUnreadPages | None,
        Field(
            description="What to do when the last page that is read says that there are more pages. This is checked when there is no paginator, and under OffsetIncrement and PageIncrement. When it is not set, a stream warns, and a truncated_list_retriever follows its expander's on_truncation. It works on the outermost extractor only.",
            examples=["fail"],
            title="On Unread Pages",
        ),
    ] = None
    json_text_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="Strings that hold JSON, from the top of the response and in order. Each is replaced by what it holds before anything else is read. Read on the outermost extractor only.",
            examples=[[["rows", "*", "payload"]]],
            title="JSON Text Paths",
        ),
    ] = None
    lookups: Annotated[
        list[RecordLookup] | None,
        Field(
            description="Joins data from elsewhere in the same response onto each record, in order.",
            examples=[
                [
                    {
                        "lookup_path": ["users"],
                        "reference_path": ["owner_id"],
                        "record_path": ["owner"],
                    }
                ]
            ],
            title="Lookups",
        ),
    ] = None
    field_moves: Annotated[
        list[FieldMove] | None,
        Field(
            description="Moves or copies values within each record, in order, after the lookups.",
            examples=[[{"source_path": ["attributes"], "record_path": []}]],
            title="Field Moves",
        ),
    ] = None
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values that fill unset fields, here and in every component below.",
            examples=[{"root": "data"}],
            title="Parameters",
        ),
    ] = None


class CollectedExtractor(BaseModel):
    type: Annotated[
        Literal["CollectedExtractor"],
        Field(
            description="The kind of component.",
            examples=["CollectedExtractor"],
            title="Type",
        ),
    ]
    extractor: Annotated[
        DpathExtractor
        | CombinedExtractor
        | TableExtractor
        | TreeExtractor
        | CollectedExtractor
        | CustomRecordExtractor,
        Field(
            description="Gives the records to gather. It declares its type and uses the stream's decoder.",
            examples=[{"type": "DpathExtractor", "field_path": ["fields"]}],
            title="Extractor",
        ),
    ]
    record_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The one place in the record for the collection. When it is empty the collection is the record, which needs a collect_key_path.",
            examples=[["properties"]],
            title="Record Path",
        ),
    ] = []
    collect_key_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="Makes the collection an object, keyed by this value of each record as text. The last record of a key wins, and one without the key is left out; either gives a warning.",
            examples=[["name"]],
            title="Collect Key Path",
        ),
    ] = None
    allow_repeated_keys: Annotated[
        bool | None,
        Field(
            description="The last record of a key wins with no warning.",
            examples=[True],
            title="Allow Repeated Keys",
        ),
    ] = False
    emit_empty_collection: Annotated[
        bool | None,
        Field(
            description="A page with no records gives its record all the same, with [] or {} in it.",
            examples=[True],
            title="Emit Empty Collection",
        ),
    ] = False
    page_items_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The list that the API pages, from the top of the response. OffsetIncrement and PageIncrement count what it selects. Read on the outermost extractor only.",
            examples=[["data"]],
            title="Page Items Path",
        ),
    ] = None
    on_missing_path: Annotated[
        OnMissingPath | None,
        Field(
            description="What to do when a successful page lacks the path. Unset, a stream's own extractor warns and any other ignores it. Read on the outermost extractor only.",
            examples=["fail"],
            title="On Missing Path",
        ),
    ] = None
    on_reported_errors: Annotated[
        OnReportedErrors | None,
        Field(
            description="What to do when a successful page reports errors, as GraphQL, JSON:API and SOAP servers do. Unset, a stream's own extractor warns beside records, and does as on_missing_path says without any; that of a truncated_list_retriever fails without any. Read on the outermost extractor only.",
            examples=["fail"],
            title="On Reported Errors",
        ),
    ] = None
    on_unread_pages: Annotated[
        OnUnreadPages | None,
        Field(
            description="What to do when the last page that is read says that there are more pages. This is checked when there is no paginator, and under OffsetIncrement and PageIncrement. When it is not set, a stream warns, and a truncated_list_retriever follows its expander's on_truncation. It works on the outermost extractor only.",
            examples=["fail"],
            title="On Unread Pages",
        ),
    ] = None
    json_text_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="Strings that hold JSON, from the top of the response and in order. Each is replaced by what it holds before anything else is read. Read on the outermost extractor only.",
            examples=[[["rows", "*", "payload"]]],
            title="JSON Text Paths",
        ),
    ] = None
    lookups: Annotated[
        list[RecordLookup] | None,
        Field(
            description="Joins data from elsewhere in the same response onto each record, in order.",
            examples=[
                [
                    {
                        "lookup_path": ["users"],
                        "reference_path": ["owner_id"],
                        "record_path": ["owner"],
                    }
                ]
            ],
            title="Lookups",
        ),
    ] = None
    field_moves: Annotated[
        list[FieldMove] | None,
        Field(
            description="Moves or copies values within each record, in order, after the lookups.",
            examples=[[{"source_path": ["attributes"], "record_path": []}]],
            title="Field Moves",
        ),
    ] = None
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values that fill unset fields, here and in every component below.",
            examples=[{"root": "data"}],
            title="Parameters",
        ),
    ] = None


RecordExpander.model_rebuild()
CombinedExtractor.model_rebuild()


class AnyExtractor(
    RootModel[
        DpathExtractor
        | CombinedExtractor
        | TableExtractor
        | TreeExtractor
        | CollectedExtractor
        | CustomRecordExtractor
    ]
):
    root: Annotated[
        DpathExtractor
        | CombinedExtractor
        | TableExtractor
        | TreeExtractor
        | CollectedExtractor
        | CustomRecordExtractor,
        Field(
            description="The components of airbyte-cdk-ext. The models, the field reference and the schema that manifests are checked against all come from this file.",
            title="Any Extractor",
        ),
    ]
