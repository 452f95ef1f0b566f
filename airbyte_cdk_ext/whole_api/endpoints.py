"""Learning several endpoints of one API, and writing them as one manifest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import NamedTuple
from urllib.parse import urlsplit

import requests

from ..runtime.values import Json
from ..suggest.calls import Caller
from ..suggest.list_shapes import OneRecord
from ..suggest.manifest import Endpoint, manifest_of, stream_definitions
from ..suggest.pages import Pages, guessed
from ..suggest.paginators import following
from ..suggest.request import Login, Request, origin_of
from ..suggest.responses import BodyFormat, CannotSuggest, NothingToRead, decoder_for
from ..suggest.steps import Options, endpoint_of, first_response
from ..suggest.words import unused, words_of
from ..suggest.writing import Certainty, Shared, to_dos_in, to_yaml, with_references
from .children import PLACEHOLDER, Parent, child_of, parent_url, shape_of
from .existing import Existing
from .openapi import LeftOut, Target, is_a_document


class IsADocument(CannotSuggest):
    pass


class Calling(NamedTuple):
    """What all the requests have in common."""

    headers: Mapping[str, str]
    body: Json
    decoder: str | None
    login: Login
    session: requests.Session
    show_progress: Callable[[str], None]


@dataclass
class Connector:
    calling: Calling
    options: Options
    existing: Existing | None
    # By the path of each URL.
    endpoints: dict[str, Endpoint] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    _parents: dict[str, Parent] = field(default_factory=dict)

    def learn(self, targets: list[Target]) -> None:
        """One endpoint that fails does not stop the others."""
        if len({origin_of(each.url) for each in targets}) > 1:
            raise CannotSuggest("All the URLs must have one host, since they share one login.")
        given, targets = targets, _with_parents(targets)
        # Every secret is found before the first call, so that all the URLs have the same login.
        headers, body, _, login, *_ = self.calling
        requests = [
            Request.of(e.url, headers, body, login, not e.is_from_a_document) for e in targets
        ]
        for target, request in zip(targets, requests, strict=True):
            label = unused([urlsplit(target.url).path or "/"], {*self.endpoints, *self.failures})
            try:
                self._learn(label, target, request, targets, is_given=target in given)
            except CannotSuggest as error:
                if isinstance(error, IsADocument) and not (
                    targets[1:] or target.is_from_a_document
                ):
                    raise
                is_no_list = isinstance(error, NothingToRead) or not target.is_a_list
                is_excused = target.is_from_a_document and is_no_list
                (self.left_out if is_excused else self.failures)[label] = str(error)
            except LeftOut as reason:
                self.left_out[label] = str(reason)

    def add(self, label: str, endpoint: Endpoint) -> None:
        taken = self.existing.names if self.existing else []
        if name := next((each.name for each in endpoint.streams if each.name in taken), None):
            raise CannotSuggest(
                f"The manifest has a stream {name} already. Give another name, as in NAME=URL, or "
                "overwrite the file with --replace."
            )
        self.endpoints[label] = endpoint

    def written(self) -> tuple[str, list[str]]:
        """The manifest's text, and its new TODOs."""
        login, old = self.calling.login, self.existing.part("definitions") if self.existing else {}
        endpoints, definitions, streams = list(self.endpoints.values()), dict(old), []
        models = [e.pages for e in endpoints if e.pages.paginator.certainty is Certainty.tested]
        for each in endpoints:
            name, pages = each.streams[0].name, reduce(_paged_like, models, each.pages)
            prefix = f"{name}_" if self.existing or endpoints[1:] else ""
            main, *others = stream_definitions(replace(each, pages=pages), prefix)
            if any(self._reference_to(name) in str(other.router) for other in endpoints):
                main = Shared(self._definition_of(name), main).reference()
            streams += [main, *others]
        manifest = with_references(manifest_of(streams, endpoints, login), definitions)
        manifest["definitions"] = {k: each for k, each in definitions.items() if k not in old}
        if login.are_in(text := to_yaml(manifest)):
            raise CannotSuggest(
                "A secret would reach the manifest, since it is also in the URL's path, in another "
                "header or parameter, or among the response's keys. Give it in one place only."
            )
        to_do = list(dict.fromkeys(to_dos_in(manifest)))
        return self.existing.text_with(manifest) if self.existing else text, to_do

    def _definition_of(self, parent: str) -> str:
        """The name under which a new parent stream is defined. The manifest may use the first."""
        return unused(
            [f"{parent}_stream"], self.existing.part("definitions") if self.existing else ()
        )

    def _reference_to(self, parent: str) -> str:
        return f"#/definitions/{self._definition_of(parent)}"

    def _learn(
        self, label: str, target: Target, request: Request, targets: list[Target], is_given: bool
    ) -> None:
        above = parent_url(target.url)
        parent = self._parents.get(shape_of(above)) if above else None
        if above and parent is None:
            cause = f"No stream of {urlsplit(above).path or '/'} can fill its placeholder."
            raise LeftOut(cause) if target.is_from_a_document else CannotSuggest(cause)
        learn = partial(self._called, target, self._options(target, parent, targets))
        endpoint, placeholders = (
            child_of(parent, request, learn) if parent else (learn(request), [])
        )
        # A parent that the user has left out may be in the manifest already.
        url = endpoint.pages.request.url
        reference = self.existing.stream_of(url) if self.existing and not is_given else None
        if reference is None:
            self.add(label, endpoint)
            reference = self._reference_to(endpoint.streams[0].name)
        self._parents.setdefault(shape_of(target.url), Parent(endpoint, reference, placeholders))

    def _options(self, target: Target, parent: Parent | None, targets: list[Target]) -> Options:
        taken = [stream.name for each in self.endpoints.values() for stream in each.streams]
        taken += (each.name for each in targets if each.name and each is not target)
        secrets = self.calling.login.path_secrets
        others = [_words(each.url, secrets) for each in targets if each is not target]

        def name_for(word: str) -> str:
            own = _words(target.url, secrets) or [word]
            if parent:
                last = "details" if parent.stream.name.endswith(own[-1]) else own[-1]
                return unused([f"{parent.stream.name}_{last}"], taken)
            # The shortest end of the path that no other URL has.
            ends = (own[-n:] for n in range(1, len(own) + 1))
            end = next((e for e in ends if all(o[-len(e) :] != e for o in others)), own)
            is_clear = len(end) == 1 and (len(targets) == 1 or word in own[-1])
            return unused([*[word] * is_clear, "_".join(end)], taken)

        wishes = self.options.wishes._replace(
            name_for=(lambda _: target.name or "") if target.name else name_for,
            streams_taken=[*taken, *(self.existing.names if self.existing else ())],
        )
        options = self.options._replace(wishes=wishes, declared=target.declared)
        if not parent:
            return options
        # An API pages its endpoints alike. And a cursor would skip a new parent's older records.
        paginator = parent.endpoint.pages.paginator.value
        like_parent = paginator.place.keys[-1:] if paginator and paginator.place else ()
        declared = [*target.declared, *like_parent]
        return options._replace(cursor=None, declared=declared, wishes=wishes._replace(key=()))

    def _called(self, target: Target, options: Options, request: Request) -> Endpoint:
        caller = Caller(request, self.calling.session, self.calling.show_progress)
        request, response = first_response(request, caller)
        if is_a_document(response.body):
            raise IsADocument("It gives an OpenAPI document. Give that as the only source.")
        decoder = decoder_for(self.calling.decoder, response, request.address)
        endpoint = endpoint_of(request, response, BodyFormat(decoder, "response"), caller, options)
        is_clear = endpoint.main.certainty is not Certainty.guess
        if not target.is_a_list and (type(endpoint.main.value) is OneRecord or not is_clear):
            raise LeftOut("It gives no list.")
        return endpoint


def _paged_like(pages: Pages, other: Pages) -> Pages:
    """For an endpoint with one page today. Its API's other links or tokens cannot skip a record."""
    model = other.paginator.value
    if pages.paginator.value or pages.are_all is False or not (model and model.hint):
        return pages
    if model.place is None:
        model = following(model.hint, pages.request, model.stops[1:])
    elif model.option:
        model = replace(model, request=pages.request)
    is_usable = model.request.address == pages.request.address and "last_token" not in str(
        model.strategy
    )
    why = "this endpoint has only one page today"
    return replace(pages, paginator=guessed(model, why), fails_if=None) if is_usable else pages


def _with_parents(targets: list[Target]) -> list[Target]:
    """Parents first. A parent that the user has left out is learnt too."""
    targets = list(targets)
    for target in targets:
        above = parent_url(target.url)
        is_missing = above and all(shape_of(each.url) != shape_of(above) for each in targets)
        if above and is_missing and urlsplit(above).path:
            is_declared = target.is_from_a_document
            targets.append(Target(above, None, (), is_declared, is_a_list=not is_declared))
    return sorted(targets, key=lambda each: len(PLACEHOLDER.findall(each.url.partition("?")[0])))


def _words(url: str, secrets: Mapping[str, str]) -> list[str]:
    parts = PLACEHOLDER.sub("", urlsplit(url).path).split("/")
    words = (words_of(part.partition(".")[0]) for part in parts if part not in secrets)
    return [word if word[0].isalpha() else f"n{word}" for word in words if word]
