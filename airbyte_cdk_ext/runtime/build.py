"""From a definition to one of our components. Nothing here knows one type from another.

A component is a dataclass in `extractors` or `expanders`, named as in the schema, whose arguments
are its fields there.
"""

import inspect
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

import pydantic
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.declarative.requesters.paginators import PaginatorTestReadDecorator
from airbyte_cdk.sources.message import MessageRepository
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext import models
from airbyte_cdk_ext.manifest.schema import component_types
from airbyte_cdk_ext.manifest.schema_errors import definition_problems
from airbyte_cdk_ext.runtime import expanders, extractors
from airbyte_cdk_ext.runtime.definitions import Node, completed
from airbyte_cdk_ext.runtime.errors import DefinitionError, Place, Problem, Warnings
from airbyte_cdk_ext.runtime.guards import fetching_problems, inner_option_problems


class StandIn(RecordExtractor):
    """Holds the place of a component that is not built, so that those round it can be checked."""

    fetches_asked_for = 0

    def extract_records(self, response: Any) -> Iterable[Any]:
        raise NotImplementedError("A stand-in for an extractor is never read.")

    def read_records(self, **arguments: Any) -> Iterable[Any]:
        """As a retriever it fetches nothing, so an expander uses the embedded items."""
        self.fetches_asked_for += 1
        return ()


@dataclass
class Builder:
    config: Config
    decoder: Decoder | None = None
    warnings: Warnings = field(default_factory=Warnings)
    message_repository: MessageRepository | None = None
    # Builds a retriever or a custom extractor. By default no such code is loaded.
    build_other: Callable[[dict[str, Any]], Any] = lambda definition: StandIn()
    problems: list[Problem] = field(default_factory=list, init=False)

    def build(self, root: Node) -> Any:
        """The component, or a DefinitionError that lists everything wrong with it."""
        component = self.attempt(root)
        if errors := [problem for problem in self.problems if not problem.is_warning]:
            raise DefinitionError(*errors, stream=self.warnings.stream)
        for problem in self.problems:
            self.warnings.once(problem, problem.with_place())
        return component

    def attempt(self, root: Node) -> Any:
        """As much of the component as can be built. What is wrong is left in `problems`."""
        self.problems = root.nesting_problems()
        if self.problems:
            return None
        if not root.is_ours and root.type_name != "CustomRecordExtractor":
            self.problems = [
                p.under(*root.place) for p in definition_problems(root.definition, None)
            ]
            return None
        root = completed(root)
        self.problems += inner_option_problems(root)
        model = self._parse(root)
        return None if model is None else self._value_of(model, root.place)

    def _parse(self, root: Node) -> Any:
        try:
            return getattr(models, str(root.type_name)).model_validate(root.definition)
        except pydantic.ValidationError as error:
            problems = definition_problems(root.definition, root.type_name)
            self.problems += [p.under(*root.place) for p in problems or [_first_of(error)]]
            return None

    def _value_of(self, value: Any, place: Place) -> Any:
        if isinstance(value, list):
            built = (self._value_of(entry, (*place, n)) for n, entry in enumerate(value))
            return [entry for entry in built if entry is not None]
        if not isinstance(value, pydantic.BaseModel):
            return value
        if type(value).__name__ in component_types():
            return self._component_of(value, place)
        definition = value.model_dump(by_alias=True)
        self.problems += [problem.under(*place) for problem in fetching_problems(definition)]
        return self.build_other(definition)

    def _component_of(self, model: Any, place: Place) -> Any:
        cls = _classes()[type(model).__name__]
        given = [name for name in type(model).model_fields if name in model.model_fields_set]
        arguments = {
            name: self._value_of(getattr(model, name), (*place, name))
            for name in given
            if name not in ("type", "parameters") and getattr(model, name) is not None
        }
        context = self._context(model, arguments)
        context = {k: v for k, v in context.items() if k in _accepted(cls) and v is not None}
        return self._construct(cls, arguments, context, place)

    def _context(self, model: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
        retriever = arguments.get("truncated_list_retriever")
        is_capped = isinstance(getattr(retriever, "paginator", None), PaginatorTestReadDecorator)
        return {
            "config": self.config,
            "parameters": model.parameters or {},
            "decoder": self.decoder,
            "message_repository": self.message_repository,
            "suppress_incomplete_fetch_warning": is_capped or isinstance(retriever, StandIn),
        }

    def _construct(
        self, cls: type, arguments: dict[str, Any], context: dict[str, Any], place: Place
    ) -> Any:
        try:
            component = cls(**arguments, **context)
        except DefinitionError as error:
            self.problems += [problem.under(*place) for problem in error.problems]
            return _repaired(cls, arguments, context, error)
        component._stream_warnings = self.warnings
        return component


def _repaired(
    cls: type, arguments: dict[str, Any], context: dict[str, Any], error: DefinitionError
) -> Any:
    """The component less its faulty options, so that faults which involve it still show."""
    faulty = {problem.at[0] for problem in error.problems if problem.at}
    try:
        return cls(**{k: v for k, v in arguments.items() if k not in faulty}, **context)
    except (DefinitionError, TypeError):
        return StandIn() if issubclass(cls, RecordExtractor) else None


def _first_of(error: pydantic.ValidationError) -> Problem:
    first = error.errors()[0]
    return Problem(f"{first['msg']}.", "Correct it.", tuple(first["loc"][:1]))


@cache
def _classes() -> dict[str, type]:
    modules = [
        import_module(f"{package.__name__}.{module.name}")
        for package in (extractors, expanders)
        for module in pkgutil.iter_modules(package.__path__)
    ]
    return {
        name: getattr(module, name)
        for module in modules
        for name in component_types() & vars(module).keys()
    }


@cache
def _accepted(cls: type) -> frozenset[str]:
    return frozenset(inspect.signature(cls).parameters)
