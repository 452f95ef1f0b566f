"""Noting how each path of ours fares, for those whose misses a sync does not report."""

from typing import Any

from airbyte_cdk_ext.runtime.paths import Path, PathResult


class Watcher:
    """Pass `watch` to a BuildContext."""

    def __init__(self) -> None:
        self._results: dict[tuple[str, Path], PathResult] = {}

    def watch(self, field: str, path: Path) -> Path:
        return _WatchedPath(self._results.setdefault((field, path), PathResult(field, path)))

    def misses(self) -> list[PathResult]:
        return [result for result in self._results.values() if result.missed]


class _WatchedPath(Path):
    def __init__(self, result: PathResult) -> None:
        # With no direct keys, no reader takes a short cut round the methods below.
        vars(self).update(vars(result.path), direct_keys=None)
        self._result = result

    def find(self, documents: list[Any]) -> list[Any]:
        matches = self._result.find(documents)
        self._result.explain()  # Now, since the reader may go on to change the documents.
        return matches

    def slots(self, documents: list[Any]) -> list[tuple[Any, Any]]:
        self.find(documents)
        return self._result.path.slots(documents)
