"""Moving a child stream's cursor past the parents that have no children.

Such a parent gives the child stream no record, so the child's cursor would stay behind the parent
stream's. In the next sync the two streams would then make different requests, and share nothing.
"""

from contextlib import suppress

from airbyte_cdk.sources.declarative.extractors import record_filter
from airbyte_cdk.sources.types import Record, StreamSlice

from ...runtime.values import Json, JsonObject
from ..parents import is_a_copy
from ..selector import RecordSelector
from .cursors import SliceWithCursor

_STOCK_FILTERS = (
    record_filter.RecordFilter,
    record_filter.ClientSideIncrementalRecordFilterDecorator,
)
_PARENTS_HELD = 1000


class ChildlessParents:
    """The childless parents of one slice.

    Each is kept as the fields that its children would have been given.
    """

    def __init__(self, selector: RecordSelector, stream_slice: SliceWithCursor) -> None:
        self._filter, self._slice = selector.record_filter, stream_slice
        self._cursor = stream_slice.cursor()
        # Each with its parsed cursor value.
        self._parents: list[tuple[Json, Record]] = []

    @classmethod
    def of(cls, selector: object, stream_slice: StreamSlice | None) -> "ChildlessParents | None":
        """None unless the stream's cursor field is certainly a copy of a parent's field."""
        if not (isinstance(selector, RecordSelector) and isinstance(stream_slice, SliceWithCursor)):
            return None
        field = stream_slice.cursor().cursor_field.cursor_field_key
        is_certain = is_a_copy(field, selector) and _can_judge_a_parent(selector)
        return cls(selector, stream_slice) if is_certain else None

    def add(self, fields: JsonObject) -> None:
        record = Record(fields, "", self._slice)
        # A parent without a usable value does not move the parent stream's cursor either.
        with suppress(ValueError, TypeError, OverflowError):
            value = self._cursor.cursor_field.extract_value(record)
            self._parents.append(
                (self._cursor._connector_state_converter.parse_value(value), record)
            )
        if len(self._parents) >= _PARENTS_HELD:
            self._keep_newest()

    def move_cursor(self) -> None:
        """Call it only when the whole slice has been read."""
        self._keep_newest()
        for _, record in self._parents:
            self._cursor.observe(record)

    def _keep_newest(self) -> None:
        newest_first = sorted(self._parents, key=lambda pair: pair[0], reverse=True)
        newest = next((pair for pair in newest_first if self._would_be_emitted(pair[1])), None)
        self._parents = [newest] if newest else []

    def _would_be_emitted(self, record: Record) -> bool:
        """A filter may hold back newer parents for a later sync. The cursor must not pass those."""
        if not self._cursor.should_be_synced(record):
            return False
        if self._filter is None:
            return True
        # The filter may fail on a record that has none of a child's own fields.
        with suppress(Exception):
            return bool(list(self._filter.filter_records([record.data], {}, self._slice)))
        return False


def _can_judge_a_parent(selector: RecordSelector) -> bool:
    """Whether the stream's filter can run on a parent's fields, which are not transformed."""
    its_filter = selector.record_filter
    if its_filter is None:
        return True
    reads_transformed = selector.transform_before_filtering and selector.transformations
    return type(its_filter) in _STOCK_FILTERS and not (its_filter.condition and reads_transformed)
