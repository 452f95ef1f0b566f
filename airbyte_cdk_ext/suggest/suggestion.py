"""The steps of `suggest`, in order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .exchange import CannotSuggest, NothingToRead
from .lists.discovery import ListNode, with_nested_lists
from .lists.envelope import named, notes_on_unread_parts
from .manifest import Connector, manifest_of
from .source import Source
from .streams.building import Sample, Stream, streams_of
from .streams.cursor import cursor_field, likely_cursors
from .streams.incremental import Incremental, incremental_sync
from .streams.layout import CursorPlaces
from .survey import Survey, survey_of
from .yaml_text import to_dos_in, to_yaml


class Options(NamedTuple):
    most_pages: int
    cursor: str | None
    cursor_parameter: str | None


@dataclass(frozen=True)
class Suggestion:
    text: str
    streams: list[Stream]
    page_count: int
    # None when that is not known.
    are_all_pages_seen: bool | None
    notes: list[str]
    # The manifest repeats these in comments.
    to_do: list[str]


def suggestion_for(source: Source, options: Options) -> Suggestion:
    survey = survey_of(source, options.most_pages)
    nodes, pages = with_nested_lists(survey.lists), survey.pages
    incremental = None
    if options.cursor:
        field = cursor_field(options.cursor, nodes[0].records)
        incremental = incremental_sync(field, options.cursor_parameter, source, survey)
    cursor = incremental.places(nodes[0].records) if incremental else CursorPlaces()
    streams, notes = streams_of(
        nodes, Sample(pages.exchanges, source.body_format, source.endpoint, cursor)
    )
    if not streams:
        raise NothingToRead(" ".join(notes))
    manifest = manifest_of(Connector(source, survey, incremental, streams))
    if source.endpoint.credentials.are_in(text := to_yaml(manifest)):
        raise CannotSuggest(
            "A secret would reach the manifest, since it is also in the URL's path, in another "
            "header or parameter, or among the response's keys. Give it only where it is a secret."
        )
    return Suggestion(
        text=text,
        streams=streams,
        page_count=len(pages.exchanges),
        are_all_pages_seen=pages.are_all,
        notes=list(_notes(survey, nodes[0], incremental, streams, notes)),
        to_do=list(dict.fromkeys(to_dos_in(manifest))),
    )


def _notes(
    survey: Survey,
    main: ListNode,
    incremental: Incremental | None,
    streams: list[Stream],
    on_streams: list[str],
) -> Iterator[str]:
    yield from survey.pages.paginator.notes()
    if incremental:
        yield from incremental.filter.notes()
    elif name := next(likely_cursors(main.records), None):
        yield f"To make the streams incremental, add --cursor {name}."
    if incremental and (names := named(each.name for each in streams if not each.cursor_field)):
        yield (
            "These streams do not carry the cursor's value, so each sync reads them whole: "
            f"{names}."
        )
    yield from on_streams
    places = [keys for each in survey.lists for keys in each.places_used]
    yield from notes_on_unread_parts([each.document for each in survey.pages.exchanges], places)
