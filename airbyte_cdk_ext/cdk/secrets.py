"""Keeping a config's secrets out of all that we print, and away from other hosts."""

import json
import logging
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any
from urllib.parse import quote, quote_plus

import requests
from airbyte_cdk.sources.declarative.parsers.manifest_reference_resolver import (
    ManifestReferenceResolver,
)
from airbyte_cdk.sources.types import Config
from airbyte_cdk.utils.airbyte_secrets_utils import add_to_secrets, filter_secrets, get_secrets

from ..runtime import adapter
from ..runtime.messages import ExtractionError
from ..runtime.values import Json

_MASK = "****"
# In base64, a shorter text would match ordinary words.
_SHORTEST_ENCODED = 6


def hide_secrets_of(manifest: Mapping[str, Json], config: Config | None) -> None:
    """Registers the config's secrets for masking.

    The CDK does that only after a source is built, but an error in building may already quote the
    config.
    """
    hide(secrets_of(manifest, config))


def secrets_of(manifest: Mapping[str, Json], config: Config | None) -> list[str]:
    # A manifest that is too broken for this gets its own error next.
    with suppress(Exception):
        spec = manifest["spec"]
        if "#/" in str(spec):
            others = {name: each for name, each in manifest.items() if "streams" not in name}
            spec = ManifestReferenceResolver().preprocess_manifest(others)["spec"]
        return [
            str(each)
            for each in get_secrets(spec["connection_specification"], config or {})
            if each
        ]
    return []


def hide_secrets(specification: Mapping[str, Json], config: Config) -> None:
    hide(map(str, filter(None, get_secrets(specification, config))))


def hide(secrets: Iterable[str]) -> None:
    """Each secret, also as a URL, base64, JSON and Python spell it."""
    for text in filter(None, secrets):
        # Twice, since one message may quote another.
        once = _spellings(text.strip() or text)
        spellings = {text, *chain.from_iterable(map(_spellings, once)), *_encoded(text)}
        # The longest first, since a shorter one may lie inside it.
        for spelling in sorted(spellings, key=len, reverse=True):
            if filter_secrets(spelling) != _MASK:
                add_to_secrets(spelling)


def _encoded(text: str) -> Iterable[str]:
    content = text.encode(errors="replace")
    in_urls = [quote(content), quote(content, safe=""), quote_plus(content)]
    yield from (*in_urls, *map(quote_plus, in_urls), requests.utils.requote_uri(content.decode()))
    for encode in (b64encode, urlsafe_b64encode) if len(content) >= _SHORTEST_ENCODED else ():
        yield from (whole := encode(content).decode(), quote_plus(whole))
        # Inside a longer text, as in Basic's name:password, the secret starts at one of three
        # places in a group of bytes. The first and last characters also depend on its neighbours.
        for shift in range(3):
            start, end = (shift * 8 + 5) // 6, (shift + len(content)) * 8 // 6
            yield encode(bytes(shift) + content).decode()[start:end]


def _spellings(text: str) -> list[str]:
    quoted = json.dumps(text), json.dumps(text, ensure_ascii=False), repr(text)
    # Python escapes a single quote only in a string that has a double one too.
    return [text, *(each[1:-1] for each in quoted), repr(text + '"')[1:-2]]


def keeping_secrets(requester: Any) -> Any:
    """A copy of an HttpRequester whose credentials follow no redirect to another host."""
    client = getattr(requester, "_http_client", None)
    session = getattr(client, "_session", None)
    if not isinstance(session, requests.Session):
        return requester
    guarded = adapter.with_mixin(session, _GuardedSession)
    return adapter.copy_with(requester, _http_client=adapter.copy_with(client, _session=guarded))


class _GuardedSession(requests.Session):
    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        prepared = super().prepare_request(request)
        # Only the debug log shows headers. A token may be new for each request.
        if logging.getLogger("airbyte").isEnabledFor(logging.DEBUG):
            values = (str(prepared.headers.get(name, "")) for name in self._credential_headers())
            hide(value.rpartition(" ")[2] for value in values)
        return prepared

    def rebuild_auth(self, request: Any, response: requests.Response) -> None:
        if self.should_strip_auth(response.request.url, request.url):  # type: ignore[no-untyped-call]
            own = (name for name, value in request.headers.items() if _holds_a_secret(value))
            for name in (*self._credential_headers(), *own):
                request.headers.pop(name, None)
            if _holds_a_secret(request.body or ""):
                raise ExtractionError(
                    "The API redirects the request to another host, but the request's body holds a "
                    "secret. If that host is the API's own, put it in the requester's url."
                )
        super().rebuild_auth(request, response)  # type: ignore[no-untyped-call]

    def _credential_headers(self) -> list[str]:
        return list(filter(None, ("Authorization", getattr(self.auth, "auth_header", None))))


def _holds_a_secret(value: object) -> bool:
    return filter_secrets(str(value)) != str(value)
