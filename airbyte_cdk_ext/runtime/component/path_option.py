"""A field that holds a path. One PathOption declares the field, checks it, and resolves it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from airbyte_cdk.sources.types import Config

from ..paths import Parameters, Path, Segment, compile_path, templates
from ..support import DefinitionError, Problem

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
            raise DefinitionError(templates.string_for_a_path(value, self.name))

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
        texts = templates.texts_of(segments)
        labels: tuple[str, ...] = ()
        if any(map(templates.is_template, texts)):
            render = templates.render_or_placeholder if is_lenient else templates.render
            rendered = [
                render(each, config) for each in templates.as_templates(segments, parameters)
            ]
            pairs = zip(texts, rendered, strict=True)
            texts, labels = tuple(rendered), tuple(a if "config" in a else b for a, b in pairs)
        return compile_path(texts, self.one_place and not is_lenient, labels, under_xml)

    def _problem(self, cause: str, remedy: str) -> Problem:
        return Problem(f"{self.name} {cause}", remedy, (self.name,))
