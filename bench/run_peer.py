"""Runs one job in one peer, writing to the current folder, and prints the seconds that it took.

usage: python -m bench.run_peer duckdb|polars|reference JOB INPUT_FOLDER

The reference is Polars made to keep rows in order. The other two are free to reorder them.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from bench.job import Job
from bench.jobs import JOBS
from bench.lazy import duckdb, pl
from bench.measure import time_itself
from bench.peers import Polars


def start(peer: str, job: Job, inputs: Path) -> Callable[[], object]:
    """Loads the peer, which is not timed, and returns the work that is."""
    if peer == "duckdb":
        ordered = any(table.ordered for table in job.outputs)
        db = duckdb.connect(config={"preserve_insertion_order": ordered})
        if job.memory_mb:
            db.execute(f"set memory_limit = '{job.memory_mb}MiB'")
            db.execute("set temp_directory = 'spool'")
        db.execute("set enable_progress_bar = false")
        db.execute("set file_search_path = ?", [str(inputs)])
        return lambda: db.execute(job.duckdb)
    if any(table.is_workbook for table in (*job.inputs, *job.outputs)):
        for module in ("fastexcel", "xlsxwriter"):
            import_module(module)
    collect_all = pl.collect_all
    polars = Polars(inputs, keep_order=peer == "reference")
    return lambda: collect_all(job.polars(polars), engine="streaming")


def main() -> None:
    peer, job, inputs = sys.argv[1:]
    time_itself(start(peer, JOBS[job], Path(inputs)))


if __name__ == "__main__":
    main()
