"""RecordLookup: joining objects from elsewhere in the document onto the records."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import InitVar, dataclass, field
from functools import partial
from operator import itemgetter

from airbyte_cdk.sources.declarative.decoders import XmlDecoder
from airbyte_cdk.sources.types import Config

from ..component import Component, PathOption, Segments, Surroundings
from ..paths import Parameters, Path, writer_for
from ..support import MAPPINGS, SEQUENCES, Json, JsonObject, as_name, copier_for
from . import RecordChange, RecordStage

_CANDIDATES = PathOption("lookup_path", one_place=True, may_miss=True)
_VALUE = PathOption("lookup_value_path", one_place=True, may_miss=True)
_TARGET = PathOption("record_path", one_place=True, may_be_empty=False)
_KEYS = PathOption("lookup_key_paths", one_place=True, is_list=True, may_miss=True)
_REFERENCES = PathOption("reference_path", may_miss=True)


class CandidateIndex:
    def __init__(self, candidates: Json, key_paths: Sequence[Path], value_path: Path) -> None:
        self._key_of, self._value_path = _key_reader(key_paths), value_path
        # A scalar can be the whole of a key only when the key has one part.
        self._takes_scalars = len(key_paths) <= 1
        pairs: Iterable[tuple[Json, Json]] = ()
        if isinstance(candidates, MAPPINGS):
            pairs = candidates.items()
        elif isinstance(candidates, list):
            pairs = enumerate(candidates)
        keyed = [(self._key_of(each) if key_paths else key_text(at), each) for at, each in pairs]
        # Backwards, so that the first candidate of a key is the one that stays.
        self._candidates = dict(reversed(keyed))
        self._candidates.pop(None, None)
        # For each key that has been asked for, what makes a copy of its value.
        self._copiers: dict[Json, Callable[[], Json] | None] = {}

    def value_for(self, reference: Json, default: Json) -> Json:
        """A copy of the match's value. A match that lacks the value counts as none."""
        if type(reference) is dict or isinstance(reference, MAPPINGS):
            key = self._key_of(reference)
        else:
            key = key_text(reference) if self._takes_scalars else None
        try:
            copy = self._copiers[key]
        except KeyError:
            copy = self._copiers[key] = self._copier(self._candidates.get(key))
        return copy() if copy else default

    def _copier(self, candidate: Json) -> Callable[[], Json] | None:
        found = self._value_path.find([candidate]) if candidate is not None else ()
        return copier_for(found[0]) if found else None


def key_text(value: Json) -> str | None:
    """None for what cannot be a key: a null, a list or an object."""
    if type(value) is str:
        return value
    if type(value) is int:
        return str(value)
    return None if value is None or isinstance(value, (*MAPPINGS, *SEQUENCES)) else as_name(value)


def _key_reader(key_paths: Sequence[Path]) -> Callable[[Json], Json]:
    if len(key_paths) == 1:
        first = key_paths[0].first
        return lambda holder: key_text(first(holder))

    def read(holder: Json) -> tuple[str | None, ...] | None:
        parts = tuple([key_text(path.first(holder)) for path in key_paths])
        return None if not parts or None in parts else parts

    names = [path.direct_keys[0] for path in key_paths if path.direct_keys and len(path) == 1]
    if not names or len(names) < len(key_paths):
        return read
    get = itemgetter(*names)

    def read_directly(holder: Json) -> Json:
        """The usual case: each part is a string at the top, as with `type` and `id`."""
        try:
            "".join(parts := get(holder))
        except (LookupError, TypeError):
            return read(holder)
        return parts

    return read_directly


@dataclass(kw_only=True)
class RecordLookup(Component):
    """For an API that side-loads what its records refer to, as JSON:API does in `included`.

    It replaces each reference by its match, or writes the match to `record_path`.
    `docs/reference.md` describes the fields.

    >>> owners = RecordLookup(lookup_path=["users"], reference_path=["owner"])
    >>> records = [{"owner": 7}]
    >>> owners.bind({"users": {"7": {"name": "a"}}})(records)
    >>> records
    [{'owner': {'name': 'a'}}]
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

    def bind(self, document: Json, under_xml: bool = False) -> RecordChange:
        """Indexes the document's candidates. What it returns changes records in place."""
        return self.stage(Surroundings(XmlDecoder({}) if under_xml else None))(document)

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
            index = CandidateIndex(candidates, key_paths, value_path)
            if target is None:
                return partial(_replace_references, index, references)
            return partial(_write_matches, index, references, writer_for(target))

        return join


def _write_matches(
    index: CandidateIndex,
    references: Path,
    write: Callable[[Json, Json], None],
    records: list[JsonObject],
) -> None:
    value_for = index.value_for
    for record in records:
        if references.wildcards:
            found = references.find([record])
            several = (each if type(each) is list else [each] for each in found)
            write(record, [value_for(one, None) for each in several for one in each])
        elif type(reference := references.first(record)) is list:
            write(record, [value_for(one, None) for one in reference])
        else:
            write(record, value_for(reference, None))


def _replace_references(index: CandidateIndex, references: Path, records: list[JsonObject]) -> None:
    if not references:
        # The record is its own reference, and stays an object whatever it matches.
        for record in records:
            if isinstance(value := index.value_for(record, None), MAPPINGS):
                record.update(value)
        return
    for holder, key in references.holders_and_keys(records):
        reference = holder[key]
        if type(reference) is list:
            holder[key] = [_in_place_of(one, index.value_for(one, one)) for one in reference]
        else:
            holder[key] = _in_place_of(reference, index.value_for(reference, reference))


def _in_place_of(reference: Json, value: Json) -> Json:
    if type(reference) is dict and type(value) is dict:
        reference.update(value)
        return reference
    return value
