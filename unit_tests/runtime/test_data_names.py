"""Pairs, keyed moves, collections, JSON text under a cursor, and XML's only children."""

import json

import pytest

from airbyte_cdk_ext import testing
from airbyte_cdk_ext.cdk.mocked_sync import StreamFailed
from unit_tests.helpers import (
    at,
    containers_in,
    expander,
    failure_of,
    ids,
    query,
    read,
    refusal,
    simple,
)

PAIRS = {"pair_name_path": ["n"], "pair_value_path": ["v"]}
XML = {"type": "XmlDecoder"}


def move(source, target, **options):
    return {"source_path": source, "record_path": target, **options}


def pair(name, value):
    return {"n": name, "v": value}


@pytest.mark.parametrize(
    ("its_move", "record", "expected", "said"),
    [
        (
            move(["p"], ["p"], **PAIRS),
            {"p": [pair(1, "1.10"), pair(True, 2), {"n": "a"}]},
            {"p": {"1": "1.10", "true": 2, "a": None}},
            None,
        ),
        (move(["p"], ["q"], **PAIRS), {"p": pair("a", 1)}, {"q": {"a": 1}}, None),
        (move(["p"], ["q"], **PAIRS), {"id": 1}, {"id": 1, "q": None}, None),
        (move(["p"], [], **PAIRS), {"p": None}, {"p": None}, None),
        (move(["p"], [], **PAIRS), {"p": [pair("p", 1)]}, {"p": 1}, None),
        (move([], [], **PAIRS), pair("n", 1), {"n": 1}, None),
        (move(["p"], [], pair_name_path=["n"]), {"p": [pair("a", 1)]}, {"a": pair("a", 1)}, None),
        (
            move(["p"], [], keep_source=True, **PAIRS),
            {"p": [pair("a", [1])]},
            {"p": [pair("a", [1])], "a": [1]},
            None,
        ),
        (
            move(["g", "*", "p"], ["g"], **PAIRS),
            {"g": [{"p": [pair("a", 1)]}, {"p": pair("b", 2)}]},
            {"g": {"a": 1, "b": 2}},
            None,
        ),
        (move(["p"], [], **PAIRS), {"p": [pair("a", 1), pair("a", 2)]}, {"a": [1, 2]}, None),
        (move(["p"], [], **PAIRS), {"p": [pair(None, 1), 5, pair("a", 2)]}, {"a": 2}, "no name"),
        (move(["p"], [], **PAIRS), {"p": "text"}, {"p": "text"}, "a string, not pairs"),
        (
            move(["p", "*"], ["*"]),
            {"id": 1, "p": {"id": 2, "p": 3}},
            {"id": 1, "id_2": 2, "p": 3},
            None,
        ),
        (
            move(["p", "*", "v"], ["p", "*"]),
            {"p": [{"v": "a"}, {"v": "b"}]},
            {"p": {"0": "a", "1": "b"}},
            None,
        ),
        (
            move(["p", "*", "*", "v"], ["q", "*"]),
            {"p": {"a": [{"v": 1}]}},
            {"p": {"a": [{}]}, "q": {"a": [1]}},
            None,
        ),
        (move(["c?"], ["q", "*"]), {"c1": 1, "q": {"old": 2}}, {"q": {"old": 2, "c1": 1}}, None),
        (
            move(["c*"], ["q", "*"], keep_source=True),
            {"c": [1], "q": None},
            {"c": [1], "q": {"c": [1]}},
            None,
        ),
        (
            move(["g", "*"], ["g", "*"], **PAIRS),
            {"g": {"x": [pair("a", 1)]}},
            {"g": {"x": {"a": 1}}},
            None,
        ),
        (move(["a"], ["b", "c"]), {"a": 1, "b": None}, {"b": {"c": 1}}, None),
        (move(["a"], ["b", "c"]), {"b": None}, {"b": None}, None),
    ],
)
def test_a_move(its_move, record, expected, said):
    got = read(simple(at(field_moves=[its_move])), [[record]])
    assert (got.records, [said in each for each in got.warnings]) == (
        [expected],
        [True] if said else [],
    )
    containers = containers_in(got.records)
    assert len(set(map(id, containers))) == len(containers)


def test_a_keyed_move_never_replaces_a_value_that_is_in_its_way():
    with pytest.raises(StreamFailed, match="holds a string on the way"):
        read(simple(at(field_moves=[move(["c*"], ["q", "*"])])), [{"c": 1, "q": "text"}])


@pytest.mark.parametrize(
    ("its_move", "said"),
    [
        (move(["a"], ["b", "*"]), "no wildcard or glob"),
        (move(["*"], ["*", "b"]), "must name one place"),
        (move(["a"], [], pair_value_path=["v"]), "without pair_name_path"),
    ],
)
def test_a_move_that_can_do_nothing_is_refused(its_move, said):
    assert said in refusal(simple(at(field_moves=[its_move]))).message


ONE, TWO = "<f><v>a</v></f>", "<f><v>a</v></f><f><v>b</v></f>"
LOOKUP = {"lookup_path": ["r", "u"], "reference_path": ["f", "*", "v"], "record_path": ["f"]}
COLUMNS = [{"column_names_path": ["f", "*", "v"], "values_path": ["f", "*", "v"]}]


@pytest.mark.parametrize(
    ("extractor", "of_one", "of_two"),
    [
        (at("r", "f", "*", "v"), ["a"], ["a", "b"]),
        (at("**", "f", "*", "v"), ["a"], ["a", "b"]),
        (
            at("r", expand=expander("f", "*", "v", item_key_field="k", merge_parent=True)),
            [{"f": {}, "u": {"a": "1"}, "value": "a", "k": 0}],
            [{"f": [{}, {}], "u": {"a": "1"}, "value": v, "k": k} for k, v in enumerate("ab")],
        ),
        (
            at("r", lookups=[LOOKUP]),
            [{"f": ["1"], "u": {"a": "1"}}],
            [{"f": ["1", None], "u": {"a": "1"}}],
        ),
        (
            at("r", field_moves=[move(["f", "*", "v"], ["u", "*"])]),
            [{"f": {}, "u": {"a": "1", "0": "a"}}],
            [{"f": [{}, {}], "u": {"a": "1", "0": "a", "1": "b"}}],
        ),
        (
            {"type": "TableExtractor", "field_path": ["r"], "table_columns": COLUMNS},
            [{"a": "a"}],
            [{"a": "a", "b": "b"}],
        ),
        (
            {
                "type": "TableExtractor",
                "field_path": ["r"],
                "table_layout": "columns",
                "table_columns": COLUMNS,
            },
            [{"a": "a"}],
            [{"a": "a", "b": "b"}],
        ),
    ],
)
def test_an_only_child_under_a_wildcard_is_a_list_of_one(extractor, of_one, of_two):
    for children, expected in (ONE, of_one), (TWO, of_two):
        assert (
            testing.extract(extractor, f"<r>{children}<u><a>1</a></u></r>", decoder=XML) == expected
        )


def test_a_wildcard_still_ranges_over_fields_and_json_has_no_only_children():
    assert testing.extract(at("r", "*", "v"), f"<r>{ONE}<g><v>b</v></g></r>", decoder=XML) == [
        "a",
        "b",
    ]
    assert testing.extract(at("f", "*", "v"), {"f": {"v": "a"}}) == []


def collected(**options):
    return {
        "type": "CollectedExtractor",
        "extractor": at("data"),
        "record_path": ["all"],
        **options,
    }


@pytest.mark.parametrize(("options", "empty"), [({}, []), ({"collect_key_path": ["id"]}, {})])
def test_an_empty_collection_is_emitted_but_hides_no_error(options, empty):
    whole = simple(collected(emit_empty_collection=True, **options))
    assert read(whole, [{"data": []}]).records == [{"all": empty}]
    assert '"No."' in failure_of(whole, [{"data": [], "error": "No."}])


def test_repeated_and_missing_keys_fail_unless_they_are_allowed():
    items = [{"id": 1, "v": 1}, {"id": 1, "v": 2}, {"no": 1}]
    got = read(
        simple(collected(collect_key_path=["id"], allow_repeated_keys=True)), [{"data": items}]
    )
    assert (got.records, got.warnings) == ([{"all": {"1": items[1]}}], [])
    strict = simple(collected(collect_key_path=["id"]))
    assert failure_of(strict, [{"data": [items[0], items[0]]}]) is None
    message = failure_of(strict, [{"data": items}])
    assert "1 record without that key" in message


def test_a_collection_joins_its_own_document_or_is_refused():
    lookup = {"lookup_path": ["names"], "reference_path": ["all", "*", "id"]}
    whole = simple(collected(lookups=[lookup]))
    first, other = {"data": [{"id": "a"}], "names": {"a": "right"}}, {"names": {"a": "wrong"}}
    assert read(whole, [[first, other | {"data": []}]]).records == [{"all": [{"id": "right"}]}]
    with pytest.raises(StreamFailed, match="Put them on the extractor inside") as caught:
        read(whole, [[first, first | other]])
    assert caught.value.failure_type.value == "config_error"


FIRST = json.dumps({"items": [{"id": 1}], "next": "007", "count": "c", "in": '{"next": "n"}'})


@pytest.mark.parametrize(
    ("value", "token"),
    [
        ("{{ response.d.next }}", "007"),
        ("{{ response.get('d', {}).get('next') }}", "007"),
        ("{{ response.d.count }}", "c"),
        ("{% set d = response.d %}{{ d.next }}", "007"),
        ("{{ response['d']['in']['next'] }}", "n"),
        ("{{ response.d['items'][-1].id }}", "1"),
        ("x{{ response.d['in'] }}", 'x{"next": "n"}'),
        ("x{{ response.d.split(':')[0] }}", 'x{"items"'),
        ("x{{ response.d[:3] }}", 'x{"i'),
    ],
)
def test_a_cursor_reads_inside_json_text_or_reads_it_as_text(value, token):
    strategy = {
        "type": "CursorPagination",
        "cursor_value": value,
        "stop_condition": "{{ response.end }}",
    }
    extractor = at("d", "items", json_text_paths=[["d"], ["d", "in"]])
    got = read(simple(extractor, pagination=strategy), [{"d": FIRST}, {"d": FIRST, "end": True}])
    assert (ids(got.records), query(got.requests[1])) == ([1, 1], {"cursor": token})


@pytest.mark.parametrize("decoder", ["JsonDecoder", "JsonlDecoder"])
@pytest.mark.parametrize("leaf", ["1", str(2**70)])
def test_a_tree_too_deep_to_read_fails_the_stream(decoder, leaf):
    # Newer Pythons read more levels than older ones, but none this many.
    tree = '{"kids": [' * 200_000 + leaf + "]}" * 200_000
    extractor = {"type": "TreeExtractor", "field_path": [], "children_path": ["kids"]}
    with pytest.raises(StreamFailed, match="nested too deeply"):
        read(simple(extractor | {"on_missing_path": "ignore"}, decoder={"type": decoder}), [tree])
