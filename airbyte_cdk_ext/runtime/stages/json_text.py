"""`json_text_paths`: strings in a document that hold JSON, read before anything else is."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..component import PathOption, Warnings
from ..decoding.faults import BodyReport
from ..decoding.json_body import strict_json
from ..paths import Path
from ..support import Json

JSON_TEXT_PATHS = PathOption("json_text_paths", is_list=True, may_miss=True)


@dataclass(frozen=True)
class JsonText:
    paths: Sequence[Path]
    warnings: Warnings

    def __call__(self, documents: list[Json], body: BodyReport) -> None:
        parse = strict_json
        for path in self.paths:
            # An empty path is the document itself.
            slots = (
                path.slots(documents) if path else [(documents, n) for n in range(len(documents))]
            )
            for holder, key in slots:
                if type(text := holder[key]) is str:
                    try:
                        holder[key] = parse(text) if text else None
                    except (ValueError, RecursionError):
                        self._warn_of(path)

    def _warn_of(self, path: Path) -> None:
        self.warnings.once(
            ("not JSON text", path),
            f"json_text_paths {path} found a string that is not JSON, and left it as it is. "
            "Check the path, if the API always sends JSON there.",
        )
