# GitHub's reactions, four levels down, each with the ids of all its ancestors.
version: 6.61.6
type: DeclarativeSource
check: {type: CheckStream, stream_names: [reactions]}

spec:
  type: Spec
  connection_specification:
    type: object
    required: [base_url]
    properties:
      base_url: {type: string, description: Where the example API listens.}

streams:
  - type: DeclarativeStream
    name: reactions
    primary_key: id
    retriever:
      type: SimpleRetriever
      requester:
        type: HttpRequester
        url: "{{ config['base_url'] }}/github/reactions"
        http_method: POST
      record_selector:
        type: RecordSelector
        extractor:
          type: DpathExtractor
          field_path: [data, repository, pullRequests, nodes]
          record_expander:
            expand_records_from_field: [reviews, nodes]
            parent_fields: [{parent_path: [id], record_path: [pull_request_id]}]
            record_expander:
              expand_records_from_field: [comments, nodes]
              parent_fields: [{parent_path: [id], record_path: [review_id]}]
              record_expander:
                expand_records_from_field: [reactions, nodes]
                parent_fields: [{parent_path: [id], record_path: [comment_id]}]
                # A node that failed to resolve is null.
                skip_null_items: true
      paginator:
        type: DefaultPaginator
        page_token_option:
          type: RequestOption
          inject_into: body_json
          field_path: [variables, after]
        pagination_strategy:
          type: CursorPagination
          cursor_value: "{{ response.data.repository.pullRequests.pageInfo.endCursor }}"
          stop_condition: "{{ not response.data.repository.pullRequests.pageInfo.hasNextPage }}"
    schema_loader:
      type: InlineSchemaLoader
      schema:
        type: object
        properties:
          id: {type: string}
          content: {type: string}
          pull_request_id: {type: string}
          review_id: {type: string}
          comment_id: {type: string}
