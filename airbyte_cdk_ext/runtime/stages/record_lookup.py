"""One join between a page's records and data that lies elsewhere in the same document."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from functools import partial
from typing import Any

from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import paths
from airbyte_cdk_ext.runtime.context import Component
from airbyte_cdk_ext.runtime.errors import Problem, refuse
from airbyte_cdk_ext.runtime.paths import Path
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS
from airbyte_cdk_ext.runtime.stages.candidate_index import CandidateIndex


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

    lookup_path: Sequence[paths.Segment]
    reference_path: Sequence[paths.Segment]
    lookup_key_paths: Sequence[Sequence[paths.Segment]] | None = None
    lookup_value_path: Sequence[paths.Segment] = ()
    record_path: Sequence[paths.Segment] | None = None
    config: Config = field(default_factory=dict)
    parameters: InitVar[Mapping[str, Any] | None] = None

    def __post_init__(self, parameters: Mapping[str, Any] | None) -> None:
        self._paths = {
            name: paths.as_templates(getattr(self, name), parameters, name)
            for name in ("lookup_path", "reference_path", "lookup_value_path", "record_path")
        }
        several = self.lookup_key_paths or ()
        self._key_paths = paths.each_as_templates(several, parameters, "lookup_key_paths")
        refuse(self._definition_problems())

    def _definition_problems(self) -> Iterator[Problem]:
        for name in ("lookup_path", "lookup_value_path"):
            yield from paths.one_place_problems(self._as_written(name), name)
        if self.record_path is not None:
            target = self._as_written("record_path")
            yield from paths.one_place_problems(target, "record_path", may_be_empty=False)
        for each in self._key_paths:
            key_path = paths.resolve_or_placeholder(each, self.config)
            yield from paths.one_place_problems(key_path, "lookup_key_paths")

    def _as_written(self, name: str) -> Path:
        return paths.resolve_or_placeholder(self._paths[name], self.config)

    def __str__(self) -> str:
        return f"look up {self._as_written('reference_path')} in {self._as_written('lookup_path')}"

    def candidates_path(self) -> Path:
        return paths.resolve(self._paths["lookup_path"], self.config, one_place=True)

    def bind(
        self, document: Any, under_xml: bool = False
    ) -> Callable[[list[dict[str, Any]]], None]:
        """Indexes the document's candidates. What it returns changes records in place."""
        key_paths = [self._resolve("lookup_key_paths", each) for each in self._key_paths]
        candidates = self._resolve("lookup_path").first(document)
        # XML has no lists: an only candidate decodes as an object.
        if under_xml and key_paths and isinstance(candidates, MAPPINGS):
            candidates = [candidates]
        index = CandidateIndex(candidates, key_paths, self._resolve("lookup_value_path"))
        references = paths.resolve(self._paths["reference_path"], self.config)
        references = self.stream_context.watched("reference_path", references)
        if self.record_path is None:
            return partial(_replace_references, index, references)
        target = paths.resolve(self._paths["record_path"], self.config, one_place=True)
        return partial(_write_matches, index, references, paths.writer_for(target))

    def _resolve(self, name: str, segments: Any = None) -> Path:
        written = self._paths[name] if segments is None else segments
        return self.stream_context.watched(
            name, paths.resolve(written, self.config, one_place=True)
        )


def _write_matches(
    index: CandidateIndex,
    references: Path,
    write: Callable[[Any, Any], None],
    records: list[dict[str, Any]],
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


def _replace_references(
    index: CandidateIndex, references: Path, records: list[dict[str, Any]]
) -> None:
    if not references:
        # The record is its own reference, and stays an object whatever it matches.
        for record in records:
            if isinstance(value := index.value_for(record, None), MAPPINGS):
                record.update(value)
        return
    for holder, key in references.slots(records):
        reference = holder[key]
        if type(reference) is list:
            holder[key] = [_in_place_of(one, index.value_for(one, one)) for one in reference]
        else:
            holder[key] = _in_place_of(reference, index.value_for(reference, reference))


def _in_place_of(reference: Any, value: Any) -> Any:
    if type(reference) is dict and type(value) is dict:
        reference.update(value)
        return reference
    return value
