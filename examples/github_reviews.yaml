# GitHub's reviews: most come in the listing of pull requests. One with more reviews than fit
# there is followed by a drill-down query, whose document has another shape.
version: 6.61.6
type: DeclarativeSource
check: {type: CheckStream, stream_names: [reviews]}

spec:
  type: Spec
  connection_specification:
    type: object
    required: [base_url]
    properties:
      base_url: {type: string, description: Where the example API listens.}

streams:
  - type: DeclarativeStream
    name: reviews
    primary_key: id
    retriever:
      type: SimpleRetriever
      requester:
        type: HttpRequester
        url: "{{ config['base_url'] }}/github/reviews"
        http_method: POST
      record_selector:
        type: RecordSelector
        extractor:
          type: CombinedExtractor
          mode: union
          extractors:
            - type: DpathExtractor
              field_path: [data, repository, pullRequests, nodes]
              record_expander: &reviews
                expand_records_from_field: [reviews, nodes]
                parent_fields:
                  - {parent_path: [number], record_path: [pull_request_number]}
            - type: DpathExtractor
              field_path: [data, repository, pullRequest]
              record_expander: *reviews
      # The example API names the next document itself, so that the extractor is the subject here.
      paginator:
        type: DefaultPaginator
        page_token_option: {type: RequestOption, inject_into: body_json, field_name: after}
        pagination_strategy:
          type: CursorPagination
          cursor_value: "{{ response['extensions']['next'] }}"
    schema_loader:
      type: InlineSchemaLoader
      schema:
        type: object
        properties:
          id: {type: string}
          state: {type: string}
          pull_request_number: {type: integer}
