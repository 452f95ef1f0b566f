"""Changes to a document. All but `remove` copy the containers on the way to the change."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from typing import Any

from airbyte_cdk_ext.runtime.errors import ExtractionError
from airbyte_cdk_ext.runtime.paths.path import Location, Path
from airbyte_cdk_ext.runtime.paths.steps import MAPPINGS, Step
from airbyte_cdk_ext.runtime.wording import kind_of


def write_field(record: MutableMapping[Any, Any], path: Path, value: Any) -> None:
    """Set a value in a record whose top level is ours to change. Creates objects, never lists."""
    holder: Any = record
    for step in path.steps[:-1]:
        key = _key_to_write(holder, step, path)
        child = holder[key] if isinstance(holder, list) else holder.get(key, {})
        holder[key] = child = _shallow(child)
        holder = child
    holder[_key_to_write(holder, path.steps[-1], path)] = value


def writer_for(path: Path) -> Callable[[Any, Any], None]:
    """`write_field`, for many records."""
    if not path.is_one_plain_key:
        return lambda record, value: write_field(record, path, value)
    name = path.texts[0]

    def write(record: Any, value: Any) -> None:
        record[name] = value

    return write


def without(document: Mapping[Any, Any], locations: Iterable[Location]) -> dict[Any, Any]:
    """The document less the values at these locations, which come in document order."""
    root = dict(document)
    copied: set[int] = set()
    doomed = []
    for location in locations:
        holder: Any = root
        for key in location[:-1]:
            if id(holder[key]) not in copied:
                holder[key] = _shallow(holder[key])
                copied.add(id(holder[key]))
            holder = holder[key]
        doomed.append((holder, location[-1]))
    remove(doomed)
    return root


def remove(slots: Sequence[tuple[Any, Any]]) -> None:
    """In place. Last first, so that no removal shifts an index that is still to go."""
    for holder, key in reversed(slots):
        del holder[key]


def _key_to_write(holder: Any, step: Step, path: Path) -> Any:
    if isinstance(holder, MAPPINGS):
        return step.text if step.text in holder else step.name
    for index in step.keys(holder):
        return index
    raise ExtractionError(
        f"record_path {path} cannot be written: the record holds {kind_of(holder)} on the way, not "
        "an object. Choose a record_path that the records leave free."
    )


def _shallow(value: Any) -> Any:
    if isinstance(value, MAPPINGS):
        return dict(value)
    return list(value) if isinstance(value, list | tuple) else value
