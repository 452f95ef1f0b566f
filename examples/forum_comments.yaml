# Threads of comments, nested to any depth. The API pages the threads, two at a time.
version: 6.61.6
type: DeclarativeSource
check: {type: CheckStream, stream_names: [comments]}

spec:
  type: Spec
  connection_specification:
    type: object
    required: [base_url]
    properties:
      base_url: {type: string, description: Where the example API listens.}

streams:
  - type: DeclarativeStream
    name: comments
    primary_key: id
    retriever:
      type: SimpleRetriever
      requester:
        type: HttpRequester
        url: "{{ config['base_url'] }}/forum/comments"
      record_selector:
        type: RecordSelector
        extractor:
          type: TreeExtractor
          field_path: [threads]
          children_path: [replies]
          parent_fields:
            - {parent_path: [id], record_path: [reply_to]}
          depth_field: depth
      paginator:
        type: DefaultPaginator
        page_token_option: {type: RequestOption, inject_into: request_parameter, field_name: offset}
        pagination_strategy: {type: OffsetIncrement, page_size: 2}
    schema_loader:
      type: InlineSchemaLoader
      schema:
        type: object
        properties:
          id: {type: integer}
          text: {type: string}
          reply_to: {type: [integer, "null"]}
          depth: {type: integer}
