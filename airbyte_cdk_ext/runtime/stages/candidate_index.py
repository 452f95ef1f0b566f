"""A lookup's candidates by their keys, which are compared as text."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter

from ..paths import Path
from ..support import MAPPINGS, SEQUENCES, Json, as_name, copier_for


class CandidateIndex:
    def __init__(self, candidates: Json, key_paths: Sequence[Path], value_path: Path) -> None:
        self._key_of, self._value_path = _key_reader(key_paths), value_path
        # A scalar can be the whole of a key only when the key has one part.
        self._takes_scalars = len(key_paths) <= 1
        pairs: Iterable[tuple[Json, Json]] = ()
        if isinstance(candidates, MAPPINGS):
            pairs = candidates.items()
        elif isinstance(candidates, list):
            pairs = enumerate(candidates)
        keyed = [(self._key_of(each) if key_paths else key_text(at), each) for at, each in pairs]
        # Backwards, so that the first candidate of a key is the one that stays.
        self._candidates = dict(reversed(keyed))
        self._candidates.pop(None, None)
        # For each key that has been asked for, what makes a copy of its value.
        self._copiers: dict[Json, Callable[[], Json] | None] = {}

    def value_for(self, reference: Json, default: Json) -> Json:
        """A copy of the match's value. A match that lacks the value counts as none."""
        if type(reference) is dict or isinstance(reference, MAPPINGS):
            key = self._key_of(reference)
        else:
            key = key_text(reference) if self._takes_scalars else None
        try:
            copy = self._copiers[key]
        except KeyError:
            copy = self._copiers[key] = self._copier(self._candidates.get(key))
        return copy() if copy else default

    def _copier(self, candidate: Json) -> Callable[[], Json] | None:
        found = self._value_path.find([candidate]) if candidate is not None else ()
        return copier_for(found[0]) if found else None


def key_text(value: Json) -> str | None:
    """None for what cannot be a key: a null, a list or an object."""
    if type(value) is str:
        return value
    if type(value) is int:
        return str(value)
    return None if value is None or isinstance(value, (*MAPPINGS, *SEQUENCES)) else as_name(value)


def _key_reader(key_paths: Sequence[Path]) -> Callable[[Json], Json]:
    if len(key_paths) == 1:
        first = key_paths[0].first
        return lambda holder: key_text(first(holder))

    def read(holder: Json) -> tuple[str | None, ...] | None:
        parts = tuple([key_text(path.first(holder)) for path in key_paths])
        return None if not parts or None in parts else parts

    names = [path.direct_keys[0] for path in key_paths if path.direct_keys and len(path) == 1]
    if not names or len(names) < len(key_paths):
        return read
    get = itemgetter(*names)

    def read_directly(holder: Json) -> Json:
        """The usual case: each part is a string at the top, as with `type` and `id`."""
        try:
            "".join(parts := get(holder))
        except (LookupError, TypeError):
            return read(holder)
        return parts

    return read_directly
