"""From a first response to the pages of an API, and the lists of their envelope."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..runtime.conventions import sign_of_more, signs_beside
from ..runtime.support import spell
from .doubt import Certainty, Choice
from .exchange import NothingToRead
from .lists import envelope
from .lists.csv_table import table_of_csv
from .lists.discovery import outermost_lists
from .lists.main_list import likeliest_first
from .lists.shapes import RecordList
from .paging import search
from .paging.ending import PagesLoop
from .paging.hints import Hints
from .paging.paged_list import PagedList
from .source import Source

# When the likeliest list does not page, this many lists are tried as the main one.
_MOST_MAIN_LISTS = 3


@dataclass(frozen=True)
class Survey:
    # The main list, as the first page has it.
    main: Choice[RecordList]
    first_page: Hints
    pages: search.PagesSeen
    # The lists of all the pages. The main list comes first.
    lists: list[RecordList]


def survey_of(source: Source, most_pages: int) -> Survey:
    lists = _lists_of_first_page(source)
    main, first_page, pages = _paged_list(source, lists, most_pages)
    if len(pages.exchanges) > 1:
        lists = outermost_lists([each.document for each in pages.exchanges], source.facts)
    pages = replace(pages, to_do=(*pages.to_do, *_lists_that_go_on_alone(main.value, lists)))
    main_first = sorted(lists, key=lambda each: each.place.keys != main.value.place.keys)
    return Survey(main, first_page, pages, main_first)


def _lists_that_go_on_alone(main: RecordList, lists: list[RecordList]) -> Iterator[str]:
    """A TODO for each list with paging fields of its own, which the paginator does not follow."""
    for records in lists:
        holder_keys = records.place.keys[:-1]
        if holder_keys == main.place.keys[: len(holder_keys)]:
            continue
        signs = signs_beside(records.place.holders[-1], records.place.keys[-1], len(records.items))
        if sign := sign_of_more(signs):
            yield (
                f"Give the stream of {spell(records.place.keys)} a paginator of its own: "
                f"{spell((*holder_keys, *sign.keys))} says that this list has more items."
            )


def _lists_of_first_page(source: Source) -> list[RecordList]:
    if source.body_format.name == "CsvDecoder":
        if table := table_of_csv(source.body_format, source.first.response, source.facts):
            return [table]
        raise NothingToRead("It has no rows.")
    document, is_xml = source.first.document, source.facts.is_xml
    lists = outermost_lists([document], source.facts)
    if not lists or envelope.holds_only_errors(
        document, [each.place.keys for each in lists], is_xml
    ):
        raise NothingToRead(envelope.why_nothing(document, is_xml))
    return lists


def _paged_list(
    source: Source, lists: list[RecordList], most_pages: int
) -> tuple[Choice[RecordList], Hints, search.PagesSeen]:
    """The first list that a tested paginator gives new records of, or else the likeliest."""
    ranked = likeliest_first(lists, source.first.document)
    untested, loops = [], []
    for rank, records in enumerate(ranked.value[: _MOST_MAIN_LISTS if source.api else 1]):
        first_page = Hints(source.first, PagedList.of(records, lists))
        try:
            pages = _pages(source, first_page, most_pages)
        except PagesLoop as loop:
            loops.append(loop)
            continue
        main = (
            Choice(records, Certainty.tested)
            if rank
            else Choice(records, ranked.certainty, ranked.remark)
        )
        if pages.paginator.certainty is Certainty.tested:
            return main, first_page, pages
        untested.append((main, first_page, pages))
    if loops:
        raise loops[0]
    return untested[0]


def _pages(source: Source, first_page: Hints, most_pages: int) -> search.PagesSeen:
    endpoint = source.endpoint
    if not source.body_format.can_be_paged:
        why = f"The CDK cannot page under a {source.body_format.definition['type']}."
        return search.with_no_paginator(first_page, endpoint, why)
    if endpoint.is_mutation:
        return search.with_no_paginator(first_page, endpoint, "A mutation is sent once.")
    if source.api is None:
        return search.without_calls(first_page, endpoint, "the response is a saved one")
    return search.by_calling(source.api, first_page, endpoint, most_pages)
