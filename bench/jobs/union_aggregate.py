"""Two files, each with a computed column, brought together and totalled by part."""

from __future__ import annotations

from bench import dtsx, text_format
from bench.data import from_query
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.tables import DATE, INT32, INT64, UINT64, Input, Output
from bench.tpch import LINEITEM, NET, NET_SQL, NET_SSIS, net_polars


def half(name: str, remainder: int) -> Input:
    rows = f"from lineitem where l_orderkey % 2 = {remainder}"
    return Input(name, LINEITEM.columns, make=from_query(rows, LINEITEM))


HALVES = [half("lineitem_a", 0), half("lineitem_b", 1)]
USED = ["l_partkey", "l_quantity", "l_extendedprice", "l_discount", "l_shipdate"]
UNUSED = [column for column in LINEITEM.columns if column not in USED]
TOTALS = Output(
    "totals",
    {"l_partkey": INT32, "lines": UINT64, "quantity": INT64, "net": NET, "last_ship": DATE},
)
RESULTS = {
    "lines": "count(*)",
    "quantity": "sum(l_quantity)",
    "net": "sum(net)",
    "last_ship": "max(l_shipdate)",
}


def package(package: dtsx.Package) -> None:
    flow, halves = package.flow("Totals"), []
    for table in HALVES:
        rows, _ = dtsx.read(flow, table, unused=UNUSED)
        halves.append(dtsx.derive(rows, f"Net of {table.name}", {"net": (NET, NET_SSIS)}))
    totals = dtsx.aggregate(
        dtsx.union_all(halves, "Union All"),
        "Aggregate",
        {
            "l_partkey": (INT32, "group by", "l_partkey"),
            "lines": (UINT64, "count all", None),
            "quantity": (INT64, "sum", "l_quantity"),
            "net": (NET, "sum", "net"),
            "last_ship": (DATE, "maximum", "l_shipdate"),
        },
    )
    dtsx.write(totals, TOTALS)


def with_net(table: Input) -> list[text_format.Step]:
    derive = {"name": table.name, "derive": {"net": NET_SSIS}}
    return [text_format.read(table, unused=UNUSED), derive]


YAML = text_format.package(
    totals=[
        *(step for table in HALVES for step in with_net(table)),
        {"union": [table.name for table in HALVES]},
        {"aggregate": {"group_by": "l_partkey", "compute": RESULTS}},
        text_format.write(TOTALS),
    ]
)


def sql() -> str:
    rows = " union all ".join(f"select *, {NET_SQL} net from {read_csv(t)}" for t in HALVES)
    results = ", ".join(f"{result} as {name}" for name, result in RESULTS.items())
    return f"copy (select l_partkey, {results} from ({rows}) group by l_partkey) to '{TOTALS.file}'"


def query(polars: Polars) -> list[pl.LazyFrame]:
    rows = pl.concat([polars.scan(table).with_columns(net=net_polars()) for table in HALVES])
    totals = polars.group(
        rows,
        ["l_partkey"],
        lines=pl.len(),
        quantity=pl.col("l_quantity").sum(),
        net=pl.col("net").sum(),
        last_ship=pl.col("l_shipdate").max(),
    )
    return [polars.sink(totals, TOTALS)]


JOB = Job("union_aggregate", HALVES, [TOTALS], package, YAML, sql(), query)
