"""Copying the parts of a page that a paginator's templates read, which saves a second decoding.

The paginator must see the page as it was sent, but runs after the steps have changed the records.
Most templates read one small value, such as `response.meta.next`.
"""

from ..runtime.page.template_reads import METHODS, TemplateRead, reads_of
from ..runtime.values import Json, copy_json

# Past this many values, decoding again is as cheap as copying.
_MOST_VALUES_COPIED = 500


def parts_read(templates: tuple[str, ...], document: Json) -> Json:
    """A copy of the parts that the templates read, or None when that would cost too much."""
    reads = reads_of(templates)
    top = {None: document}
    copies: set[int] = set()
    for read in reads:
        if not _copy_along(top, read, copies):
            return None
    return top[None] if reads else None


def _copy_along(top: dict[Json, Json], read: TemplateRead, copies: set[int]) -> bool:
    holder: Json = top
    for depth, key in enumerate((None, *read.keys)):
        try:
            value = holder[key]
        except (LookupError, TypeError):
            return key not in METHODS  # Jinja would go on to a method, which may read anything.
        if type(value) is not dict and type(value) is not list:
            return True
        if depth == len(read.keys) and not read.is_shallow:
            if not _is_small(value):
                return False
            holder[key] = copy_json(value)
        elif id(value) not in copies:
            holder[key] = value.copy()
            copies.add(id(holder[key]))
        holder = holder[key]
    return True


def _is_small(container: Json) -> bool:
    values = [container]
    for value in values:
        values += value.values() if type(value) is dict else value if type(value) is list else ()
        if len(values) > _MOST_VALUES_COPIED:
            return False
    return True
