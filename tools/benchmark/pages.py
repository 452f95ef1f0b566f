"""Realistic pages, the same on every run."""

from collections.abc import Callable
from typing import Any

import orjson

Json = dict[str, Any]
BRANCHES = ("open", "paid", "void")
COLUMNS = [f"column_{n}" for n in range(10)]
_HEADERS = {"Content-Type": "application/json"}


def scalars(seed: int, count: int) -> Json:
    kinds = (f"text {seed} of some length", seed * 7919, seed / 8, seed % 2 == 0, None, f"id{seed}")
    return {f"field_{n}": kinds[n % len(kinds)] for n in range(count)}


def child(number: int) -> Json:
    return {"id": f"child_{number}", **scalars(number, 8), "price": {"amount": number, "unit": "x"}}


def parent(number: int, children: int = 10) -> Json:
    """90 fields, of which 8 are nested."""
    return {
        "id": f"parent_{number}",
        "created": 1_700_000_000 + number,
        **scalars(number, 80),
        **{f"object_{n}": scalars(number + n, 5) for n in range(5)},
        **{f"list_{n}": ["a", "b", "c"] for n in range(2)},
        "lines": {"data": [child(number * children + n) for n in range(children)]},
    }


def listing(parents: int = 100, children: int = 10) -> bytes:
    return orjson.dumps({"data": [parent(n, children) for n in range(parents)]})


def three_lists() -> bytes:
    lists = {name: [parent(n) for n in range(start, 100, 3)] for start, name in enumerate(BRANCHES)}
    return orjson.dumps(lists)


def three_small_lists() -> bytes:
    lists = {name: [child(n) for n in range(start, 100, 3)] for start, name in enumerate(BRANCHES)}
    return orjson.dumps(lists)


def in_sequence(body: bytes, count: int) -> list[Json]:
    """Mocked responses that each add the token of the next. They are made when asked for."""

    def response(token: str | None) -> Json:
        end = b',"next":' + orjson.dumps(token) + b"}"
        return {"content": lambda *_: body[:-1] + end, "headers": _HEADERS}

    return [*(response(f"page {n}") for n in range(1, count)), response(None)]


def four_levels() -> bytes:
    """Each child holds 2 taxes, and each tax 2 rates: 4,000 records."""
    parents = [parent(n) for n in range(100)]
    for number, line in enumerate(line for each in parents for line in each["lines"]["data"]):
        line["taxes"] = [{"id": n, "rates": [child(number), child(n)]} for n in range(2)]
    return orjson.dumps({"data": parents})


def header_and_rows() -> bytes:
    return orjson.dumps([COLUMNS, *(list(scalars(n, 10).values()) for n in range(10_000))])


def analytics_report() -> bytes:
    def cells(seed: int, count: int) -> list[Json]:
        return [{"value": str(seed + n)} for n in range(count)]

    return orjson.dumps(
        {
            "dimensionHeaders": [{"name": name} for name in COLUMNS[:4]],
            "metricHeaders": [{"name": name} for name in COLUMNS[4:]],
            "rows": [
                {"dimensionValues": cells(n, 4), "metricValues": cells(n, 6)} for n in range(10_000)
            ],
        }
    )


def side_loaded(records: int = 1000) -> bytes:
    """JSON:API, with one included user for every five records."""
    users = [
        {"type": "users", "id": str(n), "attributes": scalars(n, 10)} for n in range(records // 5)
    ]
    data = [
        {
            "type": "orders",
            "id": str(n),
            "attributes": scalars(n, 20),
            "relationships": {"owner": {"data": {"type": "users", "id": str(n % len(users))}}},
        }
        for n in range(records)
    ]
    return orjson.dumps({"data": data, "included": users})


def threads(roots: int = 25) -> bytes:
    """Each node has 3 children, on 4 levels: 40 nodes for each root."""

    def node(number: int, levels: int) -> Json:
        replies = [node(number * 3 + n, levels - 1) for n in range(3 if levels > 1 else 0)]
        return {**child(number), "replies": replies}

    return orjson.dumps({"data": [node(n, 4) for n in range(roots)]})


def chains(depth: int = 10) -> bytes:
    """100 roots, each node with one child."""

    def chain(number: int) -> Json:
        node: Json = {**child(number), "replies": []}
        for n in range(depth - 1):
            node = {**child(n), "replies": [node]}
        return node

    return orjson.dumps({"data": [chain(n) for n in range(100)]})


def small_records(records: int = 1000) -> bytes:
    return orjson.dumps({"data": [child(n) for n in range(records)]})


def lines_as_text(parents: int = 100) -> bytes:
    listed = [parent(n) for n in range(parents)]
    for each in listed:
        each["lines"]["data"] = orjson.dumps(each["lines"]["data"]).decode()
    return orjson.dumps({"data": listed})


def days(count: int = 1000) -> bytes:
    series = {f"day {n}": [n + hour / 4 for hour in range(24)] for n in range(count)}
    return orjson.dumps({"data": [{"days": series}]})


def repeated_header(rows: int = 10_000) -> bytes:
    names = [f"column_{n % 5}" for n in range(10)]
    return orjson.dumps([names, *(list(scalars(n, 10).values()) for n in range(rows))])


def _each_with(more: Callable[[Json], Json]) -> bytes:
    """1,000 small records, each with 10 custom fields in this form."""
    custom = ({f"cf_{name}": value for name, value in scalars(n, 10).items()} for n in range(1000))
    return orjson.dumps({"data": [child(n) | more(each) for n, each in enumerate(custom)]})


def with_pairs() -> bytes:
    return _each_with(
        lambda fields: {"props": [{"name": k, "value": v} for k, v in fields.items()]}
    )


def with_bag() -> bytes:
    return _each_with(lambda fields: {"props": {k: {"value": v} for k, v in fields.items()}})


def with_prefixes() -> bytes:
    return _each_with(dict)


def titled_csv(rows: int = 10_000) -> bytes:
    lines = [
        "Report",
        ",".join(COLUMNS),
        *(",".join(map(str, scalars(n, 10).values())) for n in range(rows)),
    ]
    return "".join(f"{line}\n" for line in lines).encode()
