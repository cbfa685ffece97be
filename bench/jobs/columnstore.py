"""A fact table is loaded into a columnstore: Parquet, with Snappy and full row groups."""

from __future__ import annotations

from bench import dtsx, text_format
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.tables import Columnstore
from bench.tpch import LINEITEM

STORED = Columnstore("lineitem", LINEITEM.columns)


def package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Load"), LINEITEM)
    dtsx.load(rows, STORED)


def query(polars: Polars) -> list[pl.LazyFrame]:
    sink = polars.scan(LINEITEM).sink_parquet(
        STORED.file,
        compression="snappy",
        row_group_size=STORED.GROUP_ROWS,
        maintain_order=polars.keep_order,
        lazy=True,
    )
    return [sink]


JOB = Job(
    "columnstore",
    inputs=[LINEITEM],
    outputs=[STORED],
    dtsx=package,
    yaml=text_format.package(
        load=[text_format.read(LINEITEM), {"write_parquet": f"${{@Out}}/{STORED.file}"}]
    ),
    duckdb=f"""
        copy (from {read_csv(LINEITEM)}) to '{STORED.file}'
        (row_group_size {STORED.GROUP_ROWS}, compression snappy)""",
    polars=query,
)
