"""Finding a table's header row, and keeping it out of the page's count."""

from collections.abc import Iterator, Sequence

from ...page import LevelCounts
from ...paths import Path, PathResult
from ...support import SEQUENCES, Json, as_name, spell


class TableCounts(LevelCounts):
    # The number of rows that are the header, or lie above it.
    header_rows = 0
    is_table = True

    def possible_sizes(self) -> list[int]:
        # The API may count the header rows as items of its page.
        return [*super().possible_sizes(), self.innermost + self.header_rows]

    def rows_selected_by(self, items: PathResult) -> int | None:
        tables, rows = self.levels
        is_rows_path = _to_each(items.path) == tables.path.texts + _to_each(rows.path)
        has_as_many = rows.count and items.count == rows.count + self.header_rows
        return rows.count if rows.field == "rows_path" and (is_rows_path or has_as_many) else None


def _to_each(path: Path) -> tuple[str, ...]:
    return path.texts if path.has_star else (*path.texts, "*")


class MissingHeader(PathResult):
    def __init__(self, names: Sequence[str], path: Path) -> None:
        super().__init__("header_contains", path)
        self._names = names

    @property
    def missed(self) -> bool:
        return True

    def describe_miss(self) -> str:
        return (
            f"No row has all of header_contains {spell(self._names)}, so the table gave no record. "
            "For CSV, check the decoder's delimiter too."
        )


def rows_up_to_header(rows: Iterator[Json], names: Sequence[str] | None) -> tuple[int, Json, bool]:
    """Reads rows until it finds the header.

    Returns the number of rows read, the header or None, and whether any of those rows had a cell
    that is not empty.
    """
    taken, any_is_filled = 0, False
    for taken, row in enumerate(rows, 1):
        cells = row if isinstance(row, SEQUENCES) else [row]
        any_is_filled |= any(cell is not None and as_name(cell).strip() for cell in cells)
        if any_is_filled and (not names or set(names) <= set(map(as_name, cells))):
            return taken, row, True
    return taken, None, any_is_filled
