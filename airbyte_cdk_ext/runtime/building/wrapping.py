"""Wrapping our extractors in a *carrier*: a custom component that the CDK's models accept.

The CDK parses a whole stream with its own models, which refuse our types and drop our fields. But
they keep every field of a CustomRecordExtractor, so that can carry our definition.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ..support import IMMUTABLE, MAPPINGS, DefinitionError, Json, Problem
from .definitions import PARAMETERS, Node, class_name_of, extractor_types, type_of

CARRIER = "airbyte_cdk_ext.Extractor"
# The keys that lead from a carrier to the extractor that it holds.
INTO_CARRIER = ("definition", "extractor")
# The classes of `carrier.py` that a bundle's components.py offers. Each gets CLASS_PREFIX there.
BUNDLED_CLASSES = (
    "Extractor",
    "NestedComponent",
    "OffsetIncrement",
    "PageIncrement",
    "CursorPagination",
)
SHARING_MARK = "airbyte_cdk_ext.share_responses"
ALL_IGNORED_MARK = "airbyte_cdk_ext.fail_if_all_ignored"
CLASS_PREFIX = "CdkExt"
EXTRACTOR_HOLDERS = frozenset({"RecordSelector", "AsyncRetriever", "FileUploader"})
# These hold plain data, in which anything may look like a component.
DATA_FIELDS = frozenset(
    {
        PARAMETERS,
        "components_mapping",
        "connection_specification",
        "definitions",
        "metadata",
        "request_body",
        "request_body_data",
        "request_body_json",
        "request_headers",
        "schema",
        "schemas",
        "stream_parameters",
    }
)
# Takes a component and the name of one of its fields. Returns a new value for the field, or None to
# look inside the field's value.
Rewrite = Callable[[Mapping[str, Json], str], Json]


def bundled(name: str) -> str:
    """The `class_name` under which a stock source finds this class of a bundle."""
    return f"source_declarative_manifest.components.{CLASS_PREFIX}{name}"


def is_carrier(definition: Mapping[str, Json]) -> bool:
    return class_name_of(definition) in (CARRIER, bundled("Extractor"))


def for_the_cdks_models(definition: Json) -> Json:
    """A copy with each outermost extractor of ours in a carrier, and each requester marked."""
    return _with_mark(rewritten(definition, _wrapped_field))


def _wrapped_field(holder: Mapping[str, Json], field: str) -> Json:
    if class_name_of(holder):
        return holder[field]  # The factory wraps these one by one, as the CDK builds them.
    if takes_extractor(holder, field) and type_of(holder[field]) in extractor_types():
        return carrier(holder[field], CARRIER)
    return for_the_cdks_models(holder[field]) if str(field).endswith("requester") else None


def _with_mark(definition: Json) -> Json:
    """The CDK's model drops a field that it does not know, but keeps parameters."""
    if not isinstance(definition, MAPPINGS) or type_of(definition) != "HttpRequester":
        return definition
    ours = (SHARING_MARK, ALL_IGNORED_MARK)
    marks = {mark: True for mark in ours if definition.get(mark.partition(".")[2]) is True}
    parameters = {**(definition.get(PARAMETERS) or {}), **marks} if marks else None
    return {**definition, PARAMETERS: parameters} if parameters else definition


def rewritten(definition: Json, rewrite: Rewrite) -> Json:
    if isinstance(definition, list):
        return [rewritten(entry, rewrite) for entry in definition]
    if type(definition) in IMMUTABLE or not isinstance(definition, MAPPINGS):
        return definition
    return {
        field: value
        if type(value) in IMMUTABLE or field in DATA_FIELDS
        else rewrite(definition, field) or rewritten(value, rewrite)
        for field, value in definition.items()
    }


def carrier(component: Any, class_name: str, **options: Any) -> dict[str, Any]:
    definition = {**options, "extractor": component}
    return {"type": "CustomRecordExtractor", "class_name": class_name, "definition": definition}


def takes_extractor(holder: Mapping[str, Json], field: Json) -> bool:
    return (
        str(field).endswith("extractor")
        and type_of(holder) in EXTRACTOR_HOLDERS
        and isinstance(holder[field], Mapping)
    )


def in_carrier(definition: Json, parameters: Json) -> Node | None:
    """The extractor in a carrier's `definition`."""
    extractor = definition.get("extractor") if isinstance(definition, Mapping) else None
    if not isinstance(extractor, Mapping):
        return None
    own = extractor.get(PARAMETERS, {})
    if parameters and isinstance(own, Mapping):
        extractor = {**extractor, PARAMETERS: {**parameters, **own}}
    return Node(INTO_CARRIER, extractor, type_of(extractor, "DpathExtractor"))


def open_carrier(definition: Json, parameters: Json, stream: str | None = None) -> Node:
    node = in_carrier(definition, parameters)
    if node is None:
        remedy = "Write definition: {extractor: {type: DpathExtractor, field_path: [data]}}."
        cause = f"{CARRIER} has no extractor in its definition."
        raise DefinitionError(Problem(cause, remedy), stream=stream)
    return replace(node, place=())
