"""Bodies that are cut short, or are not JSON."""

import pytest

from airbyte_cdk_ext import testing
from airbyte_cdk_ext.cdk.offline import as_bytes
from airbyte_cdk_ext.runtime.messages import ExtractionError
from unit_tests.helpers import at, build, failure_of, ids, read, run, simple

WHOLE = (
    r'{"data": [{"id": -1.5e+3, "a": "é\u00e9\ud83d\ude00\n", "b": [true, false, null]}]}'.encode()
)


def test_a_body_cut_anywhere_is_a_transient_error():
    extractor = build(at("data", on_missing_path="ignore"))
    for length in range(1, len(WHOLE)):
        with pytest.raises(ExtractionError, match="cut short") as caught:
            run(extractor, WHOLE[:length])
        assert caught.value.failure_type.value == "transient_error"


@pytest.mark.parametrize(
    "body", ["<html>secret</html>", "[INFO] secret", '{"a": secret}', "secret"]
)
def test_a_body_that_is_not_json_is_a_miss_that_does_not_quote_it(body):
    message = failure_of(simple(at("data")), [body])
    assert "could not be read as JSON" in message
    assert "secret" not in message


@pytest.mark.parametrize("body", ["", "  ", "{}", "[]", "null", {"data": None}, {"data": []}])
def test_an_empty_answer_is_quiet(body):
    got = read(simple(at("data", "items", on_missing_path="fail")), [body if body != "" else b""])
    assert (got.records, got.warnings) == ([], [])


def test_a_byte_order_mark_is_ignored_by_the_paginator_too():
    whole = simple(
        at("data"), pagination={"type": "CursorPagination", "cursor_value": "{{ response.next }}"}
    )
    pages = [
        b"\xef\xbb\xbf" + as_bytes({"data": [{"id": n}], "next": to})
        for n, to in ((1, "x"), (2, None))
    ]
    assert ids(read(whole, pages).records) == [1, 2]


def test_what_only_the_standard_library_parses_is_read_as_in_stock():
    assert testing.extract(at(), '{"id": Infinity}') == [{"id": float("inf")}]
