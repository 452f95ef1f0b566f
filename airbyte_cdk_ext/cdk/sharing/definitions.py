"""What sharing needs to know of the CDK's models of a stream."""

import re
from typing import Any

from ...runtime.values import Json
from ..wrapping import SHARING_MARK


def has_sharing_mark(requester: Any) -> bool:
    return SHARING_MARK in (getattr(requester, "parameters", None) or ())


def identity_of(*definitions: Any) -> str:
    """Text that is equal for two definitions only when they do the same.

    `$parameters` reach every component of a stream, and often differ between streams. They count
    only where a template or a custom class may read them.
    """
    plain = [_as_plain_data(each) for each in definitions]
    text = repr(_without_parameters(plain))
    return repr(plain) if re.search(r"\b(parameters|class_name)\b", text) else text


def _as_plain_data(definition: Any) -> Json:
    return definition.dict() if hasattr(definition, "dict") else definition


def _without_parameters(value: Json) -> Json:
    if isinstance(value, list):
        return [_without_parameters(each) for each in value]
    if not isinstance(value, dict):
        return value
    names = (name for name in value if name not in ("parameters", "$parameters"))
    return {name: _without_parameters(value[name]) for name in names}
