"""The segments of a path as they were written, which may be templates."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress

from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.types import Config
from jinja2 import TemplateError, UndefinedError

from ..support import DefinitionError, Json, Problem, quote, spell

Segment = InterpolatedString | str | int
Parameters = Mapping[str, Json] | None


class LacksConfig(DefinitionError):
    """A valid template that reads a key which this config does not have."""


class _NoLiteral:
    """Accepting only this type makes the CDK return the rendered text, so "1.10" stays "1.10"."""


def as_templates(segments: Sequence[Segment], parameters: Parameters) -> list[InterpolatedString]:
    return [
        InterpolatedString.create(
            segment if isinstance(segment, InterpolatedString) else str(segment),
            parameters=parameters or {},
        )
        for segment in segments
    ]


def texts_of(segments: Sequence[Segment]) -> tuple[str, ...]:
    return tuple([s.string if isinstance(s, InterpolatedString) else str(s) for s in segments])


def string_for_a_path(text: str, field: str) -> Problem:
    return Problem(
        f"{field} is a string, not a list.", f"Write {spell(text.split('.'))}.", (field,)
    )


def is_template(text: str) -> bool:
    """Whether Jinja would change the text. It drops the newline that ends a YAML block scalar."""
    return "{{" in text or "{%" in text or "{#" in text or "\n" in text or "\r" in text


def placeholder_for(template: str) -> str:
    """A segment to use in place of a template.

    It is a glob without "*", so it passes every check on paths.
    """
    return f"?{zlib.crc32(template.encode()):x}"


def rendered_text(template: InterpolatedString, config: Config, **names: Json) -> str:
    return str(template.eval(config, valid_types=(_NoLiteral,), **names))


def render_or_placeholder(segment: InterpolatedString, config: Config) -> str:
    """For checks made while building: a stream that is never read may lack its config."""
    with suppress(DefinitionError):
        text = render(segment, config)
        if text not in ("", "None") or not is_template(segment.string):
            return text
    return placeholder_for(segment.string)


def render(segment: InterpolatedString, config: Config) -> str:
    if not is_template(segment.string):
        return segment.string
    try:
        return rendered_text(segment, config)
    except UndefinedError as error:
        # Its text names the missing key, which a nested lookup may have taken from the config.
        reason = "a key is missing" if segment.string.count("config") > 1 else error
        raise LacksConfig(_unrendered(segment, reason, "Give the config what it reads.")) from None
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
