"""Cursor paging that sends a token as it came, and ends when the API repeats itself."""

from collections.abc import Iterator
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

from ..component import Warnings
from ..decoding.decoders import is_plain_json
from ..decoding.faults import BodyReport
from ..decoding.json_body import read_json
from ..page import Page, page_of, reads_more_than, replace_stock_decoder
from ..paths import rendered_text
from ..stages.json_text import JsonText
from ..support import MAPPINGS, ExtractionError, Json, adapter, unwrapped
from ..support.known_code import may_replace
from .history import PreviousPage, check_page, digest_of, remember, take_previous

_LONGEST_POLL = 3600
_WHOLE_ARRAY = "response_array"


@dataclass
class CursorPagination(strategies.CursorPaginationStrategy):
    def next_page_token(
        self,
        response: requests.Response,
        last_page_size: int,
        last_record: Record | None,
        last_page_token_value: Json = None,
        page_size_override: int | None = None,
        stream_slice: StreamSlice | None = None,
    ) -> Json:
        check_page(self, response, last_page_token_value)
        given = adapter.given(page_size_override=page_size_override, stream_slice=stream_slice)
        stock: Any = super()
        if adapter.has_cursor_templates(self):
            wrap = partial(_TokenAsSent, response=response)
            stock = adapter.stock_cursor_strategy(self, wrap, self._decoder_for(response))
        token = stock.next_page_token(
            response, last_page_size, last_record, last_page_token_value, **given
        )
        previous = take_previous(self, last_page_token_value)
        this = PreviousPage(token, None if token is None else digest_of(response))
        if this.digest and previous and (token, this.digest) == (previous.token, previous.digest):
            this = self._repeated(previous, response, last_page_size)
        remember(self, this)
        if this.token is not None:
            page_of(response).hand_over_to_next_page()
        return this.token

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

    def _repeated(
        self, previous: PreviousPage, response: requests.Response, records: int
    ) -> PreviousPage:
        """Handles a page that repeats the one before. Paging ends, unless a job is being polled."""
        if _has_items(page_of(response), records) or not self._says_it_is_not_done(response):
            page_of(response).warn(
                "repeated token",
                "Paging stopped because the cursor's token repeats, on a page that is the same as "
                "the one before. Set a stop_condition that holds on the API's last page.",
            )
            return PreviousPage(None)
        since = monotonic() if previous.repeats_since is None else previous.repeats_since
        if monotonic() - since >= _LONGEST_POLL:
            raise ExtractionError(
                "For an hour the API has repeated one page, with no records and the same token, "
                "while saying that it is not done. Check its job, and the stop_condition.",
                FailureType.transient_error,
            )
        return previous._replace(repeats_since=since)

    def _says_it_is_not_done(self, response: requests.Response) -> bool:
        if response.status_code == 202:
            return True
        value, *stop = texts_of(self.cursor_value, self.stop_condition)
        return any(reads_more_than(condition, value) for condition in stop)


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

    def eval(self, config: Config, **names: Json) -> Json:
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
