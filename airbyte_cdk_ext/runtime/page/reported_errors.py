"""Saying so when a successful page reports errors."""

from typing import NamedTuple

from airbyte_cdk.models import FailureType

from ...models import OnMissingPath, OnReportedErrors
from ..component import BuildContext, Role
from ..support import ExtractionError, counted, quote

_LONGEST_MESSAGE = 200


class ReportedErrors(NamedTuple):
    number: int
    # The first one's own words, if it has any.
    message: str | None
    # A list of `errors` counts even then. A lone `error` may be a field like any other.
    counts_beside_records: bool


class ErrorRules(NamedTuple):
    """`on_reported_errors`, for a page with records and for one without."""

    with_records: OnReportedErrors = OnReportedErrors.ignore
    without: OnReportedErrors = OnReportedErrors.ignore

    @classmethod
    def of(
        cls, own: OnReportedErrors | None, on_missing_path: OnMissingPath | None, role: Role
    ) -> "ErrorRules":
        if own or role is Role.other:
            return cls(own, own) if own else cls()
        default = OnReportedErrors.fail if role is Role.fetch else OnReportedErrors.warn
        without = OnReportedErrors(on_missing_path.value) if on_missing_path else default
        return cls(OnReportedErrors.warn, without)


def report_errors(
    errors: ReportedErrors, rule: OnReportedErrors, outcome: str, context: BuildContext
) -> None:
    """`outcome` says what the page gave."""
    first = f": {quote(errors.message, _LONGEST_MESSAGE)}" if errors.message else ""
    first = f", the first of them{first}" if first and errors.number > 1 else first
    message = (
        f"A successful page reports {counted(errors.number, 'error')}{first}. {outcome} An "
        "HttpResponseFilter on the requester's error_handler can retry such a page."
    )
    if rule is OnReportedErrors.fail:
        raise ExtractionError(message, FailureType.transient_error)
    if rule is OnReportedErrors.warn:
        context.warnings.once(("reported errors", context.role, outcome.partition(".")[0]), message)
