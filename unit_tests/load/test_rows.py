"""After a load that exits 0, each table holds the rows that the API holds."""

import pytest

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from unit_tests.helpers import at, child_of, copies, expander, retriever
from unit_tests.load.shop import COPIES, SINCE, lines, moment, orders, skus, table

FORBIDDEN = Reply({}, status=403)


@pytest.mark.parametrize("stock_steps", ["", "true"])
def test_a_second_load_merges_and_says_what_it_did(shop, stock_steps, monkeypatch):
    monkeypatch.setenv("AIRBYTE_CDK_EXT_STOCK_STEPS", stock_steps)
    assert shop.load() == "Table Added Changed Removed In all orders 6 0 0 6 lines 12 0 0 12"
    shop.edit(1, lines=skus("bc"))
    shop.edit(9)
    shop.server.calls.clear()
    assert shop.load().endswith("orders 1 1 0 7 lines 1 1 1 12")
    assert {call.query["since"] for call in shop.server.calls} == {moment(5)}
    shop.assert_whole()


def test_a_stream_without_a_cursor_is_replaced_once_it_has_succeeded(shop):
    shop.streams = [orders(cursor=None)]
    shop.load()
    del shop.orders[0]
    shop.edit(1)
    shop.before_answer = lambda call: FORBIDDEN if "offset" in call.query else None
    assert 'error: Stream "orders"' in shop.load(status=1)
    assert shop.ask("SELECT count(*), min(id) FROM orders") == [(6, 0)]
    shop.before_answer = lambda call: None
    assert shop.load().endswith("orders 0 1 1 5")
    assert shop.ask("SELECT min(id) FROM orders") == [(1,)]


@pytest.mark.parametrize(("cursor", "kept"), [(None, ["new", "old"]), ("at", ["new"])])
def test_rows_with_one_key(shop, cursor, kept):
    shop.streams = [orders(cursor=cursor)]
    new, old = ({"id": 1, "at": moment(n), "v": v} for n, v in ((9, "new"), (2, "old")))
    shop.orders = dict(enumerate([new, new, {"id": 2, "at": moment(1)}]))
    assert "warning" not in shop.load()
    shop.orders[3] = old
    assert "share the primary key [id], for 1 value" in shop.load("--full-refresh")
    assert shop.ask("SELECT v FROM orders WHERE id = 1 ORDER BY v") == [(each,) for each in kept]


@pytest.mark.parametrize(
    ("form", "stored", "read", "wins"),
    [
        ("%Y-%m-%dT%H:%M:%S%z", "2024-01-01T10:00:00+0000", "2024-01-01T11:00:00+0200", "stored"),
        ("%d/%m/%Y", "02/01/2024", "01/02/2024", "read"),
        ("%d/%m/%Y", "01/02/2024", "02/01/2024", "stored"),
        ("%s", 1_700_000_009, 1_700_000_001, "stored"),
        ("%Y", "2062", "2024", "read"),
    ],
)
def test_the_newest_cursor_value_wins_unless_it_is_in_the_future(shop, form, stored, read, wins):
    timing = {"cursor_datetime_formats": [form, "%Y-%m-%dT%H:%M:%SZ"]}
    shop.streams = [orders(timing=timing)]
    for name, value in ("stored", stored), ("read", read):
        shop.before_answer = lambda call, row={"id": 1, "at": value, "v": name}: {"data": [row]}
        shop.load()
    assert shop.ask("SELECT v FROM orders") == [(wins,)]


def test_a_null_key_fails_its_stream_and_the_others_load(shop):
    shop.orders[2]["lines"] = [{"sku": None}]
    assert "[order_id, sku] is missing or null in 1 record" in shop.load(status=1)
    assert shop.ask("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'") == [
        ("orders",)
    ]


def test_a_stream_without_a_key_gets_only_the_rows_that_it_does_not_hold(shop):
    shop.streams = [orders(key=None)]
    shop.orders[6] = shop.orders[5]
    shop.load()
    shop.edit(1)
    assert shop.load().endswith("orders 1 0 0 8")


@pytest.mark.parametrize("flag", ["deleted", "_deleted", "is_deleted"])
def test_a_tombstone_removes_its_row_and_its_children(shop, flag):
    shop.load()
    shop.orders[1] = {"id": 1, "at": moment(50), flag: True}
    shop.edit(2, **{flag: True})
    shop.load()
    del shop.orders[1]
    shop.assert_whole()


def test_a_tombstone_that_a_transformation_marks_removes_the_children_in_a_later_load_too(shop):
    value = {"path": ["_ab_cdc_deleted_at"], "value": "{{ record.get('gone') }}"}
    shop.streams[0] = orders(steps=[{"type": "AddFields", "fields": [value]}])
    shop.load()
    shop.edit(1, gone=moment(50))
    shop.edit(2)
    shop.load("--stream", "orders")
    assert shop.skus_of(1) == "ab"
    shop.load()
    del shop.orders[1]
    shop.assert_whole()


@pytest.mark.parametrize(
    ("box", "options", "left"),
    [
        ({"l": skus("b")}, {}, "b"),
        ({"l": []}, {}, ""),
        ({}, {}, ""),
        ({"l": None}, {}, "ab"),
        (None, {}, "ab"),
        ({"l": [*skus("b"), None]}, {"skip_null_items": True}, "ab"),
        ({"l": skus("b"), "has_more": True}, {"on_truncation": "ignore"}, "ab"),
        ({"l": skus("c"), "cut": True}, {"truncation_indicator_path": ["box", "cut"]}, "abc"),
    ],
)
def test_a_parent_that_is_read_again_keeps_only_what_a_whole_list_holds(shop, box, options, left):
    shop.streams = [lines(("box", "l"), options)]
    for order in shop.orders.values():
        order["box"] = {"l": skus("ab")}
    shop.load()
    shop.edit(1, box=box)
    shop.edit(2, box={"l": skus("a")})
    shop.load()
    assert [shop.skus_of(n) for n in (1, 2, 3)] == [left, "a", "ab"]


@pytest.mark.parametrize(("fetched", "left"), [("bc", "bc"), ("b", "ab")])
def test_a_list_that_is_fetched_counts_only_when_the_fetch_is_whole(shop, fetched, left):
    fetch = {"truncation_total_path": ["n"], "truncated_list_retriever": retriever(at(), "/rest")}
    shop.streams = [lines(expansion=fetch | {"on_truncation": "warn", "max_concurrent_fetches": 2})]
    shop.load()
    shop.edit(1, lines=skus("b"), n=2)
    shop.before_answer = lambda call: skus(fetched) if call.path == "/rest" else None
    shop.load()
    assert shop.skus_of(1) == left


def test_a_page_with_errors_removes_nothing(shop):
    shop.streams = [lines()]
    shop.streams[0]["retriever"]["record_selector"]["extractor"]["on_reported_errors"] = "ignore"
    shop.load()
    shop.edit(1, lines=[])
    shop.before_answer = lambda call: {"data": [shop.orders[1]], "errors": ["lines failed"]}
    shop.load()
    assert shop.skus_of(1) == "ab"


def test_a_child_that_a_filter_hides_stays_and_a_removed_one_goes(shop):
    timing = {"is_client_side_incremental": True, "start_time_option": SINCE | {"field_name": "x"}}
    shop.streams[1] = lines(timing=timing)
    shop.load()
    shop.edit(1, lines=skus("b"))
    shop.load()
    shop.assert_whole()


def test_the_children_of_a_removed_child_go_too(shop):
    inner = expander("taxes", parent_fields=copies(sku="sku"))
    extractor = at("data", expand=expander("lines", parent_fields=COPIES, record_expander=inner))
    shop.streams = [table("lines", extractor, ["order_id", "sku", "tax"], "order_at")]
    shop.edit(1, lines=[{"sku": each, "taxes": [{"tax": 1}, {"tax": 2}]} for each in "abc"])
    shop.load()
    shop.edit(1, lines=[{"sku": "b", "taxes": None}, {"sku": "c", "taxes": [{"tax": 2}]}])
    shop.load()
    assert shop.skus_of(1) == "bbc"


@pytest.mark.parametrize("step", [1, -1])
def test_of_two_versions_of_a_parent_in_one_read_the_newer_has_the_say(shop, step):
    versions = [
        {"id": 1, "at": moment(n), "lines": skus(text)} for n, text in ((1, "ab"), (2, "bc"))
    ]
    shop.orders = dict(enumerate(versions[::step]))
    shop.load()
    assert shop.skus_of(1) == "bc"


def test_a_stream_that_fails_keeps_its_last_checkpoint_and_resumes_there(shop):
    until = {"end_time_option": SINCE | {"field_name": "until"}, "end_datetime": moment(20)}
    shop.streams = [orders(timing={"step": "PT10M", "cursor_granularity": "PT1S", **until})]
    shop.top = {"concurrency_level": {"type": "ConcurrencyLevel", "default_concurrency": 1}}
    shop.orders = {n: {"id": n, "at": moment(n)} for n in (1, 2, *range(11, 17))}
    shop.before_answer = lambda call: FORBIDDEN if "offset" in call.query else None
    shop.load(status=1)
    assert shop.ask("SELECT id FROM orders") == [(1,), (2,)]
    shop.before_answer = lambda call: None
    assert shop.load().endswith("orders 6 0 0 8")


def test_a_parent_stream_with_the_childs_name_gives_the_table_no_row(shop):
    shop.streams = [child_of(orders(cursor=None), "orders", at("data"))]
    shop.before_answer = lambda call: (
        None if call.path == "/items" else {"data": [{"of": call.path}]}
    )
    shop.load()
    assert sorted(shop.ask("FROM orders")) == [(f"/orders/{n}",) for n in range(6)]
