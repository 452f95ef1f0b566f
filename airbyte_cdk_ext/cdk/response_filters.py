"""What we add to an error handler's filters: `fail_if_all_ignored`, and failing without a body."""

from collections.abc import Iterator
from typing import Any

from airbyte_cdk.models import AirbyteMessage, AirbyteStreamStatus, FailureType

from ..runtime import adapter
from ..runtime.messages import ExtractionError, about
from .wrapping import ALL_IGNORED_MARK

UNREAD_PAGES = "The API has more pages, which are not read."
_ALL_IGNORED = (
    "The error_handler ignored every response, so the stream read nothing. Check the URL and the "
    "credentials. To accept that, remove fail_if_all_ignored from the requester."
)


def keeping_records_out_of_logs(response_filter: Any, model: Any) -> Any:
    """The CDK logs the whole body of a response that fails. A page that shows more has records."""
    is_about_paging = "FAIL" in str(model.action) and UNREAD_PAGES in (model.error_message or "")
    if not is_about_paging:
        return response_filter
    return adapter.with_mixin(response_filter, _FailingAtOnce)


class _FailingAtOnce:
    """A mixin that comes before a filter's own class."""

    def matches(self, response_or_exception: Any) -> Any:
        stock: Any = super()
        is_a_page = getattr(response_or_exception, "ok", False)
        if is_a_page and (resolution := stock.matches(response_or_exception)):
            raise ExtractionError(resolution.error_message, FailureType.config_error)
        return None


class IgnoredResponses:
    """Of one read."""

    def __init__(self) -> None:
        # By stream: True once a response was ignored, and False once a response was read.
        self._outcomes: dict[str | None, set[bool]] = {}
        self.failure: ExtractionError | None = None

    def watching(self, requester: Any, model: Any, stream: str | None) -> Any:
        """A copy that notes its responses, if the model has the option."""
        if not (model.parameters or {}).get(ALL_IGNORED_MARK):
            return requester
        outcomes = self._outcomes.setdefault(stream, set())
        return adapter.with_mixin(requester, _Watching, _outcomes=outcomes)

    def before_completion(self, status: Any) -> Iterator[AirbyteMessage]:
        """Changes the status of a stream that must fail, and yields its error."""
        stream = status.stream_descriptor
        if self._outcomes.get(stream.name) == {True}:
            self.failure = ExtractionError(
                about(stream.name, _ALL_IGNORED), FailureType.config_error
            )
            status.status = AirbyteStreamStatus.INCOMPLETE
            yield self.failure.as_sanitized_airbyte_message(stream)


class _Watching:
    """A mixin that comes before a requester's own class."""

    _outcomes: set[bool]

    def send_request(self, *args: Any, **kwargs: Any) -> Any:
        stock: Any = super()
        response = stock.send_request(*args, **kwargs)
        self._outcomes.add(not response)  # A response with an error's status is false.
        return response
