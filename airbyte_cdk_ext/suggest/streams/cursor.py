"""The cursor that makes the streams incremental: its field, its format, and its parameter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone

from airbyte_cdk.sources.declarative.datetime.datetime_parser import DatetimeParser

from ...runtime.paths import follow
from ...runtime.support import Json, quote
from ..exchange import CannotSuggest
from ..lists.envelope import named
from ..lists.shapes import RecordList
from ..quoting import are_plain
from ..words import Keys, keys_of, words_of

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(\.\d{1,6})?(Z|[+-]\d\d:?\d\d)?)?")
# By the number of digits, for the years 1973 to 2286.
_EPOCH_FORMATS = {
    9: "%s",
    10: "%s",
    12: "%ms",
    13: "%ms",
    15: "%epoch_microseconds",
    16: "%epoch_microseconds",
}
_CHANGE_WORD = re.compile(r"updated?|modified|changed|edited|modstamp")
_PARSER = DatetimeParser()


@dataclass(frozen=True)
class CursorField:
    # Where a main record has the value.
    keys: Keys
    # Every format that the values have, and the format that we write a time in.
    formats: tuple[str, ...]
    written_format: str
    times: list[datetime]
    # How many records have no value.
    missing: int

    @property
    def has_offsets(self) -> bool:
        """The CDK writes a time in the zone that it came in, whatever zone a format names."""
        return any("%z" in each for each in self.formats)

    @property
    def state_format(self) -> str:
        return (
            re.sub(r"(Z|\+00:?00)$", "%z", self.written_format)
            if self.has_offsets
            else self.written_format
        )

    def written(self, time: datetime) -> str:
        return str(_PARSER.format(time.astimezone(timezone.utc), self.written_format))

    def times_in(self, items: list[Json]) -> list[datetime]:
        return list(filter(None, (time_of(follow(item, self.keys)) for item in items)))


def cursor_field(name: str, records: RecordList) -> CursorField:
    """`name` is a field of the records, or several keys with dots between them."""
    first, *others = name.split(".")
    keys = records.fields.get(name) or (*records.fields.get(first, (first,)), *others)
    values = [value for item in records.items if (value := follow(item, keys)) not in (None, "")]
    if not values or not are_plain(keys):
        likely = named(likely_cursors(records))
        hint = f" These fields may be the time of the last change: {likely}." if likely else ""
        raise CannotSuggest(
            f"No main record has a value in the --cursor field {quote(name)}.{hint}"
        )
    times, formats = list(map(time_of, values)), list(dict.fromkeys(map(_format_of, values)))
    if None in times:
        raise CannotSuggest(
            f"The --cursor field {quote(name)} must hold ISO times with at most six decimals, "
            "dates, or Unix times. For another format, leave out --cursor and write "
            "incremental_sync by hand."
        )
    known = tuple(filter(None, formats))
    # An API often leaves out a fraction that is zero, so the sample may lack one of the two forms.
    pairs = (
        other
        for each in known
        for other in (each.replace(".%f", ""), re.sub(r"%S(?!\.)", "%S.%f", each))
    )
    return CursorField(
        keys=keys,
        formats=tuple(dict.fromkeys((*known, *pairs))),
        written_format=_format_to_write(max(values, key=lambda value: len(str(value)))),
        times=list(filter(None, times)),
        missing=len(records.items) - len(values),
    )


def likely_cursors(records: RecordList) -> Iterator[str]:
    """Fields at the top of a record, or one level down, that may be the time of its last change."""
    first = records.items[0]
    paths: dict[Keys, Keys] = {(name,): keys for name, keys in records.fields.items()}
    paths |= {
        (*name, key): (*keys, key)
        for name, keys in paths.items()
        for key in keys_of([follow(first, keys)])
    }
    for name, keys in paths.items():
        if _CHANGE_WORD.search(words_of(name[-1])) and time_of(follow(first, keys)):
            yield ".".join(name)


def time_of(value: Json) -> datetime | None:
    try:
        time: datetime = _PARSER.parse(str(value), _format_of(value) or "no format")
    except ValueError:
        return None
    return time


def _format_of(value: Json) -> str | None:
    if iso := _ISO.fullmatch(str(value)):
        separator, seconds, fraction, zone = iso.groups()
        parts = (
            (f"{separator}%H:%M", separator),
            (":%S", seconds),
            (".%f", fraction),
            ("Z" if zone == "Z" else "%z", zone),
        )
        return "%Y-%m-%d" + "".join(text for text, is_present in parts if is_present)
    whole, dot, fraction = str(value).partition(".")
    if not (whole + fraction).isdecimal():
        return None
    return "%s_as_float" if dot and len(whole) in (9, 10) else _EPOCH_FORMATS.get(len(whole))


def _format_to_write(value: Json) -> str:
    """As close to the API's own spelling as the CDK can come, since some APIs compare times as
    text.
    """
    form = _format_of(value) or ""
    if iso := _ISO.fullmatch(str(value)):
        _, _, fraction, zone = iso.groups("")
        utc = "+00:00" if ":" in zone else "+0000"
        return form.replace("%z", utc).replace("%f", "%_ms" if len(fraction) == 4 else "%f")
    return form
