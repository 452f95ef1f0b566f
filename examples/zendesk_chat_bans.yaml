# Zendesk Chat's bans: two lists in one response, paged by the highest id in either.
version: 6.61.6
type: DeclarativeSource
check: {type: CheckStream, stream_names: [bans]}

spec:
  type: Spec
  connection_specification:
    type: object
    required: [base_url]
    properties:
      base_url: {type: string, description: Where the example API listens.}

streams:
  - type: DeclarativeStream
    name: bans
    primary_key: id
    retriever:
      type: SimpleRetriever
      requester:
        type: HttpRequester
        url: "{{ config['base_url'] }}/zendesk/api/v2/bans"
      record_selector:
        type: RecordSelector
        extractor:
          type: CombinedExtractor
          mode: union
          extractors:
            - {type: DpathExtractor, field_path: [ip_address]}
            - {type: DpathExtractor, field_path: [visitor]}
          branch_field: kind
          branch_labels: [ip_address, visitor]
      paginator:
        type: DefaultPaginator
        page_size_option: {type: RequestOption, inject_into: request_parameter, field_name: limit}
        page_token_option:
          type: RequestOption
          inject_into: request_parameter
          field_name: since_id
        pagination_strategy:
          type: CursorPagination
          page_size: 3
          # Not last_record: the highest id may be in the first list.
          cursor_value: >-
            {{ (response['ip_address'] + response['visitor']) | map(attribute='id') | max + 1 }}
          stop_condition: "{{ last_page_size < 3 }}"
    schema_loader:
      type: InlineSchemaLoader
      schema:
        type: object
        properties:
          id: {type: integer}
          reason: {type: string}
          ip_address: {type: string}
          visitor_id: {type: string}
          kind: {type: string}
