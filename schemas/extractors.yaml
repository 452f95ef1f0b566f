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
          Where the records are. If the path leads to a list, each item is a record. Any other value
          that is not empty is one record. If the path has a "*" segment, each match is one record.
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
          The list that the API pages, as a path from the top of the response. OffsetIncrement and
          PageIncrement count the items of this list.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [data]
      page_total_path: &page_total_path
        title: Page Total Path
        description: >-
          The path from the top of the response to the number of items on all pages. OffsetIncrement
          and PageIncrement go on until they have that many, and paging that ends with fewer has
          left pages unread.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [meta, total]
      on_missing_path: &on_missing_path
        title: On Missing Path
        description: >-
          What to do when a successful page cannot be read, or does not have the path to the
          records. When it is not set, a stream fails if the body cannot be read or the path is
          wrong, and takes a list that is only left out for an empty one.
        $ref: "#/definitions/OnLoss"
        examples: [warn]
      on_reported_errors: &on_reported_errors
        title: On Reported Errors
        description: >-
          What to do when a page has a successful status but reports errors in its body, as GraphQL
          and SOAP servers do. When it is not set, a stream fails, but a page without records
          follows an on_missing_path that is set.
        $ref: "#/definitions/OnLoss"
        examples: [warn]
      on_unread_pages: &on_unread_pages
        title: On Unread Pages
        description: >-
          What to do when paging ends though the API shows that there are more pages. When it is not
          set, a stream fails, and a truncated_list_retriever follows its expander's on_truncation.
        $ref: "#/definitions/OnLoss"
        examples: [warn]
      json_text_paths: &json_text_paths
        title: JSON Text Paths
        description: >-
          Paths from the top of the response to strings that hold JSON. Each such string is replaced
          by its JSON before anything else is read. The paths are applied in order.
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
        description: >-
          Values for the fields that are not set, in this component and in every component inside
          it.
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
          The path from the parent to the list. With wildcards it can match several lists. With an
          empty path, the parent is emitted unchanged.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [lines, data]
          - [sections, "*", items]
      record_expander:
        title: Nested Record Expander
        description: >-
          Another expander, whose parents are the items of this one, as the API sent them. The final
          records get the fields that every level adds.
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
          Adds all of the parent's fields to each record, except the expanded list. Where a record
          has a field of the same name, the record's value is kept.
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
        description: >-
          The name of a field to add. It gets the key or index that the last wildcard of the path
          matched.
        type: string
        examples: [date]
      item_index_field:
        title: Item Index Field
        description: >-
          The name of a field to add. It gets the item's position in its list, counted from 0.
        type: string
        examples: [line_number]
      item_value_field:
        title: Item Value Field
        description: >-
          The name of the field that holds an item which is not an object, such as a string. When it
          is not set, such an item is emitted as it is, or in the field "value" if the expander adds
          any other field.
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
        description: >-
          What to emit for a parent that gives no record.
        $ref: "#/definitions/OnNoRecords"
        default: skip
        examples: [emit_parent_fields]
      on_non_list:
        title: On Non-List
        description: >-
          What to do when the path finds a value that is not a list. When it is not set, an object
          fails the stream, and any other value is skipped with a warning. But the default is single_item if item_key_field is set, and
          under XmlDecoder if the path does not end in a wildcard.
        $ref: "#/definitions/OnNonList"
        examples: [single_item]
      truncation_indicator_path:
        title: Truncation Indicator Path
        description: >-
          The path from the parent to a value that shows that the API embedded only part of the
          list. That can be a flag that is true, or a link or a cursor that is not empty. The texts
          "false" and "0" count as false.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [lines, has_more]
      truncation_total_path:
        title: Truncation Total Path
        description: >-
          The path from the parent to the full length of the list, as an integer or as digits. The
          list is truncated when the parent embeds fewer items. A fetch that ends with fewer items
          is reported as on_truncation says.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [comment, total]
      truncated_list_retriever:
        title: Truncated List Retriever
        description: >-
          Fetches a list that is truncated, as truncation_indicator_path or truncation_total_path
          shows. Its templates get the parent as stream_slice['parent_record']. It takes no
          partition_router and no pagination_reset.
        anyOf:
          - $ref: "#/definitions/SimpleRetriever"
          - $ref: "#/definitions/CustomRetriever"
        examples:
          - { $ref: "#/definitions/invoice_lines_retriever" }
      fetched_items:
        title: Fetched Items
        description: >-
          Whether the retriever gives the whole list, or only the rest of it. The default is
          replace, and the stream then fails if no embedded item is among the fetched items.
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
          What to do when a truncated list stays incomplete, because there is no retriever or
          because the fetch ends too early. When it is not set, the stream fails. The exception is a
          truncation_indicator_path without a retriever, which gives a warning, as in stock.
        $ref: "#/definitions/OnLoss"
        examples: [warn]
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
        description: >-
          The path to the value in the parent. It cannot have wildcards. If the parent has no such
          value, the record gets null.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [owner, login]
      record_path:
        title: Record Path
        description: >-
          The path at which the record gets the value. It cannot have wildcards. Missing objects on
          the way are created, and a value that is already there is replaced.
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
        description: >-
          The extractors to run, in order. Each is called a branch. A branch must have a type, and
          uses the stream's decoder.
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
          Drops null and empty records, with a warning. Such records then cannot make a branch win
          under first_match. A paginator still counts them.
        type: boolean
        default: false
        examples: [true]
      branch_field:
        title: Branch Field
        description: >-
          The name of a field to add. It gets the label of the branch that the record came from.
        type: string
        examples: [kind]
      branch_labels:
        title: Branch Labels
        description: >-
          One label for each branch. By default the label is the branch's index, counted from 0.
        type: array
        items:
          type: [string, integer]
        examples:
          - [issue, pull_request]
      page_items_path: *page_items_path
      page_total_path: *page_total_path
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
          The path to the table. With a wildcard it can select several tables. If field_path and
          rows_path are both empty, the rows are the elements of a top-level array, or the lines of
          JSONL or CSV.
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
          Where the names of the columns and the cells are. By default the first row holds the
          names. In the columns layout, by default each key that holds a list is a column.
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
          Some names that the header row holds. The first row with all of these names is the header,
          and the rows above it are skipped. It works only in the rows layout, and without
          table_columns.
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
      page_total_path: *page_total_path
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
      One column, or several neighbouring columns. Set exactly one of column_name, column_names and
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
          The path from the row to its cells. In the columns layout, the path starts at the table. A
          wildcard gives one cell for each element, and an element that lacks the rest of the path
          gives null.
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
    description: >-
      Gives one record for each node of a tree. A parent comes before its children, and its record
      does not include them.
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
          The path to the roots, which works like the field_path of a DpathExtractor. A paginator
          counts only the roots.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [comments]
      children_path:
        title: Children Path
        description: >-
          The path from a node to its children. It cannot have wildcards. A list holds several
          children, and an object is an only child. Any other value stays in the record, unless it
          is null or empty.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [replies]
      parent_fields:
        title: Parent Fields
        description: >-
          Values to copy from a node's parent, as the API sent that parent. A root gets null for
          each.
        type: array
        items:
          $ref: "#/definitions/ParentFieldPath"
        examples:
          - [{ parent_path: [id], record_path: [parent_id] }]
      depth_field:
        title: Depth Field
        description: >-
          The name of a field to add. It gets the node's depth, which is 0 for a root.
        type: string
        examples: [depth]
      page_items_path: *page_items_path
      page_total_path: *page_total_path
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
          The path at which the record gets the collection. It cannot have wildcards. If the path is
          empty, the collection itself is the record, and collect_key_path must be set.
        type: array
        items: *segment
        interpolation_context: [config]
        default: []
        examples:
          - [properties]
      collect_key_path:
        title: Collect Key Path
        description: >-
          The path to a key in each gathered record. The collection is then an object with these
          keys, as text.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [name]
      allow_repeated_keys:
        title: Allow Repeated Keys
        description: >-
          Keeps the last of the records that have the same key, and leaves out a record without the
          key. Otherwise both fail the stream.
        type: boolean
        default: false
        examples: [true]
      emit_empty_collection:
        title: Emit Empty Collection
        description: >-
          Emits a record even for a page that has no records. Its collection is then [] or {}.
        type: boolean
        default: false
        examples: [true]
      page_items_path: *page_items_path
      page_total_path: *page_total_path
      on_missing_path: *on_missing_path
      on_reported_errors: *on_reported_errors
      on_unread_pages: *on_unread_pages
      json_text_paths: *json_text_paths
      lookups: *lookups
      field_moves: *field_moves
      $parameters: *parameters

  RecordLookup:
    title: Record Lookup
    description: >-
      Joins each record to data that lies elsewhere in the same document. The objects that a record
      may refer to are called candidates.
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
          The path from the top of the document to a list or an object of candidates. It cannot have
          wildcards. If the document does not have the path, there are no candidates.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [included]
      lookup_key_paths:
        title: Lookup Key Paths
        description: >-
          The paths to the values that identify a candidate. By default a candidate is identified by
          its key in the object, or by its index in the list. Keys are compared as text, and a null
          matches nothing. If two candidates have the same key, the first one is used.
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
          The path to the references in the record. It may have wildcards, and a list holds several
          references. A reference that is an object is read with lookup_key_paths. A string or a
          number is itself the key.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [relationships, "*", data]
      lookup_value_path:
        title: Lookup Value Path
        description: >-
          The path from the matching candidate to the value to take. It cannot have wildcards. Each
          record gets its own copy of the value.
        type: array
        items: *segment
        interpolation_context: [config]
        default: []
        examples:
          - [attributes]
      record_path:
        title: Record Path
        description: >-
          The path at which the record gets the value. The value is null if nothing matches, and is
          a list if the references were a list or their path has a wildcard. When record_path is not
          set, the value replaces the reference, or is merged into it if both are objects. A
          reference without a match then stays as it is.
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
          The path to the value to move. An empty path means the whole record. With a wildcard, the
          value is the list of all matches. If the record does not have the path, the value is null.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [item, code]
      record_path:
        title: Record Path
        description: >-
          The path at which the record gets the value. With an empty path, the fields of an object
          are merged into the record, and any other value stays where it was. If source_path has a
          wildcard or a glob, this path may end in "*". Each match then goes to the key that the
          first wildcard matched.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [code]
      pair_name_path:
        title: Pair Name Path
        description: >-
          The path to the name in each name/value pair. With this set, the source is read as a list
          of pairs, and they are moved as one object. A name that comes several times gets the list
          of its values. A pair without a name is left out, with a warning.
        type: array
        items: *segment
        interpolation_context: [config]
        examples:
          - [name]
      pair_value_path:
        title: Pair Value Path
        description: >-
          The path to the value in each name/value pair. A pair that does not have this path gives
          null.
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
      skip emits nothing. emit_parent emits the parent as the API sent it. emit_parent_fields emits
      one record that has only the fields which this level and the outer levels add, like a left
      join.
    type: string
    enum: [skip, emit_parent, emit_parent_fields]

  OnNonList:
    title: On Non-List
    description: >-
      skip leaves the value out, with no warning. single_item reads the value as a list of one item,
      unless the value is null.
    type: string
    enum: [skip, single_item]

  OnLoss:
    title: On Loss
    description: >-
      fail stops the stream, before the state of the slice is saved. warn goes on, with one warning
      for the stream. ignore goes on, and says nothing.
    type: string
    enum: [warn, ignore, fail]

  FetchedItems:
    title: Fetched Items
    description: replace takes the fetched items in place of the embedded ones. append takes the embedded items and then the fetched ones.
    type: string
    enum: [replace, append]

  OnRepeatedName:
    title: On Repeated Name
    description: >-
      fail stops the stream and names the column. number adds a number to the repeated name, so that
      a second column "a" becomes "a_2", or gets the next number that is free.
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
    description: The CDK's requester. Our sources add two fields, which stock and a bundle ignore.
    properties:
      share_responses:
        title: Share Responses
        description: >-
          Lets the streams of one sync share responses. When several streams with this option make
          the same request, the API is called once. It has no effect under a streaming decoder, or
          in an AsyncRetriever.
        type: boolean
        default: false
        examples: [true]
      fail_if_all_ignored:
        title: Fail If All Ignored
        description: >-
          Fails the stream when the error_handler has ignored every response that has an error's
          status, and no response had another status. So a child endpoint may answer 404 for a
          parent that was deleted, but not for every parent.
        type: boolean
        default: false
        examples: [true]
