"""The changes that a bundle makes to a manifest, each at a place in its resolved form."""

from typing import NamedTuple

from ..runtime.support import JsonObject, Place

# Stands where the CDK would try to build a parameter, as it does on any custom component.
MASK = "unused"


class Wrap(NamedTuple):
    """Puts the value at `place` in an envelope, or refreshes the envelope that is there."""

    place: Place
    class_name: str
    options: JsonObject
    masks: tuple[str, ...] = ()


class SetFields(NamedTuple):
    """Adds or replaces fields of the component at `place`."""

    place: Place
    fields: JsonObject


class InsertSegments(NamedTuple):
    """Sends the `field_path` of a components_mapping into the envelope, after this segment."""

    place: Place


Change = Wrap | SetFields | InsertSegments
