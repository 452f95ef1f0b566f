"""Compiled paths: the only code that walks a document."""

from airbyte_cdk_ext.runtime.paths.editing import remove, without, write_field, writer_for
from airbyte_cdk_ext.runtime.paths.overlap import overlaps_a_later_group
from airbyte_cdk_ext.runtime.paths.path import Location, Path, compile_path, follow
from airbyte_cdk_ext.runtime.paths.results import PathResult, Stop
from airbyte_cdk_ext.runtime.paths.templates import (
    LacksConfig,
    Segment,
    as_templates,
    each_as_templates,
    is_template,
    one_place_problems,
    placeholder_for,
    rendered_text,
    resolve,
    resolve_or_placeholder,
    string_for_a_path,
)

__all__ = [
    "LacksConfig",
    "Location",
    "Path",
    "PathResult",
    "Segment",
    "Stop",
    "as_templates",
    "compile_path",
    "each_as_templates",
    "follow",
    "is_template",
    "one_place_problems",
    "overlaps_a_later_group",
    "placeholder_for",
    "remove",
    "rendered_text",
    "resolve",
    "resolve_or_placeholder",
    "string_for_a_path",
    "without",
    "write_field",
    "writer_for",
]
