"""The direct way through the usual page: a JSON object with its lists under plain keys."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..page import Batches, Counts, DocumentSource, Page
from ..paths import Path
from .plan import Reader


class _ListCounts(Counts):
    has_no_miss = True

    def __init__(self, sizes: list[int], is_union: bool) -> None:
        self._sizes, self.is_union = sizes, is_union

    @property
    def innermost(self) -> int:
        return sum(self._sizes)

    def candidates(self) -> list[int]:
        return [*self._sizes, self.innermost]


@dataclass(frozen=True)
class DirectLists:
    """Gives every list, or the first that has records. Any other page goes the general way."""

    general: Reader
    source: DocumentSource
    ways: Sequence[tuple[str, ...]]
    is_union: bool

    @staticmethod
    def supports(path: Path, source: DocumentSource) -> bool:
        is_plain = all(matcher.is_plain_key for matcher in path.matchers)
        return bool(path) and is_plain and source.is_plain_json and not source.one_at_a_time

    def read(self, page: Page) -> tuple[Counts, Batches]:
        (documents,) = page.documents(self.source)
        lists = []
        for keys in self.ways if documents and not page.body.is_array else ():
            value = documents[0]
            for key in keys:
                value = value.get(key) if type(value) is dict else None
            if value is not None and type(value) is not list:
                return self.general.read(page)
            if value:
                lists.append(value)
                if not self.is_union:
                    break
        if not lists:
            return self.general.read(page)
        return _ListCounts(list(map(len, lists)), self.is_union), iter(lists)

    def is_present(self, page: Page, skip_empty: bool) -> bool:
        return self.general.is_present(page, skip_empty)
