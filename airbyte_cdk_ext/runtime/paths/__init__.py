"""Compiled paths: the only code that walks a document."""

from .path import (
    Location,
    Path,
    cannot_write,
    compile_path,
    follow,
    overlaps_a_later_group,
    remove,
    without,
    write_field,
    writer_for,
)
from .results import PathResult, PathStop
from .segments import (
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
