"""Twelve monthly amounts, from columns into rows and from rows into columns."""

from __future__ import annotations

from bench import dtsx, text_format
from bench.data import from_query
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.synthetic import AMOUNT
from bench.tables import INT64, MONEY, Input, Output, text

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WIDE = {"account": INT64, **dict.fromkeys(MONTHS, MONEY)}
LONG = {"account": INT64, "month": text(3), "amount": MONEY}


def unpivot_sql(rows: str) -> str:
    return f"unpivot {rows} on columns(* exclude account) into name month value amount"


AMOUNTS = ", ".join(f'{AMOUNT[1].format(f"noise((range, {m!r}))")} "{m}"' for m in MONTHS)
ACCOUNTS = f"select range account, {AMOUNTS} from range(scaled(1_000_000))"
BY_ACCOUNT = Input("months_in_columns", WIDE, make=from_query(ACCOUNTS))
BY_MONTH = Input(
    "months_in_rows",
    LONG,
    make=from_query(f"{unpivot_sql(BY_ACCOUNT.name)} order by account, month", BY_ACCOUNT),
)
UNPIVOTED, PIVOTED = Output("unpivoted", LONG), Output("pivoted", WIDE)


def unpivot_package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Unpivot months"), BY_ACCOUNT)
    dtsx.write(dtsx.unpivot(rows, "Unpivot", MONTHS, "month", "amount", LONG), UNPIVOTED)


def unpivot_query(polars: Polars) -> list[pl.LazyFrame]:
    rows = polars.scan(BY_ACCOUNT)
    rows = rows.unpivot(MONTHS, index="account", variable_name="month", value_name="amount")
    if polars.keep_order:
        rows = rows.sort("account", pl.col("month").cast(pl.Enum(MONTHS)))
    return [polars.sink(rows, UNPIVOTED)]


def pivot_package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Pivot months"), BY_MONTH)
    dtsx.write(dtsx.pivot(rows, "Pivot", "account", "month", "amount", MONTHS), PIVOTED)


def pivot_query(polars: Polars) -> list[pl.LazyFrame]:
    rows = polars.scan(BY_MONTH).set_sorted("account")
    rows = rows.pivot("month", MONTHS, index="account", values="amount", aggregate_function="first")
    return [polars.sink(rows.sort("account") if polars.keep_order else rows, PIVOTED)]


UNPIVOT = {"columns": MONTHS, "key": "month", "value": "amount"}
PIVOT = {**UNPIVOT, "group_by": "account"}
PIVOT_SQL = f"pivot {read_csv(BY_MONTH)} on month in {tuple(MONTHS)} using first(amount)"

JOBS = [
    Job(
        "unpivot",
        [BY_ACCOUNT],
        [UNPIVOTED],
        unpivot_package,
        text_format.package(
            months=[
                text_format.read(BY_ACCOUNT),
                {"unpivot": UNPIVOT},
                text_format.write(UNPIVOTED),
            ]
        ),
        f"copy ({unpivot_sql(read_csv(BY_ACCOUNT))}) to '{UNPIVOTED.file}'",
        unpivot_query,
    ),
    Job(
        "pivot",
        [BY_MONTH],
        [PIVOTED],
        pivot_package,
        text_format.package(
            months=[
                {**text_format.read(BY_MONTH), "sorted_by": "account"},
                {"pivot": PIVOT},
                text_format.write(PIVOTED),
            ]
        ),
        f"copy ({PIVOT_SQL}) to '{PIVOTED.file}'",
        pivot_query,
    ),
]
