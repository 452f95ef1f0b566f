"""Adding to a manifest that exists. Its own text stays as it is, comments too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from airbyte_cdk.sources.declarative.parsers.manifest_reference_resolver import (
    ManifestReferenceResolver,
)

from ..manifest import files
from ..manifest.loading import ManifestFile, parse_manifest
from ..runtime.paths import follow
from ..runtime.values import Json, JsonObject, objects_in
from ..suggest.words import Keys
from ..suggest.writing import inline, yaml_lines

_SPECIFICATION = ("spec", "connection_specification")
_REMEDY = "Choose another --output, or overwrite this file with --replace."


@dataclass(frozen=True)
class Existing:
    file: ManifestFile

    @classmethod
    def at(cls, path: str) -> "Existing":
        text = files.as_text(files.read_bytes(path, files.MAX_MANIFEST_BYTES), path)
        try:
            existing = cls(parse_manifest(path, text))
            if existing.streams:
                return existing
        except Exception:
            pass  # `validate` tells the cause.
        raise files.FileError(path, f"The file is no valid manifest to add streams to. {_REMEDY}")

    @cached_property
    def streams(self) -> list[JsonObject]:
        """With their references written out."""
        streams = ManifestReferenceResolver().preprocess_manifest(self.file.manifest)["streams"]
        return objects_in(streams)

    @property
    def names(self) -> list[str]:
        return [*(str(each.get("name")) for each in self.streams), *self.part("schemas")]

    @property
    def config_keys(self) -> list[str]:
        return list(self.part(*_SPECIFICATION, "properties"))

    def part(self, *keys: str) -> JsonObject:
        return dict(follow(self.file.manifest, keys) or {})

    def stream_of(self, url: str) -> str | None:
        """A reference to the first stream that calls this URL."""
        urls = (str(follow(each, ("retriever", "requester", "url"))) for each in self.streams)
        fits = (n for n, each in enumerate(urls) if each.partition("?")[0] == url.partition("?")[0])
        return next((f"#/streams/{number}" for number in fits), None)

    def text_with(self, manifest: dict[Json, Json]) -> str:
        file = self.file
        for keys, new in self._additions(manifest):
            expected = _merged(file.manifest, _under(keys, new))
            try:
                file = parse_manifest(file.path, _inserted(file, keys, new))
            except files.FileError:
                expected = None
            if file.manifest != expected:
                cause = f"Nothing can be added to `{'.'.join(keys)}`, as it is written."
                raise files.FileError(file.path, f"{cause} {_REMEDY}")
        return file.text

    def _additions(self, manifest: dict[Json, Json]) -> Iterator[tuple[Keys, Json]]:
        has_spec = "spec" in self.file.manifest
        in_spec = [(*_SPECIFICATION, key) for key in ("properties", "required")]
        for keys in (
            ("definitions",),
            ("streams",),
            ("schemas",),
            *(in_spec if has_spec else [("spec",)]),
        ):
            old, new = follow(self.file.manifest, keys) or (), follow(manifest, keys) or []
            if type(new) is dict:
                new = {key: each for key, each in new.items() if key not in old}
            else:
                new = [each for each in new if each not in old]
            yield from [(keys, new)] if new else ()


def _inserted(file: ManifestFile, keys: Keys, new: Json) -> str:
    """With the new entries at the end of the mapping or the list that these keys lead to."""
    node, text = file.root, file.text
    while keys and (inner := next((v for k, v in node.value if k.value == keys[0]), None)):
        node, keys = inner, keys[1:]
    new, end = _under(keys, new), node.end_mark.index
    if getattr(node, "flow_style", False):
        before = text[: end - 1].rstrip()
        comma = ", " if node.value and not before.endswith(",") else ""
        return f"{before}{comma}{inline(_without_comments(new))[1:-1]}{text[len(before) :]}"
    # The node's own end lies after the comments that follow it, which belong to what comes next.
    end = max(found.end() for found in re.finditer(r"(?m)^[ \t]*[^#\s]", text[:end]))
    line_break = "\r\n" if "\r\n" in text else "\n"
    text += "" if text.endswith("\n") else line_break
    end = text.index("\n", end) + 1
    indent = " " * node.start_mark.column
    if type(new) is dict:
        lines = list(yaml_lines(new, indent))
    elif objects_in(new):
        lines = [indent + line[2:] for line in list(yaml_lines({"list": new}, ""))[1:]]
    else:
        lines = [f"{indent}- {inline(each)}" for each in new]
    return text[:end] + "".join(line + line_break for line in lines) + text[end:]


def _under(keys: Keys, value: Json) -> Json:
    return {keys[0]: _under(keys[1:], value)} if keys else value


def _without_comments(value: Json) -> Json:
    if type(value) is dict:
        return {key: _without_comments(each) for key, each in value.items() if type(key) is str}
    return list(map(_without_comments, value)) if type(value) is list else value


def _merged(old: Json, new: Json) -> Json:
    if type(old) is dict and type(new) is dict:
        return old | {key: _merged(old.get(key), each) for key, each in new.items()}
    return old + _without_comments(new) if type(old) is list else _without_comments(new)
