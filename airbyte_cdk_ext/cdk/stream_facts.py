"""What sharing and `load` need to know of the CDK's model of a stream."""

import re
from typing import Any, NamedTuple

from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.types import Config

from ..runtime.values import Json

Keys = tuple[str, ...]

_CLOCK = re.compile(r"\b(now_utc|today_utc|today_with_timezone|day_delta)\b")
_SORTS_AS_TIME = re.compile(r"%Y-?%m|%Y$|%s|%ms|%epoch")
_COUNTS_OR_MERGES = re.compile(
    r"last_page_size|CustomPaginationStrategy|QueryProperties|PropertiesFrom"
)


class StreamFacts(NamedTuple):
    is_incremental: bool = False
    is_data_feed: bool = False
    reads_clock: bool = False
    key: tuple[str, ...] = ()
    cursor_field: str | None = None
    cursor_formats: tuple[str, ...] = ()
    # Nothing of the CDK's needs to see each record, so `batches.py` may carry them.
    takes_batches: bool = False

    @classmethod
    def of(cls, stream: Any, config: Config) -> "StreamFacts":
        steps, cursor = stream.transformations or (), stream.incremental_sync
        # A custom transformation may read the clock too, which matters only to a cursor.
        has_custom_step = any(step.type == "CustomTransformation" for step in steps)
        field = getattr(cursor, "cursor_field", None)
        formats = getattr(cursor, "cursor_datetime_formats", None) or ()
        formats = tuple(filter(None, (*formats, getattr(cursor, "datetime_format", None))))
        return cls(
            is_incremental=cursor is not None,
            is_data_feed=bool(getattr(cursor, "is_data_feed", False)),
            reads_clock=bool(_CLOCK.search(repr(steps)) or (cursor and has_custom_step)),
            # The CDK refuses a key that lies inside an object.
            key=tuple(path[0] for path in key_paths(getattr(stream.primary_key, "__root__", None))),
            cursor_field=field
            and str(InterpolatedString(field, cursor.parameters or {}).eval(config)),
            cursor_formats=formats,
            takes_batches=all(map(_SORTS_AS_TIME.match, formats)) and _needs_few_records(stream),
        )


def _needs_few_records(stream: Any) -> bool:
    retriever, cursor = stream.retriever, stream.incremental_sync
    if retriever.type != "SimpleRetriever" or getattr(cursor, "type", "").startswith("Custom"):
        return False
    reads_each_record = (
        getattr(stream, "file_uploader", None),
        getattr(retriever, "pagination_reset", None),
        getattr(cursor, "is_data_feed", None),
        getattr(cursor, "allow_catalog_defined_cursor_field", None),
    )
    paging = repr((retriever.paginator, retriever.requester))
    return not any(reads_each_record) and not _COUNTS_OR_MERGES.search(paging)


def key_paths(primary_key: Json) -> tuple[Keys, ...]:
    """The key is one name, a list of names, or a list of paths, as in the CDK."""
    parts = [primary_key] if isinstance(primary_key, str) else primary_key or ()
    return tuple((part,) if isinstance(part, str) else tuple(part) for part in parts if part)
