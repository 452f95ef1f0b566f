"""`json_text_paths`: strings in a document that hold JSON, read before anything else is."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from ..component import PathOption
from ..decoding.whole_bodies import strict_json
from ..losses import Warnings
from ..page.template_reads import reads_of
from ..paths import Path, follow
from ..values import Json

JSON_TEXT_PATHS = PathOption("json_text_paths", is_list=True, may_miss=True)


@dataclass(frozen=True)
class JsonText:
    paths: Sequence[Path]
    warnings: Warnings

    def __call__(self, documents: list[Json]) -> None:
        for path in self.paths:
            for holder, key in _slots(path, documents):
                if type(text := holder[key]) is str:
                    try:
                        holder[key] = strict_json(text) if text else None
                    except (ValueError, RecursionError):
                        self._warn_of(path)

    def for_templates(self, document: Json, templates: tuple[str, ...]) -> Json:
        """The document as a paginator sees it. A string that is used only as text stays text."""
        top, replaced = [document], []
        for path in self.paths:
            for holder, key in _slots(path, top):
                if type(text := holder[key]) is str:
                    with suppress(ValueError, RecursionError):
                        holder[key] = strict_json(text)
                        replaced.append((holder, key, text))
        for holder, key, text in reversed(replaced):
            holder[key] = _TextWithJson.of(text, holder[key])
        for read in reads_of(templates):
            _open_along(top, (0, *read.keys))
        return top[0]

    def _warn_of(self, path: Path) -> None:
        self.warnings.once(
            ("not JSON text", path),
            f"json_text_paths {path} found a string that is not JSON, and left it as it is. "
            "Check the path, if the API always sends JSON there.",
        )


def _slots(path: Path, documents: list[Json]) -> list[tuple[Json, Json]]:
    """An empty path is the document itself."""
    whole = ((documents, n) for n in range(len(documents)))
    return path.holders_and_keys(documents) if path else list(whole)


class _TextWithJson(str):
    """A string that also acts as its JSON, for a template whose reads are not known in advance."""

    _json: Json

    @classmethod
    def of(cls, text: str, value: Json) -> str:
        value = value._json if isinstance(value, cls) else value
        if not isinstance(value, dict | list):
            return text
        self = cls(text)
        self._json = value
        return self

    def __getitem__(self, key: Json) -> Json:
        return super().__getitem__(key) if isinstance(key, slice) else self._json[key]

    def __getattribute__(self, name: str) -> Json:
        value = None if name.startswith("_") else self._json
        if type(value) is dict and (name in value or name == "get"):
            return value.get if name == "get" else value[name]
        return super().__getattribute__(name)


def _open_along(holder: Json, keys: tuple[Json, ...]) -> None:
    """Replaces each string that these keys lead into by the JSON that the string holds."""
    for key, next_key in pairwise(keys):
        value = follow(holder, (key,))
        if type(value) is _TextWithJson and not callable(getattr(value, str(next_key), None)):
            value = holder[key] = value._json
        holder = value
