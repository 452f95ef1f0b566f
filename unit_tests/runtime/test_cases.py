"""The cases in `cases/`, each as a whole sync.

A case has an `extractor` and one of `response`, `responses` (in order) or `api` (a correct paged
API). It expects `records`, `requests`, and the words of an `error` or a `warning` (false: none).
"""

from pathlib import Path

import pytest
import yaml

from airbyte_cdk_ext.testing import StreamFailed
from unit_tests.helpers import manifest, paged, read, retriever, stream

FILES = sorted(Path(__file__).with_name("cases").glob("*.yaml"))
CASES = [case for file in FILES for case in yaml.safe_load(file.read_bytes())]
MOST_REQUESTS = 30


def filled(envelope, items):
    if isinstance(envelope, dict):
        return {key: filled(value, items) for key, value in envelope.items()}
    if isinstance(envelope, list):
        return [filled(value, items) for value in envelope]
    return items if envelope == "$items" else envelope


def server(case):
    bodies = iter(case.get("responses") or [case.get("response")] * MOST_REQUESTS)

    def answer(request):
        if request.path != "/items":
            return case["routes"][request.path]
        body = next(bodies)
        if api := case.get("api"):
            envelope = api.get("envelope", {"data": "$items"})
            return paged(api["items"], api["size"], lambda page: filled(envelope, page))(request)
        return body

    return answer


def sync(case):
    def given(*names):
        return {name: case[name] for name in names if name in case}

    its_retriever = retriever(case["extractor"], **given("decoder", "pagination", "record_filter"))
    whole = manifest(stream(its_retriever, **given("transformations", "$parameters")))
    in_builder = case.get("builder", False)
    try:
        return read(
            whole, server(case), **given("config"), emit_connector_builder_messages=in_builder
        ), None
    except StreamFailed as error:
        return error.read, error
    except ValueError as error:
        return None, error


def holds(text, words):
    return all(str(word).lower() in text.lower() for word in words)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case):
    got, error = sync(case)
    if "error" in case:
        text = f"{error.failure_type.value} {error.message} {error.internal_message}"
        assert holds(text, case["error"]), text
    else:
        assert error is None
    if "records" in case:
        assert (got.records if got else []) == case["records"]
    if "requests" in case:
        assert len(got.requests if got else []) == case["requests"]
    if case.get("warning") is False:
        assert got.warnings == []
    elif "warning" in case:
        assert any(holds(warning, case["warning"]) for warning in got.warnings), got.warnings
