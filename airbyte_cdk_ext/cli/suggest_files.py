"""Writing the manifest and the config of `suggest`. A failure leaves both files as they were."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ..manifest import files
from ..runtime.messages import counted, spell
from ..runtime.values import JsonObject
from ..suggest.request import Login
from ..whole_api.existing import Existing

_OWNER_ONLY = 0o600


@dataclass(frozen=True)
class Targets:
    # None for standard output.
    output: str | None
    config: str | None
    # What the config file holds already.
    other_keys: JsonObject
    # The manifest to add to.
    existing: Existing | None

    @classmethod
    def checked(
        cls, output: str | None, config: str | None, response: str | None, replace: bool
    ) -> "Targets":
        """Before any call, so that a mistake here costs no request."""
        for path, option in (output, "--output"), (config, "--config"):
            if path and response and _are_one_file(path, response):
                raise files.FileError(path, f"This is the response. Choose another {option}.")
            if path and not Path(path).resolve().parent.is_dir():
                raise files.FileError(
                    path, "The file cannot be written: its folder does not exist."
                )
        if output and config and _are_one_file(output, config):
            raise files.FileError(output, "This is the config. Choose another --output.")
        keys = files.read_config(config) if config and _has_text(config) else {}
        is_kept = output and _has_text(output) and not replace
        return cls(output, config, keys, Existing.at(output) if output and is_kept else None)

    def keys_taken(self, url: str) -> JsonObject:
        """A manifest for another host must not come to read this API's secrets."""
        is_for_another = self.existing and urlsplit(url).netloc not in self.existing.file.text
        keys = self.existing.config_keys if self.existing and is_for_another else ()
        return dict.fromkeys(keys) | self.other_keys

    def write(self, manifest: str, login: Login) -> None:
        with ExitStack() as replacements:
            if self.output:
                replacements.enter_context(files.replacing(self.output, manifest, None))
            if self.config:
                text = json.dumps(self.other_keys | login.config, indent=2) + "\n"
                replacements.enter_context(files.replacing(self.config, text, _OWNER_ONLY))
        if not self.output:
            sys.stdout.buffer.write(manifest.encode())

    def report(self, stream_count: int, login: Login) -> Iterator[str]:
        keys = spell(login.config)
        if self.output or login.config:
            yield ""
        if self.output:
            verb = "Added" if self.existing else "Wrote"
            yield f"{verb} {counted(stream_count, 'stream')} to {self.output}."
        if login.config and self.config:
            yield f"Wrote the secrets to {self.config}, under {keys}."
        elif login.config:
            yield f"To read, fill in these keys in a JSON file, and name it with --config: {keys}."


def _has_text(path: str) -> bool:
    return Path(path).is_file() and Path(path).stat().st_size > 0


def _are_one_file(first: str, second: str) -> bool:
    do_exist = Path(first).exists() and Path(second).exists()
    return (
        Path(first).samefile(second)
        if do_exist
        else Path(first).resolve() == Path(second).resolve()
    )
