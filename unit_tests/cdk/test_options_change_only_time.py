"""Syncs with and without sharing and concurrent fetches, against a shop that keeps state."""

import copy
import threading

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from unit_tests.cdk.test_sharing_cursors import PAGING, cursor, together
from unit_tests.helpers import at, copies, expander, retriever, stream
from unit_tests.loopback import sync


class Shop:
    """Its clock ticks at each edit. Its lists are paged by a scroll, a session or a key."""

    def __init__(self, sizes, paging, edits):
        self.paging, self.edits, self.calls = paging, list(edits), 0
        self.clock, self.lock, self.open_lists = 100, threading.Lock(), []
        self.orders = [{"id": n, "lines": [], "at": 0} for n in range(len(sizes))]
        for order, size in zip(self.orders, sizes, strict=True):
            self.change(order, size)

    def change(self, order, new_lines):
        self.clock += 1
        numbers = range(len(order["lines"]) + new_lines)
        order["lines"] = [{"id": f"{order['id']}.{n}", "version": self.clock} for n in numbers]
        order["at"] = self.clock

    def edit(self, up_to_call):
        for edit in [each for each in self.edits if each[0] <= up_to_call]:
            self.edits.remove(edit)
            self.change(self.orders[edit[1] % len(self.orders)], edit[2])

    def __call__(self, call):
        with self.lock:
            self.calls += 1
            self.edit(self.calls)
            if call.path != "/items":
                lines = self.orders[int(call.path.rpartition("/")[2])]["lines"]
                return self.page(call, lines, "session")
            since = float(call.query["since"])
            found = sorted((o for o in self.orders if o["at"] >= since), key=lambda o: o["at"])
            cut = [o | {"lines": o["lines"][:1], "count": len(o["lines"])} for o in found]
            return self.page(call, cut, self.paging)

    def page(self, call, items, paging):
        token = call.query.get("cursor")
        if paging == "key":
            rest = [each for each in items if each["at"] > int(token or 0)]
            return {"data": rest[:2], "next": rest[1]["at"] if rest[2:] else None}
        if token is None:
            self.open_lists.append(copy.deepcopy(items))
            name = f"list{len(self.open_lists) - 1}"
        else:
            name = token if paging == "scroll" else call.headers["Cookie"].removeprefix("list=")
        rest = self.open_lists[int(name.removeprefix("list"))]
        page, rest[:] = rest[:2], rest[2:]
        if paging == "scroll":
            return {"data": page, "next": name if rest else None}
        return Reply(
            {"data": page, "next": "more" if rest else None}, {"Set-Cookie": f"list={name}"}
        )


def connector(shares, at_once, threads):
    def sharing(its_retriever):
        its_retriever["requester"]["share_responses"] = shares
        return its_retriever

    fetcher = retriever(at("data"), "/lines/{{ stream_slice.parent_record.id }}", PAGING)
    lines = expander(
        "lines",
        parent_fields=copies(at="at"),
        truncation_total_path=["count"],
        truncated_list_retriever=sharing(fetcher),
        max_concurrent_fetches=at_once,
    )
    streams = (
        stream(sharing(retriever(each, pagination=PAGING)), name, incremental_sync=cursor())
        for name, each in (
            ("orders", at("data")),
            ("lines", at("data", expand=lines)),
            ("lines_again", at("data", expand=lines)),
        )
    )
    return together(*streams, threads=threads)


def tables_after_two_syncs(shop, whole):
    first, _ = sync(whole, shop)
    shop.edit(float("inf"))
    second, _ = sync(whole, shop, states=first.states)
    assert (first.errors, second.errors, first.warnings + second.warnings) == ({}, {}, [])
    return {
        name: {
            record["id"]: record.get("version", record["at"])
            for record in first.records.get(name, []) + second.records.get(name, [])
        }
        for name in ("orders", "lines", "lines_again")
    }


# Each example is four syncs. The search profile runs a fiftieth of its examples here too.
@settings(max_examples=max(8, settings().max_examples // 50), phases=[Phase.generate])
@given(
    sizes=st.lists(st.integers(0, 5), min_size=3, max_size=7),
    paging=st.sampled_from(["scroll", "session", "key"]),
    edits=st.lists(
        st.tuples(st.integers(2, 9), st.integers(0, 6), st.integers(0, 2)), min_size=1, max_size=4
    ),
    options=st.sampled_from([(True, 1), (False, 4), (True, 4)]),
    threads=st.sampled_from([1, 2, 6]),
)
def test_the_same_rows_arrive(sizes, paging, edits, options, threads):
    for shares, at_once in ((False, 1), options):
        shop = Shop(sizes, paging, edits)
        tables = tables_after_two_syncs(shop, connector(shares, at_once, threads))
        lines = {line["id"]: line["version"] for order in shop.orders for line in order["lines"]}
        orders = {order["id"]: order["at"] for order in shop.orders}
        assert tables == {"orders": orders, "lines": lines, "lines_again": lines}
