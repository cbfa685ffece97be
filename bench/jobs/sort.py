"""A sort of every column on four keys, with all the memory there is and with 256 MB."""

from dataclasses import replace

from bench import dtsx, text_format
from bench.job import Job
from bench.peers import read_csv
from bench.tables import Output
from bench.tpch import LINEITEM

KEYS = ["l_shipdate", "l_partkey", "l_orderkey", "l_linenumber"]
SORTED = Output("sorted", LINEITEM.columns, ordered=True)


def package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Sort lines"), LINEITEM)
    dtsx.write(dtsx.sort(rows, "Sort", KEYS), SORTED)


SORT = Job(
    "sort",
    inputs=[LINEITEM],
    outputs=[SORTED],
    dtsx=package,
    yaml=text_format.package(
        sort_lines=[text_format.read(LINEITEM), {"sort": KEYS}, text_format.write(SORTED)]
    ),
    duckdb=f"copy (from {read_csv(LINEITEM)} order by {', '.join(KEYS)}) to '{SORTED.file}'",
    polars=lambda polars: [polars.sink(polars.scan(LINEITEM).sort(KEYS), SORTED)],
)

JOBS = [SORT, replace(SORT, name="sort_256mb", memory_mb=256)]
