"""Compiled paths: the only code that walks a document."""

from .path import Location, Path, compile_path, follow, follow_each, remove, without, write_field
from .results import PathResult, PathStop
from .segments import Parameters, Segments, as_templates, is_template, render
