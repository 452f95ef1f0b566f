"""The streams of a response, each checked by running its extractor on it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..runtime.component import KeptWarnings
from ..runtime.paths import follow
from ..runtime.support import DefinitionError, ExtractionError, Json, JsonObject, counted, spell
from . import json_api
from .conventions import Keys, id_keys, is_date, keys_of, objects_in
from .discovery import Found, discover
from .extractors import extractor_for, truncation_paths
from .links import Link, is_key, links_of
from .sample import Sample
from .schemas import schema_of
from .tables import header_of_csv

MOST_STREAMS = 50
_NAMED_WHEN_LEFT_OUT = 5


@dataclass(frozen=True)
class Stream:
    name: str
    extractor: JsonObject
    primary_key: tuple[str, ...]
    schema: JsonObject
    record_count: int
    # The key has a position in the page, and so is unique within one page only.
    is_keyed_by_page: bool = False
    may_be_truncated: bool = False


@dataclass
class Reading:
    """What was made of one response."""

    streams: list[Stream] = field(default_factory=list)
    # Other readings, and what was left out.
    notes: list[str] = field(default_factory=list)
    # Where the response has the records.
    places: list[Keys] = field(default_factory=list)


def read_csv(sample: Sample, name: str) -> Reading:
    extractor = {"type": "TableExtractor", **header_of_csv(sample.first_rows())}
    records = list(sample.records(extractor, warnings := KeptWarnings()))
    stream = Stream(name, extractor, _key_column(records), schema_of(records), len(records))
    return Reading([stream] if records else [], warnings.kept)


def read_document(sample: Sample, response: Json, root_word: str) -> Reading:
    founds = discover(response, sample.format == "XmlDecoder")
    founds, joins, notes = json_api.joined(founds)
    kept, left_out = founds[:MOST_STREAMS], founds[MOST_STREAMS:]
    reading, links = Reading(notes=notes), links_of(kept, root_word)
    for found in kept:
        extractor = extractor_for(found, links) | joins.get(found, {})
        if stream := _checked(sample, found, extractor, links):
            reading.streams.append(stream)
            reading.notes += _doubts(found)
        else:
            reading.notes.append(f"{_place(found)} is left out: no recipe read it whole.")
    if left_out:
        named = ", ".join(map(_place, left_out[:_NAMED_WHEN_LEFT_OUT]))
        more = ", ..." if len(left_out) > _NAMED_WHEN_LEFT_OUT else "."
        lists = counted(len(left_out), "list")
        reading.notes.append(f"Left out {lists}, past {MOST_STREAMS} streams: {named}{more}")
    roots = [found.listing for found in founds if not found.ancestors]
    reading.places = [keys for root in roots for keys in (root.spot.keys, *root.uses)]
    reading.places += [json_api.INCLUDED] if joins else []
    return reading


def _checked(
    sample: Sample, found: Found, extractor: JsonObject, links: dict[Found, Link]
) -> Stream | None:
    try:
        records = list(sample.records(extractor, KeptWarnings()))
    except (DefinitionError, ExtractionError):
        return None
    if not len(objects_in(records)) == len(records) == len(found.listing.items):
        return None
    link, listing = links[found], found.listing
    key = link.primary_key if listing.table is None else _key_column(records)
    # The lists inside have streams of their own, or names that are data.
    inner = defaultdict(list)
    for keys in (listing.in_record(each.spot.keys) for each in found.inner):
        inner[keys[0]].append(keys)
    return Stream(
        link.stream,
        extractor,
        key if is_key([(name,) for name in key], records) else (),
        schema_of(_emptied(record, inner) for record in records),
        len(records),
        is_keyed_by_page=links[found.chain[0]].position_name in key,
        may_be_truncated=bool(found.ancestors and truncation_paths(listing)),
    )


def _key_column(records: list[Json]) -> tuple[str, ...]:
    """An id, or the dates of a series of numbers."""
    names = keys_of(records[:1])
    rows = (list(record.values()) for record in records)
    is_series = all(
        is_date(str(first)) and not any(type(cell) is str for cell in others)
        for first, *others in filter(None, rows)
    )
    choices = [*id_keys(names), *names[:is_series]]
    return next(((name,) for name in choices if is_key([(name,)], records)), ())


def _emptied(record: JsonObject, places: dict[str, list[Keys]]) -> JsonObject:
    """In place, since the records were read only for this. `places` go by their first key."""
    for keys in [keys for key in record if key in places for keys in places[key]]:
        holder = follow(record, keys[:-1])
        if type(holder) is dict and isinstance(holder.get(keys[-1]), dict | list):
            holder[keys[-1]] = type(holder[keys[-1]])()
    return record


def _doubts(found: Found) -> Iterator[str]:
    if found.listing.doubt:
        yield f"{_place(found)} {found.listing.doubt}"
    if found.is_tree_inside:
        yield (
            f"{_place(found)} is a tree, and each record keeps its descendants inside it. A "
            "TreeExtractor would give each node, without the ids of what the tree lies in."
        )


def _place(found: Found) -> str:
    keys = [key for each in found.chain for key in (*each.listing.spot.keys, *each.listing.after)]
    return spell(keys) if keys else "The response"
