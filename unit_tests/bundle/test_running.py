"""A bundle on a stock source gives what its manifest gives on ours."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
import yaml

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.runtime.building.definitions import CARRIER, carrier
from examples import api, demo
from unit_tests import cases
from unit_tests.bundle.bundling import made
from unit_tests.commands import fork, spawn
from unit_tests.helpers import (
    ROOT,
    VALUES,
    async_api,
    async_retriever,
    at,
    child_of,
    combined,
    custom,
    expander,
    families,
    ids,
    manifest,
    paged,
    paginator,
    read,
    refusal,
    retriever,
    routes,
    run,
    selector,
    simple,
    stream,
)

KIDS = at("data", expand=expander("kids", item_index_field="n"))
OFFSETS = {"type": "OffsetIncrement", "page_size": 2}


def seen(got):
    return got.records, [each.url for each in got.requests], got.warnings


def assert_same(whole, pages, code=None, **arguments):
    bundled, source = made(whole, code)
    expected = read(whole, pages, **arguments)
    assert expected.records
    assert seen(read(bundled, pages, source, **arguments)) == seen(expected)
    return expected


def test_every_case_that_builds():
    """In one bundle. Its code is injected once, since loading it takes longer than most cases."""
    chosen = [case for case in cases.CASES if case.get("bundled", True)]
    chosen = [case for case in chosen if "error" not in case or cases.sync(case)[0] is not None]
    bundled, source = made(manifest(*map(cases.stream_of, chosen)))
    source({}, source_config=simple(at()))
    for case, its_stream in zip(chosen, bundled["streams"], strict=True):
        outcome = cases.sync(case, manifest(its_stream), source=versions.StockSource)
        cases.check(case, *outcome)


def input_flags(path, server):
    """For the first stream."""
    catalog = (ROOT / "examples/catalog.json").read_text()
    Path("catalog.json").write_text(catalog.replace("invoice_lines", demo.stream_of(path)["name"]))
    Path("config.json").write_text(json.dumps({"base_url": server.url}))
    return "--manifest-path", path, "--config", "config.json", "--catalog", "catalog.json"


def test_the_examples_where_our_package_cannot_be_imported():
    syncs, expected = [], []
    for path in demo.MANIFESTS:
        name = demo.stream_of(path)["name"]
        with api.running() as server:
            expected.append(demo.records_in(fork("read", *input_flags(path, server)).out)[name])
        syncs.append((made(path.read_text())[0], {"base_url": server.url}, name, server.responses))
    big = {"n": 2**70}
    syncs.append((made(simple(at()))[0], {}, "items", [big]))
    given = json.dumps({"code": Path("out/components.py").read_text(), "syncs": syncs})
    outcome = spawn(command=[sys.executable, Path(__file__).with_name("on_stock.py")], input=given)
    assert json.loads(outcome.out) == [*expected, [big]]


def test_stocks_own_command_loads_the_file_beside_the_manifest():
    example = ROOT / "examples/stripe_invoice_lines.yaml"
    made(example.read_text())
    Path("sitecustomize.py").write_text("import sys; sys.modules['airbyte_cdk_ext'] = None")
    command = [Path(sys.executable).with_name("source-declarative-manifest"), "read"]
    with api.running() as server:
        flags = input_flags(Path("out/manifest.yaml"), server)
        environment = os.environ | {"PYTHONPATH": "."}
        outcome = spawn(
            *flags, "--components-path", "out/components.py", command=command, env=environment
        )
    assert len(demo.records_in(outcome.out)["invoice_lines"]) == 9


def test_a_substreams_parents():
    whole = manifest(child_of(child_of(stream(retriever(VALUES, "/top"), "top"), "middle")))
    assert_same(
        whole, routes(top={"values": ["a"]}, middle_a={"values": ["b"]}, items_b={"values": [1]})
    )


@pytest.mark.parametrize("fields", [{}, {"download_extractor": None}], ids=["own", "default"])
def test_an_async_retriever(fields, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    its_retriever = {k: v for k, v in async_retriever(**fields).items() if v is not None}
    assert_same(
        manifest(stream(its_retriever)), async_api(one=[{"values": [1]}, None], two={"values": [2]})
    )


@pytest.mark.parametrize(
    "way",
    [
        ["retriever", "record_selector", "extractor"],
        ["**", "record_selector", "extractor"],
        ["retriever", "**"],
    ],
)
def test_a_dynamic_stream_whose_mapping_writes_into_the_extractor(way):
    def mapping(*path):
        return {
            "type": "ComponentMappingDefinition",
            "field_path": list(path),
            "value": "{{ components_values.id }}",
        }

    resolver = {
        "type": "HttpComponentsResolver",
        "retriever": retriever(VALUES, "/names"),
        "components_mapping": [
            mapping("name"),
            mapping(*way, "record_expander", "item_value_field"),
        ],
    }
    dynamic = {
        "type": "DynamicDeclarativeStream",
        "stream_template": stream(retriever(VALUES), "unnamed"),
        "components_resolver": resolver,
    }
    text = yaml.safe_dump(manifest(dynamic_streams=[dynamic]))
    api = routes(names={"values": ["items"]}, items={"values": [7]})
    bundled, source = made(text)
    assert read(bundled, api, source).records == [{"items": 7}]


def test_a_paged_fetch_that_shares_the_streams_selector():
    fetcher = retriever(at(), "/kids", OFFSETS) | {"record_selector": "#/definitions/shared"}
    fetching = expander(
        "kids",
        truncation_indicator_path=["more"],
        truncated_list_retriever=fetcher,
        item_value_field="id",
    )
    other = stream(retriever(at()) | {"record_selector": "#/definitions/shared"}, "other")
    whole = manifest(
        stream(retriever(at(expand=fetching))), other, definitions={"shared": selector(at("2024"))}
    )
    fetched = paged([1, None, 3, 4, 5], 2, lambda page: {"2024": page})
    got = assert_same(
        whole, lambda r: fetched(r) if r.path == "/kids" else {"more": True, "kids": []}
    )
    assert len(got.records) == 5


def test_an_empty_record_never_ends_the_sync():
    pages = [{"data": [{"id": 1}, {}, {"id": 2}]}]
    bundled, source = made(simple(at("data")))
    got = read(bundled, pages, source)
    assert (ids(got.records), ["An empty record" in w for w in got.warnings]) == ([1, 2], [True])
    add = {"type": "AddFields", "fields": [{"path": ["x"], "value": "1"}]}
    assert (
        len(
            assert_same(
                manifest(stream(retriever(at("data")), transformations=[add])), pages
            ).records
        )
        == 3
    )


def test_a_parameter_that_holds_a_component_is_not_built():
    parameters = {"note": {"type": "anything"}, "extractor": KIDS, "class_name": "Lead"}
    its_retriever = retriever(at(), pagination=OFFSETS) | {
        "record_selector": {"type": "RecordSelector"}
    }
    assert_same(
        manifest(stream(its_retriever, **{"$parameters": parameters})), paged(families(3, 3), 2)
    )


def test_a_manifest_for_the_installed_carrier():
    strategy = {
        "type": "CustomPaginationStrategy",
        "class_name": "airbyte_cdk_ext.OffsetIncrement",
        "page_size": 2,
    }
    assert_same(simple(carrier(KIDS, CARRIER), pagination=strategy), paged(families(3, 3), 2))
    assert "airbyte_cdk_ext" not in Path("out/manifest.yaml").read_text()


OWN_CODE = (
    "from __future__ import annotations\n"
    + (ROOT / "unit_tests/components.py").read_text().partition("\n")[2]
)


def in_components(whole):
    return json.loads(json.dumps(whole).replace("unit_tests.components.", "components."))


@pytest.mark.parametrize(
    "extractor",
    [
        combined(
            custom("RecordExtractor", "Reversed"),
            KIDS,
            mode="first_match",
            page_items_path=["data"],
        ),
        custom(
            "RecordExtractor",
            "Unchanged",
            field_path=["data"],
            record_expander={"expand_records_from_field": ["kids"]},
        ),
        custom("RecordExtractor", "Stamped", field_path=["data"]),
        custom("RecordExtractor", "OwnUnion", extractors=[KIDS], mode="first_match"),
        custom(
            "RecordExtractor",
            "StockWithExpander",
            field_path=[],
            record_expander=KIDS["record_expander"],
        ),
    ],
    ids=["inside ours", "a subclass", "an override", "holding ours", "stock's subclass"],
)
def test_the_authors_own_classes(extractor):
    whole, api = simple(extractor, pagination=OFFSETS), paged(families(3, 1) + families(2, 3), 2)
    bundled, source = made(in_components(whole), OWN_CODE)
    assert seen(read(bundled, api, source)) == seen(read(whole, api))


def test_our_components_in_a_users_transformation():
    step = custom(
        "Transformation",
        "Holding",
        extractors=[{"type": "TableExtractor"}],
        expander=KIDS["record_expander"],
    )
    whole = manifest(stream(retriever(at("data")), transformations=[step]))
    bundled, source = made(in_components(whole), OWN_CODE)
    (record,) = read(bundled, [{"data": families(1, 1)}], source).records
    assert (record["kids"], record["held"]) == ([{"id": "0.0", "n": 0}], ["TableExtractor"])


def test_a_strategy_that_an_untouched_stream_shares_counts_as_before():
    own = retriever(custom("RecordExtractor", "Reversed"), record_filter="{{ record.id }}")
    shared = {"paginator": "#/definitions/paginator"}
    streams = stream(own | shared), stream(retriever(KIDS) | shared, "other")
    whole = manifest(*streams, definitions={"paginator": paginator(OFFSETS)})
    bundled, source = made(in_components(whole), OWN_CODE)
    assert bundled["streams"][0] == in_components(whole)["streams"][0]
    assert sorted(ids(read(bundled, paged(families(5, 0), 2), source).records)) == [1, 2, 3, 4]


def test_an_edit_inside_the_carrier_needs_no_new_bundle_and_a_wrong_one_says_why():
    bundled, source = made(simple(at("data")))
    definition = bundled["streams"][0]["retriever"]["record_selector"]["extractor"]["definition"]
    definition["extractor"] = {
        "type": "TreeExtractor",
        "field_path": ["data"],
        "children_path": ["kids"],
    }
    assert ids(read(bundled, [{"data": families(1, 1)}], source).records) == [0, "0.0"]
    for edit, message in [
        (
            {"children_path": "a.b"},
            "children_path: children_path is a string, not a list. Write [a, b].",
        ),
        ({"parent_fields": [{"parent_path": ["a"]}]}, "parent_fields.0: record_path is missing."),
        ({"type": "Tree"}, '"Tree" is not a type that this field takes.'),
    ]:
        whole = json.loads(json.dumps(bundled))
        whole["streams"][0]["retriever"]["record_selector"]["extractor"]["definition"][
            "extractor"
        ] |= edit
        assert message in refusal(whole, source=source).message


def test_two_releases_and_the_installed_package_share_a_process():
    made(simple(at()))
    code = Path("out/components.py").read_text()
    other = re.sub(r"_airbyte_cdk_ext_\w{8}", "_airbyte_cdk_ext_00000000", code)
    modules = [{"__name__": "components"}, {"__name__": "components"}]
    for names, text in zip(modules, (code, other), strict=True):
        exec(text, names)
    classes = [ext.Extractor, *(names["CdkExtExtractor"] for names in modules)]
    assert len(set(classes)) == 3
    for cls in classes:
        assert ids(run(cls({}, {}, {"extractor": KIDS}), {"data": families(1, 1)})) == ["0.0"]
