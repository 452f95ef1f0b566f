"""What all other packages use: errors, wording, copying, and the CDK's private names."""

from .contexts import iterate_with
from .copying import IMMUTABLE, copier_for, copy_json, with_numbers_changed
from .decoder_kinds import is_xml, unwrapped
from .errors import DefinitionError, ExtractionError, Place, Problem, refuse
from .options import MAX_NESTING, TOO_DEEP, as_member, is_overridden
from .ownership import BORROWED, OWNED, Ownership
from .values import MAPPINGS, SEQUENCES, Json, JsonObject
from .wording import (
    TEXT_HINT,
    about,
    as_name,
    closest,
    counted,
    free_name,
    kind_of,
    looks_like_json,
    numbered,
    quote,
    shortened,
    spell,
)
