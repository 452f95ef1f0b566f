"""What a stream tells its components when they are built."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TypeVar

from airbyte_cdk.sources.declarative.decoders import Decoder

from ..losses import Role, Warnings
from ..paths import Path

T = TypeVar("T")


class Cleanups:
    """The functions that stop background work when a read ends.

    After a failure, the CDK's threads may never run again, so they cannot be relied on to stop that
    work.
    """

    def __init__(self) -> None:
        self._pending: set[Callable[[], None]] = set()
        self._is_over = False

    @contextmanager
    def until_done(self, stop: Callable[[], None]) -> Iterator[None]:
        """Calls `stop` at the end of the block, or earlier if the whole read is interrupted."""
        self._pending.add(stop)
        try:
            if self._is_over:
                stop()
            yield
        finally:
            stop()
            self._pending.discard(stop)

    @contextmanager
    def for_a_read(self) -> Iterator[None]:
        self._is_over = False
        try:
            yield
        except BaseException:
            self._is_over = True
            for stop in list(self._pending):
                stop()
            raise


@dataclass(frozen=True)
class BuildContext:
    warnings: Warnings = field(default_factory=Warnings)
    cleanups: Cleanups = field(default_factory=Cleanups, kw_only=True)
    # The stream of the catalog that the component works for. For a substream's parent, that is the
    # substream.
    catalog_stream: str | None = field(default=None, kw_only=True)
    is_in_a_parent: bool = field(default=False, kw_only=True)
    role: Role = Role.other
    # The role that a RecordSelector gives its extractor, when the selector is built in this
    # context.
    selector_role: Role = Role.stream
    # The stream's decoder, for an expander that a user's extractor calls directly.
    decoder: Decoder | None = field(default=None, compare=False)
    # None when the retriever is not known, as for an extractor that is built on its own.
    has_paginator: bool | None = field(default=None, kw_only=True)
    # The templates of a CursorPagination. The parts of a page that they read are copied before any
    # transformation can change them.
    paginator_templates: tuple[str, ...] = ()
    # The keys that lead to the records of each stream that reads the same URL.
    lists_read: set[tuple[str, ...]] = field(default_factory=set, kw_only=True, compare=False)
    # Lets `try` see what each path finds. The function takes a field's name and its path, and
    # returns the path to use in its place.
    trace_path: Callable[[str, Path], Path] | None = None
    # The name of the class that the CDK is now building as a custom component. The CDK chooses the
    # arguments of such a class, so we cannot pass the context as one.
    custom_class: str = ""


# The CDK does not pass our arguments on to nested components, so a variable holds the context.
current_context: ContextVar[BuildContext | None] = ContextVar(__name__, default=None)


def within(context: BuildContext, build: Callable[[], T]) -> T:
    token = current_context.set(context)
    try:
        return build()
    finally:
        current_context.reset(token)


def context_for_custom_class(context: BuildContext, class_name: str | None) -> BuildContext:
    return replace(context, custom_class=(class_name or "").rpartition(".")[2])
