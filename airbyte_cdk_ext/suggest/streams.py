"""Step 4: the streams of some pages. Each is checked by running its extractor on those pages."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ..cdk.offline import KeptWarnings
from ..runtime.losses import LossKind
from ..runtime.messages import DefinitionError, ExtractionError, counted, spell
from ..runtime.values import Json, JsonObject, objects_in
from .extractors import ListLevel, extractor_for, joins_among, truncation_fields
from .keys import is_key
from .layout import CursorPlaces, Layout, Wishes, layouts_of
from .list_shapes import RecordList
from .lists import ListNode, are_links, holds_children, pair_keys
from .request import Request
from .responses import BodyFormat, Response
from .words import is_id_word, named
from .writing import Certainty, Choice, plain

MOST_STREAMS = 50
# The check runs without the paginator, and the errors of each page have been looked at already.
_QUIET = {"on_unread_pages": "ignore", "on_reported_errors": "ignore"}
# The manifest has a TODO for each truncated list, and many APIs leave an empty list out.
_KNOWN_LOSSES = {LossKind.truncated_list, LossKind.flagged_list}
_KNOWN_LOSSES |= {LossKind.absent_path, LossKind.absent_nested_list}
# In a manifest, the CDK would act on these keys.
_RESERVED = ("$ref", "$parameters")
_TYPE_NAMES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_DATE = r"[1-9]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIME = r"T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?"
_NO_ZONE = {"airbyte_type": "timestamp_without_timezone"}
_FORMATS = {
    re.compile(rf"{_DATE}{_TIME}(Z|[+-]\d\d:?\d\d)"): {"format": "date-time"},
    re.compile(_DATE + _TIME): {"format": "date-time", **_NO_ZONE},
    re.compile(_DATE): {"format": "date"},
}
_LARGEST_INTEGER = 2**63 - 1


@dataclass(frozen=True)
class Stream:
    name: str
    extractor: dict[Json, Json]
    # The list of the envelope that the records lie in.
    outermost: RecordList
    primary_key: Choice[tuple[str, ...]]
    cursor_field: str | None
    schema: JsonObject
    records: list[JsonObject]
    # What a sync of these pages would report.
    losses: list[str]


@dataclass(frozen=True)
class Sample:
    """All that the streams are built from."""

    responses: list[Response]
    body_format: BodyFormat
    request: Request
    cursor: CursorPlaces
    wishes: Wishes


def streams_of(nodes: list[ListNode], sample: Sample) -> tuple[list[Stream], list[str]]:
    """The streams, and notes on them. The first node is the main list."""
    joins = joins_among(nodes)
    kept, left_out = joins.nodes[:MOST_STREAMS], joins.nodes[MOST_STREAMS:]
    layouts = layouts_of(kept, sample.cursor, joins.added_fields, sample.wishes)
    streams, notes, levels = [], list(joins.notes), dict[ListNode, ListLevel]()
    for node, layout in layouts.items():
        levels[node] = ListLevel(node.records, layout, layout.copied_from_page, {})
        if node.ancestors:
            parent = levels[node.ancestors[-1]]
            cut = truncation_fields(node, layout.stream, sample.request, kept[0].records.place.keys)
            levels[node] = ListLevel(node.records, layout, parent.layout.passed_down, cut)
        extractor = extractor_for(node, [levels[e] for e in node.chain], joins.fields.get(node, {}))
        if stream := _checked(node, extractor, layout, sample):
            streams.append(stream)
            notes += _notes_on(node, stream)
        else:
            notes.append(f"{node.describe()} is left out: no recipe read it whole.")
    if places := named(node.describe() for node in left_out):
        lists = counted(len(left_out), "list")
        notes.append(f"Left out {lists}, past {MOST_STREAMS} streams: {places}.")
    return streams, notes


def _checked(
    node: ListNode, extractor: JsonObject, layout: Layout, sample: Sample
) -> Stream | None:
    """None unless the extractor gives one object for each item of the list."""
    trial, warnings = _without_fetches(plain(extractor)) | _QUIET, KeptWarnings()
    try:
        pages = [list(sample.body_format.records(trial, e, warnings)) for e in sample.responses]
    except (DefinitionError, ExtractionError):
        return None
    records = [record for page in pages for record in page]
    if not len(records) == len(objects_in(records)) == len(node.records.items):
        return None
    is_unique = bool(layout.primary_key) and is_key([(name,) for name in layout.primary_key], pages)
    columns = columns_of(records)
    return Stream(
        name=layout.stream,
        extractor=extractor,
        outermost=node.chain[0].records,
        primary_key=_key_choice(layout, node, is_unique),
        cursor_field=layout.cursor_field if layout.cursor_field in columns else None,
        schema=schema_of(columns, layout.primary_key),
        records=records,
        losses=[loss.seen for loss in warnings.losses if loss.kind not in _KNOWN_LOSSES],
    )


def _without_fetches(definition: Json) -> Json:
    if type(definition) is list:
        return list(map(_without_fetches, definition))
    if type(definition) is not dict:
        return definition
    fetching = ("truncated_list_retriever", "fetched_items", "max_concurrent_fetches")
    return {key: _without_fetches(each) for key, each in definition.items() if key not in fetching}


def _key_choice(layout: Layout, node: ListNode, is_unique: bool) -> Choice[tuple[str, ...]]:
    if is_unique and not layout.is_key_a_guess:
        return Choice(layout.primary_key, Certainty.certain)
    if is_unique:
        remark = (
            f"Check the primary_key of {layout.stream}. {spell(layout.primary_key)} is a guess: it "
            f"is unique in the {counted(len(node.records.items), 'record')} seen, but it is not an "
            "id. A destination keeps only one record for each key."
        )
        return Choice(layout.primary_key, Certainty.guess, remark)
    why = "its records have no unique id. For the main stream, give --key FIELD"
    if node.ancestors:
        why = "its records do not carry a whole key of their parent and of their own"
    return Choice((), Certainty.guess, f"Choose a primary_key for {layout.stream}: {why}.")


def _notes_on(node: ListNode, stream: Stream) -> Iterator[str]:
    yield from (f"A sync of {stream.name} will report this: {each}" for each in stream.losses)
    others = (each for each in node.inner if are_links(each) or pair_keys(each))
    if places := named(node.describe(*each.place.keys) for each in others):
        yield f"These lists hold links or name/value pairs, and stay in their records: {places}."
    if node.records.other_reading:
        yield f"{node.describe()} {node.records.other_reading}"
    if node.ancestors and any(holds_children(node.records, each) for each in node.inner):
        yield (
            f"{node.describe()} is a tree, and each record keeps its descendants inside it. A "
            "TreeExtractor would give each node, but without the keys of the records above "
            "the tree."
        )
    if places := named(node.describe(*keys) for keys in node.always_empty):
        yield f"These lists were always empty, and so have no stream: {places}."
    if places := named(node.describe(*keys) for keys in node.lists_of_rows):
        yield (
            f"These lists hold rows without names, such as [time, value], and stay inside their "
            f"records: {places}. The cookbook shows how to make such a list a stream."
        )
    if nulls := named(repr(name) for name, each in stream.schema["properties"].items() if not each):
        yield f"In {stream.name}, these fields were always null, and so have no type: {nulls}."


def columns_of(records: Iterable[JsonObject]) -> dict[str, list[Json]]:
    """For each top-level field, its values."""
    columns = defaultdict(list)
    for record in records:
        for name, value in record.items():
            columns[name].append(value)
    return dict(columns)


def schema_of(columns: dict[str, list[Json]], key_fields: Collection[str] = ()) -> JsonObject:
    """Only top-level fields. Some destinations drop what a nested object's schema leaves out."""
    properties = {
        str(name): _schema_of_column(values, is_id=name in key_fields or is_id_word(str(name)))
        for name, values in columns.items()
        if name not in _RESERVED
    }
    return {"type": "object", "additionalProperties": True, "properties": properties}


def _schema_of_column(values: list[Json], is_id: bool) -> JsonObject:
    """Any field may be null one day, and any number but an id may have a fraction."""
    types = set(map(type, values := [each for each in values if each is not None]))
    if types == {int} and is_id and max(map(abs, values)) <= _LARGEST_INTEGER:
        return {"type": ["integer", "null"]}
    schema = {"type": [*sorted({_TYPE_NAMES.get(each, "string") for each in types}), "null"]}
    forms = (each for form, each in _FORMATS.items() if all(map(form.fullmatch, values)))
    return schema | (next(forms, {}) if types == {str} else {}) if types else {}
