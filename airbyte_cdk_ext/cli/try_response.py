"""`try`: one stream's decoder and extractor, on a saved response."""

import logging
from collections.abc import Iterator
from typing import Any

from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.cdk import offline, selector, versions
from airbyte_cdk_ext.cdk.factory import ModelToComponentFactory
from airbyte_cdk_ext.checks.findings import Unresolvable
from airbyte_cdk_ext.checks.manifest import check_part
from airbyte_cdk_ext.checks.resolving import resolved
from airbyte_cdk_ext.checks.slots import Slot, mapping_at, slot_at
from airbyte_cdk_ext.checks.streams import extractor_places
from airbyte_cdk_ext.cli import records as output
from airbyte_cdk_ext.cli import saved_response, trace
from airbyte_cdk_ext.cli.custom_code import load_components
from airbyte_cdk_ext.cli.terminal import say
from airbyte_cdk_ext.manifest import files
from airbyte_cdk_ext.manifest.loading import ManifestFile, load_manifest
from airbyte_cdk_ext.manifest.schema_errors import suggest
from airbyte_cdk_ext.runtime.build import Builder, StandIn
from airbyte_cdk_ext.runtime.definitions import PARAMETERS, Node, type_of
from airbyte_cdk_ext.runtime.errors import DefinitionError, Place, Warnings, counted, quote
from airbyte_cdk_ext.runtime.extractors.base import BaseExtractor, counting, reader_of
from airbyte_cdk_ext.runtime.page import PageCounts, counts_on
from airbyte_cdk_ext.runtime.wrapping import ENVELOPE, in_envelope


def run(
    manifest: str,
    response: str,
    stream: str | None,
    config: str | None,
    components_path: str | None,
) -> int:
    # The CDK logs to standard output, which is for records.
    logging.getLogger().handlers = [logging.NullHandler()]
    try:
        file = load_manifest(manifest)
        load_components(components_path)
        return _try(file, response, stream, None if config is None else files.read_config(config))
    except BrokenPipeError:
        raise
    except files.FileError as error:
        say(error.as_finding())
    except Unresolvable as error:
        say(error)
    except Exception as error:
        say(f"error: {getattr(error, 'message', None) or f'{type(error).__name__}: {error}'}")
    return 1


def _try(file: ManifestFile, response: str, stream: str | None, config: Config | None) -> int:
    manifest = resolved(file)
    place = _choose(extractor_places(manifest), stream, file)
    findings = check_part(file, manifest, place, config)
    for finding in findings:
        say(finding)
    has_errors = any(not finding.is_warning for finding in findings)
    try:
        trial = _Trial(_node_at(place, manifest, file), slot_at(place, manifest), config or {})
    except DefinitionError:
        if has_errors:
            return 1
        raise
    trial.run(response)
    return int(has_errors)


def _choose(places: dict[str, Place], stream: str | None, file: ManifestFile) -> Place:
    if stream is None and len(places) == 1:
        return next(iter(places.values()))
    if stream is not None and stream in places:
        return places[stream]
    if not places:
        raise files.FileError(file.path, "The manifest has no streams.")
    if stream is None:
        cause = f"The manifest has {len(places)} streams. Choose one with --stream: "
        raise files.FileError(file.path, cause + ", ".join(places) + ".")
    cause = f"The manifest has no stream {quote(stream)}. {suggest(stream, places)}"
    raise files.FileError(file.path, cause)


def _node_at(place: Place, manifest: dict[str, Any], file: ManifestFile) -> Node:
    definition = mapping_at(manifest, place)
    if not definition and place[-1] == "download_extractor":
        definition = {"type": "DpathExtractor", "field_path": []}
    if not definition:
        raise files.FileError(file.path, f"There is no extractor at {'.'.join(map(str, place))}.")
    if definition.get("class_name") == ENVELOPE and (
        inner := in_envelope(definition.get("definition"), definition.get(PARAMETERS))
    ):
        return inner
    return Node(place, definition, type_of(definition, "DpathExtractor"))


class _KeptWarnings(Warnings):
    def __init__(self) -> None:
        super().__init__()
        self.kept: list[str] = []

    def emit(self, message: str) -> None:
        self.kept.append(message)


class _Trial:
    def __init__(self, node: Node, slot: Slot, config: Config) -> None:
        self._slot, self._config = slot, config
        self._factory = ModelToComponentFactory(**versions.UNTRUSTED)
        self._decoder = offline.build_decoder(self._factory, slot.decoder, config)
        self._warnings, self._fetcher = _KeptWarnings(), StandIn()
        builder = Builder(config, self._decoder, self._warnings, build_other=self._build_other)
        is_cdks = not node.is_ours and node.type_name == "ResponseToFileExtractor"
        self._extractor = self._build_other(node.definition) if is_cdks else builder.build(node)
        self._warnings.kept.clear()  # Those of building were shown with their places.

    def run(self, path: str) -> None:
        body = saved_response.read_body(path, self._slot.decoder)
        documents = saved_response.first_documents(path, body, self._decoder)
        response, seen = offline.response_of(body), PageCounts()
        found = list(counting(self._extractor.extract_records(response), seen))
        records = [record for record in found if record is not None]
        output.show(records)
        counts = (isinstance(self._extractor, BaseExtractor) and counts_on(response)) or seen
        for line in trace.describe(self._extractor, counts, documents, suggests=not records):
            say(line)
        count = trace.page_count(counts, self._slot.paging(self._config), len(records))
        say(f"{counted(len(records), 'record')}. {count}")
        if not body.strip():
            say(f"warning: There is nothing in {files.name_of(path)}. Did the request succeed?")
        for warning in [*self._warnings.kept, *self._notes_on(found)]:
            say(f"warning: {warning}")

    def _build_other(self, definition: Any) -> Any:
        if definition["type"].endswith("Retriever"):
            return self._fetcher
        return self._factory._build_within_ours(self._config, self._decoder, definition)

    def _notes_on(self, found: list[Any]) -> Iterator[str]:
        source = reader_of(self._extractor).extractor_traits().label
        if any(record is None for record in found):
            yield selector.null_dropped(source)
        for record in found:
            if not selector.makes_an_object(record):
                yield f"A sync would fail here. {selector.not_an_object(source, record)}"
                break
        if lists := self._fetcher.fetches_asked_for:
            yield f"A sync would fetch {counted(lists, 'truncated list')}, as this does not."
