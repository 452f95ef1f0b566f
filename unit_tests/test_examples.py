"""Each example, through the real command line and the example API."""

import json

import pytest
from airbyte_cdk.sources.declarative.parsers.manifest_reference_resolver import (
    ManifestReferenceResolver,
)

from examples import api, demo, endpoints
from unit_tests.commands import fork, invoke
from unit_tests.helpers import ROOT, load_yaml, on_the_newest_cdk

# bundle/test_running.py reads each example on the oldest CDK too.
pytestmark = on_the_newest_cdk
# The number of records, and the last.
EXPECTED = {
    "analytics_report": (
        4,
        {
            "date": "20240302",
            "country": "Peru",
            "activeUsers": "22",
            "sessions": "31",
            "time_zone": "Etc/UTC",
        },
    ),
    "forum_comments": (7, {"id": 7, "text": "See the cookbook", "reply_to": 6, "depth": 1}),
    "jsonapi_articles": (
        2,
        {
            "id": "2",
            "author": "Docs team",
            "tags": ["paging", "xml"],
            "title": "Feeds",
            "version": "1.10",
        },
    ),
    "github_reactions": (
        4,
        {
            "id": "RE2b",
            "content": "EYES",
            "pull_request_id": "PR2",
            "review_id": "R2",
            "comment_id": "C2a",
        },
    ),
    "github_reviews": (4, {"id": "R8_3", "state": "APPROVED", "pull_request_number": 8}),
    "monday_items": (5, {"id": "104", "name": "Order lunch", "state": "active"}),
    "shop_orders": (
        9,
        {"id": "line_4_1", "sku": "pot", "order_id": "order_4", "order_updated": "2024-03-04"},
    ),
    "stripe_invoice_lines": (
        9,
        {
            "id": "il_51",
            "description": "Storage",
            "amount": 3000,
            "invoice_id": "in_5",
            "invoice_updated": 1700432000,
        },
    ),
    "zendesk_chat_bans": (
        7,
        {"id": 7, "reason": "spam", "ip_address": "192.0.2.7", "kind": "ip_address"},
    ),
}


@pytest.fixture(autouse=True)
def _without_a_new_interpreter(monkeypatch):
    def output_of(arguments):
        outcome = fork(*arguments)
        assert outcome.status == 0
        return outcome.out

    monkeypatch.setattr(demo, "output_of", output_of)


@pytest.mark.parametrize("manifest", demo.MANIFESTS, ids=lambda path: path.stem)
def test_an_example_gives_its_records_without_a_warning(manifest):
    with api.running() as server:
        output = demo.sync(manifest, server.url)
    messages = map(json.loads, output.splitlines())
    records = demo.records_in(output)[demo.stream_of(manifest)["name"]]
    assert (len(records), records[-1]) == EXPECTED[manifest.stem]
    assert {each["log"]["level"] for each in messages if "log" in each} == {"INFO"}
    assert invoke("validate", "--strict", manifest).status == 0


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("examples/**/*.yaml")), ids=lambda path: path.stem
)
def test_each_schema_lists_its_properties(path):
    """PyAirbyte cannot load a stream whose schema has none."""
    whole = ManifestReferenceResolver().preprocess_manifest(load_yaml(path.read_bytes()))
    assert all(stream["schema_loader"]["schema"]["properties"] for stream in whole["streams"])


def test_the_saved_response_is_the_apis():
    assert json.loads(
        (ROOT / "examples/stripe_events.json").read_bytes()
    ) == endpoints.stripe_events({})


def test_the_demo_shows_what_went_in_and_what_came_out():
    with api.running() as server, demo.console.capture() as shown:
        demo.show_first_connector(server)
        demo.show(ROOT / "examples/stripe_invoice_lines.yaml", server)
    parts = (
        "airbyte-cdk-ext load",
        "orders_refunds",
        demo.QUERY[:40],
        "evt_1",
        "expand_records_from_field",
        "9 records",
        "il_43",
        "A second run",
    )
    assert [part for part in parts if part not in shown.get()] == []


def test_the_shops_three_streams_share_their_pages():
    with api.running() as server:
        demo.sync(ROOT / "examples/shop_orders.yaml", server.url)
    kinds = [next(iter(answer["data"] or ["throttled"])) for answer in server.responses]
    assert sorted(kinds) == ["order", "order", "orders", "orders", "throttled"]
