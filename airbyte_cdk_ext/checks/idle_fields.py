"""Fields that a sync would ignore without any message."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from operator import attrgetter

from ..cdk.finding import components_in, has_field
from ..cdk.versions import STREAMING_DECODERS
from ..manifest.schema import our_definitions, our_schema
from ..manifest.schema_errors import unknown_field
from ..runtime.building.definitions import PARAMETERS, Node, class_name_of, extractor_types, type_of
from ..runtime.messages import Place, Problem, closest
from ..runtime.values import Json
from .slots import mapping_at

_NEIGHBOURS = frozenset(
    {
        "AsyncRetriever",
        "CursorPagination",
        "DeclarativeStream",
        "DefaultPaginator",
        "FileUploader",
        "HttpRequester",
        "OffsetIncrement",
        "PageIncrement",
        "RecordFilter",
        "RecordSelector",
        "SimpleRetriever",
    }
)
_STRAY_DECODER = Problem(
    "decoder has no effect on an extractor.",
    "Set it on the retriever.",
    at=("decoder",),
    is_warning=True,
    is_about_name=True,
)
_NEEDS = {
    "allow_repeated_keys": "collect_key_path",
    "fetched_items": "truncated_list_retriever",
    "max_concurrent_fetches": "truncated_list_retriever",
}
# All that an expander with an empty path reads.
_READ_WITHOUT_A_PATH = ("type", PARAMETERS, "expand_records_from_field", "record_expander")


def unknown_fields(root: Node) -> Iterator[Problem]:
    for node in filter(attrgetter("has_our_type"), root.walk()):
        known = our_definitions()[str(node.type_name)]["properties"]
        for name in _typed_fields(node.definition):
            if name not in known:
                yield _unknown_field(node, name, known).under(*node.place)


def _unknown_field(node: Node, name: Json, known: Iterable[str]) -> Problem:
    if name == "decoder":
        return _STRAY_DECODER  # Old manifests carry one, and stock ignores it.
    problem = unknown_field(node.type_name, name, known)
    if name in _owners():
        return replace(problem, remedy=_belongs(name), field_meant=None)
    return problem


def misplaced_fields(manifest: Mapping[str, Json]) -> Iterator[Problem]:
    """Our fields on one of the CDK's components. The usual cause is wrong indentation."""
    for place, holder in components_in(manifest):
        name = type_of(holder) or ""
        if name in _NEIGHBOURS or (name.endswith("Decoder") and not class_name_of(holder)):
            for field in holder:
                if name not in _owners().get(field, [name]) and not has_field(holder, field):
                    cause = f"{field} has no effect on a {name}."
                    remedy = f"{_belongs(field)} Check its indentation."
                    yield Problem(cause, remedy, (*place, field), True, is_about_name=True)
        yield from (problem.under(*place) for problem in _idle_sharing(holder))


def _idle_sharing(holder: Mapping[str, Json]) -> Iterator[Problem]:
    requester, option = mapping_at(holder, ("requester",)), "share_responses"
    if type_of(holder) == "HttpRequester":
        for name in _typed_fields(holder):
            if name != option and closest(name, [option], cutoff=0.85):
                yield replace(unknown_field("HttpRequester", name, [option]), is_warning=True)
    elif type_of(holder) == "AsyncRetriever":
        for field in holder:
            if str(field).endswith("requester") and mapping_at(holder, (field,)).get(option):
                yield _no_sharing(
                    (field, option), "in an AsyncRetriever, since each stream needs its own job"
                )
    elif type_of(holder) == "SimpleRetriever" and requester.get(option):
        decoder, at = type_of(mapping_at(holder, ("decoder",))), ("requester", option)
        if type_of(requester) == "CustomRequester":
            yield _no_sharing(at, "on a CustomRequester")
        elif decoder in STREAMING_DECODERS:
            yield _no_sharing(at, f"under {decoder}, which streams")


def _no_sharing(at: Place, where: str) -> Problem:
    cause = f"share_responses has no effect {where}."
    return Problem(cause, "Remove it.", at, is_warning=True, is_about_name=True)


def options_that_need_another(root: Node, decoder: str | None) -> Iterator[Problem]:
    for node in filter(attrgetter("has_our_type"), root.walk()):
        known = our_definitions()[str(node.type_name)]["properties"]
        for name in _typed_fields(node.definition):
            if name not in known or node.definition[name] in (None, known[name].get("default")):
                continue
            at = (*node.place, name)
            if name in _NEEDS and node.definition.get(_NEEDS[name]) is None:
                yield Problem(
                    f"{name} has no effect without {_NEEDS[name]}.",
                    f"Add {_NEEDS[name]}, or remove {name}.",
                    at,
                    True,
                )
            if name == "on_reported_errors" and decoder in (*STREAMING_DECODERS, "ZipfileDecoder"):
                yield Problem(f"{name} has no effect under {decoder}.", "Remove it.", at, True)


def options_without_a_path(root: Node) -> Iterator[Problem]:
    for node in root.walk():
        if (
            node.type_name != "RecordExpander"
            or node.definition.get("expand_records_from_field") != []
        ):
            continue
        known = our_definitions()["RecordExpander"]["properties"]
        idle = [
            name
            for name in _typed_fields(node.definition)
            if name in known
            and name not in _READ_WITHOUT_A_PATH
            and node.definition[name] not in (known[name].get("default"), [])
        ]
        if idle:
            cause = (
                "With an empty expand_records_from_field the parent passes through untouched, so "
                f"{' and '.join(idle)} {'has' if len(idle) == 1 else 'have'} no effect."
            )
            remedy = (
                "Name the list here, and end field_path at the object that holds it. If the body "
                "is itself a list of bare values, use a TableExtractor with one column_name. To "
                "copy a value within a record, use field_moves."
            )
            yield Problem(cause, remedy, (*node.place, "expand_records_from_field"), True)


def _typed_fields(definition: Mapping[str, Json]) -> list[Json]:
    parameters = definition.get(PARAMETERS)
    return [n for n in definition if not isinstance(parameters, Mapping) or n not in parameters]


@cache
def _owners() -> dict[str, list[str]]:
    owners = defaultdict(list)
    for owner, definition in (our_definitions() | our_schema()["additions"]).items():
        for name in definition.get("properties", {}).keys() - {"type", PARAMETERS}:
            owners[name].append(owner)
    return dict(owners)


def _belongs(name: str) -> str:
    owners = _owners()[name]
    is_on_all = set(owners) >= set(extractor_types())
    return f"It belongs on {'an extractor' if is_on_all else 'a ' + ' or a '.join(owners)}."
