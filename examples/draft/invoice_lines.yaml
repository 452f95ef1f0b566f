# A first draft. Its expander's path has a mistake, for `try` to find.
version: 6.61.6
type: DeclarativeSource
check: {type: CheckStream, stream_names: [invoice_lines]}

streams:
  - type: DeclarativeStream
    name: invoice_lines
    schema_loader: {type: InlineSchemaLoader, schema: {type: object, properties: {id: {type: string}}}}
    retriever:
      type: SimpleRetriever
      requester:
        type: HttpRequester
        url: "{{ config['base_url'] }}/stripe/v1/events"
      record_selector:
        type: RecordSelector
        extractor:
          type: DpathExtractor
          field_path: [data]
          record_expander:
            expand_records_from_field: [data, object, line, data]
            parent_fields:
              - {parent_path: [data, object, id], record_path: [invoice_id]}
