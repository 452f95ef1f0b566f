"""The helpers that connector authors' tests use."""

import pytest

from airbyte_cdk_ext.cdk.mocked_sync import StreamFailed
from airbyte_cdk_ext.testing import extract, read_stream
from unit_tests.helpers import at, ids, simple


def test_extract_takes_a_config_and_a_decoder():
    records = extract(
        at("{{ config.key }}"),
        '{"a": 1}\n{"a": 2}',
        config={"key": "a"},
        decoder={"type": "JsonlDecoder"},
    )
    assert records == [1, 2]


def test_extract_warns_through_the_logger(caplog):
    assert extract(at("date", on_missing_path="warn"), {"data": []}) == []
    assert 'Did you mean "data"?' in caplog.text


def test_a_stream_that_does_not_exist_is_an_error():
    with pytest.raises(ValueError, match='Did you mean "items"'):
        read_stream(simple(at()), "item", [])


def test_running_out_of_pages_fails_at_once_and_keeps_the_records():
    whole = simple(at(), pagination={"type": "PageIncrement", "page_size": 1})
    with pytest.raises(StreamFailed, match="page=1 was requested after") as failure:
        read_stream(whole, "items", [[{"id": 1}]])
    assert failure.value.read.records == [{"id": 1}]


def test_one_read_does_not_see_anothers_cached_responses():
    whole = simple(at())
    whole["streams"][0]["retriever"]["requester"]["use_cache"] = True
    assert [ids(read_stream(whole, "items", [{"id": n}]).records) for n in (1, 2)] == [[1], [2]]
