"""Reading files however people saved them, within stated limits, and replacing them safely."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from airbyte_cdk.models import FailureType
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from ..runtime.decoding.faults import encoding_of
from ..runtime.values import Json, JsonObject

MEGABYTE = 2**20
MAX_MANIFEST_BYTES = 20 * MEGABYTE
MAX_DATA_BYTES = 200 * MEGABYTE
STANDARD_INPUT = "-"


class FileError(AirbyteTracedException):
    def __init__(self, where: str, cause: str) -> None:
        self.where, self.cause = where, cause
        message = f"{where}: {cause}"
        super().__init__(message, message, FailureType.config_error)

    def as_finding(self) -> str:
        return f"{self.where}: error: {self.cause}"


def name_of(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


def read_bytes(path: str, limit: int) -> bytes:
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise FileError(name_of(path), f"The file cannot be read: {error.strerror}.") from None
    if len(content) > limit:
        raise FileError(
            name_of(path), f"The file is larger than the limit, {limit // MEGABYTE} MB."
        )
    return content


def as_text(content: bytes, path: str) -> str:
    try:
        return content.decode(encoding_of(content))
    except UnicodeError as error:
        cause = f"The file is not whole UTF-8 or UTF-16 text ({getattr(error, 'reason', error)})."
        raise FileError(name_of(path), f"{cause} Save it again as UTF-8.") from None


def read_json(path: str) -> Json:
    return as_json(as_text(read_bytes(path, MAX_DATA_BYTES), path), path)


def as_json(text: str, path: str) -> Json:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"{name_of(path)}:{error.lineno}:{error.colno}"
        raise FileError(where, f"The file is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise FileError(name_of(path), "The JSON is too deep, or has too long a number.") from None


def read_config(path: str) -> JsonObject:
    config = read_json(path)
    if not isinstance(config, dict):
        raise FileError(
            name_of(path), 'A config must be a JSON object, such as {"api_key": "..."}.'
        )
    return config


@contextmanager
def replacing(name: str, text: str, mode: int | None = None) -> Iterator[None]:
    """Writes a temporary file now, and puts it in the file's place if the block succeeds."""
    try:
        if Path(name).exists() and not Path(name).is_file():
            # A pipe or a device cannot be replaced.
            with Path(name).open("wb") as stream:
                yield
                stream.write(text.encode())
            return
        path = Path(name).resolve()
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            new = Path(folder, path.name)
            new.write_bytes(text.encode())
            if mode or path.exists():
                new.chmod(mode or path.stat().st_mode)
            yield
            os.replace(new, path)
    except OSError as error:
        raise FileError(name, f"The file cannot be written: {error.strerror}.") from None
