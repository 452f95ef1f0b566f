# A Google Analytics report: the names come once, and each row holds only cells.
version: 6.61.6
type: DeclarativeSource
check: {type: CheckStream, stream_names: [daily_users]}

spec:
  type: Spec
  connection_specification:
    type: object
    required: [base_url]
    properties:
      base_url: {type: string, description: Where the example API listens.}

streams:
  - type: DeclarativeStream
    name: daily_users
    primary_key: [date, country]
    retriever:
      type: SimpleRetriever
      requester:
        type: HttpRequester
        url: "{{ config['base_url'] }}/analytics/runReport"
        http_method: POST
      record_selector:
        type: RecordSelector
        extractor:
          type: TableExtractor
          rows_path: [rows]
          table_columns:
            - column_names_path: [dimensionHeaders, "*", name]
              values_path: [dimensionValues, "*", value]
            - column_names_path: [metricHeaders, "*", name]
              values_path: [metricValues, "*", value]
          parent_fields: [{parent_path: [metadata, timeZone], record_path: [time_zone]}]
          # The API leaves rows out when there are none.
          on_missing_path: ignore
      paginator:
        type: DefaultPaginator
        page_size_option: {type: RequestOption, inject_into: body_json, field_name: limit}
        page_token_option: {type: RequestOption, inject_into: body_json, field_name: offset}
        pagination_strategy: {type: OffsetIncrement, page_size: 2}
    schema_loader:
      type: InlineSchemaLoader
      schema:
        type: object
        properties:
          date: {type: string}
          country: {type: string}
          activeUsers: {type: string}
          sessions: {type: string}
          time_zone: {type: string}
