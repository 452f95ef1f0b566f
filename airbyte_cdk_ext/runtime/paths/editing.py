"""Changes to a document.

Every function but `remove` copies the containers on the way to the change.
"""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence

from ..support import MAPPINGS, ExtractionError, Json, kind_of
from .path import Location, Path
from .segments import ONLY_CHILD, SegmentMatcher


def write_field(record: MutableMapping[Json, Json], path: Path, value: Json) -> None:
    """Set a value in a record whose top level is ours to change. Creates objects, never lists."""
    holder: Json = record
    for matcher in path.matchers[:-1]:
        key = _key_to_write(holder, matcher, path)
        child = holder[key] if isinstance(holder, list) else holder.get(key, {})
        if child is None and value is None:
            # The value is null, and so is an object on the way to it. Nothing needs writing.
            return
        holder[key] = child = {} if child is None else _shallow(child)
        holder = child
    holder[_key_to_write(holder, path.matchers[-1], path)] = value


def writer_for(path: Path) -> Callable[[Json, Json], None]:
    """`write_field`, for many records."""
    if not path.is_one_plain_key:
        return lambda record, value: write_field(record, path, value)
    name = path.texts[0]

    def write(record: Json, value: Json) -> None:
        record[name] = value

    return write


def without(document: Mapping[Json, Json], locations: Iterable[Location]) -> dict[Json, Json]:
    """A copy of the document without the values at these locations.

    The locations must be in document order.
    """
    root = dict(document)
    copied: set[int] = set()
    to_remove = []
    for location in locations:
        holder: Json = root
        for key in (key for key in location[:-1] if key is not ONLY_CHILD):
            if id(holder[key]) not in copied:
                holder[key] = _shallow(holder[key])
                copied.add(id(holder[key]))
            holder = holder[key]
        to_remove.append((holder, location[-1]))
    remove(to_remove)
    return root


def remove(slots: Sequence[tuple[Json, Json]]) -> None:
    """Removes the values in place.

    It starts with the last, so that no removal shifts an index that is still to be removed.
    """
    for holder, key in reversed(slots):
        del holder[key]


def _key_to_write(holder: Json, matcher: SegmentMatcher, path: Path) -> Json:
    if isinstance(holder, MAPPINGS):
        return matcher.text if matcher.text in holder else matcher.name
    for index in matcher.keys(holder):
        return index
    raise cannot_write(path, holder)


def cannot_write(path: Path, in_the_way: Json) -> ExtractionError:
    return ExtractionError(
        f"record_path {path} cannot be written: the record holds {kind_of(in_the_way)} on the way, "
        "not an object. Choose a record_path that the records leave free."
    )


def _shallow(value: Json) -> Json:
    if isinstance(value, MAPPINGS):
        return dict(value)
    return list(value) if isinstance(value, list | tuple) else value
