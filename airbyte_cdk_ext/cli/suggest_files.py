"""Writing the manifest and the config of `suggest`. A failure leaves both files as they were."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..manifest import files
from ..runtime.support import JsonObject, counted, spell
from ..suggest.credentials import Credentials

_OWNER_ONLY = 0o600


@dataclass(frozen=True)
class Targets:
    # None for standard output.
    output: str | None
    config: str | None
    # What the config file holds already.
    other_keys: JsonObject

    @classmethod
    def checked(cls, output: str | None, config: str | None, response: str | None) -> "Targets":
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
        has_keys = config and Path(config).is_file() and Path(config).stat().st_size
        return cls(output, config, files.read_config(config) if config and has_keys else {})

    def write(self, manifest: str, credentials: Credentials) -> None:
        with ExitStack() as replacements:
            if self.output:
                replacements.enter_context(files.replacing(self.output, manifest, None))
            if self.config:
                text = json.dumps(self.other_keys | credentials.config, indent=2) + "\n"
                replacements.enter_context(files.replacing(self.config, text, _OWNER_ONLY))
        if not self.output:
            sys.stdout.buffer.write(manifest.encode())

    def report(self, stream_count: int, credentials: Credentials) -> Iterator[str]:
        keys = spell(credentials.config)
        if self.output or credentials.config:
            yield ""
        if self.output:
            yield f"Wrote {counted(stream_count, 'stream')} to {self.output}."
        if credentials.config and self.config:
            yield f"Wrote the secrets to {self.config}, under {keys}."
        elif credentials.config:
            yield f"To read, fill in these keys in a JSON file, and name it with --config: {keys}."


def _are_one_file(first: str, second: str) -> bool:
    do_exist = Path(first).exists() and Path(second).exists()
    return (
        Path(first).samefile(second)
        if do_exist
        else Path(first).resolve() == Path(second).resolve()
    )
