# A JSON:API response: each article refers to its author and tags, which come once, in `included`.
version: 6.61.6
type: DeclarativeSource
check: {type: CheckStream, stream_names: [articles]}

spec:
  type: Spec
  connection_specification:
    type: object
    required: [base_url]
    properties:
      base_url: {type: string, description: Where the example API listens.}

streams:
  - type: DeclarativeStream
    name: articles
    primary_key: id
    retriever:
      type: SimpleRetriever
      requester:
        type: HttpRequester
        url: "{{ config['base_url'] }}/jsonapi/articles"
      record_selector:
        type: RecordSelector
        extractor:
          type: DpathExtractor
          field_path: [data]
          lookups:
            - &author
              lookup_path: [included]
              lookup_key_paths: [[type], [id]]
              reference_path: [relationships, author, data]
              lookup_value_path: [attributes, name]
              record_path: [author]
            - <<: *author
              reference_path: [relationships, tags, data]
              record_path: [tags]
          field_moves:
            - {source_path: [attributes], record_path: []}
    transformations:
      - {type: RemoveFields, field_pointers: [[type], [relationships]]}
    schema_loader:
      type: InlineSchemaLoader
      schema:
        type: object
        properties:
          id: {type: string}
          title: {type: string}
          version: {type: string}
          author: {type: [string, "null"]}
          tags: {type: array, items: {type: string}}
