$schema: http://json-schema.org/draft-07/schema#
title: Any Extractor
description: >-
  The components of airbyte-cdk-ext. The models, the field reference and the schema that manifests
  are checked against all come from this file.
oneOf: &any_extractor
  - $ref: "#/definitions/DpathExtractor"
  - $ref: "#/definitions/CombinedExtractor"
  - $ref: "#/definitions/TableExtractor"
  - $ref: "#/definitions/TreeExtractor"
  - $ref: "#/definitions/CollectedExtractor"
  - $ref: "#/definitions/CustomRecordExtractor"

definitions:
  DpathExtractor:
    title: Dpath Extractor
    description: Takes the records found at one path of the response.
    type: object
    required: [type, field_path]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [DpathExtractor]
        examples: [DpathExtractor]
      field_path:
        title: Field Path
        description: >-
          Where the records are. A list there gives its items and any other non-empty value gives
          itself. With a "*" segment, each match is one record.
        type: array
        items: &segment
          type: [string, integer]
        interpolation_context: [config]
        examples:
          - [data, items]
          - [edges, "*", node]
      record_expander:
        title: Record Expander
        description: Replaces each selected record by the items of a list inside it.
        $ref: "#/definitions/RecordExpander"
        examples:
          - { expand_records_from_field: [lines, data] }
      page_items_path: &page_items_path
        title: Page Items Path
        description: >-
          The list that the API pages, from the top of the response. OffsetIncrement and
          PageIncrement count what it selects. Read on the outermost extractor only.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [data]
      on_missing_path: &on_missing_path
        title: On Missing Path
        description: >-
          What to do when a successful page lacks the path. Unset, a stream's own extractor warns
          and any other ignores it. Read on the outermost extractor only.
        $ref: "#/definitions/OnMissingPath"
        examples: [fail]
      on_reported_errors: &on_reported_errors
        title: On Reported Errors
        description: >-
          What to do when a successful page reports errors, as GraphQL, JSON:API and SOAP servers
          do. Unset, a stream's own extractor warns beside records, and does as on_missing_path says
          without any; that of a truncated_list_retriever fails without any. Read on the outermost
          extractor only.
        $ref: "#/definitions/OnReportedErrors"
        examples: [fail]
      on_unread_pages: &on_unread_pages
        title: On Unread Pages
        description: >-
          What to do when the last page that is read says that there are more pages. This is checked
          when there is no paginator, and under OffsetIncrement and PageIncrement. When it is not
          set, a stream warns, and a truncated_list_retriever follows its expander's on_truncation.
          It works on the outermost extractor only.
        $ref: "#/definitions/OnUnreadPages"
        examples: [fail]
      json_text_paths: &json_text_paths
        title: JSON Text Paths
        description: >-
          Strings that hold JSON, from the top of the response and in order. Each is replaced by
          what it holds before anything else is read. Read on the outermost extractor only.
        type: array
        items:
          type: array
          items: *segment
          interpolation_context: [config]
        examples:
          - [[rows, "*", payload]]
      lookups: &lookups
        title: Lookups
        description: Joins data from elsewhere in the same response onto each record, in order.
        type: array
        items:
          $ref: "#/definitions/RecordLookup"
        examples:
          - [{ lookup_path: [users], reference_path: [owner_id], record_path: [owner] }]
      field_moves: &field_moves
        title: Field Moves
        description: Moves or copies values within each record, in order, after the lookups.
        type: array
        items:
          $ref: "#/definitions/FieldMove"
        examples:
          - [{ source_path: [attributes], record_path: [] }]
      $parameters: &parameters
        title: Parameters
        description: Values that fill unset fields, here and in every component below.
        type: object
        additionalProperties: true
        examples:
          - { root: data }

  RecordExpander:
    title: Record Expander
    description: Turns a parent into one record for each item of a list that it holds.
    type: object
    required: [expand_records_from_field]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [RecordExpander]
        examples: [RecordExpander]
      expand_records_from_field:
        title: Expand Records From Field
        description: >-
          Where the list is, from the parent. Wildcards match several lists. An empty path passes
          the parent on untouched.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [lines, data]
          - [sections, "*", items]
      record_expander:
        title: Nested Record Expander
        description: >-
          Expands each item in turn, as the API sent it. What every level attaches lands on the
          final records.
        $ref: "#/definitions/RecordExpander"
        examples:
          - { expand_records_from_field: [comments, nodes] }
      parent_fields:
        title: Parent Fields
        description: Values to copy from the parent onto each record.
        type: array
        items:
          $ref: "#/definitions/ParentFieldPath"
        examples:
          - [{ parent_path: [id], record_path: [invoice_id] }]
      merge_parent:
        title: Merge Parent
        description: >-
          Puts the parent's fields, less the expanded list, underneath each record. The record's
          own fields win.
        type: boolean
        default: false
        examples: [true]
      remain_original_record:
        title: Remain Original Record
        description: Gives each record its own copy of the whole parent, as original_record.
        type: boolean
        default: false
        examples: [true]
      item_key_field:
        title: Item Key Field
        description: Field for the key or index that the path's last wildcard matched.
        type: string
        examples: [date]
      item_index_field:
        title: Item Index Field
        description: Field for the item's position in its list, from 0.
        type: string
        examples: [line_number]
      item_value_field:
        title: Item Value Field
        description: >-
          Field for an item that is not an object. Unset, such an item is emitted as it is, or
          under "value" when anything is attached to it.
        type: string
        examples: [tag]
      skip_null_items:
        title: Skip Null Items
        description: Drops null items, such as GraphQL nodes that failed to resolve.
        type: boolean
        default: false
        examples: [true]
      each_match_is_item:
        title: Each Match Is Item
        description: Every match that is not null is one item, even when it is a list.
        type: boolean
        default: false
        examples: [true]
      on_no_records:
        title: On No Records
        description: What a parent gives when its expansion gives no record.
        $ref: "#/definitions/OnNoRecords"
        default: skip
        examples: [emit_parent_fields]
      on_non_list:
        title: On Non-List
        description: >-
          What to do with a match that is not a list. Unset, it is single_item with item_key_field,
          or under XmlDecoder when the path does not end in a wildcard; otherwise skip, with a
          warning.
        $ref: "#/definitions/OnNonList"
        examples: [single_item]
      truncation_indicator_path:
        title: Truncation Indicator Path
        description: >-
          A flag in the parent that is truthy when the API embedded only part of the list, or a link
          or a cursor that is there only then.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [lines, has_more]
      truncation_total_path:
        title: Truncation Total Path
        description: >-
          The list's full length in the parent, as an integer or as digits. The list is truncated
          when it embeds fewer items, and a fetch that ends below it is short.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [comment, total]
      truncated_list_retriever:
        title: Truncated List Retriever
        description: >-
          Fetches a list that either truncation path says is truncated. Its templates see the parent
          as stream_slice['parent_record']. It takes no partition_router or pagination_reset.
        anyOf:
          - $ref: "#/definitions/SimpleRetriever"
          - $ref: "#/definitions/CustomRetriever"
        examples:
          - { $ref: "#/definitions/invoice_lines_retriever" }
      fetched_items:
        title: Fetched Items
        description: >-
          Whether the retriever gives the whole list or the rest of it. Unset, it is replace, with a
          warning when the first embedded item is not among those fetched.
        $ref: "#/definitions/FetchedItems"
        examples: [append]
      max_concurrent_fetches:
        title: Max Concurrent Fetches
        description: >-
          How many parents' lists are fetched at once, for each partition, from 1 to 16. The records
          and their order stay the same.
        type: integer
        minimum: 1
        maximum: 16
        default: 1
        examples: [8]
      on_truncation:
        title: On Truncation
        description: >-
          What to do when a list is truncated and is not had whole, since there is no retriever or
          its fetch is short.
        $ref: "#/definitions/OnTruncation"
        default: warn
        examples: [fail]
      $parameters: *parameters

  ParentFieldPath:
    title: Parent Field Path
    description: One value to copy from a parent, a table or a node, onto each of its records.
    type: object
    required: [parent_path, record_path]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [ParentFieldPath]
        examples: [ParentFieldPath]
      parent_path:
        title: Parent Path
        description: The one place to read in the parent. A parent without it gives null.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [owner, login]
      record_path:
        title: Record Path
        description: >-
          The one place to write in the record. Objects are created on the way, and a value already
          there is replaced.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [owner_login]
      $parameters: *parameters

  CombinedExtractor:
    title: Combined Extractor
    description: Runs several extractors on one response. It needs a decoder that does not stream.
    type: object
    required: [type, extractors]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [CombinedExtractor]
        examples: [CombinedExtractor]
      extractors:
        title: Extractors
        description: The branches, in order. Each declares its type and uses the stream's decoder.
        type: array
        minItems: 1
        items:
          anyOf: *any_extractor
        examples:
          - [{ type: DpathExtractor, field_path: [issues] }, { type: DpathExtractor, field_path: [pulls] }]
      mode:
        title: Mode
        description: Which branches give records.
        $ref: "#/definitions/CombineMode"
        default: union
        examples: [first_match]
      skip_empty_records:
        title: Skip Empty Records
        description: >-
          Drops null and empty records before the mode sees them, with a warning. They still count
          toward the page's size.
        type: boolean
        default: false
        examples: [true]
      branch_field:
        title: Branch Field
        description: Field for the label of the branch that an object record came from.
        type: string
        examples: [kind]
      branch_labels:
        title: Branch Labels
        description: One label for each branch. Unset, a branch's label is its index, from 0.
        type: array
        items:
          type: [string, integer]
        examples:
          - [issue, pull_request]
      page_items_path: *page_items_path
      on_missing_path: *on_missing_path
      on_reported_errors: *on_reported_errors
      on_unread_pages: *on_unread_pages
      json_text_paths: *json_text_paths
      lookups: *lookups
      field_moves: *field_moves
      $parameters: *parameters

  TableExtractor:
    title: Table Extractor
    description: Pairs column names with cells, to give one record for each row.
    type: object
    required: [type]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [TableExtractor]
        examples: [TableExtractor]
      field_path:
        title: Field Path
        description: >-
          Where the table is; a wildcard selects several. When this and rows_path are both empty,
          the elements of a top-level array, or the lines of JSONL or CSV, are the rows.
        type: array
        items: *segment
        interpolation_context: [config]
        default: []
        examples:
          - [reports, "*"]
      table_layout:
        title: Table Layout
        description: Whether the table lists its cells by row or by column.
        $ref: "#/definitions/TableLayout"
        default: rows
        examples: [columns]
      rows_path:
        title: Rows Path
        description: >-
          Where the list of rows is, from the table. With a "*" segment, each match is one row. For
          the rows layout only.
        type: array
        items: *segment
        interpolation_context: [config]
        default: []
        examples:
          - [rows]
      table_columns:
        title: Table Columns
        description: >-
          Where the names and the cells are. Unset, the first row holds the names; in the columns
          layout, each key that holds a list is a column.
        type: array
        items:
          $ref: "#/definitions/TableColumns"
        examples:
          - [{ column_names: [at, open, close] }]
      parent_fields:
        title: Parent Fields
        description: Values to copy from the table onto each record.
        type: array
        items:
          $ref: "#/definitions/ParentFieldPath"
        examples:
          - [{ parent_path: [currency], record_path: [currency] }]
      header_contains:
        title: Header Contains
        description: >-
          Names that the header row holds. The first row with all of them is the header, and the
          rows above it are passed over. It needs the rows layout, and no table_columns.
        type: array
        minItems: 1
        items:
          type: [string, integer]
        examples:
          - [day, clicks]
      on_repeated_name:
        title: On Repeated Name
        description: What to do when two columns have the same name.
        $ref: "#/definitions/OnRepeatedName"
        default: fail
        examples: [number]
      page_items_path: *page_items_path
      on_missing_path: *on_missing_path
      on_reported_errors: *on_reported_errors
      on_unread_pages: *on_unread_pages
      json_text_paths: *json_text_paths
      lookups: *lookups
      field_moves: *field_moves
      $parameters: *parameters

  TableColumns:
    title: Table Columns
    description: >-
      One column, or a run of them. It has exactly one of column_name, column_names and
      column_names_path.
    type: object
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [TableColumns]
        examples: [TableColumns]
      column_name:
        title: Column Name
        description: The name of a single column.
        type: [string, integer]
        examples: [date]
      column_names:
        title: Column Names
        description: The names of several columns, in the order of their cells.
        type: array
        items:
          type: [string, integer]
        examples:
          - [at, open, close]
      column_names_path:
        title: Column Names Path
        description: Where the names are, from the table.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [metricHeaders, "*", name]
      values_path:
        title: Values Path
        description: >-
          Where the cells are, from the row; in the columns layout, from the table. A wildcard gives
          one entry for each element, null where the rest of the path is missing.
        type: array
        items: *segment
        interpolation_context: [config]
        default: []
        examples:
          - [metricValues, "*", value]
      record_path:
        title: Record Path
        description: An object in the record to put these columns in.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [metrics]
      $parameters: *parameters

  TreeExtractor:
    title: Tree Extractor
    description: Gives every node of a tree, a parent before its children, each without its children.
    type: object
    required: [type, field_path, children_path]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [TreeExtractor]
        examples: [TreeExtractor]
      field_path:
        title: Field Path
        description: >-
          Where the roots are, selected as a DpathExtractor selects. Only the roots count towards
          a page.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [comments]
      children_path:
        title: Children Path
        description: >-
          The one place in a node that holds its children: a list, or an object as an only child.
          Any other value there stays in the record, unless it is null or empty.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [replies]
      parent_fields:
        title: Parent Fields
        description: Values to copy from a node's own parent, as the API sent it. Null on a root.
        type: array
        items:
          $ref: "#/definitions/ParentFieldPath"
        examples:
          - [{ parent_path: [id], record_path: [parent_id] }]
      depth_field:
        title: Depth Field
        description: Field for the node's depth, which is 0 on a root.
        type: string
        examples: [depth]
      page_items_path: *page_items_path
      on_missing_path: *on_missing_path
      on_reported_errors: *on_reported_errors
      on_unread_pages: *on_unread_pages
      json_text_paths: *json_text_paths
      lookups: *lookups
      field_moves: *field_moves
      $parameters: *parameters

  CollectedExtractor:
    title: Collected Extractor
    description: Gathers a page's records into one record.
    type: object
    required: [type, extractor]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [CollectedExtractor]
        examples: [CollectedExtractor]
      extractor:
        title: Extractor
        description: Gives the records to gather. It declares its type and uses the stream's decoder.
        anyOf: *any_extractor
        examples:
          - { type: DpathExtractor, field_path: [fields] }
      record_path:
        title: Record Path
        description: >-
          The one place in the record for the collection. When it is empty the collection is the
          record, which needs a collect_key_path.
        type: array
        items: *segment
        interpolation_context: [config]
        default: []
        examples:
          - [properties]
      collect_key_path:
        title: Collect Key Path
        description: >-
          Makes the collection an object, keyed by this value of each record as text. The last
          record of a key wins, and one without the key is left out; either gives a warning.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [name]
      allow_repeated_keys:
        title: Allow Repeated Keys
        description: The last record of a key wins with no warning.
        type: boolean
        default: false
        examples: [true]
      emit_empty_collection:
        title: Emit Empty Collection
        description: A page with no records gives its record all the same, with [] or {} in it.
        type: boolean
        default: false
        examples: [true]
      page_items_path: *page_items_path
      on_missing_path: *on_missing_path
      on_reported_errors: *on_reported_errors
      on_unread_pages: *on_unread_pages
      json_text_paths: *json_text_paths
      lookups: *lookups
      field_moves: *field_moves
      $parameters: *parameters

  RecordLookup:
    title: Record Lookup
    description: Joins each record to candidates that lie elsewhere in the same document.
    type: object
    required: [lookup_path, reference_path]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [RecordLookup]
        examples: [RecordLookup]
      lookup_path:
        title: Lookup Path
        description: >-
          The one place, from the top of the document, of a list or an object of candidates. When
          it is absent there are none.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [included]
      lookup_key_paths:
        title: Lookup Key Paths
        description: >-
          The places in a candidate that identify it. Unset, it goes by its key in the object or its
          index in the list. Keys are compared as text, a null matches nothing, and the first
          candidate of a key wins.
        type: array
        minItems: 1
        items:
          type: array
          items: *segment
          interpolation_context: [config]
        examples:
          - [[type], [id]]
      reference_path:
        title: Reference Path
        description: >-
          Where the references are in the record; wildcards are allowed. A list holds several. An
          object is read with lookup_key_paths, and a scalar is its own key.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [relationships, "*", data]
      lookup_value_path:
        title: Lookup Value Path
        description: >-
          The one place in the match to take the value from. Each record gets its own copy.
        type: array
        items: *segment
        interpolation_context: [config]
        default: []
        examples:
          - [attributes]
      record_path:
        title: Record Path
        description: >-
          Where the value goes: null with no match, and a list for a list of references or a
          wildcard. Unset, the value replaces the reference, or is laid over it when both are
          objects, and a reference with no match stays.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [owner]
      $parameters: *parameters

  FieldMove:
    title: Field Move
    description: Moves or copies one value within a record. The value keeps its type.
    type: object
    required: [source_path, record_path]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [FieldMove]
        examples: [FieldMove]
      source_path:
        title: Source Path
        description: >-
          What to move. An empty path is the whole record, a wildcard gives the list of its
          matches, and an absent value gives null.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [item, code]
      record_path:
        title: Record Path
        description: >-
          The one place for it to go. An empty path lays an object over the record, and leaves any
          other value where it was. After a source_path with a wildcard or a glob it may end in "*",
          and each match then goes to the key that the first wildcard matched.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [code]
      pair_name_path:
        title: Pair Name Path
        description: >-
          Reads the source as a list of name/value pairs, and moves the object that they make. This
          is the one place of the name in a pair. The last of a name wins, and an entry with no name
          is left out; either gives a warning.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [name]
      pair_value_path:
        title: Pair Value Path
        description: The one place of the value in a pair, which gives null where it is absent.
        type: array
        items: *segment
        interpolation_context: [config]
        default: []
        examples:
          - [value]
      keep_source:
        title: Keep Source
        description: Copies the value instead of moving it.
        type: boolean
        default: false
        examples: [true]
      $parameters: *parameters

  CombineMode:
    title: Combine Mode
    description: >-
      union gives the records of every branch, in order. first_match gives those of the first
      branch that has a record. first_present gives those of the first branch whose path exists
      and is not null, even when it is empty.
    type: string
    enum: [union, first_match, first_present]

  OnNoRecords:
    title: On No Records
    description: >-
      skip gives nothing. emit_parent gives the parent as it came. emit_parent_fields gives one
      record of only what this level and those outside it attach, like a left join.
    type: string
    enum: [skip, emit_parent, emit_parent_fields]

  OnNonList:
    title: On Non-List
    description: skip passes over the value. single_item reads it as a list of one, unless it is null.
    type: string
    enum: [skip, single_item]

  OnMissingPath:
    title: On Missing Path
    description: warn says so once per stream. ignore says nothing. fail stops the stream with a config error.
    type: string
    enum: [warn, ignore, fail]

  OnReportedErrors:
    title: On Reported Errors
    description: warn says so once per stream. ignore says nothing. fail stops the stream with a transient error, before any of the page's records.
    type: string
    enum: [warn, ignore, fail]

  OnUnreadPages:
    title: On Unread Pages
    description: warn gives one warning for the stream. ignore says nothing. fail stops the stream with a config error, before the state of the slice is saved.
    type: string
    enum: [warn, ignore, fail]

  FetchedItems:
    title: Fetched Items
    description: replace takes the fetched items in place of the embedded ones. append takes the embedded items and then the fetched ones.
    type: string
    enum: [replace, append]

  OnTruncation:
    title: On Truncation
    description: warn says so once per stream. ignore says nothing. fail stops the stream, with a config error when there is no retriever and a transient one when a fetch is short.
    type: string
    enum: [warn, ignore, fail]

  OnRepeatedName:
    title: On Repeated Name
    description: fail stops the stream and names the column. number calls the second column a_2 if the first is a, or takes the next free one.
    type: string
    enum: [fail, number]

  TableLayout:
    title: Table Layout
    description: rows has one list for each record. columns has parallel lists, one for each field.
    type: string
    enum: [rows, columns]

  # The CDK owns these three. They stand here so that this file is whole; merging keeps the CDK's.
  CustomRecordExtractor:
    title: Custom Record Extractor
    description: An extractor written in Python.
    defined_by_cdk: true
    type: object
    additionalProperties: true
    required: [type, class_name]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [CustomRecordExtractor]
        examples: [CustomRecordExtractor]
      class_name: &class_name
        title: Class Name
        description: The class, with its module.
        type: string
        examples: [components.Example]

  SimpleRetriever:
    title: Simple Retriever
    description: The CDK's HTTP retriever.
    defined_by_cdk: true
    type: object
    additionalProperties: true
    required: [type]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [SimpleRetriever]
        examples: [SimpleRetriever]

  CustomRetriever:
    title: Custom Retriever
    description: A retriever written in Python.
    defined_by_cdk: true
    type: object
    additionalProperties: true
    required: [type, class_name]
    properties:
      type:
        title: Type
        description: The kind of component.
        type: string
        enum: [CustomRetriever]
        examples: [CustomRetriever]
      class_name: *class_name

# Fields that our sources add to the CDK's own components.
additions:
  HttpRequester:
    description: The CDK's requester. Our sources add one field, which stock and a bundle ignore.
    properties:
      share_responses:
        title: Share Responses
        description: >-
          Streams of one sync that have this, and make the same request, get one answer from one
          call. A streaming decoder's answers are not shared.
        type: boolean
        default: false
        examples: [true]
