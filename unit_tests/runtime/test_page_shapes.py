"""Whatever shape a correct API gives its pages: every record exactly once, or a warning."""

import gzip
from itertools import pairwise

import jinja2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from airbyte_cdk_ext.cdk.page_parts import parts_read
from unit_tests.helpers import (
    at,
    combined,
    containers_in,
    expander,
    families,
    ids,
    paged,
    query,
    read,
    read_retriever,
    retriever,
    simple,
)

KIDS = expander("kids")
STRATEGIES = st.sampled_from(["OffsetIncrement", "PageIncrement"])


def by_id(page):
    return {f"k{parent['id']}": parent["kids"] for parent in page}


def split(page):
    return {"a": [p for p in page if p["id"] % 2], "b": [p for p in page if not p["id"] % 2]}


def edges(page):
    """An edge holds its parent's first child, if there is one."""
    return {"data": [{"node": p["kids"][0]} if p["kids"] else {"error": 1} for p in page]}


# For each shape: the extractor, and the body for a page of parents.
SHAPES = {
    "edges": (at("data", "*", "node"), edges),
    "top-level array": (at("kids"), list),
    "top-level array, expanded": (at(expand=KIDS), list),
    "top-level array of lists": (at(), lambda page: [parent["kids"] for parent in page]),
    "map of lists": (at("data", "*", "*"), lambda page: {"data": by_id(page)}),
    "map of lists, expanded": (
        at(expand=expander("data", "*")),
        lambda page: {"data": by_id(page)},
    ),
    "wildcard in an expander": (
        at(expand=expander("data", "*", "kids")),
        lambda page: {"data": page},
    ),
    "mistyped page_items_path": (
        at("data", expand=KIDS, page_items_path=["date"]),
        lambda page: {"data": page},
    ),
    "union": (combined(at("a", expand=KIDS), at("b", expand=KIDS)), split),
    "losing branch": (
        combined(at("data", expand=KIDS), at("other"), mode="first_match"),
        lambda page: {"data": page, "other": [{"id": "filler"}] if page else []},
    ),
}


@given(
    st.sampled_from(sorted(SHAPES)),
    st.lists(st.integers(0, 3), max_size=9),
    STRATEGIES,
    st.integers(1, 4),
    st.booleans(),
)
def test_every_record_comes_once_or_there_is_a_warning(shape, children, strategy, size, says_size):
    extractor, wrap = SHAPES[shape]
    most = 1 if shape == "edges" else 3
    parents = [
        {"id": p, "kids": [{"id": f"{p}.{c}"} for c in range(min(count, most))]}
        for p, count in enumerate(children)
    ]
    strategy = "PageIncrement" if shape == "union" else strategy
    pagination = {"type": strategy, **({"page_size": size} if says_size else {})}
    lenient = retriever(extractor | {"on_unread_pages": "warn"}, pagination=pagination)
    got = read_retriever(lenient, paged(parents, size, wrap))

    found = sorted(each for each in ids(got.records) if each != "filler")
    is_whole = found == sorted(kid["id"] for parent in parents for kid in parent["kids"])
    if says_size and size > 1:
        # Two equal pages without a record cannot be told from an API that repeats its envelopes.
        pages = [wrap(parents[n : n + size]) for n in range(0, len(parents), size)]
        assert is_whole or any(a == b for a, b in pairwise(pages))
    else:
        assert is_whole or any("page_items_path" in each for each in got.warnings)


def warnings_of(extractor, pages, size=2, **fields):
    pagination = {"type": "OffsetIncrement", "page_size": size}
    return read_retriever(retriever(extractor, pagination=pagination, **fields), pages).warnings


@pytest.mark.parametrize("shape", ["edges", "top-level array", "top-level array, expanded"])
def test_a_shape_that_can_be_inferred_gives_no_warning(shape):
    extractor, wrap = SHAPES[shape]
    assert warnings_of(extractor, paged(families(5, 3), 2, wrap)) == []


def test_page_items_path_on_a_lone_object_warns():
    extractor = at("data", "items", page_items_path=["data"], on_unread_pages="warn")
    (warning,) = warnings_of(extractor, [{"data": {"items": families(2, 0)}}])
    assert "page_items_path [data] found one object on a page of 2 records" in warning


def test_page_items_path_on_an_only_xml_parent_does_not():
    extractor = at("r", "p", expand=expander("k"), page_items_path=["r", "p"])
    body = "<r><p><k><id>1</id></k><k><id>2</id></k></p></r>"
    assert warnings_of(extractor, [body], decoder={"type": "XmlDecoder"}) == []


def test_page_items_path_may_be_absent_after_the_last_page():
    extractor = at("boards", "*", "items", "*", page_items_path=["boards", 0, "items"])
    pages = [
        {"boards": [{"items": families(2, 0)}, {"items": []}]},
        {"boards": [{"a": 1}, {"items": []}]},
    ]
    assert warnings_of(extractor, pages) == []


def cursor_read(pages, cursor_value="{{ response.next }}", **fields):
    pagination = {"type": "CursorPagination", "cursor_value": cursor_value}
    return read_retriever(retriever(at("data"), pagination=pagination, **fields), pages)


@pytest.mark.parametrize(
    "token", ["1712.500", "1e5", "3,4", "1_000", "0x10", "+7", "00", " 12", "(1,)"]
)
def test_a_token_is_sent_as_it_came(token):
    got = cursor_read([{"data": [], "next": token}, {"data": []}])
    assert query(got.requests[1]) == {"cursor": token}


def test_a_token_inside_a_url_is_sent_as_it_came():
    template = "{{ response.get('url', '') | regex_search('after=(.*)') }}"
    got = cursor_read([{"data": [], "url": "/x?after=1.50"}, {"data": []}], template)
    assert query(got.requests[1]) == {"cursor": "1.50"}


@pytest.mark.parametrize(
    ("template", "sent"),
    [("{{ response.a }}", 12), (" {{ response.a }} ", 12), ("{{ response.a }},3", [12, 3])],
)
def test_any_other_token_is_stocks(template, sent):
    pagination = {
        "type": "CursorPagination",
        "cursor_value": template,
        "stop_condition": "{{ not response.a }}",
    }
    its_retriever = retriever(at("data"), pagination=pagination)
    its_retriever["requester"]["http_method"] = "POST"
    its_retriever["paginator"]["page_token_option"]["inject_into"] = "body_json"
    got = read_retriever(its_retriever, [{"data": [], "a": "12"}, {"data": []}])
    assert got.requests[1].json() == {"cursor": sent}


def test_a_repeated_token_ends_a_streamed_slice_too():
    page = Reply(gzip.compress(b'{"data": [{"id": 1}]}'), {"next": "a"})
    decoder = {"type": "GzipDecoder", "decoder": {"type": "JsonDecoder"}}
    first = Reply(gzip.compress(b'{"data": [{"id": 0}]}'), {"next": "b"})
    got = cursor_read([first, *[page] * 5], "{{ headers.next }}", decoder=decoder)
    assert (ids(got.records), len(got.requests)) == ([0, 1], 3)


def test_slices_with_equal_pages_do_not_end_one_another():
    router = {"type": "ListPartitionRouter", "cursor_field": "p", "values": list("abcdef")}
    pagination = {"type": "CursorPagination", "cursor_value": "{{ response.next }}"}
    whole = simple(at("data"), pagination=pagination, partition_router=router)
    got = read(whole, lambda r: {"data": [{"id": 1}], "next": None if query(r) else "t"})
    assert (len(got.records), got.warnings) == (12, [])


READS = [
    "response.next",
    "response['data'][-1]['id']",
    "response.get('data', [{}])[0].get('kids', response.next)",
    "response.data | length",
    "(response.data | last).kids",
    "not response.data[0].kids",
    "response.items() | list",
    "response['values']() | list",
    "response",
]


@given(st.lists(st.sampled_from(READS), min_size=1, max_size=3), st.integers(1, 300))
def test_what_is_set_aside_for_the_paginator_is_the_page_as_it_was_sent(reads, parents):
    templates = tuple(f"{{{{ {each} }}}}" for each in reads)
    page = {"data": families(parents, 1), "next": {"token": "t"}}
    expected = [jinja2.Template(text).render(response=page) for text in templates]
    kept = parts_read(templates, page)
    for container in containers_in(page):
        container.clear()
    if kept is None:
        assert not set(reads) <= set(READS[:4])
    else:
        assert [jinja2.Template(text).render(response=kept) for text in templates] == expected
