"""Running the cases in `runtime/cases/`, through our source or any other.

A case has an `extractor` and one of `response`, `responses` (in order) or `api` (a correct paged
API), sent in an `encoding` with a `content_type` and `headers`. It expects `records`,
`requests`, the `tokens` sent, and the words of an `error` or a `warning` (false: none).
"""

from pathlib import Path

from airbyte_cdk_ext.cdk.mocked_sync import Reply, StreamFailed
from airbyte_cdk_ext.cdk.offline import as_bytes
from unit_tests.helpers import load_yaml, manifest, paged, query, read, retriever, stream

FILES = sorted(Path(__file__).parent.glob("runtime/cases/*.yaml"))
CASES = [case for file in FILES for case in load_yaml(file.read_bytes())]
MOST_REQUESTS = 30


def filled(envelope, items):
    if isinstance(envelope, dict):
        return {key: filled(value, items) for key, value in envelope.items()}
    if isinstance(envelope, list):
        return [filled(value, items) for value in envelope]
    return items if envelope == "$items" else envelope


def server(case):
    bodies = iter(case.get("responses") or [case.get("response")] * MOST_REQUESTS)
    headers = iter(case.get("headers", ()))

    def body_for(request):
        if request.path != "/items":
            return case["routes"][request.path]
        body = next(bodies)
        if api := case.get("api"):
            envelope = api.get("envelope", {"data": "$items"})
            return paged(api["items"], api["size"], lambda page: filled(envelope, page))(request)
        return body

    def answer(request):
        body = as_bytes(body_for(request)).decode().encode(case.get("encoding", "utf-8"))
        content_type = {"Content-Type": case["content_type"]} if "content_type" in case else {}
        return Reply(body, content_type | next(headers, {}))

    return answer


def given(case, *names):
    return {name: case[name] for name in names if name in case}


def stream_of(case, name="items"):
    fields = given(case, "decoder", "pagination", "record_filter")
    its_retriever = retriever(case["extractor"], **fields)
    return stream(its_retriever, name, **given(case, "transformations", "$parameters"))


def sync(case, whole=None, **arguments):
    """What the stream gave, and its error or None."""
    arguments |= {"emit_connector_builder_messages": case.get("builder", False)}
    whole = whole or manifest(stream_of(case))
    try:
        return read(whole, server(case), **given(case, "config"), **arguments), None
    except StreamFailed as error:
        return error.read, error
    except ValueError as error:
        return None, error


def holds(text, words):
    return all(str(word).lower() in text.lower() for word in words)


def check(case, got, error):
    if "error" in case:
        text = f"{error.failure_type.value} {error.message} {error.internal_message}"
        assert holds(text, case["error"]), text
    else:
        assert error is None
    if "records" in case:
        assert (got.records if got else []) == case["records"]
    if "requests" in case:
        assert len(got.requests if got else []) == case["requests"]
    if "tokens" in case:
        assert [token for each in got.requests for token in query(each).values()] == case["tokens"]
    if case.get("warning") is False:
        assert got.warnings == []
    elif "warning" in case:
        assert any(holds(warning, case["warning"]) for warning in got.warnings), got.warnings
