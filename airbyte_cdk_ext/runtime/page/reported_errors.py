"""Finding the errors in a page that has a successful status."""

from dataclasses import dataclass

from ..conventions import ReportedErrors, errors_in, is_refusal, listed_errors, plain_key
from ..support import Json

# The keys that lead to the object in which a body reports errors, and that object. For JSON it is
# the whole body. For XML it is the root element, or the SOAP body.
BodyTop = tuple[tuple[str, ...], Json]


@dataclass(frozen=True)
class ErrorFinder:
    # For each branch, the keys that lead from the top of the body to its records.
    record_ways: tuple[tuple[str, ...], ...] = ()
    # A body that says that it failed is no record. That is so once on_reported_errors is set.
    heeds_refusals: bool = False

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
