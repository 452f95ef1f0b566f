"""What holds for any valid definition and any JSON document."""

import copy
import json
from contextlib import suppress
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

import airbyte_cdk_ext as ext
from airbyte_cdk_ext.cdk.offline import response_of
from airbyte_cdk_ext.runtime.messages import ExtractionError
from airbyte_cdk_ext.runtime.page import page
from airbyte_cdk_ext.runtime.page.page import page_of
from airbyte_cdk_ext.runtime.paths import compile_path
from airbyte_cdk_ext.runtime.values import BORROWED
from unit_tests import strategies
from unit_tests.helpers import at, build, containers_in, on_the_newest_cdk, run


def outcome(extractor, document):
    response = response_of(json.dumps(document).encode())
    try:
        return list(extractor.extract_records(response)), page_of(response).size(2)
    except ExtractionError as error:
        return str(error)


@on_the_newest_cdk
@given(
    strategies.extractors,
    strategies.documents,
    st.sampled_from(["warn", "fail"]),
    strategies.paths(),
)
def test_page_items_path_changes_the_count_alone(definition, document, on_missing_path, path):
    """Any error but one of our own fails this too."""
    definition |= {"on_missing_path": on_missing_path}
    plain = outcome(build(definition), document)
    counted = outcome(build(definition | {"page_items_path": path}), document)
    if isinstance(plain, str):
        assert counted == plain
        return
    assert counted[0] == plain[0]
    selected = run(build(at(*path)), json.dumps(document))
    if selected and path and "TableExtractor" not in str(definition):
        assert counted[1] == len(selected)


@on_the_newest_cdk
@given(strategies.extractors, strategies.documents)
def test_writing_into_a_record_changes_no_other(definition, document):
    extractor, body = build(definition), json.dumps(document)
    with suppress(ExtractionError):
        untouched, seen = run(extractor, body), []
        for record in extractor.extract_records(response_of(body.encode())):
            seen.append(copy.deepcopy(record))
            for container in containers_in(record):
                container.clear()
        assert seen == untouched


@on_the_newest_cdk
@given(strategies.extractors, strategies.documents)
def test_no_two_records_share_a_container(definition, document):
    with suppress(ExtractionError):
        containers = containers_in(run(build(definition), json.dumps(document)))
        assert len({id(each) for each in containers}) == len(containers)


@on_the_newest_cdk
@given(strategies.expanders(), strategies.documents)
def test_expand_record_leaves_its_argument_unchanged(definition, parent):
    before = copy.deepcopy(parent)
    for record in build(definition).expand_record(parent):
        # A parent that is passed on as it is, or inside a wrapper, is still the caller's own.
        if not any(each is parent for each in containers_in(record)):
            for container in containers_in(record):
                container.clear()
    assert parent == before


@on_the_newest_cdk
@given(
    strategies.dpath_extractors(strategies.paths(), strategies.expanders()), strategies.documents
)
def test_the_direct_and_in_place_expansion_equals_the_general_one(definition, document):
    fast = outcome(build(definition), document)
    with (
        patch.object(ext.RecordExpander, "_uses_only", return_value=False),
        patch.object(page, "ownership_of_documents", return_value=BORROWED),
    ):
        assert outcome(build(definition), document) == fast


@on_the_newest_cdk
@given(st.lists(strategies.KEYS, max_size=1), strategies.KEYS, strategies.documents)
def test_the_direct_way_to_cells_equals_the_general_one(head, name, document):
    path = compile_path((*head, "*", name))
    assert path.entries(document) == path._entries_segment_by_segment(document)
