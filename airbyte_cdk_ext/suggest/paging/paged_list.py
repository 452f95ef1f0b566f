"""The list that an API pages, and how to tell its items apart from one page to the next."""

import json
from dataclasses import dataclass

from ...runtime.paths import Path, compile_path, follow
from ...runtime.support import Json
from ..lists.shapes import OneRecord, RecordList, Tree
from ..words import Keys, id_keys, nouns_for


@dataclass(frozen=True)
class PagedList:
    # Where a page has the list.
    keys: Keys
    # As a `field_path`, it selects the items.
    path: Path
    # The parts of a page that belong to other lists.
    other_places: tuple[Keys, ...]
    # Where an item has its id, if it has one.
    id_keys: Keys | None
    is_one_record: bool

    @classmethod
    def of(cls, records: RecordList, every_list: list[RecordList]) -> "PagedList":
        """From the lists of the first page."""
        keys, facts = records.place.keys, records.place.facts
        others = (_own_part(each.place.keys, keys) for each in every_list if each is not records)
        ids = (records.fields[key] for key in id_keys(records.fields, nouns_for(keys, facts.url)))
        is_lone = type(records.roots if isinstance(records, Tree) else records) is OneRecord
        return cls(
            keys=keys,
            path=compile_path(tuple(records.paged_path), under_xml=facts.is_xml),
            other_places=tuple(others),
            id_keys=next((each for each in ids if _tells_apart(each, records.items)), None),
            is_one_record=is_lone and not facts.is_xml,
        )

    def items_in(self, document: Json) -> list[Json]:
        if type(document) is dict and not self.path and not self.is_one_record:
            return []  # An API that sends arrays sends an object only to report an error.
        documents = document if type(document) is list else [document]
        return self.path.records_in(self.path.find(documents))

    def identities(self, items: list[Json]) -> list[str]:
        """By id where there is one, since other fields may change from one call to the next."""
        ids = (follow(item, self.id_keys) if self.id_keys else None for item in items)
        return [
            json.dumps(each or item, default=str) for each, item in zip(ids, items, strict=True)
        ]


def _own_part(keys: Keys, paged_keys: Keys) -> Keys:
    """The object that holds another list has that list's paging fields, unless it holds both."""
    holder = keys[:-1]
    return keys if holder == paged_keys[: len(holder)] else holder


def _tells_apart(keys: Keys, items: list[Json]) -> bool:
    return len({str(follow(item, keys)) for item in items}) == len(items)
