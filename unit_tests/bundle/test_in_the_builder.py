"""A bundle in the Connector Builder's test read, through the Builder's own entry point."""

import hashlib
import json
from pathlib import Path

from airbyte_cdk.connector_builder.main import handle_request
from airbyte_cdk.models import ConfiguredAirbyteCatalogSerializer

from airbyte_cdk_ext.cdk.mocked_sync import StreamRead, catalog_of, serving
from unit_tests.bundle.bundling import made
from unit_tests.helpers import at, child_of, manifest, retriever, routes, simple, stream

SPEC = {"spec": {"type": "Spec", "connection_specification": {"type": "object"}}}


def reply_to(whole, pages, is_bundled=True):
    config = {"__command": "test_read", "__injected_declarative_manifest": whole | SPEC}
    if is_bundled:
        config["__injected_declarative_manifest"] = made(whole | SPEC)[0]
        code = config["__injected_components_py"] = Path("out/components.py").read_text("utf-8")
        config["__injected_components_py_checksums"] = {
            "md5": hashlib.md5(code.encode()).hexdigest()
        }
    Path("config.json").write_text(json.dumps(config))
    catalog = ConfiguredAirbyteCatalogSerializer.dump(catalog_of("items"))
    Path("catalog.json").write_text(json.dumps(catalog))
    with serving(pages, StreamRead()):
        reply = handle_request(["read", "--config", "config.json", "--catalog", "catalog.json"])
    return json.loads(reply)["record"]["data"]


def records_in(reply):
    return [r for each in reply["slices"] for page in each["pages"] for r in page["records"]]


def test_an_integer_past_64_bits_shows_as_in_stock():
    page = {"data": [{"id": 2**70, "in": [{"n": -(2**63) - 1}], "fits": 2**64 - 1}]}
    ours, stock = (records_in(reply_to(simple(at("data")), [page], b)) for b in (True, False))
    assert repr(ours) == repr(stock)
    assert ours == [{"id": 2.0**70, "in": [{"n": -(2.0**63)}], "fits": 2**64 - 1}]


def test_warnings_reach_the_logs_a_parents_too():
    lenient = at("data", on_missing_path="warn")
    whole = manifest(child_of(stream(retriever(lenient, "/top"), "top"), extractor=lenient))
    for api, name in [
        (routes(top={"date": []}), "top"),
        (routes(top={"data": [{"id": 1}]}, items_1={"date": []}), "items"),
    ]:
        (log,) = (each for each in reply_to(whole, api)["logs"] if "lacks" in each["message"])
        assert log["level"] == "WARN"
        assert log["message"].startswith(f'Stream "{name}": A page lacks the path')
