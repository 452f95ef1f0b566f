"""Making a component's plan once, and again only when something that it was made from changes."""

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
    """What a component is told by those round it while a plan is made."""

    under_xml: bool = False
    # Several branches read the documents.
    is_read_again: bool = False
    # A lookup reads each document while its records come out, so they come one at a time.
    follows_documents: bool = False
    # No record may be part of a document, because of either.
    keeps_documents_whole: bool = False
    renderings: list[_Rendering] = field(default_factory=list)

    def path(self, component: Component, option: PathOption, config: Config | None = None) -> Path:
        return self.paths(component, option, config)[0]

    def paths(
        self, component: Component, option: PathOption, config: Config | None = None
    ) -> list[Path]:
        """`config` serves a component that was given none."""
        own, parameters = component.template_inputs()
        config, paths = own if own or config is None else config, []
        for segments in option.segments(component):
            templates = (t for t in as_templates(segments, parameters) if is_template(t.string))
            self.renderings.extend(
                _Rendering(each, config, render_or_placeholder(each, config)) for each in templates
            )
            paths.append(option.compile(segments, config, parameters, under_xml=self.under_xml))
        watch = component.stream_context.watch if option.may_miss else None
        return [watch(option.name, path) for path in paths] if watch else paths


class Planned(Generic[P]):
    """For a component that runs. Connectors assign options after building, and that must hold."""

    # A slot, so that the plan is no part of the component's `vars`, nor of a copy of it.
    __slots__ = ("_made",)
    # The plan, live views of the options, the values that they had, and the templates rendered.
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
        # The last stays last, so that a list which grows or shrinks cannot go unseen.
        views = [*_views_of(self), [object()]]
        self._made = plan, views, list(chain.from_iterable(views)), planning.renderings
        return plan

    def __getstate__(self) -> dict[str, object]:
        return vars(self)


def _views_of(root: object) -> Iterator[Iterable[object]]:
    """What shows a change to a component or a decoder under this one, or to one of their lists."""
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
