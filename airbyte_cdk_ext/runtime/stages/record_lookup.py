"""One join between a page's records and data that lies elsewhere in the same document."""

from collections.abc import Callable, Sequence
from dataclasses import InitVar, dataclass, field
from functools import partial

from airbyte_cdk.sources.declarative.decoders import XmlDecoder
from airbyte_cdk.sources.types import Config

from ..component import Component, PathOption, Planning, Segments
from ..paths import Parameters, Path, writer_for
from ..support import MAPPINGS, Json, JsonObject
from . import RecordChange, RecordStage
from .candidate_index import CandidateIndex

_CANDIDATES = PathOption("lookup_path", one_place=True, may_miss=True)
_VALUE = PathOption("lookup_value_path", one_place=True, may_miss=True)
_TARGET = PathOption("record_path", one_place=True, may_be_empty=False)
_KEYS = PathOption("lookup_key_paths", one_place=True, is_list=True, may_miss=True)
_REFERENCES = PathOption("reference_path", may_miss=True)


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
        return self.stage(Planning(XmlDecoder({}) if under_xml else None))(document)

    def candidates_path(self) -> Path:
        return _CANDIDATES.as_written(self)

    def stage(self, planning: Planning) -> RecordStage:
        where, value_path = planning.path(self, _CANDIDATES), planning.path(self, _VALUE)
        key_paths, references = planning.paths(self, _KEYS), planning.path(self, _REFERENCES)
        target = None if self.record_path is None else planning.path(self, _TARGET)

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
