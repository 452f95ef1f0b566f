"""A config's secret never shows, however a message cuts or escapes it."""

import json
from pathlib import Path

import pytest

from examples import api
from unit_tests.commands import fork, invoke
from unit_tests.helpers import ROOT, at, expander, manifest, retriever, stream

pytestmark = pytest.mark.usefixtures("folder")
SECRET = 's3cr3t"é\n' * 400
SPEC = {
    "type": "Spec",
    "connection_specification": {
        "properties": {"token": {"type": "string", "airbyte_secret": True}}
    },
}
TOKEN = "{{ config.token }}"
READ = ("read", "--config", "config.json", "--catalog", "catalog.json", "--manifest-path", "m.yaml")


@pytest.fixture(autouse=True)
def server(folder):
    Path("config.json").write_text(json.dumps({"token": SECRET}))
    Path("catalog.json").write_text((ROOT / "examples/catalog.json").read_text())
    with api.running() as running:
        yield running


def write(server, extractor, spec=SPEC, **top):
    its_retriever = retriever(extractor, "/zendesk/api/v2/bans")
    its_retriever["requester"]["url_base"] = server.url
    whole = manifest(
        stream(its_retriever, "invoice_lines"), **top, **({"spec": spec} if spec else {})
    )
    Path("m.yaml").write_text(json.dumps(whole))


def said(outcome):
    assert "s3cr3t" not in outcome.out + outcome.err
    return outcome.out + outcome.err


@pytest.mark.parametrize("flags", [(), ("--debug",)])
@pytest.mark.parametrize("spec", [SPEC, "#/definitions/spec"])
def test_a_mistyped_template_while_the_source_is_built(server, spec, flags):
    level = {
        "type": "ConcurrencyLevel",
        "default_concurrency": "{{ confg.n }}",
        "max_concurrency": 2,
    }
    write(server, at(), spec, definitions={"spec": SPEC}, concurrency_level=level)
    assert "undeclared variables" in said(fork(*READ, *flags, may_show_traceback=True))


def test_a_mistyped_template_while_a_stream_is_read(server):
    write(server, at())
    Path("m.yaml").write_text(Path("m.yaml").read_text().replace("/zendesk", "/{{ confg.x }}"))
    assert "undeclared variables" in said(fork(*READ))


@pytest.mark.parametrize("spec", [SPEC, None])
def test_a_path_shows_its_template_and_not_its_value(server, spec):
    clashing = [{"parent_path": ["a"], "record_path": [TOKEN]}]
    inner = expander("b", parent_fields=clashing)
    write(
        server, at(TOKEN, expand=expander("a", parent_fields=clashing, record_expander=inner)), spec
    )
    assert TOKEN in said(invoke("validate", "m.yaml", "--config", "config.json"))
    write(server, at(TOKEN), spec)
    assert TOKEN in said(invoke("try", "m.yaml", "-", "--config", "config.json", stdin='{"a": 1}'))
    assert TOKEN in said(fork(*READ))


def test_a_key_of_the_response_that_is_a_secret_is_masked(server):
    write(server, at("data"))
    body = json.dumps({SECRET: [{"id": 1}]})
    assert "****" in said(invoke("try", "m.yaml", "-", "--config", "config.json", stdin=body))
