# monday's items: the first page sits inside its board, and later pages have another shape.
version: 6.61.6
type: DeclarativeSource
check: {type: CheckStream, stream_names: [items]}

spec:
  type: Spec
  connection_specification:
    type: object
    required: [base_url]
    properties:
      base_url: {type: string, description: Where the example API listens.}

streams:
  - type: DeclarativeStream
    name: items
    primary_key: id
    retriever:
      type: SimpleRetriever
      requester:
        type: HttpRequester
        url: "{{ config['base_url'] }}/monday/v2"
        http_method: POST
      record_selector:
        type: RecordSelector
        extractor:
          type: CombinedExtractor
          mode: first_match
          # An item that the token may not see comes as null.
          skip_empty_records: true
          extractors:
            - {type: DpathExtractor, field_path: [data, boards, "*", items_page, items, "*"]}
            - {type: DpathExtractor, field_path: [data, next_items_page, items]}
      paginator:
        type: DefaultPaginator
        page_token_option: {type: RequestOption, inject_into: body_json, field_name: cursor}
        pagination_strategy:
          type: CursorPagination
          cursor_value: >-
            {{ (response['data'].get('next_items_page')
            or response['data']['boards'][0]['items_page'])['cursor'] }}
    schema_loader:
      type: InlineSchemaLoader
      schema:
        type: object
        properties:
          id: {type: string}
          name: {type: string}
          state: {type: string}
