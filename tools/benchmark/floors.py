"""What a careful author would write by hand. Each may write into the document that it parsed."""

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
