"""What a stream tells its components when they are built."""

import logging
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from airbyte_cdk.models import AirbyteLogMessage, AirbyteMessage, Level, Type
from airbyte_cdk.sources.message import MessageRepository, NoopMessageRepository
from airbyte_cdk.utils.airbyte_secrets_utils import filter_secrets

from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime.paths import Path
from airbyte_cdk_ext.runtime.wording import about


class Warnings:
    """Where one stream's warnings go. Safe to share between threads."""

    def __init__(self, repository: MessageRepository | None = None, stream: str | None = None):
        self.stream = stream
        self.repository = None if isinstance(repository, NoopMessageRepository) else repository
        self._given: dict[Hashable, object] = {}

    def once(self, key: Hashable, message: str) -> None:
        claim = object()
        if self._given.setdefault(key, claim) is claim:
            self.emit(message)

    def emit(self, message: str) -> None:
        message = filter_secrets(about(self.stream, message))
        if self.repository is None:
            logging.getLogger("airbyte").warning(message)
        else:
            log = AirbyteLogMessage(level=Level.WARN, message=message)
            self.repository.emit_message(AirbyteMessage(type=Type.LOG, log=log))

    def __deepcopy__(self, memo: Any) -> "Warnings":
        # A copied component still belongs to the same stream, and a queue cannot be copied.
        return self


@dataclass(frozen=True)
class BuildContext:
    warnings: Warnings = field(default_factory=Warnings)
    # What a miss does when the extractor does not say.
    on_missing_path: OnMissingPath = OnMissingPath.ignore
    # For an expander that a user's extractor calls. Our extractors look at their own decoder.
    under_xml: bool = False
    # Steps write into records, so what these read of a page is set aside before they run.
    paginator_templates: tuple[str, ...] = ()
    # Lets `try` see how a path fares. It takes a field's name and path, and gives the path to use.
    watch: Callable[[str, Path], Path] | None = None

    def watched(self, field_name: str, path: Path) -> Path:
        return path if self.watch is None else self.watch(field_name, path)


_offer: ContextVar[tuple[BuildContext, str] | None] = ContextVar(__name__, default=None)


@contextmanager
def offering(context: BuildContext, class_name: str = "") -> Iterator[None]:
    """While the CDK builds a custom component, whose arguments are not ours to choose."""
    token = _offer.set((context, class_name.rpartition(".")[2]))
    try:
        yield
    finally:
        _offer.reset(token)


def offered_context() -> BuildContext | None:
    offer = _offer.get()
    return offer and offer[0]


@dataclass
class Component:
    """The base of our dataclasses. It has a context whatever a subclass's constructor does."""

    build_context: BuildContext | None = field(
        default=None, kw_only=True, repr=False, compare=False
    )

    def __new__(cls, *arguments: Any, **fields: Any) -> Any:
        self = super().__new__(cls)
        # An offer is for the class that the manifest names, not for what that class builds.
        offer = _offer.get()
        vars(self)["_offered_context"] = offer[0] if offer and offer[1] == cls.__name__ else None
        return self

    @property
    def stream_context(self) -> BuildContext:
        return self.build_context or vars(self)["_offered_context"] or self._own_context

    @cached_property
    def _own_context(self) -> BuildContext:
        return BuildContext(Warnings(getattr(self, "message_repository", None)))
