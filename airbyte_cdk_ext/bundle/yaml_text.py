"""Editing YAML as text, so that all else stays as it was typed: comments, anchors and order."""

import json
import math
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import yaml

from ..manifest.schema import FAST_LOADER

_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_INDENT = "  "


class _EntryInText(NamedTuple):
    """Where a key and its value stand in the text."""

    start: int
    key_end: int
    value_start: int
    end: int
    column: int
    is_in_flow: bool


class _Edit(NamedTuple):
    start: int
    end: int
    # Takes the text from `start` to `end`, in which any inner edits have been made already.
    change: Callable[[str], str]


class YamlText:
    """Edits a YAML text. Each method takes a node that came from composing the same text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._line_starts = [0, *(match.end() for match in _LINE_BREAK.finditer(text))]
        self._entries = dict(self._find_entries())
        self._edits: list[_Edit] = []

    def wrap(self, key: yaml.Node, outer: Mapping[str, Any], inner: Mapping[str, Any]) -> None:
        """Moves the key's value to `definition.extractor` of a mapping with these other fields."""
        entry = self._entry_of(key)
        was_quoted = self._text[entry.start] in "\"'"
        name = '"extractor"' if was_quoted else "extractor"

        def in_flow(value: str) -> str:
            definition = ", ".join([*_lines(inner), name + value])
            return f": {{{', '.join(_lines(outer))}, definition: {{{definition}}}}}"

        def in_block(value: str) -> str:
            lines = [
                *_lines(outer),
                "definition:",
                *(_INDENT + each for each in (*_lines(inner), name)),
            ]
            margin = "\n" + " " * entry.column + _INDENT
            return ":" + margin + margin.join(lines) + re.sub("\n(?=.)", "\n" + _INDENT * 2, value)

        self._edits.append(
            _Edit(entry.key_end, entry.end, in_flow if entry.is_in_flow else in_block)
        )

    def set_value(self, key: yaml.Node, value: Any) -> None:
        entry = self._entry_of(key)
        self._edits.append(_Edit(entry.value_start, entry.end, lambda _: _flow(value)))

    def add_after(self, key: yaml.Node, fields: Mapping[str, Any]) -> None:
        entry = self._entry_of(key)
        separator = ", " if entry.is_in_flow else "\n" + " " * entry.column
        added = "".join(separator + line for line in _lines(fields))
        self._edits.append(_Edit(entry.start, entry.end, lambda text: text + added))

    def replace_scalar(self, node: yaml.Node, value: str) -> None:
        def change(text: str) -> str:
            anchor = re.match(r"(&\S+\s+)?", text)
            return f"{anchor[0] if anchor else ''}{json.dumps(value, ensure_ascii=False)}"

        self._edits.append(
            _Edit(self._offset(node.start_mark), self._offset(node.end_mark), change)
        )

    def insert_items(self, sequence: yaml.Node, index: int, items: Sequence[str]) -> None:
        """Inserts the items after the scalar at this index."""
        item = sequence.value[index]
        start, end = self._offset(item.start_mark), self._offset(item.end_mark)
        margin = self._text[self._line_starts[item.start_mark.line] : start]
        is_flow = cast(yaml.SequenceNode, sequence).flow_style
        separator = ", " if is_flow else "\n" + " " * margin.rfind("-") + "- "
        self._edits.append(_Edit(start, end, lambda text: separator.join([text, *items])))

    def edited(self) -> str:
        edits = deque(sorted(self._edits, key=lambda edit: (edit.start, -edit.end)))
        return self._render(0, len(self._text), edits)

    def _render(self, position: int, end: int, edits: deque[_Edit]) -> str:
        parts: list[str] = []
        while edits and edits[0].start < end:
            edit = edits.popleft()
            parts += self._text[position : edit.start], edit.change(self._render(*edit[:2], edits))
            position = edit.end
        return "".join(parts) + self._text[position:end]

    def _entry_of(self, key: yaml.Node) -> _EntryInText:
        return self._entries[self._offset(key.start_mark)]

    def _offset(self, mark: Any) -> int:
        return int(self._line_starts[min(mark.line, len(self._line_starts) - 1)] + mark.column)

    def _find_entries(self) -> Iterator[tuple[int, _EntryInText]]:
        """From the parser's events, since a composed alias has only its anchor's place."""
        # For each open collection: its first event, and the events that began its latest children.
        stack: list[tuple[Any, list[Any]]] = [(None, [])]
        end = 0
        for event in yaml.parse(self._text, FAST_LOADER):
            if isinstance(event, yaml.NodeEvent):
                stack[-1][1].append(event)
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append((event, []))
                continue
            # A block ends where the next thing begins, after any comments and blank lines.
            if not isinstance(event, yaml.CollectionEndEvent) or stack.pop()[0].flow_style:
                end = self._trimmed(self._offset(event.end_mark))
            holder, children = stack[-1]
            if isinstance(holder, yaml.MappingStartEvent) and len(children) == 2:
                key, value = children
                start, key_end, value_start = map(
                    self._offset, (key.start_mark, key.end_mark, value.start_mark)
                )
                entry = _EntryInText(
                    start, key_end, value_start, end, key.start_mark.column, bool(holder.flow_style)
                )
                yield entry.start, entry
                children.clear()

    def _trimmed(self, end: int) -> int:
        while end and self._text[end - 1 : end] in ("", "\n"):
            end -= 1
        return end


def _lines(fields: Mapping[str, Any]) -> list[str]:
    return [f"{_flow(name)}: {_flow(value)}" for name, value in fields.items()]


def _flow(value: Any) -> str:
    options: dict[str, Any] = {"default_flow_style": True, "sort_keys": False, "width": math.inf}
    return str(yaml.safe_dump([value], allow_unicode=True, **options)).strip()[1:-1]
