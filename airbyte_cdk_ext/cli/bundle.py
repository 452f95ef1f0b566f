"""`bundle`: a manifest and one `components.py`, for a CDK that lacks our package."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path

from ..bundle.authors_code import FIRST_LINE, AuthorsCode
from ..bundle.making import make_bundle
from ..manifest import files
from ..manifest.loading import ManifestFile, load_manifest
from .terminal import say

_NAMES = ("manifest.yaml", "components.py")


def run(manifest: str, output: str, components_path: str | None) -> int:
    try:
        file = load_manifest(manifest)
        components_path = components_path or _components_beside(file)
        _refuse_to_overwrite(Path(output), [manifest, components_path])
        bundle = make_bundle(file, _authors_code(components_path))
        for finding in bundle.findings:
            say(finding)
        _write(Path(output), bundle.files)
    except files.FileError as error:
        say(error.as_finding())
        return 1
    if bundle.files:
        say(f"Wrote {' and '.join(str(Path(output, name)) for name in bundle.files)}.", sys.stdout)
    return 0 if bundle.files else 1


def _components_beside(file: ManifestFile) -> str | None:
    """The components.py beside the manifest, if the manifest names a class of that module."""
    path = Path(file.path).with_name("components.py")
    return (
        str(path) if re.search(r"\bcomponents\.[A-Za-z_]", file.text) and path.is_file() else None
    )


def _authors_code(path: str | None) -> AuthorsCode:
    if path is None:
        return AuthorsCode()
    return AuthorsCode(path, files.as_text(files.read_bytes(path, files.MAX_MANIFEST_BYTES), path))


def _refuse_to_overwrite(folder: Path, inputs: list[str | None]) -> None:
    given = [Path(each) for each in inputs if each and Path(each).exists()]
    for path in (folder / name for name in _NAMES):
        if path.exists() and any(map(path.samefile, given)):
            raise files.FileError(str(path), "This is an input. Choose another --output.")
    components = folder / "components.py"
    if components.is_file() and not components.read_bytes().startswith(FIRST_LINE.encode()):
        cause = "This file is not a bundle's, and would be lost. Choose another --output."
        raise files.FileError(str(components), cause)


def _write(folder: Path, texts: Mapping[str, str]) -> None:
    try:
        for name, text in texts.items():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        cause = f"The bundle cannot be written: {error.strerror}."
        raise files.FileError(str(error.filename or folder), cause) from None
