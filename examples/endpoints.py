"""The example API's responses. The shapes follow real APIs; all the data is invented."""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

from examples import shop

Json = dict[str, Any]

PRODUCTS = ("Seats", "Storage", "Support", "Training")
INVOICES = {
    f"in_{number}": [
        {"id": f"il_{number}{n}", "description": PRODUCTS[n], "amount": 500 * (number + n)}
        for n in range(lines)
    ]
    for number, lines in enumerate((2, 1, 0, 4, 2), 1)
}
EMBEDDED_LINES = 3
# Each order numbers its lines from 1, and only orders on later pages have a refund.
ORDERS: list[Json] = [
    {
        "id": number,
        "updated_at": f"2024-03-{number:02}T09:30:00Z",
        "lines": [{"id": n + 1, "product": PRODUCTS[n]} for n in range(number % 3 + 1)],
        "refunds": [{"id": 900 + number, "amount": 12.5}] if number % 12 == 0 else [],
    }
    for number in range(1, 26)
]


def stripe_events(query: Json) -> Json:
    events = [
        {
            "id": f"evt_{number}",
            "created": 1_700_000_000 + number * 86_400,
            "data": {"object": {"id": invoice, "lines": _stripe_list(lines, EMBEDDED_LINES)}},
        }
        for number, (invoice, lines) in enumerate(INVOICES.items(), 1)
    ]
    recent = [event for event in events if event["created"] >= int(query.get("created[gte]", 0))]
    return _stripe_page(recent, query)


def _stripe_page(items: list[Json], query: Json) -> Json:
    ids = [None, *(item["id"] for item in items)]
    return _stripe_list(items[ids.index(query.get("starting_after")) :], int(query.get("limit", 2)))


def _stripe_list(items: list[Json], limit: int) -> Json:
    return {"data": items[:limit], "has_more": len(items) > limit}


def monday_items(query: Json) -> Json:
    names = ("Draft the brief", "Book the venue", "Print badges", "Send invitations", "Order lunch")
    items = [{"id": str(100 + n), "name": name, "state": "active"} for n, name in enumerate(names)]
    start = int(query.get("cursor", "from_0").removeprefix("from_"))
    cursor = f"from_{start + 2}" if start + 2 < len(items) else None
    page = {"cursor": cursor, "items": items[start : start + 2]}
    return {"data": {"next_items_page": page} if start else {"boards": [{"items_page": page}]}}


def zendesk_bans(query: Json) -> Json:
    bans = [
        {"id": n, "reason": "spam"}
        | ({"ip_address": f"192.0.2.{n}"} if n % 2 else {"visitor_id": f"v{n}"})
        for n in range(1, 8)
    ]
    page = [ban for ban in bans if ban["id"] >= int(query.get("since_id", 0))]
    page = page[: int(query.get("limit", 3))]
    return {
        "ip_address": [ban for ban in page if "ip_address" in ban],
        "visitor": [ban for ban in page if "visitor_id" in ban],
    }


def github_reviews(query: Json) -> Json:
    def pull_request(number: int, *states: str, first: int = 1) -> Json:
        reviews = [{"id": f"R{number}_{n}", "state": s} for n, s in enumerate(states, first)]
        return {"number": number, "reviews": {"nodes": reviews}}

    listing = [pull_request(7, "APPROVED"), pull_request(8, "COMMENTED", "CHANGES_REQUESTED")]
    repository, following = {
        None: ({"pullRequests": {"nodes": listing}}, "reviews_of_8"),
        "reviews_of_8": ({"pullRequest": pull_request(8, "APPROVED", first=3)}, "after_8"),
        "after_8": ({"pullRequests": {"nodes": [pull_request(9)]}}, None),
    }[query.get("after")]
    return {"data": {"repository": repository}, "extensions": {"next": following}}


def github_reactions(query: Json) -> Json:
    n = 2 if query.get("variables", {}).get("after") else 1
    reactions = [{"id": f"RE{n}a", "content": "HEART"}, None, {"id": f"RE{n}b", "content": "EYES"}]
    comments = [
        {"id": f"C{n}a", "reactions": {"nodes": reactions}},
        {"id": f"C{n}b", "reactions": {"nodes": []}},
    ]
    review = {"id": f"R{n}", "comments": {"nodes": comments}}
    pull_requests = {
        "nodes": [{"id": f"PR{n}", "reviews": {"nodes": [review]}}],
        "pageInfo": {"hasNextPage": n == 1, "endCursor": f"after_PR{n}"},
    }
    return {"data": {"repository": {"pullRequests": pull_requests}}}


def analytics_report(query: Json) -> Json:
    rows = [
        {
            "dimensionValues": [{"value": date}, {"value": country}],
            "metricValues": [{"value": str(users)}, {"value": str(users + 9)}],
        }
        for date, country, users in (
            ("20240301", "Kenya", 41),
            ("20240301", "Peru", 17),
            ("20240302", "Kenya", 38),
            ("20240302", "Peru", 22),
        )
    ]
    page = rows[query.get("offset", 0) :][: query.get("limit", 2)]
    return {
        "dimensionHeaders": [{"name": "date"}, {"name": "country"}],
        "metricHeaders": [{"name": "activeUsers"}, {"name": "sessions"}],
        **({"rows": page} if page else {}),
        "metadata": {"timeZone": "Etc/UTC"},
    }


def jsonapi_articles(query: Json) -> Json:
    def article(number: str, title: str, version: str, author: str, *tags: str) -> Json:
        relationships = {
            "author": {"data": {"type": "teams", "id": author}},
            "tags": {"data": [{"type": "tags", "id": tag} for tag in tags]},
        }
        attributes = {"title": title, "version": version}
        return {
            "type": "articles",
            "id": number,
            "attributes": attributes,
            "relationships": relationships,
        }

    names = ("teams", "1", "Docs team"), ("tags", "1", "paging"), ("tags", "2", "xml")
    return {
        "data": [
            article("1", "Offsets", "1.9", "1", "1"),
            article("2", "Feeds", "1.10", "1", "1", "2"),
        ],
        "included": [
            {"type": kind, "id": n, "attributes": {"name": name}} for kind, n, name in names
        ],
    }


def forum_comments(query: Json) -> Json:
    def comment(number: int, text: str, *replies: Json) -> Json:
        return {"id": number, "text": text, "replies": list(replies)}

    threads = [
        comment(
            1, "Does it page?", comment(2, "Yes", comment(3, "By threads?", comment(4, "Yes")))
        ),
        comment(5, "Release notes"),
        comment(6, "Any XML?", comment(7, "See the cookbook")),
    ]
    return {"threads": threads[int(query.get("offset", 0)) :][:2]}


def orders(query: Json) -> Json:
    """Ten at a time, with a link to the next page. `since` leaves out older orders."""
    recent = [each for each in ORDERS if each["updated_at"] >= query.get("since", "")]
    page = int(query.get("page", 1))
    link = f"/api/orders?{urlencode(query | {'page': page + 1})}"
    return {"orders": recent[10 * page - 10 :][:10], "next": link if recent[10 * page :] else None}


# Each takes the request's query parameters and JSON body, as one mapping.
ROUTES: dict[str, Callable[[Json], Json]] = {
    "/api/orders": orders,
    "/shop/graphql": shop.respond,
    "/stripe/v1/events": stripe_events,
    **{
        f"/stripe/v1/invoices/{invoice}/lines": partial(_stripe_page, lines)
        for invoice, lines in INVOICES.items()
    },
    "/monday/v2": monday_items,
    "/zendesk/api/v2/bans": zendesk_bans,
    "/github/reviews": github_reviews,
    "/github/reactions": github_reactions,
    "/analytics/runReport": analytics_report,
    "/jsonapi/articles": jsonapi_articles,
    "/forum/comments": forum_comments,
}
