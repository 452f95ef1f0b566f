"""What every extractor offers, before and after its own work."""

from collections.abc import Callable

from ..support import Json, JsonObject

# Changes records in place.
RecordChange = Callable[[list[JsonObject]], None]
# Takes a document, and gives the change to make in the records that come from it.
RecordStage = Callable[[Json], RecordChange]
