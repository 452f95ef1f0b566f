"""`try`: one stream's decoder and extractor, on a saved response."""

import logging

from airbyte_cdk.sources.types import Config

from ..cdk import versions
from ..cdk.factory import ModelToComponentFactory
from ..cdk.offline import decoder_definition
from ..cdk.secrets import hide_secrets_of
from ..checks.findings import Unresolvable
from ..checks.manifest import check_part
from ..checks.resolving import resolved
from ..checks.slots import mapping_at, slot_at
from ..checks.streams import extractor_places
from ..manifest import files
from ..manifest.bare import as_manifest, is_bare_extractor
from ..manifest.loading import ManifestFile, load_manifest
from ..manifest.schema_errors import did_you_mean
from ..runtime.building.builder import Builder
from ..runtime.building.definitions import PARAMETERS, Node, in_carrier, is_carrier, type_of
from ..runtime.extractors.base import traits_of
from ..runtime.messages import DefinitionError, Place, quote
from ..runtime.values import JsonObject
from .custom_code import load_components
from .stream_steps import StreamSteps
from .terminal import say
from .try_run import TryRun


def run(
    manifest: str,
    response: str,
    stream: str | None,
    config: str | None,
    components_path: str | None,
    decoder: str | None,
    steps: bool,
    schema: bool,
) -> int:
    # The CDK logs to standard output, which is for records.
    logging.getLogger().handlers = [logging.NullHandler()]
    try:
        given = load_manifest(manifest)
        file = _as_manifest(given, decoder)
        values = None if config is None else files.read_config(config)
        hide_secrets_of(file.manifest, values)
        load_components(components_path)
        return _try(file, response, stream, values, steps, schema, is_bare_extractor(given))
    except BrokenPipeError:
        raise
    except files.FileError as error:
        say(error.as_finding())
    except Unresolvable as error:
        say(error)
    except Exception as error:
        text = getattr(error, "message", None) or f"{type(error).__name__}: {error}"
        # After a template's undeclared name, the CDK prints the config and the record.
        say(f"error: {text.partition(' Context: {')[0]}")
    return 1


def _as_manifest(file: ManifestFile, decoder: str | None) -> ManifestFile:
    if decoder and not is_bare_extractor(file):
        raise files.FileError(file.path, "--decoder is for a bare extractor; a stream has its own.")
    return as_manifest(file, decoder_definition({"type": decoder}) if decoder else None)


def _try(
    file: ManifestFile,
    response: str,
    stream: str | None,
    config: Config | None,
    steps: bool,
    schema: bool,
    is_bare: bool,
) -> int:
    manifest = resolved(file)
    place = _choose(extractor_places(manifest), stream, file)
    findings = check_part(file, manifest, place, config)
    for finding in findings:
        say(finding)
    has_errors = any(not finding.is_warning for finding in findings)
    factory = ModelToComponentFactory(**versions.UNTRUSTED)
    node = _node_at(place, manifest, file)
    others = _lists_read_beside(place, manifest, file)
    try:
        run = TryRun(factory, node, slot_at(place, manifest), config or {}, is_bare, others)
    except DefinitionError:
        if has_errors:
            return 1
        raise
    its_stream = mapping_at(manifest, place[: place.index("retriever")])
    # A transformation may be what writes the key.
    key = its_stream.get("primary_key") if steps or not its_stream.get("transformations") else None
    would_fail = run.run(
        response, StreamSteps(factory, its_stream, config or {}) if steps else None, key, schema
    )
    return int(has_errors or would_fail)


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
    cause = f"The manifest has no stream {quote(stream)}. {did_you_mean(stream, places)}"
    raise files.FileError(file.path, cause)


def _lists_read_beside(
    place: Place, manifest: JsonObject, file: ManifestFile
) -> set[tuple[str, ...]]:
    """The keys that lead to the records of the streams that read the same URL."""

    def url_at(place: Place) -> list[object]:
        requester = mapping_at(manifest, (*place[:-2], "requester"))
        return [str(requester.get(name)).partition("?")[0] for name in ("url", "url_base", "path")]

    places = (each for each in extractor_places(manifest).values() if url_at(each) == url_at(place))
    built = (Builder({}).attempt(_node_at(each, manifest, file)) for each in places)
    return {way for each in filter(None, built) for way in traits_of(each).record_ways}


def _node_at(place: Place, manifest: JsonObject, file: ManifestFile) -> Node:
    definition = mapping_at(manifest, place)
    if not definition and place[-1] == "download_extractor":
        definition = {"type": "DpathExtractor", "field_path": []}
    if not definition:
        raise files.FileError(file.path, f"There is no extractor at {'.'.join(map(str, place))}.")
    if is_carrier(definition) and (
        inner := in_carrier(definition.get("definition"), definition.get(PARAMETERS))
    ):
        return inner
    return Node(place, definition, type_of(definition, "DpathExtractor"))
