"""Telling `load` which parents a nested list was read whole for, so that old children can go."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from airbyte_cdk.sources.declarative.transformations import AddFields, RemoveFields
from airbyte_cdk.sources.declarative.transformations.keys_to_lower_transformation import (
    KeysToLowerTransformation,
)
from airbyte_cdk.sources.declarative.transformations.keys_to_snake_transformation import (
    KeysToSnakeCaseTransformation,
)

from ..runtime.component import BuildContext
from ..runtime.decoding.decoders import is_streaming
from ..runtime.expanders.inheritance import SOURCE, TARGET, ParentFieldPath
from ..runtime.extractors.base import traits_of
from ..runtime.extractors.dpath_extractor import DpathExtractor
from ..runtime.messages import spell
from ..runtime.values import Json, JsonObject
from .batches import Courier
from .stream_facts import Keys, StreamFacts

_STEPS_THAT_KEEP_VALUES = (RemoveFields, KeysToLowerTransformation, KeysToSnakeCaseTransformation)
_MOST_MARKS_HELD = 10_000


class Lineage(NamedTuple):
    """What ties the stream of a nested list to the stream of its parents."""

    # Equal for streams that select the same objects of the same response.
    objects: tuple[int, Keys]
    # For a nested list: by its path in the outermost parent, the field that copies a value.
    copies: dict[Keys, str] | None


def lineage_of(selector: Any, context: BuildContext) -> Lineage | None:
    extractor = selector.extractor
    if not isinstance(extractor, DpathExtractor):
        return None
    objects = id(context.lists_read), extractor.record_roots()[0].names
    if extractor.record_expander is None:
        return Lineage(objects, None)
    fields = getattr(extractor.record_expander, "parent_fields", None) or ()
    ours = (each for each in fields if isinstance(each, ParentFieldPath))
    paths = {SOURCE.as_written(each).names: TARGET.as_written(each).names for each in ours}
    return Lineage(objects, {k: to[0] for k, to in paths.items() if is_a_copy(to[0], selector)})


@dataclass(frozen=True)
class ParentWatch:
    stream: str
    # The fields of the key that are copies from a parent, and the cursor field if it is one too.
    copied_key: list[str]
    copied_cursor: list[str]
    # The fields of the key that a record has before any transformation. None without a filter.
    key_before_filter: list[str] | None
    is_streamed: bool

    @classmethod
    def of(cls, selector: Any, facts: StreamFacts, context: BuildContext) -> "ParentWatch | None":
        copies = [name for name in facts.key if name in traits_of(selector.extractor).copied_fields]
        if not (copies and facts.is_incremental):
            return None
        if not all(is_a_copy(name, selector) for name in copies):
            context.warnings.once(
                "changed copies",
                f"A step may change {spell(copies)}, so load cannot tell whose children the rows "
                "are. Children that the API removes stay in the table until --full-refresh.",
            )
            return None
        cursor = [name for name in [facts.cursor_field] if name and is_a_copy(name, selector)]
        unchanged = [name for name in facts.key if not _may_change(name, selector)]
        has_filter = selector.record_filter or facts.is_data_feed
        return cls(
            str(context.warnings.stream),
            copies,
            cursor,
            unchanged if has_filter else None,
            is_streaming(context.decoder),
        )


class PageMarks:
    """What one page tells of its parents."""

    def __init__(self, watch: ParentWatch, courier: Courier) -> None:
        self._watch, self._courier = watch, courier
        self._whole: list[JsonObject] = []
        self._kept: list[JsonObject] = []

    def note_parent(self, fields: JsonObject, is_whole: bool, depth: int) -> None:
        watch = self._watch
        mark = {name: fields[name] for name in watch.copied_key if name in fields}
        if mark and is_whole:
            for name in watch.copied_cursor:
                mark[name] = fields.get(name)
            self._whole.append(mark)
        elif mark:
            self._kept.append(mark)
        # A streamed page may be of any length, and cannot report errors.
        if (
            depth == 0
            and self._watch.is_streamed
            and len(self._whole) + len(self._kept) > _MOST_MARKS_HELD
        ):
            self.send(has_errors=False)

    def noting_keys(self, records: Iterable[Json]) -> Iterable[Json]:
        """A filter may drop a child that the list still holds, as one that has not changed."""
        key = self._watch.key_before_filter
        return records if key is None else self._noting_keys(records, key)

    def _noting_keys(self, records: Iterable[Json], key: list[str]) -> Iterator[Json]:
        for record in records:
            if isinstance(record, dict):
                self._kept.append({name: record[name] for name in key if name in record})
            yield record

    def send(self, has_errors: bool) -> None:
        """A page that reports errors may lack any of its children."""
        if (self._whole or self._kept) and not has_errors:
            self._courier.send(self._watch.stream, whole=self._whole, kept=self._kept)
        self._whole, self._kept = [], []


def is_a_copy(name: str, selector: Any) -> bool:
    """Whether a record's field is certain to hold what `parent_fields` wrote there."""
    return name in traits_of(selector.extractor).copied_fields and not _may_change(name, selector)


def _may_change(name: str, selector: Any) -> bool:
    extractor = selector.extractor
    stages = extractor.record_stages() if hasattr(extractor, "record_stages") else []
    return any(list(stage.record_path or ())[:1] == [name] for stage in stages) or any(
        any(added.path[0] == name for added in step.fields)
        if type(step) is AddFields
        else type(step) not in _STEPS_THAT_KEEP_VALUES
        for step in selector.transformations
    )
