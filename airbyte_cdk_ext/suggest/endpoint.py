"""The user's request in the form that a manifest needs, and the requester that makes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus, urlencode, urljoin, urlsplit

from ..runtime.support import Json, JsonObject
from .credentials import Credentials, is_secret_name
from .exchange import CannotSuggest, Request
from .quoting import as_literal, template
from .words import Keys
from .yaml_text import Shared

_NO_URL = "https://api.invalid/"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_MUTATION = re.compile(r"(^|\})\s*(#.*\s+)*mutation\b")


class Parameter(NamedTuple):
    """A place in a request: a query parameter, or a field of the JSON body."""

    keys: Keys
    is_in_body: bool = False

    def __str__(self) -> str:
        name = ".".join(self.keys)
        return f"the body's field {name}" if self.is_in_body else f"the parameter {name}"

    def option(self) -> JsonObject:
        keys = [as_literal(key) for key in self.keys]
        name = {"field_path": keys} if len(keys) > 1 else {"field_name": keys[0]}
        place = "body_json" if self.is_in_body else "request_parameter"
        return {"type": "RequestOption", "inject_into": place, **name}


def origin_of(url: str) -> tuple[str, str | None, int | None] | None:
    """The scheme, host and port. None for a URL that cannot be parsed."""
    try:
        parts = urlsplit(url)
        # Libraries disagree on where the host ends when there is a backslash.
        host = None if "\\" in parts.netloc else parts.hostname
        return parts.scheme, host, parts.port or _DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return None


@dataclass(frozen=True)
class Endpoint:
    """A request without its secrets."""

    # The URL up to the query, and each `name=value` of the query as it was typed.
    address: str
    query: tuple[str, ...]
    # The values of the headers and of `parameters` are as the manifest writes them.
    headers: JsonObject
    parameters: JsonObject
    body: JsonObject | None
    credentials: Credentials
    has_url: bool
    # The places that the manifest fills with a template: secrets, and paging values.
    templates: dict[Parameter, str] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Request) -> "Endpoint":
        origin = origin_of(request.url or _NO_URL)
        if not origin or origin[0] not in _DEFAULT_PORTS or not origin[1]:
            raise CannotSuggest("The URL must start with https:// or http://, and then a host.")
        url, credentials = urlsplit(request.url or _NO_URL), Credentials()
        user_in_url, _, host = url.netloc.rpartition("@")
        if user := request.user or unquote(user_in_url):
            credentials.add_user(user)
        headers: JsonObject = {}
        for name, value in request.headers.items():
            is_secret = is_secret_name(name) and value
            written = credentials.add("header", name, value) if is_secret else as_literal(value)
            headers |= {name: written} if written else {}
        query: list[str] = []
        parameters: JsonObject = {}
        for pair in filter(None, url.query.split("&")):
            name, value = _name_and_value(pair)
            if not (is_secret_name(name) and value):
                query.append(pair)
                continue
            credentials.spellings += [pair.partition("=")[2], quote(value, safe="")]
            written = credentials.add("request_parameter", name, value)
            parameters |= {name: written} if written else {}
        templates = {
            place: credentials.keep(place.keys[-1], value)
            for place, value in _fields_of(request.body or {}, ())
            if is_secret_name(place.keys[-1]) and type(value) is str and value
        }
        address = f"{url.scheme}://{host}{url.path}"
        has_url = request.url is not None
        return cls(
            address,
            tuple(query),
            headers,
            parameters,
            request.body,
            credentials,
            has_url,
            templates,
        )

    @property
    def url(self) -> str:
        return _as_text(f"{self.address}?{'&'.join(self.query)}" if self.query else self.address)

    @property
    def graphql_query(self) -> str | None:
        query = (self.body or {}).get("query")
        return query if isinstance(query, str) and "{" in query else None

    @property
    def is_mutation(self) -> bool:
        return bool(_MUTATION.search(self.graphql_query or ""))

    def values(self) -> dict[Parameter, Json]:
        """Each query parameter and each field of the body, without the secrets."""
        in_query = {Parameter((name,)): value for name, value in map(_name_and_value, self.query)}
        in_body = _fields_of(self.body or {}, ())
        return in_query | {place: value for place, value in in_body if place not in self.templates}

    def place_for(self, name: str) -> Parameter:
        """Where a paging value of this name goes. A POST takes it in its body."""
        if given := next((place for place in self.values() if place.keys[-1] == name), None):
            return given
        if self.body is None:
            return Parameter((name,))
        return Parameter(("variables", name) if self.graphql_query else (name,), is_in_body=True)

    def without(self, place: Parameter) -> "Endpoint":
        if place.is_in_body:
            return replace(self, body=_changed(self.body or {}, place.keys, None))
        kept = (pair for pair in self.query if _name_and_value(pair)[0] != place.keys[0])
        return replace(self, query=tuple(kept))

    def with_value(self, place: Parameter, value: Json) -> "Endpoint":
        if place.is_in_body:
            return replace(self, body=_changed(self.body or {}, place.keys, value))
        return replace(self, query=(*self.without(place).query, urlencode({place.keys[0]: value})))

    def with_template(self, place: Parameter, text: str) -> "Endpoint":
        return replace(self.without(place), templates=self.templates | {place: text})

    def leads_elsewhere(self, link: str) -> bool:
        try:
            return self.has_url and origin_of(urljoin(self.address, link)) != origin_of(
                self.address
            )
        except ValueError:
            return True

    def link_template(self, expression: str, example: str) -> str:
        """The template of the URL that a link leads to. `example` is one such link."""
        url = urlsplit(self.address)
        origin = f"{url.scheme}://{url.netloc}"
        if re.match(r"https?://|//", example, re.IGNORECASE):
            if not (self.credentials.config and self.has_url):
                return template(expression)
            # A later link could name another host, and the secrets must not go there.
            return _as_text(origin) + template(f"{expression} | regex_search('//[^/?]*(.*)')")
        if example.startswith("/"):
            # Some APIs count their links from their own root, and not from the host's.
            path = example.partition("?")[0]
            base = origin + (url.path.removesuffix(path) if url.path.endswith(path) else "")
        else:
            base = self.address if example.startswith("?") else urljoin(self.address, ".")
        return _as_text(base) + template(expression)

    def requester(self) -> dict[Json, Json]:
        body, parameters = as_literal(self.body), dict(self.parameters)
        for place, text in self.templates.items():
            if place.is_in_body:
                body = _changed(body or {}, tuple(map(as_literal, place.keys)), text)
            else:
                parameters[as_literal(place.keys[0])] = text
        post = {} if self.body is None else {"http_method": "POST", "request_body_json": body}
        in_query = {"request_parameters": parameters} if parameters else {}
        return self.requester_for(self.url) | in_query | post

    def requester_for(self, url: str) -> dict[Json, Json]:
        """A GET of another URL of the same API, with the same headers and secrets."""
        authenticator = self.credentials.authenticator
        fields = {
            "authenticator": authenticator and Shared("authenticator", authenticator).reference(),
            "request_headers": self.headers,
            "request_parameters": self.parameters,
        }
        return {"type": "HttpRequester", "url": url} | {k: v for k, v in fields.items() if v}


def _as_text(url: str) -> str:
    """Encodes what the CDK would read as a template, or refuse."""
    encoded = re.sub(r"[{}\s]", lambda found: quote(found[0]), url)
    return encoded.replace("stream_state", "stream%5Fstate")


def _name_and_value(pair: str) -> tuple[str, str]:
    name, _, value = pair.partition("=")
    return unquote_plus(name), unquote_plus(value)


def _fields_of(body: JsonObject, way: Keys) -> Iterator[tuple[Parameter, Json]]:
    for key, value in body.items():
        if type(value) is dict:
            yield from _fields_of(value, (*way, key))
        else:
            yield Parameter((*way, key), is_in_body=True), value


def _changed(body: JsonObject, keys: Keys, value: Json) -> JsonObject:
    """A copy with this value at these keys. None removes the field."""
    if len(keys) > 1:
        value = _changed(body.get(keys[0]) or {}, keys[1:], value)
    return {key: each for key, each in (body | {keys[0]: value}).items() if each is not None}
