"""One rule for every decoder: a broken body never passes for whole, and text arrives as sent."""

import gzip
import io
import json
import socket
import threading
import zipfile

import pytest
import requests

import airbyte_cdk_ext as ext
from airbyte_cdk_ext import testing
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.cdk.mocked_sync import Reply
from airbyte_cdk_ext.cdk.offline import build_decoder
from airbyte_cdk_ext.runtime.messages import ExtractionError
from unit_tests.helpers import (
    at,
    build,
    custom,
    expander,
    failure_of,
    ids,
    needs_stock_components,
    read,
    retriever,
    routes,
    run,
    simple,
)

JSON, JSONL, CSV, XML = ({"type": f"{name}Decoder"} for name in ("Json", "Jsonl", "Csv", "Xml"))
ITEMS = {"type": "JsonItemsDecoder", "items_path": "data"}
BIG = 2**70
both_ways = pytest.mark.parametrize("in_builder", [False, True])


def gzipped(decoder):
    return {"type": "GzipDecoder", "decoder": decoder}


def zipped(decoder):
    return {"type": "ZipfileDecoder", "decoder": decoder}


def archive(body):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        file.writestr("folder/", "")
        file.writestr("folder/part", body)
    return data.getvalue()


def in_every_wrapping(decoder, body):
    yield decoder, body
    if decoder != XML:
        yield gzipped(decoder), gzip.compress(body)
        yield zipped(decoder), archive(body)


def sync(decoder, body, in_builder=False, path=(), headers=(), **options):
    whole = simple(at(*path, **options), decoder=decoder)
    return read(whole, [Reply(body, dict(headers))], emit_connector_builder_messages=in_builder)


def failure(decoder, body, **arguments):
    with pytest.raises(testing.StreamFailed) as caught:
        sync(decoder, body, **arguments)
    assert "secret" not in f"{caught.value.message} {caught.value.internal_message}"
    return f"{caught.value.failure_type.value}: {caught.value.message}"


@both_ways
@pytest.mark.parametrize(
    ("decoder", "body"),
    [
        *in_every_wrapping(JSON, b'[{"id": "secret'),
        *in_every_wrapping(JSONL, b'{"id": 1}\n{"id": "secret\n\n'),
        *in_every_wrapping(CSV, b'id,note\n1,"secret\n2,b\n'),
        (JSONL, '{"id": "é'.encode()[:-1]),
        (CSV, "id\né".encode()[:-1]),
        (CSV, b'id,"secret'),
        (CSV, b'id\n"secret\n' + b"1\n" * 100_000),
        (gzipped(JSONL), gzip.compress(b'{"id": 1}\n' * 99)[:-4]),
        (zipped(JSONL), archive(b'{"id": 1}')[:-30]),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_a_body_cut_short_fails_whatever_on_missing_path_says(decoder, body, in_builder):
    message = failure(decoder, body, in_builder=in_builder, on_missing_path="ignore")
    assert message.startswith("transient_error: The response was cut short")


def test_xml_cut_anywhere_is_a_transient_error():
    whole = '<?xml version="1.0"?><r a="é"><!-- c --><i><![CDATA[x]]>&amp;</i></r>'.encode()
    for length in range(1, len(whole)):
        with pytest.raises(ExtractionError, match="cut short"):
            testing.extract(at("r"), whole[:length], decoder=XML)


def test_transport_gzip_is_unzipped_and_may_not_end_early():
    body, headers = gzip.compress(b'{"id": 1}\n'), {"Content-Encoding": "gzip"}
    assert sync(JSONL, body, headers=headers).records == [{"id": 1}]
    assert "cut short" in failure(JSONL, body[:-4], headers=headers)


def test_a_connection_that_closes_early_is_a_transient_error():
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer():
            with server.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"id": 1}\n')

        threading.Thread(target=answer, daemon=True).start()
        session = requests.Session()
        session.trust_env = False
        response = session.get(f"http://127.0.0.1:{server.getsockname()[1]}", stream=True)
    extractor = build(at(), decoder=build_decoder(ext.ModelToComponentFactory(), JSONL, {}))
    with pytest.raises(ExtractionError, match="cut short: the connection closed"):
        list(extractor.extract_records(response))


@pytest.mark.parametrize("body", ["<r>\n<i>secret & co</i></r>", "<r>\n<i>secret\x0b</i></r>"])
def test_malformed_xml_fails_with_its_place(body):
    message = failure(XML, body, on_missing_path="ignore")
    assert message.startswith(
        "system_error: The response is malformed: its XML fails at line 2, col"
    )


@both_ways
@pytest.mark.parametrize("decoder", [JSON, JSONL, CSV, XML, gzipped(JSON), zipped(CSV)], ids=str)
def test_an_error_page_is_a_miss(decoder, in_builder):
    page = "<!DOCTYPE html>\n<html><body><br>secret"
    got = sync(decoder, page, in_builder, on_missing_path="warn")
    (warning,) = got.warnings
    assert (got.records, "secret" in warning) == ([], False)
    assert sync(decoder, page, in_builder, on_missing_path="ignore").warnings == []
    assert failure(decoder, page).startswith("config_error")


def test_a_line_that_ends_early_is_only_a_miss_when_others_follow():
    got = sync(JSONL, '{"id": 1}\n{"id": "secret\n[INFO] secret\n{"id": 2}', on_missing_path="warn")
    assert ids(got.records) == [1, 2]
    assert [
        "Line 2 of" in w and "1 later line" in w and "secret" not in w for w in got.warnings
    ] == [True]


def test_a_skipped_line_is_reported_also_where_a_miss_is_not(caplog):
    extractor = build(at(), decoder=build_decoder(ext.ModelToComponentFactory(), JSONL, {}))
    assert run(extractor, 'text\n{"id": 1}') == [{"id": 1}]
    (message,) = extractor.stream_context.warnings.repository.consume_queue()
    assert message.log.message.startswith("Line 1 of a JSONL body")


def test_a_users_extractor_gets_the_same_decoder():
    whole = simple(custom("RecordExtractor", "Decoding"), decoder=JSONL)
    assert "Line 1 of" in failure_of(whole, ['text\n{"id": 1}'])


def test_an_error_page_inside_a_fetch_is_a_miss():
    fetcher = retriever(at("data"), "/kids")
    fetching = expander(
        "kids", truncation_indicator_path=["more"], truncated_list_retriever=fetcher
    )
    api = routes(items={"more": True, "kids": []}, kids="<html>down</html>")
    assert "could not be read as JSON" in failure_of(simple(at(expand=fetching)), api)


@pytest.mark.parametrize(
    "pagination",
    [
        {"type": "OffsetIncrement", "page_size": 1, "inject_on_first_request": True},
        {
            "type": "PageIncrement",
            "page_size": 1,
            "inject_on_first_request": True,
            "start_from_page": 1,
        },
        custom("PaginationStrategy", "OwnPageIncrement", page_size=1),
    ],
    ids=lambda strategy: strategy["type"],
)
def test_an_empty_body_is_a_miss_only_after_the_first_page(pagination):
    whole = simple(at("data", on_missing_path="fail"), pagination=pagination)
    assert read(whole, [b""]).warnings == []
    with pytest.raises(testing.StreamFailed, match="after the first was empty"):
        read(whole, [{"data": [{"id": 1}]}, b""])


@pytest.mark.parametrize(
    ("decoder", "body"),
    [
        *in_every_wrapping(JSON, '{"town": "Liège"}'.encode("utf-8-sig")),
        *in_every_wrapping(JSONL, '{"town": "Liège"}\r\n'.encode("utf-8-sig")),
        *in_every_wrapping(CSV, '"town"\r\nLiège\r\n'.encode("utf-8-sig")),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_a_byte_order_mark_is_never_data(decoder, body):
    got = sync(decoder, body)
    assert (got.records, got.warnings) == ([{"town": "Liège"}], [])


@pytest.mark.parametrize(
    ("decoder", "text", "encoding", "charset"),
    [
        (JSON, '{"r": {"town": "%s"}}', "shift_jis", "Shift_JIS"),
        (JSON, '{"r": {"town": "%s"}}', "utf-16-le", '"utf-16le"'),
        (JSON, '{"r": {"town": "%s"}}', "utf-8", "ISO-8859-1"),
        (JSON, '{"r": {"town": "%s"}}', "utf-8-sig", "no-such-thing"),
        (JSONL, '{"r": {"town": "%s"}}', "shift_jis", "Shift_JIS"),
        (XML, "<r><town>%s</town></r>", "shift_jis", "Shift_JIS"),
        (XML, "<r><town>%s</town></r>", "utf-16", None),
        (XML, "<r><town>%s</town></r>", "utf-8-sig", "ISO-8859-1"),
        (
            XML,
            '<?xml version="1.0" encoding="Shift_JIS"?><r><town>%s</town></r>',
            "shift_jis",
            None,
        ),
        (XML, '<?xml version="1.0" encoding="latin1"?><r><town>%s</town></r>', "utf-8", "utf-8"),
    ],
)
def test_text_is_read_in_the_encoding_that_it_was_sent_in(decoder, text, encoding, charset):
    headers = {"Content-Type": "text/plain" + (f"; charset={charset}" if charset else "")}
    got = sync(decoder, (text % "東京").encode(encoding), path=["r"], headers=headers)
    assert got.records == [{"town": "東京"}]


@pytest.mark.parametrize("decoder", [JSONL, CSV], ids=str)
def test_an_undecodable_byte_is_a_system_error(decoder):
    assert failure(decoder, b'"secret\xff"\n"a"\n').startswith("system_error")


@pytest.mark.parametrize(
    ("decoder", "body"),
    [*in_every_wrapping(JSON, b'{"n": -%d}' % BIG), (JSONL, b'{"n": -%d, "x": NaN}' % BIG)],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_an_integer_keeps_every_digit(decoder, body):
    assert repr(sync(decoder, body).records[0]["n"]) == f"-{BIG}"


@needs_stock_components
def test_the_items_decoder_follows_the_same_rules():
    body = json.dumps({"data": [{"n": BIG, "in": [1.5]}]})
    assert repr(sync(ITEMS, body.encode("utf-8-sig")).records) == repr([{"n": BIG, "in": [1.5]}])
    assert "cut short" in failure(ITEMS, body[:-1])
    assert "malformed" in failure(ITEMS, '{"data": [secret]}')
    assert "could not be read as JSON" in failure(ITEMS, "<html>")


def test_csv_is_otherwise_read_as_stock_reads_it():
    decoder = CSV | {"delimiter": "\\t", "set_values_to_none": ["NA"], "encoding": "latin-1"}
    body = 'a\tb\r\n"x"y\tNA\r\n\r\n"é\r\nz"\n1\t2\t3\n"ends"\t"here"'.encode("latin-1")
    whole = simple(at(on_missing_path="warn"), decoder=decoder)
    assert read(whole, [body]).records == read(whole, [body], versions.StockSource).records
