"""The base of our components: their context, their path options, and when a plan is made anew."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from enum import Enum
from functools import cached_property
from itertools import chain
from operator import is_
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.decoders.decoder_parser import Parser
from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.types import Config

from .adapter import is_xml
from .losses import Role, Warnings
from .messages import DefinitionError, Problem, quote
from .paths import Parameters, Path, Segments, as_templates, compile_path, is_template
from .paths.segments import render, render_or_placeholder, string_for_a_path
from .values import OWNED, Json, Ownership

T = TypeVar("T")
P = TypeVar("P")
_SOURCES_NAMED = 8


class Cleanups:
    """What stops background work when a read ends. The CDK's threads may never run again."""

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
    role: Role = Role.other
    cleanups: Cleanups = field(default_factory=Cleanups)
    # The catalog's stream that the component works for. For a parent, that is the substream.
    catalog_stream: str | None = None
    is_in_a_parent: bool = False
    # The role that a RecordSelector which is built in this context gives its extractor.
    selector_role: Role = Role.stream
    # The stream's decoder, for an expander that a user's extractor calls directly.
    decoder: Decoder | None = field(default=None, compare=False)
    # None when the retriever is not known, as for an extractor that is built on its own.
    has_paginator: bool | None = None
    # The templates of a CursorPagination, and what copies the parts of a page that those read.
    paginator_templates: tuple[str, ...] = ()
    parts_read: Callable[[tuple[str, ...], Json], Json] | None = None
    # The keys that lead to the records of each stream that reads the same URL.
    lists_read: set[tuple[str, ...]] = field(default_factory=set, compare=False)
    # For `try`: takes a field's name and its path, and gives a path that notes what it finds.
    trace_path: Callable[[str, Path], Path] | None = None
    # The `class_name` of the custom component that the CDK is building now.
    custom_class: str | None = None


# The CDK does not pass our arguments on to nested components, so a variable holds the context.
current_context: ContextVar[BuildContext | None] = ContextVar(__name__, default=None)


def within(context: BuildContext, build: Callable[[], T]) -> T:
    token = current_context.set(context)
    try:
        return build()
    finally:
        current_context.reset(token)


def _path_of(
    segments: Segments,
    config: Config,
    parameters: Parameters,
    text_of: Callable[[InterpolatedString, Config], str],
    one_place: bool = False,
    under_xml: bool = False,
) -> Path:
    """`text_of` renders a segment."""
    texts = tuple([s.string if isinstance(s, InterpolatedString) else str(s) for s in segments])
    if not any(map(is_template, texts)):
        return compile_path(texts, one_place, (), under_xml)
    rendered = tuple(text_of(each, config) for each in as_templates(segments, parameters))
    labels = tuple(a if "config" in a else b for a, b in zip(texts, rendered, strict=True))
    return compile_path(rendered, one_place, labels, under_xml)


@dataclass(frozen=True)
class PathOption:
    name: str
    # The path must name one place: wildcards are refused, and a glob is read as a plain key.
    one_place: bool = False
    may_be_empty: bool = True
    # The path may end in "*", which stands for a key that comes from the data.
    may_end_in_star: bool = False
    # The field holds several paths.
    is_list: bool = False
    # Only `try` warns when this path finds nothing, since optional fields are common.
    may_miss: bool = False
    # The private attribute in which stock keeps the path as templates. Some connectors change it.
    kept_as: str | None = None

    def check_shape(self, component: "Component") -> None:
        value = getattr(component, self.name)
        if self.is_list and not all(isinstance(each, list | tuple) for each in value or ()):
            cause = "is a list of paths, and each of them a list."
            raise DefinitionError(self._problem(cause, "Write it as [[a, b], [c]]."))
        if isinstance(value, str):
            raise DefinitionError(string_for_a_path(value, self.name))

    def segments(self, component: "Component") -> list[Segments]:
        """Of each path in the field. An unset field for one path gives the empty path."""
        value = getattr(component, self.kept_as or self.name) or ()
        return list(value) if self.is_list else [value]

    def problems(self, component: "Component") -> Iterator[Problem]:
        is_checked = self.one_place and getattr(component, self.name) is not None
        for segments in self.segments(component) if is_checked else ():
            path = _path_of(segments, *component.template_inputs(), render_or_placeholder)
            if not path and not self.may_be_empty:
                yield self._problem("cannot be empty.", "Name at least one key.")
            place = path.part(0, -1) if self.may_end_in_star and path.ends_in_star else path
            if place.has_star or place.descends:
                cause = f"must name one place, but {path} has a wildcard."
                yield self._problem(cause, "Replace * or ** with a key or an index.")

    def as_written(self, owner: "Component") -> Path:
        """For checks and messages. A template that cannot be rendered yet becomes a placeholder."""
        return _path_of(self.segments(owner)[0], *owner.template_inputs(), render_or_placeholder)

    def resolve(self, owner: "Component") -> Path:
        return _path_of(self.segments(owner)[0], *owner.template_inputs(), render, self.one_place)

    def _problem(self, cause: str, remedy: str) -> Problem:
        return Problem(f"{self.name} {cause}", remedy, (self.name,))


@dataclass
class Component:
    """Checks its options when it is built. It has a BuildContext even with a user's constructor."""

    # The component's fields that hold paths, and its fields that hold a member of an enum.
    PATHS: ClassVar[tuple[PathOption, ...]] = ()
    ENUMS: ClassVar[dict[str, type[Enum]]] = {}

    build_context: BuildContext | None = field(
        default=None, kw_only=True, repr=False, compare=False
    )

    def __new__(cls, *arguments: object, **fields: object) -> Any:
        self, context = super().__new__(cls), current_context.get()
        # Only the class that the manifest names gets the context, and not those that it builds.
        is_named = context and f".{context.custom_class}".endswith(f".{cls.__name__}")
        vars(self).update(_custom_context=context if is_named else None, _path_parameters=None)
        # Its one item is replaced whenever an attribute changes, and a plan is then out of date.
        vars(self)["_last_assignment"] = [None]
        return self

    def __setattr__(self, name: str, value: object) -> None:
        if name in self.ENUMS and value is not None:
            value = as_member(self.ENUMS[name], value, name)
        super().__setattr__(name, value)
        if name != "_made":
            vars(self)["_last_assignment"][0] = object()

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        vars(self)["_last_assignment"][0] = object()

    def __post_init__(self, parameters: Parameters) -> None:  # type: ignore[override]
        self._path_parameters = parameters
        for option in self.PATHS:
            option.check_shape(self)
            if option.kept_as:
                templates = as_templates(getattr(self, option.name) or (), parameters)
                setattr(self, option.kept_as, templates)
        problems = [problem for option in self.PATHS for problem in option.problems(self)]
        if problems := [*problems, *self.definition_problems()]:
            raise DefinitionError(*problems)

    def definition_problems(self) -> Iterable[Problem]:
        """The problems that come from a combination of options."""
        return ()

    def template_inputs(self) -> tuple[Config, Parameters]:
        config = getattr(self, "config", None)
        return {} if config is None else config, self._path_parameters

    @property
    def stream_context(self) -> BuildContext:
        return self.build_context or vars(self)["_custom_context"] or self._own_context

    @cached_property
    def _own_context(self) -> BuildContext:
        return BuildContext(Warnings(getattr(self, "message_repository", None)))


def as_member(enum: type[Enum], value: object, field: str) -> Enum:
    """Takes our enum's member, stock's member of the same name, or its value as a string."""
    name, choices = value.value if isinstance(value, Enum) else value, [e.value for e in enum]
    if name in choices:
        return enum(name)
    remedy = f"Use one of: {', '.join(choices)}."
    raise DefinitionError(Problem(f"{field} cannot be {quote(name)}.", remedy, (field,)))


# A template in a path, the config that it reads, and the text that it gave.
_Rendering = tuple[InterpolatedString, Config, str]


@dataclass(frozen=True)
class Surroundings:
    """What the outer components tell an inner one while a plan is made."""

    # It decides how paths are compiled. None stands for JSON.
    decoder: Decoder | None = None
    # Several branches read the body. So the documents are kept, and the body must not be a stream.
    has_several_readers: bool = False
    # A lookup reads the document that a record comes from, so documents are read one at a time.
    follows_documents: bool = False
    # BORROWED when another branch, or a lookup, reads the same parts of the documents.
    documents: Ownership = OWNED
    renderings: list[_Rendering] = field(default_factory=list)

    def path(self, component: Component, option: PathOption, config: Config | None = None) -> Path:
        return self.paths(component, option, config)[0]

    def paths(self, owner: Component, option: PathOption, config: Json = None) -> list[Path]:
        """The option's paths. `config` is used if the component has no config of its own."""
        own, parameters = owner.template_inputs()
        config = own if own or config is None else config

        def noting(template: InterpolatedString, config: Config) -> str:
            if is_template(template.string):
                self.renderings.append((template, config, render_or_placeholder(template, config)))
            return render(template, config)

        options = config, parameters, noting, option.one_place, is_xml(self.decoder)
        paths = [_path_of(segments, *options) for segments in option.segments(owner)]
        trace = owner.stream_context.trace_path if option.may_miss else None
        return [trace(option.name, path) for path in paths] if trace else paths


class PlanCache(Generic[P]):
    """The base of a component with a plan, which is made again when a connector assigns options."""

    # The plan is in a slot, so that neither `vars` nor a copy of the component includes it.
    __slots__ = ("_made",)
    # The plan; the lists and dict views that hold the options; the values that those held when the
    # plan was made; and the templates that were rendered for it.
    _made: tuple[P, list[Iterable[object]], list[object], list[_Rendering]]

    @abstractmethod
    def make_plan(self, around: Surroundings) -> P: ...

    def current_plan(self) -> P:
        if made := getattr(self, "_made", None):
            plan, views, values, renderings = made
            is_same = all(map(is_, chain.from_iterable(views), values))
            if is_same and all(render_or_placeholder(t, c) == text for t, c, text in renderings):
                return cast(P, plan)
        plan = self.make_plan(around := Surroundings())
        # The values are compared by position. A list that grows or shrinks moves the last object.
        views = [*_views_of(self), [object()]]
        self._made = plan, views, list(chain.from_iterable(views)), around.renderings
        return plan

    def __getstate__(self) -> dict[str, object]:
        return vars(self)


def _views_of(root: object) -> Iterator[Iterable[object]]:
    """Collections whose items change whenever a nested component, decoder or list changes."""
    pending, seen = [root], set()
    for value in pending:
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, list):
            yield value
            pending += value
        elif isinstance(value, Component):
            yield vars(value)["_last_assignment"]
            names = {each.name: each.name for each in fields(value) if each.init}
            names |= {option.name: option.kept_as for option in value.PATHS if option.kept_as}
            pending += (getattr(value, name, None) for name in names.values())
        elif isinstance(value, Decoder | Parser):
            yield vars(value).values()
            pending += (each for each in vars(value).values() if not isinstance(each, list))


class ExtractorTraits(NamedTuple):
    # For messages: the name and the path of each field that leads to the records.
    sources: tuple[tuple[str, object], ...] = ()
    decoders: tuple[object, ...] = ()
    # Paths that join several lists into one, so that a count cannot show where each list ended.
    flattening: tuple[Path, ...] = ()
    # For each branch, the keys that lead to its records. With no keys, the document is a record.
    record_ways: tuple[tuple[str, ...], ...] = ()
    # The keys that lead to a table's column names.
    header_ways: tuple[tuple[str, ...], ...] = ()
    # The fields at the top of a record that an expander's parent_fields write.
    copied_fields: tuple[str, ...] = ()
    expands: bool = False
    # It gives more or fewer records than the page has items, as for a tree or a collection.
    regroups: bool = False
    combines: bool = False
    has_union: bool = False
    has_value_field: bool = False
    reads_table: bool = False
    # A user's own code, or a fetch, gets the document or the response.
    runs_other_code: bool = False
    depth: int = 1

    @classmethod
    def of_path(cls, path: Path, decoder: object) -> "ExtractorTraits":
        return cls((("field_path", path),), (decoder,), flattening(path), (path.names,))

    @property
    def label(self) -> str:
        return ", ".join(f"{name} {source}" for name, source in self.sources[:_SOURCES_NAMED])

    def ways_after(self, path: Path) -> tuple[tuple[str, ...], ...]:
        """The `record_ways` of a component that applies this expander to what `path` selects."""
        return tuple(path.names + way for way in self.record_ways)

    def merged_with_children(self, parts: Iterable["ExtractorTraits"]) -> "ExtractorTraits":
        """This component's traits together with those of the components in it."""
        whole = [self, *(part._replace(depth=part.depth + 1) for part in parts)]
        merged: Iterable[Any] = (
            tuple(chain.from_iterable(values)) if isinstance(values[0], tuple) else max(values)
            for values in zip(*whole, strict=True)
        )
        return ExtractorTraits(*merged)


def flattening(path: Path) -> tuple[Path, ...]:
    """The path, if it joins several lists into one as a `field_path`. Otherwise nothing."""
    # One `*` gives a record for each element; any other wildcard gives each match's items.
    return (path,) if len(path.wildcards) > (1 if path.has_star else 0) else ()
