"""A correct paged API is read to its end, and each child comes exactly once."""

import contextvars
import gc
import logging
import math
import weakref
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airbyte_cdk_ext import testing
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.offline import as_bytes, page_through, response_of
from airbyte_cdk_ext.runtime import counting_paging
from airbyte_cdk_ext.runtime.losses import open_slices
from unit_tests.helpers import (
    CDK,
    at,
    combined,
    copies,
    custom,
    expander,
    families,
    ids,
    manifest,
    paged,
    query,
    read,
    read_retriever,
    retriever,
    simple,
    stream,
)

STRATEGIES = st.sampled_from(["OffsetIncrement", "PageIncrement"])
FILTER = "{{ record['id'] % 3 != 0 }}"


@st.composite
def parents(draw):
    numbers = iter(range(1000))
    kids = st.lists(st.sampled_from([True, True, True, False]), max_size=4)
    shapes = draw(st.lists(st.one_of(kids, kids, kids, st.none()), max_size=9))
    return [
        None
        if shape is None
        else {"id": p, "kids": [{"id": next(numbers)} if k else None for k in shape]}
        for p, shape in enumerate(shapes)
    ]


@given(parents(), STRATEGIES, st.integers(1, 4), st.booleans(), st.booleans(), st.booleans())
def test_each_child_comes_once(family, strategy, size, pages_parents, filters, says_size):
    slots = [kid for parent in family if parent for kid in parent["kids"]]
    if pages_parents:
        items, items_path, api = family, ["data"], paged(family, size)
    else:
        items, items_path = slots, ["data", "*", "kids", "*"]
        api = paged(slots, size, lambda page: {"data": [{"kids": page}]})
    pagination = {"type": strategy, **({"page_size": size} if says_size else {})}
    extractor = at("data", expand=expander("kids"))
    if size == 1 or not says_size:
        unaided = read_retriever(
            retriever(extractor, pagination=pagination), lambda _: {"data": []}
        )
        assert ["page_items_path" in warning for warning in unaided.warnings] == [True]
        extractor["page_items_path"] = items_path

    got = read_retriever(
        retriever(extractor, pagination=pagination, record_filter=FILTER if filters else None), api
    )

    assert got.records == [kid for kid in slots if kid and (kid["id"] % 3 or not filters)]
    assert len(got.requests) <= math.ceil(len(items) / size) + 1
    assert all("null" in warning for warning in got.warnings)


@given(st.lists(st.sampled_from([None, {}, {"id": 1}, {"id": [2]}, [["id", 3]]]), max_size=5))
def test_a_selector_without_steps_equals_one_with_an_idle_step(items):
    def read_with(record_filter):
        got = read_retriever(retriever(at("data"), record_filter=record_filter), [{"data": items}])
        return got.records, got.warnings

    assert read_with(None) == read_with("{{ true }}")


@pytest.mark.parametrize("name", ["OwnOffsetIncrement", "OwnPageIncrement"])
class TestAUsersSubclassOfAStockStrategy:
    def test_sees_the_expanded_children_as_on_stock(self, name):
        strategy = custom("PaginationStrategy", name, page_size=2)
        whole = simple(at("data", expand=expander("kids")), pagination=strategy)
        pages = [{"data": families(1, 3)}, {"data": [{"kids": [{"id": "last"}]}, {"kids": []}]}]
        got = read(whole, pages)
        assert ids(got.records) == ["0.0", "0.1", "0.2", "last"]
        assert query(got.requests[1]) in ({"offset": "3"}, {"page": "1"})
        if CDK >= (7, 39):
            on_stock = read(whole, pages, versions.StockSource)
            assert [r.url for r in on_stock.requests] == [r.url for r in got.requests]

    def test_counts_dropped_records(self, name):
        extractor = combined(at("data"), mode="first_match", skip_empty_records=True)
        whole = simple(extractor, pagination=custom("PaginationStrategy", name, page_size=2))
        assert ids(read(whole, paged([{"id": 1}, None, {"id": 2}], 2)).records) == [1, 2]


def test_an_empty_record_does_not_end_the_sync():
    items = [{"id": 1}, {}, {"id": 2}]
    assert read(simple(at("data")), [{"data": items}]).records == items


@pytest.mark.parametrize(
    ("extractor", "transformations"),
    [
        (at("data"), [{"type": "RemoveFields", "field_pointers": [["kids"]]}]),
        (at("data", expand=expander("kids", parent_fields=copies(id="id"))), []),
    ],
)
def test_the_cursor_reads_the_page_as_it_was_sent(extractor, transformations):
    cursor = "{{ response['data'][-1]['kids'][-1]['id'] if response['data'] else '' }}"
    its_retriever = retriever(
        extractor, pagination={"type": "CursorPagination", "cursor_value": cursor}
    )
    pages = [{"data": [{"id": 1, "kids": [{"id": "kid"}]}]}, {"data": []}]
    got = read(manifest(stream(its_retriever, transformations=transformations)), pages)
    assert query(got.requests[1]) == {"cursor": "kid"}


def test_a_page_cut_short_holds_the_state_back_and_a_second_run_gets_the_rest():
    days = [{"kids": [{"id": day, "at": f"2024-01-0{day}"}]} for day in range(1, 6)]
    cursor = {
        "type": "DatetimeBasedCursor",
        "cursor_field": "at",
        "datetime_format": "%Y-%m-%d",
        "start_datetime": "2024-01-01",
        "end_datetime": "2024-01-06",
        "step": "P1D",
        "cursor_granularity": "P1D",
    }
    path = "/days/{{ stream_interval.start_time[-1] }}"
    its_retriever = retriever(at("data", expand=expander("kids")), path)
    whole = manifest(stream(its_retriever, incremental_sync=cursor))

    def api(cut_day):
        def answer(request):
            day = int(request.path[-1])
            body = as_bytes({"data": days[day - 1 : day]})
            return body[:-9] if day == cut_day else body

        return answer

    with pytest.raises(testing.StreamFailed, match="cut short") as failure:
        testing.read_stream(whole, "items", api(cut_day=3))
    first = failure.value.read
    assert failure.value.failure_type.value == "transient_error"
    assert first.state["at"] < "2024-01-03"

    second = testing.read_stream(whole, "items", api(cut_day=None), state=first.state)
    assert {3, 4, 5} <= set(ids(second.records))
    assert set(ids(first.records + second.records)) == {1, 2, 3, 4, 5}
    assert second.state == {"at": "2024-01-05"}


def test_eight_threads_give_the_records_of_one_and_each_warning_once(caplog):
    caplog.set_level(logging.WARNING)
    shops = [f"shop{n}" for n in range(24)]
    router = {"type": "ListPartitionRouter", "cursor_field": "shop", "values": shops}
    its_retriever = retriever(
        at(
            "data",
            expand=expander("kids", parent_fields=copies(shop="shop")),
            on_missing_path="warn",
        ),
        "/{{ stream_partition.shop }}",
        {"type": "OffsetIncrement", "page_size": 2},
        partition_router=router,
    )

    def api(request):
        number = int(request.path.removeprefix("/shop"))
        if number % 6 == 0:
            return {"nothing": "here"}
        items = [parent | {"shop": number} for parent in families(number % 7, 3)]
        return paged([*items, {"kids": "none"}, {"kids": [None]}, None], 2)(request)

    def sync(threads):
        level = {"type": "ConcurrencyLevel", "default_concurrency": threads}
        got = read(manifest(stream(its_retriever), concurrency_level=level), api)
        return sorted(got.records, key=str), sorted(got.warnings)

    records, warnings = sync(8)
    assert (records, warnings) == sync(1)
    assert len(records) == sum(3 * (n % 7) + 1 for n in range(24) if n % 6)
    kinds = ("lacks the path", "A null from", "on_non_list")
    assert len(warnings) == 3
    assert all(any(kind in warning for warning in warnings) for kind in kinds)


@pytest.mark.parametrize("strategy", ["OffsetIncrement", "PageIncrement"])
def test_a_new_read_cannot_inherit_the_state_of_one_that_was_left_early(strategy):
    """The state is found by an object's id, which Python gives to a new object once it is free."""
    paginators = []

    def send(request):
        if "=" in request.url:
            kinds = (counting_paging.OffsetIncrement, counting_paging.PageIncrement)
            in_use = (each for each in gc.get_objects() if id(each) in open_slices())
            paginators.extend(weakref.ref(each) for each in in_use if isinstance(each, kinds))
            raise InterruptedError
        return response_of(b'{"data": [{"id": 1}]}')

    def read_one_page():
        with suppress(InterruptedError):
            page_through(retriever(at("data"), pagination={"type": strategy}), {}, {}, send)
        gc.collect()
        return [id(each()) in open_slices() for each in paginators]

    assert contextvars.Context().run(read_one_page) == [True]


def test_under_a_cursor_a_pages_records_are_freed_before_the_next_page_is_read():
    bodies = [{"data": [{"on_page": n}, {}], "next": f"t{n}" if n < 3 else None} for n in (1, 2, 3)]
    bodies, alive = list(map(as_bytes, bodies)), []

    def send(request):
        gc.collect()
        lists = (each for each in gc.get_objects() if type(each) is list and len(each) == 2)
        alive.extend(a["on_page"] for a, _ in lists if type(a) is dict and "on_page" in a)
        return response_of(bodies.pop(0))

    cursor = {"type": "CursorPagination", "cursor_value": "{{ response['next'] }}"}
    page_through(retriever(at("data"), pagination=cursor), {}, {}, send)
    assert (bodies, alive) == ([], [])
