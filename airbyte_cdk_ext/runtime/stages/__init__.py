"""The stages that every extractor offers: JSON text before its work, lookups and moves after."""

from collections.abc import Callable

from ..support import Json, JsonObject

# Changes records in place.
RecordChange = Callable[[list[JsonObject]], None]
# Takes a document, and gives the change to make in the records that come from it.
RecordStage = Callable[[Json], RecordChange]
