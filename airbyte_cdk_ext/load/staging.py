"""All that one stream has given in this load, in DuckDB's temporary tables.

Every value is staged as text, which loses nothing. The columns get their types only when the rows
go into the stream's table, since a later row may need a wider type.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import pydantic_core

from ..runtime.messages import counted, spell
from ..runtime.values import Json, JsonObject
from .columns import Kind, kinds_of
from .database import Database

_DELETED_AT, _DELETED_FLAGS = "_ab_cdc_deleted_at", ("deleted", "_deleted", "is_deleted")
_numbers = count()

# By field, the value of each row.
Columns = Mapping[Json, Sequence[Json]]


class CannotLoad(Exception):
    """Fails one stream. Its message says why, and what to do."""


class Stream(NamedTuple):
    name: str
    key: tuple[str, ...]
    cursor_field: str | None
    cursor_formats: tuple[str, ...]
    schema: Mapping[str, Json]

    @property
    def is_merged(self) -> bool:
        return bool(self.key and self.cursor_field)

    @property
    def key_name(self) -> str:
        return spell(self.key)


class StagedRows:
    """A temporary table with a text column for each field, and a number and a flag on each row."""

    def __init__(self, database: Database) -> None:
        self._database, self.table = database, f"temp.staged_{next(_numbers)}"
        # By field. A field's own name is data, so it never reaches the SQL here.
        self.columns: dict[Json, str] = {}
        self.kinds: dict[Json, set[Kind]] = defaultdict(set)
        self.length = 0
        database.run(f"CREATE TEMP TABLE {self.table} (number BIGINT, flag INTEGER)")

    def text_of(self, field: Json, alias: str) -> str:
        return f"{alias}.{self.columns[field]}" if field in self.columns else "NULL"

    def add(self, columns: Columns, flags: list[int]) -> int:
        """`flags` has one for each row. Returns the size of the rows, in characters."""
        for field, values in columns.items():
            self.kinds[field] |= kinds_of(values)
            if field not in self.columns:
                self.columns[field] = f"c{len(self.columns)}"
                self._database.run(f"ALTER TABLE {self.table} ADD {self.columns[field]} VARCHAR")
        start, self.length = self.length, self.length + len(flags)
        names = "".join(f", {self.columns[field]}" for field in columns)
        flag = flags[0] if len(set(flags)) == 1 else f"unnest('{flags}'::INTEGER[])"
        lists = """, unnest(from_json(?, '["VARCHAR"]'))""" * len(columns)
        rows = f"SELECT unnest(range({start}, {self.length})), {flag}{lists}"
        texts = [_as_json(values) for values in columns.values()]
        self._database.run(f"INSERT INTO {self.table} (number, flag{names}) {rows}", *texts)
        return sum(map(len, texts))


class StagedMarks(StagedRows):
    """The `whole` or the `kept` of the stream's batches."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        # By the fields that a mark has: the flag of its row.
        self.shapes: dict[tuple[str, ...], int] = {}

    def add_marks(self, marks: Iterable[JsonObject]) -> None:
        by_shape = defaultdict(list)
        for mark in marks:
            by_shape[tuple(mark)].append(mark)
        for shape, alike in by_shape.items():
            self.add(
                _columns_of(alike), [self.shapes.setdefault(shape, len(self.shapes))] * len(alike)
            )


def _columns_of(rows: list[JsonObject]) -> Columns:
    shapes = dict.fromkeys(map(tuple, rows))
    if len(shapes) == 1:
        return dict(zip(rows[0], zip(*map(dict.values, rows), strict=True), strict=True))
    fields = dict.fromkeys(chain.from_iterable(shapes))
    return {field: [row.get(field) for row in rows] for field in fields}


def _as_json(values: Sequence[Json]) -> str:
    try:
        # Unlike orjson, it keeps NaN and integers of any length.
        return pydantic_core.to_json(values).decode()
    except ValueError:
        # Half of a surrogate pair is no character, so DuckDB gets its escape as text.
        text = json.dumps(values, default=str, ensure_ascii=False)
        return "".join(f"\\\\u{ord(c):04x}" if "\ud800" <= c <= "\udfff" else c for c in text)


class Staging:
    def __init__(self, database: Database, stream: Stream) -> None:
        self._stream = stream
        # The flag is 1 on a tombstone.
        self.rows = StagedRows(database)
        self.whole, self.kept = StagedMarks(database), StagedMarks(database)
        self.has_tombstones = False

    def add_records(self, records: list[JsonObject]) -> int:
        """Returns their size, in characters."""
        stream, columns, flags = self._stream, _columns_of(records), [0] * len(records)
        if stream.is_merged:
            self._refuse_null_keys(columns, len(records))
        if stream.is_merged and not columns.keys().isdisjoint((_DELETED_AT, *_DELETED_FLAGS)):
            own = {*stream.key, str(stream.cursor_field)}
            flags = [int(_is_a_tombstone(each, own)) for each in records]
            self.has_tombstones |= any(flags)
            # The other fields of a tombstone make no column.
            columns = _columns_of(
                [
                    {name: each.get(name) for name in own} if is_gone else each
                    for each, is_gone in zip(records, flags, strict=True)
                ]
            )
        return self.rows.add(columns, flags)

    def _refuse_null_keys(self, columns: Columns, length: int) -> None:
        for name in self._stream.key:
            if nulls := columns[name].count(None) if name in columns else length:
                raise CannotLoad(
                    f"The primary key {self._stream.key_name} is missing or null in "
                    f"{counted(nulls, 'record')}, so they cannot be merged. Correct primary_key."
                )


def _is_a_tombstone(record: JsonObject, key_and_cursor: set[str]) -> bool:
    if record.get(_DELETED_AT):
        return True
    others = [name for name in record if name not in key_and_cursor]
    return len(others) == 1 and others[0] in _DELETED_FLAGS and record[others[0]] is True
