"""What every extractor of ours does with a page, whatever it takes from it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Protocol

import requests
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.cdk import versions
from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime import decoding, paths
from airbyte_cdk_ext.runtime.errors import ExtractionError, Warnings
from airbyte_cdk_ext.runtime.options import as_member, is_overridden
from airbyte_cdk_ext.runtime.page import Batches, Page, PageCounts, leave_counts
from airbyte_cdk_ext.runtime.traits import ExtractorTraits


class Reader(Protocol):
    """An extractor, ours or a user's, as a combined extractor sees it."""

    def _read_page(self, page: Page, counts: PageCounts) -> Batches: ...

    def _is_present_on(self, page: Page, skip_empty: bool) -> bool: ...

    def _roots(self) -> list[paths.Path]:
        """Every record comes from under one of these paths of the page's shared document."""

    def extractor_traits(self) -> ExtractorTraits: ...


@dataclass
class BaseExtractor(RecordExtractor):
    """A subclass supplies the methods of `Reader`, and calls `_prepare` when it is built."""

    page_items_path: Sequence[paths.Segment] | None = field(default=None, kw_only=True)
    on_missing_path: OnMissingPath | None = field(default=None, kw_only=True)
    _stream_warnings: Warnings = field(
        default_factory=Warnings, init=False, repr=False, compare=False
    )
    _page_items_path: Any = field(default=None, init=False, repr=False, compare=False)
    # The factory makes this `warn` for a stream's own extractor.
    _unset_on_missing_path = OnMissingPath.ignore

    def extract_records(self, response: requests.Response) -> Iterable[Any]:
        return chain.from_iterable(self._read_response(response))

    def _read_page(self, page: Page, counts: PageCounts) -> Batches:
        raise NotImplementedError

    def _is_present_on(self, page: Page, skip_empty: bool) -> bool:
        raise NotImplementedError

    def _roots(self) -> list[paths.Path]:
        raise NotImplementedError

    def extractor_traits(self) -> ExtractorTraits:
        raise NotImplementedError

    def _decoder_and_config(self) -> tuple[Decoder, Config]:
        return self.decoder, self.config  # type: ignore[attr-defined]

    def _inherit_decoder(self, decoder: Decoder) -> None:
        if decoding.is_plain_json(getattr(self, "decoder", decoder)):
            self.decoder: Any = decoder

    def _prepare(self, parameters: Mapping[str, Any] | None) -> None:
        if self.on_missing_path is not None:
            self.on_missing_path = as_member(OnMissingPath, self.on_missing_path, "on_missing_path")
        if self.page_items_path is not None:
            self._page_items_path = paths.as_templates(
                self.page_items_path, parameters, "page_items_path"
            )

    def _read_response(self, response: requests.Response) -> Batches:
        decoder, config = self._decoder_and_config()
        counts_items = self._page_items_path is not None
        page = Page(
            response, paths.resolve(self._page_items_path, config) if counts_items else None
        )
        counts = PageCounts(ran=True, warnings=self._stream_warnings)
        yield from self._read_page(page, counts)
        if counts_items and page.page_items is None:
            # Only users' extractors ran, and they decode for themselves.
            for _ in page.documents(decoder):
                pass
        counts.page_items = page.page_items
        counts.unreadable = page.json.unreadable if page.json else None
        # An override may reshape the records, so only an explicit count still holds for it.
        if counts_items or is_ours(self):
            leave_counts(response, counts)
        if decoding.is_success(response):
            self._report_miss(counts)

    def _report_miss(self, counts: PageCounts) -> None:
        action = self.on_missing_path or self._unset_on_missing_path
        if action is OnMissingPath.ignore:
            return
        if counts.unreadable and not any(part.innermost for part in counts.walk()):
            key, message = "unreadable", _unreadable_message(counts)
        elif counts.missed:
            key, message = "missing path", _miss_message(counts)
        else:
            return
        if action is OnMissingPath.fail:
            raise ExtractionError(message)
        self._stream_warnings.once(key, message)


_EXTRACT_RECORDS = BaseExtractor.extract_records


def is_ours(extractor: object) -> bool:
    return not is_overridden(extractor, "extract_records", _EXTRACT_RECORDS)


def _miss_message(counts: PageCounts) -> str:
    stops = " ".join(result.describe_miss() for result in counts.misses())
    return (
        f"A page lacks the path to its records. {stops} Correct the path, or set on_missing_path "
        "to ignore if the API leaves it out when there are none."
    )


def _unreadable_message(counts: PageCounts) -> str:
    looked_for = [part.levels[0] for part in counts.walk() if part.levels]
    path = f", so {looked_for[0].field} {looked_for[0].path} found nothing" if looked_for else ""
    return (
        f"A page's body could not be read as JSON ({counts.unreadable}){path}. Check the request "
        "and the decoder, or set on_missing_path to ignore if the API answers so when it has no "
        "records."
    )


@dataclass(frozen=True)
class UsersExtractor:
    """An extractor whose `extract_records` is not ours. It is counted as it yields."""

    extractor: RecordExtractor

    def _read_page(self, page: Page, counts: PageCounts) -> Batches:
        yield counting(self._records(page), counts)

    def _records(self, page: Page, peek: bool = False) -> Iterable[Any]:
        page.refuse_if_streamed(getattr(self.extractor, "decoder", None))
        return page.records_of(self.extractor, peek=peek)

    def _is_present_on(self, page: Page, skip_empty: bool) -> bool:
        records = counting(self._records(page, peek=True), PageCounts())
        return any(record or not skip_empty for record in records)

    def _roots(self) -> list[paths.Path]:
        return []  # It decodes for itself.

    def extractor_traits(self) -> ExtractorTraits:
        own = ExtractorTraits(
            sources=(("the extractor", type(self.extractor).__name__),),
            decoders=(getattr(self.extractor, "decoder", None),),
            runs_other_code=True,
        )
        branches = getattr(self.extractor, "extractors", None)
        inner = map(UsersExtractor, branches) if isinstance(branches, list) else ()
        return own.holding(branch.extractor_traits() for branch in inner)


def counting(records: Iterable[Any], counts: PageCounts) -> Iterator[Any]:
    for record in records:
        counts.opaque += 1
        if type(record) is versions.PLACEHOLDER:
            counts.dropped += 1
        else:
            yield record


def reader_of(extractor: RecordExtractor) -> Reader:
    if isinstance(extractor, BaseExtractor) and is_ours(extractor):
        return extractor
    return UsersExtractor(extractor)
