"""Measure our extractors against stock, a hand-written loop, pandas and glom."""

import argparse
import logging
import sys
from collections.abc import Iterator

from tools.benchmark import fleet, growth, memory, one_page, report, syncs
from tools.benchmark.timing import Row


def main() -> int:
    page_times: dict[str, dict[str, float]] = {}

    def page_rows(seconds: float) -> Iterator[Row]:
        for work in one_page.WORKS:
            page_times[work.title] = one_page.measure(work, seconds)
            yield one_page.row(work, page_times[work.title])

    parts = {
        "fleet": fleet.rows,
        "page": page_rows,
        "sync": syncs.sync_rows,
        "build": syncs.build_rows,
        "scaling": growth.page_rows,
        "manifest": growth.manifest_rows,
        "memory": memory.sync_rows,
        "jsonl": memory.jsonl_rows,
    }
    parser = argparse.ArgumentParser(prog="bin/benchmark", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", nargs="+", choices=parts, default=parts, help="parts to run")
    choice.add_argument("--write", action="store_true", help="update docs/performance.md")
    parser.add_argument("--seconds", type=float, default=10, help="CPU time for each line")
    arguments = parser.parse_args()
    logging.disable(logging.CRITICAL)
    tables, all_met = [], True
    for name in arguments.only:
        rows = list(parts[name](arguments.seconds))
        tables.append(report.table(rows))
        all_met &= all(row.met for row in rows)
        print(tables[-1], flush=True)
    if arguments.write:
        report.write(tables, page_times)
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main())
