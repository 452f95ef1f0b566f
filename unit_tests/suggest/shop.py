"""One shop, served by the conventions of many APIs, and `suggest` at work on it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlencode

from airbyte_cdk.sources.declarative.parsers.manifest_reference_resolver import (
    ManifestReferenceResolver,
)

from airbyte_cdk_ext.cdk.mocked_sync import Reply, collecting_warnings
from unit_tests.commands import invoke
from unit_tests.helpers import load_yaml
from unit_tests.loopback import Sync, messages_of, note

SIZE = 3
SECRET = "s3cr3t-Zq81"


def order(number):
    """Each order numbers its lines from 1. Only a late order has a refund, and a coupon."""
    late = {"refunds": [{"id": 90, "sum": 2.5}], "coupon": "a"} if number == 7 else {"refunds": []}
    return {
        "id": 100 + number,
        "updated_at": f"2024-03-01T10:{number:02}:00Z",
        "lines": [{"id": line + 1, "sku": "a"} for line in range(number % 2 + 1)],
        **late,
    }


ORDERS = [order(number) for number in range(8)]
TABLES = [8, 12, 1]


def cut(start, orders=ORDERS):
    return orders[start : start + SIZE]


def goes_on(start, orders=ORDERS):
    return start + SIZE < len(orders)


def given(call, name, default=0):
    """A number from the query or the body. A token is the letter t and a number."""
    value = {**call.query, **(call.body or {})}.get(name)
    return default if value is None else int(str(value).removeprefix("t"))


def link_to(call, **query):
    return f"http://{call.headers['Host']}{call.path}?{urlencode(call.query | query)}"


def by_link_header(call, orders=ORDERS):
    start = given(call, "from")
    link = f'<{link_to(call, **{"from": start + SIZE})}>; rel="next"'
    return Reply(cut(start, orders), headers={"Link": link} if goes_on(start, orders) else {})


@dataclass
class Connector:
    said: str
    text: str
    config: dict

    @cached_property
    def manifest(self):
        return load_yaml(self.text)

    @cached_property
    def streams(self):
        return ManifestReferenceResolver().preprocess_manifest(load_yaml(self.text))["streams"]

    def sync(self, server, states=None, may_fail=False):
        got = Sync()
        server.calls.clear()
        with collecting_warnings(got.warnings), suppress(*[Exception] * may_fail):
            names = [each["name"] for each in self.streams]
            for message in messages_of(self.manifest, server, names, states, self.config):
                note(message, got)
        return got

    def tables(self, got):
        """For each stream, the rows that a destination keeps."""
        return [
            len(
                {repr([r[part] for part in each["primary_key"]]) for r in got.records[each["name"]]}
            )
            for each in self.streams
        ]


def run_suggest(server, *flags, path="/orders"):
    files = ("--output", "m.yaml", "--replace", "--config", "c.json")
    return invoke("suggest", server.url + path, *files, *flags)


def suggested(server, *flags, path="/orders"):
    return connector_of(run_suggest(server, *flags, path=path))


def connector_of(outcome):
    assert outcome.status == 0, outcome.err
    checked = invoke("validate", "--strict", "m.yaml", "--config", "c.json")
    assert checked.status == 0, checked
    return Connector(
        outcome.err, Path("m.yaml").read_text(), json.loads(Path("c.json").read_text())
    )
