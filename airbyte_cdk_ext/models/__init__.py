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
            description="The path to the value in the parent. It cannot have wildcards. If the parent has no such value, the record gets null.",
            examples=[["owner", "login"]],
            title="Parent Path",
        ),
    ]
    record_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="The path at which the record gets the value. It cannot have wildcards. Missing objects on the way are created, and a value that is already there is replaced.",
            examples=[["owner_login"]],
            title="Record Path",
        ),
    ]
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values for the fields that are not set, in this component and in every component inside it.",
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
            description="The path from the row to its cells. In the columns layout, the path starts at the table. A wildcard gives one cell for each element, and an element that lacks the rest of the path gives null.",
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
            description="Values for the fields that are not set, in this component and in every component inside it.",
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
            description="The path from the top of the document to a list or an object of candidates. It cannot have wildcards. If the document does not have the path, there are no candidates.",
            examples=[["included"]],
            title="Lookup Path",
        ),
    ]
    lookup_key_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="The paths to the values that identify a candidate. By default a candidate is identified by its key in the object, or by its index in the list. Keys are compared as text, and a null matches nothing. If two candidates have the same key, the first one is used.",
            examples=[[["type"], ["id"]]],
            min_length=1,
            title="Lookup Key Paths",
        ),
    ] = None
    reference_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="The path to the references in the record. It may have wildcards, and a list holds several references. A reference that is an object is read with lookup_key_paths. A string or a number is itself the key.",
            examples=[["relationships", "*", "data"]],
            title="Reference Path",
        ),
    ]
    lookup_value_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path from the matching candidate to the value to take. It cannot have wildcards. Each record gets its own copy of the value.",
            examples=[["attributes"]],
            title="Lookup Value Path",
        ),
    ] = []
    record_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path at which the record gets the value. The value is null if nothing matches, and is a list if the references were a list or their path has a wildcard. When record_path is not set, the value replaces the reference, or is merged into it if both are objects. A reference without a match then stays as it is.",
            examples=[["owner"]],
            title="Record Path",
        ),
    ] = None
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values for the fields that are not set, in this component and in every component inside it.",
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
            description="The path to the value to move. An empty path means the whole record. With a wildcard, the value is the list of all matches. If the record does not have the path, the value is null.",
            examples=[["item", "code"]],
            title="Source Path",
        ),
    ]
    record_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description='The path at which the record gets the value. With an empty path, the fields of an object are merged into the record, and any other value stays where it was. If source_path has a wildcard or a glob, this path may end in "*". Each match then goes to the key that the first wildcard matched.',
            examples=[["code"]],
            title="Record Path",
        ),
    ]
    pair_name_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path to the name in each name/value pair. With this set, the source is read as a list of pairs, and they are moved as one object. A name that comes several times gets the list of its values. A pair without a name is left out, with a warning.",
            examples=[["name"]],
            title="Pair Name Path",
        ),
    ] = None
    pair_value_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path to the value in each name/value pair. A pair that does not have this path gives null.",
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
            description="Values for the fields that are not set, in this component and in every component inside it.",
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


class OnLoss(Enum):
    warn = "warn"
    ignore = "ignore"
    fail = "fail"


class FetchedItems(Enum):
    replace = "replace"
    append = "append"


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
            description="The path from the parent to the list. With wildcards it can match several lists. With an empty path, the parent is emitted unchanged.",
            examples=[["lines", "data"], ["sections", "*", "items"]],
            title="Expand Records From Field",
        ),
    ]
    record_expander: Annotated[
        RecordExpander | None,
        Field(
            description="Another expander, whose parents are the items of this one, as the API sent them. The final records get the fields that every level adds.",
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
            description="Adds all of the parent's fields to each record, except the expanded list. Where a record has a field of the same name, the record's value is kept.",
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
            description="The name of a field to add. It gets the key or index that the last wildcard of the path matched.",
            examples=["date"],
            title="Item Key Field",
        ),
    ] = None
    item_index_field: Annotated[
        StrictStr | None,
        Field(
            description="The name of a field to add. It gets the item's position in its list, counted from 0.",
            examples=["line_number"],
            title="Item Index Field",
        ),
    ] = None
    item_value_field: Annotated[
        StrictStr | None,
        Field(
            description='The name of the field that holds an item which is not an object, such as a string. When it is not set, such an item is emitted as it is, or in the field "value" if the expander adds any other field.',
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
            description="What to emit for a parent that gives no record.",
            examples=["emit_parent_fields"],
            title="On No Records",
        ),
    ] = OnNoRecords.skip
    on_non_list: Annotated[
        OnNonList | None,
        Field(
            description="What to do when the path finds a value that is not a list. When it is not set, an object fails the stream, and any other value is skipped with a warning. But the default is single_item if item_key_field is set, and under XmlDecoder if the path does not end in a wildcard.",
            examples=["single_item"],
            title="On Non-List",
        ),
    ] = None
    truncation_indicator_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description='The path from the parent to a value that shows that the API embedded only part of the list. That can be a flag that is true, or a link or a cursor that is not empty. The texts "false" and "0" count as false.',
            examples=[["lines", "has_more"]],
            title="Truncation Indicator Path",
        ),
    ] = None
    truncation_total_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path from the parent to the full length of the list, as an integer or as digits. The list is truncated when the parent embeds fewer items. A fetch that ends with fewer items is reported as on_truncation says.",
            examples=[["comment", "total"]],
            title="Truncation Total Path",
        ),
    ] = None
    truncated_list_retriever: Annotated[
        SimpleRetriever | CustomRetriever | None,
        Field(
            description="Fetches a list that is truncated, as truncation_indicator_path or truncation_total_path shows. Its templates get the parent as stream_slice['parent_record']. It takes no partition_router and no pagination_reset.",
            examples=[{"$ref": "#/definitions/invoice_lines_retriever"}],
            title="Truncated List Retriever",
        ),
    ] = None
    fetched_items: Annotated[
        FetchedItems | None,
        Field(
            description="Whether the retriever gives the whole list, or only the rest of it. The default is replace, and the stream then fails if no embedded item is among the fetched items.",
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
        OnLoss | None,
        Field(
            description="What to do when a truncated list stays incomplete, because there is no retriever or because the fetch ends too early. When it is not set, the stream fails. The exception is a truncation_indicator_path without a retriever, which gives a warning, as in stock.",
            examples=["warn"],
            title="On Truncation",
        ),
    ] = None
    parameters: Annotated[
        dict[str, Any] | None,
        Field(
            alias="$parameters",
            description="Values for the fields that are not set, in this component and in every component inside it.",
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
            description="The path to the table. With a wildcard it can select several tables. If field_path and rows_path are both empty, the rows are the elements of a top-level array, or the lines of JSONL or CSV.",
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
            description="Where the names of the columns and the cells are. By default the first row holds the names. In the columns layout, by default each key that holds a list is a column.",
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
            description="Some names that the header row holds. The first row with all of these names is the header, and the rows above it are skipped. It works only in the rows layout, and without table_columns.",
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
            description="The list that the API pages, as a path from the top of the response. OffsetIncrement and PageIncrement count the items of this list.",
            examples=[["data"]],
            title="Page Items Path",
        ),
    ] = None
    page_total_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path from the top of the response to the number of items on all pages. OffsetIncrement and PageIncrement go on until they have that many, and paging that ends with fewer has left pages unread.",
            examples=[["meta", "total"]],
            title="Page Total Path",
        ),
    ] = None
    on_missing_path: Annotated[
        OnLoss | None,
        Field(
            description="What to do when a successful page cannot be read, or does not have the path to the records. When it is not set, a stream fails if the body cannot be read or the path is wrong, and takes a list that is only left out for an empty one.",
            examples=["warn"],
            title="On Missing Path",
        ),
    ] = None
    on_reported_errors: Annotated[
        OnLoss | None,
        Field(
            description="What to do when a page has a successful status but reports errors in its body, as GraphQL and SOAP servers do. When it is not set, a stream fails, but a page without records follows an on_missing_path that is set.",
            examples=["warn"],
            title="On Reported Errors",
        ),
    ] = None
    on_unread_pages: Annotated[
        OnLoss | None,
        Field(
            description="What to do when paging ends though the API shows that there are more pages. When it is not set, a stream fails, and a truncated_list_retriever follows its expander's on_truncation.",
            examples=["warn"],
            title="On Unread Pages",
        ),
    ] = None
    json_text_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="Paths from the top of the response to strings that hold JSON. Each such string is replaced by its JSON before anything else is read. The paths are applied in order.",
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
            description="Values for the fields that are not set, in this component and in every component inside it.",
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
            description="The path to the roots, which works like the field_path of a DpathExtractor. A paginator counts only the roots.",
            examples=[["comments"]],
            title="Field Path",
        ),
    ]
    children_path: Annotated[
        list[StrictStr | StrictInt],
        Field(
            description="The path from a node to its children. It cannot have wildcards. A list holds several children, and an object is an only child. Any other value stays in the record, unless it is null or empty.",
            examples=[["replies"]],
            title="Children Path",
        ),
    ]
    parent_fields: Annotated[
        list[ParentFieldPath] | None,
        Field(
            description="Values to copy from a node's parent, as the API sent that parent. A root gets null for each.",
            examples=[[{"parent_path": ["id"], "record_path": ["parent_id"]}]],
            title="Parent Fields",
        ),
    ] = None
    depth_field: Annotated[
        StrictStr | None,
        Field(
            description="The name of a field to add. It gets the node's depth, which is 0 for a root.",
            examples=["depth"],
            title="Depth Field",
        ),
    ] = None
    page_items_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The list that the API pages, as a path from the top of the response. OffsetIncrement and PageIncrement count the items of this list.",
            examples=[["data"]],
            title="Page Items Path",
        ),
    ] = None
    page_total_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path from the top of the response to the number of items on all pages. OffsetIncrement and PageIncrement go on until they have that many, and paging that ends with fewer has left pages unread.",
            examples=[["meta", "total"]],
            title="Page Total Path",
        ),
    ] = None
    on_missing_path: Annotated[
        OnLoss | None,
        Field(
            description="What to do when a successful page cannot be read, or does not have the path to the records. When it is not set, a stream fails if the body cannot be read or the path is wrong, and takes a list that is only left out for an empty one.",
            examples=["warn"],
            title="On Missing Path",
        ),
    ] = None
    on_reported_errors: Annotated[
        OnLoss | None,
        Field(
            description="What to do when a page has a successful status but reports errors in its body, as GraphQL and SOAP servers do. When it is not set, a stream fails, but a page without records follows an on_missing_path that is set.",
            examples=["warn"],
            title="On Reported Errors",
        ),
    ] = None
    on_unread_pages: Annotated[
        OnLoss | None,
        Field(
            description="What to do when paging ends though the API shows that there are more pages. When it is not set, a stream fails, and a truncated_list_retriever follows its expander's on_truncation.",
            examples=["warn"],
            title="On Unread Pages",
        ),
    ] = None
    json_text_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="Paths from the top of the response to strings that hold JSON. Each such string is replaced by its JSON before anything else is read. The paths are applied in order.",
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
            description="Values for the fields that are not set, in this component and in every component inside it.",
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
            description='Where the records are. If the path leads to a list, each item is a record. Any other value that is not empty is one record. If the path has a "*" segment, each match is one record.',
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
            description="The list that the API pages, as a path from the top of the response. OffsetIncrement and PageIncrement count the items of this list.",
            examples=[["data"]],
            title="Page Items Path",
        ),
    ] = None
    page_total_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path from the top of the response to the number of items on all pages. OffsetIncrement and PageIncrement go on until they have that many, and paging that ends with fewer has left pages unread.",
            examples=[["meta", "total"]],
            title="Page Total Path",
        ),
    ] = None
    on_missing_path: Annotated[
        OnLoss | None,
        Field(
            description="What to do when a successful page cannot be read, or does not have the path to the records. When it is not set, a stream fails if the body cannot be read or the path is wrong, and takes a list that is only left out for an empty one.",
            examples=["warn"],
            title="On Missing Path",
        ),
    ] = None
    on_reported_errors: Annotated[
        OnLoss | None,
        Field(
            description="What to do when a page has a successful status but reports errors in its body, as GraphQL and SOAP servers do. When it is not set, a stream fails, but a page without records follows an on_missing_path that is set.",
            examples=["warn"],
            title="On Reported Errors",
        ),
    ] = None
    on_unread_pages: Annotated[
        OnLoss | None,
        Field(
            description="What to do when paging ends though the API shows that there are more pages. When it is not set, a stream fails, and a truncated_list_retriever follows its expander's on_truncation.",
            examples=["warn"],
            title="On Unread Pages",
        ),
    ] = None
    json_text_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="Paths from the top of the response to strings that hold JSON. Each such string is replaced by its JSON before anything else is read. The paths are applied in order.",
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
            description="Values for the fields that are not set, in this component and in every component inside it.",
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
            description="The extractors to run, in order. Each is called a branch. A branch must have a type, and uses the stream's decoder.",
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
            description="Drops null and empty records, with a warning. Such records then cannot make a branch win under first_match. A paginator still counts them.",
            examples=[True],
            title="Skip Empty Records",
        ),
    ] = False
    branch_field: Annotated[
        StrictStr | None,
        Field(
            description="The name of a field to add. It gets the label of the branch that the record came from.",
            examples=["kind"],
            title="Branch Field",
        ),
    ] = None
    branch_labels: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="One label for each branch. By default the label is the branch's index, counted from 0.",
            examples=[["issue", "pull_request"]],
            title="Branch Labels",
        ),
    ] = None
    page_items_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The list that the API pages, as a path from the top of the response. OffsetIncrement and PageIncrement count the items of this list.",
            examples=[["data"]],
            title="Page Items Path",
        ),
    ] = None
    page_total_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path from the top of the response to the number of items on all pages. OffsetIncrement and PageIncrement go on until they have that many, and paging that ends with fewer has left pages unread.",
            examples=[["meta", "total"]],
            title="Page Total Path",
        ),
    ] = None
    on_missing_path: Annotated[
        OnLoss | None,
        Field(
            description="What to do when a successful page cannot be read, or does not have the path to the records. When it is not set, a stream fails if the body cannot be read or the path is wrong, and takes a list that is only left out for an empty one.",
            examples=["warn"],
            title="On Missing Path",
        ),
    ] = None
    on_reported_errors: Annotated[
        OnLoss | None,
        Field(
            description="What to do when a page has a successful status but reports errors in its body, as GraphQL and SOAP servers do. When it is not set, a stream fails, but a page without records follows an on_missing_path that is set.",
            examples=["warn"],
            title="On Reported Errors",
        ),
    ] = None
    on_unread_pages: Annotated[
        OnLoss | None,
        Field(
            description="What to do when paging ends though the API shows that there are more pages. When it is not set, a stream fails, and a truncated_list_retriever follows its expander's on_truncation.",
            examples=["warn"],
            title="On Unread Pages",
        ),
    ] = None
    json_text_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="Paths from the top of the response to strings that hold JSON. Each such string is replaced by its JSON before anything else is read. The paths are applied in order.",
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
            description="Values for the fields that are not set, in this component and in every component inside it.",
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
            description="The path at which the record gets the collection. It cannot have wildcards. If the path is empty, the collection itself is the record, and collect_key_path must be set.",
            examples=[["properties"]],
            title="Record Path",
        ),
    ] = []
    collect_key_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path to a key in each gathered record. The collection is then an object with these keys, as text.",
            examples=[["name"]],
            title="Collect Key Path",
        ),
    ] = None
    allow_repeated_keys: Annotated[
        bool | None,
        Field(
            description="Keeps the last of the records that have the same key, and leaves out a record without the key. Otherwise both fail the stream.",
            examples=[True],
            title="Allow Repeated Keys",
        ),
    ] = False
    emit_empty_collection: Annotated[
        bool | None,
        Field(
            description="Emits a record even for a page that has no records. Its collection is then [] or {}.",
            examples=[True],
            title="Emit Empty Collection",
        ),
    ] = False
    page_items_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The list that the API pages, as a path from the top of the response. OffsetIncrement and PageIncrement count the items of this list.",
            examples=[["data"]],
            title="Page Items Path",
        ),
    ] = None
    page_total_path: Annotated[
        list[StrictStr | StrictInt] | None,
        Field(
            description="The path from the top of the response to the number of items on all pages. OffsetIncrement and PageIncrement go on until they have that many, and paging that ends with fewer has left pages unread.",
            examples=[["meta", "total"]],
            title="Page Total Path",
        ),
    ] = None
    on_missing_path: Annotated[
        OnLoss | None,
        Field(
            description="What to do when a successful page cannot be read, or does not have the path to the records. When it is not set, a stream fails if the body cannot be read or the path is wrong, and takes a list that is only left out for an empty one.",
            examples=["warn"],
            title="On Missing Path",
        ),
    ] = None
    on_reported_errors: Annotated[
        OnLoss | None,
        Field(
            description="What to do when a page has a successful status but reports errors in its body, as GraphQL and SOAP servers do. When it is not set, a stream fails, but a page without records follows an on_missing_path that is set.",
            examples=["warn"],
            title="On Reported Errors",
        ),
    ] = None
    on_unread_pages: Annotated[
        OnLoss | None,
        Field(
            description="What to do when paging ends though the API shows that there are more pages. When it is not set, a stream fails, and a truncated_list_retriever follows its expander's on_truncation.",
            examples=["warn"],
            title="On Unread Pages",
        ),
    ] = None
    json_text_paths: Annotated[
        list[list[StrictStr | StrictInt]] | None,
        Field(
            description="Paths from the top of the response to strings that hold JSON. Each such string is replaced by its JSON before anything else is read. The paths are applied in order.",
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
            description="Values for the fields that are not set, in this component and in every component inside it.",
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
