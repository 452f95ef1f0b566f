"""Finding out, for many paths at once, whether their matches may overlap."""

from collections.abc import Sequence
from itertools import takewhile

from ..support import Json
from .path import Path
from .segments import Descent

# A tree of paths, by segment. None stands for any segment that is not one certain key.
_Tree = dict[Json, Json]
_END = object()


def overlaps_a_later_group(groups: Sequence[Sequence[Path]]) -> list[bool]:
    """For each group, False only when none of its paths can overlap one of a later group."""
    later: _Tree = {}
    results = []
    for group in reversed(groups):
        keys = [_keys_of(path) for path in group]
        results.append(bool(later) and any(_meets(each, later) for each in keys))
        for each in keys:
            node = later
            for key in (*each, _END):
                node = node.setdefault(key, {})
    return results[::-1]


def _keys_of(path: Path) -> list[str | None]:
    """The path's keys up to the first `**`, after which anything may match."""
    matchers = takewhile(lambda matcher: not isinstance(matcher, Descent), path.matchers)
    return [matcher.text if matcher.is_one_spelling else None for matcher in matchers]


def _meets(keys: list[str | None], tree: _Tree) -> bool:
    pending = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if depth == len(keys) or _END in node:
            return True
        choices = node if keys[depth] is None else node.keys() & {keys[depth], None}
        pending += ((node[key], depth + 1) for key in choices)
    return False
