"""What a careful author would write by hand. Each may write into the document that it parsed."""

import csv
import io
from typing import Any

import orjson

from tools.benchmark.pages import BRANCHES


def plain(body: bytes) -> Any:
    return list(orjson.loads(body)["data"])


def expansion(body: bytes) -> Any:
    return [line for parent in orjson.loads(body)["data"] for line in parent["lines"]["data"]]


def parent_fields(body: bytes) -> Any:
    records = []
    for parent in orjson.loads(body)["data"]:
        parent_id, created = parent["id"], parent["created"]
        for line in parent["lines"]["data"]:
            line["parent_id"], line["parent_created"] = parent_id, created
            records.append(line)
    return records


def original_record(body: bytes) -> Any:
    records = []
    for parent in orjson.loads(body)["data"]:
        # For this data a round trip is faithful, and faster than a recursive copy in Python.
        frozen = orjson.dumps(parent)
        for line in parent["lines"]["data"]:
            line["original_record"] = orjson.loads(frozen)
            records.append(line)
    return records


def union(body: bytes) -> Any:
    document = orjson.loads(body)
    return [record for name in BRANCHES for record in document[name]]


def first_match(body: bytes) -> Any:
    document = orjson.loads(body)
    return list(document.get("items") or document.get("results") or document["data"])


def nested(body: bytes) -> Any:
    records = []
    for parent in orjson.loads(body)["data"]:
        for line in parent["lines"]["data"]:
            for tax in line["taxes"]:
                for rate in tax["rates"]:
                    rate["parent_id"], rate["line_id"] = parent["id"], line["id"]
                    rate["tax_id"] = tax["id"]
                    records.append(rate)
    return records


def table(body: bytes) -> Any:
    names, *rows = orjson.loads(body)
    return [dict(zip(names, row)) for row in rows]  # noqa: B905 (strict= is slower)


def report(body: bytes) -> Any:
    document = orjson.loads(body)
    names = [each["name"] for each in document["dimensionHeaders"] + document["metricHeaders"]]
    return [
        dict(zip(names, [cell["value"] for cell in row["dimensionValues"] + row["metricValues"]]))  # noqa: B905
        for row in document["rows"]
    ]


def field_moves(body: bytes) -> Any:
    records = orjson.loads(body)["data"]
    for record in records:
        record["amount"] = record["price"].pop("amount")
        record["key"] = record["id"]
    return records


def lookups(body: bytes) -> Any:
    document = orjson.loads(body)
    users = {(each["type"], each["id"]): each["attributes"] for each in document["included"]}
    for record in document["data"]:
        reference = record["relationships"]["owner"]["data"]
        record["owner"] = users[reference["type"], reference["id"]].copy()
    return document["data"]


def tree(body: bytes) -> Any:
    records = []

    def visit(nodes: Any, parent_id: Any, depth: int) -> None:
        for node in nodes:
            replies = node.pop("replies")
            node["parent_id"], node["depth"] = parent_id, depth
            records.append(node)
            if replies:
                visit(replies, node["id"], depth + 1)

    visit(orjson.loads(body)["data"], None, 0)
    return records


def collected(body: bytes) -> Any:
    return [{record["id"]: record for record in orjson.loads(body)["data"]}]


def json_text(body: bytes) -> Any:
    parents = orjson.loads(body)["data"]
    return [line for parent in parents for line in orjson.loads(parent["lines"]["data"])]


def each_match(body: bytes) -> Any:
    series = (parent["days"] for parent in orjson.loads(body)["data"])
    return [{"hours": hours, "day": day} for days in series for day, hours in days.items()]


def numbered_names(body: bytes) -> Any:
    header, *rows = orjson.loads(body)
    names = [f"{name}_2" if name in header[:n] else name for n, name in enumerate(header)]
    return [dict(zip(names, row)) for row in rows]  # noqa: B905


def pairs(body: bytes) -> Any:
    records = orjson.loads(body)["data"]
    for record in records:
        for pair in record.pop("props"):
            record.setdefault(pair["name"], pair["value"])
    return records


def bag(body: bytes) -> Any:
    records = orjson.loads(body)["data"]
    for record in records:
        record["props"] = {name: each["value"] for name, each in record["props"].items()}
    return records


def prefixed(body: bytes) -> Any:
    records = orjson.loads(body)["data"]
    for record in records:
        names = [name for name in record if name.startswith("cf_")]
        record["custom"] = {name: record.pop(name) for name in names}
    return records


def csv_table(body: bytes) -> Any:
    rows = csv.reader(io.TextIOWrapper(io.BytesIO(body), "utf-8"))
    names = next(row for row in rows if "column_0" in row)
    return [dict(zip(names, row)) for row in rows if row]  # noqa: B905
