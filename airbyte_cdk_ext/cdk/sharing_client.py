"""The CDK's HTTP client, made to ask the other streams before it makes a call.

That is above the retries and the API budget, so a shared answer spends neither.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

import requests
from airbyte_cdk.sources.declarative.requesters import HttpRequester
from airbyte_cdk.sources.streams.http import HttpClient
from airbyte_cdk.sources.streams.http.error_handlers import ResponseAction

from ..runtime.building.wrapping import SHARING_MARK
from ..runtime.support import Json, adapter
from .shared_responses import SharedResponses


def sharing_requester(
    requester: HttpRequester, model: Any, stream: str | None, shared: SharedResponses
) -> HttpRequester:
    """The requester itself, unless it is marked."""
    client = getattr(requester, "_http_client", None)
    if not (stream and SHARING_MARK in (model.parameters or ()) and type(client) is HttpClient):
        return requester
    shared.enrol(stream)
    state = {
        "_shared": shared,
        "_stream": stream,
        "_credentials": _identity_of(model.authenticator),
    }
    return adapter.copy_with(
        requester, _http_client=adapter.recast(client, _SharingClient, **state)
    )


def _identity_of(authenticator: Any) -> str:
    """By definition, not by header: each stream's authenticator may get a token of its own."""
    definition = authenticator.dict() if authenticator else None
    text = repr(_without_parameters(definition))
    return repr(definition) if re.search(r"\b(parameters|class_name)\b", text) else text


def _without_parameters(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    return {name: _without_parameters(each) for name, each in value.items() if name != "parameters"}


class _SharingClient(HttpClient):
    _shared: SharedResponses
    _stream: str
    _credentials: str

    def send_request(  # type: ignore[override]
        self, http_method: str, url: str, request_kwargs: Mapping[str, Any], **options: Any
    ) -> tuple[requests.PreparedRequest, requests.Response]:
        stock = super().send_request
        if request_kwargs.get("stream"):
            return stock(http_method, url, request_kwargs, **options)
        parts = {name: options.get(name) for name in ("headers", "params", "json", "data")}
        request = requests.Request(http_method, url, **parts).prepare()
        headers = sorted(request.headers.lower_items())
        identity = repr((request.method, request.url, headers, request.body, self._credentials))

        def accepts(response: requests.Response) -> bool:
            response.request = response.request or request
            action = self._error_handler.interpret_response(response).response_action
            return 200 <= response.status_code < 300 and action is ResponseAction.SUCCESS

        response = self._shared.response_for(
            self._stream,
            hashlib.sha256(identity.encode(errors="backslashreplace")).digest(),
            lambda: stock(http_method, url, request_kwargs, **options)[1],
            accepts,
        )
        # As if it had made the call, for the requests that it does make.
        self._session.cookies.update(response.cookies)
        return response.request, response
