"""The three ways in which a stream's staged rows go into its table: replace, append and merge.

In the SQL, `t` is a row of the table, and `s` a staged row. `b` is a row of the batch: the staged
rows of one commit, with the table's types.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..runtime.messages import counted
from .database import TOMBSTONES, Database, SavedStream, table_in_sql
from .layout import Layout
from .staging import Staging, Stream


@dataclass
class Changes:
    added: int = 0
    changed: int = 0
    removed: int = 0
    in_all: int = 0


class Table:
    def __init__(
        self, database: Database, stream: Stream, saved: SavedStream | None, starts_afresh: bool
    ) -> None:
        self._database, self.stream, self._table = database, stream, table_in_sql(stream.name)
        self.staging = Staging(database, stream)
        self._is_new = starts_afresh or saved is None
        names = saved.columns if saved else {}
        self._layout = Layout(database, stream, self.staging.rows, names, self._is_new)
        self.changes = Changes(in_all=database.count(self._table) if saved else 0)
        # How many of the staged rows, and of the marks of whole lists, are in the table.
        self._rows_done = self._marks_done = 0
        # None when that is not known.
        self._are_keys_unique: bool | None = True

    def commit(self, state: str | None) -> None:
        """Puts the staged rows into the table, and saves the state, in one transaction."""
        stream, staged = self.stream, (self.staging.rows.length, self.staging.whole.length)
        added = changed = 0
        with self._database.transaction():
            self._layout.fit(self._is_new, self._rows_done)
            if not stream.cursor_field:
                added, changed = self._replace()
            elif staged[0] > self._rows_done:
                added, changed = self._merge() if stream.key else (self._append(), 0)
            if staged[1] and staged != (self._rows_done, self._marks_done):
                self._remove_children()
            saved = SavedStream(stream.key, stream.cursor_field, self._layout.names, state)
            self._database.save_stream(stream.name, saved)
            in_all = self._database.count(self._table)
        self._rows_done, self._marks_done = staged
        self._is_new, before = False, self.changes
        removed = before.removed + before.in_all + added - in_all
        self.changes = Changes(before.added + added, before.changed + changed, removed, in_all)

    def warnings(self) -> Iterator[str]:
        """Call it after the last commit."""
        if self._are_keys_unique or not self.stream.key:
            return
        rows = f"(SELECT DISTINCT * FROM {self._staged('flag = 0')}) b"
        groups = f"(SELECT 1 FROM {rows} GROUP BY {self._layout.key('b')} HAVING count(*) > 1)"
        if keys := self._database.count(groups):
            kept = "The newest of each is kept" if self.stream.cursor_field else "All are kept"
            yield (
                f"Rows that differ share the primary key {self.stream.key_name}, for "
                f"{counted(keys, 'value')} of the key. {kept}. Unless those rows were edited "
                "during the load, correct primary_key."
            )

    def keys_of_tombstones(self) -> str:
        """SQL for those that have not come back to life. It takes the stream's name."""
        alive = f"SELECT {_as_texts(self._layout.key_parts('t'))} FROM {self._table} t"
        return f"SELECT key FROM {TOMBSTONES} WHERE stream = ? EXCEPT {alive}"

    def remove_orphans(self, parents: "Table", copies: list[str]) -> None:
        """Removes the children of tombstones. `copies` are the fields with the parents' key."""
        if all(map(self._layout.has_column, copies)):
            key = _as_texts(self._layout.column(each, "t") for each in copies)
            delete = f"DELETE FROM {self._table} t WHERE {key} IN ({parents.keys_of_tombstones()})"
            removed = self._database.value(delete, parents.stream.name)
            self.changes.removed += removed
            self.changes.in_all -= removed

    def _staged(self, condition: str = "true", more: str = "") -> str:
        rows = self.staging.rows.table
        return f"(SELECT {self._layout.typed()}{more} FROM {rows} s WHERE {condition})"

    def _replace(self) -> tuple[int, int]:
        """Returns how many rows it has added, and how many it has changed."""
        layout, rows = self._layout, f"FROM {self._staged()}"
        if self.stream.key and self._has_repeated_keys():
            has_key = " AND ".join(f"{part} IS NOT NULL" for part in layout.key_parts("b"))
            keyless = f"{rows} b WHERE NOT ({has_key})"
            rows = f"SELECT DISTINCT * {rows} b WHERE {has_key} UNION ALL {keyless}"
        if self._is_new:
            return layout.insert(rows), 0
        differing = f"(({rows}) EXCEPT ALL SELECT {layout.every_column('t')} FROM {self._table} t)"
        is_known = f"EXISTS (FROM {self._table} t WHERE {layout.same_key('t', 'b') or 'false'})"
        counts = f"count(*) FILTER (NOT {is_known}), count(*) FILTER ({is_known})"
        added, changed = self._database.run(f"SELECT {counts} FROM {differing} b")[0]
        self._database.run(f"DELETE FROM {self._table}")
        layout.insert(rows)
        return added, changed

    def _append(self) -> int:
        layout, rows = self._layout, self._staged(f"number >= {self._rows_done}")
        if self._is_new:
            return layout.insert(f"FROM {rows}")
        old, new = (layout.column(self.stream.cursor_field, alias) for alias in "tb")
        nearby = f"{self._table} t SEMI JOIN {rows} b ON {old} IS NOT DISTINCT FROM {new}"
        held = f"SELECT {layout.every_column('t')} FROM {nearby}"
        return layout.insert(f"FROM {rows} EXCEPT ALL {held}")

    def _merge(self) -> tuple[int, int]:
        """Returns how many rows it has added, and how many it has changed."""
        layout, has_tombstones = self._layout, self.staging.has_tombstones
        number, flag = layout.free_name("number"), layout.free_name("flag")
        # This load's tombstones always take part, so that no older row brings a record back.
        is_due = f"s.number >= {self._rows_done} OR s.flag = 1"
        rows = self._staged(is_due, f", s.number AS {number}, s.flag AS {flag}")
        if self._has_repeated_keys() or has_tombstones:
            newest = f"ORDER BY {layout.moment('b')} DESC NULLS LAST, b.{number} DESC"
            rank = f"row_number() OVER (PARTITION BY {layout.key('b')} {newest})"
            rows = f"(FROM {rows} b QUALIFY {rank} = 1)"
        if has_tombstones:
            gone = f"SELECT ?, {_as_texts(layout.key_parts('b'))} FROM {rows} b WHERE b.{flag} = 1"
            insert = f"INSERT INTO {TOMBSTONES} {gone} EXCEPT FROM {TOMBSTONES}"
            self._database.run(insert, self.stream.name)
        changed, is_alive = 0, f"b.{flag} = 0"
        if not self._is_new:
            self._database.run(f"CREATE OR REPLACE TEMP TABLE batch AS FROM {rows}")
            rows, changed = "temp.batch", self._make_room(is_alive)
        inserted = layout.insert(
            f"SELECT {layout.every_column('b')} FROM {rows} b WHERE {is_alive}"
        )
        return inserted - changed, changed

    def _make_room(self, is_alive: str) -> int:
        """Takes from the batch what the table has already, and from the table what is replaced."""
        layout, database, table = self._layout, self._database, self._table
        same_key, pairs = layout.same_key("t", "b"), zip(*map(layout.parts, "tb"), strict=True)
        is_same = " AND ".join([is_alive, *(f"{t} IS NOT DISTINCT FROM {b}" for t, b in pairs)])
        is_needless = f"({is_same}) OR {_is_newer(layout.moment('t'), layout.moment('b'))}"
        database.run(
            f"DELETE FROM temp.batch b USING {table} t WHERE {same_key} AND ({is_needless})"
        )
        changed = database.count(f"temp.batch b SEMI JOIN {table} t ON {same_key} WHERE {is_alive}")
        database.run(f"DELETE FROM {table} t USING temp.batch b WHERE {same_key}")
        return changed

    def _remove_children(self) -> None:
        """Removes the rows of each parent whose list was read whole and no longer holds them."""
        if self._is_new and not self._has_read_a_parent_twice():
            return
        layout, whole, kept = self._layout, self.staging.whole, self.staging.kept
        cursor = self.stream.cursor_field
        is_not_kept = [
            f"NOT EXISTS (FROM {kept.table} s WHERE s.flag = {flag} AND {layout.has(shape, kept)})"
            for shape, flag in kept.shapes.items()
        ]
        for shape, flag in whole.shapes.items():
            fields = [each for each in shape if each in self.stream.key]
            marks = f"FROM {whole.table} s WHERE flag = {flag}"
            is_gone = f"NOT EXISTS (FROM {self._staged()} b WHERE {layout.same_key('t', 'b')})"
            if cursor in shape:
                # The load may have read several versions of one parent, and the newest counts.
                row, parent = layout.moment("t"), layout.moment_of(layout.cast(cursor, whole))
                by_parent = ", ".join(whole.text_of(each, "s") for each in fields)
                rank = f"row_number() OVER (PARTITION BY {by_parent} ORDER BY {parent} DESC)"
                marks += f" QUALIFY {rank} = 1"
                is_gone = (
                    f"NOT {_is_newer(row, parent)} AND ({_is_newer(parent, row)} OR {is_gone})"
                )
            where = " AND ".join([layout.has(fields, whole), is_gone, *is_not_kept])
            self._database.run(f"DELETE FROM {self._table} t USING ({marks}) s WHERE {where}")

    def _has_read_a_parent_twice(self) -> bool:
        whole = self.staging.whole
        parts = [name for field, name in whole.columns.items() if field in self.stream.key]
        parents = f"(SELECT DISTINCT flag, {', '.join(parts)} FROM {whole.table})"
        return self._database.count(parents) < whole.length

    def _has_repeated_keys(self) -> bool:
        """Among the staged rows that are not in the table yet."""
        rows = self._staged(f"number >= {self._rows_done}")
        keys = self._database.count(f"(SELECT DISTINCT {self._layout.key('b')} FROM {rows} b)")
        found = keys < self.staging.rows.length - self._rows_done
        # The keys of two commits have not been compared.
        self._are_keys_unique = None if self._rows_done else not found
        return found


def _is_newer(first: str, second: str) -> str:
    """A time in the future is a mistake, and any correction of it wins."""
    return f"coalesce({first} > {second} AND {first} <= epoch_us(now()), false)"


def _as_texts(values: Iterable[str]) -> str:
    return "[" + ", ".join(f"{each}::VARCHAR" for each in values) + "]"
