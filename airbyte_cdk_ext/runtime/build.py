"""From a definition to one of our components. Nothing here knows one type from another.

A component is a dataclass named as in the schema, in a module named after it, whose arguments are
its fields there.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import Any, cast

import pydantic
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.declarative.requesters.paginators import PaginatorTestReadDecorator
from airbyte_cdk.sources.types import Config

from airbyte_cdk_ext import models
from airbyte_cdk_ext.models import OnMissingPath
from airbyte_cdk_ext.runtime import guards
from airbyte_cdk_ext.runtime.context import BuildContext
from airbyte_cdk_ext.runtime.definitions import Node, completed, component_types
from airbyte_cdk_ext.runtime.errors import DefinitionError, Place, Problem
from airbyte_cdk_ext.runtime.model_errors import model_problems

_FOLDERS = ("extractors", "expanders", "stages")
_FAILED = object()


class Unbuilt(RecordExtractor):
    """Stands for a retriever or a custom extractor, so that ours round it can be checked."""

    def extract_records(self, response: Any) -> Iterable[Any]:
        return ()

    def read_records(self, **arguments: Any) -> Iterable[Any]:
        """As a retriever it fetches nothing, so an expander uses the embedded items."""
        return ()


@dataclass
class Builder:
    config: Config
    context: BuildContext = field(default_factory=BuildContext)
    decoder: Decoder | None = None
    # Builds a retriever or a custom extractor. By default no such code is loaded.
    build_other: Callable[[dict[str, Any]], Any] = lambda definition: Unbuilt()
    # Says what is wrong with a definition that its model refuses.
    explain: Callable[[Node], list[Problem]] = model_problems
    # By type: a factory's own method for it, which takes a model and the context.
    overrides: Mapping[str, Callable[[Any, BuildContext], Any]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list, init=False)

    def build(self, root: Node) -> Any:
        """The component, or a DefinitionError that lists what is wrong with it."""
        return self._unless_faulty(self.attempt(root))

    def build_model(self, model: Any) -> Any:
        """For a factory's own method, which must not be asked for the same model again."""
        return self._unless_faulty(self._construct(model, (), self.context))

    def attempt(self, root: Node) -> Any:
        """The component, or None. What is wrong is left in `problems`."""
        self.problems = root.nesting_problems()
        if self.problems:
            return None
        if not root.has_our_type and root.type_name != "CustomRecordExtractor":
            self.problems = self.explain(root)
            return None
        root = completed(root)
        try:
            model = getattr(models, str(root.type_name)).model_validate(root.definition)
        except pydantic.ValidationError:
            self.problems = self.explain(root) or model_problems(root)
            return None
        self.problems += guards.inner_option_problems(root)
        component = self._value_of(model, root.place, self.context)
        return None if component is _FAILED else component

    def _unless_faulty(self, component: Any) -> Any:
        warnings = self.context.warnings
        if errors := [problem for problem in self.problems if not problem.is_warning]:
            raise DefinitionError(*errors, stream=warnings.stream)
        for problem in self.problems:
            warnings.once(problem, problem.with_place())
        return component

    def _value_of(self, value: Any, place: Place, context: BuildContext) -> Any:
        if isinstance(value, list):
            built = [self._value_of(each, (*place, n), context) for n, each in enumerate(value)]
            return _FAILED if any(each is _FAILED for each in built) else built
        if type(type(value)) is not type(pydantic.BaseModel):
            return value
        name = type(value).__name__
        if name in self.overrides:
            return self.overrides[name](value, context)
        if name in component_types():
            return self._construct(value, place, context)
        definition = value.model_dump(by_alias=True)
        self.problems += [problem.under(*place) for problem in guards.fetching_problems(definition)]
        return self.build_other(definition)

    def _construct(self, model: Any, place: Place, context: BuildContext) -> Any:
        """Every fault among a component's children is noted, and it is then not built itself."""
        cls = component_class(type(model).__name__)
        arguments = {
            name: self._value_of(value, (*place, name), self._inner_context)
            for name, value in vars(model).items()
            if value is not None and name not in ("type", "parameters")
        }
        if any(value is _FAILED for value in arguments.values()):
            return _FAILED
        shared = self._shared_arguments(model, arguments, context)
        accepted = _accepted(cls)
        try:
            return cls(**arguments, **{k: v for k, v in shared.items() if k in accepted})
        except DefinitionError as error:
            self.problems += [problem.under(*place) for problem in error.problems]
            return _FAILED

    @cached_property
    def _inner_context(self) -> BuildContext:
        return replace(self.context, on_missing_path=OnMissingPath.ignore)

    def _shared_arguments(
        self, model: Any, arguments: Mapping[str, Any], context: BuildContext
    ) -> dict[str, Any]:
        retriever = arguments.get("truncated_list_retriever")
        paginator = getattr(retriever, "paginator", None)
        is_capped = retriever is not None and (
            isinstance(paginator, PaginatorTestReadDecorator) or isinstance(retriever, Unbuilt)
        )
        return {
            "config": self.config,
            "parameters": model.parameters or {},
            "build_context": context,
            "message_repository": context.warnings.repository,
            "suppress_incomplete_fetch_warning": is_capped,
            **({} if self.decoder is None else {"decoder": self.decoder}),
        }


def public_class(name: str) -> type:
    """The dataclass of a component, or else an enum of the schema."""
    return component_class(name) if name in component_types() else getattr(models, name)


@cache
def component_class(type_name: str) -> type:
    module = re.sub("(?<!^)(?=[A-Z])", "_", type_name).lower()
    names = (f"{__package__}.{folder}.{module}" for folder in _FOLDERS)
    return cast(type, getattr(import_module(next(filter(find_spec, names))), type_name))


@cache
def _accepted(cls: type) -> frozenset[str]:
    return frozenset(inspect.signature(cls.__init__).parameters)  # type: ignore[misc]
