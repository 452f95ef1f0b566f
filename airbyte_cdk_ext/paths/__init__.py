"""Compiled paths: the only code that walks a document."""

from airbyte_cdk_ext.paths.editing import Blocked, without, write
from airbyte_cdk_ext.paths.misses import Search, Stop
from airbyte_cdk_ext.paths.path import Location, Path, compile_path
from airbyte_cdk_ext.paths.templates import (
    LacksConfig,
    Segment,
    as_templates,
    guess,
    is_template,
    one_place_problems,
    resolve,
)

__all__ = [
    "Blocked",
    "LacksConfig",
    "Location",
    "Path",
    "Search",
    "Segment",
    "Stop",
    "as_templates",
    "compile_path",
    "guess",
    "is_template",
    "one_place_problems",
    "resolve",
    "without",
    "write",
]
