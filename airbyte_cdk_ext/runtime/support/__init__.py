"""What all the rest uses: errors, wording, copying, and the way to the private names of the CDK."""

from .contexts import iterate_with
from .copying import IMMUTABLE, copier_for, copy_json, with_numbers_changed
from .errors import DefinitionError, ExtractionError, Place, Problem, refuse
from .options import MAX_NESTING, TOO_DEEP, as_member, is_overridden
from .values import MAPPINGS, SEQUENCES, Json, JsonObject
from .wording import (
    TEXT_HINT,
    about,
    as_name,
    closest,
    counted,
    kind_of,
    looks_like_json,
    quote,
    shortened,
    spell,
)
