"""Failures of a protocol command: short, and with a traceback only under --debug."""

import logging
import re
import traceback
from collections.abc import Sequence

import orjson
from airbyte_cdk.entrypoint import AirbyteEntrypoint
from airbyte_cdk.logger import PRINT_BUFFER
from airbyte_cdk.models import FailureType
from airbyte_cdk.sources.declarative.parsers.custom_exceptions import (
    CircularReferenceException,
    UndefinedReferenceException,
)
from airbyte_cdk.utils.airbyte_secrets_utils import filter_secrets
from airbyte_cdk.utils.traced_exception import AirbyteTracedException

from ..checks.manifest import check_manifest
from ..manifest.loading import ManifestFile
from ..runtime.messages import DefinitionError, Problem, shortened
from .terminal import say

_MANIFEST_FAULTS = (DefinitionError, CircularReferenceException, UndefinedReferenceException)
_TRACEBACK = re.compile(r"(Error traceback:\s*)?Traceback \(most recent call last\)")
_TRACE_MESSAGE = '{"type":"TRACE"'
STATUS_MESSAGE = '{"type":"CONNECTION_STATUS"'
_FINDINGS_SHOWN = 5
_LONGEST_CAUSE = 1500


class Reporter:
    def __init__(self, debug: bool) -> None:
        self.file: ManifestFile | None = None
        self.logged_refusal: DefinitionError | None = None
        self._debug = debug
        # A log line that meets a closed pipe would print a traceback of its own.
        logging.raiseExceptions = debug
        for handler in logging.getLogger().handlers:
            handler.addFilter(self._shorten_log)

    def cleaned(self, line: str) -> str:
        if not line.startswith((_TRACE_MESSAGE, STATUS_MESSAGE)):
            return line
        message = orjson.loads(line)
        texts = message.get("connectionStatus") or message["trace"].get("error", {})
        if not self._debug:
            texts.pop("stack_trace", None)
        for name in texts.keys() & {"message", "internal_message", "stack_trace"}:
            texts[name] = filter_secrets(texts[name])
        return orjson.dumps(message).decode()

    def report(self, error: Exception, is_check: bool) -> int:
        """Reports the error as protocol messages on standard output, and for a person on standard
        error.

        It returns the exit status. To the platform, a check that finds a config error has worked.
        """
        traced = self._explained(error)
        status = traced.as_connection_status_message() if is_check else None
        PRINT_BUFFER.flush()
        for message in filter(None, (traced.as_airbyte_message(), status)):
            print(self.cleaned(AirbyteEntrypoint.airbyte_message_to_string(message)), flush=True)
        say(self.words_for(traced))
        return 0 if status else 1

    def words_for(self, error: Exception) -> str:
        traced = self._explained(error)
        summary, details = traced.message or "", traced.internal_message or ""
        return details if summary in details else summary

    def _shorten_log(self, record: logging.LogRecord) -> bool:
        if record.exc_info and isinstance(record.exc_info[1], DefinitionError):
            self.logged_refusal = record.exc_info[1]
        if not self._debug:
            record.msg, record.args = _TRACEBACK.split(record.getMessage())[0], ()
            record.exc_info = record.exc_text = None
        return True

    def _explained(self, error: Exception) -> AirbyteTracedException:
        if isinstance(error, _MANIFEST_FAULTS):
            problems: Sequence[Problem] = getattr(error, "problems", ())
            text = self._placed(problems) or shortened(str(error), _LONGEST_CAUSE)
            headline = next((problem.headline for problem in problems if problem.headline), text)
            return AirbyteTracedException(text, headline, FailureType.config_error, error)
        if isinstance(error, AirbyteTracedException):
            return error
        text = shortened(f"{type(error).__name__}: {error}", _LONGEST_CAUSE)
        kind = FailureType.config_error if _is_a_mistake(error) else FailureType.system_error
        return AirbyteTracedException(text, text, kind, error)

    def _placed(self, problems: Sequence[Problem]) -> str:
        """The same faults as `validate` words them, with their places in the file."""
        findings = check_manifest(self.file, None) if self.file else []
        errors = [str(finding) for finding in findings if not finding.is_warning]
        same = [error for error in errors if any(problem.cause in error for problem in problems)]
        return "\n".join((same or errors)[:_FINDINGS_SHOWN])


def _is_a_mistake(error: Exception) -> bool:
    """The CDK raises ValueError for a component that it cannot build, but so does bad data."""
    functions = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)}
    is_about_data = isinstance(error, UnicodeError) or "read_records" in functions
    return isinstance(error, ValueError) and not is_about_data
