"""What one response turned out to hold, for the components that see it after the extractor.

Components serve all of a stream's threads, so this lives on the response and not on them.
"""

from collections.abc import Hashable
from typing import Any

from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime.context import Warnings
from airbyte_cdk_ext.runtime.counting import PageCounts
from airbyte_cdk_ext.runtime.errors import ExtractionError

# By module, so that a bundle and the installed package each keep their own.
_ATTRIBUTE = __name__


class PageState:
    """Most pages set few of these, so the defaults live on the class."""

    counts: "PageCounts | None" = None
    # The number of records that stock's selector would have counted.
    stock_count: int | None = None
    warnings: Warnings | None = None
    on_missing_path = OnMissingPath.ignore
    under_xml = False
    # The paginator's templates, and a copy of as much of the decoded body as they read.
    kept_for_paginator: tuple[tuple[str, ...], Any] | None = None
    # The size and checksum of a streamed body, which cannot be read again.
    streamed_digest: tuple[int, int] | None = None

    def warn(self, key: Hashable, message: str) -> None:
        (self.warnings or Warnings()).once(key, message)

    def report_miss(self, key: Hashable, message: str) -> None:
        if self.on_missing_path is OnMissingPath.fail:
            raise ExtractionError(message)
        if self.on_missing_path is OnMissingPath.warn:
            self.warn(key, message)


def state_of(response: object) -> PageState:
    # Tests of connectors pass None for the response, next to a stub decoder.
    attributes = getattr(response, "__dict__", {})
    state: PageState = attributes.get(_ATTRIBUTE) or attributes.setdefault(_ATTRIBUTE, PageState())
    return state
