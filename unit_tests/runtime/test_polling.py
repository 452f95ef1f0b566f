"""A repeated page ends paging, unless the API says that it is not done."""

from itertools import count

import pytest

from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.mocked_sync import Reply, StreamFailed
from airbyte_cdk_ext.runtime import cursor_paging
from unit_tests.helpers import at, failure_of, ids, read, simple

WAITING = {"job": "j", "status": "pending", "data": []}
DONE = {"status": "done", "data": [{"id": 1}]}
JOB = "{{ response.job }}"


def polled(value, stop=None, extractor=None, **fields):
    strategy = {"type": "CursorPagination", "cursor_value": value}
    strategy |= {"stop_condition": stop} if stop else {}
    return simple(extractor or at("data"), pagination=strategy, **fields)


@pytest.mark.parametrize(
    ("whole", "pages"),
    [
        (polled(JOB, "{{ response.status == 'done' }}"), [WAITING] * 3 + [DONE]),
        (polled(JOB, "{{ 'rows' in response }}"), [WAITING] * 3 + [DONE | {"rows": 1}]),
        (polled(JOB, "{% set r = response %}{{ r.status == 'done' }}"), [WAITING] * 3 + [DONE]),
        (polled("{{ headers.Location }}"), [Reply("", {"Location": "j"}, 202)] * 3 + [DONE]),
        (
            polled(JOB, "{{ headers['Left'] == '0' }}"),
            [*(Reply(WAITING, {"Left": n}) for n in "321"), Reply(DONE, {"Left": "0"})],
        ),
        (
            polled(JOB, "{{ response.id is defined }}", at(), record_filter="{{ record.id }}"),
            [WAITING] * 3 + [{"id": 1}],
        ),
    ],
)
def test_a_job_is_polled_as_in_stock(whole, pages):
    ours, stock = read(whole, pages), read(whole, pages, versions.StockSource)
    assert (ids(ours.records), len(ours.requests), ours.warnings) == ([1], 4, [])
    assert ours.records == stock.records


@pytest.mark.parametrize(
    "stop",
    [
        "{{ not response.paging.next }}",
        "{{ not response.get('paging') }}",
        "{{ 'next' not in response.paging }}",
        "{{ response.paging is not defined }}",
    ],
)
def test_a_condition_that_reads_only_the_token_says_nothing_more(stop):
    got = read(
        polled("{{ response.paging.next }}", stop), [{"paging": {"next": "a"}, "data": []}] * 2
    )
    assert (len(got.requests), got.warnings) == (2, [])


@pytest.mark.parametrize("fields", [{}, {"record_filter": "{{ false }}"}])
def test_a_repeated_page_of_records_is_no_poll(fields):
    whole = polled(JOB, "{{ response.status == 'done' }}", **fields)
    assert "had no effect" in failure_of(whole, [WAITING | {"data": [{"id": 1}]}] * 2)


def test_an_hour_of_repeats_fails_and_another_body_restarts_the_clock(monkeypatch):
    minutes = count(step=10)
    now = [0]
    monkeypatch.setattr(cursor_paging, "monotonic", lambda: now[0] * 60)

    def answer(request):
        now[0] = next(minutes)
        return WAITING | {"progress": now[0] >= 50}

    with pytest.raises(StreamFailed, match="For an hour") as caught:
        read(polled(JOB, "{{ response.status == 'done' }}"), answer)
    assert (caught.value.failure_type.value, now[0]) == ("transient_error", 120)
