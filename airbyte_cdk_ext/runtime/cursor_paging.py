"""What every paginator of ours does between two pages, and paging by a token or a link."""

import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

import requests
from airbyte_cdk.models import FailureType
from airbyte_cdk.sources.declarative.decoders import Decoder, PaginationDecoderDecorator
from airbyte_cdk.sources.declarative.interpolation import InterpolatedBoolean, InterpolatedString
from airbyte_cdk.sources.declarative.requesters.paginators import strategies
from airbyte_cdk.sources.types import Config, Record, StreamSlice
from jinja2 import TemplateError

from . import adapter
from .conventions import SignKind, links_in_header
from .decoding.decoders import is_plain_json
from .decoding.faults import BodyReport, Digest
from .decoding.whole_bodies import read_json
from .known_code import may_replace
from .losses import Loss, LossKind, PreviousPage, Role, Warnings, open_slices
from .page import Page, page_of, reads_more_than, reads_of, replace_stock_decoder, report_last_page
from .paths import rendered_text
from .stages.json_text import JsonText
from .support import MAPPINGS, ExtractionError, Json, is_overridden, unwrapped

# A token is a sign only where there is no paginator.
SIGNS_WITHOUT_TOKENS = (SignKind.flag, SignKind.link, SignKind.count)
_LONGEST_POLL = 3600
_WHOLE_ARRAY = "response_array"
_CHECK_THE_TOKEN = "Check the paginator's cursor_value and page_token_option."


def begin_slice(paginator: object) -> None:
    """Forgets a slice that this thread has left early, as after an error or a data feed's stop."""
    if state := open_slices().get(id(paginator)):
        state.end_paging()


class PageTurn:
    """A page that has been read, while the paginator decides whether another follows."""

    def __init__(self, paginator: object, response: requests.Response, token: Json) -> None:
        """`token` is the token that requested this page."""
        if token is None:
            begin_slice(paginator)
        self._key, self.response, self.page = id(paginator), response, page_of(response)
        if state := open_slices().get(self._key):
            self.page.join(state)
        self.state, self.previous = self.page.slice, self.page.slice.previous
        self._items_before = self.state.items_read

    @property
    def repeats_the_body(self) -> bool:
        if self.page.body.is_repeat or self.previous is None:
            return self.page.body.is_repeat
        if adapter.is_buffered(self.response):
            return has_same_body(self.previous.response, self.response)
        return self.page.body.digest is not None and (
            self.page.body.digest == digest_of(self.previous.response)
        )

    def count_items(self, count: int | None = None) -> None:
        """Without a count, the items are counted only if a total is to be checked."""
        page = self.page
        if count is None and page.counts and page.rules.total_path:
            count = page.items()
        self.state.note_items(count or 0)

    def says_more(self) -> bool:
        """Call it after `count_items`."""
        total, envelope = self.state.total, self.page.envelope
        if total is not None and self.state.items_read < total and envelope.length:
            return True
        return envelope.sign_of_more(self._items_before, SIGNS_WITHOUT_TOKENS) is not None

    def sign_on_previous_page(self, kinds: Collection[SignKind]) -> str | None:
        assert self.previous is not None
        page = page_of(self.previous.response)
        before = self._items_before - self.previous.size
        more = page.envelope.sign_of_more(before, kinds) if page.counts else None
        return more.sign if more else None

    def report_if_empty(self, was_promised_by_a_token: bool) -> None:
        """For a later page that has no bytes."""
        is_buffered = adapter.is_buffered(self.response)
        is_empty = not self.response.content if is_buffered else self.page.body.digest == (0, 0)
        if not (is_empty and self.previous and self.response.status_code == 200):
            return
        sign = None if was_promised_by_a_token else self.sign_on_previous_page(SIGNS_WITHOUT_TOKENS)
        kind = LossKind.later_page_is_empty
        seen = "The body of a page after the first was empty, though its status was 200."
        if sign or was_promised_by_a_token:
            kind = LossKind.promised_page_is_empty
            how = f"at {sign}" if sign else "with a token"
            seen += f" The page before said that there is more, {how}."
        self.page.report(Loss(kind, "empty body", seen, "Check the API, and run the sync again."))

    def go_on(self, page: PreviousPage) -> Json:
        """Returns the page's token."""
        rules = self.page.rules
        if rules.context.role is Role.other:
            page = page._replace(is_repeated_by=None)
        # A user's extractor has no lasting rules, and so its next page cannot find the slice.
        keys = (id(rules),) if rules.traits.sources else ()
        self.state.go_on(page, self._key, *keys)
        return page.token

    def end(self, kinds: Collection[SignKind] = ()) -> None:
        """`kinds` are the signs on this page that show pages left unread."""
        try:
            if self.page.rules.traits.sources:
                report_last_page(self.page, self._items_before, kinds)
        finally:
            self.state.end_paging()


def has_same_body(first: requests.Response, second: requests.Response) -> bool:
    """True for streamed bodies too, which only the decoder can tell apart."""
    if adapter.is_buffered(first) and adapter.is_buffered(second):
        return isinstance(first.content, bytes) and first.content == second.content
    return page_of(first).body.digest is not None


def digest_of(response: requests.Response) -> Digest | None:
    """None for a stream that a user's decoder has read."""
    if not adapter.is_buffered(response):
        return page_of(response).body.digest
    body = response.content
    return (len(body), zlib.crc32(body)) if isinstance(body, bytes) else None


@dataclass
class CursorPagination(strategies.CursorPaginationStrategy):
    @property
    def initial_token(self) -> Any:
        begin_slice(self)
        return super().initial_token

    def next_page_token(
        self,
        response: requests.Response,
        last_page_size: int,
        last_record: Record | None,
        last_page_token_value: Json = None,
        page_size_override: int | None = None,
        stream_slice: StreamSlice | None = None,
    ) -> Json:
        def token_by(stock: Any) -> Json:
            given = adapter.given(page_size_override=page_size_override, stream_slice=stream_slice)
            return stock.next_page_token(
                _with_every_relation(response),
                last_page_size,
                last_record,
                last_page_token_value,
                **given,
            )

        turn = PageTurn(self, response, last_page_token_value)
        turn.report_if_empty(was_promised_by_a_token=True)
        if turn.page.body.is_repeat:
            return self._after_repeat(turn)
        stock: Any = super()
        if is_known := adapter.has_cursor_templates(self):
            wrap = partial(_TokenAsSent, response=response, last_token=last_page_token_value)
            stock = adapter.stock_cursor_strategy(self, wrap, self._decoder_for(response))
        token = token_by(stock)
        if turn.previous and token == turn.previous.token and turn.repeats_the_body:
            return self._after_repeat(turn)
        turn.count_items()
        is_ours = not is_overridden(self, "next_page_token", CursorPagination.next_page_token)
        if token is None:
            # A stop_condition may end a list on purpose, before the API's end.
            has_flag = is_ours and is_known and _has_flag_of_more(turn.page)
            is_lost = has_flag and not _or_none(token_by, adapter.without_stop_condition(stock))
            return turn.end([SignKind.flag] if is_lost else ())
        if self._has_come_round(turn, token, last_page_size):
            return _report_repeat(turn, "a token and its page have come round again")
        is_repeated_by = partial(self._gives_same_token, response) if is_ours else None
        return turn.go_on(PreviousPage(response, token, last_page_size, None, is_repeated_by))

    def _gives_same_token(self, first: requests.Response, second: requests.Response) -> bool:
        if not has_same_body(first, second):
            return False
        reads = reads_of(texts_of(self.cursor_value, self.stop_condition), "headers")
        names = [str(read.keys[0]) if read.keys else None for read in reads]
        if None in names:
            return first.headers == second.headers
        return all(
            first.headers.get(name or "") == second.headers.get(name or "") for name in names
        )

    def _has_come_round(self, turn: PageTurn, token: Json, records: int) -> bool:
        digest, seen = digest_of(turn.response), turn.state.pages_seen
        key = hash((repr(token), digest))
        is_seen = digest is not None and key in seen
        seen.add(key)
        return is_seen and not self._is_polling(turn.response, turn.page, records)

    def _decoder_for(self, response: requests.Response) -> "Decoder | _Decoded":
        templates = texts_of(*adapter.cursor_templates(self))
        page = page_of(response)
        stages = page.rules.document_stages
        if self.decoder.is_stream_response():
            return self.decoder
        if texts := next((stage for stage in stages if isinstance(stage, JsonText)), None):
            return _Decoded(texts.for_templates(next(self.decoder.decode(response), {}), templates))
        if may_replace("CursorPagination"):
            if not any("response" in text for text in templates):
                return _Decoded({})
            is_for_these = page.rules.context.paginator_templates == templates
            if (
                is_for_these
                and page.kept_for_paginator is not None
                and is_plain_json(unwrapped(self.decoder))
            ):
                return _Decoded(page.kept_for_paginator)
        return _Decoded(next(self.decoder.decode(response), {}))

    def _after_repeat(self, turn: PageTurn) -> Json:
        """The page repeats the one before, token and all. Paging ends, unless a job is polled."""
        previous = turn.previous
        assert previous is not None
        page = page_of(previous.response)
        if self._is_polling(turn.response, page, previous.size):
            if turn.state.seconds_of_repeats(monotonic()) < _LONGEST_POLL:
                return previous.token
            raise ExtractionError(
                "For an hour the API has repeated one page, with no records and the same token, "
                "while saying that it is not done. Check its job, and the stop_condition.",
                FailureType.transient_error,
            )
        if _has_items(page, previous.size):
            if turn.state.pages_read == 1:
                return _report_repeat(
                    turn, "it sent the first page again, so the token had no effect"
                )
            if sign := turn.sign_on_previous_page([SignKind.flag]):
                return _report_repeat(
                    turn, f"it repeats a page and its token, yet says more at {sign}"
                )
        return turn.end()

    def _is_polling(self, response: requests.Response, page: Page, records: int) -> bool:
        return not _has_items(page, records) and self._says_it_is_not_done(response)

    def _says_it_is_not_done(self, response: requests.Response) -> bool:
        if response.status_code == 202:
            return True
        value, *stop = texts_of(self.cursor_value, self.stop_condition)
        return any(reads_more_than(condition, value) for condition in stop)


def _report_repeat(turn: PageTurn, how: str) -> None:
    seen = f"The API may have more pages, which are not read: {how}."
    turn.page.report(Loss(LossKind.repeated_page, "repeated page", seen, _CHECK_THE_TOKEN))
    turn.state.end_paging()


def _has_flag_of_more(page: Page) -> bool:
    return bool(page.counts and page.envelope.sign_of_more(0, [SignKind.flag]))


def _or_none(token_by: Callable[[Any], Json], strategy: object) -> Json:
    """A cursor_value often cannot be rendered on a page where the stop_condition holds."""
    with suppress(TemplateError, ValueError, TypeError, LookupError):
        return token_by(strategy)
    return None


class _LinkedResponse(requests.Response):
    @property
    def links(self) -> dict[Any, Any]:
        return super().links | links_in_header(self.headers["Link"])


def _with_every_relation(response: requests.Response) -> requests.Response:
    """The templates then find `headers.link.next` under rel="next last" and rel="Next" too."""
    has_links = isinstance(response, requests.Response) and "Link" in response.headers
    return adapter.recast(response, _LinkedResponse) if has_links else response


def _has_items(page: Page, records: int) -> bool:
    """Whether the page had items, including those that a filter dropped.

    A lone object does not count, since it is most likely the status of a job.
    """
    if page.counts is None or page.counts.collected == 0:
        return page.counts is None and records > 0
    is_status = any(each.selected_a_lone_object for each in page.counts.levels)
    return bool(records if is_status else page.record_count)


def texts_of(*templates: object) -> tuple[str, ...]:
    """Each template's text. One of a class that we do not know may read the whole response."""
    texts = []
    for template in filter(None, templates):
        if type(template) is InterpolatedString or type(template) is InterpolatedBoolean:
            template = getattr(template, "string", None) or getattr(template, "condition", "")
        texts.append(str(template) if isinstance(template, str | bool) else "{{ response }}")
    return tuple(texts)


def paginators_decoder(decoder: Decoder) -> Decoder:
    """Ours in place of a stock one that a stock factory made for a paginator."""
    inner = unwrapped(decoder)
    ours = replace_stock_decoder(inner, Warnings())
    return decoder if ours is inner else PaginationDecoderDecorator(ours)


class _Decoded(NamedTuple):
    document: Json

    def decode(self, response: requests.Response) -> Iterator[Json]:
        yield self.document


class _TokenAsSent(NamedTuple):
    """Stock reads a rendered token as a Python literal, which turns "1712.500" into 1712.5."""

    template: InterpolatedString
    response: requests.Response
    last_token: Json

    def eval(self, config: Config, **names: Json) -> Json:
        names["last_token"] = self.last_token
        # When the body is an array, the CDK's `response` is only the first element.
        if _WHOLE_ARRAY in getattr(self.template, "string", ""):
            names[_WHOLE_ARRAY] = read_json(self.response, BodyReport())
        token = self.template.eval(config, **names)
        if type(token) not in (int, float, tuple):
            return token
        text = rendered_text(self.template, config, **names)
        sources = [names.get(name) for name in ("response", "headers", "last_record", _WHOLE_ARRAY)]
        # Spaces around the text may come from the template, and not from the token.
        for spelling in (text, text.strip()):
            is_changed = type(token) is tuple or spelling != str(token)
            if is_changed and _holds_text(list(sources), spelling):
                return spelling
        return token


def _holds_text(values: list[Json], text: str) -> bool:
    """Whether any string in the values contains the text.

    A template may cut its token out of a URL.
    """
    for value in values:
        if isinstance(value, str) and text in value:
            return True
        if isinstance(value, MAPPINGS):
            values += (*value, *value.values())
        elif isinstance(value, list):
            values += value
    return False
