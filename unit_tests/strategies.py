"""Random documents and definitions, over few enough keys that paths often match."""

import operator

from hypothesis import strategies as st

from unit_tests.helpers import at, combined, expander

KEYS = st.sampled_from(["a", "b", "c"])
SCALARS = st.none() | st.booleans() | st.integers(-1, 3) | st.sampled_from(["", "x", 1.5])


def _value(random, depth):
    kind = random.random()
    if depth == 0 or kind < 0.15:
        return random.choice([None, True, 0, 7, "", "x", 1.5, [], {}])
    if kind < 0.55:
        return [_value(random, depth - 1) for _ in range(random.randint(1, 3))]
    return {key: _value(random, depth - 1) for key in "abc" if random.random() < 0.8}


def _regular(random, depth):
    """Objects that hold lists of objects, as most APIs send, with some of anything mixed in."""
    if random.random() < 0.12 or depth == 0:
        return _value(random, 2)
    lists = {k: [_regular(random, depth - 1) for _ in range(random.randint(0, 2))] for k in "ab"}
    return {**lists, "c": _value(random, 2)}


documents = st.builds(
    lambda random, is_regular: _regular(random, 3) if is_regular else _value(random, 4),
    st.randoms(use_true_random=True),
    st.sampled_from([True, True, False]),
)


def paths(*more, min_size=0):
    segments = st.one_of(KEYS, KEYS, KEYS, st.sampled_from(["*", "0", "-1", *more]))
    usual = st.sampled_from([["a"], ["b"]])
    return st.one_of(usual, st.lists(segments, min_size=min_size, max_size=3))


_place = st.lists(KEYS, min_size=1, max_size=2)


def parent_fields(targets):
    one = st.fixed_dictionaries(
        {"type": st.just("ParentFieldPath"), "parent_path": _place, "record_path": targets}
    )
    return st.lists(one, max_size=2)


def _options(**optional):
    return st.fixed_dictionaries({}, optional=optional)


stock_expanders = st.builds(
    lambda path, options: expander(*path, **options),
    paths("[ab]"),
    _options(
        remain_original_record=st.booleans(),
        merge_parent=st.booleans(),
        on_no_records=st.sampled_from(["skip", "emit_parent"]),
        parent_fields=parent_fields(st.sampled_from([["p"], ["q"], ["a"], ["n", "p"], ["n", "q"]])),
    ),
)


def expanders(level=0):
    """With every option of ours. Each level writes fields of its own."""
    inner = {"record_expander": expanders(level + 1)} if level < 2 else {}
    original = {"remain_original_record": st.booleans()} if level == 1 or level == 0 else {}

    def make(path, options):
        if "*" not in path:
            options.pop("item_key_field", None)
        if options.get("record_expander", {}).get("remain_original_record"):
            options.pop("remain_original_record", None)
        return expander(*path, **options)

    return st.builds(
        make,
        paths("**", "[ab]"),
        _options(
            merge_parent=st.booleans(),
            on_no_records=st.sampled_from(["skip", "emit_parent", "emit_parent_fields"]),
            on_non_list=st.sampled_from(["skip", "single_item"]),
            parent_fields=parent_fields(st.sampled_from([[f"p{level}"], [f"n{level}", "p"]])),
            item_key_field=st.just(f"key{level}"),
            item_index_field=st.just(f"index{level}"),
            item_value_field=st.just("item"),
            skip_null_items=st.booleans(),
            each_match_is_item=st.booleans(),
            **original,
            **inner,
        ),
    )


def dpath_extractors(some_paths, some_expanders):
    return st.builds(
        lambda path, expand: at(*path, expand=expand), some_paths, st.none() | some_expanders
    )


_columns = st.builds(
    lambda naming, options: naming | options,
    st.one_of(
        st.fixed_dictionaries({"column_names_path": paths()}),
        st.fixed_dictionaries({"column_name": st.uuids().map(str)}),
        st.fixed_dictionaries(
            {"column_names": st.lists(st.uuids().map(str), min_size=3, max_size=3)}
        ),
    ),
    _options(values_path=paths(), record_path=st.sampled_from([["n"], ["n", "m"], ["x"], ["0"]])),
)
tables = st.builds(
    lambda layout, options: {"type": "TableExtractor", **layout, **options},
    st.just({"table_layout": "columns"}) | _options(rows_path=paths("**")),
    _options(
        field_path=paths("**"),
        table_columns=st.lists(_columns, min_size=1, max_size=2),
        parent_fields=parent_fields(st.sampled_from([["p"], ["x", "p"]])),
    ),
)


def combinations(leaves, **options):
    def combining(branches):
        return st.builds(
            lambda some, chosen: combined(*some, **chosen),
            st.lists(branches, min_size=1, max_size=3),
            _options(skip_empty_records=st.booleans(), **options),
        )

    return st.one_of(leaves, combining(leaves), combining(leaves | combining(leaves)))


_any_dpath = dpath_extractors(paths("**", "[ab]"), expanders())
trees = st.fixed_dictionaries(
    {"type": st.just("TreeExtractor"), "field_path": paths("**"), "children_path": _place},
    optional={"parent_fields": parent_fields(st.just(["p"])), "depth_field": st.just("depth")},
)
_lookups = st.fixed_dictionaries(
    {"lookup_path": st.lists(KEYS, max_size=1), "reference_path": paths("**")},
    optional={
        "lookup_key_paths": st.lists(_place, min_size=1, max_size=2),
        "lookup_value_path": _place,
        "record_path": _place,
    },
)
_moves = st.fixed_dictionaries(
    {"source_path": paths("**"), "record_path": st.lists(KEYS, max_size=2)},
    optional={"keep_source": st.booleans()},
)
_STAGES = {"lookups": st.lists(_lookups, max_size=2), "field_moves": st.lists(_moves, max_size=2)}
_leaves = st.builds(
    operator.or_,
    st.one_of(_any_dpath, _any_dpath, tables, trees),
    st.just({}) | _options(**_STAGES),
)
_collections = st.fixed_dictionaries(
    {"type": st.just("CollectedExtractor"), "extractor": _leaves, "record_path": _place},
    optional={"collect_key_path": _place},
)
extractors = combinations(
    st.one_of(_leaves, _leaves, _leaves, _collections),
    **_STAGES,
    mode=st.sampled_from(["union", "first_match", "first_present"]),
    branch_field=st.just("branch"),
)
