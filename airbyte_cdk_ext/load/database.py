"""The DuckDB file, and our own records in it. `docs/load.md` describes this stored format."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb

from ..manifest.files import FileError
from ..runtime.messages import quote

FORMAT_VERSION = 1
# The file is attached under a name of ours, so that the file's own name means nothing in SQL.
_OURS = "target._airbyte_cdk_ext"
TOMBSTONES = f"{_OURS}.tombstones"
# The comment on each table that we made. It goes when the user drops the table.
_OUR_TABLE = "Loaded by airbyte-cdk-ext."
_SETTINGS: dict[str, Any] = {
    # Past this, DuckDB moves what is staged to its temporary folder.
    "memory_limit": "400MB",
    "threads": min(os.cpu_count() or 1, 4),
    "autoinstall_known_extensions": False,
}
_SCHEMA = f"""
    CREATE SCHEMA {_OURS};
    CREATE TABLE {_OURS}.format AS SELECT {FORMAT_VERSION} AS version;
    CREATE TABLE {_OURS}.streams (
        name VARCHAR, primary_key JSON, cursor_field VARCHAR, columns JSON, state VARCHAR
    );
    CREATE TABLE {TOMBSTONES} (stream VARCHAR, key VARCHAR[]);
"""


class SavedStream(NamedTuple):
    key: tuple[str, ...]
    cursor_field: str | None
    # By the name of a field, the name of its column.
    columns: dict[str, str]
    # As JSON. None for a stream without a cursor.
    state: str | None


def name_in_sql(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def text_in_sql(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def table_in_sql(stream: str) -> str:
    return f"target.main.{name_in_sql(stream)}"


def first_line_of(error: duckdb.Error) -> str:
    """Its later lines quote the statement."""
    return str(error).partition("\n")[0]


class Database:
    """Only one thread may use it at a time."""

    def __init__(self, path: str) -> None:
        self.path, file = path, Path(path).resolve()
        try:
            _create_or_check(file, path)
            self._connection = duckdb.connect(config=_SETTINGS | {"temp_directory": f"{file}.tmp"})
            self.run(f"ATTACH {text_in_sql(str(file))} AS target; SET TimeZone = 'UTC'")
            self.run("SET enable_progress_bar = false")
            self._check_format()
        except OSError as error:
            raise FileError(path, f"The file cannot be opened: {error.strerror}.") from None
        except duckdb.Error as error:
            if "lock" in str(error):
                cause = "Another process has the file open. Close it there, and try again."
                raise FileError(path, cause) from None
            raise FileError(path, f"DuckDB cannot open the file: {first_line_of(error)}") from None

    def run(self, sql: str, *values: object) -> list[Any]:
        return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """The one value of a query, or the number of rows that a statement changed."""
        return self.run(sql, *values)[0][0]

    def count(self, rows: str) -> int:
        return int(self.value(f"SELECT count(*) FROM {rows}"))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN")
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            with suppress(duckdb.Error):  # A COMMIT that fails has rolled back already.
                self.run("ROLLBACK")
            raise

    def close(self) -> None:
        # All is committed. If the disk is too full for more, the next opening replays the log.
        with suppress(duckdb.Error):
            self._connection.close()

    def saved_streams(self) -> dict[str, SavedStream]:
        """Those whose table still exists."""
        tables = self._comments_by_name()
        return {
            name: SavedStream(tuple(json.loads(key)), cursor, json.loads(columns), state)
            for name, key, cursor, columns, state in self.run(f"FROM {_OURS}.streams")
            if tables.get(name.lower()) == _OUR_TABLE
        }

    def save_stream(self, name: str, saved: SavedStream) -> None:
        self.run(f"DELETE FROM {_OURS}.streams WHERE name = ?", name)
        key, columns = json.dumps(saved.key), json.dumps(saved.columns)
        values = name, key, saved.cursor_field, columns, saved.state
        self.run(f"INSERT INTO {_OURS}.streams VALUES (?, ?, ?, ?, ?)", *values)

    def create_table(self, stream: str, types: dict[str, str]) -> None:
        """In place of any that we made before."""
        columns = ", ".join(f"{name_in_sql(name)} {each}" for name, each in types.items())
        self.run(f"CREATE OR REPLACE TABLE {table_in_sql(stream)} ({columns})")
        self.run(f"COMMENT ON TABLE {table_in_sql(stream)} IS {text_in_sql(_OUR_TABLE)}")

    def types_of(self, stream: str) -> dict[str, str]:
        """By column."""
        rows = self.run(f"DESCRIBE {table_in_sql(stream)}")
        return {row[0]: row[1].replace("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ") for row in rows}

    def refuse_names_taken(self, streams: Sequence[str]) -> None:
        tables, saved = self._comments_by_name(), self.saved_streams()
        first_spellings = {name.lower(): name for name in reversed(streams)}
        for name in streams:
            if (other := first_spellings[name.lower()]) != name:
                cause = f"The streams {quote(other)} and {quote(name)} would get the same table."
                raise FileError(self.path, f"{cause} Rename one.")
            if name.lower() in tables and name not in saved:
                cause = (
                    f"The file has a table {quote(name)} that load did not make for this stream."
                )
                raise FileError(self.path, f"{cause} Rename it, or choose another --to.")

    def _comments_by_name(self) -> dict[str, str | None]:
        in_main = "WHERE database_name = 'target' AND schema_name = 'main'"
        tables = f"SELECT table_name, comment FROM duckdb_tables() {in_main}"
        views = f"SELECT view_name, NULL FROM duckdb_views() {in_main}"
        return {name.lower(): comment for name, comment in self.run(f"{tables} UNION ALL {views}")}

    def _check_format(self) -> None:
        try:
            version = self.value(f"SELECT max(version) FROM {_OURS}.format")
        except duckdb.CatalogException:
            with self.transaction():
                self.run(_SCHEMA)
            return
        if version != FORMAT_VERSION:
            cause = (
                f"A later release wrote this file, in format {version}. Upgrade airbyte-cdk-ext."
            )
            raise FileError(self.path, cause)


def _create_or_check(file: Path, name: str) -> None:
    if file.exists() and file.stat().st_size:
        # DuckDB would also take a CSV or SQLite file here.
        with file.open("rb") as content:
            if content.read(12)[8:] != b"DUCK":
                raise FileError(name, "This is no DuckDB file. Choose another --to.")
        return
    # In one step, so that a process that is killed leaves no half-made file.
    with TemporaryDirectory(dir=file.parent) as folder:
        duckdb.connect(new := os.path.join(folder, "new.duckdb")).close()
        Path(f"{file}.wal").unlink(missing_ok=True)  # The log of a file that was deleted.
        os.replace(new, file)
