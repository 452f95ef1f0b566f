"""The context that a component is built in, and what every component offers."""

from .base import Component
from .context import BuildContext, Cleanups, context_for_custom_class, current_context, within
from .path_option import PathOption, Segments
from .planning import Planned, Planning
from .traits import ExtractorTraits, flattening
