"""Totals by a key so skewed that 10 of a million values have a sixth of the rows."""

from __future__ import annotations

from bench import dtsx, text_format
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.synthetic import AMOUNT, table
from bench.tables import INT64, MONEY, UINT64, Output

ACCOUNT = (INT64, "hash(pow(1e6, {} / pow(2, 64))::bigint) % 10_000_000_000")
SALES = table("skewed_sales", 12_000_000, {"account": ACCOUNT, "amount": AMOUNT})
TOTALS = Output("totals", {"account": INT64, "lines": UINT64, "total": MONEY})


def package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Totals"), SALES)
    totals = dtsx.aggregate(
        rows,
        "Aggregate",
        {
            "account": (INT64, "group by", "account"),
            "lines": (UINT64, "count all", None),
            "total": (MONEY, "sum", "amount"),
        },
    )
    dtsx.write(totals, TOTALS)


GROUP = {"group_by": "account", "compute": {"lines": "count(*)", "total": "sum(amount)"}}
YAML = text_format.package(
    totals=[text_format.read(SALES), {"aggregate": GROUP}, text_format.write(TOTALS)]
)

SQL = f"""
    copy (
        select account, count(*) lines, sum(amount) total from {read_csv(SALES)} group by account
    ) to '{TOTALS.file}'"""


def query(polars: Polars) -> list[pl.LazyFrame]:
    total = pl.col("amount").sum()
    totals = polars.group(polars.scan(SALES), ["account"], lines=pl.len(), total=total)
    return [polars.sink(totals, TOTALS)]


JOB = Job("skewed_keys", [SALES], [TOTALS], package, YAML, SQL, query)
