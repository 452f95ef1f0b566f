"""From a path as it was written, templates included, to a compiled one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.types import Config
from jinja2 import TemplateError, UndefinedError

from airbyte_cdk_ext.runtime.errors import DefinitionError, Problem, quote, spell
from airbyte_cdk_ext.runtime.paths.path import Path, compile_path

Segment = InterpolatedString | str | int


class LacksConfig(DefinitionError):
    """A template that is sound, but reads something that this config does not have."""


class _NoLiteral:
    """Accepting only this type makes the CDK return the rendered text, so "1.10" stays "1.10"."""


def as_templates(
    segments: Sequence[Segment] | None, parameters: Mapping[str, Any] | None, field: str
) -> list[InterpolatedString]:
    if isinstance(segments, str):
        remedy = f"Write {spell(segments.split('.'))}."
        raise DefinitionError(Problem(f"{field} is a string, not a list.", remedy, (field,)))
    return [
        InterpolatedString.create(
            segment if isinstance(segment, InterpolatedString) else str(segment),
            parameters=parameters or {},
        )
        for segment in segments or ()
    ]


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


def resolve(
    segments: Sequence[InterpolatedString], config: Config, *, one_place: bool = False
) -> Path:
    return compile_path(tuple([_render(segment, config) for segment in segments]), one_place)


def resolve_or_placeholder(segments: Sequence[InterpolatedString], config: Config) -> Path:
    """For checks made while building: a stream that is never read may lack its config."""
    try:
        return resolve(segments, config)
    except DefinitionError:
        return compile_path(("?",) * len(segments))


def one_place_problems(path: Path, field: str) -> Iterator[Problem]:
    if path.direct_keys is None:
        cause = f"{field} must name one place, but {path} has a wildcard."
        yield Problem(cause, "Replace * or ** with a key or an index.", (field,))


def _render(segment: InterpolatedString, config: Config) -> str:
    if not is_template(segment.string):
        return segment.string
    try:
        return str(segment.eval(config, valid_types=(_NoLiteral,)))
    except UndefinedError as error:
        raise LacksConfig(_unrendered(segment, error, "Give the config what it reads.")) from None
    except (TemplateError, ArithmeticError) as error:
        raise DefinitionError(_unrendered(segment, error)) from None
    except ValueError:
        # The CDK's own text for this prints the whole config.
        reason = "it uses a name other than config and parameters, or a value of the wrong kind"
        raise DefinitionError(_unrendered(segment, reason)) from None


def _unrendered(
    segment: InterpolatedString, reason: object, remedy: str = "Correct the template."
) -> Problem:
    cause = f"The path segment {quote(segment.string)} cannot be rendered: {reason}"
    return Problem(cause.rstrip(".") + ".", remedy)
