"""The kinds of value that a document holds."""

from collections.abc import Mapping
from typing import Any

# A decoded value, or a part of a definition as it was typed.
Json = Any
JsonObject = dict[str, Json]

SEQUENCES = (list, tuple)
# dict first: asking the Mapping ABC costs several times more.
MAPPINGS = (dict, Mapping)
