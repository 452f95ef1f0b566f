"""Finding a table's header row, and keeping it out of the page's count."""

from collections.abc import Iterator, Sequence

from ...page import LevelCounts
from ...paths import Path, PathResult
from ...support import SEQUENCES, Json, as_name, spell


class TableCounts(LevelCounts):
    # The number of rows that are the header, or lie above it.
    header_rows = 0
    is_table = True
    missing_header: PathResult | None = None

    def __init__(self, levels: list[PathResult], values: list[PathResult]) -> None:
        super().__init__(levels)
        # For each group of columns: what its values_path found, and its column_names_path.
        self.values = values
        self.names: dict[int, PathResult] = {}

    def unnamed_cells(self) -> list[PathResult]:
        misses = [self.missing_header] if self.missing_header else []
        left_out = []
        for number, values in enumerate(self.values):
            names = self.names.get(number)
            stops = [each for each in (names, values) if each and each.missed]
            # A report with no columns of one kind has neither their names nor their values.
            is_left_out = names and not names.count and values.missed
            if is_left_out and not any(each.has_near_miss for each in stops):
                left_out.append(stops)
            else:
                misses += stops
        is_all = len(left_out) == len(self.values)
        return misses + [stop for stops in left_out for stop in stops if is_all]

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
