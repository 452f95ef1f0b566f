"""`suggest` finds how an API pages, and the manifest that it writes gives whole tables."""

import json
import time
from functools import partial

import pytest

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from unit_tests.loopback import running
from unit_tests.suggest.shop import (
    ORDERS,
    SIZE,
    TABLES,
    by_link_header,
    cut,
    given,
    goes_on,
    link_to,
    run_suggest,
    suggested,
)

pytestmark = pytest.mark.usefixtures("folder")
QUERY = "query($c: String) { orders(first: 3, after: $c) { edges { node { id } } } }"


def linked(wrap, link=link_to):
    def answer(call):
        start = given(call, "from")
        return wrap(cut(start), link(call, **{"from": start + SIZE}) if goes_on(start) else None)

    return answer


def tokened(name, wrap):
    def answer(call):
        start = given(call, name)
        return wrap(cut(start), f"t{start + SIZE}" if goes_on(start) else None)

    return answer


def numbered(name, first, wrap=lambda orders, page: orders, orders=ORDERS):
    def answer(call):
        page = given(call, name, first)
        return wrap(cut(max(page - first, 0) * SIZE, orders), page)

    return answer


def offset(name, first, wrap=lambda orders, start: orders):
    return lambda call: wrap(
        cut(max(given(call, name, first) - first, 0)), given(call, name, first)
    )


def after_id(wrap):
    def answer(call):
        start = given(call, "starting_after", 99) - 99
        return wrap(cut(start), goes_on(start))

    return answer


def relay(call):
    start = int((call.body.get("variables") or {}).get("c") or 0)
    assert start == 0 or type(call.body["variables"]["c"]) is str
    info = {"hasNextPage": goes_on(start), "endCursor": str(start + SIZE)}
    return {
        "data": {"orders": {"edges": [{"node": each} for each in cut(start)], "pageInfo": info}}
    }


def token_for_ever(call, **total):
    start = given(call, "cursor")
    return {"orders": cut(start), "cursor": f"t{start + SIZE}", **total}


def token_that_stays(call):
    start = given(call, "cursor")
    return {"orders": cut(start), "cursor": f"t{min(start + SIZE, 8)}", "took": time.time()}


def in_steps(*pages):
    def answer(call):
        step = given(call, "cursor")
        token = f"t{step + 1}" if pages[step + 1 :] else None
        return {"next_cursor": token, **({"orders": pages[step]} if pages[step] else {})}

    return answer


def by_last_key(call):
    start = call.body.get("ExclusiveStartKey", {"id": {"N": "99"}})["id"]["N"]
    orders = cut(int(start) - 99)
    key = {"id": {"N": str(orders[-1]["id"])}}
    return {"Items": orders, **({"LastEvaluatedKey": key} if goes_on(int(start) - 99) else {})}


def with_a_longer_side_list(hints, call):
    start = given(call, "offset") or max(given(call, "page") - 1, 0) * SIZE
    return {
        **hints(start),
        "orders": cut(start),
        "users": cut(start, [{"id": n} for n in range(20)]),
    }


def with_a_short_page(call):
    return [*[ORDERS[:3], ORDERS[3:5], ORDERS[5:]], [], []][given(call, "page", 1) - 1]


def refusing(orders, page):
    return orders or Reply({"detail": "No such page."}, status=404)


def case(answer, requests=3, path="/orders", flags=()):
    return answer, requests, path, flags


APIS = {
    "a Link header": case(by_link_header),
    "a whole URL": case(linked(lambda o, link: {"results": o, "next": link})),
    "a path": case(
        linked(
            lambda o, link: {"value": o, "@odata.nextLink": link},
            lambda c, **q: f"/orders?from={q['from']}",
        )
    ),
    "a relative path": case(
        linked(
            lambda o, link: {"value": o, "@odata.nextLink": link},
            lambda c, **q: f"orders?from={q['from']}",
        ),
        path="/v1/orders?a=1",
    ),
    "a query alone": case(
        linked(
            lambda o, link: {"data": o, "links": {"next": link}},
            lambda c, **q: f"?from={q['from']}",
        )
    ),
    "HAL": case(
        linked(
            lambda o, link: {
                "_embedded": {"orders": o},
                "_links": {"next": link and {"href": link}},
            }
        )
    ),
    "a list of links": case(
        linked(
            lambda o, link: {
                "items": o,
                "links": [{"rel": "self", "href": "/"}]
                + ([{"rel": "next", "href": link}] if link else []),
            }
        )
    ),
    "a token under its own name": case(
        tokened("NextToken", lambda o, t: {"Orders": o, "NextToken": t})
    ),
    "a token without next": case(
        tokened("pageToken", lambda o, t: {"id": "x", "items": o, "nextPageToken": t})
    ),
    "a token under a usual name": case(
        tokened("page_token", lambda o, t: {"orders": o, "meta": {"next_cursor": t or ""}})
    ),
    "a token in an object": case(
        tokened(
            "after",
            lambda o, t: {"results": o, **({"paging": {"next": {"after": t}}} if t else {})},
        )
    ),
    "a token in a header": case(
        tokened("cursor", lambda o, t: Reply(o, headers={"X-Next-Cursor": t or ""}))
    ),
    "a token that the URL has": case(
        tokened("mark", lambda o, t: {"docs": o, "nextMark": t}), path="/orders?mark=t0"
    ),
    "a token in a POST": case(
        tokened("cursor", lambda o, t: {"results": o, "next_cursor": t}),
        flags=("-d", '{"a": "007"}'),
    ),
    "endless tokens, and a total": case(partial(token_for_ever, total=8), requests=4),
    "a token that stays at the end": case(token_that_stays, requests=4),
    "empty pages in the middle": case(in_steps(ORDERS[:3], *[[]] * 4, ORDERS[3:]), requests=6),
    "empty pages at the start": case(in_steps([], [], ORDERS[:3], ORDERS[3:]), requests=4),
    "a token of -1": case(tokened("cursor", lambda o, t: {"orders": o, "next_cursor": t or -1})),
    "a token of 0": case(tokened("cursor", lambda o, t: {"orders": o, "next_cursor": t or "0"})),
    "a token in NextPageToken": case(
        tokened("pageToken", lambda o, t: Reply(o, headers={"NextPageToken": t} if t else {}))
    ),
    "an object as the token": case(by_last_key, flags=("-d", '{"TableName": "orders"}')),
    "a HAL link with parameters": case(
        linked(
            lambda o, link: {"orders": o, "_links": {"next": link and {"href": link + "{&sort}"}}}
        )
    ),
    "$top": case(offset("$skip", 0, lambda o, start: {"value": o}), 4, "/orders?$top=3"),
    "total_rows": case(
        offset("skip", 0, lambda o, start: {"total_rows": 8, "offset": start, "rows": o})
    ),
    "page 1 of an API that counts from 0": case(numbered("page", 0), 4, "/orders?page=1"),
    "a later page in the URL": case(numbered("page", 1), 4, "/orders?page=3"),
    "a last page that counts from 0": case(
        numbered(
            "page",
            0,
            lambda o, page: refusing(o and {"data": o, "page": page, "last_page": 2}, page),
        )
    ),
    "a count of pages, and a refusal": case(
        numbered("page", 1, lambda o, page: refusing(o and {"data": o, "pages": 3}, page))
    ),
    "a page_count of the page's items": case(
        numbered("page", 1, lambda o, page: {"data": o, "page": page, "page_count": len(o)}), 4
    ),
    "a next page on the first page only": case(
        numbered(
            "page",
            1,
            lambda o, page: {"data": o, **({"lastPage": 3, "nextPage": 2} if page == 1 else {})},
        ),
        4,
    ),
    "a total that is about something else": case(
        tokened("cursor", lambda o, t: {"orders": o, "next_cursor": t, "quota": {"total": 500}})
    ),
    "a flag on the first page only": case(
        tokened(
            "cursor",
            lambda o, t: {
                "orders": o,
                "next_cursor": t,
                **({"has_more": True} if t == "t3" else {}),
            },
        )
    ),
    "Relay": case(relay, flags=("-d", json.dumps({"query": QUERY}))),
    "a page number": case(numbered("page", 1), requests=4),
    "a page number from 0": case(numbered("page", 0), requests=4),
    "a page number in the URL": case(numbered("pageNo", 1), path="/orders?pageNo=1", requests=4),
    "an echoed page number": case(
        numbered("page", 0, lambda o, page: {"content": o, "number": page, "totalPages": 3}),
        requests=4,
    ),
    "a page number in a POST": case(
        numbered("page", 1, lambda o, page: {"orders": o, "total": 8}), flags=("-d", '{"page": 1}')
    ),
    "a page number that is called an offset": case(
        numbered("offset", 0), path="/orders?offset=0", requests=4
    ),
    "a short page in the middle": case(with_a_short_page, requests=4),
    "an offset": case(offset("offset", 0, lambda o, start: {"orders": o, "total_count": 8})),
    "an offset from 1": case(offset("offset", 1), requests=4),
    "an echoed offset from 1": case(
        offset("startIndex", 1, lambda o, start: {"Resources": o, "startIndex": start}), requests=4
    ),
    "the next offset": case(
        offset(
            "offset",
            0,
            lambda o, start: {"orders": o, "offset": start + SIZE, "has-more": goes_on(start)},
        )
    ),
    "a flag and the last id": case(after_id(lambda o, more: {"data": o, "has_more": more})),
    "the last id of an array": case(after_id(lambda o, more: o), requests=4),
}


@pytest.mark.parametrize(("answer", "requests", "path", "flags"), APIS.values(), ids=APIS)
def test_every_table_is_whole(answer, requests, path, flags):
    with running(answer) as server:
        connector = suggested(server, *flags, path=path)
        assert len(server.calls) <= requests + 10
        got = connector.sync(server)
    assert (connector.tables(got), got.warnings, len(server.calls)) == (TABLES, [], requests)
    assert ("This was tested" in connector.said, "That is all" in connector.said) == (True, True)
    assert ("TODO" in connector.text, "coupon" in connector.text) == (False, True)


def test_xml_pages_by_a_token_and_a_flag_that_are_text():
    def answer(call):
        start = given(call, "marker")
        orders = "".join(f"<Order><Id>{each['id']}</Id></Order>" for each in cut(start, ORDERS[:7]))
        more = str(goes_on(start, ORDERS[:7])).lower()
        paging = f"<IsTruncated>{more}</IsTruncated><NextMarker>t{start + SIZE}</NextMarker>"
        body = f"<R>{paging}{orders}</R>"
        return Reply(body, headers={"Content-Type": "application/xml"})

    with running(answer) as server:
        connector = suggested(server)
        got = connector.sync(server)
    assert (connector.tables(got), got.warnings, len(server.calls)) == ([7], [], 3)


def test_a_side_list_pages_as_the_main_list_does():
    def wrap(orders, start):
        return {
            "users": [{"id": start}] if orders else [],
            "startAt": start,
            "total": 8,
            "orders": orders,
        }

    with running(offset("startAt", 0, wrap)) as server:
        connector = suggested(server)
        assert connector.tables(connector.sync(server)) == [8, 3, 12, 1]


def test_the_main_list_is_the_one_that_pages():
    towns = [{"id": n, "name": "a", "size": 1, "area": 2, "zone": 3} for n in range(9)]
    with running(linked(lambda o, link: {"towns": towns, "sales": o, "next": link})) as server:
        connector = suggested(server, path="/report")
    assert connector.manifest["streams"][0]["name"] == "sales"


def test_a_scroll_is_called_once_for_each_page():
    position = []

    def scroll(call):
        position[:] = [position[0] + SIZE] if call.query.get("scroll_id") else [0]
        return {"scroll_id": "same", "hits": cut(position[0])}

    with running(scroll) as server:
        connector = suggested(server)
        got = connector.sync(server)
    assert (connector.tables(got), got.warnings) == (TABLES, [])


def test_a_nested_list_goes_on_at_its_link_in_every_stream_below():
    def line(number):
        return {"id": number, "taxes": [{"rate": 1}]}

    def answer(call):
        number = given(call, "from", None)
        if number is None:
            return {"orders": [{"id": 1, "lines": {"data": [line(0)], "next": "/lines?from=1"}}]}
        return {"data": [line(number)], "next": f"/lines?from={number + 1}" if number < 2 else None}

    with running(answer) as server:
        connector = suggested(server)
        assert "/lines" not in server.paths()
        got = connector.sync(server)
    assert (connector.tables(got), got.warnings, len(server.calls)) == ([1, 3, 3], [], 3)


def test_pages_limits_what_is_learnt_and_not_what_is_read():
    with running(by_link_header) as server:
        connector = suggested(server, "--pages", "2")
        assert len(server.calls) == 2
        assert connector.tables(connector.sync(server)) == TABLES[:2]
    assert "Saw 2 pages. The API has more." in connector.said
    assert "no stream: [refunds]" in connector.said


def test_an_api_that_refuses_the_page_after_a_full_last_page():
    with running(numbered("page", 1, refusing, ORDERS[:6])) as server:
        connector = suggested(server)
        assert connector.tables(connector.sync(server)) == [6, 9]
        server.answer = lambda call: refusing([], 1)
        assert "ignored every response" in connector.sync(server, may_fail=True).errors["orders"][1]


def test_a_field_that_changes_on_each_call_is_no_new_record():
    calls = iter(range(99))
    with running(lambda call: [each | {"now": next(calls)} for each in cut(0)]) as server:
        connector = suggested(server)
    assert "DefaultPaginator" not in connector.text
    assert "These gave no second page: page, offset, starting_after" in connector.said
    assert len(server.calls) <= 11


def test_a_candidate_that_would_skip_records_is_not_kept():
    # Its `offset` counts pairs of records, so counting records would skip every other page.
    many = [{"id": n} for n in range(30)]
    with running(
        lambda call: {"orders": cut(2 * given(call, "offset"), many), "total": 30}
    ) as server:
        connector = suggested(server)
    assert "DefaultPaginator" not in connector.text
    assert "TODO: Add a paginator: the response counts 30 records" in connector.text


def test_an_api_with_one_page_today_is_read_whole_when_it_grows():
    orders = ORDERS[:2]

    def answer(call):
        start = given(call, "from")
        link = link_to(call, **{"from": start + SIZE}) if goes_on(start, orders) else None
        return {"results": cut(start, orders), "next": link}

    with running(answer) as server:
        connector = suggested(server)
        orders = ORDERS
        assert connector.tables(connector.sync(server)) == TABLES[:2]
    assert "It was not tried, since the API has only one page today" in connector.said


@pytest.mark.parametrize("wrap", [lambda o, page: o, refusing])
def test_page_numbers_with_one_page_today(wrap):
    orders = ORDERS[:2]
    with running(numbered("page", 1, wrap, orders)) as server:
        connector = suggested(server)
        assert connector.tables(connector.sync(server)) == [2, 3]
        orders += ORDERS[2:]
        assert connector.tables(connector.sync(server)) == TABLES[:2]
    assert "Left to do" in connector.said


@pytest.mark.parametrize("body", [{"a": 1}, {"query": "mutation { make { id } }"}])
def test_a_post_that_shows_no_paging_and_a_mutation_are_sent_once(body):
    more = {"has_more": True} if "query" in body else {}
    with running(lambda call: {"orders": cut(0), **more}) as server:
        connector = suggested(server, "-d", json.dumps(body))
    assert (len(server.calls), "DefaultPaginator" in connector.text) == (1, False)
    assert "is sent once" in connector.said.replace("only ", "")


@pytest.mark.parametrize("after", [0, SIZE])
def test_pages_that_loop_are_refused(after):
    def answer(call):
        start = given(call, "from")
        return {
            "orders": cut(start),
            "next": link_to(call, **{"from": 0 if start >= after else SIZE}),
        }

    with running(answer) as server:
        outcome = run_suggest(server)
    assert (outcome.status, "The pages go in a loop" in outcome.err) == (1, True)


@pytest.mark.parametrize(
    "failure", [Reply({}, status=500), {"success": False, "message": "No."}, "<html>"]
)
def test_a_later_page_that_fails_is_refused(failure):
    with running(
        lambda call: failure if given(call, "from") > SIZE else by_link_header(call)
    ) as server:
        outcome = run_suggest(server)
    assert outcome.status == 1
    assert ("status 500" if type(failure) is Reply else "Page 3 cannot be read") in outcome.err


def test_the_same_responses_give_the_same_text():
    with running(numbered("page", 1)) as server:
        assert suggested(server) == suggested(server)


def test_tokens_that_never_end_are_refused():
    with running(token_for_ever) as server:
        assert "still goes on after 20 empty pages" in run_suggest(server).err


@pytest.mark.parametrize(
    "hints",
    [
        lambda start: {"total": 8, "offset": start},
        lambda start: {"has_more": start < 17},
        lambda start: {"total_pages": 7},
    ],
    ids=["total", "flag", "count of pages"],
)
def test_a_side_list_goes_on_after_the_main_list_has_ended(hints):
    with running(partial(with_a_longer_side_list, hints)) as server:
        connector = suggested(server)
        assert connector.tables(connector.sync(server)) == [8, 20, 12, 1]


def test_a_side_list_that_every_page_repeats_ends_with_the_main_list():
    def wrap(orders, start):
        return {"orders": orders, "users": [{"id": 1, "seen": time.time()}], "offset": start}

    with running(offset("offset", 0, wrap)) as server:
        connector = suggested(server)
        assert len(connector.sync(server).records["orders"]) == 8
    assert len(server.calls) == 4


UNFOLLOWED = {
    "a flag": ({"orders": cut(0), "more": True}, "/orders"),
    "a token": ({"orders": cut(0), "continuation": "abc"}, "/orders"),
    "a total": ({"orders": cut(0), "numFound": 8}, "/orders"),
    "a count of pages": ({"orders": cut(0), "total_pages": 4}, "/orders"),
    "a token in a header": (Reply(cut(0), headers={"NextPageToken": "abc"}), "/orders"),
    "a total in a header": (Reply(cut(0), headers={"X-Total-Count": "8"}), "/orders"),
    "a full page": (cut(0), "/orders?limit=3"),
}


@pytest.mark.parametrize(("reply", "path"), UNFOLLOWED.values(), ids=UNFOLLOWED)
def test_a_hint_that_cannot_be_followed_fails_the_sync_while_it_is_there(reply, path, caplog):
    with running(lambda call: reply) as server:
        connector = suggested(server, path=path)
        assert "more pages" in connector.sync(server, may_fail=True).errors["orders"][1]
        assert "2024-03-01" not in caplog.text
        server.answer = lambda call: {"orders": cut(6)} if type(reply) is dict else cut(6)
        assert len(connector.sync(server).records["orders"]) == 2
    assert "The API has more." in connector.said


def test_a_trial_that_never_gets_an_answer_proves_nothing():
    with running(lambda call: Reply({}, status=429) if call.query else cut(0)) as server:
        outcome = run_suggest(server)
    assert (outcome.status, "status 429" in outcome.err) == (1, True)


@pytest.mark.parametrize("kind", ["text/csv", "application/x-ndjson"])
def test_csv_and_jsonl_page_as_json_does(kind):
    def wrap(orders, page):
        lines = ["id,a", *(f"{each['id']},b" for each in orders)]
        lines = lines if "csv" in kind else [json.dumps({"id": each["id"]}) for each in orders]
        return Reply("".join(f"{line}\n" for line in lines), headers={"Content-Type": kind})

    with running(numbered("page", 1, wrap)) as server:
        connector = suggested(server)
        assert connector.tables(connector.sync(server)) == [8]


@pytest.mark.parametrize("in_header", [False, True])
def test_pages_that_fall_short_of_their_total_fail_the_sync(in_header):
    def wrap(orders, token):
        body = {"orders": orders, "next_cursor": token, **({} if in_header else {"total": 20})}
        return Reply(body, headers={"X-Total-Count": "20"} if in_header else {})

    with running(tokened("cursor", wrap)) as server:
        connector = suggested(server)
        assert "more pages" in connector.sync(server, may_fail=True).errors["orders"][1]
    assert "it ended after 8 records" in connector.said


def test_status_400_ends_the_paging_only_with_the_words_that_were_seen_at_the_end():
    words = {"error": "No such page."}
    with running(numbered("page", 1, lambda o, page: o or Reply(words, status=400))) as server:
        connector = suggested(server)
        assert connector.tables(connector.sync(server)) == TABLES
        words["error"] = "Paging is limited."
        assert "orders" in connector.sync(server, may_fail=True).errors


def test_a_key_of_the_response_stays_as_it_is_in_the_paginators_end():
    def wrap(orders, page):
        return refusing(orders and {"data": orders, "HAS_NEXT": page < 3}, page)

    with running(numbered("page", 1, wrap)) as server:
        connector = suggested(server)
        assert (connector.tables(connector.sync(server)), len(server.calls)) == (TABLES, 3)


def test_only_the_parameters_that_were_sent_are_named_as_tried():
    with running(lambda call: [] if call.query else {"orders": cut(0), "total": 8}) as server:
        said = suggested(server).said
    named = said.partition("These gave no second page: ")[2].partition(".\n")[0].split(", ")
    assert set(named) == {name for call in server.calls for name in call.query}
