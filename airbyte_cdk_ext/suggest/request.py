"""Step 1: the user's request in the form that a manifest needs. Its secrets go into the config."""

import base64
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus, urlencode, urljoin, urlsplit

from ..cdk.secrets import hide
from ..runtime.values import Json, JsonObject
from .responses import CannotSuggest
from .words import Keys, unused, words_of
from .writing import Expression, Shared, as_literal, filled, survives_rendering, template

# What the CDK calls the value that the paginator gave for this request. None on the first.
PAGE_TOKEN = "(next_page_token or {}).get('next_page_token')"
NO_URL = "https://api.invalid/"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_MUTATION = re.compile(r"(^|\})\s*(#.*\s+)*mutation\b")
_SECRET_NAME = re.compile(
    r"auth|token|key|secret|pass(w|phrase|code|_|$)|cookie|session|credential|signature|jwt|"
    r"app_?id|(^|_)(sig|pwd)$"
)
# These have one of those words in them, and are no secret.
_HARMLESS = re.compile(
    r"authors?(_(id|name|email|username))?|keywords?|(sort|order|group)(_?by)?_?keys?|"
    r"(next_?)?(page|pagination|continuation)_?token|next_?token"
)
_SECRET_SEGMENT = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^{}]{20,}")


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


@dataclass
class Login:
    """The secrets of one API. The first of them becomes the authenticator."""

    # The keys that the config has already. Their values stay as they are.
    taken: Mapping[str, Json] = field(default_factory=dict)
    # Names that the API's own document gives to secrets, in lower case.
    secret_names: frozenset[str] = frozenset()
    authenticator: JsonObject | None = None
    config: dict[str, str] = field(default_factory=dict)
    # The secrets as they may be sent or echoed, to keep them out of all that we print.
    spellings: list[str] = field(default_factory=list)
    # For each secret segment of a URL's path, its template.
    path_secrets: dict[str, str] = field(default_factory=dict)

    def is_secret(self, name: str) -> bool:
        is_named_so = _SECRET_NAME.search(text := words_of(name)) and not _HARMLESS.fullmatch(text)
        return name.lower() in self.secret_names or bool(is_named_so)

    def add_user(self, user: str) -> None:
        name, _, password = user.partition(":")
        self.spellings.append(base64.b64encode(f"{name}:{password}".encode()).decode())
        parts = {"username": name, **filled(password=password)}
        written = {key: as_literal(self.keep(key, value)) for key, value in parts.items()}
        self.authenticator = {"type": "BasicHttpAuthenticator", **written}

    def add(self, place: str, name: str, value: str) -> Json:
        """What to write in the `header` or `request_parameter`. None if the authenticator does."""
        if not (value and self.is_secret(name)):
            return value
        scheme, _, token = value.partition(" ")
        self.spellings += [token] if token else []
        if (place, name.lower(), scheme) == ("header", "authorization", "Bearer") and token:
            secret = self.keep("token", token)
            sender = {"type": "BearerAuthenticator", "api_token": as_literal(secret)}
            secret = Expression(f"'Bearer ' ~ {secret.text}")
        else:
            secret = self.keep(name, value)
            option = {"type": "RequestOption", "inject_into": place, "field_name": name}
            sender = {"type": "ApiKeyAuthenticator", "api_token": as_literal(secret)}
            sender["inject_into"] = option
        self.authenticator = self.authenticator or sender
        return None if self.authenticator == sender else secret

    def keep(self, name: str, value: str | float) -> Expression:
        """Puts a secret into the config, under a key that holds no other value."""
        others = [key for key, each in {**self.taken, **self.config}.items() if each != str(value)]
        key = unused([words_of(name) or "secret"], others)
        self.config[key] = str(value)
        self.spellings.append(str(value))
        # Masking a very short value would garble every message, and hide nothing.
        hide(each for each in self.spellings if len(each) >= 4)
        if not isinstance(value, str):
            return Expression(f"config['{key}'] | {type(value).__name__}")
        return Expression(f"config['{key}']", stays_text=not survives_rendering(value))

    def without_secrets(self, value: Json, secret_name: str | None = None) -> Json:
        """For a body. All that lies under a secret's name is secret."""
        if type(value) is dict:
            return {
                key: self.without_secrets(each, key if secret_name or self.is_secret(key) else None)
                for key, each in value.items()
            }
        if type(value) is list:
            return [self.without_secrets(each, secret_name) for each in value]
        is_secret = secret_name and value and type(value) is not bool
        return self.keep(secret_name or "", value) if is_secret else value

    def are_in(self, text: str) -> bool:
        """An ordinary word, such as the password "password", may be in a text by chance."""
        return any(len(s) >= 8 and not s.isalpha() and s in text for s in self.spellings)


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
class Request:
    # The URL up to the query, and each `name=value` of the query as it was typed.
    address: str
    query: tuple[str, ...]
    headers: JsonObject
    # The query parameters that an Expression fills. A header or a field of the body may be one too.
    parameters: JsonObject
    body: JsonObject | None
    login: Login
    # For a child endpoint: by position between the slashes of `address`, the templates of the
    # segments that come from a parent, and the values of one parent.
    segments: Mapping[int, str] = field(default_factory=dict)
    partition: JsonObject = field(default_factory=dict)
    # Where the request ends up after redirects. A relative link starts from there.
    redirected_to: str | None = None
    # In place of the whole URL, when the URL holds the paginator's link.
    url_with_link: str | None = None

    @classmethod
    def of(
        cls, url: str, headers: Mapping[str, str], body: Json, login: Login, is_typed: bool = True
    ) -> "Request":
        """A path that the user has not typed comes from a document, and holds no secret."""
        origin = origin_of(url)
        if not origin or origin[0] not in _DEFAULT_PORTS or not origin[1]:
            raise CannotSuggest("The URL must start with https:// or http://, and then a host.")
        parts = urlsplit(url)
        user, _, host = parts.netloc.rpartition("@")
        if user and not login.authenticator and "authorization" not in map(str.lower, headers):
            login.add_user(unquote(user))
        written = {name: login.add("header", name, value) for name, value in headers.items()}
        query: list[str] = []
        parameters: JsonObject = {}
        for pair in filter(None, parts.query.split("&")):
            name, value = _name_and_value(pair)
            if type(secret := login.add("request_parameter", name, value)) is str:
                query.append(pair)
            else:
                login.spellings.append(pair.partition("=")[2])
                parameters |= {name: secret} if secret else {}
        for segment in filter(_SECRET_SEGMENT.fullmatch, parts.path.split("/") * is_typed):
            login.path_secrets[segment] = template(login.keep("path_secret", segment).text)
        address, body = f"{parts.scheme}://{host}{parts.path}", login.without_secrets(body)
        return cls(address, tuple(query), filled(**written), parameters, body, login)

    @property
    def url(self) -> str:
        return self.written(self.address) + _as_text("?" * bool(self.query) + "&".join(self.query))

    @property
    def open_address(self) -> str:
        """Without the segments that come from a parent."""
        parts = enumerate(self.address.split("/"))
        return "/".join("-" if position in self.segments else each for position, each in parts)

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
        return in_query | dict(_fields_of(self.body or {}, ()))

    def place_for(self, name: str) -> Parameter:
        """Where a paging value of this name goes. A POST takes it in its body."""
        if given := next((place for place in self.values() if place.keys[-1] == name), None):
            return given
        if self.body is None:
            return Parameter((name,))
        return Parameter(("variables", name) if self.graphql_query else (name,), is_in_body=True)

    def with_value(self, place: Parameter, value: Json) -> "Request":
        """None removes the parameter."""
        if place.is_in_body:
            return replace(self, body=_changed(self.body or {}, place.keys, value))
        name = place.keys[0]
        query = [pair for pair in self.query if _name_and_value(pair)[0] != name]
        if isinstance(value, Expression):
            return replace(self, query=tuple(query), parameters=self.parameters | {name: value})
        return replace(self, query=(*query, *([] if value is None else [urlencode({name: value})])))

    def leads_elsewhere(self, link: str) -> bool:
        try:
            is_known = not self.address.startswith(NO_URL)
            return is_known and origin_of(urljoin(self.address, link)) != origin_of(self.address)
        except ValueError:
            return True

    def written(self, url: str) -> str:
        """A URL of this API, as the manifest has it."""
        secrets, parts = self.login.path_secrets, enumerate(url.split("/"))
        return "/".join(self.segments.get(n) or secrets.get(s) or _as_text(s) for n, s in parts)

    def link_parts(self, link: str, example: str) -> tuple[str, str]:
        """The text and the expression that make a link a whole URL. `example` is one such link."""
        address = self.redirected_to or self.address
        origin, path = "/".join(address.split("/")[:3]), urlsplit(address).path
        if "{" in example:  # A HAL link may offer parameters, as in ?page=2{&sort}.
            link = rf"({link}.partition('\x7b')[0] ~ {link}.partition('}}')[2])"
        if re.match(r"https?://|//", example, re.IGNORECASE):
            if not self.login.config or address.startswith(NO_URL):
                return "", link
            # A later link could name another host, and the secrets must not go there.
            return self.written(origin), f"{link} | regex_search('//[^/?]*(.*)')"
        if example.startswith("/"):
            # Some APIs count their links from their own root, and not from the host's.
            root = path.removesuffix(example.partition("?")[0])
            return self.written(origin + (root if root != path else "")), link
        return self.written(address if example.startswith("?") else urljoin(address, ".")), link

    def requester(self) -> dict[Json, Json]:
        fields = self.requester_for(self.url_with_link or self.url)
        if self.body is None:
            return fields
        if self.body:
            return fields | {"http_method": "POST", "request_body_json": as_literal(self.body)}
        # The CDK sends no JSON body that is empty. On a later page, the paginator fills the body.
        headers = {"Content-Type": "application/json"} | fields.get("request_headers", {})
        body = template("'' if next_page_token else \"'{}'\"")
        return fields | filled(http_method="POST", request_headers=headers, request_body_data=body)

    def requester_for(self, url: str) -> dict[Json, Json]:
        """A GET of any URL of the same API, with the same headers and secrets."""
        login = self.login.authenticator and Shared("authenticator", self.login.authenticator)
        fields = filled(type="HttpRequester", url=url, authenticator=login and login.reference())
        headers, parameters = as_literal(self.headers), as_literal(self.parameters)
        return fields | filled(request_headers=headers, request_parameters=parameters)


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
        elif not isinstance(value, Expression):
            yield Parameter((*way, key), is_in_body=True), value


def _changed(body: JsonObject, keys: Keys, value: Json) -> JsonObject:
    """A copy with this value at these keys. None removes the field."""
    if len(keys) > 1:
        value = _changed(body.get(keys[0]) or {}, keys[1:], value)
    return {k: v for k, v in (body | {keys[0]: value}).items() if k != keys[0] or v is not None}
