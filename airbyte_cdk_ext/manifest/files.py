"""Reading the files that people hand us, however they saved them, within stated limits."""

import json
import sys
from pathlib import Path

from airbyte_cdk.models import FailureType
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from ..runtime.support import Json, JsonObject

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
        return content.decode(json.detect_encoding(content))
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
