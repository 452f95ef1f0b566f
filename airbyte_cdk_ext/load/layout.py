"""The columns of one stream's table: their names and types, and the SQL that refers to them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

import duckdb

from ..runtime.values import Json, free_name
from . import columns
from .columns import Kind
from .database import Database, name_in_sql, table_in_sql, text_in_sql
from .staging import StagedRows, Stream

# DuckDB has no table without a column.
_NO_FIELDS = "_no_fields"
# The CDK's own formats, each with the microseconds in one unit.
_EPOCH_UNITS = {"%s": 10**6, "%s_as_float": 10**6, "%ms": 10**3, "%epoch_microseconds": 1}


class Layout:
    def __init__(
        self,
        database: Database,
        stream: Stream,
        rows: StagedRows,
        names: Mapping[str, str],
        is_new: bool,
    ) -> None:
        self._database, self._stream, self._rows = database, stream, rows
        self._table = table_in_sql(stream.name)
        # By the name of a field, the name of its column.
        self.names = dict(names)
        # By column.
        self._types = {} if is_new else database.types_of(stream.name)

    def fit(self, is_new: bool, start: int) -> None:
        """Makes the table, or adds and widens columns, for the staged rows from this number on."""
        stream = self._stream
        properties = stream.schema.get("properties")
        schema = properties if isinstance(properties, Mapping) else {}
        own = filter(None, (*stream.key, stream.cursor_field))
        fields = dict.fromkeys([*schema, *self._rows.columns, *own])
        for field in fields:
            in_schema = columns.kinds_in_schema(schema.get(field))
            name, kinds = self._name_for(field), self._kinds_of(field, in_schema, start)
            # Many schemas say "number" for an id.
            in_schema -= {Kind.fraction} if Kind.long_integer in kinds else set()
            if is_new:
                self._types[name] = columns.type_for(kinds | in_schema)
            else:
                self._fit_column(name, kinds, in_schema)
        if is_new:
            self._types = self._types or {_NO_FIELDS: "VARCHAR"}
            self._database.create_table(stream.name, self._types)
        elif fields and _NO_FIELDS in self._types:
            del self._types[_NO_FIELDS]
            self._database.run(f"ALTER TABLE {self._table} DROP {_NO_FIELDS}")

    def _name_for(self, field: Json) -> str:
        """DuckDB ignores the letter case of a name, and takes no empty name."""
        if str(field) not in self.names:
            name = str(field).encode(errors="backslashreplace").decode().replace("\0", "\\0")
            taken = {each.lower() for each in (*self.names.values(), *self._types, "")}
            if name.lower() in taken:
                name += free_name(name.lower(), taken).removeprefix(name.lower())
            self.names[str(field)] = name
        return self.names[str(field)]

    def _kinds_of(self, field: Json, in_schema: set[Kind], start: int) -> set[Kind]:
        rows = self._rows
        kinds = set(rows.kinds.get(field, ()))
        if Kind.text in kinds and in_schema & {Kind.date, Kind.time}:
            kind = columns.kind_of_moments(rows.text_of(field, "s"))
            query = f"SELECT {kind} FROM {rows.table} s WHERE number >= {start}"
            kinds = kinds - {Kind.text} | {Kind[self._database.value(query)]}
        return kinds

    def _fit_column(self, name: str, kinds: set[Kind], in_schema: set[Kind]) -> None:
        column, old = name_in_sql(name), self._types.get(name)
        new = columns.type_for(kinds | in_schema)
        if old is None:
            self._database.run(f"ALTER TABLE {self._table} ADD {column} {new}")
        elif new == old or not kinds:
            return
        else:
            # A column that has had only nulls may take any type.
            if self._database.value(f"SELECT count({column}) FROM {self._table}"):
                new = columns.type_for(kinds | {self._kind_held(column, old)})
            if new != old:
                values = columns.widened(column, old, new)
                self._database.run(
                    f"ALTER TABLE {self._table} ALTER {column} TYPE {new} USING {values}"
                )
        self._types[name] = new

    def _kind_held(self, column: str, sql_type: str) -> Kind:
        is_long = f"{column} NOT BETWEEN -{columns.LARGEST_EXACT} AND {columns.LARGEST_EXACT}"
        if sql_type == "BIGINT" and self._database.count(f"{self._table} WHERE {is_long}"):
            return Kind.long_integer
        return columns.KIND_OF_TYPE.get(sql_type, Kind.text)

    def fields(self) -> list[str]:
        return [field for field, name in self.names.items() if name in self._types]

    def has_column(self, field: str) -> bool:
        return self.names.get(field) in self._types

    def insert(self, rows: str) -> int:
        """`rows` selects `every_column`. Returns how many there were."""
        names = ", ".join(name_in_sql(self.names[field]) for field in self.fields()) or _NO_FIELDS
        return int(self._database.value(f"INSERT INTO {self._table} ({names}) {rows}"))

    def free_name(self, name: str) -> str:
        return name_in_sql(free_name(name, {each.lower() for each in self._types}))

    def column(self, field: Json, alias: str) -> str:
        return f"{alias}.{name_in_sql(self.names[field])}"

    def parts(self, alias: str) -> list[str]:
        return [self.column(field, alias) for field in self.fields()]

    def every_column(self, alias: str) -> str:
        return ", ".join(self.parts(alias)) or "NULL"

    def cast(self, field: Json, staged: StagedRows) -> str:
        """A mark's value may not fit the column. It is then null, and matches no row."""
        cast = "cast" if staged is self._rows else "try_cast"
        return f"{cast}({staged.text_of(field, 's')} AS {self._types[self.names[field]]})"

    def typed(self) -> str:
        """The columns of a staged row `s`, with the table's names and types."""
        rows = self._rows
        typed = (f"{self.cast(f, rows)} AS {name_in_sql(self.names[f])}" for f in self.fields())
        return ", ".join(typed) or "NULL"

    def key_parts(self, alias: str) -> list[str]:
        return [self.column(name, alias) for name in self._stream.key]

    def key(self, alias: str) -> str:
        return ", ".join(self.key_parts(alias))

    def same_key(self, first: str, second: str) -> str:
        pairs = zip(self.key_parts(first), self.key_parts(second), strict=True)
        return " AND ".join(f"{a} = {b}" for a, b in pairs)

    def has(self, fields: Iterable[str], marks: StagedRows) -> str:
        """Whether a row `t` has the values of a mark `s`."""
        equal = (f"{self.column(each, 't')} = {self.cast(each, marks)}" for each in fields)
        return " AND ".join(equal) or "true"

    def moment(self, alias: str) -> str:
        return self.moment_of(self.column(self._stream.cursor_field, alias))

    def moment_of(self, cursor: str) -> str:
        """A cursor's value as a number that sorts as the times do. A time becomes microseconds."""
        sql_type = self._types[self.names[str(self._stream.cursor_field)]]
        if sql_type in ("DATE", "TIMESTAMPTZ"):
            return f"epoch_us({cursor}::TIMESTAMPTZ)::DOUBLE"
        text, formats = f"{cursor}::VARCHAR", self._stream.cursor_formats
        per_unit = next((_EPOCH_UNITS[each] for each in formats if each in _EPOCH_UNITS), None)
        known = [text_in_sql(each) for each in formats if _is_known_to_duckdb(each)]
        choices = [f"epoch_us(try_strptime({text}, {each}))" for each in known]
        choices.append(f"epoch_us(try_cast({text} AS TIMESTAMPTZ))")
        number = f"try_cast({cursor} AS DOUBLE) * {per_unit or 1}"
        return f"coalesce({', '.join([number, *choices] if per_unit else [*choices, number])})"


@cache
def _is_known_to_duckdb(time_format: str) -> bool:
    """On a connection of its own, since an error would end the transaction."""
    with suppress(duckdb.Error), duckdb.connect() as connection:
        connection.execute(f"SELECT try_strptime('', {text_in_sql(time_format)})")
        return time_format not in _EPOCH_UNITS
    return False
