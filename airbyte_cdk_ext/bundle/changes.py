"""The changes that a bundle makes to a manifest, each at a place in its resolved form."""

from typing import Any, NamedTuple

from airbyte_cdk_ext.runtime.errors import Place

# Stands where the CDK would try to build a parameter, as it does on any custom component.
MASK = "unused"


class Wrap(NamedTuple):
    """Puts the value at `place` in an envelope, or refreshes the envelope that is there."""

    place: Place
    class_name: str
    options: dict[str, Any]
    masks: tuple[str, ...] = ()


class SetFields(NamedTuple):
    """Adds or replaces fields of the component at `place`."""

    place: Place
    fields: dict[str, Any]


class InsertSegments(NamedTuple):
    """Sends the `field_path` of a components_mapping into the envelope, after this segment."""

    place: Place


Change = Wrap | SetFields | InsertSegments
