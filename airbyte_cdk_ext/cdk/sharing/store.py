"""A private temporary folder for the responses that other streams have not read yet."""

import logging
import shutil
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

MOST_BYTES_KEPT = 2 * 2**30
# Even the smallest file takes one block of the disk.
_BLOCK = 4096


class StoredFile(NamedTuple):
    path: Path
    size: int

    def read(self) -> bytes | None:
        """None if something else has removed the file."""
        with suppress(OSError):
            return self.path.read_bytes()
        return None


class ResponseStore:
    """Serves one read. It is safe to use from several threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._folder: TemporaryDirectory[str] | None = None
        self._names, self._bytes_kept = count(), 0
        self._is_closed = self._has_warned = False

    def put(self, content: bytes) -> StoredFile | None:
        """None when there is no room."""
        with self._lock:
            if self._is_closed:
                return None
            with suppress(OSError):
                if file := self._write(content):
                    return file
            self._warn_of_no_room()
            return None

    def delete(self, file: StoredFile) -> None:
        with self._lock:
            file.path.unlink(missing_ok=True)
            self._bytes_kept -= file.size

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._folder:
                self._folder.cleanup()

    def _write(self, content: bytes) -> StoredFile | None:
        # Only the current user can open a TemporaryDirectory.
        self._folder = self._folder or TemporaryDirectory(
            prefix="airbyte-cdk-ext-", ignore_cleanup_errors=True
        )
        file = StoredFile(
            Path(self._folder.name, str(next(self._names))), max(len(content), _BLOCK)
        )
        free_without_us = shutil.disk_usage(self._folder.name).free + self._bytes_kept
        if self._bytes_kept + file.size > min(MOST_BYTES_KEPT, free_without_us // 2):
            return None
        file.path.write_bytes(content)
        self._bytes_kept += file.size
        return file

    def _warn_of_no_room(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            logging.getLogger("airbyte").warning(
                "share_responses has no room to store more responses, so streams make their own "
                "requests. The limit is 2 GB, or half of the free space of the temporary folder."
            )
