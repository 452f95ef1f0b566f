"""The streams of some pages. Each is checked by running its extractor on those pages."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...runtime.losses import KeptWarnings
from ...runtime.support import DefinitionError, ExtractionError, Json, JsonObject, counted, spell
from ..body_format import BodyFormat
from ..doubt import Certainty, Choice
from ..endpoint import Endpoint
from ..exchange import Exchange, Response
from ..lists.discovery import ListNode
from ..lists.envelope import named
from ..lists.nested import holds_children
from ..lists.shapes import RecordList, Table
from ..words import Keys, objects_in
from ..yaml_text import plain
from .excerpt import Excerpt
from .extractors import ListLevel, extractor_for
from .json_api import joins_among
from .keys import is_key
from .layout import CursorPlaces, Layout, layouts_of
from .schemas import columns_of, schema_of
from .truncation import truncation_fields

MOST_STREAMS = 50
# The check runs without the paginator, and the errors of each page have been looked at already.
_QUIET = {"on_unread_pages": "ignore", "on_reported_errors": "ignore"}


@dataclass(frozen=True)
class Stream:
    name: str
    extractor: dict[Json, Json]
    primary_key: Choice[tuple[str, ...]]
    cursor_field: str | None
    schema: JsonObject
    record_count: int
    # Fields to remove from each record.
    empty_columns: tuple[str, ...]
    # What a sync of these pages would warn of.
    warnings: list[str]


@dataclass(frozen=True)
class Sample:
    """All that the streams are built from."""

    exchanges: list[Exchange]
    body_format: BodyFormat
    endpoint: Endpoint
    cursor: CursorPlaces


def streams_of(nodes: list[ListNode], sample: Sample) -> tuple[list[Stream], list[str]]:
    """The streams, and notes on them. The first node is the main list."""
    joins = joins_among(nodes)
    kept, left_out = joins.nodes[:MOST_STREAMS], joins.nodes[MOST_STREAMS:]
    layouts = layouts_of(kept, sample.cursor, joins.added_fields)
    levels = {node: _level(node, layouts, sample, main=kept[0]) for node in kept}
    outermost = [node.records.place.keys for node in nodes if not node.ancestors]
    excerpt = Excerpt.of(sample.exchanges, sample.body_format, outermost)
    streams, notes = [], list(joins.notes)
    for node in kept:
        extractor = extractor_for(
            node, [levels[each] for each in node.chain], joins.fields.get(node, {})
        )
        extractor |= _for_an_absent_list(node, sample)
        if stream := _checked(node, extractor, layouts[node], sample, excerpt):
            streams.append(stream)
            notes += _notes_on(node, stream)
        else:
            notes.append(f"{node.describe()} is left out: no recipe read it whole.")
    if left_out:
        places = named(node.describe() for node in left_out)
        notes.append(
            f"Left out {counted(len(left_out), 'list')}, past {MOST_STREAMS} streams: {places}."
        )
    return streams, notes


def _level(
    node: ListNode, layouts: dict[ListNode, Layout], sample: Sample, main: ListNode
) -> ListLevel:
    layout = layouts[node]
    if not node.ancestors:
        return ListLevel(node.records, layout, layout.copied_from_page, {})
    parent = node.ancestors[-1]
    truncation = truncation_fields(
        node.records, parent.records.items, layout.stream, sample.endpoint, main.records.place.keys
    )
    return ListLevel(node.records, layout, layouts[parent].passed_down, truncation)


def _for_an_absent_list(node: ListNode, sample: Sample) -> JsonObject:
    """Many APIs leave out the key of an empty list. A page without that key is then no fault."""
    documents = [each.document for each in sample.exchanges]
    for each in node.chain:
        place = each.records.place
        parents = each.ancestors[-1].records.items if each.ancestors else documents
        if len(place.holders) < len(parents) and any(
            _lacks(parent, place.keys) for parent in parents
        ):
            # By default, a page that reports errors would be ignored too.
            errors = {"on_reported_errors": "warn"} if sample.body_format.can_be_paged else {}
            return {"on_missing_path": "ignore", **errors}
    return {}


def _lacks(value: Json, keys: Keys) -> bool:
    if not keys or type(value) is not dict:
        return False
    return keys[0] not in value or _lacks(value[keys[0]], keys[1:])


def _checked(
    node: ListNode,
    extractor: dict[Json, Json],
    layout: Layout,
    sample: Sample,
    excerpt: Excerpt | None,
) -> Stream | None:
    """None unless the extractor gives one record for each item of the list."""
    trial = _without_fetches(plain(extractor)) | _QUIET
    # A join adds fields that no item shows, so only all the real records give its schema.
    is_joined = node.ancestors and "lookups" in extractor
    short, warnings = None, KeptWarnings()
    if excerpt and not is_joined and (count := excerpt.count_of(node.records)):
        short = _pages_of_records(trial, excerpt.responses, count, sample.body_format, warnings)
    responses = [each.response for each in sample.exchanges]
    pages = short or _pages_of_records(
        trial, responses, len(node.records.items), sample.body_format, warnings
    )
    if pages is None:
        return None
    records = [record for page in pages for record in page]
    is_unique = bool(layout.primary_key) and is_key([(name,) for name in layout.primary_key], pages)
    columns = columns_of(records) | (_columns_of_items(node.records, extractor) if short else {})
    empty_columns = node.records.empty_columns if isinstance(node.records, Table) else ()
    return Stream(
        name=layout.stream,
        extractor=extractor,
        primary_key=_key_choice(layout, node) if is_unique else _no_key(layout, node),
        cursor_field=layout.cursor_field if layout.cursor_field in columns else None,
        schema=schema_of(
            {k: v for k, v in columns.items() if k not in empty_columns}, layout.primary_key
        ),
        record_count=len(node.records.items),
        empty_columns=empty_columns,
        # The manifest has a TODO for each truncated list.
        warnings=warnings.kept,
    )


def _pages_of_records(
    extractor: JsonObject,
    responses: list[Response],
    count: int,
    body_format: BodyFormat,
    warnings: KeptWarnings,
) -> list[list[Json]] | None:
    """None unless the extractor gives this many records, and each is an object."""
    try:
        pages = [list(body_format.records(extractor, each, warnings)) for each in responses]
    except (DefinitionError, ExtractionError):
        return None
    are_objects = all(len(objects_in(page)) == len(page) for page in pages)
    return pages if are_objects and sum(map(len, pages)) == count else None


def _columns_of_items(records: RecordList, extractor: dict[Json, Json]) -> dict[str, list[Json]]:
    """The fields that reach the records as the items have them."""
    columns = columns_of(records.items)
    if records.lifted:
        columns |= columns_of(objects_in(columns[records.lifted]))
    moves = (each for each in extractor.get("field_moves", ()) if not each.get("keep_source"))
    paths = [*(move["source_path"] for move in moves), extractor.get("children_path", [])]
    return {name: values for name, values in columns.items() if [name] not in paths}


def _without_fetches(definition: Json) -> Json:
    if type(definition) is list:
        return list(map(_without_fetches, definition))
    if type(definition) is not dict:
        return definition
    fetching = ("truncated_list_retriever", "fetched_items", "max_concurrent_fetches")
    return {key: _without_fetches(each) for key, each in definition.items() if key not in fetching}


def _key_choice(layout: Layout, node: ListNode) -> Choice[tuple[str, ...]]:
    if not layout.is_key_a_guess:
        return Choice(layout.primary_key, Certainty.certain)
    return Choice(
        layout.primary_key,
        Certainty.guess,
        f"Check the primary_key of {layout.stream}. {spell(layout.primary_key)} is a guess: it is "
        f"unique in the {counted(len(node.records.items), 'record')} seen, but it is not an id. A "
        "destination keeps only one record for each key.",
    )


def _no_key(layout: Layout, node: ListNode) -> Choice[tuple[str, ...]]:
    why = (
        "its records do not carry a whole key of their parent and of their own"
        if node.ancestors
        else "its records have no unique id"
    )
    return Choice((), Certainty.guess, f"Choose a primary_key for {layout.stream}: {why}.")


def _notes_on(node: ListNode, stream: Stream) -> Iterator[str]:
    yield from (f"A sync of {stream.name} will warn: {each}" for each in stream.warnings)
    if node.records.other_reading:
        yield f"{node.describe()} {node.records.other_reading}"
    if node.ancestors and any(holds_children(node.records, each) for each in node.inner):
        yield (
            f"{node.describe()} is a tree, and each record keeps its descendants inside it. A "
            "TreeExtractor would give each node, but without the keys of the records above the "
            "tree."
        )
    if node.always_empty:
        places = named(node.describe(*keys) for keys in node.always_empty)
        yield f"These lists were always empty, and so have no stream: {places}."
    if node.lists_of_rows:
        places = named(node.describe(*keys) for keys in node.lists_of_rows)
        yield (
            f"These lists hold rows without names, such as [time, value], and stay inside their "
            f"records: {places}. The cookbook shows how to make such a list a stream."
        )
    if nulls := [name for name, each in stream.schema["properties"].items() if not each]:
        yield (
            f"In {stream.name}, these fields were always null, and so have no type: "
            f"{named(map(repr, nulls))}."
        )
