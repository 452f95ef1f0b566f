"""What a page holds: how many items each level gave, and what lies around its list."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from .. import adapter
from ..conventions import Sign, SignKind, id_of, next_link_in, sign_of_more, signs_beside
from ..messages import spell
from ..paths import Path, PathResult
from ..values import Json, JsonObject

_LINK_HEADER = Sign(SignKind.link, ("Link",), says_more=True)


class Counts:
    """What an extractor found on a page. Most pages keep these defaults, which cost nothing."""

    # One for each path on the way to the records, outermost first.
    levels: Sequence[PathResult] = ()
    # By their numbers, the branches that ran.
    branches: Mapping[int, "Counts"] = MappingProxyType({})
    is_union = False
    # The records that went into a collection.
    collected: int | None = None
    # The names in a table's header row.
    header: frozenset[str] | None = None
    is_table = False
    # How many of `levels` may lead to the list that the API pages. None stands for all.
    paged_levels: int | None = None
    # Empty records that were dropped, and that stock would count.
    dropped = 0
    # Of a branch: its empty records that the CombinedExtractor around it has dropped.
    skipped_as_empty = 0
    _yielded = 0

    @property
    def innermost(self) -> int:
        return self._yielded

    def counting(self, records: Iterable[Json]) -> Iterator[Json]:
        """For an extractor whose `extract_records` is not ours."""
        for record in records:
            self._yielded += 1
            if type(record) is adapter.PLACEHOLDER:
                self.dropped += 1
            else:
                yield record

    @property
    def parents(self) -> int:
        """What the outermost path ranged over, or else what it selected."""
        return self.innermost

    @property
    def missed(self) -> bool:
        return self.first_miss() is not None

    def possible_sizes(self) -> list[int]:
        """The counts that could be the number of items that the API put on this page."""
        return []

    def outer_levels(self) -> list[int]:
        """The number of objects at each level above the records, in every branch."""
        return [count for branch in self.branches.values() for count in branch.outer_levels()]

    def has_only_nulls(self) -> bool:
        return False

    def unnamed_cells(self) -> list[PathResult]:
        """Of a table that has rows: the paths to its names or its cells that found nothing."""
        return []

    def rows_selected_by(self, items: PathResult) -> int | None:
        """The number of a table's rows without its header, if `items` selected those rows."""
        return None

    def walk(self) -> Iterator["Counts"]:
        yield self
        for branch in self.branches.values():
            yield from branch.walk()

    def that_gave_records(self) -> Iterator["Counts"]:
        """Like `walk`, without the branches that lost."""
        yield self

    def first_miss(self) -> PathResult | None:
        return next((each for each in self.levels if not each.found and each.missed), None)


class LevelCounts(Counts):
    """The counts of an extractor that reads the documents itself."""

    # The number of documents: the elements of a top-level array, or else 1.
    documents = 0
    is_array = False
    has_only_null_documents = False
    # The nodes of a tree, which are more than its roots.
    nodes: int | None = None
    levels: list[PathResult]

    def __init__(self, levels: list[PathResult]) -> None:
        self.levels = levels

    @property
    def innermost(self) -> int:
        return self.levels[-1].count

    @property
    def parents(self) -> int:
        return next(iter(self.levels[0].entries.values()), self.levels[0].count)

    def possible_sizes(self) -> list[int]:
        return [*self.outer_levels(), self.innermost]

    def outer_levels(self) -> list[int]:
        *outer, last = self.levels
        counts = [n for level in outer for n in (*level.entries.values(), level.count)]
        # A last wildcard whose entries are the items themselves is the innermost level.
        end = len(last.path) - 1
        counts += [n for at, n in last.entries.items() if at != end or n != last.count]
        is_level = self.is_array or self.documents > 1
        if is_level and (outer or last.path or self.documents != last.count):
            counts.append(self.documents)
        return counts

    def has_only_nulls(self) -> bool:
        filled = [level for level in self.levels if level.count or level.entries]
        return filled[-1].has_only_nulls if filled else self.has_only_null_documents


class BranchCounts(Counts):
    """Of an extractor that runs others. A CollectedExtractor has one branch, which always wins."""

    winner: int | None = None
    branches: dict[int, Counts]

    def __init__(self, is_union: bool = False) -> None:
        self.branches, self.is_union = {}, is_union

    @property
    def innermost(self) -> int:
        return self._total([branch.innermost for branch in self._deciding()])

    @property
    def parents(self) -> int:
        return self._total([branch.parents for branch in self._deciding()])

    @property
    def missed(self) -> bool:
        return all(branch.missed for branch in self._deciding())

    def possible_sizes(self) -> list[int]:
        selected = (b.levels[0].count if b.levels else b.parents for b in self.branches.values())
        return [self.parents, sum(selected)] if self.is_union else []

    def that_gave_records(self) -> Iterator[Counts]:
        for branch in self._deciding():
            yield from branch.that_gave_records()

    def _deciding(self) -> Iterable[Counts]:
        return self.branches.values() if self.winner is None else (self.branches[self.winner],)

    def _total(self, counts: list[int]) -> int:
        return sum(counts) if self.is_union else max(counts)


class MorePages(NamedTuple):
    # Names the sign, for a message.
    sign: str
    # The sign lies inside an expander's parent, where the expander may have seen it too.
    is_inside_parent: bool = False


class _Holder(NamedTuple):
    """An object on the way to a list."""

    labels: tuple[str, ...]
    value: JsonObject
    # The key that leads on to the list.
    key: str
    is_inside_parent: bool

    def other_lists(self) -> list[Json]:
        return [v for key, v in self.value.items() if key != self.key and type(v) is list and v]

    def signs(self, length: int, items_before: int) -> list[Sign]:
        # A count may be that of another list in the same object.
        lengths = (len(each) for each in self.value.values() if type(each) is list)
        return signs_beside(self.value, self.key, max([length, *lengths]) + items_before)


# The objects on the way to a list, and the list's items. Those are None at a lone object.
_Way = tuple[list[_Holder], list[Json] | None]


class Envelope:
    def __init__(
        self, body: Json, link_header: str, counts: Counts, page_items_path: Path | None
    ) -> None:
        """`body` is the page's one document, or None."""
        parts = [part for part in counts.that_gave_records() if part.levels]
        paths = ([level.path for level in part.levels[: part.paged_levels]] for part in parts)
        ways = [_way_to_list(body, p, part.is_table) for p, part in zip(paths, parts, strict=True)]
        if page_items_path is not None:
            ways = [_way_to_list(body, [page_items_path], is_table=False)]
        self._link_header, self._has_records = link_header, counts.innermost > 0
        # The innermost first.
        self._holders = [holder for holders, _ in ways for holder in reversed(holders)]
        self._is_a_list = any(items is not None for _, items in ways)
        # The first list on the way to the records. An API that has signs beside it pages that list.
        self.lists = [items for _, items in ways if items]
        is_table = any(part.is_table for part in parts)
        self.length = counts.innermost if is_table else sum(map(len, self.lists)) or counts.parents

    def sign_of_more(self, items_before: int, kinds: Collection[SignKind]) -> MorePages | None:
        """On a page without items, only a flag is a sign."""
        if not (self.length or self._has_records):
            kinds = [SignKind.flag]
        elif not self._is_a_list:
            kinds = [kind for kind in kinds if kind is not SignKind.count]
        # A flag near the list outweighs the signs further out too.
        flags: list[Sign] = []
        for holder in self._holders:
            signs = [each for each in holder.signs(self.length, items_before) if each.kind in kinds]
            flags += (each for each in signs if each.ends_the_list and not holder.is_inside_parent)
            if sign := sign_of_more([*signs, *flags]):
                return MorePages(spell((*holder.labels, *sign.keys)), holder.is_inside_parent)
        has_link = SignKind.link in kinds and next_link_in(self._link_header)
        if has_link and sign_of_more([*flags, _LINK_HEADER]):
            return MorePages('its Link header (rel="next")')
        return None

    def lists_beside(self) -> list[list[Json]]:
        """Every list in the objects on the way to the list."""
        values = (value for holder in self._holders for value in holder.value.values())
        return [value for value in values if type(value) is list]

    def own_flags(self) -> list[Sign]:
        """The flags that are certainly about the list: no other list stands beside them."""
        own = (each for each in self._holders if not (each.is_inside_parent or each.other_lists()))
        return [sign for each in own for sign in each.signs(0, 0) if sign.kind is SignKind.flag]


def _way_to_list(body: Json, paths: Sequence[Path], is_table: bool) -> _Way:
    """`paths` are the field_path and those below it. Each goes on from a lone wrapper object."""
    holders: list[_Holder] = []
    values, labels = [body], tuple[str, ...]()
    for depth, path in enumerate(paths):
        # An object with an id is a thing of its own, and its flags may be about anything.
        if depth and not is_table and id_of(values[0]) is not None:
            return holders, values if path.under_xml else None
        last_star = path.wildcards[-1] if path.wildcards else None
        for position, matcher in enumerate(path.matchers):
            is_among_others = position - 1 in path.wildcards and len(values) > 1
            if position != last_star and not is_among_others:
                objects = (each for each in values if type(each) is dict)
                is_inside = bool(depth and position and not is_table)
                holders += (_Holder(labels, each, matcher.name, is_inside) for each in objects)
            values, labels = matcher.values(values), (*labels, path.labels[position])
            if position == last_star:
                return holders, values
        if len(values) != 1 or type(values[0]) is not dict:
            return holders, [item for each in values if type(each) is list for item in each]
    if is_table:
        return [*holders, _Holder(labels, values[0], "", False)], []  # Parallel lists.
    # XML cannot tell a list of one from a lone object.
    return holders, list(filter(None, values)) if paths[-1].under_xml else None
