"""Where the CDK changes, or our faster way cannot cope, a sync is stock's."""

import json
import sys

import pytest
from airbyte_cdk.sources.declarative import decoders
from airbyte_cdk.sources.declarative.decoders import composite_raw_decoder as parsers
from airbyte_cdk.sources.declarative.parsers.manifest_component_transformer import (
    ManifestComponentTransformer,
)
from airbyte_cdk.sources.streams.concurrent.cursor import ConcurrentCursor
from airbyte_cdk.sources.types import Record

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.mocked_sync import Reply, StreamFailed
from airbyte_cdk_ext.runtime import adapter, known_code
from airbyte_cdk_ext.runtime.decoding import whole_bodies
from unit_tests.commands import spawn
from unit_tests.helpers import ROOT, at, manifest, read, retriever, run, simple, stream


def same_as_stock(whole, pages):
    ours = read(whole, pages)
    assert ours.records == read(whole, pages, versions.StockSource).records
    return ours.records


@pytest.mark.parametrize(
    ("owner", "method", "decoder", "body"),
    [
        (parsers.CsvParser, "parse", {"type": "CsvDecoder"}, "id\n1"),
        (parsers.JsonLineParser, "parse", {"type": "JsonlDecoder"}, '{"id": "1"}'),
        (parsers.JsonParser, "parse", {"type": "JsonDecoder"}, '{"id": "1"}'),
        (parsers.CompositeRawDecoder, "decode", {"type": "CsvDecoder"}, "id\n1"),
        (decoders.JsonDecoder, "decode", {"type": "JsonDecoder"}, '{"id": "1"}'),
        (decoders.XmlDecoder, "decode", {"type": "XmlDecoder"}, "<id>1</id>"),
    ],
)
def test_a_decoder_whose_code_has_changed_is_stocks(monkeypatch, owner, method, decoder, body):
    whole, original = simple(at(), decoder=decoder), getattr(owner, method)
    assert same_as_stock(whole, [body]) == [{"id": "1"}]

    def changed(self, *arguments, **named):
        return ({**each, "new": True} for each in original(self, *arguments, **named))

    monkeypatch.setattr(owner, method, changed)
    assert same_as_stock(whole, [body]) == [{"id": "1", "new": True}]


def test_a_parser_with_a_setting_that_we_do_not_know_is_stocks():
    parser, cut = parsers.CsvParser(), 'id\n"1'
    carrier = ext.Extractor({}, {}, {"extractor": at()}, parsers.CompositeRawDecoder(parser))
    with pytest.raises(Exception, match="cut short"):
        run(carrier, cut)
    parser.quoting = "lenient"
    assert run(carrier, cut) == [{"id": "1"}]


def test_a_record_that_keeps_its_data_another_way_reaches_its_message(monkeypatch):
    monkeypatch.setattr(Record, "data", property(lambda self: {**self._data, "new": True}))
    records = same_as_stock(simple(at()), [[{"id": 1}, {"id": 2}]])
    assert records == [{"id": 1, "new": True}, {"id": 2, "new": True}]


def test_a_cursor_that_uses_its_parts_another_way_keeps_them(monkeypatch):
    kinds, original = set(), ConcurrentCursor.observe

    def observe(self, record):
        kinds.add(type(self._most_recent_cursor_value_per_partition))
        original(self, record)

    monkeypatch.setattr(ConcurrentCursor, "observe", observe)
    cursor = {"cursor_field": "at", "datetime_format": "%Y", "start_datetime": "2020"}
    fields = {"incremental_sync": {"type": "DatetimeBasedCursor", **cursor}}
    got = read(manifest(stream(retriever(at()), **fields)), [{"at": "2021"}])
    assert (got.state, kinds) == ({"at": "2021"}, {dict})


def test_parameters_are_passed_down_by_stock_when_its_code_has_changed(monkeypatch):
    stock = ManifestComponentTransformer.propagate_types_and_parameters
    assert adapter.parameter_propagator() is not stock
    monkeypatch.setattr(ManifestComponentTransformer, "helper", lambda self: None, raising=False)
    assert not known_code.is_known("parameters")
    assert adapter.parameter_propagator() is stock


@pytest.mark.parametrize("template", ["{{ record.id or {[]: 1} }}", "{{ {{}: 1} if record.no }}"])
def test_a_template_that_cannot_be_compiled_is_stocks_wherever_it_stands(template):
    steps = [
        {"type": "AddFields", "fields": [{"path": ["x"], "value": template}]},
        {"type": "AddFields", "condition": template, "fields": [{"path": ["y"], "value": "1"}]},
        {"type": "RemoveFields", "condition": template, "field_pointers": [["z"]]},
    ]
    whole = manifest(stream(retriever(at(), record_filter=template), transformations=steps[::-1]))
    assert len(same_as_stock(whole, [[{"id": 1}, {"id": 2}]])) == 2


@pytest.mark.parametrize("charset", ["utf-16", "UTF-16LE", "utf-32"])
@pytest.mark.parametrize("header", ["application/xml; charset=utf-8", "", "text/xml; charset={}"])
def test_xml_that_names_a_wide_encoding_and_is_utf_8(charset, header):
    body = f'<?xml version="1.0" encoding="{charset}"?><r><n>é</n></r>'
    whole = simple(at("r"), decoder={"type": "XmlDecoder"})
    got = read(whole, [Reply(body, {"Content-Type": header.format(charset)})])
    assert (got.records, got.warnings) == ([{"n": "é"}], [])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_xml_in_a_wide_encoding_whose_byte_order_is_not_named(encoding, mark):
    charset = encoding[:-3]
    body = f'{mark}<?xml version="1.0" encoding="{charset}"?><r><n>é</n></r>'.encode(encoding)
    page = Reply(body, {"Content-Type": f"text/xml; charset={charset}"})
    assert read(simple(at("r"), decoder={"type": "XmlDecoder"}), [page]).records == [{"n": "é"}]


def test_csv_in_utf_16_without_a_mark_fails_with_its_cause():
    whole = simple(at(), decoder={"type": "CsvDecoder", "encoding": "utf-16"})
    with pytest.raises(StreamFailed, match="its CSV is not UTF-16, after line 0"):
        read(whole, [Reply("id\n1".encode("utf-16-le"))])


def test_a_bundle_parses_exactly_without_our_parser(monkeypatch):
    monkeypatch.setitem(sys.modules, "msgspec.json", None)
    parse = whole_bodies._exact_parser()
    assert parse(b'["\\u00e9", 123456789012345678901234]') == ["é", 123456789012345678901234]
    for broken in (b"[NaN]", b"[", b"\xef\xbb\xbf[]", b'"\xff"'):
        with pytest.raises(ValueError):  # noqa: PT011
            parse(broken)


STOPS_EARLY = """
import json, logging, sys, requests_mock, airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk.mocked_sync import catalog_of
source = ext.ConcurrentDeclarativeSource(config={}, source_config=json.loads(sys.argv[1]))
with requests_mock.Mocker() as mock:
    mock.get(requests_mock.ANY, json=[{"id": n} for n in range(5000)])
    next(m for m in source.read(logging.getLogger(), {}, catalog_of("items")) if m.record)
"""


def test_the_process_exits_when_its_consumer_stops():
    command = [sys.executable, "-c", STOPS_EARLY]
    assert spawn(json.dumps(simple(at())), command=command, cwd=ROOT).status == 0
