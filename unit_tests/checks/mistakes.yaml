# Each case fills the template in cli.py. `says` is what validate prints before its summary.

- name: a misspelt option
  extractor: |
    type: DpathExtractor
    field_path: [data]
    record_expander:
      expand_records_from_field: [kids]
      remain_orginal_record: true
  says: |
    m.yaml:17:13: error: RecordExpander has no field "remain_orginal_record". Did you mean "remain_original_record"?

- name: a misspelt required field is not also missing
  extractor: |
    type: DpathExtractor
    fieldpath: [data]
  says: |
    m.yaml:14:11: error: DpathExtractor has no field "fieldpath". Did you mean "field_path"?

- name: a missing field
  extractor: |
    type: DpathExtractor
  says: |
    m.yaml:13:11: error: DpathExtractor needs field_path. Add it, as in field_path: ["data", "items"].

- name: a field on the wrong component
  extractor: |
    type: DpathExtractor
    field_path: [data]
    merge_parent: true
  says: |
    m.yaml:15:11: error: DpathExtractor has no field "merge_parent". It belongs on a RecordExpander.

- name: a misspelt type, and a mistake inside it
  extractor: |
    type: DPathExtractor
    field_path: data.items
  says: |
    m.yaml:13:17: error: "DPathExtractor" is not a type that extractor takes. Did you mean "DpathExtractor"?
    m.yaml:14:23: error: field_path is a string, not a list. Write [data, items].

- name: a misspelt type in a branch
  extractor: |
    type: CombinedExtractor
    extractors:
      - {type: TableExtracter}
  says: |
    m.yaml:15:22: error: "TableExtracter" is not a type that extractors takes. Did you mean "TableExtractor"?

- name: a branch without a type
  extractor: |
    type: CombinedExtractor
    extractors:
      - field_path: [a]
  says: |
    m.yaml:15:15: error: This entry of extractors has no type. Add one of: DpathExtractor, TableExtractor, CombinedExtractor, TreeExtractor, CollectedExtractor, CustomRecordExtractor.

- name: no branches
  extractor: |
    type: CombinedExtractor
    extractors: []
  says: |
    m.yaml:14:11: error: extractors cannot be empty. List at least one.

- name: a misspelt mode is not taken for union
  extractor: |
    type: CombinedExtractor
    extractors:
      - {type: DpathExtractor, field_path: [a]}
      - {type: DpathExtractor, field_path: [b]}
    mode: frist_match
  retriever: |
    paginator: {type: DefaultPaginator, pagination_strategy: {type: OffsetIncrement, page_size: 2}}
  says: |
    m.yaml:17:17: error: mode cannot be "frist_match". Did you mean "first_match"?

- name: a mode that does not exist
  extractor: |
    type: CombinedExtractor
    extractors:
      - {type: DpathExtractor, field_path: [a]}
      - {type: DpathExtractor, field_path: [b]}
    mode: zip_merge
  says: |
    m.yaml:17:17: error: mode cannot be "zip_merge". Use one of: union, first_match, first_present.

- name: a string for a path
  extractor: |
    type: DpathExtractor
    field_path: data.items
  says: |
    m.yaml:14:23: error: field_path is a string, not a list. Write [data, items].

- name: a segment that YAML reads as a boolean
  extractor: |
    type: DpathExtractor
    field_path: [data, on]
  says: |
    m.yaml:14:30: error: This entry of field_path is a boolean, not a string or an integer. Put it in quotes.

- name: an unquoted wildcard
  extractor: |
    type: DpathExtractor
    field_path: [data, *]
  says: |
    m.yaml:14:31: error: The file is not valid YAML: while scanning an alias, expected alphabetic or numeric character, but found ']'. A wildcard needs quotes: "*".

- name: a broken template
  extractor: |
    type: DpathExtractor
    field_path: ['{{ config[ }}']
  says: |
    m.yaml:14:24: error: The path segment "{{ config[ }}" cannot be rendered: unexpected '}', expected ']'. Correct the template.

- name: both guards at once
  extractor: |
    type: CombinedExtractor
    extractors:
      - {type: DpathExtractor, field_path: [a]}
      - {type: DpathExtractor, field_path: [b]}
    mode: union
  retriever: |
    paginator: {type: DefaultPaginator, pagination_strategy: {type: OffsetIncrement, page_size: 2}}
    decoder: {type: JsonlDecoder}
  says: |
    m.yaml:13:11: error: CombinedExtractor is not supported with a streaming decoder. A streamed response can be read only once, so every branch after the first would find it empty. CsvDecoder, JsonlDecoder, JsonItemsDecoder, GzipDecoder and IterableDecoder stream. Use one extractor, or a decoder that buffers: JsonDecoder, XmlDecoder, ZipfileDecoder.
    m.yaml:17:17: error: CombinedExtractor mode "union" is not supported with an OffsetIncrement paginator. The offset would advance by the sum of all branches, past records that were never read. Set page_items_path to the list that the API pages, or use mode first_match.

- name: every mistake at once
  extractor: |
    type: DpathExtractor
    field_path: [data]
    record_expander:
      expand_records_from_field: [kids]
      on_no_records: emit_parents
      item_key_field: day
      parent_fields:
        - {parent_path: [a, '*'], record_path: [b]}
        - {parent_path: id, record_path: [c]}
  says: |
    m.yaml:17:28: error: on_no_records cannot be "emit_parents". Did you mean "emit_parent"?
    m.yaml:18:29: error: item_key_field needs a wildcard in expand_records_from_field, and [kids] has none. Put "*" where the keys are, or use item_index_field for a position.
    m.yaml:20:18: error: parent_path must name one place, but [a, "*"] has a wildcard. Replace * or ** with a key or an index.
    m.yaml:21:31: error: parent_path is a string, not a list. Write [id].

- name: two levels that write one field
  extractor: |
    type: DpathExtractor
    field_path: [data]
    record_expander:
      expand_records_from_field: [kids]
      item_index_field: n
      record_expander: {expand_records_from_field: [toys], item_index_field: n}
  says: |
    m.yaml:17:31: error: Two levels write [n]: item_index_field here, and item_index_field in a nested record_expander. Give one of them another name.

- name: labels that do not match the branches
  extractor: |
    type: CombinedExtractor
    extractors:
      - {type: DpathExtractor, field_path: [a]}
      - {type: DpathExtractor, field_path: [b]}
    branch_field: kind
    branch_labels: [one]
  says: |
    m.yaml:18:11: error: branch_labels has 1 label for 2 extractors. Give one label for each branch.

- name: two namings of a column
  extractor: |
    type: TableExtractor
    table_columns:
      - {column_name: a, column_names: [b]}
  says: |
    m.yaml:15:32: error: TableColumns takes exactly one of column_name, column_names and column_names_path, and has column_name and column_names. Keep one.

- name: a warning of an unset page_size
  extractor: |
    type: DpathExtractor
    field_path: [data]
    record_expander:
      expand_records_from_field: [kids]
  retriever: |
    paginator: {type: DefaultPaginator, pagination_strategy: {type: PageIncrement}}
  says: |
    m.yaml:13:11: warning: With a page_size that is unset, PageIncrement cannot tell whether the API pages the parents or the items that record_expander takes from them, and may skip records. Set page_items_path on the extractor to the list that the API pages.

- name: a warning of last_record
  extractor: |
    type: DpathExtractor
    field_path: [data]
    record_expander:
      expand_records_from_field: [kids]
  retriever: |
    paginator: {type: DefaultPaginator, pagination_strategy: {type: CursorPagination, cursor_value: '{{ last_record.id }}'}}
  says: |
    m.yaml:17:65: warning: CursorPagination reads last_record, which above a record_expander describes the expanded children, not what the API pages. Read the parents from response instead, as in response['data'][-1]['id'].

- name: through a reference
  extractor: |
    $ref: '#/definitions/lines'
  top: |
    definitions:
      lines:
        type: DpathExtractor
        field_path: [data]
        on_missing_path: wran
  says: |
    m.yaml:19:22: error: on_missing_path cannot be "wran". Did you mean "warn"?

- name: through an anchor, reported once
  extractor: |
    type: CombinedExtractor
    extractors:
      - &a {type: DpathExtractor, field_path: [a], on_mising_path: fail}
      - *a
      - {<<: *a, field_path: [b]}
  says: |
    m.yaml:15:58: error: DpathExtractor has no field "on_mising_path". Did you mean "on_missing_path"?

- name: a value from $parameters
  extractor: |
    type: DpathExtractor
    $parameters:
      field_path: data
      not_a_field: fine
  says: |
    m.yaml:15:25: error: field_path is a string, not a list. Write [data].

- name: a reference that leads nowhere
  extractor: |
    $ref: '#/definitions/line'
  top: |
    definitions:
      lines: {type: DpathExtractor, field_path: []}
  says: |
    m.yaml:13:17: error: The reference "#/definitions/line" leads nowhere. Did you mean "#/definitions/lines"?

- name: a circle of references
  extractor: |
    $ref: '#/definitions/a'
  top: |
    definitions:
      a: '#/definitions/a'
  says: |
    m.yaml:13:17: error: The reference "#/definitions/a" leads back to itself. Break the circle.
    m.yaml:16:6: error: The reference "#/definitions/a" leads back to itself. Break the circle.

- name: $parameters that are no object
  extractor: |
    type: DpathExtractor
    field_path: []
    $parameters: data
  says: |
    m.yaml:15:11: error: $parameters is not an object. Give it names and values, or remove it.

- name: a mistake outside our components
  extractor: |
    type: DpathExtractor
    field_path: []
  retriever: |
    paginator: {type: DefaultPaginator, pagination_strategy: {type: OffsetIncrment}}
  says: |
    m.yaml:15:71: error: "OffsetIncrment" is not a type that pagination_strategy takes. Did you mean "OffsetIncrement"?

- name: inside an envelope
  extractor: |
    type: CustomRecordExtractor
    class_name: airbyte_cdk_ext.Extractor
    definition:
      extractor:
        type: DpathExtractor
        field_path: [data]
        record_expander: {expand_records_from_field: [kids], merge_parents: true}
  retriever: |
    paginator: {type: DefaultPaginator, pagination_strategy: {type: OffsetIncrement, page_size: 2}}
  says: |
    m.yaml:19:68: error: RecordExpander has no field "merge_parents". Did you mean "merge_parent"?
    m.yaml:20:65: warning: In a stock source, OffsetIncrement counts the records, not what the API pages. Use a CustomPaginationStrategy with class_name: airbyte_cdk_ext.OffsetIncrement.

- name: templates that lack their config are sound
  extractor: |
    type: DpathExtractor
    field_path: [data]
    record_expander:
      expand_records_from_field: [kids]
      parent_fields: [{parent_path: [a], record_path: ['{{ config.a.b }}']}]
      item_index_field: n
  says: ""

- name: custom code is not loaded
  extractor: |
    type: CombinedExtractor
    extractors: [{type: CustomRecordExtractor, class_name: no.such.Class, any_field: 1}]
  says: ""

- name: a tree's mistakes
  extractor: |
    type: TreeExtractor
    field_path: [data]
    children_path: [kids, '*']
    parent_fields: [{parent_path: [id], record_path: [depth]}]
    depth_field: depth
  says: |
    m.yaml:15:11: error: children_path must name one place, but [kids, "*"] has a wildcard. Replace * or ** with a key or an index.
    m.yaml:17:24: error: parent_fields and depth_field both write [depth]. Give one of them another name.

- name: a collection that is no record, around a faulty extractor
  extractor: |
    type: CollectedExtractor
    extractor: {type: DpathExtractor, field_path: data}
  says: |
    m.yaml:13:11: error: CollectedExtractor needs record_path or collect_key_path: a record must be an object. Name a field for the list, as in record_path: [items].
    m.yaml:14:57: error: field_path is a string, not a list. Write [data].

- name: mistakes in lookups and moves
  extractor: |
    type: DpathExtractor
    field_path: [data]
    lookups:
      - {lookup_path: ['*'], reference_path: [a], record_path: []}
      - {lookup_path: [a], lookup_key_paths: [id], reference_path: [a]}
    field_moves: [{source_path: [a]}]
  says: |
    m.yaml:16:16: error: lookup_path must name one place, but ["*"] has a wildcard. Replace * or ** with a key or an index.
    m.yaml:16:57: error: record_path cannot be empty. Name at least one key.
    m.yaml:17:53: error: This entry of lookup_key_paths is a string, not a list. Put it in a list, with "- " or [ ].
    m.yaml:18:25: error: FieldMove needs record_path. Add it, as in record_path: ["code"].

- name: json_text_paths on a branch
  extractor: |
    type: CombinedExtractor
    extractors: [{type: DpathExtractor, field_path: [d], json_text_paths: [[d]]}]
  says: |
    m.yaml:14:64: warning: json_text_paths has no effect on a branch. Move it to the outermost extractor.

- name: a repeated name
  extractor: |
    type: TableExtractor
    table_columns: [{column_names: [a, a]}]
  says: |
    m.yaml:14:28: error: column_names repeats "a". Rename one, or set on_repeated_name to number.

- name: an expander that slipped under the selector
  extractor: |
    type: DpathExtractor
    field_path: [data]
  retriever: |
    # As if it were indented one level less.
      record_expander: {expand_records_from_field: [kids]}
    page_items_path: [data]
    $parameters: {on_missing_path: fail, field_path: [data]}
  says: |
    m.yaml:16:9: warning: record_expander has no effect on a RecordSelector. It belongs on a DpathExtractor or a RecordExpander. Check its indentation.
    m.yaml:17:7: warning: page_items_path has no effect on a SimpleRetriever. It belongs on an extractor. Check its indentation.

- name: options without a path
  extractor: |
    type: DpathExtractor
    field_path: [tags]
    record_expander: {expand_records_from_field: [], item_value_field: tag, merge_parent: false}
  says: |
    m.yaml:15:29: warning: With an empty expand_records_from_field the parent passes through untouched, so item_value_field has no effect. Name the list here, and end field_path at the object that holds it. If the body is itself a list of bare values, use a TableExtractor with one column_name. To copy a value within a record, use field_moves.

- name: a value that does not fit its tag
  extractor: |
    type: DpathExtractor
    field_path: [!!bool y1]
  says: |
    m.yaml:14:24: error: The file is not valid YAML: this value is not a valid bool; if it is text, use quotes and no tag.

- name: a timestamp that is none
  extractor: |
    type: DpathExtractor
    field_path: [!!timestamp y]
  says: |
    m.yaml:14:24: error: The file is not valid YAML: this value is not a valid timestamp; if it is text, use quotes and no tag.

- name: options that need another
  extractor: |
    type: CollectedExtractor
    record_path: [all]
    allow_repeated_keys: true
    extractor:
      type: DpathExtractor
      field_path: [data]
      record_expander:
        expand_records_from_field: [kids]
        fetched_items: append
        max_concurrent_fetches: 4
  says: |
    m.yaml:15:32: warning: allow_repeated_keys has no effect without collect_key_path. Add collect_key_path, or remove allow_repeated_keys.
    m.yaml:21:30: warning: fetched_items has no effect without truncated_list_retriever. Add truncated_list_retriever, or remove fetched_items.
    m.yaml:22:39: warning: max_concurrent_fetches has no effect without truncated_list_retriever. Add truncated_list_retriever, or remove max_concurrent_fetches.

- name: too many fetches at once
  extractor: |
    type: DpathExtractor
    field_path: [data]
    record_expander: {expand_records_from_field: [kids], max_concurrent_fetches: 17}
  says: |
    m.yaml:15:88: error: max_concurrent_fetches: 17 is greater than the maximum of 16. Correct it.

- name: a header that nothing reads, and a value with no name
  extractor: |
    type: TableExtractor
    table_layout: columns
    header_contains: [day]
    field_moves:
      - {source_path: [a], record_path: [], pair_value_path: [v]}
  says: |
    m.yaml:15:11: error: header_contains has no effect with table_columns, or in the columns layout. Remove one of them.
    m.yaml:17:51: error: pair_value_path has no effect without pair_name_path. Say where a pair has its name.

- name: options that a streaming decoder makes idle, and one out of place
  extractor: |
    type: DpathExtractor
    field_path: []
    on_reported_errors: fail
  retriever: |
    decoder: {type: JsonlDecoder}
    share_responses: true
    requester: {type: HttpRequester, url: x, share_responses: true, share_response: 1}
  says: |
    m.yaml:15:31: warning: on_reported_errors has no effect under JsonlDecoder. Remove it.
    m.yaml:17:7: warning: share_responses has no effect on a SimpleRetriever. It belongs on a HttpRequester. Check its indentation.
    m.yaml:18:48: warning: share_responses has no effect under JsonlDecoder, which streams. Remove it.
    m.yaml:18:71: warning: HttpRequester has no field "share_response". Did you mean "share_responses"?

- name: share_responses is true or false
  extractor: |
    type: DpathExtractor
    field_path: []
  retriever: |
    requester: {type: HttpRequester, url: x, share_responses: always}
  says: |
    m.yaml:15:65: error: share_responses is a string, not true or false. Give true or false.
