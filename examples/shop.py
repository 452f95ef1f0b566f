"""A shop's GraphQL API, which embeds only the start of each list. It reads just the variables."""

from itertools import cycle
from typing import Any

Json = dict[str, Any]

SKUS = ("cup", "pot", "jar", "lid")
ORDERS = {
    f"order_{n}": {
        "updated": f"2024-03-0{n}",
        "lines": [{"id": f"line_{n}_{m}", "sku": SKUS[m]} for m in range(lines)],
        "refunds": [{"id": f"refund_{n}_{m}", "amount": 5 * n + m} for m in range(refunds)],
    }
    for n, (lines, refunds) in enumerate(((2, 0), (4, 2), (1, 0), (2, 1)), 1)
}
THROTTLED = {
    "data": None,
    "errors": [{"message": "Slow down", "extensions": {"code": "THROTTLED"}}],
}
_is_throttled = cycle((True, False))


def respond(request: Json) -> Json:
    variables = request["variables"]
    after, order = variables.get("after"), ORDERS.get(variables.get("id"))
    if order is None:
        recent = [_order(id) for id, o in ORDERS.items() if str(o["updated"]) >= variables["since"]]
        return {"data": {"orders": _connection(recent, after)}}
    if "refunds" in request["query"]:
        refunds = {"data": {"order": {"refunds": {"nodes": order["refunds"]}}}}
        return THROTTLED if next(_is_throttled) else refunds
    return {"data": {"order": {"lines": _connection(order["lines"], after)}}}


def _order(id: str) -> Json:
    order: Json = ORDERS[id]
    refunds = {"totalCount": len(order["refunds"]), "nodes": order["refunds"][:1]}
    lines = _connection(order["lines"], None)
    return {"id": id, "updated": order["updated"], "lines": lines, "refunds": refunds}


def _connection(nodes: Any, after: str | None) -> Json:
    """Two at a time."""
    rest = nodes[[None, *(node["id"] for node in nodes)].index(after) :]
    page = rest[:2]
    info = {"hasNextPage": len(rest) > 2, "endCursor": page[-1]["id"] if page else None}
    return {"pageInfo": info, "edges": [{"node": node} for node in page]}
