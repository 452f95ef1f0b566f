"""The dataclasses, as a custom component builds, subclasses or reaches into them."""

import copy
import datetime
import gc
import importlib
import json
import math
from decimal import Decimal

import jsonschema
import pytest
from airbyte_cdk.sources.declarative.decoders import XmlDecoder

import airbyte_cdk_ext as ext
from airbyte_cdk_ext import testing
from airbyte_cdk_ext.cdk.offline import response_of
from unit_tests.commands import invoke
from unit_tests.helpers import (
    at,
    build,
    combined,
    custom,
    expander,
    families,
    ids,
    paged,
    read,
    refusal,
    run,
    simple,
)

BODY = {"data": families(2, 1)}


@pytest.mark.parametrize("wrap", [lambda extractor: extractor, combined])
def test_an_overridden_extract_records_is_honoured(wrap):
    stamped = custom(
        "RecordExtractor", "Stamped", field_path=["data"], record_expander=expander("kids")
    )
    got = read(simple(wrap(stamped)), [BODY])
    assert got.records == [{"id": "0.0", "stamped": True}, {"id": "1.0", "stamped": True}]


def test_a_subclass_that_overrides_nothing_is_paged_by_parents():
    extractor = custom(
        "RecordExtractor", "Unchanged", field_path=["data"], record_expander=expander("kids")
    )
    whole = simple(extractor, pagination={"type": "OffsetIncrement", "page_size": 2})
    assert len(read(whole, paged(families(10, 3), 2)).records) == 30


def test_a_bare_expander_under_a_subclass_of_the_stock_extractor():
    kids = expander("kids", item_index_field="n")
    extractor = custom("RecordExtractor", "StockWithExpander", field_path=[], record_expander=kids)
    assert read(simple(extractor), [BODY]).records == [{"id": "0.0", "n": 0}, {"id": "1.0", "n": 0}]


def test_an_overridden_expand_record_is_honoured():
    class Twice(ext.RecordExpander):
        def expand_record(self, record):
            return [*super().expand_record(record)] * 2

    extractor = ext.DpathExtractor(["data"], {}, {}, record_expander=Twice(["kids"], {}, {}))
    assert ids(run(extractor, BODY)) == ["0.0", "0.0", "1.0", "1.0"]


def test_the_decoder_and_the_expander_may_be_reassigned():
    extractor = ext.DpathExtractor(["data"], {}, {})
    assert ids(run(extractor, BODY)) == [0, 1]
    extractor.decoder = XmlDecoder({})
    extractor.record_expander = ext.RecordExpander(["kid"], {}, {})
    assert run(extractor, "<data><kid><id>only</id></kid></data>") == [{"id": "only"}]


def test_a_template_follows_a_config_that_changes():
    config = {"key": "a"}
    extractor = ext.DpathExtractor(["{{ config.key }}"], config, {})
    body = {"a": {"id": 1}, "1.10": {"id": 2}}
    assert ids(run(extractor, body)) == [1]
    config["key"] = "1.10"
    assert ids(run(extractor, body)) == [2]


def test_first_match_runs_no_later_branch_and_stays_lazy():
    class Counting:
        given = 0

        def extract_records(self, response):
            for self.given in range(1, 100):
                yield {"id": self.given}

    winner, later = Counting(), Counting()
    extractor = ext.CombinedExtractor([winner, later], {}, "first_match")
    assert next(iter(extractor.extract_records(response_of(b"{}")))) == {"id": 1}
    assert (winner.given, later.given) == (1, 0)


def test_copies_keep_every_values_type():
    values = {"big": 2**80, "price": Decimal("1.10"), "day": datetime.date(2024, 1, 1), "set": {1}}
    parent = {**values, "nan": math.nan, "kids": [{}, {}]}
    first, second = ext.RecordExpander(["kids"], {}, {}, True).expand_record(parent)
    original = first["original_record"]
    assert {name: repr(original[name]) for name in parent} == {
        k: repr(v) for k, v in parent.items()
    }
    assert original["set"] is not second["original_record"]["set"]


def test_a_very_deep_document_does_not_exhaust_the_stack():
    deep = '{"a":' * 1000 + "1" + "}" * 1000
    options = {"remain_original_record": True, "merge_parent": True}
    definition = combined(at(expand=expander("kids", **options)), at("**", "kids"))
    assert ids(testing.extract(definition, f'{{"kids": [{{"id": 1}}], "deep": {deep}}}')) == [1, 1]


def test_a_built_extractor_can_be_copied():
    assert ids(run(copy.deepcopy(build(at("data", expand=expander("kids")))), BODY)) == [
        "0.0",
        "1.0",
    ]


def nested(depth):
    return at("data") if depth == 1 else combined(nested(depth - 1))


def test_nesting_is_refused_past_32():
    assert ids(read(simple(nested(32)), [BODY]).records) == [0, 1]
    assert "more than 32 deep" in refusal(simple(nested(33))).message
    with pytest.raises(ValueError, match="more than 32 deep"):
        ext.CombinedExtractor([build(nested(32))], {})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ext.CombinedExtractor([], {}), "extractors cannot be empty"),
        (
            lambda: ext.CombinedExtractor([build(at())], {}, "zip_merge"),
            'mode cannot be "zip_merge"',
        ),
        (lambda: ext.DpathExtractor("data.items", {}, {}), r"Write \[data, items\]"),
        (lambda: ext.ParentFieldPath(["*"], ["a"], {}, {}), "parent_path must name one place"),
        (
            lambda: ext.RecordExpander(["a"], {}, {}, item_key_field="k"),
            "item_key_field needs a wildcard",
        ),
        (lambda: ext.TableColumns(), "exactly one of column_name"),
        (
            lambda: ext.TableExtractor(table_layout="columns", rows_path=["a"]),
            "rows_path has no meaning",
        ),
    ],
)
def test_a_faulty_argument_is_a_value_error_that_names_the_field(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_the_yaml_source_reads_a_file_and_keeps_the_manifest_as_written(tmp_path):
    extractor = combined(at("data", expand=expander("kids")))
    path = tmp_path / "manifest.yaml"
    path.write_text(json.dumps(simple(extractor)), "utf-16")

    def source(source_config, **arguments):
        built = ext.YamlDeclarativeSource(str(path), **arguments)
        its_selector = built.resolved_manifest["streams"][0]["retriever"]["record_selector"]
        assert its_selector["extractor"] == extractor
        return built

    assert ids(read({}, [BODY], source).records) == ["0.0", "1.0"]


def test_a_manifest_is_found_in_the_connectors_package_however_it_was_saved(folder, monkeypatch):
    (folder / "source_kids").mkdir()
    (folder / "source_kids/__init__.py").write_text(
        "from airbyte_cdk_ext import YamlDeclarativeSource\nclass Kids(YamlDeclarativeSource): ..."
    )
    (folder / "source_kids/manifest.yaml").write_text(json.dumps(simple(at("data"))), "utf-16")
    monkeypatch.syspath_prepend(folder)
    source = importlib.import_module("source_kids").Kids("manifest.yaml")
    assert [each.name for each in source.streams({})] == ["items"]


def test_an_invalid_manifest_raises_stocks_type_with_a_short_message():
    with pytest.raises(jsonschema.ValidationError) as caught:
        read(simple(at() | {"field_path": "a.b"}), [])
    assert str(caught.value) == (
        "streams.0.retriever.record_selector.extractor.field_path: "
        "field_path is a string, not a list. Write [a, b]."
    )


def test_two_columns_that_read_one_cell_get_a_copy_each():
    columns = [{"column_name": name, "values_path": [0]} for name in "ab"]
    (record,) = testing.extract({"type": "TableExtractor", "table_columns": columns}, [[{"x": 1}]])
    assert record["a"] == record["b"] == {"x": 1}
    assert record["a"] is not record["b"]


@pytest.mark.parametrize(
    "refer", ["#/definitions/e{}".format, lambda n: {"$ref": f"#/definitions/e{n}"}]
)
def test_references_that_multiply_an_extractor_are_refused(refer, folder):
    def doubled(times):
        unions = {f"e{n + 1}": combined(refer(n), refer(n)) for n in range(times)}
        return simple(refer(times)) | {"definitions": {"e0": at("data"), **unions}}

    assert len(read(doubled(3), [BODY]).records) == 16
    assert "repeat more than 5,000 branches" in refusal(doubled(14)).message
    (folder / "m.yaml").write_text(json.dumps(doubled(14)))
    assert "repeat more than 5,000 branches" in invoke("validate", "m.yaml").out


@pytest.mark.parametrize("mode", ["union", "first_match", "first_present"])
def test_a_response_keeps_no_decoded_document_once_it_is_read(mode):
    def documents_alive():
        return sum(type(each) is dict and "a rare key" in each for each in gc.get_objects())

    response = response_of(b'{"a rare key": 1, "data": [{"id": 1}]}')
    records = build(combined(at("absent"), at("data"), mode=mode)).extract_records(response)
    assert next(records) == {"id": 1}
    assert documents_alive() == 1
    assert list(records) == []
    assert documents_alive() == 0
