"""Finding and reporting the errors in a page that has a successful status."""

from dataclasses import dataclass

from airbyte_cdk.models import FailureType

from ...models import OnMissingPath, OnReportedErrors
from ..component import BuildContext, Role
from ..conventions import ReportedErrors, errors_in, is_refusal, listed_errors, plain_key
from ..support import ExtractionError, Json, counted

# The keys that lead to the object in which a body reports errors, and that object. For JSON it is
# the whole body. For XML it is the root element, or the SOAP body.
BodyTop = tuple[tuple[str, ...], Json]


@dataclass(frozen=True)
class ErrorRules:
    """`on_reported_errors`, with the defaults filled in."""

    with_records: OnReportedErrors = OnReportedErrors.ignore
    without_records: OnReportedErrors = OnReportedErrors.ignore
    is_set_by_author: bool = False
    # For each branch, the keys that lead from the top of the body to its records.
    record_ways: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(
        cls,
        own: OnReportedErrors | None,
        on_missing_path: OnMissingPath | None,
        role: Role,
        record_ways: tuple[tuple[str, ...], ...],
    ) -> "ErrorRules":
        if own:
            return cls(own, own, True, record_ways)
        if role is Role.other:
            return cls(record_ways=record_ways)
        default = OnReportedErrors.fail if role is Role.fetch else OnReportedErrors.warn
        without_records = OnReportedErrors(on_missing_path.value) if on_missing_path else default
        return cls(OnReportedErrors.warn, without_records, False, record_ways)

    def refusal_in(self, body_top: BodyTop) -> ReportedErrors | None:
        """The errors of a body that must not become a record, though the paths would select it."""
        way, top = body_top
        is_soap, keys_read = len(way) > 1, self._keys_read(way)
        may_be_a_record = keys_read is None or (
            is_soap and any(plain_key(key) in ("fault", "*") for key in keys_read)
        )
        is_refused = may_be_a_record and is_refusal(top, is_soap)
        return errors_in(top) if is_refused else None

    def errors_in(self, body_top: BodyTop, has_records: bool) -> ReportedErrors | None:
        way, top = body_top
        if has_records and not listed_errors(top, frozenset()):
            return None
        keys_read = self._keys_read(way)
        if keys_read is None:
            return None
        return listed_errors(top, keys_read) if has_records else errors_in(top, keys_read)

    def _keys_read(self, top: tuple[str, ...]) -> frozenset[str] | None:
        """The keys at the top of the body that are data. None when the top itself is a record."""
        if any(way == top[: len(way)] for way in self.record_ways):
            return None
        return frozenset(way[len(top)] for way in self.record_ways if len(way) > len(top))


def report_errors(
    errors: ReportedErrors, rule: OnReportedErrors, outcome: str, context: BuildContext
) -> None:
    """`outcome` is one or more sentences that say what the page gave."""
    message = (
        f"A successful page reports {counted(errors.number, 'error')}{errors.quoted()}. {outcome} "
        "An HttpResponseFilter on the requester's error_handler can retry such a page."
    )
    if rule is OnReportedErrors.fail:
        raise ExtractionError(message, FailureType.transient_error)
    if rule is OnReportedErrors.warn:
        context.warnings.once(("reported errors", context.role, outcome.partition(".")[0]), message)
