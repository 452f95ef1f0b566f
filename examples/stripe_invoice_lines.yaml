# Stripe's events: each holds an invoice, and the invoice holds the lines that we want.
version: 6.61.6
type: DeclarativeSource
check: {type: CheckStream, stream_names: [invoice_lines]}

spec:
  type: Spec
  connection_specification:
    type: object
    required: [base_url]
    properties:
      base_url: {type: string, description: Where the example API listens.}

streams:
  - type: DeclarativeStream
    name: invoice_lines
    primary_key: id
    retriever:
      type: SimpleRetriever
      requester:
        type: HttpRequester
        url: "{{ config['base_url'] }}/stripe/v1/events"
        request_parameters: {type: invoice.updated}
      record_selector:
        type: RecordSelector
        extractor:
          type: DpathExtractor
          field_path: [data]
          record_expander:
            expand_records_from_field: [data, object, lines, data]
            truncation_indicator_path: [data, object, lines, has_more]
            truncated_list_retriever:
              $ref: "#/definitions/all_lines_of_an_invoice"
            parent_fields:
              - {parent_path: [data, object, id], record_path: [invoice_id]}
              - {parent_path: [created], record_path: [invoice_updated]}
      paginator:
        $ref: "#/definitions/paginator"
    incremental_sync:
      type: DatetimeBasedCursor
      cursor_field: invoice_updated
      datetime_format: "%s"
      start_datetime: "1700000000"
      start_time_option:
        type: RequestOption
        inject_into: request_parameter
        field_name: created[gte]
    schema_loader:
      type: InlineSchemaLoader
      schema:
        type: object
        properties:
          id: {type: string}
          description: {type: string}
          amount: {type: integer}
          invoice_id: {type: string}
          invoice_updated: {type: integer}

definitions:
  # The cursor is the last event's id. last_record would be a line, not an event.
  paginator:
    type: DefaultPaginator
    page_size_option: {type: RequestOption, inject_into: request_parameter, field_name: limit}
    page_token_option:
      type: RequestOption
      inject_into: request_parameter
      field_name: starting_after
    pagination_strategy:
      type: CursorPagination
      page_size: 2
      cursor_value: "{{ response['data'][-1]['id'] }}"
      stop_condition: "{{ not response['has_more'] }}"

  # An event embeds only an invoice's first few lines.
  all_lines_of_an_invoice:
    type: SimpleRetriever
    requester:
      type: HttpRequester
      url: "{{ config['base_url'] }}/stripe/v1/invoices/{{ stream_slice['parent_record']['data']['object']['id'] }}/lines"
    record_selector:
      type: RecordSelector
      extractor: {type: DpathExtractor, field_path: [data]}
    paginator:
      $ref: "#/definitions/paginator"
