"""Tables as people save them: CSV, titles above the header, and headers across pages."""

import gzip
import io
import zipfile

import pytest
from airbyte_cdk.sources.declarative.decoders import composite_raw_decoder as parsers

from airbyte_cdk_ext.cdk.mocked_sync import Reply, StreamFailed
from unit_tests.helpers import at, combined, failure_of, ids, query, read, simple

CSV = {"type": "CsvDecoder"}
ZIP = {"type": "ZipfileDecoder", "decoder": CSV}
TITLED = "Report\n\n,\nid,n\n1,a\n \n2\n"


def table(**options):
    return {"type": "TableExtractor", **options}


def zipped(*texts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, text in enumerate(texts):
            archive.writestr(f"{number}.csv", text)
    return buffer.getvalue()


@pytest.mark.parametrize("builder", [False, True])
@pytest.mark.parametrize(
    ("decoder", "body"),
    [
        (CSV, TITLED),
        (CSV, "\ufeff" + TITLED.replace("\n", "\r\n")),
        (CSV | {"delimiter": ";", "encoding": "utf-16"}, TITLED.replace(",", ";").encode("utf-16")),
        ({"type": "GzipDecoder", "decoder": CSV}, gzip.compress(TITLED.encode())),
        (ZIP, zipped("id,n\n1,a", "", "Other\nid,n\n2")),
    ],
)
def test_the_header_is_found_in_each_file(decoder, body, builder):
    whole = simple(table(header_contains=["id"]), decoder=decoder)
    got = read(whole, [body], emit_connector_builder_messages=builder)
    assert (got.records, got.warnings) == ([{"id": "1", "n": "a"}, {"id": "2", "n": None}], [])


def test_each_branch_reads_an_archive_whole():
    whole = simple(combined(table(), at(), table()), decoder=ZIP)
    assert ids(read(whole, [zipped("id\n1", "id\n2")]).records) == ["1", "2"] * 3


def test_cells_become_null_as_the_decoder_says_and_names_do_not():
    whole = simple(table(), decoder=CSV | {"set_values_to_none": ["NA"]})
    assert read(whole, ["\n,\nNA,b\nNA,1"]).records == [{"NA": None, "b": "1"}]


@pytest.mark.parametrize(
    ("columns", "records"),
    [
        ({"column_names": ["x", "y"]}, [{"x": "a", "y": "2024"}, {"x": "1", "y": "2"}]),
        ({"column_name": "x", "values_path": [1]}, [{"x": "2024"}, {"x": "2"}]),
        # As in the first releases, a column may be read by the header's name for it.
        ({"column_name": "x", "values_path": ["a"]}, [{"x": "1"}]),
        ({"column_name": "x", "values_path": [2024]}, [{"x": "2"}]),
        ({"column_names": ["x", "y"], "values_path": ["*"]}, [{"x": "1", "y": "2"}]),
    ],
)
def test_columns_of_csv_by_position_or_by_name(columns, records):
    got = read(simple(table(table_columns=[columns]), decoder=CSV), ["a,2024\n1,2\n"])
    assert (got.records, got.warnings) == (records, [])


def test_a_parser_that_has_changed_still_gives_a_table(monkeypatch):
    original = parsers.CsvParser.parse
    monkeypatch.setattr(parsers.CsvParser, "parse", lambda self, data: original(self, data))
    whole = simple(table(header_contains=["id"]), decoder=CSV)
    assert read(whole, ["Report\nid,n\n1,a\n"]).records == [{"id": "1", "n": "a"}]


@pytest.mark.parametrize(
    ("extractor", "decoder", "body", "said"),
    [
        (table(), CSV, "Report,2024\nid,n,c", "set header_contains"),
        (table(), CSV, 'id\n"1', "cut short"),
        (table(), ZIP, zipped(gzip.compress(b"id\n" + b"1\n" * 20_000)[:-9]), "cut short"),
        (table(header_contains=["no"], on_missing_path="fail"), CSV, "id\n1", "No row has"),
    ],
)
def test_a_table_that_cannot_be_read_fails(extractor, decoder, body, said):
    with pytest.raises(StreamFailed, match=said):
        read(simple(extractor, decoder=decoder), [body])


def test_a_table_with_no_filled_row_is_no_miss():
    assert read(simple(table(header_contains=["id"]), decoder=CSV), [",\n\n"]).warnings == []


@pytest.mark.parametrize(
    ("options", "wrap"),
    [
        ({}, list),
        ({"page_items_path": []}, list),
        ({"rows_path": ["r"], "page_items_path": ["r", "*"]}, lambda rows: {"r": rows}),
        ({"field_path": ["t", "*"], "page_items_path": ["t", 0]}, lambda rows: {"t": [rows]}),
    ],
)
def test_neither_the_header_nor_a_title_counts_towards_a_page(options, wrap):
    def answer(request):
        start = int(query(request).get("offset", 0))
        return wrap([["Report"], ["id"], *([n] for n in range(10)[start : start + 4])])

    pagination = {"type": "OffsetIncrement", "page_size": 4}
    got = read(simple(table(header_contains=["id"], **options), pagination=pagination), answer)
    assert (list(map(int, ids(got.records))), got.warnings) == (list(range(10)), [])


def test_an_api_that_pages_the_header_too_is_read_to_its_end():
    rows = [["id"], *([n] for n in range(6))]

    def answer(request):
        return rows[int(query(request).get("offset", 0)) :][:3]

    lenient = table(on_missing_path="warn")
    got = read(simple(lenient, pagination={"type": "OffsetIncrement", "page_size": 3}), answer)
    assert [query(each).get("offset") for each in got.requests] == [None, "3", "6"]
    assert ["column_names" in each for each in got.warnings] == [True]


def test_each_slice_may_have_a_header_of_its_own():
    router = {"type": "ListPartitionRouter", "cursor_field": "p", "values": list("abcdef")}
    pagination = {"type": "PageIncrement", "page_size": 3}
    whole = simple(
        table(), path="/{{ stream_partition.p }}", pagination=pagination, partition_router=router
    )
    got = read(whole, lambda request: [[request.path], *[[1]] * (1 if query(request) else 3)])
    assert (len(got.records), got.warnings) == (24, [])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_json_after_a_utf_16_mark_reaches_the_paginator_and_is_seen_to_be_cut(encoding):
    def marked(text):
        return f"\ufeff{text}".encode(encoding)

    strategy = {"type": "CursorPagination", "cursor_value": "{{ response.next or '' }}"}
    whole = simple(at("data"), pagination=strategy | {"stop_condition": "{{ not response.next }}"})
    pages = [marked('{"data": [{"id": "é"}], "next": "a"}'), marked('{"data": [{"id": 2}]}')]
    assert ids(read(whole, pages).records) == ["é", 2]
    inside = simple(at(), decoder={"type": "ZipfileDecoder", "decoder": {"type": "JsonDecoder"}})
    assert ids(read(inside, [zipped(marked('{"id": "é"}'))]).records) == ["é"]
    with pytest.raises(StreamFailed, match="cut short"):
        read(whole, [pages[0][:-7]])


@pytest.mark.parametrize("extractor", [at(), table()])
@pytest.mark.parametrize(
    "body",
    [
        "Report\nid,n\n1,a b\n2,c",
        "\nid,n\n1,a b\n2,c\n",
        "Report,\n,\nid,n\n1,a b\n , \n2,c",
        "Report, March;\nid;n\n1;a b\n2;c",
        "Report\n\nid|n\n1|a b\n2|c",
        "sep=;\r\nid;n\r\n1;a b\r\n2;c\r\n",
        "id\tn\t\n1\ta b\t\n2\tc\t\n".encode("utf-16"),
        'id, n\n1, "a b"\n2, c'.encode("utf-8-sig"),
    ],
)
def test_csv_as_people_save_it(extractor, body):
    got = read(simple(extractor, decoder=CSV), [body])
    assert (got.records, got.warnings) == ([{"id": "1", "n": "a b"}, {"id": "2", "n": "c"}], [])


@pytest.mark.parametrize(
    ("decoder", "body", "records"),
    [
        (CSV, "note\na;b\nc;d", [{"note": "a;b"}, {"note": "c;d"}]),
        (CSV, "a|b\nx\ny", [{"a|b": "x"}, {"a|b": "y"}]),
        (CSV, ",v\n0,a\n1,b", [{"": "0", "v": "a"}, {"": "1", "v": "b"}]),
        (CSV, "id;n\n1;2,5", [{"id": "1", "n": "2,5"}]),
        (CSV, "id,n\n1, a", [{"id": "1", "n": " a"}]),
        (CSV, "id,\n1,\n2,x", [{"id": "1"}, {"id": "2", "": "x"}]),
        (CSV, "a,a,a_2\n1,2,3", [{"a": "1", "a_3": "2", "a_2": "3"}]),
        (CSV | {"delimiter": ","}, "a;b\n1;2", [{"a;b": "1;2"}]),
        (CSV, Reply("a\né".encode(), {"Content-Type": "text/csv; charset=latin-1"}), [{"a": "é"}]),
    ],
)
def test_csv_that_only_looks_untidy(decoder, body, records):
    assert read(simple(at(), decoder=decoder), [body]).records == records


@pytest.mark.parametrize("body", ["cost\n1,5\n2,5", "name\nSmith, J\nDoe, A", "id\n1\n2,3\n4"])
def test_a_value_with_a_comma_is_never_taken_for_the_header(body):
    assert "header_contains" in failure_of(simple(at(), decoder=CSV), [body])


@pytest.mark.parametrize("extractor", [at(), table()])
def test_csv_is_paged_with_its_empty_rows_counted_and_a_repeated_page_left_out(extractor):
    pages = ["id,n\n1,a\n,\n", *["id,n\n2,b\n3,c\n"] * 2]
    whole = simple(extractor, decoder=CSV, pagination={"type": "OffsetIncrement", "page_size": 2})
    got = read(whole, pages)
    assert [each["id"] for each in got.records] == ["1", "2", "3"]
    assert [query(each).get("offset") for each in got.requests] == [None, "2", "4"]
