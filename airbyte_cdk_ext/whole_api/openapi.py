"""The endpoints and the login that an OpenAPI 3 or Swagger 2 document declares.

A document's names and descriptions are only data, and a `$ref` never leads out of it.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import quote, urlencode, urljoin, urlsplit

import referencing

from ..manifest import files
from ..manifest.loading import parse_manifest
from ..runtime.messages import counted
from ..runtime.messages import quote as in_quotes
from ..runtime.values import Json, JsonObject, objects_in
from ..suggest.page_hints import OFFSET_NAME, PAGE_NAME, SIZE_NAME, is_named
from ..suggest.request import origin_of
from ..suggest.responses import CannotSuggest

MOST_BYTES = files.MAX_MANIFEST_BYTES
MOST_OPERATIONS = 50
_DEEPEST_LIST, _MOST_SCHEMAS = 3, 500
_NAMED_AS_ONE = re.compile(r"(?i)(^|/)(openapi|swagger|api-docs|__api__)(\.\w+)?/?$|\.ya?ml$")
_VERSION = re.compile(r"""(?m)(^|")(openapi|swagger)"?\s*:\s*["']?[23]\.""")


class Target(NamedTuple):
    """An endpoint to learn."""

    url: str
    name: str | None = None
    # The names of the query parameters that the endpoint takes.
    declared: Sequence[str] = ()
    is_from_a_document: bool = False
    # False when the document does not say what the endpoint gives.
    is_a_list: bool = True


class LeftOut(Exception):
    """Its message says why an operation gets no stream. That is no failure."""


def is_named_as_a_document(source: str) -> bool:
    return bool(_NAMED_AS_ONE.search(source.partition("?")[0]))


def is_a_document(body: bytes) -> bool:
    with suppress(files.FileError, CannotSuggest):
        is_likely = len(body) <= MOST_BYTES and _VERSION.search(files.as_text(body, ""))
        return bool(is_likely and Document(body, ""))
    return False


class Document:
    def __init__(self, body: bytes, source: str) -> None:
        """`source` is the document's URL, or the name of its file."""
        if len(body) > MOST_BYTES:
            limit = MOST_BYTES // files.MEGABYTE
            raise CannotSuggest(f"The OpenAPI document is larger than the limit, {limit} MB.")
        self._url = source if source.lower().startswith(("http://", "https://")) else ""
        self._top = _mapping(_parsed(files.as_text(body, "the document")))
        version = str(self._top.get("openapi") or self._top.get("swagger"))
        if version[:2] not in ("2.", "3.") or type(self._top.get("paths")) is not dict:
            raise CannotSuggest(
                "This is no OpenAPI 3 or Swagger 2 document: it lacks that version, or `paths`."
            )
        resource = referencing.Resource.opaque(self._top)
        self._resolver = referencing.Registry[Json]().with_resource("", resource).resolver()

    def base_url(self, given: str | None) -> str:
        """`given` is --url. A document that has a URL is never a reason to call another host."""
        server = _mapping(next(iter(objects_in(_list(self._top.get("servers")))), None))
        declared = str(server.get("url") or self._top.get("basePath") or "/")
        for name, variable in _mapping(server.get("variables")).items():
            declared = declared.replace(f"{{{name}}}", str(_mapping(variable).get("default")))
        if host := self._top.get("host"):
            schemes = _list(self._top.get("schemes"))
            scheme = "http" if "http" in schemes and "https" not in schemes else "https"
            declared = f"{scheme}://{host}{declared}"
        if given and urlsplit(given).path.strip("/"):
            return given.partition("?")[0].rstrip("/")
        home = urlsplit(given or self._url or declared)
        if origin_of(declared) is None or not home.netloc:
            raise CannotSuggest("The document names no host. Give the API's address with --url.")
        path = urlsplit(urljoin(self._url or "https://host/", declared)).path
        return f"{home.scheme}://{home.netloc}{path}".rstrip("/")

    def secret_names(self) -> frozenset[str]:
        return frozenset(str(each["name"]).lower() for each in self._schemes() if "name" in each)

    def takes_basic(self) -> bool:
        kinds = (str(each.get("scheme") or each.get("type")).lower() for each in self._schemes())
        return "basic" in kinds

    def token_url(self, base: str) -> str | None:
        """For OAuth 2 client credentials."""
        for scheme in self._schemes():
            flow = _mapping(_mapping(scheme.get("flows")).get("clientCredentials"))
            if url := (scheme if scheme.get("flow") == "application" else flow).get("tokenUrl"):
                with suppress(ValueError):
                    return urljoin(f"{base}/", str(url))
        return None

    def scopes(self, only: Sequence[str]) -> str | None:
        """Those that the chosen operations require."""
        needs = (op.get("security", self._top.get("security")) for _, op in self._gets(only))
        lists = (names for each in needs for n in objects_in(_list(each)) for names in n.values())
        return " ".join(dict.fromkeys(str(name) for each in lists for name in _list(each))) or None

    def targets(
        self, base: str, query: str, only: Sequence[str]
    ) -> tuple[list[Target], list[tuple[str, str]]]:
        """The endpoints to call, and the path and the reason of each GET that is left out."""
        targets, left_out = [], []
        for path, operation in self._gets(only):
            try:
                targets.append(self._target(base, path, query, operation))
            except LeftOut as reason:
                left_out.append((path, str(reason)))
        if len(targets) > MOST_OPERATIONS and not only:
            paths = "".join(
                f"\n  {each.url.removeprefix(base).partition('?')[0]}" for each in targets
            )
            raise CannotSuggest(
                f"The document has {len(targets)} operations that may give lists, which is more "
                f"than {MOST_OPERATIONS}. Choose among them with --only GLOB:{paths}"
            )
        if others := len(list(self._gets(()))) - len(targets) - len(left_out):
            left_out.append((counted(others, "other path"), "No --only pattern fits."))
        return targets, left_out

    def _gets(self, only: Sequence[str]) -> Iterator[tuple[str, JsonObject]]:
        for path, item in self._top["paths"].items():
            if only and not any(path == glob or fnmatchcase(str(path), glob) for glob in only):
                continue
            try:
                item = self._resolved(item)
            except LeftOut:
                yield str(path), {"responses": item}  # Resolving it again gives the reason.
                continue
            if type(operation := item.get("get")) is dict:
                parameters = [*_list(item.get("parameters")), *_list(operation.get("parameters"))]
                yield str(path), operation | {"parameters": parameters}

    def _target(self, base: str, path: str, query: str, operation: JsonObject) -> Target:
        responses = self._resolved(operation.get("responses"))
        codes = (code for code in responses if str(code).upper() in ("200", "2XX", "206"))
        response = self._resolved(responses.get(next(codes, "default")))
        content = _mapping(response.get("content"))
        kinds = [kind for kind in content if re.search(r"json|xml|csv|\*/\*", str(kind))]
        schema = _mapping(content[kinds[0]]).get("schema") if kinds else response.get("schema")
        is_a_list = self._is_a_list(schema) if kinds or not content else False
        if is_a_list is False or (
            path.endswith("}") and self._resolved(schema).get("type") != "array"
        ):
            raise LeftOut("It gives no list.")
        if not path.startswith("/"):
            raise LeftOut("Its path does not start with a slash.")
        parameters = [self._resolved(each) for each in operation.get("parameters", ())]
        in_query = {str(each.get("name")): each for each in parameters if each.get("in") == "query"}
        needed = {
            name: self._value_of(name, each)
            for name, each in in_query.items()
            if each.get("required") and f"&{name}=" not in f"&{query}"
        }
        query = "&".join(filter(None, (query, urlencode(needed))))
        url = base + quote(path, safe="/{}:@!$&'()*+,;=%") + "?" * bool(query) + query
        return Target(url, None, list(in_query), True, bool(is_a_list))

    def _value_of(self, name: str, parameter: JsonObject) -> Json:
        default = self._resolved(parameter.get("schema", parameter)).get("default")
        for pattern, value in (PAGE_NAME, 1), (OFFSET_NAME, 0), (SIZE_NAME, 20):
            default = value if default is None and is_named(name, pattern) else default
        if default is None:
            raise LeftOut(f"It needs the parameter {in_quotes(name)}. Give its URL, with a value.")
        return json.dumps(default) if type(default) is bool else default

    def _is_a_list(self, top: Json) -> bool | None:
        """None when the schema does not say. An object that has an id is one record."""
        pending, is_described = [(top, 0)], False
        for number, (each, depth) in enumerate(pending):
            schema = self._resolved(each)
            fields, kind = _mapping(schema.get("properties")), str(schema.get("type"))
            item_kind = self._resolved(schema.get("items")).get("type", "object")
            if ("array" in kind or "items" in schema) and item_kind in ("object", "array"):
                return True
            is_described |= bool(fields) or (not depth and kind not in ("object", "None"))
            if number < _MOST_SCHEMAS and depth < _DEEPEST_LIST:
                parts = (p for key in ("allOf", "anyOf", "oneOf") for p in _list(schema.get(key)))
                pending += ((part, depth) for part in parts)
                is_a_record = "id" in fields and not re.search(
                    r"(?i)next|total|more", str([*fields])
                )
                pending += ((field, depth + 1) for field in fields.values() if not is_a_record)
        return False if is_described else None

    def _schemes(self) -> Iterator[JsonObject]:
        components = _mapping(self._top.get("components"))
        schemes = components.get("securitySchemes") or self._top.get("securityDefinitions")
        for each in _mapping(schemes).values():
            with suppress(LeftOut):
                yield self._resolved(each)

    def _resolved(self, value: Json) -> JsonObject:
        """A schema may contain itself. But a `$ref` that only leads to itself means nothing."""
        seen = set()
        while type(reference := _mapping(value).get("$ref")) is str:
            if reference in seen:
                raise LeftOut(f"Its $ref {in_quotes(reference)} is circular.")
            seen.add(reference)
            try:
                value = self._resolver.lookup(reference).contents
            except (referencing.exceptions.Unresolvable, ValueError, TypeError):
                raise LeftOut(f"Its $ref {in_quotes(reference)} is not in the document.") from None
        return _mapping(value)


def _parsed(text: str) -> Json:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    is_likely = _VERSION.search(text)
    return is_likely and parse_manifest("the document", text, expands_references=False).manifest


def _mapping(value: Json) -> JsonObject:
    return value if type(value) is dict else {}


def _list(value: Json) -> list[Json]:
    return value if type(value) is list else []
