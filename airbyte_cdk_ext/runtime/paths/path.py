"""A path, compiled into matchers that visit only what is on it, and changes along a path.

Every change but `remove` copies the containers on its way.
"""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from functools import lru_cache, reduce
from itertools import takewhile
from operator import itemgetter

from ..messages import ExtractionError, kind_of, spell
from ..values import MAPPINGS, Json, JsonObject
from .segments import ONLY_CHILD, Descent, SegmentMatcher, Star, XmlStar, matcher_for

Location = tuple[Json, ...]
EVERY_CHILD = Star("*")
_END = object()


class Path:
    def __init__(
        self, matchers: tuple[SegmentMatcher, ...], labels: tuple[str, ...], under_xml: bool
    ) -> None:
        self.matchers = matchers
        self.texts = texts = tuple(matcher.text for matcher in matchers)
        # For messages. What a template takes from the config may be a secret.
        self.labels = labels or texts
        # XML has no lists: an only child decodes as an object.
        self.under_xml = under_xml
        self.has_star = any(matcher.is_star for matcher in matchers)
        # Only `**` can match one value inside another.
        self.descends = any(type(matcher) is Descent for matcher in matchers)
        self.wildcards = tuple(n for n, matcher in enumerate(matchers) if matcher.is_wildcard)
        self.ends_in_wildcard = len(texts) - 1 in self.wildcards
        self.ends_in_star = bool(matchers) and matchers[-1].is_star
        self.is_one_plain_key = len(texts) == 1 and matchers[0].is_plain_key
        # If plain subscripts with these keys succeed, they find what the matchers would.
        self.direct_keys = None if self.has_star or self.descends else texts
        self.plain_keys = None if self.wildcards else self.direct_keys
        # The keys to create, when the path names a place to write to.
        self.names = tuple(matcher.name for matcher in matchers)
        # The usual way to a table's cells: keys to a list, then one key in each of its items.
        is_usual = self.wildcards == (len(texts) - 2,) and self.has_star
        self._to_list = texts[:-2] if is_usual else None
        globs = [n for n, matcher in enumerate(matchers) if matcher.may_match_several]
        self.key_position = max(self.wildcards or globs, default=None)
        self.first_wildcard = min(self.wildcards or globs, default=0)

    def __str__(self) -> str:
        return spell(self.labels)

    def __len__(self) -> int:
        return len(self.matchers)

    def part(self, start: int, end: int | None = None) -> "Path":
        return Path(self.matchers[start:end], self.labels[start:end], self.under_xml)

    def find(self, documents: list[Json]) -> list[Json]:
        """Every match, in stock's order."""
        if self.descends:
            return [value for document in documents for _, value in self._descend(document)]
        for matcher in self.matchers:
            documents = matcher.values(documents)
        return documents

    def first(self, document: Json) -> Json:
        """The value at a path that names one place, or None."""
        value = None if self.direct_keys is None else follow(document, self.direct_keys)
        return next(iter(self.find([document])), None) if value is None else value

    def first_of_each(self, documents: list[Json]) -> list[Json]:
        keys = self.direct_keys
        found = [None] * len(documents) if keys is None else follow_each(documents, keys)
        pairs = zip(found, documents, strict=True)
        return found if all(found) else [value or self.first(each) for value, each in pairs]

    def locate(self, document: Json) -> list[tuple[Location, Json]]:
        """Every match, with the keys that lead to it."""
        if self.descends:
            return list(self._descend(document))
        found: list[tuple[Location, Json]] = [((), document)]
        for matcher in self.matchers:
            found = [((*at, k), child) for at, each in found for k, child in matcher.children(each)]
        return found

    def holders_and_keys(self, documents: list[Json]) -> list[tuple[Json, Json]]:
        """Every match of a path that is not empty, as its container and its key there."""
        if self.descends:
            located = ((each, at) for each in documents for at, _ in self._descend(each))
            return [(follow(document, at[:-1]), at[-1]) for document, at in located]
        *way, last = self.matchers
        for matcher in way:
            documents = matcher.values(documents)
        return last.holders_and_keys(documents)

    def ranges(self, documents: list[Json]) -> Iterator[tuple[int, list[Json], list[Json]]]:
        """For each wildcard: its position, the containers that it met, and their entries."""
        for position, matcher in enumerate(self.matchers[: self.wildcards[-1] + 1]):
            holders, documents = documents, matcher.values(documents)
            if matcher.is_wildcard:
                yield position, holders, documents
            if type(matcher) is Descent:
                return

    def records_in(self, matches: list[Json]) -> list[Json]:
        """The records that this path's matches give when it is a `field_path`."""
        if self.has_star:
            return matches
        records: list[Json] = []
        for match in matches:
            if isinstance(match, list):
                records += match
            elif match:
                records.append(match)
        return records

    def is_present(self, documents: list[Json]) -> bool:
        """Whether the path leads to something other than null, even to an empty list."""
        length = len(self)
        while length and self.matchers[length - 1].is_star:
            length -= 1
        matches = (self if length == len(self) else self.part(0, length)).find(documents)
        return not self.matchers or any(match is not None for match in matches)

    def wildcard_key(self, location: Location) -> Json:
        """The key or index that the last wildcard matched; None when `**` crossed no level."""
        at = self.key_position
        if at is None or (type(self.matchers[at]) is Descent and len(location) < len(self)):
            return None
        return 0 if (key := location[at - len(self)]) is ONLY_CHILD else key

    def entries(self, value: Json) -> Json:
        """The value at the path. After a wildcard it is a list, with null for each absent part."""
        if self._to_list is not None and type(items := follow(value, self._to_list)) is list:
            try:
                return list(map(itemgetter(self.texts[-1]), items))
            except (LookupError, TypeError):
                pass
        return self._entries_segment_by_segment(value)

    def _entries_segment_by_segment(self, value: Json) -> Json:
        fanned_out = False
        for matcher in self.matchers:
            if fanned_out:
                value = matcher.entries(value)
                continue
            found = matcher.values((value,))
            fanned_out = len(found) > 1 or (matcher.is_wildcard and value is not None)
            value = found if fanned_out else found[0] if found else None
        return value

    def _descend(self, document: Json) -> Iterator[tuple[Location, Json]]:
        """The matches of a path with `**`. Each value has the positions that could match next."""
        pending: list[tuple[Location, Json, set[int]]] = [((), document, self._skipping({0}))]
        while pending:
            at, holder, positions = pending.pop()
            children = [((*at, k), holder[k], to) for k, to in self._advance(holder, positions)]
            yield from ((at, value) for at, value, reached in children if len(self) in reached)
            pending += reversed(children)

    def _advance(self, holder: Json, positions: set[int]) -> list[tuple[Json, set[int]]]:
        reached: dict[Json, set[int]] = {}
        for position, matcher in enumerate(self.matchers):
            if position in positions and type(matcher) is XmlStar and matcher.is_only_child(holder):
                positions = self._skipping(positions - {position} | {position + 1})
        for position in positions - {len(self)}:
            matcher = self.matchers[position]
            for key in matcher.keys(holder):
                reached.setdefault(key, set()).add(position + (type(matcher) is not Descent))
        in_order = EVERY_CHILD.keys(holder) if len(reached) > 1 else reached
        return [(key, self._skipping(reached[key])) for key in in_order if key in reached]

    def _skipping(self, positions: set[int]) -> set[int]:
        """These positions, and those beyond a `**` that crosses no further level."""
        for position, matcher in enumerate(self.matchers):
            if position in positions and type(matcher) is Descent:
                positions.add(position + 1)
        return positions


@lru_cache(maxsize=65536)
def compile_path(
    texts: tuple[str, ...],
    one_place: bool = False,
    labels: tuple[str, ...] = (),
    under_xml: bool = False,
) -> Path:
    matchers: tuple[SegmentMatcher, ...] = ()
    for text in reversed(texts):
        matcher = matcher_for(text, one_place=one_place)
        if under_xml and matcher.is_star and matchers:
            matcher = XmlStar(text, Path(matchers, (), under_xml).find)
        matchers = (matcher, *matchers)
    return Path(matchers, labels, under_xml)


def follow(value: Json, keys: tuple[Json, ...]) -> Json:
    """The value under these exact keys. None proves nothing: an index or a glob may still match."""
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def follow_each(values: list[Json], keys: tuple[Json, ...]) -> list[Json]:
    """`follow`, for many values."""
    found: Iterable[Json] = values
    for key in keys:
        found = map(itemgetter(key), found)
    try:
        return list(found)
    except (LookupError, TypeError):
        return [follow(each, keys) for each in values]


def overlaps_a_later_group(groups: Sequence[Sequence[Path]]) -> list[bool]:
    """For each group, False only when none of its paths can overlap one of a later group."""
    # A tree of the later paths, by segment. None stands for a segment that is not one certain key.
    later: dict[Json, Json] = {}
    results = []
    for group in reversed(groups):
        # After a `**`, anything may match.
        ways = (takewhile(lambda each: type(each) is not Descent, path.matchers) for path in group)
        keys = [[each.text if each.is_one_spelling else None for each in way] for way in ways]
        results.append(bool(later) and any(_meets(each, later) for each in keys))
        for each in keys:
            reduce(lambda node, key: node.setdefault(key, {}), (*each, _END), later)
    return results[::-1]


def _meets(keys: list[str | None], tree: dict[Json, Json]) -> bool:
    pending = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if depth == len(keys) or _END in node:
            return True
        choices = node if keys[depth] is None else node.keys() & {keys[depth], None}
        pending += ((node[key], depth + 1) for key in choices)
    return False


def write_field(record: MutableMapping[Json, Json], path: Path, value: Json) -> None:
    """Set a value in a record whose top level is ours to change. Creates objects, never lists."""
    holder: Json = record
    for matcher in path.matchers[:-1]:
        key = _key_to_write(holder, matcher, path)
        child = holder[key] if isinstance(holder, list) else holder.get(key, {})
        if child is None and value is None:
            return  # The value is null, and so is an object on the way to it.
        holder[key] = child = {} if child is None else _shallow(child)
        holder = child
    holder[_key_to_write(holder, path.matchers[-1], path)] = value


def write_each(records: list[JsonObject], path: Path, values: Iterable[Json]) -> None:
    """`write_field`, with one value for each record."""
    name = path.texts[0] if path.is_one_plain_key else None
    for record, value in zip(records, values, strict=True):
        if name is None:
            write_field(record, path, value)
        else:
            record[name] = value


def without(document: Mapping[Json, Json], locations: Iterable[Location]) -> dict[Json, Json]:
    """A copy of the document without the values at these locations, which are in document order."""
    root, copied, to_remove = dict(document), set[int](), []
    for location in locations:
        holder: Json = root
        for key in (key for key in location[:-1] if key is not ONLY_CHILD):
            if id(holder[key]) not in copied:
                holder[key] = _shallow(holder[key])
                copied.add(id(holder[key]))
            holder = holder[key]
        to_remove.append((holder, location[-1]))
    remove(to_remove)
    return root


def remove(slots: Sequence[tuple[Json, Json]]) -> None:
    """In place. The last goes first, so that no removal shifts an index that is still to go."""
    for holder, key in reversed(slots):
        del holder[key]


def _key_to_write(holder: Json, matcher: SegmentMatcher, path: Path) -> Json:
    if isinstance(holder, MAPPINGS):
        return matcher.text if matcher.text in holder else matcher.name
    for index in matcher.keys(holder):
        return index
    raise cannot_write(path, holder)


def cannot_write(path: Path, in_the_way: Json) -> ExtractionError:
    return ExtractionError(
        f"record_path {path} cannot be written: the record holds {kind_of(in_the_way)} on the way, "
        "not an object. Choose a record_path that the records leave free."
    )


def _shallow(value: Json) -> Json:
    if isinstance(value, MAPPINGS):
        return dict(value)
    return list(value) if isinstance(value, list | tuple) else value
