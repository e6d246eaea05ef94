"""Time Sluice beside its peers, check every result, and print a Markdown table.

A wrong result is an error. A missed target is only reported.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import mysql
from comparisons import COMPARISONS
from report import Row, Setup
from results import WrongResult
from roster import Roster


def program(name: str) -> str:
    if found := shutil.which(name):
        return str(Path(found).absolute())
    raise argparse.ArgumentTypeError(f"{name} is not a program")


def comparisons(word: str) -> list[str]:
    if names := [name for name in COMPARISONS if word in (name, name.partition("-")[0])]:
        return names
    raise argparse.ArgumentTypeError(f"{word} is not one of {', '.join(COMPARISONS)}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        epilog="--mysqld PATH chooses the server. Peers that are neither given nor on PATH come from conda-forge.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    only = f"of: {', '.join(COMPARISONS)}. A first word, such as fleet, stands for all that have it"
    add("--only", nargs="+", type=comparisons, default=[list(COMPARISONS)], metavar="NAME", help=only)
    add("--rows", type=int, default=1_000_000, help="the roster's size (default: %(default)s)")
    add("--large-rows", type=int, help="the size for the scale comparisons (default: ten times --rows)")
    add("--tasks", type=int, default=200_000, help="how many to drain (default: %(default)s)")
    add("--days", type=int, default=365, help="the late day of the year comparison (default: %(default)s)")
    add("--seed", type=int, default=1)
    add("--repeats", type=int, default=5, help="timings to take the median of (default: %(default)s)")
    add("--cache", type=Path, required=True, help="where inputs are kept (default: in $SLUICE_CACHE)")
    add("--sluice", type=program, required=True, metavar="PATH", help="default: a fresh build/sluice")
    add("--duckdb", type=program, required=True, metavar="PATH")
    add("--polars-python", type=program, required=True, metavar="PATH", help="a Python that has Polars")
    add("--node", type=program, required=True, metavar="PATH", help="Node.js 22.18 or later")
    add(
        "--node-modules", type=Path, required=True, metavar="FOLDER", help="has graphile-worker and pg (default: npm's)"
    )
    add("--postgres", type=program, required=True, metavar="PATH", help="default: Debian's, if it is installed")
    args = parser.parse_args()
    if args.large_rows is None:
        args.large_rows = 10 * args.rows
    if min(args.rows, args.large_rows, args.tasks) < 100 or args.days < 31 or args.repeats < 1:
        parser.error("it takes at least 100 rows, 100 tasks, 31 days and 1 repeat")
    return args


def print_heading(setup: Setup) -> None:
    duckdb = subprocess.check_output([setup.duckdb, "--version"], text=True).split()[0]
    polars = subprocess.check_output([setup.polars_python, "-c", "import polars; print(polars.__version__)"], text=True)
    graphile = json.loads((setup.node_modules / "graphile-worker/package.json").read_text())["version"]
    node = subprocess.check_output([setup.node, "--version"], text=True).strip()
    postgres = subprocess.check_output([setup.postgres, "--version"], text=True).split()[2]
    print(
        f"{setup.roster.rows:,} rows, seed {setup.roster.seed}, median of {setup.repeats}, "
        f"{len(os.sched_getaffinity(0))} cores. "
        f"DuckDB {duckdb}, Polars {polars.strip()}, MySQL {mysql.execute('SELECT VERSION()')}, "
        f"graphile-worker {graphile} on Node.js {node} and PostgreSQL {postgres}.\n"
    )
    print("| Work | Sluice | Beside | Ratio | Target | Result |\n|---|---|---|---|---|---|")


def print_row(row: Row) -> None:
    result = {True: "met", False: "**missed**", None: ""}[row.met]
    print(f"| {row.work} | {row.sluice} | {row.beside} | {row.ratio} | {row.target} | {result} |", flush=True)


def main() -> None:
    args = parse_arguments()
    # So that the workers and PostgreSQL are stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    cache = args.cache.resolve()
    roster, large, small = (Roster(cache, rows, args.seed) for rows in (args.rows, args.large_rows, 100))
    wrong = []
    with tempfile.TemporaryDirectory(prefix="work-", dir=cache) as work:
        peers = (args.duckdb, args.polars_python, args.node, args.node_modules.resolve(), args.postgres)
        setup = Setup(args.sluice, *peers, Path(work), args.repeats, args.tasks, args.days, roster, large, small)
        print_heading(setup)
        for name in (name for names in args.only for name in names):
            print(name, file=sys.stderr)
            try:
                for row in COMPARISONS[name](setup):
                    print_row(row)
            except WrongResult as error:
                wrong.append(f"{name}: {error}")
    if wrong:
        sys.exit("Wrong results:\n" + "\n".join(wrong))


if __name__ == "__main__":
    main()
