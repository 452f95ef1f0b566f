# The orders of shop_api.py, and their lines.
version: 6.61.6
check: {type: CheckStream, stream_names: [orders]}
definitions:
  retriever:
    type: SimpleRetriever
    requester: {type: HttpRequester, url: "https://api.test/orders", share_responses: true}
    paginator:
      type: DefaultPaginator
      pagination_strategy:
        type: CursorPagination
        cursor_value: "{{ response.next }}"
        stop_condition: "{{ not response.next }}"
      page_token_option: {type: RequestOption, inject_into: request_parameter, field_name: offset}
  cursor:
    type: DatetimeBasedCursor
    datetime_format: "%Y-%m-%dT%H:%M:%SZ"
    start_datetime: "2000-01-01T00:00:00Z"
    start_time_option: {type: RequestOption, inject_into: request_parameter, field_name: since}
streams:
  - type: DeclarativeStream
    name: orders
    primary_key: [id]
    incremental_sync: {$ref: "#/definitions/cursor", cursor_field: updated_at}
    retriever:
      $ref: "#/definitions/retriever"
      record_selector:
        type: RecordSelector
        extractor: {type: DpathExtractor, field_path: [data]}
    schema_loader:
      type: InlineSchemaLoader
      schema: {type: object, properties: {updated_at: {type: string, format: date-time}}}
  - type: DeclarativeStream
    name: orders_lines
    primary_key: [order_id, id]
    incremental_sync: {$ref: "#/definitions/cursor", cursor_field: order_updated_at}
    retriever:
      $ref: "#/definitions/retriever"
      record_selector:
        type: RecordSelector
        extractor:
          type: DpathExtractor
          field_path: [data]
          record_expander:
            expand_records_from_field: [lines]
            parent_fields:
              - {parent_path: [id], record_path: [order_id]}
              - {parent_path: [updated_at], record_path: [order_updated_at]}
    schema_loader:
      type: InlineSchemaLoader
      schema: {type: object, properties: {order_updated_at: {type: string, format: date-time}}}
