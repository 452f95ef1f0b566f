"""The table of a CSV body: its separator, its header, and its rows."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from statistics import mode

from ...runtime.losses import KeptWarnings
from ...runtime.support import ExtractionError, JsonObject
from ..body_format import BodyFormat
from ..exchange import Response
from .places import ResponseFacts, ValuesAtPath
from .shapes import Table

# It has more names than a row has cells, so that each row is read whole, a title or a header too.
_BY_POSITION = {
    "type": "TableExtractor",
    "table_columns": [{"column_names": list(map(str, range(2000)))}],
}
_ROWS_LOOKED_AT = 50


def with_its_delimiter(csv: BodyFormat, response: Response) -> BodyFormat:
    """With the separator that splits the most of the first rows evenly."""
    # A comma is last, and so loses a tie, since it may be a decimal comma.
    choices = [*(_split_at(csv, delimiter) for delimiter in ";\t|"), csv]
    evenness = [_evenness(_first_rows(each, response)) for each in choices]
    return choices[evenness.index(max(evenness))] if any(evenness) else csv


def table_of_csv(csv: BodyFormat, response: Response, facts: ResponseFacts) -> Table | None:
    rows = [row for row in _first_rows(csv, response) if any(cell.strip() for cell in row)]
    if not rows:
        return None
    header = _header_among(rows)
    fields: JsonObject = {"on_repeated_name": "number"} if len(set(header)) < len(header) else {}
    other_reading = None
    if header is not rows[0]:
        fields["header_contains"] = list(filter(None, header))[:2]
        other_reading = (
            "has its header below the first line, and the lines above the header are skipped. If "
            "that is wrong, change header_contains."
        )
    records = list(csv.records({"type": "TableExtractor", **fields}, response, KeptWarnings()))
    if not records:
        return None
    unnamed = (name for name, cell in zip(records[0], header, strict=True) if not cell)
    empty = tuple(name for name in unnamed if not any(record[name] for record in records))
    place = ValuesAtPath((), [], [], True, facts)
    return Table(place, [records], fields, empty_columns=empty, other_reading=other_reading)


def _header_among(rows: list[list[str]]) -> list[str]:
    """The first row that is as wide as most. A title has fewer cells than the rows below it."""
    width = mode(map(_filled_width, reversed(rows)))
    is_wide = (r for r in rows if _filled_width(r) >= width and sum(map(bool, r)) >= min(2, width))
    return next(is_wide, rows[0])


def _filled_width(row: list[str]) -> int:
    """Without the empty cells that separators at the end of the line make."""
    return max(number for number, cell in enumerate(row, 1) if cell.strip())


def _first_rows(csv: BodyFormat, response: Response) -> list[list[str]]:
    with suppress(ExtractionError):
        rows = islice(csv.records(_BY_POSITION, response, KeptWarnings()), _ROWS_LOOKED_AT)
        return [[cell for cell in row.values() if cell is not None] for row in rows]
    return []


def _split_at(csv: BodyFormat, delimiter: str) -> BodyFormat:
    inner, outer = {"type": "CsvDecoder", "delimiter": delimiter}, csv.definition
    return replace(csv, definition=outer | {"decoder": inner} if "decoder" in outer else inner)


def _evenness(rows: list[list[str]]) -> int:
    """How many rows are split into the commonest number of cells."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
