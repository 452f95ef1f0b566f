"""The changes that a bundle makes to a manifest, each at a place in its resolved form."""

from typing import NamedTuple

from ..runtime.messages import Place
from ..runtime.values import JsonObject

# On a custom component, the CDK tries to build each parameter that has a `type`. A field with this
# value hides such a parameter.
MASK = "unused"


class Wrap(NamedTuple):
    """Puts the value at `place` in a carrier, or refreshes the carrier that is there."""

    place: Place
    class_name: str
    options: JsonObject
    masks: tuple[str, ...] = ()


class SetFields(NamedTuple):
    """Adds or replaces fields of the component at `place`."""

    place: Place
    fields: JsonObject


class InsertSegments(NamedTuple):
    """Lengthens the `field_path` of a components_mapping after this segment, so that it leads into
    the carrier.
    """

    place: Place


Change = Wrap | SetFields | InsertSegments
