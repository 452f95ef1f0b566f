"""Calling an API with the CDK's own requester and paginator.

So the requests that `suggest` tests are exactly those that the manifest will make.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import requests

from ..cdk.offline import page_through
from ..runtime.support import JsonObject
from .body_format import BodyFormat
from .calls import Caller
from .endpoint import Endpoint
from .exchange import Exchange, Request, Response
from .yaml_text import plain

_QUIET = dict.fromkeys(("on_missing_path", "on_reported_errors", "on_unread_pages"), "ignore")


class EnoughPages(Exception):
    """Raised by a `send` function, to end the CDK's loop over the pages."""


@dataclass(frozen=True)
class Api:
    caller: Caller
    request: Request
    body_format: BodyFormat
    # By body, so that no body is decoded twice.
    _decoded: dict[bytes, Exchange] = field(default_factory=dict)

    def exchange(self, response: Response) -> Exchange:
        if response.body not in self._decoded:
            self._decoded[response.body] = self.body_format.exchange(self.request, response)
        return self._decoded[response.body]._replace(response=response)


def call_once(caller: Caller, endpoint: Endpoint, is_trial: bool) -> Response:
    responses: list[Response] = []

    def send(request: requests.PreparedRequest) -> requests.Response:
        responses.append(caller.response_to(request, repeat=0, is_trial=is_trial))
        raise EnoughPages

    send_pages(endpoint, {}, [], send)
    return responses[0]


def send_pages(
    endpoint: Endpoint,
    retriever_fields: JsonObject,
    items_path: list[str],
    send: Callable[[requests.PreparedRequest], requests.Response],
) -> None:
    """Gives `send` each request that a retriever with these fields makes."""
    extractor = {"type": "DpathExtractor", "field_path": items_path, "page_items_path": items_path}
    retriever = {
        "type": "SimpleRetriever",
        "requester": endpoint.requester(),
        "record_selector": {"type": "RecordSelector", "extractor": extractor | _QUIET},
        **retriever_fields,
    }
    with suppress(EnoughPages):
        page_through(plain(retriever), endpoint.credentials.config, send)
