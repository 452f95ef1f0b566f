"""Finding a stream's extractor in a resolved manifest, without building the stream."""

from collections.abc import Iterator, Mapping

from ..runtime.building.definitions import entries_of, type_of
from ..runtime.messages import Place
from ..runtime.values import Json
from .slots import mapping_at


def extractor_places(manifest: Mapping[str, Json]) -> dict[str, Place]:
    """By stream name. A dynamic stream goes by its template, since its names need a request."""
    places: dict[str, Place] = {}
    for name, stream in [*_static_streams(manifest, ()), *_templates(manifest)]:
        if type_of(mapping_at(manifest, stream)) == "StateDelegatingStream":
            stream = (*stream, "full_refresh_stream")
        retriever = (*stream, "retriever")
        is_async = type_of(mapping_at(manifest, retriever)) == "AsyncRetriever"
        slot = ("download_extractor",) if is_async else ("record_selector", "extractor")
        places.setdefault(name, (*retriever, *slot))
    return places


def _static_streams(holder: Mapping[str, Json], at: Place) -> Iterator[tuple[str, Place]]:
    for index, stream in entries_of(holder.get("streams")):
        place = (*at, "streams", *index)
        if type_of(stream) == "ConditionalStreams":
            yield from _static_streams(stream, place)
        else:
            yield str(stream.get("name") or ".".join(map(str, place))), place


def _templates(manifest: Mapping[str, Json]) -> Iterator[tuple[str, Place]]:
    for index, dynamic in entries_of(manifest.get("dynamic_streams")):
        place = ("dynamic_streams", *index)
        name = dynamic.get("name") or mapping_at(dynamic, ("stream_template",)).get("name")
        yield str(name or ".".join(map(str, place))), (*place, "stream_template")
