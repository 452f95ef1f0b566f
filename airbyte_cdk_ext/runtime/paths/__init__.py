"""Compiled paths: the only code that walks a document."""

from airbyte_cdk_ext.runtime.paths.editing import Blocked, without, write
from airbyte_cdk_ext.runtime.paths.misses import PathResult, Stop
from airbyte_cdk_ext.runtime.paths.path import Location, Path, compile_path
from airbyte_cdk_ext.runtime.paths.templates import (
    LacksConfig,
    Segment,
    as_templates,
    is_template,
    one_place_problems,
    resolve,
    resolve_or_placeholder,
)

__all__ = [
    "Blocked",
    "LacksConfig",
    "Location",
    "Path",
    "PathResult",
    "Segment",
    "Stop",
    "as_templates",
    "compile_path",
    "is_template",
    "one_place_problems",
    "resolve",
    "resolve_or_placeholder",
    "without",
    "write",
]
