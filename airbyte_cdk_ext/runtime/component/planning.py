"""Making a component's plan once, and again only when an option or a template's value changes."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from itertools import chain
from operator import is_
from typing import Generic, NamedTuple, TypeVar

from airbyte_cdk.sources.declarative.decoders import Decoder
from airbyte_cdk.sources.declarative.decoders.decoder_parser import Parser
from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.types import Config

from ..paths import Path, as_templates, is_template, render_or_placeholder
from ..support import OWNED, Ownership, is_xml
from .base import Component
from .path_option import PathOption

P = TypeVar("P")


class _Rendering(NamedTuple):
    template: InterpolatedString
    config: Config
    text: str

    def has_changed(self) -> bool:
        return render_or_placeholder(self.template, self.config) != self.text


@dataclass(frozen=True)
class Planning:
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


class Planned(Generic[P]):
    """The base of a component that has a plan.

    Connectors assign options after building, so the plan is made again after each such change.
    """

    # The plan is in a slot, so that neither `vars` nor a copy of the component includes it.
    __slots__ = ("_made",)
    # The plan; the lists and dict views that hold the options; the values that those held when the
    # plan was made; and the templates that were rendered for it.
    _made: tuple[P, list[Iterable[object]], list[object], list[_Rendering]]

    @abstractmethod
    def make_plan(self, planning: Planning) -> P: ...

    def current_plan(self) -> P:
        try:
            plan, views, values, renderings = self._made
            is_same = all(map(is_, chain.from_iterable(views), values))
            if is_same and not (renderings and any(map(_Rendering.has_changed, renderings))):
                return plan
        except AttributeError:
            pass
        planning = Planning()
        plan = self.make_plan(planning)
        # The values are compared by position. The new object at the end marks the last position, so
        # that a list which grows or shrinks moves it and is noticed.
        views = [*_views_of(self), [object()]]
        self._made = plan, views, list(chain.from_iterable(views)), planning.renderings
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
