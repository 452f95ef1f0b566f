"""Parsing a cursor's value by its formats, without `strptime` for the usual spellings."""

import datetime
import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

_NO_MATCH = object()
# Gives a datetime, or _NO_MATCH when stock would certainly raise ValueError, or None when stock
# must decide.
_Reader = Callable[[Any], Any]

_FIELDS = "YmdHMSfz"
# Each directive as it is usually written, and a pattern that takes all that strptime would.
_USUAL = dict.fromkeys("mdHMS", "[0-9]{2}") | {
    "Y": "[0-9]{4}",
    "f": "[0-9]{1,6}",
    "z": "Z|[+-][0-9]{2}:?[0-5][0-9]",
}
_POSSIBLE = dict.fromkeys("YmdHMS", r" ?\d{1,4}") | {"f": r"\d+", "z": r"(?:z|[+-][\d:.]+)?"}
# A fraction or a zone could take digits from what follows it.
_UNAMBIGUOUS = re.compile(r"(?:%[YmdHMS]|%f(?!\d|%[^z])|[-:./_+, TZ0-9])*(?:%z)?").fullmatch
_EPOCH_FORMATS = ("%s", "%s_as_float", "%ms", "%epoch_microseconds")
_NO_NUMBER = re.compile(r"[0-9]{4}-[0-9]").match


@lru_cache(maxsize=1024)
def compile_formats(
    formats: tuple[str, ...], stock_parse: Callable[[Any, str], Any]
) -> Callable[[Any], Any]:
    """Gives the datetime by the first format that fits, or None where stock must decide."""
    readers = [
        partial(_read_epoch, stock_parse, form) if form in _EPOCH_FORMATS else _text_reader(form)
        for form in dict.fromkeys(formats)
    ]

    def parse(value: Any) -> Any:
        for read in readers:
            parsed = read(value)
            if parsed is not _NO_MATCH:
                return parsed
        return None

    return parse


def _read_epoch(stock_parse: Callable[[Any, str], Any], form: str, value: Any) -> Any:
    if type(value) is str and _NO_NUMBER(value):
        return _NO_MATCH
    try:
        return stock_parse(value, form)
    except ValueError:
        return _NO_MATCH


def _text_reader(form: str) -> _Reader:
    form = form.replace("%_ms", "%f")
    used = re.findall("%(.)", form)
    if not _UNAMBIGUOUS(form) or len(set(used)) < len(used) or not set("Ymd") <= set(used):
        return lambda value: None
    pieces = re.findall("%.|.", form)
    usual = "".join(f"(?P<{p[1]}>{_USUAL[p[1]]})" if p[0] == "%" else re.escape(p) for p in pieces)
    absent = "".join(f"(?P<{name}>)" for name in _FIELDS if name not in used)
    possible = "".join(
        _POSSIBLE[p[1]] if p[0] == "%" else r"\s*" if p == " " else re.escape(p) for p in pieces
    )
    is_usual = re.compile(usual + absent).fullmatch
    is_possible = re.compile(possible, re.IGNORECASE).fullmatch

    def read(value: Any) -> Any:
        text = str(value)
        if match := is_usual(text):
            return _datetime_of(*match.group(*_FIELDS))
        return None if is_possible(text) else _NO_MATCH

    return read


def _datetime_of(
    year: str, month: str, day: str, hour: str, minute: str, second: str, fraction: str, zone: str
) -> datetime.datetime | None:
    try:
        return datetime.datetime(
            int(year),
            int(month),
            int(day),
            int(hour or 0),
            int(minute or 0),
            int(second or 0),
            int(fraction.ljust(6, "0")) if fraction else 0,
            _zone_of(zone),
        )
    except ValueError:
        return None


@cache
def _zone_of(text: str) -> datetime.timezone:
    if text in ("", "Z"):
        return datetime.timezone.utc
    offset = datetime.timedelta(hours=int(text[1:3]), minutes=int(text[-2:]))
    return datetime.timezone(-offset if text[0] == "-" else offset)
