"""Tables whose paths miss, and tables that come as lines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airbyte_cdk_ext import testing
from airbyte_cdk_ext.runtime.paths.path import compile_path, overlaps_a_later_group
from unit_tests import strategies
from unit_tests.helpers import (
    build,
    containers_in,
    copies,
    failure_of,
    on_the_newest_cdk,
    read,
    simple,
)

ROWS = {"head": ["a"], "rows": [{"cells": [1]}, {"cells": [2]}]}


def table(*columns, **fields):
    return {"type": "TableExtractor", "table_columns": list(columns), **fields}


@pytest.mark.parametrize(
    ("names", "values", "records", "said"),
    [
        ("haed", "cells", [], 'column_names_path [haed] stopped at "haed"'),
        ("haed", "cels", [], 'column_names_path [haed] stopped at "haed"'),
        ("head", "cels", [{"a": None}] * 2, 'values_path [cels] stopped at "cels"'),
    ],
)
def test_a_mistyped_path_is_a_miss(names, values, records, said):
    extractor = table({"column_names_path": [names], "values_path": [values]}, rows_path=["rows"])
    got = read(simple(extractor | {"on_missing_path": "warn"}), [ROWS])
    assert (got.records, [said in warning for warning in got.warnings]) == (records, [True])
    with pytest.raises(testing.StreamFailed, match="lacks the path"):
        read(simple(extractor), [ROWS])


@pytest.mark.parametrize(
    ("path", "rows"),
    [(["x"], [{"y": 1}, {"x": 1}]), (["x"], []), ([2], [[1], [2]]), (["x"], [{"x": None}])],
)
def test_a_sparse_column_or_a_short_row_is_no_miss(path, rows):
    extractor = table({"column_name": "a", "values_path": path}, rows_path=["rows"])
    assert read(simple(extractor), [{"rows": rows}]).warnings == []


def test_one_mistyped_column_of_several_is_a_miss_in_the_columns_layout():
    columns = [{"column_name": name, "values_path": [name]} for name in ("day", "cuont")]
    whole = simple(table(*columns, table_layout="columns"))
    assert 'Did you mean "count"?' in failure_of(whole, [{"day": [1], "count": [2]}])


def test_rows_that_are_lines_get_parent_fields_as_those_of_an_array_do():
    fields = [{"parent_path": [0, 0], "record_path": ["first"]}, *copies(none="absent")]
    extractor = {"type": "TableExtractor", "parent_fields": fields}
    from_lines = testing.extract(extractor, '["a"]\n[1]\n', decoder={"type": "JsonlDecoder"})
    assert (
        from_lines
        == testing.extract(extractor, [["a"], [1]])
        == [{"a": 1, "first": "a", "none": None}]
    )


@pytest.mark.parametrize("template", ["{{{{ config.{} }}}}", "{{{{ config.{}.name }}}}"])
def test_two_templated_record_paths_differ_without_their_config(template):
    columns = [{"column_name": "n", "record_path": [template.format(key)]} for key in "ab"]
    assert len(build(table(*columns)).table_columns) == 2


@on_the_newest_cdk
@given(
    st.lists(st.lists(strategies.paths("**", "[ab]"), max_size=2), max_size=3), strategies.documents
)
def test_paths_said_not_to_overlap_share_no_container(groups, document):
    groups = [[compile_path(tuple(texts)) for texts in group] for group in groups]

    def reached(group):
        return {
            id(each) for path in group for m in path.find([document]) for each in containers_in(m)
        }

    for number, overlaps in enumerate(overlaps_a_later_group(groups)):
        later = [path for group in groups[number + 1 :] for path in group]
        assert overlaps or not reached(groups[number]) & reached(later)
