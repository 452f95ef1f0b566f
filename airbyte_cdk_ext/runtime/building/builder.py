"""Building one of our components from its definition. This module has no code for any one type.

Each component is a dataclass that has the name of its entry in the schema. Its module is named
after it, and its arguments are the fields of that entry.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, cast

import pydantic
import requests
from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.extractors.record_extractor import RecordExtractor
from airbyte_cdk.sources.declarative.models import declarative_component_schema as cdk_models
from airbyte_cdk.sources.declarative.requesters.paginators import PaginatorTestReadDecorator
from airbyte_cdk.sources.http_logger import format_http_message
from airbyte_cdk.sources.types import Config

from ... import models
from .. import adapter
from ..component import BuildContext, within
from ..extractors.base import BaseExtractor
from ..losses import Role
from ..messages import DefinitionError, Place, Problem, quote
from ..page import replace_stock_decoder
from ..paths.segments import string_for_a_path
from ..values import Json, JsonObject
from . import guards
from .definitions import (
    Node,
    child_types,
    class_name_of,
    completed,
    component_types,
    extractor_types,
)

_FOLDERS = ("extractors", "expanders", "stages")
_HOLDERS = {"ParentFieldPath": "RecordExpander", "TableColumns": "TableExtractor"}
_FAILED = object()
# The name that stock gives this retriever; it shows in the Connector Builder and in cache files.
_FETCHER_NAME = "record_expander_truncated_list"
Model = pydantic.BaseModel


def _log_fetch(response: requests.Response) -> Json:
    description = "Fetches the whole of a list that a parent embedded only in part."
    title = "Truncated list request"
    return format_http_message(response, title, description, _FETCHER_NAME, is_auxiliary=True)


def model_problems(root: Node) -> list[Problem]:
    if not root.has_our_type and root.type_name != "CustomRecordExtractor":
        return [_wrong_type(root, [*extractor_types(), "CustomRecordExtractor"])]
    return list(dict.fromkeys(problem for node in root.walk() for problem in _own_problems(node)))


def _own_problems(node: Node) -> Iterator[Problem]:
    """Each child reports its own, since pydantic does not say which of several models failed."""
    model = getattr(models, node.type_name or "", None)
    if model is None or not issubclass(model, pydantic.BaseModel):
        return
    depth, mentioned = len(node.place), set()
    for child in node.children:
        allowed = child_types(str(node.type_name))[str(child.place[depth])]
        if child.type_name not in allowed:
            yield _wrong_type(child, allowed)
    children = [child.place[depth:] for child in node.children]
    try:
        model.model_validate(node.definition)
    except pydantic.ValidationError as errors:
        for error in errors.errors():
            field = str(error["loc"][0])
            if field not in mentioned and not any(error["loc"][: len(at)] == at for at in children):
                mentioned.add(field)
                yield _problem(error, node.definition.get(field)).under(*node.place)


def _problem(error: Any, value: Any) -> Problem:
    field = error["loc"][0]
    if error["type"] == "missing" and value is None:
        return Problem(f"{field} is missing.", "Add it.")
    if error["type"] == "list_type" and isinstance(value, str):
        return string_for_a_path(value, field)
    return Problem(f"{field}: {error['msg']}.", "Correct it.", (field,))


def _wrong_type(node: Node, allowed: list[str]) -> Problem:
    cause = f"{quote(node.type_name)} is not a type that this field takes."
    remedy = f"Use one of: {', '.join(allowed)}."
    return Problem(cause if node.type_name else "This has no type.", remedy, node.place)


class Unbuilt(RecordExtractor):
    """Stands for a retriever or a custom extractor, so that checks load no user's code."""

    def extract_records(self, response: requests.Response) -> Iterable[Json]:
        return ()

    def read_records(self, **arguments: object) -> Iterable[Json]:
        """As a retriever it fetches nothing, so an expander uses the embedded items."""
        return ()


@dataclass
class Builder:
    """The one way that the factory, the carrier, `try` and `validate` build a component."""

    config: Config
    context: BuildContext = field(default_factory=BuildContext)
    decoder: Decoder | None = None
    # Builds a retriever or a custom extractor. By default no such code is loaded.
    build_other: Callable[[JsonObject, Decoder | None], object] = lambda *_: Unbuilt()
    # Says what is wrong with a definition that its model refuses.
    explain: Callable[[Node], list[Problem]] = model_problems
    # For each type that a factory's subclass builds itself: the method that does so.
    overrides: Mapping[str, Callable[[Model, Decoder | None], object]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        if self.decoder is not None:
            self.decoder = replace_stock_decoder(self.decoder, self.context.warnings)
            self.context = replace(self.context, decoder=self.decoder)

    def build(self, root: Node) -> Any:
        """The component, or a DefinitionError that lists what is wrong with it."""
        component = self._unless_faulty(self.attempt(root))
        if self.context.role is Role.stream and isinstance(component, BaseExtractor):
            self.context.lists_read.update(component.extractor_traits().record_ways)
        return component

    def build_model(self, model: Model) -> Any:
        """It ignores `overrides`, since an overriding method calls this through `super()`."""
        return self._unless_faulty(self._construct(model, (), self.context))

    def attempt(self, root: Node) -> Any:
        """The component, or None. What is wrong is left in `problems`."""
        self.problems = root.nesting_problems()
        if self.problems or not (root.has_our_type or root.type_name == "CustomRecordExtractor"):
            self.problems = self.problems or self.explain(root)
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
            return within(context, partial(self.overrides[name], value, self.decoder))
        if name in component_types():
            return self._construct(value, place, context)
        definition = value.model_dump(by_alias=True)
        self.problems += [problem.under(*place) for problem in guards.fetching_problems(definition)]
        if is_fetcher(definition):
            context = replace(context, role=Role.fetch, selector_role=Role.fetch)
        context = replace(context, custom_class=class_name_of(definition))
        return within(context, partial(self.build_other, definition, self.decoder))

    def _construct(self, model: Model, place: Place, context: BuildContext) -> Any:
        """Builds the children first. If any is faulty, the component itself is not built."""
        cls = component_class(type(model).__name__)
        arguments = {
            name: self._value_of(value, (*place, name), self._inner_context)
            for name, value in vars(model).items()
            if name in model.model_fields_set - {"type", "parameters"} and value is not None
        }
        if any(value is _FAILED for value in arguments.values()):
            return _FAILED
        shared, accepted = self._shared_arguments(model, arguments, context), _accepted(cls)
        try:
            return cls(**arguments, **{k: v for k, v in shared.items() if k in accepted})
        except DefinitionError as error:
            self.problems += [problem.under(*place) for problem in error.problems]
            return _FAILED

    @cached_property
    def _inner_context(self) -> BuildContext:
        return replace(self.context, role=Role.other)

    def _shared_arguments(self, model: Model, own: JsonObject, context: BuildContext) -> JsonObject:
        retriever = own.get("truncated_list_retriever")
        is_capped = isinstance(getattr(retriever, "paginator", None), PaginatorTestReadDecorator)
        return {
            "config": self.config,
            "parameters": vars(model)["parameters"] or {},
            "build_context": context,
            "message_repository": context.warnings.repository,
            "suppress_incomplete_fetch_warning": is_capped or isinstance(retriever, Unbuilt),
            **adapter.given(decoder=self.decoder),
        }


@cache
def component_class(type_name: str) -> type:
    """The class stands in the module of its own name, or in that of the type that holds it."""
    module = re.sub("(?<!^)(?=[A-Z])", "_", _HOLDERS.get(type_name, type_name)).lower()
    runtime = __name__.rsplit(".", 2)[0]
    names = (f"{runtime}.{folder}.{module}" for folder in _FOLDERS)
    return cast(type, getattr(import_module(next(filter(find_spec, names))), type_name))


@cache
def _accepted(cls: type) -> frozenset[str]:
    return frozenset(inspect.signature(cls.__init__).parameters)  # type: ignore[misc]


def is_fetcher(definition: Mapping[str, Any]) -> bool:
    return not definition["type"].endswith("Extractor")


def build_nested(
    factory: adapter.StockFactory, config: Config, definition: JsonObject, decoder: Decoder | None
) -> Any:
    arguments: dict[str, Any] = {"decoder": decoder}
    if is_fetcher(definition):
        arguments = {"name": _FETCHER_NAME, "primary_key": None, "transformations": []}
        arguments |= {"log_formatter": _log_fetch, **adapter.fetcher_arguments(definition["type"])}
    model_type = getattr(cdk_models, definition["type"])
    return factory.create_component(model_type, definition, config, **arguments)
