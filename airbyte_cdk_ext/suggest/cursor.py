"""The cursor that makes the streams incremental, and the test of the parameter that it uses."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone

from airbyte_cdk.sources.declarative.datetime.datetime_parser import DatetimeParser

from ..cdk.cursors import EARLIEST_START, in_microseconds
from ..runtime.messages import quote
from ..runtime.paths import follow, follow_each
from ..runtime.values import Json
from .calls import OutOfTrialCalls
from .layout import CursorPlaces
from .list_shapes import RecordList
from .pages import Api, Ending, Pages, Walk
from .paginators import Candidate
from .request import Parameter, Request
from .responses import CannotSuggest
from .words import Keys, keys_of, named, words_of
from .writing import Certainty, Choice, Expression, are_plain, quoted, to_do

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(\.\d+)?(Z|[+-]\d\d:?\d\d)?)?")
# By the number of digits that a Unix time had until 2001. It has one more until 2286.
_EPOCH_FORMATS = {9: "%s", 12: "%ms", 15: "%epoch_microseconds"}
_CHANGE_WORD = re.compile(r"updated?|modified|changed|edited|modstamp")
_PARSER = DatetimeParser()
_DURATIONS = {timedelta(days=1): "P1D", timedelta(minutes=1): "PT1M", timedelta(seconds=1): "PT1S"}
_MOST_PAGES_TRIED = 3
_READS_ALL = "Each sync reads every page, and drops the old records."
_UTC = "%Y-%m-%dT%H:%M:%SZ"
_FUTURE = "Check the cursor: some times are in the future. One without a zone is read as UTC."


@dataclass(frozen=True)
class CursorField:
    # Where a main record has the value.
    keys: Keys
    # Every format that the values have, and the format that we write a time in.
    formats: tuple[str, ...]
    written_format: str
    times: list[datetime]

    @property
    def state_format(self) -> str:
        """The CDK writes a time in the zone that it came in, whatever zone a format names."""
        zone = "%z" if any("%z" in each for each in self.formats) else r"\1"
        return re.sub(r"(Z|\+00:?00)$", zone, self.written_format)

    @property
    def step(self) -> timedelta:
        """The smallest that the format shows, and at least a second."""
        day, minute, second = _DURATIONS
        is_by_minute = "%M" in self.written_format and "%S" not in self.written_format
        return day if self.written_format == "%Y-%m-%d" else minute if is_by_minute else second

    def written(self, time: datetime) -> str:
        return str(_PARSER.format(time.astimezone(timezone.utc), self.written_format))


def cursor_field(name: str, records: RecordList, is_needed: bool) -> CursorField | None:
    keys, field = records.path_of(name), f"--cursor field {quote(name)}"
    values = [each for each in follow_each(records.items, keys) if each not in (None, "", 0)]
    if not values or not are_plain(keys):
        likely = named(likely_cursors(records))
        hint = f" These fields may be the time of the last change: {likely}." if likely else ""
        if is_needed:
            raise CannotSuggest(f"No record has a value in the {field}.{hint}")
        return None
    if None in (times := list(map(time_of, values))):
        raise CannotSuggest(
            f"The {field} must hold ISO times, dates, or Unix times. For another format, leave out "
            "--cursor and write incremental_sync by hand."
        )
    formats = dict.fromkeys(map(_format_of, values))
    # An API often leaves out a fraction that is zero, so the sample may lack one of the two forms.
    for each in list(formats):
        formats |= dict.fromkeys([each.replace(".%f", ""), re.sub(r"%S(?!\.)", "%S.%f", each)])
    longest = max(values, key=lambda value: len(str(value)))
    return CursorField(keys, tuple(formats), _format_to_write(longest), list(filter(None, times)))


def likely_cursors(records: RecordList) -> Iterator[str]:
    """Fields at the top of a record, or one level down, that may be the time of its last change."""
    values = [(Keys([name]), follow(records.items[0], at)) for name, at in records.fields.items()]
    values += [((*name, key), each[key]) for name, each in values for key in keys_of([each])]
    for name, value in values:
        if _CHANGE_WORD.search(words_of(name[-1])) and time_of(value):
            yield ".".join(name)


def time_of(value: Json) -> datetime | None:
    with suppress(ValueError):
        return _PARSER.parse(in_microseconds(str(value)), _format_of(value) or "no format")
    return None


def _format_of(value: Json) -> str:
    """Empty for a value that is no time."""
    if iso := _ISO.fullmatch(str(value)):
        separator, seconds, fraction, zone = iso.groups("")
        time = separator and f"{separator}%H:%M{seconds and ':%S'}{fraction and '.%f'}"
        return f"%Y-%m-%d{time}{'%z' if len(zone) > 1 else zone}"
    whole, dot, fraction = str(value).partition(".")
    form = _EPOCH_FORMATS.get(len(whole)) or _EPOCH_FORMATS.get(len(whole) - 1, "")
    form = "%s_as_float" if dot and form == "%s" else form
    return form if (whole + fraction).isdecimal() else ""


def _format_to_write(value: Json) -> str:
    """As close to the API's own spelling as the CDK can come. Some APIs compare times as text."""
    _, _, fraction, zone = iso.groups("") if (iso := _ISO.fullmatch(str(value))) else ("",) * 4
    form = _format_of(value).replace("%z", "+00:00" if ":" in zone else "+0000")
    return form.replace("%f", "%_ms") if len(fraction) == 4 else form


@dataclass(frozen=True)
class ServerFilter:
    """How the API takes the cursor's value."""

    place: Parameter
    # The time that the user's request has there.
    given: datetime | None
    # The API gives only what is newer than the value, and not what has the very same time.
    is_exclusive: bool = False
    # The API refuses the parameter beside its link to the next page.
    is_for_first_page_only: bool = False

    def request(self, request: Request, value: str, *conditions: str) -> Request:
        """The CDK leaves out a parameter whose template gives nothing."""
        needs = " and ".join([*conditions, *["not next_page_token"] * self.is_for_first_page_only])
        return request.with_value(self.place, Expression(f"{value} if {needs}" if needs else value))


@dataclass(frozen=True)
class Incremental:
    field: CursorField
    # None when records are filtered after they arrive.
    filter: Choice[ServerFilter | None]
    # False when the API's total also counts the records that its filter leaves out.
    keeps_the_total: bool = True

    def definition(self) -> dict[Json, Json]:
        field, sent = self.field, self.filter.value
        first = ((sent.given or EPOCH) if sent else EARLIEST_START).astimezone(timezone.utc)
        start = {"datetime": first.strftime(_UTC), "datetime_format": _UTC}
        definition: dict[Json, Json] = {
            "type": "DatetimeBasedCursor",
            "cursor_datetime_formats": list(field.formats),
            "datetime_format": field.state_format,
            "start_datetime": {"type": "MinMaxDatetime", **start},
            **self.filter.comment(),
        }
        if sent is None:
            definition["is_client_side_incremental"] = True
        elif sent.is_exclusive:
            # Going back gets a record that changed in the same instant as the newest.
            definition["lookback_window"] = _DURATIONS[field.step]
        is_in_the_future = max(field.times) > datetime.now(timezone.utc)
        return definition | (to_do(_FUTURE) if is_in_the_future else {})

    def request(self, request: Request) -> Request:
        if (sent := self.filter.value) is None:
            return request
        field, start = self.field, "stream_interval.start_time"
        in_utc = f"format_datetime({start}, {quoted(field.written_format)})"
        value = start if field.state_format == field.written_format else in_utc
        # A first sync sends no time, and so gets the records that have none too.
        has_state = f"{start} != {quoted(_PARSER.format(EPOCH, field.state_format))}"
        return sent.request(request, value, *([] if sent.given else [has_state]))

    def places(self, main: RecordList) -> CursorPlaces:
        keys, times = self.field.keys, self.field.times
        if not (self.filter.value and type(main) is RecordList and are_plain(main.place.keys)):
            return CursorPlaces(keys)
        newest = "-1" if times[-1] >= times[0] else "0"
        return CursorPlaces(keys, in_page=(*main.place.keys, newest, *keys))


def incremental_sync(
    field: CursorField, parameter: str | None, api: Api | None, pages: Pages
) -> Incremental:
    if parameter is None:
        remark = f"{_READS_ALL} --cursor-parameter would save those requests."
        return Incremental(field, Choice(None, Certainty.certain, remark))
    values = pages.request.values()
    place = next((each for each in values if each.keys[-1] == parameter), Parameter((parameter,)))
    sent = ServerFilter(place, time_of(values.get(place)))
    # A POST that shows no paging is sent once.
    if api is None or (pages.request.body is not None and len(pages.seen) == 1):
        remark = f"Check that {place} filters by the cursor, in its format. It was not tried."
        return Incremental(field, Choice(replace(sent, is_exclusive=True), Certainty.guess, remark))
    try:
        return _tested(field, sent, api, pages)
    except OutOfTrialCalls:
        return _unused(field, f"No trial call was left to test {place}.")


def _tested(field: CursorField, sent: ServerFilter, api: Api, pages: Pages) -> Incremental:
    """At the median, what is newer or has no time must come back, and something older must not."""
    seen = (pair for page in pages.seen for pair in zip(page.identities, page.items, strict=True))
    times = {identity: time_of(follow(item, field.keys)) for identity, item in seen}
    median = sorted(distinct := set(field.times))[len(distinct) // 2]
    wanted = [each for each, time in times.items() if time is None or time >= median]
    older = times.keys() - set(wanted)

    def walk_from(time: datetime, sent: ServerFilter) -> tuple[Walk, list[str]]:
        """The walk, and the wanted records that it should have reached but did not give."""
        candidate = pages.paginator.value or Candidate(0, "", pages.request, {}, None)
        request = sent.request(candidate.request, quoted(field.written(time)))

        def is_enough(walk: Walk) -> bool:
            has_all = walk.identities.issuperset(wanted) and len(walk.pages) > 1
            return has_all or len(walk.pages) >= _MOST_PAGES_TRIED

        walk = Walk(api, replace(candidate, request=request), is_enough, is_trial=True)
        # The API gives its records in the same order as before.
        reached = max((n for n, each in enumerate(wanted) if each in walk.identities), default=None)
        due = wanted[:reached] if walk.ending is Ending.enough else wanted
        return walk, [each for each in due if each not in walk.identities]

    walk, missing = walk_from(median, sent)
    if walk.refusal and walk.pages and pages.paginator.value and not pages.paginator.value.place:
        walk, missing = walk_from(median, sent := replace(sent, is_for_first_page_only=True))
    left_out = older - walk.identities
    is_filtered = left_out and (left_out == older or walk.ending is not Ending.enough)
    if missing and all(times[each] == median for each in missing):
        walk, missing = walk_from(median - field.step, sent := replace(sent, is_exclusive=True))
    if missing or not walk.filled or not is_filtered:
        why = "was not seen to leave out any record"
        why = "leaves out records that changed later, or that have no time" if missing else why
        return _unused(field, f"With a time in {sent.place}, the API {why}.")
    before, after = pages.seen[0].total, walk.pages[0].total
    remark = f"The API filters by {sent.place}. This was tested."
    keeps_the_total = not (before and after) or after.value < before.value
    return Incremental(field, Choice(sent, Certainty.tested, remark), keeps_the_total)


def _unused(field: CursorField, why: str) -> Incremental:
    remark = f"Check --cursor-parameter, which is not used. {why} {_READS_ALL}"
    return Incremental(field, Choice(None, Certainty.guess, remark))
