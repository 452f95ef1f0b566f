"""Realistic pages, the same on every run."""

from typing import Any

import orjson

Json = dict[str, Any]
BRANCHES = ("open", "paid", "void")
COLUMNS = [f"column_{n}" for n in range(10)]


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


def listing(parents: int = 100, children: int = 10, cursor: str | None = None) -> bytes:
    return orjson.dumps({"data": [parent(n, children) for n in range(parents)], "next": cursor})


def three_lists(cursor: str | None = None) -> bytes:
    lists = {name: [parent(n) for n in range(start, 100, 3)] for start, name in enumerate(BRANCHES)}
    return orjson.dumps({**lists, "next": cursor})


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
