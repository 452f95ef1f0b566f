"""What `suggest` writes also runs as a bundle, in a stock source."""

import pytest

from airbyte_cdk_ext.cdk.mocked_sync import read_with
from unit_tests.bundle.bundling import made
from unit_tests.loopback import running
from unit_tests.suggest.shop import cut, suggested
from unit_tests.suggest.test_paging import APIS


@pytest.mark.parametrize("name", ["the last id of an array", "an offset from 1"])
def test_a_suggested_manifest_runs_as_a_bundle(name):
    with running(APIS[name][0]) as server:
        text = suggested(server).text
    bundled, source = made(text)
    pages = [cut(0), cut(3), cut(6), []]
    got = read_with(source, bundled, "orders_lines", pages, {}, None)
    assert (len(got.records), got.warnings, len(got.requests)) == (12, [], APIS[name][1])
    assert got.requests[1].query in ("starting_after=102", "offset=4")
