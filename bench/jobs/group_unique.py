"""Totals by a key that is nearly unique, so that there are about as many groups as rows."""

from __future__ import annotations

from bench import dtsx, text_format
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.tables import INT32, INT64, MONEY, UINT64, Output
from bench.tpch import LINEITEM

KEYS = ["l_partkey", "l_orderkey"]
UNUSED = [column for column in LINEITEM.columns if column not in (*KEYS, "l_extendedprice")]
TOTALS = Output(
    "totals", {"l_partkey": INT32, "l_orderkey": INT64, "lines": UINT64, "price": MONEY}
)
RESULTS = {"lines": "count(*)", "price": "sum(l_extendedprice)"}


def package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Totals"), LINEITEM, unused=UNUSED)
    totals = dtsx.aggregate(
        rows,
        "Aggregate",
        {
            "l_partkey": (INT32, "group by", "l_partkey"),
            "l_orderkey": (INT64, "group by", "l_orderkey"),
            "lines": (UINT64, "count all", None),
            "price": (MONEY, "sum", "l_extendedprice"),
        },
    )
    dtsx.write(totals, TOTALS)


YAML = text_format.package(
    totals=[
        text_format.read(LINEITEM, unused=UNUSED),
        {"aggregate": {"group_by": KEYS, "compute": RESULTS}},
        text_format.write(TOTALS),
    ]
)


def sql() -> str:
    columns = ", ".join([*KEYS, *(f"{result} as {name}" for name, result in RESULTS.items())])
    return f"copy (select {columns} from {read_csv(LINEITEM)} group by all) to '{TOTALS.file}'"


def query(polars: Polars) -> list[pl.LazyFrame]:
    price = pl.col("l_extendedprice").sum()
    totals = polars.group(polars.scan(LINEITEM), KEYS, lines=pl.len(), price=price)
    return [polars.sink(totals, TOTALS)]


JOB = Job("group_unique", [LINEITEM], [TOTALS], package, YAML, sql(), query)
