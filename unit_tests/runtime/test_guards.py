"""The streaming guard, and the CDK's gate on custom code."""

import io

import pytest
import requests
import urllib3
from airbyte_cdk.sources.declarative.decoders import CompositeRawDecoder
from airbyte_cdk.sources.declarative.decoders.composite_raw_decoder import JsonLineParser

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk import versions
from unit_tests.helpers import (
    STREAMING,
    at,
    build,
    combined,
    custom,
    expander,
    families,
    ids,
    needs_gate,
    read,
    refusal,
    retriever,
    simple,
)

JSONL = {"type": "JsonlDecoder"}
STREAMING_DECODERS = [
    JSONL,
    {"type": "CsvDecoder"},
    {"type": "IterableDecoder"},
    {"type": "GzipDecoder", "decoder": {"type": "JsonDecoder"}},
]


@pytest.mark.parametrize("in_builder", [False, True])
@pytest.mark.parametrize("decoder", STREAMING_DECODERS, ids=lambda decoder: decoder["type"])
def test_the_builder_refuses_what_production_refuses(decoder, in_builder):
    whole = simple(combined(at("a"), at("b")), decoder=decoder)
    error = refusal(whole, emit_connector_builder_messages=in_builder)
    assert error.message == STREAMING
    assert "can be read only once" in error.internal_message


def live_response():
    response = requests.Response()
    response.status_code = 200
    body = io.BytesIO(b'{"a": [{"id": 1}], "b": [{"id": 2}]}\n')
    response.raw = urllib3.HTTPResponse(body, preload_content=False)
    return response


def branches(decoder):
    return [ext.DpathExtractor([key], {}, {}, decoder) for key in "ab"]


def test_a_second_reader_of_a_real_stream_would_lose_its_records():
    first, second = branches(CompositeRawDecoder(JsonLineParser()))
    response = live_response()
    assert ids(first.extract_records(response)) == [1]
    assert response.raw.read() in (b"", None)
    with pytest.raises(ValueError, match=STREAMING):
        ext.CombinedExtractor([first, second], {})


def test_a_decoder_that_is_buffered_in_production_passes():
    extractor = ext.CombinedExtractor(branches(CompositeRawDecoder(JsonLineParser(), False)), {})
    assert ids(extractor.extract_records(live_response())) == [1, 2]


def test_a_streaming_decoder_assigned_later_is_refused_when_read():
    extractor = build(combined(at("a"), at("b")))
    extractor.extractors[1].decoder = CompositeRawDecoder(JsonLineParser())
    with pytest.raises(ValueError, match=STREAMING):
        list(extractor.extract_records(live_response()))


def test_a_table_of_jsonl_rows_is_read_one_row_at_a_time():
    body = io.BytesIO(b'["id"]\n' + b"[1]\n" * 100_000)
    response = live_response()
    response.raw = urllib3.HTTPResponse(body, preload_content=False)
    table = ext.TableExtractor(decoder=CompositeRawDecoder(JsonLineParser()))
    assert next(iter(table.extract_records(response))) == {"id": 1}
    assert body.tell() < 100_000


@needs_gate
class TestAnUntrustedManifest:
    def test_runs_our_types(self):
        whole = simple(combined(at("data", expand=expander("kids"))))
        assert ids(read(whole, [{"data": families(1, 1)}], **versions.UNTRUSTED).records) == ["0.0"]

    @pytest.mark.parametrize(
        "extractor",
        [
            combined(combined(custom("RecordExtractor", "Reversed"))),
            at(
                expand=expander(
                    "kids",
                    truncation_indicator_path=["more"],
                    truncated_list_retriever=retriever(custom("RecordExtractor", "Reversed")),
                )
            ),
            {
                "type": "CustomRecordExtractor",
                "class_name": "airbyte_cdk_ext.Extractor",
                "definition": {"extractor": custom("RecordExtractor", "Reversed")},
            },
        ],
    )
    def test_refuses_a_nested_class_name_until_it_is_allowed(self, extractor, monkeypatch):
        with pytest.raises(Exception, match="AIRBYTE_ENABLE_UNSAFE_CODE"):
            read(simple(extractor), [], **versions.UNTRUSTED)
        monkeypatch.setenv("AIRBYTE_ENABLE_UNSAFE_CODE", "true")
        assert len(read(simple(extractor), [{}], **versions.UNTRUSTED).requests) == 1
