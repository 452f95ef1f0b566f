"""Trees, collections, lookups, moves and JSON text, each against a short loop of its own."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import airbyte_cdk_ext as ext
from airbyte_cdk_ext import testing
from airbyte_cdk_ext.cdk.mocked_sync import serving
from airbyte_cdk_ext.testing import extract
from unit_tests.helpers import (
    STREAMING,
    UNION,
    at,
    combined,
    containers_in,
    copies,
    custom,
    expander,
    failure_of,
    families,
    manifest,
    on_the_newest_cdk,
    paged,
    read,
    refusal,
    retriever,
    run,
    simple,
    stream,
)
from unit_tests.strategies import SCALARS

XML, JSONL = {"type": "XmlDecoder"}, {"type": "JsonlDecoder"}
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(st.sampled_from("ab"), SCALARS)
KEYS = st.sampled_from([1, "1", 2, "x", None, True, "true"])


def tree(*path, **fields):
    return {"type": "TreeExtractor", "field_path": list(path), "children_path": ["kids"], **fields}


def collected(extractor, **fields):
    return {"type": "CollectedExtractor", "extractor": extractor, **fields}


def move(source, target, **fields):
    return {"source_path": source, "record_path": target, **fields}


def both_ways(definition, body):
    """On documents that are its own to change, and on ones that another branch reads too."""
    alone = extract(definition, body)
    shared = extract(combined(definition, definition), body)
    assert json.dumps(shared) == json.dumps(alone * 2)
    containers = containers_in([alone, shared])
    assert len({id(each) for each in containers}) == len(containers)
    return alone


def as_key(value):
    return value if isinstance(value, str) else json.dumps(value)


NODES = st.recursive(
    st.fixed_dictionaries({"id": VALUES}, optional={"kids": SCALARS | st.just([]) | st.just({})}),
    lambda nodes: st.fixed_dictionaries(
        {"kids": nodes | st.lists(nodes | SCALARS, max_size=3), "id": VALUES}
    ),
    max_leaves=8,
)


@on_the_newest_cdk
@given(st.lists(NODES, max_size=3))
def test_a_tree_equals_a_recursive_walk(roots):
    def walk(node, parent, depth):
        if not isinstance(node, dict):
            return []
        kids = node.get("kids")
        stays = not isinstance(kids, list | dict) and kids is not None and kids != ""
        record = {key: value for key, value in node.items() if key != "kids" or stays}
        record |= {"up": parent.get("id"), "peers": parent.get("kids"), "depth": depth}
        children = kids if isinstance(kids, list) else [kids] if kids else []
        return [record] + [
            r for child in children if not stays for r in walk(child, node, depth + 1)
        ]

    definition = tree("data", parent_fields=copies(up="id", peers="kids"), depth_field="depth")
    assert both_ways(definition, {"data": roots}) == [
        r for root in roots for r in walk(root, {}, 0)
    ]


def test_a_tree_of_any_depth():
    depth = 5000
    body = "<n>" * depth + "<id>leaf</id>" + "</n>" * depth
    records = extract(tree("n", children_path=["n"], depth_field="d"), body, decoder=XML)
    assert (len(records), records[-1]) == (depth, {"id": "leaf", "d": depth - 1})


def test_a_node_that_is_no_object_warns():
    got = read(simple(tree()), [{"id": 1, "kids": ["secret"]}])
    assert (got.records, ["is a string, not an object" in w for w in got.warnings]) == (
        [{"id": 1}],
        [True],
    )


@on_the_newest_cdk
@given(st.lists(st.fixed_dictionaries({"v": VALUES}, optional={"k": KEYS}), max_size=5))
def test_a_collection_equals_a_loop(items):
    as_list = both_ways(collected(at("data"), record_path=["a", "b"]), {"data": items})
    assert as_list == ([{"a": {"b": items}}] if items else [])
    by_key = {as_key(item["k"]): item for item in items if item.get("k") is not None}
    keyed = both_ways(
        collected(at("data"), collect_key_path=["k"], allow_repeated_keys=True), {"data": items}
    )
    assert keyed == ([by_key] if by_key else [])


def test_a_collection_counts_and_misses_as_the_extractor_inside_does():
    inner = at("data", expand=expander("kids"))
    whole = simple(
        collected(inner, record_path=["all"]),
        pagination={"type": "OffsetIncrement", "page_size": 2},
    )
    got = read(whole, paged(families(5, 3), 2))
    assert ([len(record["all"]) for record in got.records], got.warnings) == ([6, 6, 3], [])
    assert 'stopped at "data"' in failure_of(whole, [{"date": []}])


def test_the_guards_see_into_a_collection():
    union = collected(combined(at("a"), at("b")), record_path=["all"])
    assert refusal(simple(union, decoder=JSONL)).message == STREAMING
    assert (
        refusal(simple(union, pagination={"type": "OffsetIncrement", "page_size": 2})).message
        == UNION
    )


def test_a_collection_makes_a_dynamic_schema():
    identifier = {"type": "SchemaTypeIdentifier", "schema_pointer": ["all"], "key_pointer": ["id"]}
    fields = retriever(collected(at(), record_path=["all"]), "/fields")
    loader = {
        "type": "DynamicSchemaLoader",
        "retriever": fields,
        "schema_type_identifier": identifier,
    }
    source = ext.ConcurrentDeclarativeSource(
        source_config=manifest(stream(retriever(at()), schema_loader=loader)), config={}
    )
    with serving([[{"id": "a"}, {"id": "b"}]], testing.StreamRead()):
        assert list(source.streams({})[0].get_json_schema()["properties"]) == ["a", "b"]


REFERENCES = KEYS | st.fixed_dictionaries({"id": KEYS})


@on_the_newest_cdk
@given(
    st.lists(
        st.fixed_dictionaries({}, optional={"ref": REFERENCES | st.lists(REFERENCES, max_size=3)}),
        max_size=3,
    ),
    st.lists(st.fixed_dictionaries({"id": KEYS, "v": VALUES}), max_size=4),
    st.booleans(),
)
def test_a_lookup_equals_a_search(records, users, has_record_path):
    def joined(reference):
        key = reference["id"] if isinstance(reference, dict) else reference
        matches = [
            u for u in users if None not in (key, u["id"]) and as_key(u["id"]) == as_key(key)
        ]
        if has_record_path:
            return matches[0] if matches else None
        return (
            (reference if isinstance(reference, dict) else {}) | matches[0]
            if matches
            else reference
        )

    expected = copy.deepcopy(records)
    for record in expected:
        if has_record_path or "ref" in record:
            reference = record.get("ref")
            value = (
                list(map(joined, reference)) if isinstance(reference, list) else joined(reference)
            )
            record["out" if has_record_path else "ref"] = value
    lookup = {"lookup_path": ["users"], "lookup_key_paths": [["id"]], "reference_path": ["ref"]}
    lookup |= {"record_path": ["out"]} if has_record_path else {}
    got = both_ways(at("data", lookups=[lookup]), {"data": records, "users": users})
    assert json.dumps(got) == json.dumps(expected)


BY_ID = {
    "lookup_path": ["users"],
    "lookup_key_paths": [["id"]],
    "reference_path": ["by"],
    "record_path": ["user"],
}


def test_a_lookup_reads_each_documents_own_candidates():
    documents = [{"data": [{"by": 1}], "users": [{"id": 1, "n": n}]} for n in range(2)]
    expected = [{"by": 1, "user": {"id": 1, "n": n}} for n in range(2)]
    lines = "\n".join(map(json.dumps, documents))
    assert extract(at("data", lookups=[BY_ID]), lines, decoder=JSONL) == expected
    assert extract(combined(at("data"), at("data"), lookups=[BY_ID]), documents) == expected * 2
    union = combined(custom("RecordExtractor", "Reversed"), lookups=[BY_ID])
    assert extract(union, documents[0]) == expected[:1]


@pytest.mark.parametrize(
    "extractor",
    [at("users", lookups=[BY_ID]), combined(at("users"), at("users", lookups=[BY_ID]))],
    ids=["the records themselves", "an earlier branch's records"],
)
def test_candidates_are_as_the_api_sent_them(extractor):
    users = [{"id": 1, "by": 2, "at": {"x": 1}}, {"id": 2, "by": 1, "at": {"x": 2}}]
    remove = [{"type": "RemoveFields", "field_pointers": [["at", "x"]]}]
    got = read(manifest(stream(retriever(extractor), transformations=remove)), [{"users": users}])
    assert [record["user"] for record in got.records[-2:]] == users[::-1]


def test_a_lookup_by_position_by_wildcard_and_in_xml():
    by_index = {
        "lookup_path": ["tags"],
        "reference_path": ["in", "*", "tag"],
        "record_path": ["all"],
    }
    body = {"data": {"in": [{"tag": 1}, {"tag": [0, 5]}]}, "tags": ["a", "b"]}
    assert extract(at("data", lookups=[by_index]), body)[0]["all"] == ["b", "a", None]
    xml = "<r><i><by>1</by></i><u><id>1</id></u></r>"
    only_user = BY_ID | {"lookup_path": ["r", "u"]}
    assert extract(at("r", "i", lookups=[only_user]), xml, decoder=XML)[0]["user"] == {"id": "1"}


PLACES = st.lists(st.sampled_from("ab"), max_size=2)


@on_the_newest_cdk
@given(
    st.dictionaries(st.sampled_from("ab"), VALUES, min_size=1),
    PLACES,
    st.sampled_from([[], ["c"], ["a"], ["c", "d"]]),
    st.booleans(),
)
def test_a_move_equals_a_pop_and_a_put(record, source, target, keeps):
    expected = copy.deepcopy(record)
    holder = expected.get(source[0]) if len(source) == 2 else expected
    is_there = bool(source) and isinstance(holder, dict) and source[-1] in holder
    value = copy.deepcopy(holder[source[-1]] if is_there else None if source else expected)
    if (target or isinstance(value, dict)) and not keeps:
        holder.pop(source[-1]) if is_there else None if source else expected.clear()
    if target:
        expected[target[0]] = {"d": value} if len(target) == 2 else value
    elif isinstance(value, dict):
        expected.update(value)
    definition = at("data", field_moves=[move(source, target, keep_source=keeps)])
    assert both_ways(definition, {"data": [record, 5]}) == [expected, 5]


def test_a_wildcard_moves_every_match():
    record = {"in": [1, 2, 3], "by": {"x": {"id": 1}, "y": {}}}
    moves = [
        move(["in", "*"], ["all"]),
        move(["by", "*", "id"], ["ids"]),
        move(["no", "*"], ["none"]),
    ]
    expected = {"in": [], "by": {"x": {}, "y": {}}, "all": [1, 2, 3], "ids": [1], "none": []}
    assert extract(at(field_moves=moves), record) == [expected]


@on_the_newest_cdk
@given(
    st.lists(
        st.dictionaries(st.sampled_from("ab"), VALUES | st.just(2**70), min_size=1), max_size=3
    )
)
def test_json_text_gives_what_the_json_itself_would(rows):
    body = json.dumps(json.dumps({"d": [json.dumps(row) for row in rows]}))
    assert extract(at("d", json_text_paths=[[], ["d", "*"]]), body) == rows


def test_page_items_path_sees_json_text_and_the_paginator_the_page_as_sent():
    extractor = at("d", expand=expander("kids"), json_text_paths=[["d"]], page_items_path=["d"])
    api = paged(families(3, 3), 2, lambda page: {"d": json.dumps(page)})
    got = read(simple(extractor, pagination={"type": "OffsetIncrement", "page_size": 2}), api)
    assert (len(got.records), len(got.requests)) == (9, 2)
    cursor = {"type": "CursorPagination", "cursor_value": "{{ 'text' if response.d is string }}"}
    assert len(read(simple(extractor, pagination=cursor), [{"d": "[]"}, {}]).requests) == 2


def test_the_advice_for_a_list_held_as_text_works():
    extractor, page = at(expand=expander("kids")), {"kids": '[{"id": 1}]'}
    assert "json_text_paths" in read(simple(extractor), [page]).warnings[0]
    assert read(simple(extractor | {"json_text_paths": [["kids"]]}), [page]).records == [{"id": 1}]


@on_the_newest_cdk
@given(st.dictionaries(st.sampled_from("xyz"), VALUES), st.sampled_from([[], ["id"], ["series"]]))
def test_each_match_is_one_item(series, inherited):
    body = {"id": 7, "series": series}
    expected = [
        (value if isinstance(value, dict) else {"v": value})
        | {f"_{k}": body[k] for k in inherited}
        | {"day": day}
        for day, value in series.items()
        if value is not None
    ]
    fields = copies(**{f"_{key}": key for key in inherited})
    each = expander(
        "series",
        "*",
        each_match_is_item=True,
        item_key_field="day",
        item_value_field="v",
        parent_fields=fields,
    )
    assert json.dumps(both_ways(at(expand=each), body)) == json.dumps(expected)


@on_the_newest_cdk
@given(st.lists(st.sampled_from(["a", "a", "a_2", "a_3", "b"]), min_size=1, max_size=6))
def test_numbered_names_lose_no_cell_and_rename_only_repeats(names):
    definition = {"type": "TableExtractor", "on_repeated_name": "number"}
    (record,) = extract(definition, [names, list(range(len(names)))])
    assert list(record.values()) == list(range(len(names)))
    assert all(record[name] == names.index(name) for name in names)
    given = definition | {"table_columns": [{"column_names": names}]}
    assert extract(given, [list(range(len(names)))]) == [record]


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        (["r", "i", "*"], "use [r, i],"),
        (["r", "*", "i", "*"], "use field_path [r] and a record_expander"),
    ],
)
def test_a_last_star_on_an_only_xml_child_keeps_stocks_records_and_warns(path, advice):
    def sync(children):
        inside = "<i><id>1</id><n>2</n></i>" * children
        body = f"<r>{inside}</r>" if len(path) == 3 else f"<r><g>{inside}</g></r>"
        its_retriever = retriever(at(*path), decoder=XML, record_filter="{{ record is mapping }}")
        return read(manifest(stream(its_retriever)), [body]), extract(at(*path), body, decoder=XML)

    got, records = sync(1)
    assert (records, [advice in warning for warning in got.warnings]) == (["1", "2"], [True])
    assert sync(2)[0].warnings == []


def test_the_dataclasses_are_built_in_python():
    extractor = ext.CollectedExtractor(
        extractor=ext.TreeExtractor(
            field_path=["data"],
            children_path=["kids"],
            lookups=[
                ext.RecordLookup(lookup_path=["names"], reference_path=["id"], record_path=["n"])
            ],
        ),
        collect_key_path=["id"],
        field_moves=[ext.FieldMove(source_path=["1", "n"], record_path=["name"])],
    )
    body = {"data": [{"id": 0, "kids": [{"id": 1}]}], "names": ["a", "b"]}
    assert run(extractor, body) == [{"0": {"id": 0, "n": "a"}, "1": {"id": 1}, "name": "b"}]
