# Invented responses. `streams` gives each stream's name, record count and primary key, `records`
# some that must be among them, `says` words on standard error, and `has` words in the manifest.
- name: lists inside lists
  response:
    orders:
      - {id: 1, lines: [{id: 1, taxes: [{rate: 2}, {rate: 2}]}, {id: 2, taxes: null}], tags: [new]}
      - {id: 2, lines: [{id: 1, order_id: theirs, taxes: [{rate: 3}, null]}]}
  streams:
    orders: [2, id]
    orders_lines: [3, parent_order_id, id]
    orders_lines_taxes: [3, parent_order_id, line_id, tax_position]
  records:
    - {rate: 3, parent_order_id: 2, line_id: 1, tax_position: 0}
    - {id: 1, order_id: theirs, taxes: [{rate: 3}, null], parent_order_id: 2}
  has: ["share_responses: true"]

- name: an envelope with two lists, an account and a next page
  response:
    account: {id: 9}
    result: {tickets: [{ticketId: 1}], groups: [{uuid: a}, {uuid: b}], warnings: []}
    meta: {next_cursor: abc}
  streams: {tickets: [1, ticketId], groups: [2, uuid]}
  says: ["[meta, next_cursor], sent as the parameter cursor", "no stream: [result, warnings]", "[account]"]
  has: ["TODO: Check the paginator. It was not tried", "TODO: Check that [result, "]

- name: a body with an id is one record
  response: {id: 7, lines: [{sku: a}, {sku: b}], total: 50}
  streams: {records: [1, id], records_lines: [2, record_id, line_position]}

- name: a record in an envelope
  response: {data: {_id: x, name: a}}
  streams: {records: [1, _id]}

- name: a position in a page is no key, and a child has none when its parent has none
  response: {teams: [{members: [{n: 1}]}, {members: [{n: 2}]}], total: 9}
  streams: {teams: [2], teams_members: [2]}
  records: [{n: 2}]
  says: [Choose a primary_key for teams, Choose a primary_key for teams_members]
  has: [PageIncrement, "page_items_path: [teams]"]

- name: a top-level array
  response: [{id: 1, parts: [{id: 5}]}, null, {id: 2, parts: {id: 6}}]
  streams: {records: [2, id], records_parts: [2, record_id, id]}

- name: a top-level array without ids
  response: [{a: 1}, {a: 1}]
  streams: {records: [2]}
  says: [Choose a primary_key for records]

- name: a top-level array of a summary and a list
  response: [{pages: 1}, [{a: 1}, {a: 2}]]
  streams: {records: [3]}

- name: a top-level array of values
  response: [3, 4]
  streams: {records: [2]}
  records: [{value: 4}]

- name: Relay, with a failed node and edges that hold data
  response:
    data:
      shop:
        products:
          pageInfo: {hasNextPage: false, endCursor: z}
          edges:
            - node:
                id: p1
                notes: {totalCount: 3, edges: [{node: {text: a}}, {node: null}, {node: {text: b}}]}
                owners: {edges: [{role: admin, node: {id: u1, keys: {nodes: [{id: k1}]}}}]}
  streams:
    products: [1, id]
    products_notes: [2, product_id, note_position]
    products_owners: [1, product_id, id]
    products_owners_keys: [1, product_id, owner_id, id]
  records:
    - {text: b, product_id: p1, note_position: 2}
    - {id: u1, role: admin, keys: {nodes: [{id: k1}]}, product_id: p1}
    - {id: k1, product_id: p1, owner_id: u1}
  has: ["on_reported_errors: fail", "truncation_total_path: [notes, totalCount]"]
  says: ["[notes, edges] a truncated_list_retriever", "field variables.after"]

- name: OData
  response:
    "@odata.nextLink": https://api.test/next
    value: [{ID: 1, Trips: [{TripId: 4}], Trips@odata.nextLink: https://api.test/more}]
  streams: {records: [1, ID], records_trips: [1, record_id, TripId]}
  has: ['truncation_indicator_path: ["Trips@odata.nextLink"]', RequestPath, "fetched_items: append"]

- name: keyed by id, with a list inside
  response: {users: {u1: {name: a, pets: [{kind: cat}]}, u2: {name: b, pets: []}}}
  streams: {users: [2, user_id], users_pets: [1, user_id, pet_position]}
  records: [{kind: cat, user_id: u1, pet_position: 0}]

- name: keyed at the top
  response: {"17": {name: a}, "18": {name: b}}
  streams: {records: [2, record_id]}

- name: a list under each date
  response: {sightings: {"2031-03-04": [{id: 1}, {id: 2}], "2031-03-05": [{id: 1}]}}
  streams: {sightings: [3, date, id]}

- name: a value under each date
  response: {prices: {"2031-03-04": 10.5, "2031-03-05": 11}}
  streams: {prices: [2, date]}
  records: [{value: 11, date: "2031-03-05"}]

- name: keyed inside the records, where numbered fields are not
  response:
    - {id: 1, seats: {"11": {row: a}}, places: {address1: {town: a}, address2: {town: b}}}
    - {id: 2, seats: {"12": {row: b}}, places: {address1: {town: c}, address2: {town: d}}}
  streams: {records: [2, id], records_seats: [2, record_id, seat_id]}
  lacks: ['"11"']

- name: keyed by name
  response: {rates: {USD: {buy: 1}, GBP: {buy: 2}}}
  streams: {rates: [2, rate_id]}
  says: [It may be a single record]

- name: lists of lists
  response: {pages: [[{a: 1}], [{a: 2}, {a: 3}]]}
  streams: {pages: [3]}

- name: pairs
  response: {data: [{id: 1, props: [{Name: colour, Value: red}], twice: [{key: k, value: 1}, {key: k, value: 2}]}]}
  streams: {records: [1, id]}
  records: [{id: 1, props: {colour: red}, twice: [{key: k, value: 1}, {key: k, value: 2}]}]
  lacks: [colour]

- name: a tree, with a list in its nodes
  response:
    comments:
      - {id: 1, files: [{id: a}], replies: [{id: 2, replies: [{id: 3, files: [{id: b}], replies: []}]}]}
  streams: {comments: [3, id], comments_files: [2, comment_id, id]}
  records: [{id: 2, parent_id: 1, depth: 1}, {id: b, comment_id: 3}]

- name: a tree with one root and no ids
  response: {name: a, children: [{name: b, children: [{name: c}]}]}
  streams: {records: [3, name]}
  says: ["[name] is a guess"]

- name: a tree inside the records
  response: {posts: [{id: 1, title: a, by: b, comments: [{id: 2, text: c, replies: [{id: 3, text: d, replies: []}]}]}]}
  streams: {posts: [1, id], posts_comments: [1, post_id, id]}
  says: ["[posts, comments] is a tree"]

- name: a list of another kind under the same key is no tree
  response: {items: [{id: 1, total: 2, items: [{sku: a, count: 1}]}]}
  streams: {records: [1, id], records_items: [1, record_id, item_position]}

- name: JSON:API
  response:
    data:
      - {type: posts, id: "1", attributes: {title: a}, relationships: {by: {data: {type: teams, id: "9"}}}}
    included: [{type: teams, id: "9", attributes: {name: b}}]
  streams: {records: [1, id]}
  records:
    - {type: posts, id: "1", title: a, relationships: {by: {data: {type: teams, id: "9", attributes: {name: b}}}}}

- name: JSON:API, with an object that no record refers to
  response:
    data: [{type: posts, id: "1", relationships: {by: {data: {type: teams, id: "9"}}}}]
    included: [{type: teams, id: "9"}, {type: towns, id: "9"}]
  streams: {records: [1, id], included: [2, type, id]}

- name: a header row, with a repeated name
  response: [[id, tag, tag], [1, a, b], [2, c]]
  streams: {records: [2, id]}
  records: [{id: 2, tag: c, tag_2: null}]
  says: [first row names the columns]

- name: rows with no names
  response: {candles: [["1709251200", "61.2"], ["1709337600", "62.4"]]}
  streams: {candles: [2]}
  records: [{column_1: "1709251200", column_2: "61.2"}]

- name: names beside the rows
  response: {columnHeaders: [{name: day, kind: text}, {name: views, kind: number}], rows: [[mon, 4]]}
  streams: {records: [1]}
  records: [{day: mon, views: 4}]

- name: names further off, and cells that are objects
  response: {schema: {fields: [{name: a}, {name: b}]}, rows: [{f: [{v: 1}, {v: 2}]}]}
  streams: {records: [1]}
  records: [{a: 1, b: 2}]

- name: two groups of cells of one size
  response:
    metricHeaders: [{name: users}]
    dimensionHeaders: [{name: country}]
    rows: [{dimensionValues: [{value: Peru}], metricValues: [{value: "22"}]}]
  streams: {records: [1]}
  records: [{country: Peru, users: "22"}]

- name: a table in each record
  response: {tables: [{id: t1, columns: [{name: a}], rows: [[1], [2]]}, {id: t2, columns: [{name: b}], rows: [[3]]}]}
  streams: {tables: [2, id], tables_rows: [3]}
  records: [{b: 3, table_id: t2}]

- name: parallel lists
  response: {units: {celsius: C}, hourly: {time: ["09:00", "10:00"], celsius: [11.5, null]}}
  streams: {hourly: [2, time]}
  records: [{time: "10:00", celsius: null}]

- name: a series by date
  response: {columns: [day, views], rows: [["2031-03-04", 4], ["2031-03-05", 4]]}
  streams: {records: [2, day]}

- name: records with a key and no id
  response: [{key: A-1, links: [{to: b}]}, {key: A-2, links: [{to: b}]}]
  streams: {records: [2, key], records_links: [2, record_key, link_position]}

- name: XML in which every list has one item
  extension: xml
  response: <orders><order id="7"><lines><line><sku>a</sku></line></lines><to><town>b</town></to></order></orders>
  streams: {orders: [1, "@id"], orders_lines: [1, order_id, line_position]}

- name: an XML tree
  extension: xml
  response: <r><dir id="1"><dir id="2"><file id="a"/><file id="b"/></dir><dir id="3"/><file id="c"/></dir></r>
  streams: {dir: [3, "@id"], dir_file: [3, dir_id, "@id"]}

- name: JSONL
  extension: jsonl
  response: '{"id": 1, "parts": [{"id": 2}]}'
  streams: {records: [1, id], records_parts: [1, record_id, id]}
  says: [each stream makes its own requests]

- name: CSV with a title and semicolons
  extension: csv
  response: "Spend, by day\n\nid;cost\n1;2,5\n2;3,5\n"
  streams: {records: [2, id]}
  records: [{id: "2", cost: "3,5"}]

- name: keys that a path, a template or YAML would read
  response:
    "{{ 1 / 0 }}":
      - id: 1
        "*": [{id: 2}]
        "a\nb\e[31m": [{id: 3}]
        "a b\e[31m": [{id: 4}]
        "#/streams": [{id: 5}]
        "it's \"x\": [y]": {"**": [{id: 6, "no": 1, "$ref": "#/nowhere", "$parameters": 1, type: DpathExtractor}]}
  streams:
    records_1_0: [1, id]
    records_1_0_items: [1, records_1_0_id, id]
    records_1_0_a_b_31m: [1, records_1_0_id, id]
    records_1_0_a_b_31m_2: [1, records_1_0_id, id]
    records_1_0_streams: [1, records_1_0_id, id]
    records_1_0_y: [1, records_1_0_id, id]
  lacks: ['["{{', "\e"]

- name: a wrapper that has an id
  response: {id: req-1, status: ok, results: [{id: 1}, {id: 2}]}
  streams: {records: [2, id]}

- name: the list that the API pages comes first
  response: {users: [{id: 1, name: a, town: b}], limit: 2, offset: 0, total: 9, orders: [{id: 5}, {id: 6}]}
  streams: {orders: [2, id], users: [1, id]}
  has: ["stream_names: [orders]", OffsetIncrement]

- name: an id one level down
  response: {items: [{metadata: {uid: a, name: n}, parts: [{id: 1}]}, {metadata: {uid: b, name: n}, parts: [{id: 1}]}]}
  streams: {records: [2, metadata_uid], records_parts: [2, record_id, id]}
  records: [{id: 1, record_id: b}]
  lacks: [guess]

- name: an id that is named after the record, and one that is not
  response: {kilns: [{ownerId: 1, kilnId: 7}, {ownerId: 2, kilnId: 8}]}
  streams: {kilns: [2, kilnId]}
  lacks: [guess]

- name: an id that repeats is no key
  response: {rows: [{id: 1, n: 1}, {id: 1, n: 2}]}
  streams: {records: [2]}

- name: an id that repeats in one parent gives way to the position
  response: [{id: 1, tags: [{id: 5, by: a}, {id: 5, by: b}]}]
  streams: {records: [1, id], records_tags: [2, record_id, tag_position]}

- name: sibling keys with one kind of list
  response:
    mails:
      - {id: 1, to: [{address: a, name: A}], cc: [{address: a, name: A}], links: [{rel: self, href: "/1"}]}
      - {id: 2, to: [{address: b, name: B}]}
  streams: {mails: [2, id], mails_to_cc: [3, mail_id, list_key, to_cc_position]}
  records: [{address: a, name: A, mail_id: 1, to_cc_position: 0, list_key: cc}]

- name: JSON:API, with a list of references
  response:
    data: [{type: posts, id: "1", relationships: {tags: {data: [{type: tags, id: "9"}]}}}]
    included: [{type: tags, id: "9", attributes: {word: b}}]
  streams: {records: [1, id], records_tags: [1, record_id, id]}
  records: [{type: tags, id: "9", record_id: "1", word: b}]

- name: an empty list, a list of pairs and a field that is always null
  response: {series: [{id: 1, refunds: [], values: [[1700000000, "1"]], note: null, updated_at: "2024-03-01"}]}
  streams: {series: [1, id]}
  says: ["no stream: [series, refunds]", "records: [series, values]", "no type: 'note'", --cursor updated_at]

- name: CSV whose rows end in a comma
  extension: csv
  response: "name,email\nAna,a@x.test,\nBo,b@x.test,\nCy,c@x.test,\n"
  streams: {records: [3, name]}
  records: [{name: Ana, email: a@x.test}]
  lacks: [Ana]

- name: CSV whose header ends in a comma too
  extension: csv
  response: "name,email,\nAna,a@x.test,\nBo,b@x.test,\n"
  streams: {records: [2, name]}
  records: [{name: Ana, email: a@x.test}]

- name: two lists that each have their own link
  response:
    tracks: {items: [{id: 1}], next: "https://api.test/tracks?page=2"}
    albums: {items: [{id: 2, year: 3}], next: "https://api.test/albums?page=2"}
  streams: {albums: [1, id], tracks: [1, id]}
  says: ["the link at [albums, next]", "[tracks, items] a paginator of its own"]

- name: a list whose key is left out when it is empty
  response: [{id: 1, parts: [{id: 2}]}, {id: 2}]
  streams: {records: [2, id], records_parts: [1, record_id, id]}
  lacks: [on_missing_path, on_reported_errors]

- name: a list that is null when it is empty
  response: [{id: 1, parts: [{id: 2}]}, {id: 2, parts: null}]
  streams: {records: [2, id], records_parts: [1, record_id, id]}
  lacks: [on_missing_path]

- name: CSV with a space after each separator
  extension: csv
  response: "id, name\n1, Ana\n2, Bo\n"
  streams: {records: [2, id]}
  records: [{id: "1", name: Ana}]

- name: a token whose key has a control character
  response: {"next_\ecursor": a, items: [{id: 1}]}
  streams: {records: [1, id]}
  lacks: ["\e"]

- name: records that are called links
  response: {links: [{url: "https://a.test", clicks: 1}, {url: "https://b.test", clicks: 2}]}
  streams: {links: [2, url]}

- name: hypermedia links are named, and get no stream
  response: [{id: 1, links: [{rel: self, href: /a}]}]
  streams: {records: [1, id]}
  says: ["stay in their records: [links]"]

- name: an id whose name is short for the record's
  response: {revisions: [{parentid: 1, revid: 2}, {parentid: 2, revid: 3}]}
  streams: {revisions: [2, revid]}

- name: a field that is named as the record is
  response: {warehouses: [{city: a, warehouse: x, parts: [{id: 1}]}, {city: b, warehouse: y}]}
  streams: {warehouses: [2, warehouse], warehouses_parts: [1, warehouse_warehouse, id]}

- name: an id inside an object
  response: {movies: [{title: a, _id: {$oid: a1}}, {title: b, _id: {$oid: b2}}]}
  streams: {movies: [2, id_oid]}
