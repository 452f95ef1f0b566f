"""RecordLookup: joining objects from elsewhere in the document onto the records."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import InitVar, dataclass, field
from functools import partial
from itertools import chain, islice

from airbyte_cdk.sources.types import Config

from ..component import Component, PathOption, Surroundings
from ..page.page import RecordChange, RecordStage
from ..paths import Parameters, Path, Segments, follow_each
from ..paths.path import EVERY_CHILD, write_each
from ..values import IMMUTABLE, MAPPINGS, Json, JsonObject, as_items, copier_for, key_text

_CANDIDATES = PathOption("lookup_path", one_place=True, may_miss=True)
_VALUE = PathOption("lookup_value_path", one_place=True, may_miss=True)
_TARGET = PathOption("record_path", one_place=True, may_be_empty=False)
_KEYS = PathOption("lookup_key_paths", one_place=True, is_list=True, may_miss=True)
_REFERENCES = PathOption("reference_path", may_miss=True)
# The text of each part of a key. None stands for a part that no key can have.
_Key = tuple[str | None, ...]


class _Index(dict[_Key, Callable[[], Json] | None]):
    """By key, what makes a copy of the match's value. A match that lacks the value is no match."""

    def __init__(self, candidates: Json, key_paths: Sequence[Path], value_path: Path) -> None:
        self._key_paths, self._value_path = key_paths, value_path
        # Backwards, so that the first candidate of a key is the one that stays.
        places, values = [*EVERY_CHILD.keys(candidates)], EVERY_CHILD.values([candidates])[::-1]
        keys = self._keys_in(values) if key_paths else zip(map(key_text, places[::-1]))
        self._candidates = dict(zip(keys, values, strict=True))
        if value_path.direct_keys is not None:
            # It is quicker to see that all the values are flat objects than to look at each one.
            found = follow_each(list(self._candidates.values()), value_path.direct_keys)
            fields = chain.from_iterable(map(dict.values, found))
            if {dict}.issuperset(map(type, found)) and IMMUTABLE.issuperset(map(type, fields)):
                pairs = zip(self._candidates, found, strict=True)
                self.update({key: each.copy for key, each in pairs if None not in key})

    def __missing__(self, key: _Key) -> Callable[[], Json] | None:
        if (candidate := self._candidates.get(key)) is None or None in key:
            return None
        value = self._value_path.first(candidate)
        is_found = value is not None or self._value_path.find([candidate])
        return self.setdefault(key, copier_for(value) if is_found else None)

    def write_matches(self, references: Path, target: Path, records: list[JsonObject]) -> None:
        if references.wildcards:
            found = [[r for e in references.find([each]) for r in as_items(e)] for each in records]
        else:
            found = references.first_of_each(records)
        write_each(records, target, self._matches(found, in_place=False))

    def replace_references(self, references: Path, records: list[JsonObject]) -> None:
        # With an empty path, each record is its own reference, and stays an object.
        slots = references.holders_and_keys(records) if references else [([r], 0) for r in records]
        matches = self._matches([holder[key] for holder, key in slots], in_place=True)
        for (holder, key), match in zip(slots, matches, strict=True):
            holder[key] = match

    def _matches(self, found: list[Json], in_place: bool) -> list[Json]:
        """For each reference its match, and for each list of references the list of matches."""
        kinds = set(map(type, found))
        flat = [one for each in found for one in as_items(each)] if list in kinds else found
        if kinds == {dict} and self._key_paths:
            keys = self._keys_in(flat)
        else:
            # An object is read as a candidate is. Any other value is its own key.
            read = self._keys_in([each for each in flat if isinstance(each, MAPPINGS)])
            keys = (next(read, ()) if isinstance(r, MAPPINGS) else (key_text(r),) for r in flat)
        copiers = map(self.__getitem__, keys)
        if in_place:
            matches = list(map(_in_place_of, flat, copiers))
        else:
            matches = [copy and copy() for copy in copiers]
        rest = iter(matches)
        nested = (list(islice(rest, len(e))) if isinstance(e, list) else next(rest) for e in found)
        return list(nested) if list in kinds else matches

    def _keys_in(self, values: list[Json]) -> Iterator[_Key]:
        parts = [path.first_of_each(values) for path in self._key_paths]
        try:
            list(map("".join, parts))  # Raises unless every part is text already.
        except TypeError:
            parts = [list(map(key_text, each)) for each in parts]
        return zip(*parts, strict=True)


def _in_place_of(reference: Json, copy_match: Callable[[], Json] | None) -> Json:
    if copy_match is None:
        return reference
    if isinstance(match := copy_match(), MAPPINGS) and type(reference) is dict:
        reference.update(match)
        return reference
    return match


@dataclass(kw_only=True)
class RecordLookup(Component):
    """For an API that side-loads what its records refer to, as JSON:API does in `included`.

    It puts each reference's match in its place, or at `record_path`. See `docs/reference.md`.
    """

    PATHS = (_CANDIDATES, _VALUE, _TARGET, _KEYS, _REFERENCES)

    lookup_path: Segments
    reference_path: Segments
    lookup_key_paths: Sequence[Segments] | None = None
    lookup_value_path: Segments = ()
    record_path: Segments | None = None
    config: Config = field(default_factory=dict)
    parameters: InitVar[Parameters] = None

    def __str__(self) -> str:
        return f"look up {_REFERENCES.as_written(self)} in {_CANDIDATES.as_written(self)}"

    def candidates_path(self) -> Path:
        return _CANDIDATES.as_written(self)

    def stage(self, around: Surroundings) -> RecordStage:
        where, value_path = around.path(self, _CANDIDATES), around.path(self, _VALUE)
        key_paths, references = around.paths(self, _KEYS), around.path(self, _REFERENCES)
        target = None if self.record_path is None else around.path(self, _TARGET)

        def join(document: Json) -> RecordChange:
            candidates = where.first(document)
            if where.under_xml and key_paths and isinstance(candidates, MAPPINGS):
                candidates = [candidates]  # An only child.
            index = _Index(candidates, key_paths, value_path)
            if target is None:
                return partial(index.replace_references, references)
            return partial(index.write_matches, references, target)

        return join
