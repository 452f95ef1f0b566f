"""What one segment of a path matches in one container, and segments that are templates."""

import ast
import fnmatch
import re
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter

from airbyte_cdk.sources.declarative.interpolation import InterpolatedString
from airbyte_cdk.sources.types import Config
from jinja2 import TemplateError, UndefinedError

from ..messages import DefinitionError, Problem, quote, spell
from ..values import MAPPINGS, SEQUENCES, Json

_GLOB = re.compile(r"[*?\[]")


class SegmentMatcher:
    """A name. The key that is spelled so wins. Else it is stock's index, glob or quoted key."""

    is_star = False

    def __init__(self, text: str, *, allow_glob: bool = True) -> None:
        meaning = stock_meaning(text)
        self.text = text
        self.name = meaning if isinstance(meaning, str) else text
        self.index: int | None = None
        with suppress(TypeError, ValueError, OverflowError):
            self.index = int(meaning)
        is_glob = allow_glob and isinstance(meaning, str) and _GLOB.search(meaning)
        self._glob = _glob_test(meaning) if is_glob else None
        self.may_match_several = bool(is_glob)
        # Clearly meant to match several keys. `filter[status]` is a glob too, but likely one key.
        self.is_wildcard = self.may_match_several and "*" in text
        self.is_plain_key = self.name == text and self.index is None and not is_glob
        # Two different segments that both have this property can never match the same child.
        self.is_one_spelling = self.is_plain_key or (text.isdecimal() and text == str(self.index))

    def keys(self, container: Json) -> Iterable[Json]:
        if isinstance(container, MAPPINGS):
            return (self.text,) if self.text in container else self._other_keys(container)
        return self._indexes(len(container)) if isinstance(container, SEQUENCES) else ()

    def children(self, container: Json) -> list[tuple[Json, Json]]:
        return [(key, container[key]) for key in self.keys(container)]

    def values(self, containers: Iterable[Json]) -> list[Json]:
        text, found = self.text, []
        for container in containers:
            if type(container) is dict and text in container:
                found.append(container[text])
            elif type(container) is not dict or not self.is_plain_key:
                found += [container[key] for key in self.keys(container)]
        return found

    def holders_and_keys(self, containers: list[Json]) -> list[tuple[Json, Json]]:
        text, found = self.text, []
        for container in containers:
            if type(container) is dict and text in container and not self.is_star:
                found.append((container, text))
            else:
                found += [(container, key) for key in self.keys(container)]
        return found

    def entries(self, containers: list[Json]) -> list[Json]:
        """Like `values`, but a container without a match holds its place with a null."""
        with suppress(LookupError, TypeError):
            return list(map(itemgetter(self.text), containers))
        return [entry for each in containers for entry in self.values((each,)) or (None,)]

    def _other_keys(self, mapping: Mapping[Json, Json]) -> Iterable[Json]:
        if self._glob:
            return list(filter(self._glob, mapping))
        if self.name in mapping:
            return (self.name,)
        return (self.index,) if self.index is not None and self.index in mapping else ()

    def _indexes(self, length: int) -> Iterable[int]:
        if self._glob:
            return list(filter(self._glob, range(length)))
        if self.index is not None and -length <= self.index < length:
            return (self.index % length,)
        return ()


def _glob_test(glob: str) -> Callable[[Json], bool]:
    """A test for keys. Its results are cached, since most records have the same keys."""
    pattern = re.compile(fnmatch.translate(glob))
    return lru_cache(maxsize=4096)(lambda key: bool(pattern.match(str(key))))


class Star(SegmentMatcher):
    """`*`: every child."""

    is_star = True

    def keys(self, container: Json) -> Iterable[Json]:
        if isinstance(container, SEQUENCES):
            return range(len(container))
        return container.keys() if isinstance(container, MAPPINGS) else ()

    def values(self, containers: Iterable[Json]) -> list[Json]:
        found: list[Json] = []
        for container in containers:
            if isinstance(container, SEQUENCES):
                found += container
            elif isinstance(container, MAPPINGS):
                found += container.values()
        return found

    def entries(self, containers: list[Json]) -> list[Json]:
        kinds = (*SEQUENCES, *MAPPINGS)
        return self.values(each if isinstance(each, kinds) else (None,) for each in containers)


class Descent(Star):
    """`**`: zero or more levels."""

    is_star = False


class _OnlyChild(int):
    """The index 0 of an XML object that is read as a list of one. No container has this key."""


ONLY_CHILD = _OnlyChild(0)


class XmlStar(Star):
    """A `*` with segments after it, where an only child decodes as an object."""

    def __init__(self, text: str, find_rest: Callable[[list[Json]], list[Json]]) -> None:
        super().__init__(text)
        self._find_rest = find_rest

    def is_only_child(self, value: Json) -> bool:
        is_element = isinstance(value, MAPPINGS) and value
        return bool(is_element) and not self._find_rest(list(value.values()))

    def children(self, container: Json) -> list[tuple[Json, Json]]:
        is_alone = self.is_only_child(container)
        return [(ONLY_CHILD, container)] if is_alone else super().children(container)

    def values(self, containers: Iterable[Json]) -> list[Json]:
        return super().values([each] if self.is_only_child(each) else each for each in containers)


def matcher_for(text: str, *, one_place: bool) -> SegmentMatcher:
    wildcard = {"*": Star, "**": Descent}.get(str(stock_meaning(text)))
    return wildcard(text) if wildcard else SegmentMatcher(text, allow_glob=not one_place)


def stock_meaning(text: str) -> Json:
    """Stock reads a segment as a Python literal when it is one: 2024 is then an index only."""
    if text.isidentifier() and text not in ("True", "False", "None"):
        return text
    try:
        meaning = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text
    return text if isinstance(meaning, complex) else meaning


Segments = Sequence[InterpolatedString | str | int]
Parameters = Mapping[str, Json] | None


class LacksConfig(DefinitionError):
    """A valid template that reads a key which this config does not have."""


class _NoLiteral:
    """Accepting only this type makes the CDK return the rendered text, so "1.10" stays "1.10"."""


def as_templates(segments: Segments, parameters: Parameters) -> list[InterpolatedString]:
    texts = (each if isinstance(each, InterpolatedString) else str(each) for each in segments)
    return [InterpolatedString.create(each, parameters=parameters or {}) for each in texts]


def string_for_a_path(text: str, field: str) -> Problem:
    remedy = f"Write {spell(text.split('.'))}."
    return Problem(f"{field} is a string, not a list.", remedy, (field,))


def is_template(text: str) -> bool:
    """Whether Jinja would change the text. It drops the newline that ends a YAML block scalar."""
    return "{{" in text or "{%" in text or "{#" in text or "\n" in text or "\r" in text


def placeholder_for(template: str) -> str:
    """Stands in for a template. It is a glob without "*", so it passes every check on paths."""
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


def _unrendered(segment: InterpolatedString, why: object, remedy: str = "") -> Problem:
    cause = f"The path segment {quote(segment.string)} cannot be rendered: {why}"
    return Problem(cause.rstrip(".") + ".", remedy or "Correct the template.")
