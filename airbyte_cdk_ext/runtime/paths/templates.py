"""From a path as it was written, templates included, to a compiled one."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.types import Config
from jinja2 import TemplateError, UndefinedError

from airbyte_cdk_ext.runtime.errors import DefinitionError, Problem
from airbyte_cdk_ext.runtime.paths.path import Path, compile_path
from airbyte_cdk_ext.runtime.wording import quote, spell

Segment = InterpolatedString | str | int


class LacksConfig(DefinitionError):
    """A template that is sound, but reads something that this config does not have."""


class _NoLiteral:
    """Accepting only this type makes the CDK return the rendered text, so "1.10" stays "1.10"."""


def as_templates(
    segments: Sequence[Segment] | None, parameters: Mapping[str, Any] | None, field: str
) -> list[InterpolatedString]:
    if isinstance(segments, str):
        raise DefinitionError(string_for_a_path(segments, field))
    return [
        InterpolatedString.create(
            segment if isinstance(segment, InterpolatedString) else str(segment),
            parameters=parameters or {},
        )
        for segment in segments or ()
    ]


def each_as_templates(
    several: Sequence[Sequence[Segment]], parameters: Mapping[str, Any] | None, field: str
) -> list[list[InterpolatedString]]:
    if isinstance(several, str) or not all(isinstance(each, list | tuple) for each in several):
        cause = f"{field} is a list of paths, and each of them a list."
        raise DefinitionError(Problem(cause, "Write it as [[a, b], [c]].", (field,)))
    return [as_templates(each, parameters, field) for each in several]


def string_for_a_path(text: str, field: str) -> Problem:
    return Problem(
        f"{field} is a string, not a list.", f"Write {spell(text.split('.'))}.", (field,)
    )


def is_template(text: str) -> bool:
    """Whether Jinja would change the text. It drops the newline that ends a YAML block scalar."""
    return "{{" in text or "{%" in text or "{#" in text or "\n" in text or "\r" in text


def resolve(
    segments: Sequence[InterpolatedString], config: Config, *, one_place: bool = False
) -> Path:
    path = _if_plain(tuple([segment.string for segment in segments]), one_place)
    if path is not None:
        return path
    return _labelled(segments, [_render(segment, config) for segment in segments], one_place)


def resolve_or_placeholder(segments: Sequence[InterpolatedString], config: Config) -> Path:
    """For checks made while building: a stream that is never read may lack its config."""
    path = _if_plain(tuple([segment.string for segment in segments]), False)
    if path is not None:
        return path
    return _labelled(segments, [_render_or_placeholder(each, config) for each in segments], False)


def placeholder_for(template: str) -> str:
    """It may match several keys yet is no wildcard, so it passes every check on paths."""
    return f"?{zlib.crc32(template.encode()):x}"


def one_place_problems(path: Path, field: str, *, may_be_empty: bool = True) -> Iterator[Problem]:
    if not path and not may_be_empty:
        yield Problem(f"{field} cannot be empty.", "Name at least one key.", (field,))
    if path.has_star or path.descends:
        cause = f"{field} must name one place, but {path} has a wildcard."
        yield Problem(cause, "Replace * or ** with a key or an index.", (field,))


def rendered_text(template: InterpolatedString, config: Config, **names: Any) -> str:
    return str(template.eval(config, valid_types=(_NoLiteral,), **names))


@lru_cache(maxsize=65536)
def _if_plain(texts: tuple[str, ...], one_place: bool) -> Path | None:
    return None if any(map(is_template, texts)) else compile_path(texts, one_place)


def _labelled(segments: Sequence[InterpolatedString], texts: list[str], one_place: bool) -> Path:
    labels = (
        segment.string if "config" in segment.string else text
        for segment, text in zip(segments, texts, strict=True)
    )
    return compile_path(tuple(texts), one_place, tuple(labels))


def _render_or_placeholder(segment: InterpolatedString, config: Config) -> str:
    with suppress(DefinitionError):
        text = _render(segment, config)
        if text not in ("", "None") or not is_template(segment.string):
            return text
    return placeholder_for(segment.string)


def _render(segment: InterpolatedString, config: Config) -> str:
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
