"""The base of our components: their context, their path options, and when a plan is made anew."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from functools import cached_property
from itertools import chain
from operator import is_
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar, cast

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.decoders.decoder_parser import Parser
from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.types import Config

from .losses import Role, Warnings
from .paths import (
    Parameters,
    Path,
    Segment,
    as_templates,
    compile_path,
    is_template,
    render_or_placeholder,
)
from .paths.segments import render, string_for_a_path, texts_of
from .support import OWNED, DefinitionError, Ownership, Problem, as_member, is_xml, refuse

T = TypeVar("T")
P = TypeVar("P")
_SOURCES_NAMED = 8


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


Segments = Sequence[Segment]


class HasPaths(Protocol):
    def template_inputs(self) -> tuple[Config, Parameters]: ...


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
    # A sync does not warn when this path finds nothing, since optional fields are common. `try`
    # does.
    may_miss: bool = False
    # The private attribute in which stock keeps the path as templates. Some connectors change it.
    kept_as: str | None = None

    def check_shape(self, component: HasPaths) -> None:
        value = getattr(component, self.name)
        if self.is_list and not all(isinstance(each, list | tuple) for each in value or ()):
            cause = f"{self.name} is a list of paths, and each of them a list."
            raise DefinitionError(Problem(cause, "Write it as [[a, b], [c]].", (self.name,)))
        if isinstance(value, str):
            raise DefinitionError(string_for_a_path(value, self.name))

    def segments(self, component: HasPaths) -> list[Segments]:
        """The segments of each path in the field.

        An unset field for one path gives the empty path.
        """
        value = getattr(component, self.kept_as or self.name) or ()
        return list(value) if self.is_list else [value]

    def problems(self, component: HasPaths) -> Iterator[Problem]:
        if not self.one_place or getattr(component, self.name) is None:
            return
        for segments in self.segments(component):
            path = self.compile(segments, *component.template_inputs(), is_lenient=True)
            if not path and not self.may_be_empty:
                yield self._problem("cannot be empty.", "Name at least one key.")
            place = path.part(0, -1) if self.may_end_in_star and path.ends_in_star else path
            if place.has_star or place.descends:
                cause = f"must name one place, but {path} has a wildcard."
                yield self._problem(cause, "Replace * or ** with a key or an index.")

    def as_written(self, component: HasPaths) -> Path:
        """The path, for checks and messages.

        A template that cannot be rendered yet becomes a placeholder.
        """
        return self.compile(
            self.segments(component)[0], *component.template_inputs(), is_lenient=True
        )

    def resolve(self, component: HasPaths) -> Path:
        return self.compile(self.segments(component)[0], *component.template_inputs())

    def compile(
        self,
        segments: Segments,
        config: Config,
        parameters: Parameters,
        *,
        is_lenient: bool = False,
        under_xml: bool = False,
    ) -> Path:
        texts = texts_of(segments)
        labels: tuple[str, ...] = ()
        if any(map(is_template, texts)):
            text_of = render_or_placeholder if is_lenient else render
            rendered = [text_of(each, config) for each in as_templates(segments, parameters)]
            pairs = zip(texts, rendered, strict=True)
            texts, labels = tuple(rendered), tuple(a if "config" in a else b for a, b in pairs)
        return compile_path(texts, self.one_place and not is_lenient, labels, under_xml)

    def _problem(self, cause: str, remedy: str) -> Problem:
        return Problem(f"{self.name} {cause}", remedy, (self.name,))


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


class _Rendering(NamedTuple):
    template: InterpolatedString
    config: Config
    text: str

    def has_changed(self) -> bool:
        return render_or_placeholder(self.template, self.config) != self.text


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

    def paths(
        self, component: Component, option: PathOption, config: Config | None = None
    ) -> list[Path]:
        """The option's paths. `config` is used if the component has no config of its own."""
        own, parameters = component.template_inputs()
        config, paths = own if own or config is None else config, []
        for segments in option.segments(component):
            templates = (t for t in as_templates(segments, parameters) if is_template(t.string))
            self.renderings.extend(
                _Rendering(each, config, render_or_placeholder(each, config)) for each in templates
            )
            paths.append(
                option.compile(segments, config, parameters, under_xml=is_xml(self.decoder))
            )
        trace = component.stream_context.trace_path if option.may_miss else None
        return [trace(option.name, path) for path in paths] if trace else paths


class PlanCache(Generic[P]):
    """The base of a component that has a plan.

    Connectors assign options after building, so the plan is made again after each such change.
    """

    # The plan is in a slot, so that neither `vars` nor a copy of the component includes it.
    __slots__ = ("_made",)
    # The plan; the lists and dict views that hold the options; the values that those held when the
    # plan was made; and the templates that were rendered for it.
    _made: tuple[P, list[Iterable[object]], list[object], list[_Rendering]]

    @abstractmethod
    def make_plan(self, around: Surroundings) -> P: ...

    def current_plan(self) -> P:
        try:
            plan, views, values, renderings = self._made
            is_same = all(map(is_, chain.from_iterable(views), values))
            if is_same and not (renderings and any(map(_Rendering.has_changed, renderings))):
                return plan
        except AttributeError:
            pass
        around = Surroundings()
        plan = self.make_plan(around)
        # The values are compared by position. The new object at the end marks the last position, so
        # that a list which grows or shrinks moves it and is noticed.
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
            yield value.last_assignment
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
    # The extractor gives more or fewer records than the page has items, as for a tree or a
    # collection.
    regroups: bool = False
    combines: bool = False
    has_union: bool = False
    has_value_field: bool = False
    reads_table: bool = False
    # A user's own code, or a fetch, gets the document or the response.
    runs_other_code: bool = False
    depth: int = 1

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
    """The path, if it joins several lists into one when used as a `field_path`.

    Otherwise nothing.
    """
    # One `*` gives a record for each element; any other wildcard gives each match's items.
    return (path,) if len(path.wildcards) > (1 if path.has_star else 0) else ()
