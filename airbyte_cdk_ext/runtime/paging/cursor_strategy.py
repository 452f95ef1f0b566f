"""Cursor paging that sends a token as it came, and ends when the API repeats itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Any, NamedTuple

import requests
from airbyte_cdk.models import FailureType
from airbyte_cdk.sources.declarative.decoders import Decoder, PaginationDecoderDecorator
from airbyte_cdk.sources.declarative.interpolation import InterpolatedBoolean, InterpolatedString
from airbyte_cdk.sources.declarative.requesters.paginators import strategies
from airbyte_cdk.sources.types import Config, Record, StreamSlice

from airbyte_cdk_ext.runtime import adapter, decoding, paths
from airbyte_cdk_ext.runtime.context import Warnings
from airbyte_cdk_ext.runtime.errors import ExtractionError
from airbyte_cdk_ext.runtime.known_code import is_known, may_replace
from airbyte_cdk_ext.runtime.page import state_of
from airbyte_cdk_ext.runtime.paging.history import (
    PreviousPage,
    check_later_page,
    digest_of,
    remember,
    take_previous,
)
from airbyte_cdk_ext.runtime.paging.response_reads import reads_more_than
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS

_LONGEST_POLL = 3600


@dataclass
class CursorPagination(strategies.CursorPaginationStrategy):
    def next_page_token(
        self,
        response: requests.Response,
        last_page_size: int,
        last_record: Record | None,
        last_page_token_value: Any = None,
        page_size_override: int | None = None,
        stream_slice: StreamSlice | None = None,
    ) -> Any:
        check_later_page(response, last_page_token_value, self.initial_token)
        # Older CDKs neither take nor pass these.
        newer = {"page_size_override": page_size_override, "stream_slice": stream_slice}
        given = {name: each for name, each in newer.items() if each is not None}
        stock: Any = self._stock_for(response) if is_known("CursorPagination") else super()
        token = stock.next_page_token(
            response, last_page_size, last_record, last_page_token_value, **given
        )
        previous = take_previous(self, last_page_token_value)
        this = PreviousPage(token, None if token is None else digest_of(response))
        if this.digest and previous and (token, this.digest) == (previous.token, previous.digest):
            this = self._repeated(previous, response, last_page_size)
        remember(self, this)
        return this.token

    def _stock_for(self, response: requests.Response) -> Any:
        value, stop = adapter.cursor_templates(self)
        return adapter.stock_cursor_strategy(
            self,
            _TokenAsSent(self.evaluator_of(value), value),
            stop and self.evaluator_of(stop),
            self._decoder_for(response, texts_of(value, stop)),
        )

    def evaluator_of(self, template: Any) -> Any:
        """Something with the template's `eval`. A subclass may have a faster one."""
        return template

    def _decoder_for(self, response: requests.Response, templates: tuple[str, ...]) -> Any:
        if self.decoder.is_stream_response() or not may_replace("CursorPagination"):
            return self.decoder
        if not any("response" in text for text in templates):
            return _Decoded({})
        kept = state_of(response).kept_for_paginator
        if (
            kept
            and kept[0] == templates
            and decoding.is_plain_json(decoding.unwrapped(self.decoder))
        ):
            return _Decoded(kept[1])
        return _Decoded(next(self.decoder.decode(response), {}))

    def _repeated(
        self, previous: PreviousPage, response: requests.Response, records: int
    ) -> PreviousPage:
        """Paging ends, unless a job is being polled."""
        if records or _has_items(response) or not self._says_it_is_not_done(response):
            state_of(response).warn(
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


def _has_items(response: requests.Response) -> bool:
    """Filtered ones too, but not a lone object, which is most likely the job's status."""
    state = state_of(response)
    levels = state.counts.levels if state.counts else ()
    return bool(state.stock_count) and not any(each.selected_a_lone_object for each in levels)


def texts_of(*templates: Any) -> tuple[str, ...]:
    """Each template's text. One of a class that we do not know may read the whole response."""
    texts = []
    for template in filter(None, templates):
        if type(template) is InterpolatedString or type(template) is InterpolatedBoolean:
            template = getattr(template, "string", None) or getattr(template, "condition", "")
        texts.append(str(template) if isinstance(template, str | bool) else "{{ response }}")
    return tuple(texts)


def paginators_decoder(decoder: Decoder) -> Decoder:
    """Ours in place of a stock one that a stock factory made for a paginator."""
    inner = decoding.unwrapped(decoder)
    ours = decoding.checked(inner, Warnings())
    return decoder if ours is inner else PaginationDecoderDecorator(ours)


class _Decoded(NamedTuple):
    document: Any

    def decode(self, response: requests.Response) -> Iterator[Any]:
        yield self.document


class _TokenAsSent(NamedTuple):
    """Stock reads a rendered token as a Python literal, which turns "1712.500" into 1712.5."""

    evaluator: Any
    template: Any

    def eval(self, config: Config, **names: Any) -> Any:
        token = self.evaluator.eval(config, **names)
        if type(token) not in (int, float, tuple):
            return token
        text = paths.rendered_text(self.template, config, **names)
        sources = [names.get(name) for name in ("response", "headers", "last_record")]
        # Spaces round the text may be the template's own.
        for spelling in (text, text.strip()):
            is_changed = type(token) is tuple or spelling != str(token)
            if is_changed and _holds_text(list(sources), spelling):
                return spelling
        return token


def _holds_text(values: list[Any], text: str) -> bool:
    """Within a string will do, since a template may take the token out of a URL."""
    for value in values:
        if isinstance(value, str) and text in value:
            return True
        if isinstance(value, MAPPINGS):
            values += (*value, *value.values())
        elif isinstance(value, list):
            values += value
    return False
