"""Following a read's messages. One thread writes a batch while the next is being read."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from queue import SimpleQueue
from time import monotonic

import duckdb
from airbyte_cdk import models

from ..cdk.batches import Batch
from ..cdk.parents import Lineage
from ..manifest.files import FileError
from ..runtime.messages import about, quote
from ..runtime.values import Json, JsonObject
from .database import TOMBSTONES, Database, SavedStream, first_line_of
from .staging import CannotLoad, Stream
from .table import Table

# A batch has at most this many records, and about this many characters.
_MOST_RECORDS, _BATCH_SIZE = 10_000, 8 * 2**20
_FIRST_BATCH = 500
# While later checkpoints are waiting, an earlier one is committed only after this many seconds.
_LONGEST_WITHOUT_COMMIT = 10
_SHORTEST_SECRET = 6


class StoredStates:
    """A state may hold a secret of the config, as a partition. The file gets a digest instead."""

    def __init__(self, secrets: Iterable[object]) -> None:
        texts = (json.dumps(str(each))[1:-1] for each in secrets)
        self._stand_ins = {
            text: f"<secret {hashlib.sha256(text.encode()).hexdigest()[:8]}>"
            for text in texts
            if len(text) >= _SHORTEST_SECRET
        }

    def as_text(self, state: models.AirbyteStreamState) -> str:
        text = json.dumps(vars(state.stream_state), default=vars)
        for secret, stand_in in self._stand_ins.items():
            text = text.replace(secret, stand_in)
        return text

    def as_message(self, stream: str, text: str) -> models.AirbyteStateMessage:
        for secret, stand_in in self._stand_ins.items():
            text = text.replace(stand_in, secret)
        blob = models.AirbyteStateBlob(json.loads(text))
        state = models.AirbyteStreamState(models.StreamDescriptor(stream), blob)
        return models.AirbyteStateMessage(models.AirbyteStateType.STREAM, state)


def refuse_changed(path: str, streams: Sequence[Stream], saved: Mapping[str, SavedStream]) -> None:
    for stream in streams:
        before = saved.get(stream.name)
        if before and (before.key, before.cursor_field) != (stream.key, stream.cursor_field):
            what = "cursor field" if before.key == stream.key else "primary key"
            cause = f"The {what} of {quote(stream.name)} has changed since the table was loaded."
            raise FileError(path, f"{cause} To load the table afresh, add --full-refresh.")


class Load:
    def __init__(self, database: Database, tables: Sequence[Table], states: StoredStates) -> None:
        self._database, self._states = database, states
        self.tables = {table.stream.name: table for table in tables}
        # By stream.
        self.errors: dict[str, str] = {}
        self.records_read: Counter[str] = Counter()
        self._batches: dict[str, list[JsonObject]] = {name: [] for name in self.tables}
        # The marks of whole lists, and of rows to keep.
        self._marks: dict[str, tuple[list[JsonObject], ...]] = {n: ([], []) for n in self.tables}
        self._batch_lengths = dict.fromkeys(self.tables, _FIRST_BATCH)
        self._last_states: dict[str, str] = {}
        self._succeeded: set[str] = set()
        self._writer = _Writer(self.errors)
        self._committed_at = monotonic()

    def follow(
        self, messages: Iterable[models.AirbyteMessage], on_other: Callable[[Json], None]
    ) -> None:
        """`on_other` gets the messages that are about no table, and None after each batch."""
        batches, lengths = self._batches, self._batch_lengths
        try:
            for message in messages:
                if record := message.record:
                    batches[name := record.stream].append(record.data)
                elif type(message) is Batch:
                    batches[name := message.stream] += message.records
                    self._note_marks(message)
                else:
                    self._note(message, on_other)
                    continue
                if len(batches[name]) >= lengths[name]:
                    self._stage(name)
                    on_other(None)
        except Exception as error:
            # After a stream's own error the CDK raises a summary, which says less.
            cause = getattr(error, "message", None) or f"{type(error).__name__}: {error}"
            for name in self.tables.keys() - self._succeeded - self._writer.stopped:
                self._writer.stop(name, cause)
        self._writer.wait()

    def finish(self, lineages: Mapping[str, Lineage]) -> list[str]:
        """Call it after `follow`. Returns the warnings."""
        warnings: list[str] = []
        for name in self.tables.keys() - self._succeeded - self._writer.stopped:
            self._writer.stop(name, "The stream did not reach its end.")
        for name, table in self.tables.items():
            self._writer.add(name, partial(self._finish, table, warnings))
        for name, table in self.tables.items():
            self._writer.add(name, partial(self._remove_orphans_of, table, lineages))
        self._writer.wait()
        return warnings

    def _note(self, message: models.AirbyteMessage, on_other: Callable[[Json], None]) -> None:
        trace = message.trace
        if message.state and message.state.stream:
            name = message.state.stream.stream_descriptor.name
            if name in self.tables and self.tables[name].stream.cursor_field:
                self._checkpoint(name, self._states.as_text(message.state.stream))
        elif trace and trace.error and trace.error.stream_descriptor:
            self._writer.stop(trace.error.stream_descriptor.name, _words_of(trace.error))
        elif trace and trace.stream_status:
            name = trace.stream_status.stream_descriptor.name
            if trace.stream_status.status is models.AirbyteStreamStatus.COMPLETE:
                self._succeeded.add(name)
                if not self.tables[name].stream.cursor_field:
                    self._stage(name)
                    self._writer.add(name, partial(self.tables[name].commit, None))
        else:
            on_other(message)

    def _note_marks(self, batch: Batch) -> None:
        whole, kept = self._marks[batch.stream]
        whole += batch.whole
        kept += batch.kept
        if len(whole) + len(kept) >= _MOST_RECORDS:
            self._stage_marks(batch.stream)

    def _stage(self, name: str) -> None:
        def add(records: list[JsonObject]) -> None:
            size = self.tables[name].staging.add_records(records)
            fitting = _BATCH_SIZE * len(records) // (size + 1)
            self._batch_lengths[name] = max(1, min(_MOST_RECORDS, fitting))

        if records := self._batches[name]:
            self._batches[name] = []
            self.records_read[name] += len(records)
            self._writer.add(name, partial(add, records), len(records) / self._batch_lengths[name])

    def _stage_marks(self, name: str) -> None:
        staging, marks = self.tables[name].staging, self._marks[name]
        self._marks[name] = [], []
        for rows, some in zip((staging.whole, staging.kept), marks, strict=True):
            if some:
                self._writer.add(name, partial(rows.add_marks, some), len(some) / _MOST_RECORDS)

    def _checkpoint(self, name: str, state: str) -> None:
        def commit() -> None:
            is_late = monotonic() - self._committed_at > _LONGEST_WITHOUT_COMMIT
            if state is self._last_states[name] or is_late:
                self.tables[name].commit(state)
                self._committed_at = monotonic()

        if name not in self._writer.stopped:
            self._stage(name)
            self._stage_marks(name)
            self._last_states[name] = state
            self._writer.add(name, commit)

    def _finish(self, table: Table, warnings: list[str]) -> None:
        warnings += (about(table.stream.name, each) for each in table.warnings())

    def _remove_orphans_of(self, parents: Table, lineages: Mapping[str, Lineage]) -> None:
        """A tombstone is kept until every nested list of its stream has been loaded past it."""
        name, own = parents.stream.name, lineages.get(parents.stream.name)
        if not self._database.value(f"SELECT count(*) FROM {TOMBSTONES} WHERE stream = ?", name):
            return
        is_done = True
        for child, lineage in lineages.items():
            copies = [(lineage.copies or {}).get((field,), "") for field in parents.stream.key]
            if own and own.copies is None and own.objects == lineage.objects and all(copies):
                if child in self.tables and child not in self.errors:
                    self.tables[child].remove_orphans(parents, copies)
                else:
                    is_done = False
        if is_done:
            self._database.run(f"DELETE FROM {TOMBSTONES} WHERE stream = ?", name)


def _words_of(error: models.AirbyteErrorTraceMessage) -> str:
    message, details = error.message or "", error.internal_message or ""
    return (
        details if message in details else message if details in message else f"{message} {details}"
    )


class _Writer:
    """The one thread that uses the database. It does each stream's work until that fails."""

    # In full batches.
    _MOST_WAITING = 3

    def __init__(self, errors: dict[str, str]) -> None:
        self._errors = errors
        # The streams that get no more work. What was added before is still done.
        self.stopped: set[str] = set()
        self._queue: SimpleQueue[tuple[str, Callable[[], None], float]] = SimpleQueue()
        self._changed = threading.Condition()
        self._jobs, self._weight = 0, 0.0
        threading.Thread(target=self._run, name="load", daemon=True).start()

    def add(self, stream: str, work: Callable[[], None], weight: float = 0) -> None:
        if stream in self.stopped:
            return
        with self._changed:
            self._changed.wait_for(lambda: self._weight < self._MOST_WAITING)
            self._jobs, self._weight = self._jobs + 1, self._weight + weight
        self._queue.put((stream, work, weight))

    def stop(self, stream: str, message: str) -> None:
        self.add(stream, partial(_raise, CannotLoad(message)))
        self.stopped.add(stream)

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._jobs)

    def _run(self) -> None:
        while True:
            stream, work, weight = self._queue.get()
            try:
                if stream not in self._errors:
                    work()
            except Exception as error:
                self._errors[stream] = _cause_of(error)
            del work  # It holds a batch.
            with self._changed:
                self._jobs, self._weight = self._jobs - 1, self._weight - weight
                self._changed.notify_all()


def _raise(error: Exception) -> None:
    raise error


def _cause_of(error: Exception) -> str:
    if isinstance(error, CannotLoad):
        return str(error)
    # Other errors may quote a record's values.
    about_the_file = duckdb.IOException, duckdb.FatalException, duckdb.TransactionException
    if isinstance(error, (*about_the_file, duckdb.OutOfMemoryException)):
        return f"DuckDB cannot write the rows. Check that the disk has room. {first_line_of(error)}"
    return f"The rows cannot be written ({type(error).__name__})."
