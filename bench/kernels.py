"""Prints the CPU nanoseconds that a row takes in each function, operator, cast and step.

usage: python -m bench.kernels BINARY [WORD ...]

Everything runs on one thread. An expression is timed apart from reading, and a step from file to
file. Words choose the lines that contain one of them. No result is compared, as it is in a job.
"""

from __future__ import annotations

import argparse
import os
import re
import resource
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import ROOT, kernel_cases, text_format
from bench.data import Data, from_query
from bench.jobs.shapes import MOMENT, WORLD
from bench.lazy import duckdb, pl
from bench.peers import Polars, read_csv
from bench.synthetic import AMOUNT, COUNT, DAY, ENGLISH, ID, table, words
from bench.tables import FLOAT, INT32, INT64, Input, Table, Type, text

ROWS = 100_000
# An expression is computed this many times for each row, so that it outweighs the noise.
COPIES = 10
RUNS = 2
STEP_COLUMNS = ["row", "id", "name", "note", "count", "amount"]


def values(name: str, vocabulary: str) -> Input:
    columns = {
        "id": ID,
        "name": words(vocabulary, 2),
        "note": words(vocabulary, 7),
        "count": COUNT,
        "amount": AMOUNT,
        "ratio": (FLOAT, "{} / pow(2, 60) + 0.001"),
        "maybe": (INT32, "nullif({} % 2, 0)"),
        "day": DAY,
        "moment": MOMENT,
        **{
            f"{n}_text": (text(20), c[1]) for n, c in (("id", ID), ("amount", AMOUNT), ("day", DAY))
        },
    }
    return table(name, ROWS, columns)


def numbered(source: Input) -> Input:
    """The columns that steps see."""
    query = f"select row_number() over () as row, {', '.join(STEP_COLUMNS[1:])} from {source.name}"
    columns = {name: source.columns.get(name, INT64) for name in STEP_COLUMNS}
    return Input(f"{source.name}_rows", columns, make=from_query(query, source))


ASCII, NON_ASCII = values("kernels_ascii", ENGLISH), values("kernels_non_ascii", WORLD)


def cpu_seconds(work: Callable[[], object]) -> float:
    """The least that this process and its children spend on the work."""

    def spent() -> float:
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        return sum(use.ru_utime + use.ru_stime for use in map(resource.getrusage, whose))

    def once() -> float:
        before = spent()
        work()
        return spent() - before

    return min(once() for _ in range(RUNS))


@dataclass(frozen=True)
class Engines:
    """Rowmill and its peers. Each method gives seconds for every row of a table."""

    binary: Path
    data: Data
    scratch: Path
    peers: bool
    conventions: str = "rowmill"

    def run(self, source: Input, steps: Sequence[text_format.Step]) -> float:
        read = {"name": "rows", **text_format.read(source), "locale": "neutral"}
        flow = text_format.package(kernel=[read, *steps])
        package = self.scratch / "kernel.yaml"
        package.write_text(f"{flow}conventions: {self.conventions}\n", encoding="utf-8")
        command = [str(self.binary), "run", str(package), "--quiet", "--no-history", "--threads=1"]
        command.append(f"--param=In={self.data.folder}")
        return cpu_seconds(lambda: subprocess.run(command, cwd=self.scratch, check=True))

    def expression(self, source: Input, expression: str, sql: str) -> list[float]:
        named = re.findall(r"\w+", expression)
        used = replace(source, columns={n: t for n, t in source.columns.items() if n in named})
        copies = {f"c{copy}": expression for copy in range(COPIES)}
        derive = {"derive": copies, "on_error": "ignore"}
        spent, base = (self.run(used, [*steps, {"discard": {}}]) for steps in ([derive], []))
        seconds = [max(spent - base, 0) / COPIES]
        if not (sql and self.peers):
            return seconds
        db, frame = loaded(self.data.path(source), tuple(source.columns.items()))
        seconds.append(cpu_seconds(lambda: db.execute(f"select count({sql}) from rows").fetchall()))
        return seconds + in_polars(lambda: frame.select(pl.sql_expr(sql)))

    def steps(self, source: Input, steps: Sequence[text_format.Step], sql: str) -> list[float]:
        seconds, out = [self.run(source, [*steps, {"write_csv": "out.csv"}])], self.scratch / "out"
        if not (sql and self.peers):
            return seconds
        with connect(self.data.folder) as db:
            db.execute(f"create view rows as from {read_csv(source)}")
            seconds.append(cpu_seconds(lambda: db.execute(f"copy ({sql}) to '{out}'")))
        tables = pl.SQLContext(rows=Polars(self.data.folder, keep_order=False).scan(source))
        return seconds + in_polars(lambda: tables.execute(sql).sink_csv(out))


def connect(folder: Path) -> duckdb.DuckDBPyConnection:
    # Statistics would let DuckDB count an expression's values without computing them.
    db = duckdb.connect(config={"threads": 1, "disabled_optimizers": "statistics_propagation"})
    return db.execute("set file_search_path = ?", [str(folder)])


@cache
def loaded(
    path: Path, columns: tuple[tuple[str, Type], ...]
) -> tuple[duckdb.DuckDBPyConnection, pl.DataFrame]:
    """A file in each peer's memory."""
    source, db = Table(path.stem, dict(columns)), connect(path.parent)
    db.execute(f"create table rows as from {read_csv(source)}")
    return db, Polars(path.parent, keep_order=False).scan(source).collect().rechunk()


def in_polars(work: Callable[[], object]) -> list[float]:
    """The time of some SQL, or none if the SQL of Polars cannot say it."""
    try:
        return [cpu_seconds(work)]
    except pl.exceptions.PolarsError:
        return []


def print_table(title: str, lines: Mapping[str, Callable[[], list[float]]], rows: int) -> None:
    if lines:
        print(f"\n| {title} | Rowmill | DuckDB | Polars |\n| --- | ---: | ---: | ---: |")
    for name, measure in lines.items():
        cells = [f"{seconds * 1e9 / rows:.1f}" for seconds in measure()]
        print(f"| `{name}` |", " | ".join([*cells, "", ""][:3]), "|", flush=True)


def report(engines: Engines, wanted: Callable[[str], bool]) -> None:
    for source in (ASCII, NON_ASCII):
        engines.data.path(source)
    rows, as_ssis = round(ROWS * engines.data.scale), replace(engines, conventions="ssis")
    for title, own, source, cases in (
        ("Numbers and dates", engines, ASCII, kernel_cases.ON_VALUES),
        ("ASCII text", engines, ASCII, kernel_cases.ON_TEXT),
        ("Non-ASCII text", engines, NON_ASCII, kernel_cases.ON_TEXT),
        ("ASCII text, as SSIS", as_ssis, ASCII, kernel_cases.AS_SSIS),
        ("Non-ASCII text, as SSIS", as_ssis, NON_ASCII, kernel_cases.AS_SSIS),
    ):
        lines = {e: partial(own.expression, source, e, sql) for e, sql in cases.items()}
        print_table(title, {name: line for name, line in lines.items() if wanted(name)}, rows)
    for title, source in (("Steps on ASCII", ASCII), ("Steps on non-ASCII", NON_ASCII)):
        source = numbered(source)
        engines.data.path(source)
        lines = {n: partial(engines.steps, source, *case) for n, case in kernel_cases.STEPS.items()}
        print_table(title, {name: line for name, line in lines.items() if wanted(name)}, rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.kernels", description=__doc__)
    add = parser.add_argument
    add("binary", type=Path, help="the rowmill to time")
    add("words", nargs="*", metavar="WORD", help="default: every line")
    add("--scale", type=float, default=3, help=f"multiples of {ROWS:,} rows; default: 3")
    add("--data", type=Path, default=ROOT / "target/bench/data", help="where inputs are kept")
    add("--no-peers", action="store_true", help="time Rowmill alone")
    arguments = parser.parse_intermixed_args()
    os.environ["POLARS_MAX_THREADS"] = "1"
    data = Data(arguments.data.resolve(), arguments.scale, seed=1)
    with TemporaryDirectory(prefix="rowmill-bench-") as scratch:
        engines = Engines(arguments.binary.resolve(), data, Path(scratch), not arguments.no_peers)
        report(engines, lambda line: any(word in line for word in arguments.words or [""]))


if __name__ == "__main__":
    main()
