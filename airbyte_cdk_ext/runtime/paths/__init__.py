"""Compiled paths: the only code that walks a document."""

from .editing import cannot_write, remove, without, write_field, writer_for
from .overlap import overlaps_a_later_group
from .path import Location, Path, compile_path, follow
from .results import PathResult, PathStop
from .templates import (
    LacksConfig,
    Parameters,
    Segment,
    as_templates,
    is_template,
    placeholder_for,
    render,
    render_or_placeholder,
    rendered_text,
    string_for_a_path,
)
