"""What every paginator of ours does between two pages, and paging by a token or a link."""

import zlib
from collections.abc import Collection, Iterator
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
from .adapter import is_overridden, unwrapped
from .conventions import SignKind, links_in_header
from .decoding.decoders import is_plain_json
from .decoding.faults import BodyReport, Digest
from .decoding.whole_bodies import read_json
from .known_code import may_replace
from .losses import Loss, LossKind, PreviousPage, Role, Warnings, open_slices
from .messages import ExtractionError
from .page import Page, page_of, replace_stock_decoder
from .page.findings import report_last_page
from .page.template_reads import reads_more_than, reads_of
from .paths.segments import rendered_text
from .stages.json_text import JsonText
from .values import MAPPINGS, Json

# A token is a sign only where there is no paginator.
SIGNS_WITHOUT_TOKENS = (SignKind.flag, SignKind.link, SignKind.count)
_LONGEST_POLL = 3600
_WHOLE_ARRAY = "response_array"
_CHECK_THE_TOKEN = "Check the paginator's cursor_value and page_token_option."
_MAY_BE_UNREAD = "The API may have more pages, which are not read"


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
        self._paginator, self.response, self.page = paginator, response, page_of(response)
        if state := open_slices().get(id(paginator)):
            self.page.join(state)
        self.state, self.previous = self.page.slice, self.page.slice.previous
        self._items_before = self.state.items_read

    @property
    def repeats_the_body(self) -> bool:
        if self.page.body.is_repeat or self.previous is None:
            return self.page.body.is_repeat
        if adapter.is_buffered(self.response):
            return has_same_body(self.previous.response, self.response)
        digest = self.page.body.digest
        return digest is not None and digest == digest_of(self.previous.response)

    def count_items(self, count: int | None = None) -> None:
        """Without a count, the items are counted only if a total is to be checked."""
        is_needed = count is None and self.page.counts and self.page.rules.total_path
        self.state.note_items(self.page.items() if is_needed else count or 0)

    def says_more(self) -> bool:
        """Call it after `count_items`."""
        total, envelope = self.state.total, self.page.envelope
        if total is not None and self.state.items_read < total and envelope.length:
            return True
        return envelope.sign_of_more(self._items_before, SIGNS_WITHOUT_TOKENS) is not None

    def sign_on_previous_page(self) -> str | None:
        assert self.previous is not None
        before = self._items_before - self.previous.size
        return _sign_on(page_of(self.previous.response), before, SIGNS_WITHOUT_TOKENS)

    def report_if_empty(self, was_promised_by_a_token: bool) -> None:
        """For a later page that has no bytes."""
        is_buffered = adapter.is_buffered(self.response)
        is_empty = not self.response.content if is_buffered else self.page.body.digest == (0, 0)
        if not (is_empty and self.previous and self.response.status_code == 200):
            return
        sign = None if was_promised_by_a_token else self.sign_on_previous_page()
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
        self.state.go_on(page, self._paginator, *([rules] if rules.traits.sources else []))
        return page.token

    def end(self, kinds: Collection[SignKind] = ()) -> None:
        """`kinds` are the signs on this page that show pages left unread."""
        try:
            if self.page.rules.traits.sources:
                report_last_page(self.page, self._items_before, kinds)
        finally:
            self.state.end_paging()

    def end_at_a_repeat(self, seen: str, remedy: str) -> None:
        self.page.report(Loss(LossKind.repeated_page, "repeated page", seen, remedy))
        self.state.end_paging()


def _sign_on(page: Page, items_before: int, kinds: Collection[SignKind]) -> str | None:
    more = page.envelope.sign_of_more(items_before, kinds) if page.counts else None
    return more.sign if more else None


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
        turn = PageTurn(self, response, last_page_token_value)
        turn.report_if_empty(was_promised_by_a_token=True)
        if turn.previous and turn.page.body.is_repeat:
            return self._after_repeat(turn, turn.previous)
        stock: Any = super()
        if is_known := bool(adapter.cursor_templates(self)):
            wrap = partial(_TokenAsSent, response=response, last_token=last_page_token_value)
            stock = adapter.stock_cursor_strategy(self, wrap, self._decoder_for(response))
        page = _with_every_relation(response), last_page_size, last_record, last_page_token_value
        newer = adapter.given(page_size_override=page_size_override, stream_slice=stream_slice)
        token = stock.next_page_token(*page, **newer)
        if turn.previous and token == turn.previous.token and turn.repeats_the_body:
            return self._after_repeat(turn, turn.previous)
        turn.count_items()
        flag = _sign_on(turn.page, 0, [SignKind.flag])
        is_ours = not is_overridden(self, "next_page_token", CursorPagination.next_page_token)
        if token is None:
            if not (is_ours and is_known and flag):
                return turn.end()
            # A stop_condition may end a list on purpose. A cursor_value often fails on such a page.
            with suppress(TemplateError, ValueError, TypeError, LookupError):
                token = adapter.without_stop_condition(stock).next_page_token(*page, **newer)
            return turn.end(() if token else [SignKind.flag])
        if self._has_come_round(turn, token, last_page_size):
            seen = f"{_MAY_BE_UNREAD}: a token and its page have come round again."
            return turn.end_at_a_repeat(seen, _CHECK_THE_TOKEN)
        is_same = partial(self._gives_same_token, response) if is_ours else None
        # Only the flag is kept, so that this page's records are freed before the next is decoded.
        turn.page.release_body()
        return turn.go_on(PreviousPage(response, token, last_page_size, None, is_same, flag=flag))

    def _gives_same_token(self, first: requests.Response, second: requests.Response) -> bool:
        if not has_same_body(first, second):
            return False
        reads = reads_of(texts_of(self.cursor_value, self.stop_condition), "headers")
        if not all(read.keys for read in reads):
            return first.headers == second.headers
        names = (str(read.keys[0]) for read in reads)
        return all(first.headers.get(name) == second.headers.get(name) for name in names)

    def _has_come_round(self, turn: PageTurn, token: Json, records: int) -> bool:
        digest, seen = digest_of(turn.response), turn.state.pages_seen
        key = hash((repr(token), digest))
        is_seen = digest is not None and key in seen
        seen.add(key)
        return is_seen and not self._is_polling(turn.response, turn.page, records)

    def _decoder_for(self, response: requests.Response) -> "Decoder | _Decoded":
        templates, page = texts_of(*adapter.cursor_templates(self)), page_of(response)
        if self.decoder.is_stream_response():
            return self.decoder
        for stage in (each for each in page.rules.document_stages if isinstance(each, JsonText)):
            return _Decoded(stage.for_templates(next(self.decoder.decode(response), {}), templates))
        if may_replace("CursorPagination"):
            if not any("response" in text for text in templates):
                return _Decoded({})
            kept, is_json = page.kept_for_paginator, is_plain_json(unwrapped(self.decoder))
            if kept is not None and is_json and page.rules.context.paginator_templates == templates:
                return _Decoded(kept)
        return _Decoded(next(self.decoder.decode(response), {}))

    def _after_repeat(self, turn: PageTurn, previous: PreviousPage) -> Json:
        """The page repeats the one before, token and all. Paging ends, unless a job is polled."""
        if self._is_polling(turn.response, page := page_of(previous.response), previous.size):
            if turn.state.seconds_of_repeats(monotonic()) < _LONGEST_POLL:
                return previous.token
            raise ExtractionError(
                "For an hour the API has repeated one page, with no records and the same token, "
                "while saying that it is not done. Check its job, and the stop_condition.",
                FailureType.transient_error,
            )
        if not _has_items(page, previous.size):
            return turn.end()
        if turn.state.pages_read == 1:
            how = "it sent the first page again, so the token had no effect"
        elif previous.flag:
            how = f"it repeats a page and its token, yet says more at {previous.flag}"
        else:
            return turn.end()
        return turn.end_at_a_repeat(f"{_MAY_BE_UNREAD}: {how}.", _CHECK_THE_TOKEN)

    def _is_polling(self, response: requests.Response, page: Page, records: int) -> bool:
        """Whether a page without items says that the API is not done."""
        value, *stop = texts_of(self.cursor_value, self.stop_condition)
        is_busy = response.status_code == 202 or any(reads_more_than(e, value) for e in stop)
        return is_busy and not _has_items(page, records)


class _LinkedResponse(requests.Response):
    @property
    def links(self) -> dict[Any, Any]:
        return super().links | links_in_header(self.headers["Link"])


def _with_every_relation(response: requests.Response) -> requests.Response:
    """The templates then find `headers.link.next` under rel="next last" and rel="Next" too."""
    has_links = isinstance(response, requests.Response) and "Link" in response.headers
    return adapter.recast(response, _LinkedResponse) if has_links else response


def _has_items(page: Page, records: int) -> bool:
    """Those that a filter dropped count. A lone object does not: it is likely a job's status."""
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
    """Whether any string in the values contains the text, as a URL may contain a token."""
    for value in values:
        if isinstance(value, str) and text in value:
            return True
        if isinstance(value, MAPPINGS):
            values += (*value, *value.values())
        elif isinstance(value, list):
            values += value
    return False
