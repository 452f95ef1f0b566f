# A shop's GraphQL API: orders, their lines and their refunds, from one pass over the orders.
version: 6.61.6
type: DeclarativeSource
check: {type: CheckStream, stream_names: [orders]}

spec:
  type: Spec
  connection_specification:
    type: object
    required: [base_url]
    properties:
      base_url: {type: string, description: Where the example API listens.}

streams:
  # A Relay connection, continued from its cursor.
  - type: DeclarativeStream
    name: lines
    primary_key: id
    incremental_sync: {$ref: "#/definitions/cursor", cursor_field: order_updated}
    schema_loader: {type: InlineSchemaLoader, schema: {$ref: "#/schemas/line"}}
    retriever:
      $ref: "#/definitions/orders"
      record_selector:
        type: RecordSelector
        extractor:
          $ref: "#/definitions/each_order"
          record_expander:
            expand_records_from_field: [lines, edges, "*", node]
            each_match_is_item: true
            parent_fields: "#/definitions/order_fields"
            truncation_indicator_path: [lines, pageInfo, hasNextPage]
            truncated_list_retriever: {$ref: "#/definitions/rest_of_the_lines"}
            fetched_items: append
            max_concurrent_fetches: 4
            on_truncation: fail

  # A list with only a total, fetched again from its start.
  - type: DeclarativeStream
    name: refunds
    primary_key: id
    incremental_sync: {$ref: "#/definitions/cursor", cursor_field: order_updated}
    schema_loader: {type: InlineSchemaLoader, schema: {$ref: "#/schemas/refund"}}
    retriever:
      $ref: "#/definitions/orders"
      record_selector:
        type: RecordSelector
        extractor:
          $ref: "#/definitions/each_order"
          record_expander:
            expand_records_from_field: [refunds, nodes]
            parent_fields: "#/definitions/order_fields"
            truncation_total_path: [refunds, totalCount]
            truncated_list_retriever: {$ref: "#/definitions/all_the_refunds"}
            max_concurrent_fetches: 4
            on_truncation: fail

  - type: DeclarativeStream
    name: orders
    primary_key: id
    incremental_sync: {$ref: "#/definitions/cursor", cursor_field: updated}
    schema_loader: {type: InlineSchemaLoader, schema: {$ref: "#/schemas/order"}}
    retriever:
      $ref: "#/definitions/orders"
      record_selector:
        type: RecordSelector
        extractor: {$ref: "#/definitions/each_order"}

definitions:
  graphql:
    type: HttpRequester
    url: "{{ config['base_url'] }}/shop/graphql"
    http_method: POST
    error_handler:
      type: DefaultErrorHandler
      response_filters:
        - type: HttpResponseFilter
          action: RETRY
          predicate: >-
            {{ 'THROTTLED' in (response.get('errors') or [])
               | selectattr('extensions') | map(attribute='extensions.code') }}
      backoff_strategies: [{type: ConstantBackoffStrategy, backoff_time_in_seconds: 0.1}]

  # Streams share a response while their cursors agree, since they then ask for the same thing.
  orders:
    type: SimpleRetriever
    requester:
      $ref: "#/definitions/graphql"
      share_responses: true
      request_body_json:
        query: >-
          query ($since: Date, $after: String) { orders(since: $since, after: $after) {
          pageInfo { hasNextPage endCursor } edges { node { id updated
          lines { pageInfo { hasNextPage endCursor } edges { node { id sku } } }
          refunds(first: 1) { totalCount nodes { id amount } } } } } }
        variables: {since: "{{ stream_interval.start_time }}"}
    paginator:
      type: DefaultPaginator
      page_token_option: {type: RequestOption, inject_into: body_json, field_path: [variables, after]}
      pagination_strategy:
        type: CursorPagination
        cursor_value: "{{ response.data.orders.pageInfo.endCursor }}"
        stop_condition: "{{ not response.data.orders.pageInfo.hasNextPage }}"

  each_order:
    type: DpathExtractor
    field_path: [data, orders, edges, "*", node]
    on_reported_errors: fail

  order_fields:
    - {parent_path: [id], record_path: [order_id]}
    - {parent_path: [updated], record_path: [order_updated]}

  rest_of_the_lines:
    type: SimpleRetriever
    requester:
      $ref: "#/definitions/graphql"
      request_body_json:
        query: >-
          query ($id: ID, $after: String) { order(id: $id) {
          lines(after: $after) { pageInfo { hasNextPage endCursor } edges { node { id sku } } } } }
        variables:
          id: "{{ stream_slice.parent_record.id }}"
          after: "{{ next_page_token.next_page_token if next_page_token else stream_slice.parent_record.lines.pageInfo.endCursor }}"
    record_selector:
      type: RecordSelector
      extractor: {type: DpathExtractor, field_path: [data, order, lines, edges, "*", node]}
    paginator:
      type: DefaultPaginator
      pagination_strategy:
        type: CursorPagination
        cursor_value: "{{ response.data.order.lines.pageInfo.endCursor }}"
        stop_condition: "{{ not response.data.order.lines.pageInfo.hasNextPage }}"

  all_the_refunds:
    type: SimpleRetriever
    requester:
      $ref: "#/definitions/graphql"
      request_body_json:
        query: "query ($id: ID) { order(id: $id) { refunds { nodes { id amount } } } }"
        variables: {id: "{{ stream_slice.parent_record.id }}"}
    record_selector:
      type: RecordSelector
      extractor: {type: DpathExtractor, field_path: [data, order, refunds, nodes]}

  cursor:
    type: DatetimeBasedCursor
    datetime_format: "%Y-%m-%d"
    start_datetime: "2024-01-01"

schemas:
  order:
    type: object
    properties:
      id: {type: string}
      updated: {type: string, format: date}
      lines: {type: object}
      refunds: {type: object}
  line:
    type: object
    properties:
      id: {type: string}
      sku: {type: string}
      order_id: {type: string}
      order_updated: {type: string, format: date}
  refund:
    type: object
    properties:
      id: {type: string}
      amount: {type: number}
      order_id: {type: string}
      order_updated: {type: string, format: date}
