"""Failures of a protocol command: short, and with a traceback only under --debug."""

import logging
import re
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

from airbyte_cdk_ext.checks.manifest import check_manifest
from airbyte_cdk_ext.cli.terminal import say
from airbyte_cdk_ext.manifest.loading import ManifestFile
from airbyte_cdk_ext.runtime.errors import DefinitionError, Problem

_MANIFEST_FAULTS = (DefinitionError, CircularReferenceException, UndefinedReferenceException)
_TRACEBACK = re.compile(r"(Error traceback:\s*)?Traceback \(most recent call last\)")
_TRACE_MESSAGE = '{"type":"TRACE"'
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
        if self._debug or not line.startswith(_TRACE_MESSAGE):
            return line
        message = orjson.loads(line)
        message["trace"].get("error", {}).pop("stack_trace", None)
        return orjson.dumps(message).decode()

    def report(self, error: Exception) -> None:
        """As a protocol message on standard output, and for a person on standard error."""
        traced = self._explained(error)
        line = AirbyteEntrypoint.airbyte_message_to_string(traced.as_sanitized_airbyte_message())
        PRINT_BUFFER.flush()
        print(self.cleaned(line), flush=True)
        summary, details = traced.message or "", traced.internal_message or ""
        say(filter_secrets(details if summary in details else summary))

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
            text = self._placed(problems) or str(error)[:_LONGEST_CAUSE]
            headline = next((problem.headline for problem in problems if problem.headline), text)
            return AirbyteTracedException(text, headline, FailureType.config_error, error)
        if isinstance(error, AirbyteTracedException):
            return error
        text = f"{type(error).__name__}: {error}"[:_LONGEST_CAUSE]
        # It is what the CDK raises for a component that it cannot build.
        is_mistake = isinstance(error, ValueError)
        kind = FailureType.config_error if is_mistake else FailureType.system_error
        return AirbyteTracedException(text, text, kind, error)

    def _placed(self, problems: Sequence[Problem]) -> str:
        """The same faults as `validate` words them, with their places in the file."""
        findings = check_manifest(self.file, None) if self.file else []
        errors = [str(finding) for finding in findings if not finding.is_warning]
        same = [error for error in errors if any(problem.cause in error for problem in problems)]
        return "\n".join((same or errors)[:_FINDINGS_SHOWN])
