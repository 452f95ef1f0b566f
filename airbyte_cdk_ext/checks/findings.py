"""Problems, placed in the file where they were typed."""

from collections.abc import Iterable
from dataclasses import dataclass

import yaml

from ..manifest.loading import ManifestFile
from ..manifest.yaml_nodes import node_to_point_at, typed_place_of
from ..runtime.messages import Problem


@dataclass(frozen=True, order=True)
class Finding:
    path: str
    line: int
    column: int
    is_warning: bool
    text: str

    @classmethod
    def at(cls, file: ManifestFile, node: yaml.Node, problem: Problem) -> "Finding":
        mark = node.start_mark
        return cls(file.path, mark.line + 1, mark.column + 1, problem.is_warning, str(problem))

    def __str__(self) -> str:
        severity = "warning" if self.is_warning else "error"
        return f"{self.path}:{self.line}:{self.column}: {severity}: {self.text}"


class Unresolvable(Exception):
    """Nothing more can be checked until these are corrected."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.findings = findings


def placed(file: ManifestFile, problems: Iterable[Problem]) -> list[Finding]:
    """In the file's order. A definition that many streams share is reported once."""
    nodes = (
        (
            typed_place_of(p.at, file.root).key
            if p.is_about_name
            else node_to_point_at(p.at, file.root),
            p,
        )
        for p in problems
    )
    return sorted({Finding.at(file, node, problem) for node, problem in nodes})
