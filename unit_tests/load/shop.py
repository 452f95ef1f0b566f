"""An API of orders with nested lines, its manifest, and the database that it is loaded into."""

import json
import time
from pathlib import Path

import duckdb

from unit_tests.commands import fork
from unit_tests.helpers import at, copies, expander, manifest, retriever, stream

PAGE = 4
SINCE = {"type": "RequestOption", "inject_into": "request_parameter", "field_name": "since"}
COPIES = copies(order_id="id", order_at="at")


def moment(minute):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_700_000_000 + 60 * minute))


def table(name, extractor, key=None, cursor=None, schema=None, timing=None, steps=None, **fields):
    pages = {"type": "OffsetIncrement", "page_size": PAGE}
    its_retriever = retriever(extractor | {"page_items_path": ["data"]}, pagination=pages, **fields)
    loader = {
        "type": "InlineSchemaLoader",
        "schema": {"type": "object", "properties": schema or {}},
    }
    more = {"primary_key": key, "transformations": steps, "schema_loader": loader}
    if cursor:
        more["incremental_sync"] = {
            "type": "DatetimeBasedCursor",
            "cursor_field": cursor,
            "datetime_format": "%Y-%m-%dT%H:%M:%SZ",
            "start_datetime": moment(0),
            "start_time_option": SINCE,
            **(timing or {}),
        }
    return stream(its_retriever, name, **{k: v for k, v in more.items() if v})


def orders(key=("id",), cursor="at", **options):
    return table("orders", at("data"), key and list(key), cursor, **options)


def lines(path=("lines",), expansion=None, **options):
    extractor = at("data", expand=expander(*path, parent_fields=COPIES, **expansion or {}))
    return table("lines", extractor, ["order_id", "sku"], "order_at", **options)


def skus(text):
    return [{"sku": each} for each in text]


class Shop:
    def __init__(self):
        self.orders = {n: {"id": n, "at": moment(n), "lines": skus("ab")} for n in range(6)}
        self.clock, self.server, self.before_answer = 100, None, lambda call: None
        self.streams, self.top = [orders(), lines()], {}

    def answer(self, call):
        if (reply := self.before_answer(call)) is not None:
            return reply
        since, until = call.query.get("since", ""), call.query.get("until", "9")
        found = [each for each in self.orders.values() if since <= each["at"] <= until]
        return {"data": found[int(call.query.get("offset", 0)) :][:PAGE]}

    def edit(self, number, **fields):
        self.clock += 1
        before = self.orders.get(number, {"id": number, "lines": []})
        self.orders[number] = before | {"at": moment(self.clock)} | fields

    def command(self, *flags):
        text = json.dumps(manifest(*self.streams, **self.top))
        Path("m.json").write_text(text.replace("https://api.test", self.server.url))
        return ["load", "--manifest-path", "m.json", "--to", "shop.duckdb", *flags]

    def load(self, *flags, status=0):
        """What it says, on one line."""
        outcome = fork(*self.command(*flags))
        assert (outcome.status, outcome.out) == (status, ""), outcome.err
        return " ".join(outcome.err.split())

    def ask(self, query):
        with duckdb.connect("shop.duckdb") as connection:
            return connection.execute("SET TimeZone = 'UTC'").execute(query).fetchall()

    def skus_of(self, number):
        rows = self.ask(f"SELECT sku FROM lines WHERE order_id = {number} ORDER BY sku")
        return "".join(sku for (sku,) in rows)

    def column(self, name):
        """Its type, and its values as text."""
        query = f'SELECT typeof("{name}"), "{name}"::VARCHAR FROM orders ORDER BY id'
        rows = self.ask(query)
        return rows[0][0], [value for _, value in rows if value is not None]

    def assert_whole(self):
        wanted = sorted((n, each["at"]) for n, each in self.orders.items())
        assert self.ask('SELECT id, "at" FROM orders ORDER BY id') == wanted
        items = [(n, line["sku"]) for n, each in self.orders.items() for line in each["lines"]]
        assert sorted(self.ask("SELECT order_id, sku FROM lines")) == sorted(items)
