"""The `incremental_sync` of the streams, and the test of the parameter that it uses."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timezone

from ...runtime.support import Json, JsonObject, counted
from ..api import Api
from ..calls import OutOfTrialCalls
from ..doubt import Certainty, Choice, to_do
from ..endpoint import Endpoint, Parameter
from ..lists.shapes import RecordList
from ..paging.trial import trial_items
from ..paging.walk import Walk
from ..quoting import are_plain, as_literal, quoted, template
from ..source import Source
from ..survey import Survey
from .cursor import EPOCH, CursorField, time_of
from .layout import CursorPlaces

_UTC = "%Y-%m-%dT%H:%M:%SZ"


@dataclass(frozen=True)
class ServerFilter:
    """How the API takes the cursor's value."""

    place: Parameter
    # The API gives only what is newer than the value, and not what has the very same time.
    is_exclusive: bool = False
    # The API refuses the parameter beside its link to the next page.
    is_for_first_page_only: bool = False


@dataclass(frozen=True)
class Incremental:
    field: CursorField
    start: datetime
    # None when records are filtered after they arrive.
    filter: Choice[ServerFilter | None]

    def definition(self) -> dict[Json, Json]:
        field, sent = self.field, self.filter.value
        definition: dict[Json, Json] = {
            "type": "DatetimeBasedCursor",
            # Before `datetime_format`, the CDK tries these.
            "cursor_datetime_formats": list(field.formats),
            "datetime_format": field.state_format,
            "start_datetime": {
                "type": "MinMaxDatetime",
                "datetime": self.start.astimezone(timezone.utc).strftime(_UTC),
                "datetime_format": _UTC,
            },
            **self.filter.comment(),
        }
        if sent is None:
            definition["is_client_side_incremental"] = True
        elif not field.has_offsets:
            definition["start_time_option"] = sent.place.option()
        if sent and sent.is_exclusive:
            definition["lookback_window"] = _smallest_step(field.written_format)
        return definition | to_do(*self._doubts())

    def request(self, endpoint: Endpoint) -> Endpoint:
        """The request without the value that the cursor now gives."""
        if (sent := self.filter.value) is None:
            return endpoint
        if not self.field.has_offsets:
            return endpoint.without(sent.place)
        in_utc = f"format_datetime(stream_interval.start_time, {quoted(self.field.written_format)})"
        return endpoint.with_template(sent.place, template(in_utc))

    def places(self, main: RecordList) -> CursorPlaces:
        keys, times = self.field.keys, self.field.times
        if (
            self.filter.value is None
            or type(main) is not RecordList
            or not are_plain(main.place.keys)
        ):
            return CursorPlaces(keys)
        newest = "-1" if times[-1] >= times[0] else "0"
        return CursorPlaces(keys, in_page=(*main.place.keys, newest, *keys))

    def retriever_fields(self) -> JsonObject:
        is_first_only = self.filter.value and self.filter.value.is_for_first_page_only
        return (
            {"ignore_stream_slicer_parameters_on_paginated_requests": True} if is_first_only else {}
        )

    def _doubts(self) -> Iterator[str]:
        if self.field.missing:
            yield (
                f"Check the cursor: {counted(self.field.missing, 'record')} had no value in its "
                "field."
            )
        if min(self.field.times) < self.start:
            yield "Check start_datetime: some records are older, and a sync would not get those."
        if max(self.field.times) > datetime.now(timezone.utc):
            yield (
                "Check the cursor: some records have a time in the future, and a sync may not get "
                "those until then. A time without a zone is read as UTC."
            )


def incremental_sync(
    field: CursorField, parameter: str | None, source: Source, survey: Survey
) -> Incremental:
    if parameter is None:
        remark = (
            "Each sync reads every page, and drops the old records. --cursor-parameter would "
            "save those requests."
        )
        return Incremental(field, EPOCH, Choice(None, Certainty.certain, remark))
    values = source.endpoint.values()
    place = next((each for each in values if each.keys[-1] == parameter), Parameter((parameter,)))
    start = time_of(values.get(place)) or EPOCH
    # A POST that shows no paging is sent once.
    if source.api and (
        source.endpoint.body is None or survey.pages.paginator.certainty is Certainty.tested
    ):
        with suppress(OutOfTrialCalls):
            trial = _FilterTrial(source.api, source.endpoint, survey, field, place)
            return Incremental(field, start, trial.result(start))
    remark = (
        f"Check that {place} takes a time in this format, and filters by the cursor's field. It "
        "was not tried."
    )
    return Incremental(
        field, start, Choice(ServerFilter(place, is_exclusive=True), Certainty.guess, remark)
    )


@dataclass(frozen=True)
class _FilterTrial:
    api: Api
    endpoint: Endpoint
    survey: Survey
    field: CursorField
    place: Parameter

    def result(self, start: datetime) -> Choice[ServerFilter | None]:
        everything = self._items_since(start)
        if everything is None or len(everything) < len(self.survey.first_page.items):
            return _unused(
                f"With the start time in {self.place}, the API refuses the request or gives fewer "
                "records."
            )
        newest = max(self.field.times)
        latest = self._items_since(newest)
        if latest is None or any(time < newest for time in self.field.times_in(latest)):
            return _unused(
                f"The API does not filter by {self.place}, or filters by another field than the "
                "cursor's."
            )
        sent = ServerFilter(
            self.place,
            is_exclusive=newest not in self.field.times_in(latest),
            is_for_first_page_only=self._is_refused_beside_a_link(start),
        )
        return Choice(sent, Certainty.tested, f"The API filters by {self.place}. This was tested.")

    def _items_since(self, time: datetime) -> list[Json] | None:
        request = self.endpoint.with_value(self.place, self.field.written(time))
        return trial_items(self.api, request, self.survey.first_page.paged)

    def _is_refused_beside_a_link(self, start: datetime) -> bool:
        paginator = self.survey.pages.paginator.value
        if not (paginator and paginator.link):
            return False
        request = paginator.endpoint.with_template(
            self.place, as_literal(self.field.written(start))
        )
        walk = Walk(
            self.api,
            self.survey.first_page.paged,
            replace(paginator, endpoint=request),
            most_pages=2,
            is_trial=True,
        )
        return len(walk.filled_pages) < 2


def _unused(why: str) -> Choice[ServerFilter | None]:
    remark = (
        f"Check --cursor-parameter. {why} So it is not used: each sync reads every page, and "
        "drops the old records."
    )
    return Choice(None, Certainty.guess, remark)


def _smallest_step(written_format: str) -> str:
    """Going back by this much gets a record that changed in the same instant as the newest."""
    if written_format == "%Y-%m-%d":
        return "P1D"
    return "PT1M" if "%M" in written_format and "%S" not in written_format else "PT1S"
