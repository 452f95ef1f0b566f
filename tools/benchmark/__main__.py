"""Measure our extractors against stock, dlt, a hand-written loop, pandas and glom."""

import argparse
import logging
import sys

from tools.benchmark import fleet, growth, loading, memory, one_page, report, syncs, waiting

# The parts whose tables are in the docs.
_DOCUMENTED = ("loading", "load-growth", "waiting", "fleet")


def main() -> int:
    parts = {
        "loading": loading.rows,
        "load-growth": loading.growth_rows,
        "waiting": waiting.rows,
        "fleet": fleet.rows,
        "page": one_page.rows,
        "sync": syncs.sync_rows,
        "build": syncs.build_rows,
        "scaling": growth.page_rows,
        "manifest": growth.manifest_rows,
        "memory": memory.sync_rows,
        "streaming": memory.streaming_rows,
    }
    parser = argparse.ArgumentParser(prog="bin/benchmark", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", nargs="+", choices=parts, default=parts, help="parts to run")
    choice.add_argument("--write", action="store_true", help="update docs/performance.md")
    parser.add_argument("--seconds", type=float, default=10, help="CPU time for each line")
    arguments = parser.parse_args()
    logging.disable(logging.CRITICAL)
    tables, all_met = [], True
    for name in _DOCUMENTED if arguments.write else arguments.only:
        rows = list(parts[name](arguments.seconds))
        tables.append(rows)
        all_met &= all(row.met for row in rows)
        print(report.table(rows), flush=True)
    if arguments.write:
        report.write(tables)
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main())
