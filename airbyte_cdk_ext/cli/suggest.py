"""`suggest`: a manifest for an API's URLs, its OpenAPI document, or a saved response."""

import gc
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from ..manifest import files
from ..runtime.messages import counted
from ..suggest.calls import Caller
from ..suggest.layout import Wishes
from ..suggest.request import NO_URL, Login, Request, origin_of
from ..suggest.responses import BodyFormat, CannotSuggest, decoder_for, refusal_of
from ..suggest.steps import Options, endpoint_of
from ..whole_api import openapi
from ..whole_api.endpoints import Calling, Connector, IsADocument
from ..whole_api.oauth import ClientCredentials
from . import saved_response
from .curl_options import body_of, headers_of
from .suggest_files import Targets
from .terminal import progress_line, say, say_table

_URL = re.compile(r"(?:([a-z_]\w*)=)?(https?://.*)", re.IGNORECASE | re.ASCII | re.DOTALL)


@dataclass(frozen=True)
class Flags:
    sources: Sequence[str]
    url: str | None
    decoder: str | None
    headers: Sequence[str]
    user: str | None
    data: str | None
    token_url: str | None
    scope: str | None
    only: Sequence[str]
    most_pages: int
    cursor: str | None
    cursor_parameter: str | None
    key: Sequence[str]
    config: str | None
    output: str | None
    replace: bool

    @property
    def file(self) -> str | None:
        return None if _URL.fullmatch(self.sources[0]) else self.sources[0]


def run(**options: Any) -> int:
    flags = Flags(**options)
    # The CDK logs to standard output, which is for the manifest.
    logging.getLogger().handlers = [logging.NullHandler()]
    # Records hold no cycles, and looking for some would cost more the larger the response.
    gc.disable()
    try:
        _check(flags)
        targets = Targets.checked(flags.output, flags.config, flags.file, flags.replace)
        with progress_line() as show_progress:
            connector = _Run(flags, targets, show_progress).connector()
        if connector.endpoints:
            text, to_do = connector.written()
            targets.write(text, connector.calling.login)
            _report(connector, to_do, targets)
    except files.FileError as error:
        say(error.as_finding())
        return 1
    except (CannotSuggest, AirbyteTracedException, RecursionError) as error:
        cause = getattr(error, "message", error)
        cause = "The records are nested too deeply." if type(error) is RecursionError else cause
        say(f"{files.name_of(flags.file) + ': ' if flags.file else ''}error: {cause}")
        return 1
    finally:
        gc.enable()
    _say_list("Left out:", [f"{path}: {why}" for path, why in connector.left_out.items()])
    for path, cause in connector.failures.items():
        say(f"{path}: error: {cause}")
    if not (connector.endpoints or connector.failures):
        say("error: No operation of the document gave a list of records.")
    return int(bool(connector.failures) or not connector.endpoints)


def _check(flags: Flags) -> None:
    if flags.user is not None and ":" not in flags.user:
        raise files.FileError("--user", "Give NAME:PASSWORD. The password may be empty.")
    if flags.token_url and not flags.user:
        raise files.FileError("--token-url", "Give --user ID:SECRET too.")
    if flags.decoder in ("CustomDecoder", "JsonItemsDecoder"):
        raise files.FileError("--decoder", "It needs more than its name. Use another.")
    if flags.sources[1:] and not all(map(_URL.fullmatch, flags.sources)):
        raise files.FileError("SOURCE", "Several sources must all be URLs.")


@dataclass(frozen=True)
class _Run:
    flags: Flags
    targets: Targets
    show_progress: Callable[[str], None]

    def connector(self) -> Connector:
        flags = self.flags
        if flags.file:
            return self._of_file(flags.file)
        named = [found for found in map(_URL.fullmatch, flags.sources) if found]
        url = named[0][2]
        if len(named) > 1 or not (openapi.is_named_as_a_document(url) or flags.only or flags.url):
            try:
                connector = self._connector(url, len(named))
                connector.learn([openapi.Target(each[2], each[1]) for each in named])
                return connector
            except IsADocument:
                pass
        return self._of_document(openapi.Document(self._fetched(url), url), urlsplit(url).query)

    def _of_file(self, path: str) -> Connector:
        response = saved_response.load(path)
        if openapi.is_named_as_a_document(path) or openapi.is_a_document(response.body):
            return self._of_document(openapi.Document(response.body, path), "")
        url, decoder = self.flags.url or NO_URL, decoder_for(self.flags.decoder, response, path)
        response = saved_response.for_decoder(response, path, decoder)
        connector = self._connector(url, 1)
        calling = connector.calling
        request = Request.of(url, calling.headers, calling.body, calling.login)
        body_format = BodyFormat(decoder, "file")
        connector.add(path, endpoint_of(request, response, body_format, None, connector.options))
        return connector

    def _fetched(self, url: str) -> bytes:
        """--user may be meant for the token's URL alone, so it is sent only when that is needed."""
        for user in dict.fromkeys((None, None if self.flags.token_url else self.flags.user)):
            login = Login()
            if user:
                login.add_user(user)
            request = Request.of(url, headers_of(self.flags.headers), None, login)
            response = Caller(request, requests.Session(), self.show_progress).call(request)
            if response.status != 401:
                break
        if refusal := refusal_of(response.status):
            raise CannotSuggest(refusal)
        return response.body

    def _of_document(self, document: openapi.Document, query: str) -> Connector:
        flags = self.flags
        if flags.data is not None:
            raise files.FileError("--data", "From a document, suggest sends nothing but GETs.")
        base, login = document.base_url(flags.url), Login(secret_names=document.secret_names())
        pairs = [pair for pair in query.split("&") if login.is_secret(pair.partition("=")[0])]
        query = "&".join(filter(None, [*pairs, urlsplit(flags.url or "").query]))
        targets, left_out = document.targets(base, query, flags.only)
        connector = self._connector(base, len(targets), document)
        Request.of(base, {}, None, connector.calling.login)  # It finds the secrets in that path.
        connector.left_out.update(left_out)
        connector.learn(targets)
        return connector

    def _connector(
        self, url: str, count: int, document: openapi.Document | None = None
    ) -> Connector:
        flags, session = self.flags, requests.Session()
        names = document.secret_names() if document else frozenset()
        login = Login(self.targets.keys_taken(url), names)
        headers, body = headers_of(flags.headers), body_of(flags.data)
        # As in curl, an Authorization header counts and --user does not.
        if flags.user and "authorization" not in map(str.lower, headers):
            session.auth = self._logged_in(flags.user, login, url, document)
        wishes = Wishes(flags.key)
        options = Options(
            flags.most_pages, flags.cursor, flags.cursor_parameter, count == 1, (), wishes
        )
        calling = Calling(headers, body, flags.decoder, login, session, self.show_progress)
        return Connector(calling, options, self.targets.existing)

    def _logged_in(
        self, user: str, login: Login, url: str, document: openapi.Document | None
    ) -> ClientCredentials | None:
        """None for basic authentication, which the CDK's own authenticator sends."""
        flags = self.flags
        declared = document.token_url(url) if document and not flags.token_url else None
        may_be_basic = bool(declared and document and document.takes_basic())
        try:
            if declared and origin_of(declared) != origin_of(url):
                raise CannotSuggest(
                    "The document's token URL is on another host. suggest sends no secret there "
                    f"by itself. If you trust it, give --token-url {declared}"
                )
            if token_url := flags.token_url or declared:
                scope = flags.scope or (document.scopes(flags.only) if document else None)
                oauth = ClientCredentials(token_url, user, scope, self.show_progress)
                login.authenticator = oauth.log_in(login)
                return oauth
        except CannotSuggest:
            if not may_be_basic:
                raise
        login.add_user(user)
        return None


def _report(connector: Connector, to_do: list[str], targets: Targets) -> None:
    endpoints = connector.endpoints
    streams = [stream for each in endpoints.values() for stream in each.streams]
    rows = [(e.name, len(e.records), ", ".join(e.primary_key.value) or "none") for e in streams]
    say_table(("Stream", "Records", "Primary key"), rows)
    ends = {True: "That is all.", False: "The API has more.", None: "The API may have more."}
    notes: list[str] = []
    say("")
    for path, endpoint in endpoints.items():
        where = f"{path}: " if len(endpoints) > 1 else ""
        pages, whose = endpoint.pages, " of one parent" if endpoint.router else ""
        say(f"{where}Saw {counted(len(pages.seen), 'page')}{whose}. {ends[pages.are_all]}")
        notes += (where + note for note in endpoint.notes)
    _say_list("Notes:", notes)
    _say_list("Left to do:", to_do)
    for line in targets.report(len(streams), connector.calling.login):
        say(line)


def _say_list(title: str, lines: list[str]) -> None:
    if lines:
        say("\n".join(("", title, *(f"- {line}" for line in lines))))
