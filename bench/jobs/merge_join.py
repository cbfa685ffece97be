"""An inner join of two files that are already in the order of their key."""

from __future__ import annotations

from bench import dtsx, text_format
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.tables import Input, Output
from bench.tpch import LINEITEM, ORDERS

LEFT = ["l_orderkey", "l_linenumber", "l_partkey", "l_quantity", "l_extendedprice", "l_shipdate"]
RIGHT = ["o_custkey", "o_orderdate", "o_orderpriority", "o_clerk"]
SIDES = [(LINEITEM, "l_orderkey"), (ORDERS, "o_orderkey")]
COLUMNS = {**LINEITEM.columns, **ORDERS.columns}
JOINED = Output("joined", {column: COLUMNS[column] for column in LEFT + RIGHT})


def unused(table: Input, key: str) -> list[str]:
    return [column for column in table.columns if column not in (key, *JOINED.columns)]


def package(package: dtsx.Package) -> None:
    flow = package.flow("Join")
    lines, orders = (
        dtsx.read(flow, table, unused=unused(table, key))[0].sorted_by([key])
        for table, key in SIDES
    )
    dtsx.write(dtsx.merge_join(lines, orders, "Merge Join", LEFT + RIGHT), JOINED)


def read(table: Input, key: str) -> text_format.Step:
    rows = text_format.read(table, unused=unused(table, key))
    return {"name": table.name, **rows, "sorted_by": key}


YAML = text_format.package(
    join=[
        *(read(table, key) for table, key in SIDES),
        {"merge_join": [LINEITEM.name, ORDERS.name]},
        text_format.write(JOINED),
    ]
)


def sql() -> str:
    rows = f"{read_csv(LINEITEM)} join {read_csv(ORDERS)} on o_orderkey = l_orderkey"
    return f"copy (select {', '.join(JOINED.columns)} from {rows}) to '{JOINED.file}'"


def query(polars: Polars) -> list[pl.LazyFrame]:
    lines, orders = (polars.scan(table).set_sorted(key) for table, key in SIDES)
    return [polars.sink(polars.join(lines, orders, {"l_orderkey": "o_orderkey"}, "inner"), JOINED)]


JOB = Job("merge_join", [LINEITEM, ORDERS], [JOINED], package, YAML, sql(), query)
