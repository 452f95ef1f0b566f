"""The base of our dataclasses."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, ClassVar, cast

from airbyte_cdk.sources.types import Config

from ..losses import Warnings
from ..paths import Parameters, as_templates
from ..support import Problem, as_member, refuse
from .context import BuildContext, current_context
from .path_option import PathOption


@dataclass
class Component:
    """The base of every component.

    It checks the options when the component is built. It also provides a BuildContext, even to a
    subclass that has its own constructor.
    """

    # The component's fields that hold paths, and its fields that hold a member of an enum.
    PATHS: ClassVar[tuple[PathOption, ...]] = ()
    ENUMS: ClassVar[tuple[tuple[str, type[Enum]], ...]] = ()

    build_context: BuildContext | None = field(
        default=None, kw_only=True, repr=False, compare=False
    )

    def __new__(cls, *arguments: object, **fields: object) -> Any:
        self = super().__new__(cls)
        # Only the class that the manifest names gets the context. Components which that class
        # builds in its constructor do not.
        context = current_context.get()
        is_named = context is not None and context.custom_class == cls.__name__
        vars(self).update(_custom_context=context if is_named else None, _path_parameters=None)
        vars(self)["_last_assignment"] = [None]
        return self

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name != "_made":
            self.last_assignment[0] = object()

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        self.last_assignment[0] = object()

    def __post_init__(self, parameters: Parameters) -> None:  # type: ignore[override]
        self._path_parameters = parameters
        for name, enum in self.ENUMS:
            if (value := vars(self).get(name)) is not None:
                setattr(self, name, as_member(enum, value, name))
        for option in self.PATHS:
            option.check_shape(self)
            if option.kept_as:
                templates = as_templates(getattr(self, option.name) or (), parameters)
                setattr(self, option.kept_as, templates)
        of_paths = [problem for option in self.PATHS for problem in option.problems(self)]
        refuse([*of_paths, *self.definition_problems()])

    def definition_problems(self) -> Iterable[Problem]:
        """The problems that come from a combination of options."""
        return ()

    def template_inputs(self) -> tuple[Config, Parameters]:
        config = getattr(self, "config", None)
        return {} if config is None else config, self._path_parameters

    @property
    def last_assignment(self) -> list[object]:
        """A list whose one item is replaced whenever an attribute changes.

        A plan compares that item to see whether the plan is out of date.
        """
        return cast(list[object], vars(self)["_last_assignment"])

    @property
    def stream_context(self) -> BuildContext:
        return self.build_context or vars(self)["_custom_context"] or self._own_context

    @cached_property
    def _own_context(self) -> BuildContext:
        return BuildContext(Warnings(getattr(self, "message_repository", None)))
