"""Wrapping our parts of a definition, so that the CDK's own models take them and keep them."""

from collections.abc import Mapping

from ..runtime.building.definitions import (
    CARRIER,
    PARAMETERS,
    carrier,
    class_name_of,
    extractor_types,
    rewritten,
    takes_extractor,
    type_of,
)
from ..runtime.values import MAPPINGS, Json

SHARING_MARK = "airbyte_cdk_ext.share_responses"
ALL_IGNORED_MARK = "airbyte_cdk_ext.fail_if_all_ignored"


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
