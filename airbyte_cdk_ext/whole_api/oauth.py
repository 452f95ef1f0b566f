"""OAuth 2 client credentials: the authenticator, and the token for the calls of `suggest`."""

import base64
import json
import time
from collections.abc import Callable
from contextlib import suppress

import requests

from ..cdk.secrets import hide
from ..runtime.conventions import as_count
from ..runtime.values import JsonObject
from ..suggest.calls import Caller
from ..suggest.request import Login, Request
from ..suggest.responses import CannotSuggest
from ..suggest.writing import as_literal, template

# In seconds. The CDK too takes a token without `expires_in` to last an hour.
_USUAL_LIFE, _MARGIN = 3600, 1


class ClientCredentials(requests.auth.AuthBase):
    """It sends what the CDK's OAuthAuthenticator will send, and only to the token's URL."""

    def __init__(
        self, url: str, user: str, scope: str | None, show_progress: Callable[[str], None]
    ) -> None:
        self._url, self._scope, self._show_progress = url, scope, show_progress
        self._id, _, self._secret = user.partition(":")
        self._basic = base64.b64encode(user.encode()).decode()
        self._token, self._expires, self._needs_header = "", 0.0, False

    def log_in(self, login: Login) -> JsonObject:
        """The authenticator. A server takes the secret in the form, or else in a Basic header."""
        hide([self._secret, self._basic])
        try:
            self._renew()
        except CannotSuggest:
            self._needs_header = True
            self._renew()
        client, secret = (
            login.keep("client_id", self._id),
            login.keep("client_secret", self._secret),
        )
        basic = "Basic " + template(f"({client.text} ~ ':' ~ {secret.text}) | base64encode")
        return {
            "type": "OAuthAuthenticator",
            "token_refresh_endpoint": Request.of(self._url, {}, None, login).written(self._url),
            "grant_type": "client_credentials",
            "client_id": as_literal(client),
            "client_secret": as_literal(secret),
            # The CDK would send its own `scopes` under a name that the standard does not have.
            **({"refresh_request_body": as_literal({"scope": self._scope})} if self._scope else {}),
            **({"refresh_request_headers": {"Authorization": basic}} if self._needs_header else {}),
        }

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if time.monotonic() > self._expires:
            self._renew()
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _renew(self) -> None:
        form, headers = {"grant_type": "client_credentials", "scope": self._scope}, {}
        if self._needs_header:
            headers["Authorization"] = f"Basic {self._basic}"
        else:
            form |= {"client_id": self._id, "client_secret": self._secret}
        endpoint, asked_at = Request.of(self._url, {}, None, Login()), time.monotonic()
        request = requests.Request("POST", self._url, headers, data=form).prepare()
        response = Caller(endpoint, requests.Session(), self._show_progress).send(request)
        with suppress(ValueError, LookupError, TypeError):
            grant = json.loads(response.body)
            hide([token := str(grant["access_token"])])
            life = as_count(grant.get("expires_in")) or _USUAL_LIFE
            self._token, self._expires = token, asked_at + life - _MARGIN
            return
        raise CannotSuggest(
            f"The token's URL answered with status {response.status}, and gave no access_token. "
            "Check --user, which is the client's id and secret, and --scope."
        )
