"""Whatever the API, `suggest` fails, or `read` fails, or `read` gives every record."""

import random
from dataclasses import dataclass
from itertools import accumulate

import pytest

from airbyte_cdk_ext.cdk.mocked_sync import Reply
from unit_tests.helpers import on_the_newest_cdk
from unit_tests.loopback import running
from unit_tests.suggest.shop import connector_of, given, link_to, run_suggest

pytestmark = [pytest.mark.usefixtures("folder"), on_the_newest_cdk]
WITH_TOKENS = ("link", "link header", "token", "token header")
APIS = 60


@dataclass
class Api:
    convention: str
    first_number: int
    # The lengths of the first pages. All later pages are as long as the last of these.
    lengths: list
    ending: str
    hint: str | None
    ids: list
    # The calls before which a record is added at the top.
    inserts: set
    calls: int = 0

    @classmethod
    def drawn(cls, draw):
        convention = draw.choice([*WITH_TOKENS, "page", "page", "offset", "last id"])
        size = draw.choice([3, 5, 10])
        # Where nothing but an empty page shows the end, a page in the middle cannot be empty.
        odd = [size - 1, 1, *[0] * 3 * (convention in WITH_TOKENS)]
        lengths = [draw.choice([size] * 4 + odd) for _ in range(5)]
        return cls(
            convention=convention,
            first_number=draw.choice([0, 1]),
            lengths=[lengths[0] and size, *lengths[1:], size],
            ending=draw.choice(["empty", "empty", "repeat", "refusal", "zero"]),
            hint=draw.choice([None, "total", "has_more"]),
            ids=list(range(draw.randint(size + 1, size * 7), 0, -1)),
            inserts=set(draw.sample(range(1, 6), draw.choice([0, 0, 1, 2]))),
        )

    def answer(self, call):
        if self.calls in self.inserts:
            self.ids.insert(0, self.ids[0] + 1)
        self.calls += 1
        starts = [0, *accumulate(self.lengths + self.lengths[-1:] * len(self.ids))]
        last_page = max(n for n, start in enumerate(starts) if start < len(self.ids))
        if self.convention in ("offset", "last id"):
            after = given(call, "starting_after", None) if self.convention == "last id" else None
            start = given(call, "offset") if self.convention == "offset" else 0
            start = self.ids.index(after) + 1 if after else start
            return self.page(start, start + self.lengths[-1], {}, {})
        name = "page" if self.convention == "page" else "cursor"
        first = self.first_number if self.convention == "page" else 0
        number = max(given(call, name, first) - first, 0)
        if number > last_page and self.ending == "refusal":
            return Reply({"detail": "No such page."}, status=404)
        number = min(number, last_page + (self.ending != "repeat"))
        token = f"t{number + 1}" if number < last_page else None
        link = token and link_to(call, cursor=token)
        body = {
            "link": {"next": link},
            "token": {"next_cursor": token or ("0" if self.ending == "zero" else None)},
        }
        headers = {
            "link header": {"Link": f'<{link}>; rel="next"'},
            "token header": {"X-Next-Cursor": token},
        }
        headers = headers.get(self.convention, {}) if token else {}
        return self.page(*starts[number : number + 2], body.get(self.convention, {}), headers)

    def page(self, start, end, body, headers):
        hints = {"total": len(self.ids), "has_more": end < len(self.ids)}
        hint = {self.hint: hints[self.hint]} if self.hint else {}
        records = [{"id": each} for each in self.ids[start:end]]
        return Reply({"orders": records, **body, **hint}, headers=headers)


def outcome_of(seed):
    draw = random.Random(seed)
    api = Api.drawn(draw)
    with running(api.answer) as server:
        outcome = run_suggest(server, "--pages", str(draw.choice([2, 3, 20])))
        if outcome.status:
            return "refused"
        api.inserts.clear()
        got = connector_of(outcome).sync(server, may_fail=True)
    is_whole = {each["id"] for each in got.records.get("orders", ())} == set(api.ids)
    return "failed" if got.errors else "whole" if is_whole else "short"


def test_no_sync_succeeds_short_and_nine_in_ten_are_whole():
    outcomes = {seed: outcome_of(seed) for seed in range(APIS)}
    others = {seed: each for seed, each in outcomes.items() if each != "whole"}
    assert "short" not in others.values(), others
    assert len(others) <= APIS / 10, others
