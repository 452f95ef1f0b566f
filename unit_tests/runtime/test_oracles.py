"""Expanders and tables against plain loops, pandas, and a round trip."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airbyte_cdk_ext.testing import extract
from unit_tests.helpers import at, copies, expander, on_the_newest_cdk
from unit_tests.strategies import SCALARS

pytestmark = on_the_newest_cdk


def holders(key, items, least=0):
    return st.fixed_dictionaries(
        {"id": st.integers(0, 99), key: st.lists(items, min_size=least, max_size=3)}
    )


def trees(leaves, least=0):
    return st.lists(
        holders("menus", holders("routes", leaves, least), least), min_size=least, max_size=3
    )


ROUTES = st.fixed_dictionaries({"to": st.text("xy", max_size=2)})


def nested(outer=(), inner=()):
    routes = expander("routes", parent_fields=copies(menu_id="id"), **dict(inner))
    menus = expander(
        "menus", parent_fields=copies(ivr_id="id"), record_expander=routes, **dict(outer)
    )
    return at("ivrs", expand=menus)


@given(trees(ROUTES | SCALARS), st.booleans(), st.booleans())
def test_nested_expanders_equal_nested_loops(ivrs, skips_nulls, is_left_join):
    expected = []
    for ivr in ivrs:
        if is_left_join and not ivr["menus"]:
            expected.append({"ivr_id": ivr["id"]})
        for m, menu in enumerate(ivr["menus"]):
            context = {"ivr_id": ivr["id"], "menu_id": menu["id"], "m": m}
            routes = [
                (r, to) for r, to in enumerate(menu["routes"]) if to is not None or not skips_nulls
            ]
            for r, route in routes:
                expected.append(
                    (route if isinstance(route, dict) else {"to": route}) | context | {"r": r}
                )
            if is_left_join and not routes:
                expected.append(context)
    join = {"on_no_records": "emit_parent_fields" if is_left_join else "skip"}
    inner = {"item_index_field": "r", "item_value_field": "to", "skip_null_items": skips_nulls}
    assert (
        extract(nested({"item_index_field": "m"} | join, inner | join), {"ivrs": ivrs}) == expected
    )


@given(
    st.dictionaries(st.text("2a*[", min_size=1, max_size=3), ROUTES | st.lists(ROUTES, max_size=2))
)
def test_keyed_items_equal_a_loop_over_the_keys(by_day):
    expected = [
        item | {"day": day}
        for day, value in by_day.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    assert (
        extract(at(expand=expander("days", "*", item_key_field="day")), {"days": by_day})
        == expected
    )


@given(trees(ROUTES, least=1))
def test_nested_expanders_equal_json_normalize(ivrs):
    pandas = pytest.importorskip("pandas")
    frame = pandas.json_normalize(ivrs, ["menus", "routes"], meta=["id", ["menus", "id"]])
    expected = frame.rename(columns={"id": "ivr_id", "menus.id": "menu_id"}).to_dict("records")
    assert extract(nested(), {"ivrs": ivrs}) == expected


@st.composite
def records(draw):
    names = draw(
        st.lists(st.text("ab1*", max_size=3), min_size=1, max_size=4, unique=True).filter(any)
    )
    cells = SCALARS | st.lists(SCALARS, max_size=2) | ROUTES
    return names, draw(st.lists(st.fixed_dictionaries(dict.fromkeys(names, cells)), max_size=4))


def without_trailing_nulls(cells):
    return without_trailing_nulls(cells[:-1]) if cells and cells[-1] is None else cells


@given(records())
def test_a_table_by_rows_gives_its_records_back(table):
    names, expected = table
    rows = [without_trailing_nulls([record[name] for name in names]) for record in expected]
    assert extract({"type": "TableExtractor"}, [names, *rows]) == expected

    wrapped = [{"cells": [{} if c is None else {"v": c} for c in row]} for row in rows]
    columns = {"column_names_path": ["head", "*", "name"], "values_path": ["cells", "*", "v"]}
    definition = {"type": "TableExtractor", "rows_path": ["rows"], "table_columns": [columns]}
    assert extract(definition, {"head": [{"name": n} for n in names], "rows": wrapped}) == expected


@given(records())
def test_a_table_by_columns_gives_its_records_back(table):
    names, expected = table
    columns = {name: [record[name] for record in expected] for name in names}
    definition = {"type": "TableExtractor", "table_layout": "columns"}
    assert extract(definition, columns) == expected

    first, *rest = columns.values()
    body = {"names": names, "series": [first, *map(without_trailing_nulls, rest)]}
    named = [{"column_names_path": ["names"], "values_path": ["series"]}]
    assert extract(definition | {"table_columns": named}, body) == expected
