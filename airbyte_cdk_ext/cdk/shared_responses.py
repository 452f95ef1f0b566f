"""`share_responses`: one call for the streams of a sync that make the same request.

A stream waits only for a call that is already under way, so none can wait for another for ever.
"""

import logging
import pickle
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

MOST_BYTES_KEPT = 2 * 2**30
# All of a response but its request and its redirects, which hold the credentials.
_KEPT = ("_content", "status_code", "reason", "headers", "url", "encoding", "cookies", "elapsed")


@dataclass(eq=False)
class _Answer:
    key: bytes
    # The streams that have not had it, and the number that are reading it now.
    owed_to: set[str]
    readers: int = 0
    is_under_way: bool = True
    # None for a call that failed, or whose answer was not kept.
    file: Path | None = None
    size: int = 0


class SharedResponses:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        # The streams that have the option, and those of the catalog that have not finished.
        self._sharing: set[str] = set()
        self._reading: set[str] = set()
        # By request, oldest first.
        self._answers: dict[bytes, list[_Answer]] = {}
        self._folder: TemporaryDirectory[str] | None = None
        self._names, self._bytes_kept, self._has_warned = count(), 0, False

    def enrol(self, stream: str) -> None:
        self._sharing.add(stream)

    def begin(self, streams: Iterable[str]) -> None:
        self._reading = set(streams)

    def finish(self, stream: str) -> None:
        with self._changed:
            self._reading.discard(stream)
            for answer in [each for answers in self._answers.values() for each in answers]:
                answer.owed_to.discard(stream)
                self._drop_if_unwanted(answer)

    def end(self) -> None:
        with self._changed:
            for stream in list(self._reading):
                self.finish(stream)
            if self._folder:
                self._folder.cleanup()
                self._folder = None

    def response_for(
        self,
        stream: str,
        key: bytes,
        call: Callable[[], requests.Response],
        accepts: Callable[[requests.Response], bool],
    ) -> requests.Response:
        """The oldest answer that the stream has not had, or else that of its own call."""
        with self._changed:
            owed = next((a for a in self._answers.get(key, ()) if stream in a.owed_to), None)
            others = self._sharing & self._reading - {stream} if stream in self._reading else set()
            if owed:
                owed.owed_to.remove(stream)
                owed.readers += 1
            elif others:
                own = _Answer(key, others)
                self._answers.setdefault(key, []).append(own)
        if owed:
            shared = self._take(owed)
            return shared if shared is not None and accepts(shared) else call()
        return self._call_for_all(own, call, accepts) if others else call()

    def _call_for_all(
        self,
        answer: _Answer,
        call: Callable[[], requests.Response],
        accepts: Callable[[requests.Response], bool],
    ) -> requests.Response:
        content = None
        try:
            response = call()
            if accepts(response):
                content = pickle.dumps({name: getattr(response, name) for name in _KEPT})
            return response
        finally:
            with self._changed:
                if content and (answer.owed_to or answer.readers) and self._reading:
                    self._keep(answer, content)
                answer.is_under_way = False
                self._drop_if_unwanted(answer)
                self._changed.notify_all()

    def _keep(self, answer: _Answer, content: bytes) -> None:
        with suppress(OSError):
            if self._bytes_kept + len(content) <= MOST_BYTES_KEPT:
                # It is made for this user alone.
                self._folder = self._folder or TemporaryDirectory(
                    prefix="airbyte-cdk-ext-", ignore_cleanup_errors=True
                )
                file = Path(self._folder.name, str(next(self._names)))
                file.write_bytes(content)
                answer.file, answer.size = file, len(content)
                self._bytes_kept += answer.size
        if answer.file is None and not self._has_warned:
            self._has_warned = True
            logging.getLogger("airbyte").warning(
                "share_responses has no room for more waiting answers, so streams make their own "
                "requests. A cursor that the API serves only once cannot be read by each of them."
            )

    def _take(self, answer: _Answer) -> requests.Response | None:
        with self._changed:
            self._changed.wait_for(lambda: not answer.is_under_way)
        response = None
        with suppress(OSError):
            if answer.file:
                fields, response = pickle.loads(answer.file.read_bytes()), requests.Response()
                vars(response).update(fields, _content_consumed=True)
        with self._changed:
            answer.readers -= 1
            self._drop_if_unwanted(answer)
        return response

    def _drop_if_unwanted(self, answer: _Answer) -> None:
        is_wanted = answer.is_under_way or (answer.file and (answer.owed_to or answer.readers))
        answers = self._answers.get(answer.key, [])
        if is_wanted or answer not in answers:
            return
        answers.remove(answer)
        if not answers:
            del self._answers[answer.key]
        if answer.file:
            answer.file.unlink(missing_ok=True)
            self._bytes_kept -= answer.size
