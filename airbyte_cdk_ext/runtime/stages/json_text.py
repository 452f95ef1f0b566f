"""`json_text_paths`: strings in a document that hold JSON, read before anything else is."""

from collections.abc import Iterable, Sequence
from typing import Any

from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext.runtime import decoding, paths
from airbyte_cdk_ext.runtime.context import BuildContext, Warnings
from airbyte_cdk_ext.runtime.paths import Path
from airbyte_cdk_ext.runtime.reading import Preparation


def json_text_reader(
    several: Sequence[Sequence[InterpolatedString]], config: Config, context: BuildContext
) -> Preparation:
    each_path = [context.watched("json_text_paths", paths.resolve(one, config)) for one in several]

    def read(documents: list[Any]) -> list[Any]:
        for path in each_path:
            # An empty path is the document itself.
            slots = (
                path.slots(documents) if path else [(documents, n) for n in range(len(documents))]
            )
            _read_slots(slots, path, context.warnings)
        return documents

    return read


def _read_slots(slots: Iterable[tuple[Any, Any]], path: Path, warnings: Warnings) -> None:
    parse = decoding.strict_json
    for holder, key in slots:
        text = holder[key]
        if type(text) is not str:
            continue
        try:
            holder[key] = parse(text) if text else None
        except (ValueError, RecursionError):
            warnings.once(
                ("not JSON text", path),
                f"json_text_paths {path} found a string that is not JSON, and left it as it is. "
                "Check the path, if the API always sends JSON there.",
            )
